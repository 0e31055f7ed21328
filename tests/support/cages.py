"""Cages that tests make for themselves, and measures of the models that they carry."""

import runpy
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

import structsurfel as ss

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "arm.py"))
arm_cage, WAVE, POINT = (EXAMPLE[name] for name in ("arm_cage", "WAVE", "POINT"))


def tube(rings=6, triangles=False):
    """Open at both ends, 2 wide and along x, with a ring of four points at each whole x."""
    square = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    vertices = np.array([(x, y, z) for x in range(rings) for y, z in square], float)
    quads = [
        [4 * x + k, 4 * x + (k + 1) % 4, 4 * x + 4 + (k + 1) % 4, 4 * x + 4 + k]
        for x in range(rings - 1)
        for k in range(4)
    ]
    halves = [half for a, b, c, d in quads for half in ([a, b, c], [a, c, d])]
    return vertices, halves if triangles else quads


def ring(*numbers):
    return [4 * number + k for number in numbers for k in range(4)]


def elbow(shift=(0, 0, 0), **more):
    vertices, faces = tube(10)
    groups = {1: ring(*range(5)), 11: ring(*range(5, 10))}
    return ss.Cage(vertices + shift, faces, groups, **more)


def swollen(cage, height):
    """The cage's surface, moved along its normals by `height(vertices)`."""
    surface = cage.surface()
    vertices = surface.vertices + surface.normals * np.reshape(height(surface.vertices), (-1, 1))
    return ss.Mesh(vertices + surface.origin, surface.faces)


def posed_points(cage, transforms):
    """Each control point, at the mean of where its groups take it."""
    sums, counts = np.zeros((len(cage.vertices), 3)), np.zeros((len(cage.vertices), 1))
    for matrix, points in zip(transforms, cage.groups.values(), strict=True):
        sums[points] += cage.vertices[points] @ matrix[:3, :3].T + matrix[:3, 3]
        counts[points] += 1
    return sums / counts


def posed_surfels(model, transforms, device="cpu"):
    """Where the baked surfels go, in the model's order."""
    soft = ss.Player(model, device).pose(transforms).soft
    block, rest = model.surfels.block, model.surfels.positions
    posed = np.einsum("nij,nj->ni", transforms[block, :3, :3], rest) + transforms[block, :3, 3]
    posed[block < 0] = soft.positions[~soft.generated]
    return posed


def largest_step(model, posed):
    """In spacings, the furthest that two surfels part which are side by side on one surface."""
    rest, normals = model.surfels.positions, model.surfels.normals
    a, b = cKDTree(rest).query_pairs(model.spacing, output_type="ndarray").T
    is_joined = np.einsum("ij,ij->i", normals[a], normals[b]) > 0.5
    return np.linalg.norm(posed[a] - posed[b], axis=1)[is_joined].max() / model.spacing
