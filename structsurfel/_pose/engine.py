"""A model in the C core's hands, shared by a player and its frames."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Indices, doubles, read_only
from structsurfel._base.errors import InputTypeError
from structsurfel._base.locks import new_lock, was_abandoned
from structsurfel._base.pool import Allocate, Arrays, Pool
from structsurfel._base.rotations import check_affine, identities
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels

from .carried_attributes import CarriedAttributes, nearest_corners
from .discs import upload


class Engine:
    def __init__(self, model: Model, device: Literal["cpu", "gpu"], budget: int) -> None:
        self.model, self.device, self.budget = model, device, budget
        self._player = self._open()
        self._lock = new_lock()
        self._laid_out: tuple[Doubles, int, float] | None = None
        self._soft_pool, self._whole_pool = Pool(), Pool()
        self._soft_count = len(model._rig.weights)
        # Every frame's `block` and `generated` are views of these, where they can be.
        self._blocks = np.empty(0, np.int32)
        self._generated = np.empty(0, np.bool_)

    def _open(self) -> object:
        model, surfels, rig = self.model, self.model.surfels, self.model._rig
        arrays = (
            *(model.spacing, surfels.positions, surfels.normals, surfels.radii, surfels.colors),
            *(surfels.block, model.blocks.centers, model.features.positions, model.features.block),
            *(rig.weight_blocks, rig.weights, rig.chords, rig.links, rig.neighbors),
            *(rig.cage_faces, rig.cage_rounds, rig.cage_corners, rig.cage_weights),
            rig.carrier and rig.carrier.arrays(),
        )
        return _core.player_open(arrays, self.device == "gpu")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.device, self.budget)

    def checked(self, transforms: ArrayLike, name: str) -> Doubles:
        if isinstance(transforms, dict):
            way = "model.skeleton.pose(angles) makes them"
            way = (
                way if self.model.skeleton else "give one for each of model.blocks.names, in order"
            )
            raise InputTypeError(f"{name} must be matrices; {way}")
        if callable(getattr(transforms, "transforms", None)):
            raise InputTypeError(f"{name} must be matrices; call its transforms(seconds)")
        matrices = doubles(transforms, name, (len(self.model.blocks), 4, 4))
        check_affine(matrices, name)
        return read_only(matrices)

    def lay_out(self, transforms: Doubles) -> tuple[int, float]:
        """The number of a frame's new surfels, and how much its soft discs grew."""
        with self._lock:
            return self._lay_out(transforms)

    def _lay_out(self, transforms: Doubles, moved: Doubles | None = None) -> tuple[int, float]:
        """Does nothing if the core still holds the frame of this very array, which is read-only."""
        if was_abandoned(self._lock):
            self._player, self._laid_out = self._open(), None
        if moved is None and self._laid_out and self._laid_out[0] is transforms:
            return self._laid_out[1:]
        self._laid_out = None
        outcome = self._count(transforms, moved)
        if moved is None and not transforms.flags.writeable:
            self._laid_out = transforms, *outcome
        return outcome

    def _count(self, transforms: Doubles, moved: Doubles | None) -> tuple[int, float]:
        return _core.player_lay_out(self._player, transforms, moved, self.budget)

    def new_discs(self) -> object:
        return _core.discs_new()

    def write_discs(self, transforms: Doubles, discs: object) -> float:
        """Like `soft`, but the surfels go to the device or stay there."""
        if self.device == "cpu":
            soft, coarsening = self.soft(transforms)
            self._upload(discs, soft)
            return coarsening
        with self._lock:
            _, coarsening = self._lay_out(transforms)
            self._write_on_device(discs)
            return coarsening

    def _upload(self, discs: object, soft: Surfels) -> None:
        upload(discs, soft)

    def _write_on_device(self, discs: object) -> None:
        _core.player_write_discs(self._player, discs)

    def soft(
        self, transforms: Doubles, moved: Doubles | None = None, allocate: Allocate | None = None
    ) -> tuple[Surfels, float]:
        """A frame's soft and new surfels, carried on to `moved`, and how much their discs grew."""
        with self._lock:
            new, coarsening = self._lay_out(transforms, moved)
            count = self._soft_count + new
            arrays = (allocate or self._soft_pool.surfel_arrays)(count)
            _core.player_write(self._player, False, *arrays)
            flags = self._soft_flags(count)
        return self._surfels(arrays, flags, self._carried(transforms, count)), coarsening

    def whole(self, transforms: Doubles, moved: Doubles | None = None) -> Surfels:
        """The surfels of `soft`, followed by the hard ones."""
        with self._lock:
            count = self._soft_count + self._lay_out(transforms, moved)[0]
            flags = self._whole_flags(count)
            arrays = self._whole_pool.surfel_arrays(len(flags[0]))
            _core.player_write(self._player, True, *arrays)
        return self._surfels(arrays, flags, self._carried(transforms, len(flags[0])))

    def _surfels(
        self, discs: Arrays, flags: Arrays, attributes: Mapping[str, NDArray[Any]]
    ) -> Surfels:
        (positions, normals, radii, colors), (block, generated) = discs, flags
        place = self.model.origin, self.model.up
        return Surfels(positions, normals, radii, colors, block, generated, attributes, *place)

    def _carried(self, transforms: Doubles, count: int) -> Mapping[str, NDArray[Any]]:
        """The attributes of the first `count` rows of `whole`."""
        baked = self.model.surfels.attributes
        return CarriedAttributes(baked, partial(self.sources, transforms, count)) if baked else {}

    def sources(self, transforms: Doubles, count: int) -> Indices:
        """For the first `count` rows of `whole`, the baked surfel that each is, or grew from."""
        baked = np.arange(len(self.model.surfels), dtype=np.int32)
        rest = identities(len(transforms))
        soft, grown_from = self._soft_count, baked[:0]
        at_rest, _ = self.soft(transforms, rest)
        if len(at_rest) > soft:
            grown_from = nearest_corners(
                self.model, at_rest.positions[soft:], at_rest.normals[soft:]
            )
        return np.concatenate([baked[:soft], grown_from, baked[soft:]])[:count]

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
