"""Which levels of a posed model a camera sees, and in which rows.

Each level holds a slab of depth, and fades into the next over the slab's far end. A disc's weight
comes from its own depth, so the levels meet without a border, however the rows are chunked.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ._arrays import Doubles, Indices
from ._detail_levels import Chunks, levels_of
from ._model import Model

_BLEND = 1.2
"""A level has come in fully at this many times the depth where it starts to."""
_RIM_PIXELS = 2
"""A disc that is this far outside the picture may still touch it."""


class Lens(NamedTuple):
    rows: Doubles
    """(3, 4) take a point to x, y and depth. The picture is where x and y are within the depth."""
    focal_length: float
    """How many pixels a unit spans at a depth of 1."""
    size: tuple[int, int]


class Fade(NamedTuple):
    """A disc's weight is the lower of two lines in its depth, clipped to between 0 and 1."""

    rise: float = 1.0
    rise_slope: float = 0.0
    fall: float = 1.0
    fall_slope: float = 0.0


@dataclass(frozen=True)
class Pick:
    """What a picture takes from one level."""

    level: int
    hard: Indices
    """(R, 2) the first row and the end of each run of hard surfels."""
    hard_fade: Fade
    soft_fade: Fade | None
    """None if the soft surface needs no posing at this level."""
    count: int
    """Of the baked surfels that are drawn or posed."""


class _Depths(NamedTuple):
    """Of chunks. One that is out of the picture is infinitely far at its nearest."""

    near: Doubles
    far: Doubles


class Sight:
    """One model in one pose, through one lens."""

    def __init__(self, model: Model, transforms: Doubles, lens: Lens) -> None:
        self.levels, self._transforms = levels_of(model), transforms
        shares = [side / (side + 2 * _RIM_PIXELS) for side in lens.size]
        self._rows = lens.rows * np.array([*shares, 1])[:, None]
        x, y, depth = self._rows
        self._planes = np.array([depth, depth - x, depth + x, depth - y, depth + y])
        self._block_planes = self._planes @ transforms
        scale = np.linalg.norm(transforms[:, :3, :3], axis=1).max()
        self._pixel_depth = float(model.spacing * scale * lens.focal_length)
        """Where the baked spacing spans one pixel."""
        self._hard: dict[int, _Depths] = {}
        self._soft = self._soft_depths()

    @functools.cached_property
    def remoteness(self) -> float:
        """The level whose spacing spans a pixel at the blocks' mean distance."""
        chunks = self.levels.chunks[-1]
        posed = self._rows @ self._transforms[chunks.block]
        places = np.einsum("cij,cj->ci", posed[..., :3], chunks.boxes[:, 0]) + posed[..., 3]
        distance = np.abs(places).max(axis=1).mean() if len(places) else self._soft[1]
        return math.log2(max(distance / self._pixel_depth, 1e-9))

    def picks(self, tolerance: float) -> list[Pick]:
        """So that no level is drawn where its spacing spans more pixels than `tolerance`."""
        picks, (near, far) = [], self._soft
        for level, chunks in enumerate(self.levels.chunks):
            start, end = self._slab(level, tolerance)
            rise = (1 / (1 - _BLEND), 1 / (start * (_BLEND - 1))) if start > 0 else (1, 0)
            steep = _BLEND / (_BLEND - 1)
            fall = (steep, -steep / end) if end < math.inf else (1, 0)
            fade, soft_fade = Fade(*rise, *fall), None
            if self.levels.soft_counts[level] and near < end and far > start:
                # The soft depths are estimates, so its first and last levels take all that is left.
                soft_fade = Fade(
                    *(rise if near < start * _BLEND else (1, 0)),
                    *(fall if far > end / _BLEND else (1, 0)),
                )
            hard = _runs(chunks, self._hard_depths(level), fade)
            count = int(np.diff(hard).sum()) + bool(soft_fade) * self.levels.soft_counts[level]
            if count:
                picks.append(Pick(level, hard, fade, soft_fade, count))
        return picks

    def soft_runs(self, chunks: Chunks, fade: Fade) -> Indices:
        """Of a level's posed soft and new surfels, those that show."""
        return _runs(chunks, _depths(chunks, self._planes[None]), fade)

    def counts(self, tolerances: Doubles) -> Doubles:
        """The sum of the picks' counts, for each tolerance."""
        total = np.zeros(len(tolerances))
        for level, chunks in enumerate(self.levels.chunks):
            near, far = map(np.append, self._hard_depths(level), self._soft)
            sizes = np.append(np.diff(chunks.starts), self.levels.soft_counts[level])
            sizes *= near < np.inf
            start, end = self._slab(level, 1)
            total += _sum_below(near, sizes, end / tolerances)
            total -= _sum_below(far, sizes, start / tolerances)
        return total

    def _slab(self, level: int, tolerance: float) -> tuple[float, float]:
        start = self._pixel_depth * 2**level / tolerance
        is_last = level == len(self.levels) - 1
        return start if level else -math.inf, math.inf if is_last else 2 * _BLEND * start

    def _hard_depths(self, level: int) -> _Depths:
        if level not in self._hard:
            chunks = self.levels.chunks[level]
            self._hard[level] = _depths(chunks, self._block_planes[chunks.block])
        return self._hard[level]

    def _soft_depths(self) -> tuple[float, float]:
        """What lies beside the picture counts as farther, so that it comes in gradually."""
        guide = self.levels.guide
        if not guide:
            return 0, 1
        soft, _ = self.levels.engine(guide).soft(self._transforms)
        if not len(soft):
            return math.inf, math.inf
        places = self._rows[:, :3] @ soft.positions.T + self._rows[:, 3:]
        reach = np.linalg.norm(self._rows[:, :3], axis=1, keepdims=True) * 2 * soft.radii.max()
        near = float((np.abs(places) - reach).max(axis=0).min())
        return near, max(near, float((places + reach)[2].max()))


def _depths(chunks: Chunks, planes: Doubles) -> _Depths:
    normals = planes[..., :3]
    middles = (normals @ chunks.boxes[:, 0, :, None])[..., 0] + planes[..., 3]
    reaches = (np.abs(normals) @ chunks.boxes[:, 1, :, None])[..., 0]
    is_seen = (middles + reaches > 0).all(axis=1)
    return _Depths(np.where(is_seen, (middles - reaches)[:, 0], np.inf), (middles + reaches)[:, 0])


def _runs(chunks: Chunks, depths: _Depths, fade: Fade) -> Indices:
    end = -fade.fall / fade.fall_slope if fade.fall_slope else np.inf
    shows = (depths.near < end) & (fade.rise + fade.rise_slope * depths.far > 0)
    changes = np.flatnonzero(np.diff(shows, prepend=False, append=False))
    return chunks.starts[changes].reshape(-1, 2)


def _sum_below(depths: Doubles, sizes: Indices, limits: Doubles) -> Doubles:
    order = np.argsort(depths)
    sums = np.append(0.0, np.cumsum(sizes[order]))
    return sums[np.searchsorted(depths[order], limits)]
