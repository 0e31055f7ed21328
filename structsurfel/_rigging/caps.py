"""Triangles that close the rims which a cut leaves in a mesh."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, Indices

from .contacts import NEXT


def caps_of(places: Floats, ids: Indices, uncut_ids: Indices) -> NDArray[np.intp]:
    """Each argument has a row for each face near the cut, and the result numbers their corners.

    Corners at one place have one id, now and before the cut. Those away from the cut have -1.
    """
    is_rim = (_edge_counts(ids) == 1) & (_edge_counts(uncut_ids) > 1)
    is_rim &= (ids >= 0) & (ids[:, NEXT] >= 0)
    rims = _rims(np.flatnonzero(is_rim).tolist(), ids.ravel().tolist(), uncut_ids.ravel().tolist())
    at = places.reshape(-1, 3).tolist()
    return np.array([cap for rim in rims for cap in _ears(rim, at)], np.intp).reshape(-1, 3)


def _edge_counts(ids: Indices) -> NDArray[np.intp]:
    """How many of these faces have the edge that starts at each corner."""
    edges = np.sort(np.stack([ids, ids[:, NEXT]], axis=2), axis=2).reshape(-1, 2)
    _, inverse, counts = np.unique(edges, axis=0, return_inverse=True, return_counts=True)
    return counts[inverse].reshape(-1, 3)


def _end(corner: int) -> int:
    return corner - corner % 3 + NEXT[corner % 3]


def _rims(edges: list[int], ids: list[int], uncut_ids: list[int]) -> Iterator[list[int]]:
    """Joins edges, by their first corners. A rim ends at a joint, where the cut turns back."""
    leaving = defaultdict(list)
    for edge in edges:
        leaving[ids[edge]].append(edge)
    onward = {
        edge: [it for it in leaving[ids[_end(edge)]] if uncut_ids[_end(it)] != uncut_ids[edge]]
        for edge in edges
    }
    inner, left = {edge for some in onward.values() for edge in some}, set(edges)
    for first in sorted(edges, key=inner.__contains__):
        rim, at = [], first if first in left else None
        while at is not None:
            left.remove(at)
            rim.append(at)
            at = next((it for it in onward[at] if it in left), None)
        if rim:
            yield rim if ids[_end(rim[-1])] == ids[first] else [*rim, _end(rim[-1])]


def _ears(rim: list[int], at: list[list[float]]) -> Iterator[tuple[int, int, int]]:
    """Clips the ear with the shortest diagonal, again and again, so a long hole is zipped up."""
    after = dict(zip(rim, rim[1:] + rim[:1], strict=True))
    before = {later: corner for corner, later in after.items()}

    def ear(corner: int) -> tuple[float, int, int, int]:
        return (
            math.dist(at[before[corner]], at[after[corner]]),
            corner,
            before[corner],
            after[corner],
        )

    queue = sorted(map(ear, after))
    while len(after) > 2:
        _, corner, earlier, later = heapq.heappop(queue)
        if corner in after and (before[corner], after[corner]) == (earlier, later):
            yield later, corner, earlier
            del after[corner]
            after[earlier], before[later] = later, earlier
            heapq.heappush(queue, ear(earlier))
            heapq.heappush(queue, ear(later))
