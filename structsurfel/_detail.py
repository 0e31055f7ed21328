"""Level of detail: how coarse each picture of a series is drawn."""

import math
from collections.abc import Sequence

import numpy as np

from ._arrays import positive, whole
from ._detail_pace import Pace
from ._detail_sight import Pick, Sight
from ._errors import InputError

_TOLERANCES = (0.01, 1000.0)

# These are in levels: one more doubles the tolerance.
_HYSTERESIS = 0.15
_STEP = 1 / 32
_EXTRAS = np.arange(0, 24, _STEP)

# A limit is approached gradually, from well short of it. Between these shares nothing changes.
_CROWDED, _ROOMY = 0.9, 0.75
# A frame rate is less strict than a budget, and not worth any blur.
_PACE_SLACK = 2
_PACE_TOLERANCE = 8


class Detail:
    """Lets `render` draw fewer, larger surfels where the model is small on screen.

    `tolerance` is how many pixels apart merged surfels may lie. It is raised as far as needed to
    draw at most `budget` surfels, or, up to 8 pixels, to make `fps` pictures a second. Give one
    Detail to all the pictures of a series, in order: it remembers them, so that nothing pops.
    """

    def __init__(
        self, tolerance: float = 2.0, *, budget: int | None = None, fps: float | None = None
    ) -> None:
        low, high = _TOLERANCES
        if not low <= positive(tolerance, "tolerance") <= high:
            raise InputError(f"tolerance must be from {low:g} to {high:g} pixels, not {tolerance}")
        self._tolerance = float(tolerance)
        self._budget = None if budget is None else whole(budget, "budget", 1)
        self._fps = None if fps is None else positive(fps, "fps")
        self._pace = Pace()
        self._drawn = 0
        self._remoteness: float | None = None
        self._lag = 0.0
        """How much finer than asked the pictures are, since the model has receded."""
        self._extra = 0.0
        """How much coarser they are, for the budget or the frame rate."""
        self._is_settled = True

    @property
    def tolerance(self) -> float:
        return self._tolerance

    @property
    def budget(self) -> int | None:
        return self._budget

    @property
    def fps(self) -> float | None:
        return self._fps

    @property
    def drawn(self) -> int:
        """How many surfels the latest picture took, not counting the new ones in its gaps."""
        return self._drawn

    def __repr__(self) -> str:
        return f"Detail({self.tolerance:g}, budget={self.budget}, fps={self.fps})"

    def _choose(
        self, sights: Sequence[Sight], *, step: float = _STEP, is_hurried: bool = True
    ) -> list[list[Pick]]:
        """For the next picture, of one or more models. A blend moves by at most `step` levels."""
        remoteness = sum(sight.remoteness for sight in sights) / len(sights)
        if self._remoteness is None:
            step = math.inf
        else:
            self._lag = min(max(self._lag + remoteness - self._remoteness, 0), _HYSTERESIS)
        self._remoteness = remoteness
        tolerance = self._tolerance / 2**self._lag
        least, low, high = self._extras(sights, tolerance, is_hurried)
        goal = min(max(self._extra, low), high)
        self._extra = max(least, min(max(goal, self._extra - step), self._extra + step))
        self._is_settled = self._extra == goal
        picks = [sight.picks(tolerance * 2**self._extra) for sight in sights]
        self._drawn = sum(pick.count for each in picks for pick in each)
        return picks

    def _extras(self, sights: Sequence[Sight], tolerance: float, is_hurried: bool) -> list[float]:
        """The least that is allowed at all, and the two between which the choice may rest."""
        capacity = self._pace.capacity if is_hurried else None
        extras = np.zeros(3)
        if self._budget or capacity:
            counts = sum(
                (sight.counts(tolerance * 2**_EXTRAS) for sight in sights), np.zeros_like(_EXTRAS)
            )
            # A blend draws two levels, and the way to any coarser choice must stay open.
            rising = np.maximum.accumulate(counts[::-1])
            most = max(math.log2(_PACE_TOLERANCE / tolerance), 0)
            for limit, slack, cap in ((self._budget, 1, math.inf), (capacity, _PACE_SLACK, most)):
                if limit:
                    limits = np.maximum(limit * np.array([slack, _CROWDED, _ROOMY]), rising[0])
                    needed = _EXTRAS[len(_EXTRAS) - np.searchsorted(rising, limits, "right")]
                    extras = np.maximum(extras, np.minimum(needed, cap))
        return [float(extra) for extra in extras]

    def _took(self, seconds: float) -> None:
        """Told after each picture."""
        if self._fps:
            self._pace.record(self._drawn, seconds * self._fps)
