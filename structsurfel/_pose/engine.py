"""A model in the C core's hands, on one device: what discs and Gaussians share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Floats, Indices, read_only
from structsurfel._base.device import losses, repeated_if_lost
from structsurfel._base.locks import new_lock, was_abandoned
from structsurfel._base.pool import Allocate, Arrays
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels

from .pose import Pose
from .warping import CoreWarp, Warping

Attributes = Mapping[str, NDArray[Any]]


class Layout(NamedTuple):
    """What a frame takes, which is known before any of it is written."""

    new_count: int
    coarsening: float
    """How much the soft and new surfels grew, to keep within the budget."""


class Warped(NamedTuple):
    warp: CoreWarp
    shifts: Floats
    """Of its control points."""
    positions: Floats
    """Of the baked soft surfels, in the pose."""


class Engine(ABC):
    """Threads may share one. A frame's rows are its soft surfels, its new ones, its hard ones."""

    def __init__(self, model: Model, device: Literal["cpu", "gpu"], budget: int) -> None:
        self.model, self.device, self.budget = model, device, budget
        self._lock = new_lock()
        self._laid_out: tuple[Pose, Layout] | None = None
        warp = model._structure.warp
        self._warping = Warping(model, warp) if warp else None
        self._open()
        self._soft_count = model._structure.soft_count
        # Every frame's `block` and `generated` are views of these, where they can be.
        self._blocks = np.empty(0, np.int32)
        self._generated = np.empty(0, np.bool_)

    @abstractmethod
    def new_resident(self) -> object:
        """Room on the device, for `write_resident`."""

    @abstractmethod
    def held(self, soft: Surfels) -> object:
        """A frame's soft and new surfels, for the CPU to draw."""

    @abstractmethod
    def sources(self, pose: Pose, count: int) -> Indices:
        """For the first `count` rows of `whole`, the baked surfel that each is, or grew from."""

    @abstractmethod
    def _upload(self, resident: object, soft: Surfels) -> None: ...

    @abstractmethod
    def _write(
        self, pose: Pose, soft_count: int, hard_count: int, allocate: Allocate | None
    ) -> tuple[Arrays, Attributes]:
        """The frame that is laid out. `soft_count` has the new ones, and `hard_count` may be 0."""

    def _room(self) -> object:
        """Columns that the core writes to as it lays a frame out, if it does."""
        return None

    @repeated_if_lost
    def _open(self) -> None:
        self._laid_out, before = None, losses(self.device)
        warp = self._warping and self._warping.for_core
        self._player = _core.player_open(self.model, self.device == "gpu", warp)
        self._losses = before

    def _for_core(self, pose: Pose | None) -> object:
        return self._warping.posed(pose) if self._warping and pose else pose

    def _reopen_if_spoilt(self) -> None:
        if was_abandoned(self._lock) or self._losses != losses(self.device):
            self._open()

    @repeated_if_lost
    def lay_out(self, pose: Pose) -> Layout:
        with self._lock:
            return self._lay_out(pose)

    def _lay_out(self, pose: Pose, moved: Pose | None = None) -> Layout:
        self._reopen_if_spoilt()
        if moved is None and self._laid_out and self._laid_out[0] is pose:
            return self._laid_out[1]
        self._laid_out = None
        first, then = self._for_core(pose), self._for_core(moved)
        layout = Layout(*_core.player_lay_out(self._player, first, then, self.budget, self._room()))
        if moved is None:
            self._laid_out = pose, layout
        return layout

    @repeated_if_lost
    def soft(
        self, pose: Pose, moved: Pose | None = None, allocate: Allocate | None = None
    ) -> tuple[Surfels, Layout]:
        """The soft and new surfels that `pose` has, carried on to `moved`."""
        with self._lock:
            layout = self._lay_out(pose, moved)
            count = self._soft_count + layout.new_count
            written, flags = self._write(pose, count, 0, allocate), self._soft_flags(count)
        return self._surfels(*written, flags), layout

    @repeated_if_lost
    def warped(self, pose: Pose) -> Warped | None:
        """None if the pose has no warp."""
        if self._warping is None or not self._warping.posed(pose).is_warped:
            return None
        shifts, rest = np.empty_like(self._warping.for_core.points), Pose.rest(len(pose.transforms))
        with self._lock:
            self._lay_out(rest, pose)
            _core.player_shifts(self._player, shifts)
            positions = self._write(rest, self._soft_count, 0, None)[0][0]
        return Warped(self._warping.for_core, shifts, positions)

    @repeated_if_lost
    def whole(self, pose: Pose, moved: Pose | None = None) -> Surfels:
        """The surfels of `soft`, followed by the hard ones."""
        with self._lock:
            count = self._soft_count + self._lay_out(pose, moved).new_count
            written = self._write(pose, count, len(self.model.surfels) - self._soft_count, None)
            flags = self._whole_flags(count)
        return self._surfels(*written, flags)

    @repeated_if_lost
    def write_resident(self, pose: Pose, resident: object) -> Layout:
        """Like `soft`, but the surfels go to the device or stay there."""
        if self.device == "cpu":
            soft, layout = self.soft(pose)
            self._upload(resident, soft)
            return layout
        with self._lock:
            layout = self._lay_out(pose)
            _core.player_write_resident(self._player, resident)
            return layout

    def guess_resident(self, pose: Pose, resident: object, guess: int) -> None:
        """The same on a GPU, which is not waited for: there is room for `guess` new surfels."""
        with self._lock:
            self._reopen_if_spoilt()
            self._laid_out = None
            _core.player_guess_resident(self._player, resident, self._for_core(pose), guess)

    def wanted(self, resident: object) -> int:
        """How many new surfels a guessed frame has in full. This waits for the GPU."""
        return _core.player_wanted(self._player, resident)

    def _surfels(self, discs: Arrays, attributes: Attributes, flags: Arrays) -> Surfels:
        (positions, normals, radii, colors), (block, generated) = discs, flags
        shared = self.model.origin, self.model.up, self.model.antialiased
        return Surfels(positions, normals, radii, colors, block, generated, attributes, *shared)

    def _soft_flags(self, count: int) -> tuple[Indices, NDArray[np.bool_]]:
        """`block` and `generated` for that many soft and new surfels."""
        if count >= len(self._generated):
            runs = self._soft_count, 2 * count - self._soft_count
            self._generated = read_only(np.repeat([False, True], runs))
        return self._blocks_after(count)[:count], self._generated[:count]

    def _whole_flags(self, count: int) -> tuple[Indices, NDArray[np.bool_]]:
        """The same, followed by those of the hard surfels."""
        block = self._blocks_after(count)
        generated = np.zeros(len(block), np.bool_)
        generated[self._soft_count : count] = True
        return block, generated

    def _blocks_after(self, soft_count: int) -> Indices:
        """-1 that many times, and then the block of each hard surfel."""
        hard = self.model.surfels.block[self._soft_count :]
        count = soft_count + len(hard)
        if count > len(self._blocks):
            self._blocks = read_only(np.concatenate([np.full(2 * soft_count, -1, np.int32), hard]))
        return self._blocks[len(self._blocks) - count :]
