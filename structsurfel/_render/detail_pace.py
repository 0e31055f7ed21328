"""How many surfels can be drawn in a given time, going by the latest pictures."""

import math
from collections import deque
from typing import NamedTuple

_FEWEST_SURFELS = 20_000
"""If so few are too slow, something else takes the time."""
_DISTINCT = 1.5
"""Counts that differ by this factor tell the fixed time from that of the surfels."""


class _Timing(NamedTuple):
    cost: float
    """For each surfel. It comes first, to sort by."""
    surfels: int
    share: float
    """Of the time that was allowed."""


class Pace:
    def __init__(self) -> None:
        self.capacity: float | None = None
        self._latest: deque[_Timing] = deque(maxlen=3)
        self._earlier: _Timing | None = None
        self._fixed = 0.0
        """The share of its time that a picture of no surfels would take."""

    def record(self, surfels: int, share: float) -> None:
        """A picture of that many took `share` of the time that it may."""
        if surfels <= 0 or share <= 0:
            return
        self._latest.append(_Timing(share / surfels, surfels, share))
        if len(self._latest) < 2:
            return
        # One slow picture may only have made a level, or sent it to the device.
        usual = sorted(self._latest)[(len(self._latest) - 1) // 2]
        earlier = self._earlier or usual
        if max(usual.surfels / earlier.surfels, earlier.surfels / usual.surfels) > _DISTINCT:
            cost = (earlier.share - usual.share) / (earlier.surfels - usual.surfels)
            self._fixed, earlier = max(usual.share - cost * usual.surfels, 0), usual
        self._earlier = usual if usual.surfels == earlier.surfels else earlier
        self._fixed = min(self._fixed, 0.9 * usual.share)
        capacity = usual.surfels * (1 - self._fixed) / (usual.share - self._fixed)
        capacity = max(capacity, _FEWEST_SURFELS)
        self.capacity = math.sqrt(capacity * (self.capacity or capacity))
