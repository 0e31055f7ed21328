"""Level of detail: how coarse each picture of a series is drawn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import positive, whole
from structsurfel._base.errors import InputError
from structsurfel._model.model import Model

from .detail_pace import Pace
from .detail_slabs import Slabs
from .imposters import Imposters

TOLERANCES = (0.01, 1000.0)

_HYSTERESIS = 0.15
"""In levels, each of which doubles the tolerance."""
_STEPS = 24
"""To a level. A limit on the surfels raises the tolerance by one step for each picture."""
_FACTORS = 2 ** (np.arange(24 * _STEPS) / _STEPS)

# Past the first share of a limit the tolerance rises at once, and past the second step by step.
# Below the third it falls again.
_BUDGET_SHARES = (1, 0.8, 0.65)
_PACE_SHARES = (2, 1.1, 0.85)
_PACE_TOLERANCE = 8


class Detail:
    """Lets `render` draw fewer, larger surfels where the model is small on screen.

    `tolerance` is how many pixels apart merged surfels may lie. It is raised as far as needed to
    draw at most `budget` surfels, or, up to 8 pixels, to make `fps` pictures a second. No frame
    gets coarser than its last level, of up to 1,000 surfels.

    Give one Detail to all the pictures of a series, in order: it remembers them, so that nothing
    pops. It also keeps the imposters from which several small frames of one model are drawn.
    """

    def __init__(
        self, tolerance: float = 2.0, *, budget: int | None = None, fps: float | None = None
    ) -> None:
        low, high = TOLERANCES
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
        self._extra = 0
        """How many steps coarser they are, for the budget or the frame rate."""
        self._is_settled = True
        self._imposters: dict[Model, Imposters] = {}
        """Of the latest picture's crowds."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_imposters": {}}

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

    def _choose(self, sights: Sequence[Slabs], *, step: int = 1, is_hurried: bool = True) -> float:
        """The tolerance of the next picture. A blend moves by at most `step`."""
        frame_count = sum(sight.frame_count for sight in sights)
        remoteness = sum(sight.remoteness * sight.frame_count for sight in sights) / frame_count
        if self._remoteness is None:
            step = len(_FACTORS)
        else:
            self._lag = min(max(self._lag + remoteness - self._remoteness, 0), _HYSTERESIS)
        self._remoteness = remoteness
        tolerance = self._tolerance / 2**self._lag
        self._keep_to_limits(sights, tolerance, step, self._pace.capacity if is_hurried else None)
        tolerance *= float(_FACTORS[self._extra])
        self._drawn = sum(sight.count(tolerance) for sight in sights)
        return tolerance

    def _keep_to_limits(
        self, sights: Sequence[Slabs], tolerance: float, step: int, capacity: float | None
    ) -> None:
        if not (self._budget or capacity or self._extra):
            return
        counts, fading = np.sum([sight.forecast(tolerance * _FACTORS) for sight in sights], axis=0)
        # A blend draws two levels, and the way to any coarser choice must stay open.
        rising = np.maximum.accumulate(counts[::-1])

        def needed(limit: float | None, shares: tuple[float, ...]) -> NDArray[np.intp]:
            limits = np.maximum(np.multiply(limit or math.inf, shares), rising[0])
            return np.asarray(np.count_nonzero(rising[:, None] > limits, axis=0))

        paced = needed(capacity, _PACE_SHARES)
        paced = paced.clip(0, np.count_nonzero(tolerance * _FACTORS[1:] <= _PACE_TOLERANCE))
        least, low, high = np.maximum(needed(self._budget, _BUDGET_SHARES), paced).tolist()
        if paced[1] <= self._extra < least and counts[self._extra] <= (self._budget or math.inf):
            # The way is blocked already, so the jump can wait until this choice no longer fits.
            self._is_settled = True
            return
        extra = max(self._extra, least)
        goal = min(max(extra, low), high)
        while extra != goal and step > 0:
            extra += 1 if goal > extra else -1
            # Between blends the picture does not change.
            step -= bool(fading[extra])
        self._extra, self._is_settled = extra, extra == goal

    def _took(self, seconds: float) -> None:
        """Told after each picture."""
        if self._fps:
            self._pace.record(self._drawn, seconds * self._fps)
