"""Captures of Gaussians that tests make for themselves, and measures of them."""

import numpy as np
from scipy.spatial.transform import Rotation

import structsurfel as ss


def matrices(surfels):
    """(N, 3, 3) with a Gaussian's axes as columns, each one sigma long."""
    turns = Rotation.from_quat(np.roll(surfels.attributes["rotations"], -1, axis=1))
    return turns.as_matrix() * surfels.attributes["scales"][:, None]


def covariances(surfels):
    axes = matrices(surfels)
    return axes @ axes.transpose(0, 2, 1)


def on_surface(positions, normals, spacing, terms=16, seed=0, flat=False, **more):
    """Discs of many sizes and shapes, as training leaves them, that cover points this far apart."""
    random = np.random.default_rng(seed)
    count = len(positions)
    u = np.cross(normals, random.normal(size=(count, 3)))
    u /= np.linalg.norm(u, axis=1, keepdims=True)
    turns = Rotation.from_matrix(np.stack([u, np.cross(normals, u), normals], axis=2))
    scales = spacing * random.uniform((0.7, 0.55, 0.02), (1.3, 0.8, 0.1), (count, 3))
    harmonics = random.normal(0, 0.1, (count, terms, 3))
    harmonics[:, 0] = 1.2 * np.sin(positions @ random.normal(0, 4, (3, 3)))
    return ss.Splats(
        positions,
        scales=scales * (1, 1, not flat),
        rotations=np.roll(turns.as_quat(), 1, axis=1),
        opacity=random.uniform(0.8, 1, count),
        harmonics=harmonics,
        **more,
    )


def sheet(spacing=0.025, width=2.0, height=1.0, **more):
    """Around the origin, in the plane z = 0."""
    x, y = np.meshgrid(
        *(np.arange(spacing - side, side, 2 * spacing) / 2 for side in (width, height))
    )
    grid = np.stack([x.ravel(), y.ravel(), np.zeros(x.size)], axis=1)
    jitter = np.random.default_rng(1).uniform(-0.35, 0.35, grid.shape) * (1, 1, 0.05)
    return on_surface(grid + spacing * jitter, np.tile((0, 0, 1), (x.size, 1)), spacing, **more)


def tube(spacing=0.025, **more):
    """Along x from -1 to 1, of radius 0.4."""
    x, y, _ = sheet(spacing, height=0.8 * np.pi).positions.T
    normals = np.stack([0 * x, np.cos(y / 0.4), np.sin(y / 0.4)], axis=1)
    return on_surface(0.4 * normals + x[:, None] * (1, 0, 0), normals, spacing, **more)


def two_blocks(splats, gap):
    x = splats.positions[:, 0]
    return np.select([x < -gap / 2, x >= gap / 2], [0, 1], -1)


def four_blocks(splats, gap):
    x, y, _ = splats.positions.T
    return np.where(np.minimum(abs(x), abs(y)) < gap / 2, -1, (x > 0) + 2 * (y > 0))


def opacity_at(surfels, eye, directions):
    """Of all the Gaussians ahead on each ray, each taken where it is densest on that ray."""
    inverse = np.linalg.inv(matrices(surfels))
    start = np.einsum("nij,nj->ni", inverse, eye - surfels.positions)
    clear = []
    for some in np.array_split(directions, len(directions) // 50 + 1):
        step = inverse @ some.T
        along = -np.einsum("ni,nir->nr", start, step) / (step * step).sum(axis=1)
        miss = ((start[..., None] + along[:, None] * step) ** 2).sum(axis=1)
        alpha = surfels.attributes["opacity"][:, None] * np.exp(-miss / 2) * (along > 0)
        clear.append(np.prod(1 - alpha, axis=0))
    return 1 - np.concatenate(clear)
