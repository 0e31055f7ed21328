"""Finds the subject of a capture among its surroundings."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Doubles, Floats, floats
from structsurfel._base.errors import InputTypeError
from structsurfel._base.jobs import Job, Progress
from structsurfel._base.up import up_vector

from .points import Points, Splats

# Of the usual opacity. Fainter Gaussians are mostly haze.
_FAINT = 0.3
_RATED = 50_000
# A floater has fewer neighbours than this within that many of its standard deviations.
_COMPANY, _ALONE, _FLOATING_OPACITY = 3, 3, 0.6


class Isolated(NamedTuple):
    subject: NDArray[np.bool_]
    floor: Doubles | None
    """The unit normal that points up from the ground, and the ground's height along it."""
    has_rival: bool
    """Another thing might have been meant."""
    haze: NDArray[np.bool_] | None


class _Request(NamedTuple):
    """As csrc/python/isolate.c reads it."""

    positions: Floats
    colors: Bytes | None
    scales: Floats | None
    opacity: Floats | None
    is_faint: NDArray[np.bool_] | None
    up: Floats | None
    at: Floats | None


def isolate(
    capture: Points, *, at: ArrayLike | None = None, progress: Progress | None = None
) -> NDArray[np.bool_]:
    """A flag for each point or Gaussian: whether it is of the subject. `capture[mask]` crops.

    The subject is the dense thing in the middle, or the one nearest to the place `at`, without the
    ground that it stands on, walls, backdrop and floaters. `progress(stage, fraction)` is called as
    the work goes on, and may raise to cancel it.
    """
    return isolating(capture, at).run(progress).subject


def isolating(capture: Points, at: ArrayLike | None = None) -> Job[Isolated]:
    if not isinstance(capture, Points):
        raise InputTypeError(
            f"only an ss.Splats or ss.Points can be isolated, not {type(capture).__name__}; "
            "files go through ss.load_splats or ss.load_points"
        )
    is_splats = isinstance(capture, Splats)
    request = _Request(
        capture.positions,
        capture.colors,
        capture.attributes["scales"] if is_splats else None,
        capture.attributes["opacity"] if is_splats else None,
        haze_of(capture),
        up_vector(capture.up).astype(np.float32) if capture.up else None,
        None if at is None else floats(at, "at", (3,)),
    )
    return Job("isolate", request, partial(_isolated, request))


def floaters_among(capture: Points, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Those Gaussians of `rows` that are faint, and so far from the others that they touch none."""
    if not isinstance(capture, Splats) or len(rows) <= _COMPANY:
        return rows[:0]
    faint = rows[capture.opacity[rows] < _FLOATING_OPACITY]
    places = capture.positions[rows]
    last = places[_core.nearest_points(places, capture.positions[faint], _COMPANY + 1)[0][:, -1]]
    gaps = np.linalg.norm(last - capture.positions[faint], axis=1)
    return faint.compress(gaps > _ALONE * capture.scales[faint].max(axis=1))


def haze_of(capture: Points) -> NDArray[np.bool_] | None:
    """The Gaussians that are too faint to tell of its shape."""
    if not isinstance(capture, Splats):
        return None
    usual = np.quantile(capture.opacity[:: len(capture) // _RATED + 1], 0.75)
    return np.asarray(capture.opacity < np.float32(_FAINT * usual))


def _isolated(request: _Request, found: dict[str, Any]) -> Isolated:
    floor = np.array(found["floor"])
    return Isolated(
        found["subject"],
        floor if floor[:3].any() else None,
        bool(found["has_rival"]),
        request.is_faint,
    )
