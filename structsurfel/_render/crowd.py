"""Which levels a camera sees of many frames of one model. Each small frame is one part."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, Indices
from structsurfel._base.records import derived
from structsurfel._model.model import Model
from structsurfel._pose.frame import Frame
from structsurfel._pose.levels import levels_of

from .detail_sight import Lens
from .detail_slabs import Slabs

_LARGEST_PIXELS = 600
"""A frame that is longer on the screen is worth cutting into chunks."""
_BULGE = 0.25
"""How far the soft surface is taken to leave its blocks' boxes, as a share of their whole size."""
_BOXED_SURFELS = 50_000
_LEAST_WEIGHT = 0.02


class BlockBoxes(NamedTuple):
    boxes: Floats
    """(B, 2, 3) middles and half sizes, around the surfels that each block helps to move."""
    root: int
    """The block that moves the most."""


class Members(NamedTuple):
    """Those of a crowd that are drawn at one level."""

    level: int
    numbers: Indices
    fades: Floats
    """(N, 4) as `Fade`."""
    limits: Doubles
    """The length that spans the tolerance, where each is nearest."""


class Crowd(Slabs):
    def __init__(self, frames: Sequence[Frame], lens: Lens) -> None:
        self.frames, self.model, self.frame_count = frames, frames[0].model, len(frames)
        self.transforms = np.array([frame.transforms for frame in frames])
        self.blocks, levels = _block_boxes(self.model), levels_of(self.model)
        bounds = np.empty((len(frames), 7))
        _core.bound_members(self.transforms, self.blocks.boxes, lens.widened, bounds)
        low, high, spacings = bounds[:, :3], bounds[:, 3:6], self.model.spacing * bounds[:, 6]
        self._focal_length, self._pixel_depths = lens.focal_length, spacings * lens.focal_length
        distances = np.abs(low[:, 2] + high[:, 2]) / 2
        self.remoteness = float(np.log2(np.maximum(distances / self._pixel_depths, 1e-9)).mean())

        units = np.linalg.norm(lens.widened[:, :3], axis=1)
        lengths = ((high - low) / units).max(axis=1)
        bulge = _BULGE * lengths[:, None] * units
        aside = (np.maximum(low, -high) - bulge)[:, :2].max(axis=1).clip(0)
        is_seen = aside < high[:, 2] + bulge[:, 2]
        is_small = lengths * max(lens.focal_length / _LARGEST_PIXELS, 1) < low[:, 2]
        # Neither those bounds nor an imposter know of shapes or a followed mesh.
        is_warped = np.array([frame._pose.is_warped for frame in frames])
        is_seen, is_small = is_seen | is_warped, is_small & ~is_warped
        self.large = [frames[number] for number in np.flatnonzero(is_seen & ~is_small).tolist()]
        """The frames that show, and are left to a `Sight` each."""
        self._small = np.flatnonzero(is_seen & is_small).astype(np.int32)
        self._depths = bounds[:, [2, 5]]
        sizes = [len(each.surfels) for each in (self.model, *levels.coarser)]
        level = np.repeat(np.arange(len(levels)), len(self._small))
        parts = np.tile(self._small, len(levels))
        super().__init__(
            level,
            len(levels),
            np.take(sizes, level),
            self._depths[parts],
            self._pixel_depths[parts],
        )

    def picks(self, tolerance: float) -> Iterator[Members]:
        for level, shows in enumerate(np.split(self.shows(tolerance), self._level_count)):
            if len(numbers := self._small[shows]):
                depths = self._depths[numbers]
                fades = self._fades(level, self._pixel_depths[numbers] / tolerance, depths)
                limits = depths[:, 0] * (tolerance / self._focal_length)
                yield Members(level, numbers, fades.astype(np.float32), limits)


@derived
def _block_boxes(model: Model) -> BlockBoxes:
    models = [model, *levels_of(model).coarser]
    level = next((it for it in models if len(it.surfels) <= _BOXED_SURFELS), models[-1])
    surfels, blend, centers = level.surfels, level._structure.blend, model.blocks.centers
    soft, column = np.nonzero(blend.weights > _LEAST_WEIGHT)
    rows = np.r_[soft, len(blend.weights) : len(surfels)]
    blocks = np.r_[blend.blocks[soft, column], surfels.block[len(blend.weights) :]]
    counts = np.bincount(blocks, minlength=len(centers))
    low = np.where(counts[:, None], np.inf, centers)
    high = np.where(counts[:, None], -np.inf, centers)
    np.minimum.at(low, blocks, surfels.positions[rows] - surfels.radii[rows, None])
    np.maximum.at(high, blocks, surfels.positions[rows] + surfels.radii[rows, None])
    boxes = np.stack([low + high, high - low], axis=1) / 2
    return BlockBoxes(boxes.astype(np.float32), int(counts.argmax()))
