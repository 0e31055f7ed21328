"""How many surfels can be drawn in a given time, going by the latest pictures."""

import math
from collections import deque
from typing import NamedTuple

_FEWEST_SURFELS = 20_000
"""If so few are too slow, something else takes the time."""
_CLOSE = 0.7
"""A picture that takes this share of its time is near the limit."""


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
        self._slow: _Timing | None = None

    def record(self, surfels: int, share: float) -> None:
        """A picture of that many took `share` of the time that it may."""
        if surfels <= 0 or share <= 0:
            return
        self._latest.append(_Timing(share / surfels, surfels, share))
        if len(self._latest) < 2:
            return
        # One slow picture may only have made a level, or sent it to the device.
        usual = sorted(self._latest)[(len(self._latest) - 1) // 2]
        capacity = 1 / usual.cost
        if usual.share > _CLOSE:
            self._slow = usual
        elif self._slow and self._slow.surfels > usual.surfels:
            # Part of the time is fixed, so more surfels cost less than in proportion.
            rate = (self._slow.surfels - usual.surfels) / (self._slow.share - usual.share)
            capacity = max(capacity, usual.surfels + (1 - usual.share) * rate)
        capacity = max(capacity, _FEWEST_SURFELS)
        self.capacity = math.sqrt(capacity * (self.capacity or capacity))
