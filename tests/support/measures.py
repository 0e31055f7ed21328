"""Brute-force measures of how well discs cover a surface."""

from itertools import combinations

import numpy as np
from scipy.spatial import cKDTree

import structsurfel as ss

FIELDS = ("positions", "normals", "radii", "colors", "block", "generated")


def as_bytes(surfels):
    return [getattr(surfels, name).tobytes() for name in FIELDS]


def _pairs(tree, points, reach):
    near = tree.query_ball_point(points, reach, return_sorted=False)
    return np.repeat(np.arange(len(points)), [len(found) for found in near]), np.concatenate(
        [np.array(found, int) for found in near]
    )


def uncovered_share(surfels, points, thickness):
    """The share of `points` that lie on no disc, give or take `thickness` along its normal."""
    disc, point = _pairs(cKDTree(points), surfels.positions, surfels.radii + thickness)
    offsets = points[point] - surfels.positions[disc]
    heights = np.einsum("ij,ij->i", offsets, surfels.normals[disc])
    inside = (offsets**2).sum(axis=1) - heights**2 <= surfels.radii[disc] ** 2
    return 1 - len(np.unique(point[inside & (np.abs(heights) <= thickness)])) / len(points)


def escaped_share(surfels, origin, rays=40_000):
    """The share of the rays from `origin`, in all directions, that hit no disc."""
    directions = np.random.default_rng(1).normal(size=(rays, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    centres = surfels.positions - np.asarray(origin, float)
    distances = np.linalg.norm(centres, axis=1)
    cones = np.where(distances > 2 * surfels.radii, 1.1 * surfels.radii / distances, 2)
    disc, ray = _pairs(cKDTree(directions), centres / distances[:, None], cones)
    normals = surfels.normals[disc]
    reach = np.einsum("ij,ij->i", centres[disc], normals) / (
        np.einsum("ij,ij->i", directions[ray], normals) + 1e-30
    )
    misses = np.linalg.norm(directions[ray] * reach[:, None] - centres[disc], axis=1)
    return 1 - len(np.unique(ray[(reach > 0) & (misses <= surfels.radii[disc])])) / rays


def disc_rims(surfels, points=24):
    """Points all round the rim of every disc."""
    normals = surfels.normals.astype(float)
    first = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)[:, None, None]
    spokes = np.cos(angles) * first + np.sin(angles) * np.cross(normals, first)
    return (surfels.positions + spokes * surfels.radii[:, None]).reshape(-1, 3)


def points_on(mesh, count, seed=0):
    """Spread evenly over the triangles."""
    random = np.random.default_rng(seed)
    a, b, c = mesh.vertices.astype(float)[mesh.faces].transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    face = random.choice(len(areas), count, p=areas / areas.sum())
    weights = random.dirichlet((1, 1, 1), count)
    return weights[:, :1] * a[face] + weights[:, 1:2] * b[face] + weights[:, 2:] * c[face]


def interpolated(points, sites, values):
    """`values` at `points` of a surface, linearly, in the Delaunay triangles of `sites` on it.

    Returns those, and the triangles' corners. A point in no triangle of its six nearest sites is
    left out.
    """
    triangles = cKDTree(sites).query(points, 6)[1][:, list(combinations(range(6), 3))]
    spokes = sites[triangles] - points[:, None, None]
    opposite = np.cross(np.roll(spokes, -1, axis=2), np.roll(spokes, -2, axis=2))
    weights = np.einsum("ntki,nti->ntk", opposite, opposite.sum(axis=2))
    is_inside = (weights > 0).all(axis=2)
    weights /= np.where(is_inside, weights.sum(axis=2), 1)[..., None]
    # Of the triangles round a point, Delaunay's has the least weighted squared distance.
    costs = np.where(is_inside, np.einsum("ntk,ntki->nt", weights, spokes**2), np.inf)
    rows = np.flatnonzero(is_inside.any(axis=1))
    best = rows, costs[rows].argmin(axis=1)
    return np.einsum("nk,nki->ni", weights[best], values[triangles[best]]), triangles[best]


def changed_share(before, after, camera):
    first, second = (
        ss.render(frame, camera=camera, size=320).astype(int) for frame in (before, after)
    )
    covered = (first[..., 3] > 0) | (second[..., 3] > 0)
    over_black = [image[..., :3] * image[..., 3:] / 255 for image in (first, second)]
    return (np.abs(over_black[0] - over_black[1]).max(axis=2) > 8).sum() / covered.sum()
