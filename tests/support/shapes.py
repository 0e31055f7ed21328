"""Meshes, maps and motions that tests make for themselves."""

import numpy as np
from scipy.spatial.transform import Rotation

import structsurfel as ss

RED, GREEN, BLUE, WHITE = (200, 30, 30), (30, 160, 60), (30, 30, 200), (255, 255, 255)
QUAD_UVS = [(0, 0), (1, 0), (1, 1), (0, 1)]
# A turn that lines nothing up with the sampling grid.
ASKEW = (0.5, -0.3, 0.8)


def motion(turn=(0, 0, 0), move=(0, 0, 0), about=(0, 0, 0), scale=1):
    """Scales, turns by a rotation vector in radians about a point, and then moves."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(turn).as_matrix() * scale
    matrix[:3, 3] = np.add(about, move) - matrix[:3, :3] @ about
    return matrix


def euler(x, y, z):
    """The rotation vector of turns about x, then y, then z, each in degrees."""
    return Rotation.from_euler("xyz", (x, y, z), degrees=True).as_rotvec()


def moved(matrix, points):
    return np.asarray(points, float) @ matrix[:3, :3].T + matrix[:3, 3]


def at_rest(model):
    return np.tile(np.eye(4), (len(model.blocks), 1, 1))


def patch(surface, columns, rows):
    """Vertices, quads and UVs of `surface(u, v)` over the unit square."""
    v, u = np.mgrid[0 : 1 : (rows + 1) * 1j, 0 : 1 : (columns + 1) * 1j].reshape(2, -1)
    first = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).ravel()
    quads = first[:, None] + [0, 1, columns + 2, columns + 1]
    return np.stack(np.broadcast_arrays(*surface(u, v)), axis=1), quads, np.stack([u, v], axis=1)


def sheet(width=3.0, height=2.0, turn=(0, 0, 0), cells=1, **more):
    vertices, quads, uvs = patch(lambda u, v: (width * u, height * v, 0.0), cells, cells)
    return ss.Mesh(moved(motion(turn), vertices), quads, uvs=uvs, **more)


def capsule(turn=(0, 0, 0), **more):
    """Radius 0.5, along x from -1.5 to 1.5, with u = (x + 1.5) / 3 and an open seam."""

    def surface(u, v):
        x = np.interp(u, [0, 0.25, 0.75, 1], [-2, -1, 1, 2])
        cap = np.maximum(np.abs(x) - 1, 0) * np.pi / 2
        radius, angle = 0.5 * np.cos(cap), -2 * np.pi * v
        x = np.clip(x, -1, 1) + 0.5 * np.sign(x) * np.sin(cap)
        return x, radius * np.cos(angle), radius * np.sin(angle)

    vertices, quads, uvs = patch(surface, 64, 64)
    uvs[:, 0] = (vertices[:, 0] + 1.5) / 3
    return ss.Mesh(moved(motion(turn), vertices), quads, uvs=uvs, **more)


CUBE_VERTICES = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
CUBE_QUADS = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)


def cube(turn=(0, 0, 0)):
    """From 0 to 1, with u = x."""
    uvs = np.stack([0.001 + 0.998 * CUBE_VERTICES[:, 0], np.full(8, 0.5)], axis=1)
    return ss.Mesh(moved(motion(turn), CUBE_VERTICES), CUBE_QUADS, uvs=uvs)


def two_blocks(gap, width=1200):
    """A map with blue on the left, red on the right, and `gap` of its width white between them.

    Blue is block 0."""
    image = np.full((8, width, 3), 255, np.uint8)
    u = (np.arange(width) + 0.5) / width
    image[:, u < 0.5 - gap / 2] = BLUE
    image[:, u > 0.5 + gap / 2] = RED
    return image


def one_block(mesh):
    return np.zeros(len(mesh.vertices), int)


def checkers(columns, rows):
    y, x = np.mgrid[: 16 * rows, : 16 * columns] // 16
    return np.where(((x + y) % 2)[..., None], (240, 230, 200), (40, 60, 120)).astype(np.uint8)


def hills(side, seed=0):
    """A terrain 100 wide, with `side` vertices each way. It is green below and pale above."""
    random, (z, x) = (
        np.random.default_rng(seed),
        np.mgrid[-50 : 50 : side * 1j, -50 : 50 : side * 1j],
    )
    y = np.zeros_like(x)
    for length in np.geomspace(60, 600 / side, 24):
        turn, phase = random.uniform(0, 2 * np.pi, 2)
        y += (
            length / 60 * np.sin((x * np.cos(turn) + z * np.sin(turn)) * 2 * np.pi / length + phase)
        )
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (corner + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3)
    colors = np.array([60, 110, 50]) + ((y - y.min()) / np.ptp(y)).reshape(-1, 1) * (160, 100, 140)
    return ss.Mesh(np.dstack([x, y, z]).reshape(-1, 3), faces, colors=colors.astype(np.uint8))
