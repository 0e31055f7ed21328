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
    losses: int = 0
    """Of the device, before they were made."""
    guess: int = 0
    """If the new surfels were not counted, how many there is room for."""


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
        self._guess: int | None = None
        """Of the next picture's new surfels, if the GPU is to pose it."""
        self._spare: deque[object] = deque(maxlen=1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Poser, (self.model, self.choice, self.budget)

    @property
    def device(self) -> Literal["cpu", "gpu"]:
        return self._in_use.device

    @property
    def _in_use(self) -> Engine:
        return (self.use != "arrays" and self._for_pictures) or self.engine

    @property
    def guesses(self) -> bool:
        """Whether the next frame is likely to be drawn before its new surfels are counted."""
        return self.use == "pictures" and self._guess is not None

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
            if shown := self._shown_if_of(pose):
                return shown
            before, resident = losses(device), self._free_resident()
            layout = self._fill(resident, pose)
            self._shown = self._lent(ResidentSoft(pose, resident, layout.coarsening, before))
            self._expect(layout)
            return self._shown

    def guessed_soft(self, pose: Pose) -> ResidentSoft | None:
        """As `resident_soft` on the GPU, without waiting for it. Draw it, and then `confirm` it."""
        with self._lock:
            if self._guess is None or not self._for_pictures or self._shown_if_of(pose):
                return None
            soft = self._lent(
                ResidentSoft(pose, self._free_resident(), 1, losses("gpu"), self._guess)
            )
            try:
                self._for_pictures.guess_resident(pose, soft.resident, soft.guess)
            except (DeviceError, LimitError):
                # The frame itself may fit, and `resident_soft` knows what to do if it does not.
                return None
            self.use = "pictures"
            return soft

    def confirm(self, soft: ResidentSoft) -> bool:
        """Whether a guessed frame had room for all its new surfels."""
        wanted = self.engine.wanted(soft.resident)
        if wanted <= soft.guess:
            with self._lock:
                self._shown = soft
                self._expect(Layout(wanted, 1))
        return wanted <= soft.guess

    def _shown_if_of(self, pose: Pose) -> ResidentSoft | None:
        shown = self._shown
        return shown if shown and shown.pose is pose and shown.losses == losses("gpu") else None

    def _free_resident(self) -> object:
        self._shown = None
        return self._spare.pop() if self._spare else self.engine.new_resident()

    def _lent(self, soft: ResidentSoft) -> ResidentSoft:
        weakref.finalize(soft, self._spare.append, soft.resident)
        return soft

    def _expect(self, last: Layout) -> None:
        """A guess that is too low costs a second picture, so it is generous, and falls slowly."""
        if last.coarsening > 1 or not self._for_pictures or self._for_pictures.device == "cpu":
            self._guess = None
            return
        generous = last.new_count * 5 // 4 + self.model._structure.soft_count // 8
        self._guess = min(max(generous, (self._guess or 0) * 63 // 64), self.budget)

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
