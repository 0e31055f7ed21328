"""Imitated captures of figures in their surroundings, with the truth about each Gaussian."""

from typing import NamedTuple

import numpy as np
import trimesh
from real_data import DATA
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import structsurfel as ss

SETTINGS = ("lawn", "rough ground", "dense floor", "room", "clutter", "nothing")
GIVEN = ("dog", "mannequin_a_pose", "mannequin_arms_down", "sintel_arms_down", "sintel_striding")


class Capture(NamedTuple):
    splats: ss.Splats
    parts: np.ndarray
    """As the columns of `Figure.weights`, or -1 for the surroundings."""
    joints: np.ndarray
    size: float
    turn: np.ndarray
    """From the figure's axes."""


def _unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _flakes(random, places, normals, colors, sigma, opacity=(0.6, 1), noise=1.0):
    """Flat Gaussians along a surface, as rows of position, scale, colour, opacity and rotation."""
    count = len(places)
    normals = _unit(normals + random.normal(0, 0.12 * noise, (count, 3)))
    first = _unit(np.cross(normals, random.normal(size=(count, 3))))
    turns = Rotation.from_matrix(np.stack([first, np.cross(normals, first), normals], axis=2))
    return np.column_stack(
        [
            places + normals * random.normal(0, 0.35 * sigma * noise, (count, 1)),
            sigma * np.exp(random.normal(0, 0.3 * noise, (count, 3))) * (1.3, 0.85, 0.2),
            np.clip(colors + random.normal(0, 0.02 * noise, (count, 3)), 0, 1),
            random.uniform(*opacity, count),
            turns.as_quat(),
        ]
    )


def _is_seen(places, pitch):
    """By cameras all round, none of which is far below the figure."""
    seen = np.zeros(len(places), bool)
    for number, tilt in enumerate(np.linspace(-15, 70, 40)):
        view = Rotation.from_euler("yx", (137.5 * number, tilt), degrees=True).apply(places)
        cells = ((view[:, :2] - view[:, :2].min(axis=0)) / (2.5 * pitch)).astype(int) @ (4096, 1)
        front = np.full(cells.max() + 1, -np.inf)
        np.maximum.at(front, cells, view[:, 2])
        seen |= view[:, 2] > front[cells] - 2 * pitch
    return seen


def _surface(random, figure, count, noise):
    solid = trimesh.Trimesh(figure.vertices, figure.faces, process=False)
    drawn = max(5 * count // 2, 120_000)
    faces = random.choice(len(solid.faces), drawn, p=solid.area_faces / solid.area)
    shares = random.dirichlet((1, 1, 1), drawn)
    places = np.einsum("nk,nki->ni", shares, solid.triangles[faces])
    seen = np.flatnonzero(_is_seen(places, np.sqrt(solid.area / drawn)))
    kept = seen[:count]
    corners, shares = figure.faces[faces[kept]], shares[kept]
    colors = np.einsum("nk,nki->ni", shares, figure.colors[corners] / 255)
    parts = np.einsum("nk,nki->ni", shares, figure.weights[corners]).argmax(axis=1)
    sigma = 0.76 * np.sqrt(solid.area * len(seen) / drawn / len(kept))
    normals = solid.face_normals[faces[kept]] + 1e-6
    return _flakes(random, places[kept], normals, colors, sigma, noise=noise), parts


def _ground(random, count, sigma, bumps, color):
    reach, angle = 0.9 * random.random(count) ** 0.6, random.uniform(0, 2 * np.pi, count)
    x, z = reach * np.cos(angle), reach * np.sin(angle)
    height = bumps * np.sin(7 * x) * np.cos(5 * z) * np.minimum(2 * reach, 1) - 0.1 * sigma
    return _flakes(random, np.column_stack([x, height, z]), np.eye(3)[[1]], color, sigma)


def _surroundings(random, setting):
    """Of a figure of size 1 that stands at the origin."""
    color = random.uniform(0.2, 0.7, 3)
    count, sigma = (90_000, 0.004) if setting == "dense floor" else (14_000, 0.011)
    sky = _unit(random.normal(size=(1500, 3)))
    sky[:, 1] = np.abs(sky[:, 1])
    haze = random.uniform((-1, 0, -1), (1, 1.3, 1), (600, 3))
    rows = [
        _ground(random, count, sigma, 0.04 if setting == "rough ground" else 0.002, color),
        _flakes(random, 9 * sky, -sky, (0.75, 0.8, 0.9), 0.5),
        _flakes(random, haze, sky[:600], random.random((600, 3)), 0.012, (0.03, 0.5)),
    ]
    if setting == "room":
        for axis in (0, 2):
            wall = random.uniform((-0.8, 0, -0.8), (0.8, 1.3, 0.8), (25_000, 3))
            wall[:, axis] = -0.8
            rows.append(_flakes(random, wall, np.eye(3)[[axis]], (0.8, 0.8, 0.7), 0.008))
    if setting == "clutter":
        for angle in random.uniform(0, 2 * np.pi, 4):
            normals, radius = _unit(random.normal(size=(2500, 3))), random.uniform(0.05, 0.13)
            middle = (0.75 * np.cos(angle), 0.9 * radius, 0.75 * np.sin(angle))
            rows.append(_flakes(random, middle + radius * normals, normals, color[::-1], 0.006))
    return np.vstack(rows)


def capture_of(figure, seed=0, setting="lawn", count=45_000, noise=1.0):
    """Upside down, as captures are, turned at random, and tilted a little."""
    random = np.random.default_rng(seed)
    rows, parts = _surface(random, figure, count, noise)
    if setting != "nothing":
        around = _surroundings(random, setting)
        around[:, :6] *= figure.size
        low, high = figure.vertices.min(axis=0), figure.vertices.max(axis=0)
        around[:, :3] += ((low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2)
        rows, parts = np.vstack([rows, around]), np.append(parts, np.full(len(around), -1))
    angles = random.uniform(0, 360), random.normal(180, 4), random.normal(0, 4)
    turn, order = Rotation.from_euler("yxz", angles, degrees=True), random.permutation(len(rows))
    rows = rows[order]
    splats = ss.Splats(
        turn.apply(rows[:, :3]),
        scales=rows[:, 3:6],
        colors=rows[:, 6:9],
        opacity=rows[:, 9],
        rotations=(turn * Rotation.from_quat(rows[:, 10:])).as_quat()[:, [3, 0, 1, 2]],
        up="-y",
    )
    return Capture(splats, parts[order], turn.apply(figure.joints), figure.size, turn.as_matrix())


def given_capture(name):
    """One that others made, and its truth."""
    path = DATA / "captures" / name
    return ss.load_splats(path.with_suffix(".splat")), dict(np.load(path.with_suffix(".npz")))


def scanned_mesh(figure, cells=170):
    """One closed sheet round the figure, as photogrammetry gives."""
    pitch, low = figure.size / cells, figure.vertices.min(axis=0) - 0.03 * figure.size
    solid = trimesh.Trimesh(figure.vertices, figure.faces, process=False)
    places, faces = trimesh.sample.sample_surface(solid, int(12 * solid.area / pitch**2), seed=0)
    voxels = ((places - low) / pitch).astype(int)
    is_in = np.zeros(voxels.max(axis=0) + 5, bool)
    is_in[tuple(voxels.T)] = True
    is_in = ndimage.binary_erosion(ndimage.binary_fill_holes(ndimage.binary_dilation(is_in)))
    quads = []
    for axis in range(3):
        steps = np.diff(is_in.astype(int), axis=axis)
        square = np.roll([(1, 0, 0), (1, 1, 0), (1, 1, 1), (1, 0, 1)], axis, axis=1)
        quads += [np.argwhere(steps == sign)[:, None] + square[::-sign] for sign in (-1, 1)]
    corners, quads = np.unique(np.vstack(quads).reshape(-1, 3), axis=0, return_inverse=True)
    sheet = trimesh.Trimesh(low + pitch * corners, quads.reshape(-1, 4), process=False)
    trimesh.smoothing.filter_taubin(sheet)
    nearest = figure.faces[faces[KDTree(places).query(sheet.vertices)[1]], 0]
    return ss.Mesh(sheet.vertices, sheet.faces, colors=figure.colors[nearest])
