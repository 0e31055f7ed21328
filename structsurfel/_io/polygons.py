"""Splits polygons into triangles that stay inside them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Indices, finite, in_range, read_only
from structsurfel._base.limits import check_triangles

from .reading import no_faces


@dataclass(frozen=True)
class Triangles:
    faces: NDArray[Any]
    places: Indices | None = None
    """Where each corner of `faces` is among the polygons' corners. None if they are in step."""
    order: NDArray[np.intp] | slice = field(default_factory=lambda: slice(None))
    """The polygons that the triangles come from, in turn."""
    counts: Indices | None = None
    """How many come from each of those, unless it is one."""

    def of_corners(self, values: NDArray[Any]) -> NDArray[Any]:
        """(T, 3, ...) values, from a row for each corner of the polygons."""
        if self.places is None:
            return values.reshape(-1, 3, *values.shape[1:])
        return read_only(values.take(self.places, axis=0))

    def of_polygons(self, values: NDArray[Any]) -> NDArray[Any]:
        chosen = values[self.order]
        return chosen if self.counts is None else chosen.repeat(self.counts, axis=0)


def triangulate(
    vertices: NDArray[Any], corners: NDArray[Any], sides: Indices, kinds: Indices | None = None
) -> Triangles:
    """`corners` has each polygon's vertices in turn, or a row of them for each.

    Polygons of the same kind and number of sides come together, in the order in which each sort
    first appears. Those with a negative kind or fewer than three corners are left out.
    """
    if not corners.size:
        raise no_faces()
    is_one_kind = kinds is None or 0 <= kinds.min() == kinds.max()
    is_even = is_one_kind and (corners.ndim == 2 or sides.min() == sides.max())
    if is_even and sides[0] == 3:
        return Triangles(corners if corners.ndim == 2 else corners.reshape(-1, 3))
    order = slice(None) if is_even and sides[0] > 3 else _grouped(sides, kinds)
    starts = (np.cumsum(sides, dtype=np.int32) - sides)[order]
    if not starts.size:
        raise no_faces()
    sides = np.ascontiguousarray(sides[order])
    check_triangles(count := int(sides.sum(dtype=np.int64)) - 2 * len(sides))
    points = np.ascontiguousarray(finite(vertices, "vertices"), np.float64)
    corners = np.ascontiguousarray(in_range(corners, "faces", 0, len(points)), np.int32)
    faces, places = np.empty((count, 3), np.int32), np.empty((count, 3), np.int32)
    _core.triangulate(points, corners, starts, sides, faces, places)
    return Triangles(read_only(faces), places, order, sides - 2)


def _grouped(sides: Indices, kinds: Indices | None) -> NDArray[np.intp]:
    keys = sides if kinds is None else kinds.astype(np.int64) << 32 | sides
    # Sorting runs of like polygons is far less work than sorting them all.
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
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
