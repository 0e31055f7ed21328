"""Point clouds whose true surface is known."""

import numpy as np
import shapes

import structsurfel as ss


def scattered(mesh, count, density=None, seed=0):
    """Random points on the triangles, their true normals, and the pitch of a grid as dense."""
    random = np.random.default_rng(seed)
    corners = mesh.vertices.astype(float)[mesh.faces]
    across = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(across, axis=1) / 2
    odds = areas * (density(corners.mean(axis=1)) if density else 1)
    face = random.choice(len(areas), count, p=odds / odds.sum())
    points = np.einsum("ik,ikj->ij", random.dirichlet((1, 1, 1), count), corners[face])
    return points, across[face] / (2 * areas[face, None]), np.sqrt(areas.sum() / count)


def ball(count, seed=0):
    """Random points on the unit sphere, which are their own normals."""
    points = np.random.default_rng(seed).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def grid(columns, rows, z=0.0):
    x, y = np.mgrid[:columns, :rows].reshape(2, -1)
    return np.column_stack([x, y, np.full(len(x), z)])


def box(size):
    corners = shapes.moved(shapes.motion(shapes.ASKEW), shapes.CUBE_VERTICES * size)
    return ss.Mesh(corners, shapes.CUBE_QUADS)


def shaken(points, deviation):
    return points + np.random.default_rng(9).normal(scale=deviation, size=points.shape)


def halves(values, middle=0.0, gap=0.0):
    """Labels 0 below and 1 above a soft gap."""
    return np.select([values < middle - gap / 2, values >= middle + gap / 2], [0, 1], -1)


def pulled(model, move, device="cpu"):
    """The frame in which the second of two blocks has moved."""
    return ss.Player(model, device).pose([np.eye(4), shapes.motion(move=move)])
