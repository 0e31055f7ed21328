"""Where a player's frames are worked out, as arrays or as discs on the device."""

import weakref
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from structsurfel._base.arrays import Doubles
from structsurfel._base.device import Device, renderer, resolve_device
from structsurfel._base.errors import DeviceError, LimitError
from structsurfel._base.locks import new_lock
from structsurfel._model.gaussians import is_gaussian
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels

from .engine import Engine
from .gaussian_engine import GaussianEngine

# Fewer take only milliseconds to pose on the CPU and send, which would not repay compiling the
# GPU's shaders and giving it a copy of the rig.
_LEAST_SOFT_FOR_GPU = 500_000


@dataclass(frozen=True, eq=False)
class SoftDiscs:
    """A frame's soft and new surfels on the device. `discs` holds them while this lives."""

    transforms: Doubles
    discs: object
    coarsening: float


class Poser:
    """Shared by a player and its frames.

    With "auto", arrays are always made on the CPU, since reading them back takes longer than that.
    The pictures of a large model are posed on a hardware GPU, which drawing has started anyway.
    """

    def __init__(self, model: Model, device: Device, budget: int) -> None:
        self._device = device
        kind = GaussianEngine if is_gaussian(model.surfels) else Engine
        self.arrays = kind(model, resolve_device(device), budget)
        self._pictures: Engine | None = None
        # Of these two, the one that the last frame was used with.
        self.latest = self.arrays
        # A coarse level, while frames are being drawn by level of detail.
        self.stand_in: Engine | None = None
        self._lock = new_lock()
        self._shown: SoftDiscs | None = None
        self._spare: deque[object] = deque(maxlen=1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Poser, (self.arrays.model, self._device, self.arrays.budget)

    def coarsening(self, transforms: Doubles) -> float:
        """Checks a pose. The stand-in alone does, if that shows it to be far within the budget."""
        if stand_in := self.stand_in:
            model = self.arrays.model
            new, growth = stand_in.lay_out(transforms)
            estimate = new * (growth * stand_in.model.spacing / model.spacing) ** 2
            if 2 * estimate + len(model.surfels) < self.arrays.budget:
                return 1.0
        return self.lay_out(transforms)[1]

    def lay_out(self, transforms: Doubles) -> tuple[int, float]:
        """The number of a frame's new surfels, and how much its soft discs grew."""
        if self.latest is not self.arrays:
            # A forked process, for one, has lost the GPU that "auto" took.
            with suppress(DeviceError):
                return self.latest.lay_out(transforms)
            self.latest = self.arrays
        return self.arrays.lay_out(transforms)

    def soft(self, transforms: Doubles) -> Surfels:
        self.latest, self.stand_in = self.arrays, None
        return self.arrays.soft(transforms)[0]

    def whole(self, transforms: Doubles) -> Surfels:
        self.latest, self.stand_in = self.arrays, None
        return self.arrays.whole(transforms)

    def soft_discs(self, transforms: Doubles) -> SoftDiscs:
        """Only the last frame's are kept, so that a list of frames takes no room on the device."""
        with self._lock:
            if self._shown is None or self._shown.transforms is not transforms:
                self._shown = None
                discs = self._spare.pop() if self._spare else self.arrays.new_discs()
                self._shown = SoftDiscs(transforms, discs, self._fill(discs, transforms))
                weakref.finalize(self._shown, self._spare.append, discs)
            return self._shown

    def _fill(self, discs: object, transforms: Doubles) -> float:
        self.stand_in = None
        try:
            self.latest = self._pictures = self._pictures or self._engine_for_pictures()
            return self._pictures.write_discs(transforms, discs)
        except (DeviceError, LimitError):
            if self._device != "auto" or self._pictures is self.arrays:
                raise
            # The rig or the frame is too large for the GPU to pose.
            self.latest = self._pictures = self.arrays
        return self.arrays.write_discs(transforms, discs)

    def _engine_for_pictures(self) -> Engine:
        model = self.arrays.model
        is_large = len(model._rig.weights) >= _LEAST_SOFT_FOR_GPU
        if self._device == "auto" and is_large and renderer().hardware:
            return type(self.arrays)(model, "gpu", self.arrays.budget)
        return self.arrays
