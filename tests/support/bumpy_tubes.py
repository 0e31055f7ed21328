"""A tube of diameter 1 along x, with a block at each end, and what a pose does to its soft part."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

import structsurfel as ss

RADIUS, AROUND, STEP, BUMP, END = 0.5, 48, 1 / 16, 0.12, 0.5


class Tube(NamedTuple):
    mesh: ss.Mesh
    labels: np.ndarray
    length: float


def bumpy_tube(length, around=AROUND, step=STEP):
    """Every eighth ring has six bumps. Its vertices go ring by ring, and two close its ends."""
    x = np.arange(-round((length / 2 + END) / step), round((length / 2 + END) / step) + 1) * step
    angles = 2 * np.pi * np.arange(around) / around
    heights = np.outer(np.cos(2 * np.pi * x) ** 8, np.cos(3 * angles) ** 8)
    radii = RADIUS + BUMP * heights
    rings = np.stack([x[:, None] + 0 * radii, radii * np.cos(angles), radii * np.sin(angles)], -1)
    vertices = np.vstack([rings.reshape(-1, 3), (x[0], 0, 0), (x[-1], 0, 0)])
    a = np.arange(len(x) * around).reshape(-1, around)
    b = np.roll(a, -1, axis=1)
    parts = [
        (a[:-1], b[:-1], b[1:]),
        (a[:-1], b[1:], a[1:]),
        (b[0], a[0], np.full(around, a.size)),
        (a[-1], b[-1], np.full(around, a.size + 1)),
    ]
    faces = np.vstack([np.stack(part, -1).reshape(-1, 3) for part in parts])
    labels = np.where(np.abs(vertices[:, 0]) < length / 2, -1, vertices[:, 0] > 0)
    return Tube(ss.Mesh(vertices, faces), labels, length)


def _moving(degrees=(0, 0, 0), pivot=(0, 0, 0), to=None):
    pose = np.tile(np.eye(4), (2, 1, 1))
    pose[1, :3, :3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
    pose[1, :3, 3] = np.asarray(pivot if to is None else to) - pose[1, :3, :3] @ pivot
    return pose


def arc(length, degrees):
    angle = np.radians(degrees)
    end = np.array([np.sin(angle), 1 - np.cos(angle), 0]) * length / angle - (length / 2, 0, 0)
    return _moving((0, 0, degrees), (length / 2, 0, 0), end)


def hinge(degrees):
    return _moving((0, 0, degrees))


def twist(degrees):
    return _moving((degrees, 0, 0))


def shift(x=0, y=0):
    return _moving(to=(x, y, 0))


class Measures(NamedTuple):
    volume: float
    """Of the soft part, as a share of that at rest. So are the next two."""
    thinnest: float
    widest: float
    shear: float
    """The most that a bump leans over, in degrees."""
    advance: float
    """The least way from one ring to the next along its normal, as a share of that at rest."""


def _rings(tube, vertices):
    is_soft = np.abs(tube.mesh.vertices[:-2:AROUND, 0]) <= tube.length / 2 + 1e-6
    rings = vertices[: len(tube.labels) - 2].reshape(-1, AROUND, 3)[is_soft].astype(float)
    centres = rings.mean(axis=1, keepdims=True)
    areas = np.cross(rings - centres, np.roll(rings, -1, axis=1) - centres).sum(axis=1) / 2
    return rings, centres[:, 0], areas


def _volume(tube, vertices):
    return np.linalg.det(vertices[tube.mesh.faces].astype(float)).sum() / 6


def measures(tube, vertices):
    """`vertices` are the tube's, posed."""
    rest_areas = np.linalg.norm(_rings(tube, tube.mesh.vertices)[2], axis=1)
    rings, centres, areas = _rings(tube, vertices)
    sizes = np.linalg.norm(areas, axis=1)
    gain = _volume(tube, vertices) - _volume(tube, tube.mesh.vertices)
    tips = np.arange(8, len(rings) - 4, 8)
    ahead, behind, top = rings[tips + 2, ::8], rings[tips - 2, ::8], rings[tips, ::8]
    base, rise = ahead - behind, top - (ahead + behind) / 2
    sines = (base * rise).sum(-1) / np.linalg.norm(base, axis=-1) / np.linalg.norm(rise, axis=-1)
    return Measures(
        1 + gain / (rest_areas[1:].sum() * STEP),
        (sizes / rest_areas).min(),
        (sizes / rest_areas).max(),
        np.degrees(np.arcsin(np.abs(sines).max())),
        ((np.diff(centres, axis=0) * areas[1:]).sum(axis=1) / sizes[1:]).min() / STEP,
    )
