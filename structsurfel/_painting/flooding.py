"""Selects what is connected to one point of a capture or a frame."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel import _core
from structsurfel._base.arrays import Indices, finite, numeric, whole
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.records import derived
from structsurfel._model.surfels import Surfels
from structsurfel._sources.points import Points


class _Adjacency(NamedTuple):
    """As `ss_adjacency` in csrc/pick/flood.h."""

    points: Indices
    neighbors: Indices


def flood(
    points: Points | Surfels,
    seed: int,
    *,
    labels: ArrayLike | None = None,
    tolerance: float | None = None,
) -> NDArray[np.bool_]:
    """An (N,) mask of the points, splats or surfels that are connected to the one in row `seed`.

    It stops at gaps of about three times the spacing of the points there. With (N,) `labels`, it
    stays on the seed's label. With a `tolerance` from 0 to 1, it stays on colours whose red, green
    and blue are each that near the seed's. Further floods of the same points are much quicker.
    """
    if not isinstance(points, Points | Surfels):
        kind = type(points).__name__
        raise InputTypeError(f"points must be ss.Points, ss.Splats or ss.Surfels, not {kind}")
    if (row := whole(seed, "seed", 0)) >= len(points):
        raise InputError(f"seed must be a row of the {len(points):,} points, not {row:,}")
    is_taken = np.ones(len(points), np.bool_)
    if labels is not None:
        given = finite(numeric(labels, "labels"), "labels", (len(points),))
        is_taken &= given == given[row]
    if tolerance is not None:
        if not 0 <= (share := float(finite(tolerance, "tolerance", ()))) <= 1:
            raise InputError(f"tolerance must be from 0 to 1, not {share:g}")
        if points.colors is None:
            raise InputError("these points have no colours, so leave tolerance out")
        for channel in points.colors.T:
            is_taken &= np.abs(channel.astype(np.int16) - channel[row]) <= round(255 * share)
    _core.flood(_adjacency(points), row, is_taken)
    return is_taken


@derived
def _adjacency(points: Points | Surfels) -> _Adjacency:
    return _Adjacency(**_core.adjacency(np.ascontiguousarray(points.positions)))
