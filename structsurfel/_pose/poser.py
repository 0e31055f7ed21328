"""Chooses the device on which a player's frames are worked out."""

import weakref
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from structsurfel._base.device import Chosen, Device, losses, renderer, resolve_device
from structsurfel._base.errors import DeviceError, LimitError
from structsurfel._base.locks import new_lock
from structsurfel._model.model import Model

from .disc_engine import DiscEngine
from .engine import Engine, Layout
from .gaussian_engine import GaussianEngine
from .pose import Pose

# Fewer take only milliseconds to pose on the CPU and send, which would not repay compiling the
# GPU's shaders and giving it a copy of the model.
_LEAST_SOFT_FOR_GPU = 500_000


@dataclass(frozen=True, eq=False)
class ResidentSoft:
    """A frame's soft and new surfels, ready to be drawn. `resident` holds them while this lives."""

    pose: Pose
    resident: object
    coarsening: float


class Poser:
    """Shared by a player and its frames. It owns their engine, and with "auto" one for the GPU.

    With "auto", arrays are always made on the CPU, since reading them back takes longer than that.
    The pictures of a large model are posed on a hardware GPU, which drawing has started anyway.
    """

    def __init__(self, model: Model, choice: Device, budget: int) -> None:
        self.model, self.choice, self.budget = model, choice, budget
        kind = GaussianEngine if model._structure.field else DiscEngine
        self.engine: Engine = kind(model, resolve_device(choice), budget)
        self.use: Literal["arrays", "pictures", "detail"] = "arrays"
        """What the last frame was used for. The next is laid out for the same."""
        self.is_of_crowd = False
        """Whether a picture has drawn several of its frames by level of detail."""
        self._for_pictures: Engine | None = None
        self._lock = new_lock()
        self._shown: ResidentSoft | None = None
        self._losses = losses("gpu")
        self._spare: deque[object] = deque(maxlen=1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Poser, (self.model, self.choice, self.budget)

    @property
    def device(self) -> Literal["cpu", "gpu"]:
        return self._in_use.device

    @property
    def _in_use(self) -> Engine:
        return (self.use != "arrays" and self._for_pictures) or self.engine

    def lay_out(self, pose: Pose) -> Layout:
        if (engine := self._in_use) is not self.engine:
            # A forked process, for one, has lost the GPU that "auto" took.
            with suppress(DeviceError):
                return engine.lay_out(pose)
            self.use = "arrays"
        return self.engine.lay_out(pose)

    def for_arrays(self) -> Engine:
        self.use = "arrays"
        return self.engine

    def resident_soft(self, pose: Pose, device: Chosen) -> ResidentSoft:
        """A GPU keeps only the last frame's, so that a list of frames takes no room there."""
        if device == "cpu":
            soft, layout = self.for_arrays().soft(pose)
            return ResidentSoft(pose, self.engine.held(soft), layout.coarsening)
        with self._lock:
            if not self._shown or self._shown.pose is not pose or self._losses != losses(device):
                self._shown, self._losses = None, losses(device)
                resident = self._spare.pop() if self._spare else self.engine.new_resident()
                self._shown = ResidentSoft(pose, resident, self._fill(resident, pose).coarsening)
                weakref.finalize(self._shown, self._spare.append, resident)
            return self._shown

    def _fill(self, resident: object, pose: Pose) -> Layout:
        self.use = "pictures"
        try:
            self._for_pictures = self._for_pictures or self._engine_for_pictures()
            return self._for_pictures.write_resident(pose, resident)
        except (DeviceError, LimitError):
            if self.choice != "auto" or self._for_pictures is self.engine:
                raise
            # The model or the frame is too large for the GPU to pose.
            self._for_pictures = self.engine
        return self.engine.write_resident(pose, resident)

    def _engine_for_pictures(self) -> Engine:
        is_large = self.model._structure.soft_count >= _LEAST_SOFT_FOR_GPU
        if self.choice == "auto" and is_large and renderer().hardware:
            return type(self.engine)(self.model, "gpu", self.budget)
        return self.engine
