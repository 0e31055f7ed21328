# SPDX-License-Identifier: GPL-3.0-or-later
"""Matrices as NumPy doubles, which keep their precision far from the origin."""

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from structsurfel._host import Doubles, nearest_rotations, quaternion_from_matrix


def doubles(values: Any) -> Doubles:
    return np.array(values, np.float64)


def world_of(thing: Object, depsgraph: Depsgraph) -> Doubles:
    # In a render, only the evaluated objects are at the frame that is being made.
    return doubles(thing.evaluated_get(depsgraph).matrix_world)


def linear_of(thing: Object) -> Doubles:
    return doubles(thing.matrix_world)[:3, :3]


def translation(shift: Any) -> Doubles:
    matrix = np.eye(4)
    matrix[:3, 3] = shift
    return matrix


def inverse(matrix: Doubles) -> Doubles:
    """The inverse of an affine matrix, or its pseudo-inverse if it is singular."""
    result = np.eye(4)
    result[:3, :3] = np.linalg.pinv(matrix[:3, :3])
    result[:3, 3] = -result[:3, :3] @ matrix[:3, 3]
    return result


def transformed(matrix: Doubles, points: Any) -> Doubles:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def decomposed(matrices: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """The locations, quaternions and scales of (F, 4, 4), with no quaternion flipping its sign."""
    linear = matrices[:, :3, :3]
    scales = np.linalg.norm(linear, axis=1)
    scales[np.linalg.det(linear) < 0, 0] *= -1
    turns = quaternion_from_matrix(nearest_rotations(linear / np.where(scales, scales, 1)[:, None]))
    agreements = np.append(turns[0, 0], (turns[1:] * turns[:-1]).sum(axis=1))
    return matrices[:, :3, 3], turns * np.cumprod(np.copysign(1, agreements))[:, None], scales


def has_shear(matrices: Doubles) -> bool:
    axes = matrices[:, :3, :3] / np.linalg.norm(matrices[:, :3, :3], axis=1).clip(1e-30)[:, None]
    return bool(np.abs(np.triu(axes.swapaxes(1, 2) @ axes, 1)).max() > 1e-3)


def rigid(matrix: Doubles, pivot: Any) -> Doubles:
    """The nearest rigid motion that takes `pivot` to the same place."""
    result = np.eye(4)
    result[:3, :3] = nearest_rotations(matrix[:3, :3])
    result[:3, 3] = transformed(matrix, pivot) - result[:3, :3] @ pivot
    return result
