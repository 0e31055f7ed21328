"""A model's levels of detail, which are made when they are first needed and kept while it lives."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, Indices
from structsurfel._base.device import Device
from structsurfel._base.records import Record, derived
from structsurfel._model.model import Model
from structsurfel._model.structure import BlendWeights, Links
from structsurfel._model.surfels import Surfels
from structsurfel._model.warp import Warp

from .engine import Engine
from .poser import Poser

_FEWEST_SURFELS = 1000
"""A level of no more needs no coarser one."""
_GUIDE_SURFELS = 4000
_NEW_PER_SURFEL, _FEWEST_NEW, _MOST_NEW = 10, 500_000, 2**28
"""A level's budget of new surfels."""
_CHUNK_ROWS = 512
"""Chunks start at multiples of this, as the CPU's renderer needs (SS_WINDOW), or with a block."""
_MOST_CHUNKS = 2000
"""Besides one for each block."""


class Chunks(NamedTuple):
    """Runs of surfels that are drawn or left out together."""

    rows: Indices
    """(C, 2) the first of each, and one past its last."""
    boxes: Floats
    """(C, 2, 3) middles and half sizes."""
    block: Indices
    """(C,) 0 for soft surfels."""

    @classmethod
    def of(cls, surfels: Surfels, first: int = 0) -> "Chunks":
        """Of the rows from `first` on, which are sorted by block."""
        count, block = len(surfels), surfels.block
        step = _CHUNK_ROWS * max(1, -(-(count - first) // (_MOST_CHUNKS * _CHUNK_ROWS)))
        blocks = np.arange(block[-1] + 1 if count else 0, dtype=np.int32)
        block_starts = np.searchsorted(block, blocks)
        starts = np.unique(
            np.r_[np.maximum(np.r_[:count:step], first), block_starts, count]
        ).astype(np.int32)
        boxes = np.empty((len(starts) - 1, 2, 3), np.float32)
        _core.box_discs(surfels.positions, surfels.radii, starts, boxes)
        return cls(np.column_stack([starts[:-1], starts[1:]]), boxes, block[starts[:-1]].clip(0))

    def depths(self, planes: Doubles) -> Doubles:
        """(C, 2) nearest and farthest, by five planes for each block. Unseen is infinitely far."""
        depths = np.empty((len(self.rows), 2))
        _core.box_depths(self.boxes, self.block, planes, depths)
        return depths


class Levels(Record):
    """Level 0 is the model itself, and each further one is a model of twice the spacing."""

    def __init__(self, model: Model) -> None:
        # Holding the model itself would keep it alive.
        self.coarser = _coarser_models(model)
        models = [model, *self.coarser]
        self.soft_counts = [each._structure.soft_count for each in models]
        parts = [Chunks.of(each.surfels, each._structure.soft_count) for each in models]
        self.hard = Chunks(*map(np.concatenate, zip(*parts, strict=True)))
        """Level after level."""
        self.level_of = np.repeat(np.arange(len(parts)), [len(part.rows) for part in parts])
        """Each chunk's."""

    def __len__(self) -> int:
        return len(self.soft_counts)

    @property
    def guide(self) -> int:
        """A level that is cheap to pose, and tells where the soft surface has gone."""
        small = (k for k in range(1, len(self)) if self.soft_counts[k] <= _GUIDE_SURFELS)
        return next(small, len(self) - 1)

    @derived
    def poser(self, level: int, device: Device) -> Poser:
        """Of a level above 0."""
        model = self.coarser[level - 1]
        budget = min(_FEWEST_NEW + _NEW_PER_SURFEL * len(model.surfels), _MOST_NEW)
        return Poser(model, device, budget)

    def engine(self, level: int) -> Engine:
        """Poses a level above 0 into arrays."""
        return self.poser(level, "auto").engine


@derived
def levels_of(model: Model) -> Levels:
    return Levels(model)


def _coarser_models(model: Model) -> list[Model]:
    made = _core.coarser_levels(model, _FEWEST_SURFELS)
    levels = [model]
    for each in made:
        levels.append(_level(model, len(levels), each, levels[-1]._structure.warp))
    return levels[1:]


def _level(model: Model, number: int, made: dict[str, dict[str, Any]], warp: Warp | None) -> Model:
    """`warp` is that of the next finer level."""
    if warp:
        rows = made["finer"]["centrals"]
        warp = replace(warp, corners=warp.corners[rows], weights=warp.weights[rows])
    surfels, structure = made["surfels"], model._structure
    return replace(
        model,
        surfels=Surfels(**surfels, generated=np.zeros(len(surfels["radii"]), np.bool_)),
        spacing=model.spacing * 2**number,
        _source=None,
        _given=None,
        _plain=None,
        _structure=replace(
            structure,
            blend=BlendWeights(**made["blend"]),
            links=Links(**made["links"]),
            cage=replace(structure.cage, **made["cage"]),
            warp=warp,
            freed_count=None,
            # A copy, since the levels must not keep alive the model that they are kept for.
            finest=replace(model, _source=None) if structure.is_elastic else None,
        ),
    )
