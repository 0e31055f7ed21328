"""Grows soft gaps between the labels on a capture, in the call or beside it."""

import warnings
from collections.abc import Generator

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._bake.requests import MOST_LABELS, Pairs, block_pairs
from structsurfel._base.arrays import Floats, Indices, indices, positive
from structsurfel._base.errors import InputTypeError
from structsurfel._sources.points import Points


def grow_gaps(points: Points, labels: ArrayLike, width: float, apart: Pairs) -> Indices:
    request = _request(points, labels, width, apart)
    grown, pairs = request[1], request[3]
    if width != 0:
        _core.bake("gaps", request, None)
        if 0 <= grown.min() < grown.max() and not len(pairs):
            size = np.ptp(points.positions, axis=0).max()
            warnings.warn(
                f"gaps {width:g} wide make no point soft; either the blocks do not touch, or the "
                f"width is too small for these points, which span {size:.3g}",
                stacklevel=3,
            )
    return grown


def grow_aside(
    points: Points, labels: ArrayLike, width: float, apart: Pairs
) -> Generator[tuple[str, float], None, Indices]:
    """Works on a C thread, and yields the stage and fraction at once. Closing it cancels."""
    request = _request(points, labels, width, apart)
    if width != 0:
        running = _core.bake_start("gaps", request)
        while isinstance(state := _core.bake_poll(running), tuple):
            yield "gaps", state[1]
    return request[1]


def _request(
    points: Points, labels: ArrayLike, width: float, apart: Pairs
) -> tuple[Floats, Indices, float, Indices]:
    """With a copy of the labels, for C to change."""
    if not isinstance(points, Points):
        raise InputTypeError(f"points must be ss.Points or ss.Splats, not {type(points).__name__}")
    grown = indices(labels, "labels", -1, MOST_LABELS, (len(points),))
    pairs = block_pairs(apart, labelled=True)
    return points.positions, grown, 0 if width == 0 else positive(width, "width"), pairs
