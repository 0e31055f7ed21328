"""Carries what a cage's corners and faces hold over to the triangles of its smooth surface."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Floats, Indices
from structsurfel._base.errors import InputError
from structsurfel._base.geometry import following_corners

_HALVES = [0, 1, 2, 0, 2, 3]


def triangles_of(faces: NDArray[Any]) -> NDArray[Any]:
    """(F, 3 or 4, ...) as (T, 3, ...)."""
    if faces.shape[1] == 3:
        return faces
    return faces.take(_HALVES, axis=1).reshape(-1, 3, *faces.shape[2:])


def at_corners(values: NDArray[Any], name: str, corners: Indices, point_count: int) -> Floats:
    """A row for each corner, from one for each control point or each corner."""
    if values.ndim == 2 and len(values) == point_count:
        return values[corners].astype(np.float32)
    if np.prod(values.shape[:-1]) == len(corners):
        return values.reshape(len(corners), -1).astype(np.float32)
    raise InputError(
        f"{name} must have a row for each of the {point_count:,} control points, or for each of "
        f"the {len(corners):,} corners, not the shape {values.shape}"
    )


def spread(values: Floats, starts: Indices, rounds: int, *, is_loop: bool) -> Floats:
    """(T, 3, width), linear within each face, in the order of csrc/geometry/subdivision.c."""
    for _ in range(rounds):
        following, sizes = following_corners(starts), np.diff(starts)
        ahead = (values + values[following]) / 2
        behind = np.empty_like(ahead)
        behind[following] = ahead
        if is_loop:
            outer = np.stack([values, ahead, behind], axis=1).reshape(len(sizes), 9, -1)
            children = np.hstack([outer, ahead.reshape(len(sizes), 3, -1)])
        else:
            middles = np.add.reduceat(values, starts[:-1]) / sizes[:, None].astype(np.float32)
            children = np.stack([values, ahead, middles.repeat(sizes, axis=0), behind], axis=1)
        values = children.reshape(-1, values.shape[1])
        starts = np.arange(0, len(values) + 1, 3 if is_loop else 4, dtype=np.int32)
    return triangles_of(values.reshape(len(starts) - 1, -1, values.shape[1]))


def triangle_counts(sides: NDArray[Any], rounds: int, *, is_loop: bool) -> NDArray[np.int64]:
    """For each face of the cage."""
    return np.asarray(np.where(is_loop, 4, 2 * sides.astype(np.int64)) * 4 ** (rounds - 1))


def smooth_normals(vertices: Floats, triangles: Indices) -> Doubles:
    a, b, c = vertices.astype(np.float64)[triangles.T]
    areas = np.cross(b - a, c - a).repeat(3, axis=0)
    sums = np.column_stack(
        [np.bincount(triangles.ravel(), axis, len(vertices)) for axis in areas.T]
    )
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-300))
