"""Which levels of a posed model a camera sees, and in which rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles, Indices
from structsurfel._model.model import Model
from structsurfel._pose.levels import Chunks, Levels, levels_of
from structsurfel._pose.pose import Pose

from .detail_slabs import Slabs
from .draw_list import Fade

_RIM_PIXELS = 2
"""A disc that is this far outside the picture may still touch it."""
_FRUSTUM = np.array([(0, 0, 1), (-1, 0, 1), (1, 0, 1), (0, -1, 1), (0, 1, 1)])


class Lens(NamedTuple):
    rows: Doubles
    """(3, 4) take a point to x, y and depth. The picture is where x and y are within the depth."""
    focal_length: float
    """How many pixels a unit spans at a depth of 1."""
    size: tuple[int, int]

    @property
    def widened(self) -> Doubles:
        """`rows` for a picture with a rim."""
        shares = [[side / (side + 2 * _RIM_PIXELS)] for side in self.size]
        return np.asarray(self.rows * [*shares, [1]])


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


class Sight(Slabs):
    """One model in one pose, through one lens."""

    def __init__(self, model: Model, pose: Pose, lens: Lens) -> None:
        levels = self.levels = levels_of(model)
        transforms = pose.transforms
        rows = lens.widened
        self._planes = _FRUSTUM @ rows
        planes = self._planes @ transforms
        scale = math.sqrt(np.square(transforms[:, :3, :3]).sum(axis=1).max())
        self._pixel_depth = model.spacing * scale * lens.focal_length
        """Where the baked spacing spans one pixel."""
        distances = np.abs((planes[:, 0, :3] * model.blocks.centers).sum(axis=1) + planes[:, 0, 3])
        self.remoteness = math.log2(max(distances.mean() / self._pixel_depth, 1e-9))

        # The soft surface is posed whole, so it counts as one more chunk of each level.
        soft = [_soft_depths(levels, pose, rows)] * len(levels)
        # No tolerance would make do without the baked level of a chunk that reaches the eye.
        depths = np.maximum(np.vstack([levels.hard.depths(planes), soft]), model.spacing * scale)
        self._hard_and_soft = np.array([(0, np.inf), depths[-1]])
        level = np.append(levels.level_of, range(len(levels)))
        sizes = np.append(levels.hard.rows @ (-1, 1), levels.soft_counts)
        super().__init__(level, len(levels), sizes, depths, self._pixel_depth)

    def picks(self, tolerance: float) -> list[Pick]:
        shows = self.shows(tolerance)
        counts = np.bincount(self._level, self._sizes * shows)
        hard_shows, soft_shows = shows[: -len(self.levels)], shows[-len(self.levels) :]
        picks, unit_depths = [], np.full(2, self._pixel_depth / tolerance)
        for level in np.flatnonzero(counts).tolist():
            fades = self._fades(level, unit_depths, self._hard_and_soft).tolist()
            hard = _joined(self.levels.hard.rows[hard_shows & (self.levels.level_of == level)])
            soft = Fade(*fades[1]) if soft_shows[level] else None
            picks.append(Pick(level, hard, Fade(*fades[0]), soft, int(counts[level])))
        return picks

    def soft_runs(self, chunks: Chunks, fade: Fade) -> Indices:
        """Of a level's posed soft and new surfels, those that show."""
        near, far = chunks.depths(self._planes).T
        end = -fade.fall / fade.fall_slope if fade.fall_slope else np.inf
        return _joined(chunks.rows[(near < end) & (fade.rise + fade.rise_slope * far > 0)])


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
