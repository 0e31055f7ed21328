"""A model of Gaussians in the C core's hands."""

from collections.abc import Callable
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, Indices, read_only
from structsurfel._base.locks import cached_property
from structsurfel._base.pool import DISC_COLUMNS, Allocate, Arrays, Pool
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels

from .carried_attributes import CarriedAttributes
from .engine import Engine
from .resident_gaussians import upload

# After those of discs: scales, rotations, opacity, source and turns.
_COLUMNS = (*DISC_COLUMNS, *map(np.dtype, ("3f4", "4f4", "f4", "i4", "4f4")))
_PACKET = 8


def turned_harmonics(
    harmonics: Floats, source: Indices, turns: Floats, pool: Pool | None = None
) -> Floats:
    """The rows `source` of `harmonics`, each under its turn as `PosedAttributes` has it."""
    column = np.dtype((np.float32, harmonics.shape[1:]))
    (turned,) = (pool or Pool()).arrays(len(source), (column,))
    _core.turn_harmonics(harmonics, harmonics.shape[1], source, turns, turned)
    return turned


class PosedAttributes(CarriedAttributes):
    """Harmonics are most of a Gaussian's bytes, so they too are turned only if they are read."""

    def __init__(
        self,
        model: Model,
        shapes: Arrays,
        source: Callable[[], Indices],
        turns: Callable[[], Floats],
        pool: Pool,
    ) -> None:
        super().__init__(model.surfels.attributes, source)
        self._find_turns, self._pool = turns, pool
        self._arrays.update(
            zip(("scales", "rotations", "opacity"), map(read_only, shapes), strict=True)
        )

    @cached_property
    def turns(self) -> Floats:
        """(N, 4) w, x, y, z. Where w has its sign bit set, the map is minus that rotation."""
        return read_only(self._find_turns())

    def _gather(self, name: str) -> NDArray[Any]:
        if name == "harmonics":
            return turned_harmonics(self._baked[name], self.source, self.turns, self._pool)
        return super()._gather(name)


class GaussianEngine(Engine):
    """On the CPU, laying a frame out writes its soft Gaussians, as counting finds their shapes."""

    def __init__(self, model: Model, device: Literal["cpu", "gpu"], budget: int) -> None:
        super().__init__(model, device, budget)
        self._padded_count = -(-self._soft_count // _PACKET) * _PACKET
        # Each frame is expected to be read as the last was. Rows never written take no memory.
        self._room_for_new, self._room_for_hard = self._padded_count, 0
        self._arrays: Arrays = ()
        self._has_new = self._has_hard = False
        self._block_turns = np.empty((0, 4), np.float32)
        self._harmonics_pool = Pool()

    def _open(self) -> object:
        model, surfels, rig = self.model, self.model.surfels, self.model._rig
        arrays = (
            *(model.spacing, surfels.positions, surfels.normals, surfels.radii, surfels.colors),
            surfels.block,
            *(surfels.attributes[name] for name in ("scales", "rotations", "opacity")),
            *(model.blocks.centers, rig.neighbors, rig.weight_blocks),
            *(rig.rims, rig.rim_blocks, rig.levels, rig.slopes),
        )
        return _core.gaussians_open(arrays, self.device == "gpu")

    def _count(self, transforms: Doubles, moved: Doubles | None) -> tuple[int, float]:
        self._arrays, self._has_new, self._has_hard = (), False, False
        if self.device == "cpu":
            self._arrays = self._allocate()
        soft = _rows(self._arrays, 0, self._padded_count)
        return _core.gaussians_lay_out(self._player, transforms, moved, self.budget, soft)

    def _allocate(self) -> Arrays:
        rows = self._padded_count + self._room_for_new + self._room_for_hard
        return self._soft_pool.arrays(rows, _COLUMNS)

    def _written(self, new: int, hard: int) -> Arrays:
        """The frame that is laid out, with its new Gaussians and with all the hard ones or none."""
        first, count = self._soft_count, self._soft_count + new
        self._room_for_hard = hard
        if new > self._room_for_new:
            self._room_for_new = 2 * new
        if not self._arrays:
            self._arrays = self._allocate()
        if count + hard > len(self._arrays[0]):
            larger = self._allocate()
            _copy(_rows(self._arrays, 0, count if self._has_new else first), larger)
            self._arrays = larger
        if not self._has_new:
            if self.device == "gpu":
                _core.gaussians_download(self._player, _rows(self._arrays, 0, count))
            else:
                _core.gaussians_write_new(self._player, _rows(self._arrays, first, count))
            self._has_new = True
        if hard and not self._has_hard:
            self._block_turns = np.empty((len(self.model.blocks), 4), np.float32)
            rows = _rows(self._arrays[:7], count, count + hard)
            _core.gaussians_write_hard(self._player, rows, self._block_turns)
            self._has_hard = True
        return _rows(self._arrays, 0, count + hard)

    def new_discs(self) -> object:
        return _core.resident_gaussians_new()

    def _upload(self, discs: object, soft: Surfels) -> None:
        """They borrow the model's harmonics, which would be slow to turn and to send."""
        posed = cast(PosedAttributes, soft.attributes)
        upload(discs, soft, soft.block, posed.turns, posed.source)

    def _write_on_device(self, discs: object) -> None:
        _core.gaussians_write_resident(self._player, discs)

    def soft(
        self, transforms: Doubles, moved: Doubles | None = None, allocate: Allocate | None = None
    ) -> tuple[Surfels, float]:
        with self._lock:
            new, coarsening = self._lay_out(transforms, moved)
            arrays = self._written(new, 0)
            discs = arrays[:4]
            if allocate:
                discs = allocate(len(arrays[0]))
                _copy(arrays[:4], discs)
            posed = PosedAttributes(
                self.model, arrays[4:7], arrays[7].view, arrays[8].view, self._harmonics_pool
            )
            return self._surfels(discs, self._soft_flags(len(arrays[0])), posed), coarsening

    def whole(self, transforms: Doubles, moved: Doubles | None = None) -> Surfels:
        first_hard, end = self._soft_count, len(self.model.surfels)
        with self._lock:
            new, _ = self._lay_out(transforms, moved)
            arrays, count = self._written(new, end - first_hard), first_hard + new
            block, generated = self._whole_flags(count)
            block_turns = self._block_turns

        def source() -> Indices:
            arrays[7][count:] = np.arange(first_hard, end, dtype=np.int32)
            return arrays[7].view()

        def turns() -> Floats:
            block_turns.take(block[count:], axis=0, out=arrays[8][count:], mode="clip")
            return arrays[8].view()

        posed = PosedAttributes(self.model, arrays[4:7], source, turns, self._harmonics_pool)
        return self._surfels(arrays[:4], (block, generated), posed)


def _rows(arrays: Arrays, first: int, end: int) -> Arrays:
    return tuple(array[first:end] for array in arrays)


def _copy(sources: Arrays, targets: Arrays) -> None:
    for source, target in zip(sources, targets, strict=True):
        target[: len(source)] = source
