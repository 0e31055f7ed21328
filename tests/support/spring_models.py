"""Models of known shape for the mass-spring tests, built with no bake."""

import numpy as np
from scipy.spatial.transform import Rotation

import structsurfel as ss
from structsurfel._model.structure import BlendWeights, CageBinding, Links, Structure


def assemble(parts, neighbors=()):
    """A model with one block for each (positions, normals), named "b0", "b1" and so on."""
    positions = np.concatenate([part[0] for part in parts]).astype(np.float32, order="C")
    normals = np.concatenate([part[1] for part in parts]).astype(np.float32, order="C")
    count = len(positions)
    spacing = float(np.ptp(positions, axis=0).max()) / 200 or 1.0
    block = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part[0]) for part in parts])
    surfels = ss.Surfels(
        positions,
        normals,
        np.full(count, spacing, np.float32),
        np.zeros((count, 3), np.uint8),
        block,
        np.zeros(count, bool),
    )
    blocks = ss.Blocks(
        tuple(f"b{index}" for index in range(len(parts))),
        np.zeros((len(parts), 3), np.uint8),
        np.array([part[0].mean(axis=0) for part in parts], np.float32),
    )

    def none(columns, dtype=np.int32):
        return np.zeros((0, columns), dtype)

    structure = Structure(
        BlendWeights(none(4), none(4, np.float32)),
        np.array(neighbors, np.int32).reshape(-1, 2),
        CageBinding(none(4), 0, none(3), none(3, np.float32)),
        Links(none(3), none(4)),
    )
    features = ss.Features(none(3, np.float32), np.zeros(0, np.int32), none(3))
    return ss.Model(
        surfels, blocks, features, spacing, np.zeros(3), ss.Report({}, {}, (), ()), structure
    )


def tile(center, side=1.0, flat=False):
    """A square that faces z, or y if it is `flat`."""
    steps = ((np.arange(12) + 0.5) / 12 - 0.5) * side
    points = np.stack([*np.meshgrid(steps, steps), np.zeros((12, 12))], axis=-1).reshape(-1, 3)
    order = [0, 2, 1] if flat else [0, 1, 2]
    return points[:, order] + center, np.tile(np.array([0, 0, 1.0])[order], (len(points), 1))


def ball(center, radius=0.5, count=600):
    height = 1 - (2 * np.arange(count) + 1) / count
    angle = np.arange(count) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - height**2)
    normals = np.column_stack([ring * np.cos(angle), height, ring * np.sin(angle)])
    return normals * radius + center, normals


def sheet(columns=4, rows=3, width=1.0, flat=False, diagonals=False):
    """Tiles counted row by row, which hang down from the origin or lie along z."""
    side = width / columns
    down = np.array([0, 0, side] if flat else [0, -side, 0])
    cells = [(column, row) for row in range(rows) for column in range(columns)]
    parts = [tile(row * down + (column * side, 0, 0), side, flat) for column, row in cells]
    reach = 2 if diagonals else 1
    neighbors = [
        (a, b)
        for b, (x, y) in enumerate(cells)
        for a, (u, v) in enumerate(cells[:b])
        if (x - u) ** 2 + (y - v) ** 2 <= reach
    ]
    return assemble(parts, neighbors)


def link(length, width, flat):
    """A piece of ribbon or of tube along y."""
    steps = (np.arange(8) + 0.5) / 8 - 0.5
    across, along = (each.reshape(-1, 1) for each in np.meshgrid(steps, steps))
    if flat:
        normals, ring = np.tile([0, 0, 1.0], (64, 1)), across * (width, 0, 0)
    else:
        normals = np.cos(2 * np.pi * across - (0, 0, np.pi / 2)) * (1, 0, 1)
        ring = normals * width / 2
    return ring + along * (0, length, 0), normals


def chain(count, length=1.0, width=0.05, flat=False, seed=0, turn=(0, 0, 0)):
    """Slightly crooked links that hang down from the origin, and are then turned as a whole."""
    random, whole = np.random.default_rng(seed), Rotation.from_rotvec(turn)
    pitch = length / count
    positions, normals = link(pitch, width * length, flat)
    parts = []
    for index in range(count):
        tilt = Rotation.from_rotvec(random.normal(0, 0.02 * min(1, 1 / (count * width)), 3))
        center = pitch * random.normal((0, -index - 0.5, 0), 0.02)
        parts.append((whole.apply(tilt.apply(positions) + center), (whole * tilt).apply(normals)))
    return assemble(parts, [(index, index + 1) for index in range(count - 1)])


def lattice(shape, seed=0, flat=False):
    """A slightly crooked grid of balls, or of level tiles, which is about 1 long."""
    random = np.random.default_rng(seed)
    cells, pitch = np.array(list(np.ndindex(shape))), 1 / max(shape)
    places = pitch * random.normal(cells, 0.03)
    parts = [tile(at, pitch, flat) if flat else ball(at, 0.45 * pitch, 40) for at in places]
    apart = ((cells[:, None] - cells) ** 2).sum(axis=-1)
    return assemble(parts, np.argwhere(np.triu(apart <= 2, 1)).tolist())


def centers(model, transforms):
    rest = model.blocks.centers.astype(np.float64)
    return np.einsum("bij,bj->bi", transforms[:, :3, :3], rest) + transforms[:, :3, 3]


def points(model, transforms):
    own = transforms[model.surfels.block].astype(np.float64)
    return np.einsum("nij,nj->ni", own[:, :3, :3], model.surfels.positions) + own[:, :3, 3]


def size_of(model):
    return float(np.ptp(model.surfels.positions, axis=0).max())
