"""Which levels of a posed model a camera sees, and in which rows.

Each level holds a slab of depth, and fades into the next over the slab's far end. A disc's weight
comes from its own depth, so the levels meet without a border, however the rows are chunked.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles, Indices
from structsurfel._model.model import Model
from structsurfel._pose.levels import Chunks, Levels, levels_of
from structsurfel._pose.pose import Pose

from .draw_list import Fade

_BLEND = 1.2
"""A level has come in fully at this many times the depth where it starts to."""
_RIM_PIXELS = 2
"""A disc that is this far outside the picture may still touch it."""
_FRUSTUM = np.array([(0, 0, 1), (-1, 0, 1), (1, 0, 1), (0, -1, 1), (0, 1, 1)])
_WHOLE = (1.0, 0.0)


class Lens(NamedTuple):
    rows: Doubles
    """(3, 4) take a point to x, y and depth. The picture is where x and y are within the depth."""
    focal_length: float
    """How many pixels a unit spans at a depth of 1."""
    size: tuple[int, int]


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


class Sight:
    """One model in one pose, through one lens."""

    def __init__(self, model: Model, pose: Pose, lens: Lens) -> None:
        levels = self.levels = levels_of(model)
        transforms = pose.transforms
        shares = [[side / (side + 2 * _RIM_PIXELS)] for side in lens.size]
        rows = lens.rows * [*shares, [1]]
        self._planes = _FRUSTUM @ rows
        planes = self._planes @ transforms
        scale = math.sqrt(np.square(transforms[:, :3, :3]).sum(axis=1).max())
        self._pixel_depth = model.spacing * scale * lens.focal_length
        """Where the baked spacing spans one pixel."""
        distances = np.abs((planes[:, 0, :3] * model.blocks.centers).sum(axis=1) + planes[:, 0, 3])
        self.remoteness = math.log2(max(distances.mean() / self._pixel_depth, 1e-9))
        """The level whose spacing spans a pixel at the blocks' mean distance."""

        # The soft surface is posed whole, so it counts as one more chunk of each level.
        soft = [_soft_depths(levels, pose, rows)] * len(levels)
        # No tolerance would make do without the baked level of a chunk that reaches the eye.
        depths = np.maximum(np.vstack([levels.hard.depths(planes), soft]), model.spacing * scale)
        self._soft, (near, far) = depths[-1].tolist(), depths.T
        self._level = np.append(levels.level_of, range(len(levels)))
        self._sizes = np.append(levels.hard.rows @ (-1, 1), levels.soft_counts) * (near < np.inf)
        # The tolerances at which a chunk starts to show, has come in fully, and is gone again.
        spans = self._pixel_depth * 2.0**self._level
        is_first, is_last = self._level == 0, self._level == len(levels) - 1
        self._comes, full = np.where(is_first, 0, spans / far), _BLEND * spans / near
        self._is_in, self._goes = np.where(is_first, 0, full), np.where(is_last, np.inf, 2 * full)

    def picks(self, tolerance: float) -> list[Pick]:
        """So that no level is drawn where its spacing spans more pixels than `tolerance`."""
        shows = (self._comes < tolerance) & (tolerance <= self._goes) & (self._sizes > 0)
        counts = np.bincount(self._level, self._sizes * shows)
        hard_shows, soft_shows = shows[: -len(self.levels)], shows[-len(self.levels) :]
        picks, (near, far) = [], self._soft
        for level in np.flatnonzero(counts).tolist():
            start = self._pixel_depth * 2**level / tolerance
            slope = 1 / (start * (_BLEND - 1))
            rise = (-slope * start, slope) if level else _WHOLE
            fall = (slope * start * _BLEND, -slope / 2) if level + 1 < len(self.levels) else _WHOLE
            # The soft depths are estimates, so its first and last levels take all that is left.
            soft_fade = Fade(
                *(rise if near < start * _BLEND else _WHOLE), *(fall if far > 2 * start else _WHOLE)
            )
            hard = _joined(self.levels.hard.rows[hard_shows & (self.levels.level_of == level)])
            soft = soft_fade if soft_shows[level] else None
            picks.append(Pick(level, hard, Fade(*rise, *fall), soft, int(counts[level])))
        return picks

    def soft_runs(self, chunks: Chunks, fade: Fade) -> Indices:
        """Of a level's posed soft and new surfels, those that show."""
        near, far = chunks.depths(self._planes).T
        end = -fade.fall / fade.fall_slope if fade.fall_slope else np.inf
        return _joined(chunks.rows[(near < end) & (fade.rise + fade.rise_slope * far > 0)])

    def forecast(self, tolerances: Doubles) -> list[Doubles]:
        """For rising tolerances: the sum of the picks' counts, and how much of it is fading in."""

        def passed(limits: Doubles) -> Doubles:
            places = np.searchsorted(tolerances, limits, "right")
            return np.cumsum(np.bincount(places, self._sizes, len(tolerances) + 1)[:-1])

        come = passed(self._comes)
        return [come - passed(self._goes), come - passed(self._is_in)]


def _soft_depths(levels: Levels, pose: Pose, rows: Doubles) -> tuple[float, float]:
    """What lies beside the picture counts as farther, so that it comes in gradually."""
    if not (levels.guide and levels.soft_counts[0]):
        return 0, 1
    soft, _ = levels.engine(levels.guide).soft(pose)
    places = rows[:, :3] @ soft.positions.T + rows[:, 3:]
    reach = np.linalg.norm(rows[:, :3], axis=1, keepdims=True) * 2 * soft.radii.max()
    # Close up, the guide's large discs would seem to reach the eye.
    near = float(np.maximum(np.abs(places) - reach, np.abs(places) / 2).max(axis=0).min())
    return near, max(near, float(places[2].max() + reach[2, 0]))


def _joined(runs: Indices) -> Indices:
    """Makes one run of those that touch."""
    ends = runs.ravel()
    is_kept = np.ones(len(ends), np.bool_)
    is_kept[1:-1:2] = is_kept[2::2] = ends[1:-1:2] != ends[2::2]
    return ends[is_kept].reshape(-1, 2)
