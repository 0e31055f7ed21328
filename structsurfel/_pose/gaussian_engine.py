"""The engine of Gaussians."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Floats, Indices, read_only
from structsurfel._base.locks import cached_property
from structsurfel._base.pool import DISC_COLUMNS, Allocate, Arrays, Pool
from structsurfel._model.gaussians import turned_harmonics
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels

from .carried_attributes import CarriedAttributes
from .engine import Attributes, Engine
from .pose import Pose
from .resident import gaussian_arrays

_COLUMNS = (*DISC_COLUMNS, *map(np.dtype, ("3f4", "4f4", "f4", "i4", "4f4")))
_PACKET = 8


class _Columns(NamedTuple):
    """As `ss_output` in csrc/records/frame.h. All but the last are of the types `_COLUMNS`."""

    positions: Floats
    normals: Floats
    radii: Floats
    colors: Bytes
    scales: Floats
    rotations: Floats
    opacity: Floats
    source: Indices
    turns: Floats
    block_turns: Floats

    def head(self, count: int) -> "_Columns":
        return _Columns._make((*(column[:count] for column in self[:-1]), self.block_turns))


class PosedAttributes(CarriedAttributes):
    """Harmonics are most of a Gaussian's bytes, so they too are turned only if they are read."""

    def __init__(
        self,
        model: Model,
        columns: _Columns,
        source: Callable[[], Indices],
        turns: Callable[[], Floats],
        pool: Pool,
    ) -> None:
        super().__init__(model.surfels.attributes, source)
        self._find_turns, self._pool = turns, pool
        for name in ("scales", "rotations", "opacity"):
            self._arrays[name] = read_only(getattr(columns, name))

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
        self._columns: _Columns | None = None
        self._has_soft = self._has_hard = False
        self._pool, self._harmonics_pool = Pool(), Pool()

    def new_resident(self) -> object:
        return _core.resident_gaussians_new()

    def sources(self, pose: Pose, count: int) -> Indices:
        return cast(PosedAttributes, self.whole(pose).attributes).source[:count]

    def held(self, soft: Surfels) -> object:
        return _core.hold_gaussians(_with_turns(soft))

    def _upload(self, resident: object, soft: Surfels) -> None:
        _core.resident_gaussians_upload(resident, _with_turns(soft))

    def _room(self) -> _Columns | None:
        self._columns, self._has_soft, self._has_hard = None, False, False
        if self.device == "cpu":
            self._columns = self._allocate()
        return self._columns

    def _allocate(self) -> _Columns:
        rows = self._padded_count + self._room_for_new + self._room_for_hard
        block_turns = np.empty((len(self.model.blocks), 4), np.float32)
        return _Columns._make((*self._pool.arrays(rows, _COLUMNS), block_turns))

    def _filled(self, soft_count: int, hard_count: int) -> _Columns:
        """Writes those of the frame's rows that are not written yet."""
        self._room_for_hard, new_count = hard_count, soft_count - self._soft_count
        if new_count > self._room_for_new:
            self._room_for_new = 2 * new_count
        columns = self._columns or self._allocate()
        if soft_count + hard_count > len(columns.radii):
            written = columns.head(soft_count if self._has_soft else self._soft_count)
            columns = self._allocate()
            _copy(written, columns)
        self._columns, needs_hard = columns, hard_count > 0 and not self._has_hard
        _core.player_write(self._player, columns, not self._has_soft, needs_hard)
        self._has_soft, self._has_hard = True, self._has_hard or needs_hard
        return columns.head(soft_count + hard_count)

    def _write(
        self, pose: Pose, soft_count: int, hard_count: int, allocate: Allocate | None
    ) -> tuple[Arrays, Attributes]:
        columns, hard = self._filled(soft_count, hard_count), slice(soft_count, None)
        first, block = self._soft_count, self.model.surfels.block
        discs: Arrays = columns[: len(DISC_COLUMNS)]
        if allocate:
            discs = allocate(soft_count + hard_count)
            _copy(columns[: len(discs)], discs)

        def source() -> Indices:
            columns.source[hard] = np.arange(first, first + hard_count, dtype=np.int32)
            return columns.source.view()

        def turns() -> Floats:
            owners = block[first : first + hard_count]
            columns.block_turns.take(owners, axis=0, out=columns.turns[hard], mode="clip")
            return columns.turns.view()

        return discs, PosedAttributes(self.model, columns, source, turns, self._harmonics_pool)


def _with_turns(soft: Surfels) -> object:
    """They borrow the model's harmonics, which would be slow to turn and to send."""
    posed = cast(PosedAttributes, soft.attributes)
    return gaussian_arrays(soft, soft.block, posed.turns, posed.source)


def _copy(sources: Arrays, targets: Arrays) -> None:
    for source, target in zip(sources, targets, strict=True):
        target[: len(source)] = source
