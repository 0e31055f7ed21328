"""Each level of detail holds a slab of depth, and fades into the next over the slab's far end.

A disc's weight comes from its own depth, so the levels meet without a border, however the surfels
are cut into parts.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles

_BLEND = 1.2
"""A level has come in fully at this many times the depth where it starts to."""
_WHOLE = (1.0, 0.0, 1.0, 0.0)


class Slabs:
    """Parts of a model's levels, and the tolerances at which each shows."""

    remoteness: float
    """The level whose spacing spans a pixel at the model's distance."""
    frame_count = 1

    def __init__(
        self,
        level: NDArray[Any],
        level_count: int,
        sizes: NDArray[Any],
        depths: Doubles,
        pixel_depth: float | Doubles,
    ) -> None:
        """`depths` is (P, 2), and `pixel_depth` is where the baked spacing spans one pixel."""
        near, far = depths.T
        self._level, self._level_count, self._sizes = level, level_count, sizes * (near < np.inf)
        # The tolerances at which a part starts to show, has come in fully, and is gone again.
        spans = pixel_depth * 2.0**level
        is_first, is_last = level == 0, level == level_count - 1
        self._comes, full = np.where(is_first, 0, spans / far), _BLEND * spans / near
        self._is_in, self._goes = np.where(is_first, 0, full), np.where(is_last, np.inf, 2 * full)

    def shows(self, tolerance: float) -> NDArray[np.bool_]:
        """So that no level is drawn where its spacing spans more pixels than `tolerance`."""
        return np.asarray((self._comes < tolerance) & (tolerance <= self._goes) & (self._sizes > 0))

    def count(self, tolerance: float) -> int:
        """Of the baked surfels that are drawn or posed."""
        return int(self._sizes[self.shows(tolerance)].sum())

    def forecast(self, tolerances: Doubles) -> list[Doubles]:
        """For rising tolerances: the count, and how much of it is fading in."""

        def passed(limits: Doubles) -> Doubles:
            places = np.searchsorted(tolerances, limits, "right")
            return np.cumsum(np.bincount(places, self._sizes, len(tolerances) + 1)[:-1])

        come = passed(self._comes)
        return [come - passed(self._goes), come - passed(self._is_in)]

    def _fades(self, level: int, unit_depth: Doubles, depths: Doubles) -> Doubles:
        """(N, 4) as `Fade`. At `unit_depth` the baked spacing spans the tolerance.

        `depths` (N, 2) may be estimates, so the first and last levels there take all that is left.
        """
        start = unit_depth * 2**level
        slope = 1 / (start * (_BLEND - 1))
        lines = np.column_stack([-slope * start, slope, slope * start * _BLEND, -slope / 2])
        rises = (depths[:, 0] < start * _BLEND) & (level > 0)
        falls = (depths[:, 1] > 2 * start) & (level + 1 < self._level_count)
        return np.where(np.column_stack([rises, rises, falls, falls]), lines, _WHOLE)
