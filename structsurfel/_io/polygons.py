"""Splits polygons into triangles that stay inside them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Indices, finite, indices, read_only
from structsurfel._base.limits import check_triangles

from .reading import no_faces


@dataclass(frozen=True)
class Triangles:
    faces: NDArray[Any]
    places: Indices | None = None
    """Where each corner of `faces` is among the polygons' corners. None if they are in step."""
    polygons: NDArray[np.intp] | None = None
    """The polygon of each triangle."""

    def of_corners(self, values: NDArray[Any]) -> NDArray[Any]:
        """(T, 3, ...) values, from a row for each corner of the polygons."""
        if self.places is None:
            return values.reshape(-1, 3, *values.shape[1:])
        return read_only(values.take(self.places, axis=0))

    def of_polygons(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.polygons is None else values.take(self.polygons, axis=0)


def triangulate(
    vertices: NDArray[Any], corners: NDArray[Any], sides: Indices, kinds: Indices | None = None
) -> Triangles:
    """`corners` has each polygon's vertices in turn, or a row of them for each.

    Polygons of the same kind and number of sides come together, in the order in which each sort
    first appears. Those with a negative kind or fewer than three corners are left out.
    """
    is_one_kind = kinds is None or (kinds.size and 0 <= kinds.min() == kinds.max())
    if is_one_kind and corners.size and (corners.shape[1:] == (3,) or (sides == 3).all()):
        return Triangles(corners if corners.ndim == 2 else corners.reshape(-1, 3))
    order = _grouped(sides, kinds)
    if not order.size:
        raise no_faces()
    starts = (np.cumsum(sides, dtype=np.int32) - sides)[order]
    sides = sides[order]
    check_triangles(count := int(sides.sum(dtype=np.int64)) - 2 * len(sides))
    points = np.ascontiguousarray(finite(vertices, "vertices"), np.float64)
    corners = indices(corners, "faces", 0, len(points)).reshape(-1)
    places = np.empty((count, 3), np.int32)
    _core.triangulate(points, corners, starts, sides, places)
    return Triangles(read_only(corners[places]), places, order.repeat(sides - 2))


def _grouped(sides: Indices, kinds: Indices | None) -> NDArray[np.intp]:
    keys = sides if kinds is None else kinds.astype(np.int64) << 32 | sides
    # Sorting runs of like polygons is far less work than sorting them all.
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]][: len(keys)])
    lengths = np.diff(starts, append=len(keys))
    _, firsts, groups = np.unique(keys[starts], return_index=True, return_inverse=True)
    runs = np.argsort(firsts[groups], kind="stable")
    runs = runs[((keys[starts] >= 0) & (sides[starts] >= 3))[runs]]
    return ranges(starts[runs], lengths[runs])


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.intp]:
    """The numbers of all these ranges, one range after another."""
    ends = np.cumsum(lengths, dtype=np.intp)
    numbers = np.repeat(starts - ends + lengths, lengths)
    numbers += np.arange(len(numbers))
    return numbers
