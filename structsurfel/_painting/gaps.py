"""Grows soft gaps between the labels on a capture, in the call or beside it."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Floats, Indices, indices, positive
from structsurfel._base.errors import InputTypeError
from structsurfel._base.jobs import Job, Steps
from structsurfel._base.limits import MOST_LABELS
from structsurfel._sources.points import Points

from .apart import Pairs, block_pairs


class _Request(NamedTuple):
    positions: Floats
    labels: Indices
    """A copy, which the core changes."""
    width: float
    apart: Indices


def grow_gaps(points: Points, labels: ArrayLike, width: float, apart: Pairs) -> Indices:
    request = _request(points, labels, width, apart)
    grown = _job(request).run()
    if width != 0 and 0 <= grown.min() < grown.max() and not len(request.apart):
        size = np.ptp(points.positions, axis=0).max()
        warnings.warn(
            f"gaps {width:g} wide make no point soft; either the blocks do not touch, or the "
            f"width is too small for these points, which span {size:.3g}",
            stacklevel=3,
        )
    return grown


def grow_aside(points: Points, labels: ArrayLike, width: float, apart: Pairs) -> Steps[Indices]:
    request = _request(points, labels, width, apart)
    for _, fraction in _job(request).steps():
        yield "gaps", fraction
    return request.labels


def _job(request: _Request) -> Job[Indices]:
    return Job("gaps", request, lambda _: request.labels)


def _request(points: Points, labels: ArrayLike, width: float, apart: Pairs) -> _Request:
    if not isinstance(points, Points):
        raise InputTypeError(f"points must be ss.Points or ss.Splats, not {type(points).__name__}")
    grown = indices(labels, "labels", -1, MOST_LABELS, (len(points),))
    pairs = block_pairs(apart, labelled=True)
    return _Request(points.positions, grown, 0 if width == 0 else positive(width, "width"), pairs)
