"""What a picture is made of: subjects, or parts of them, as they stand on the device."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Doubles, indices
from structsurfel._base.errors import InputError
from structsurfel._base.locks import cached_property
from structsurfel._base.rotations import identities
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels
from structsurfel._pose.discs import discs_of, uploaded
from structsurfel._pose.frame import Frame
from structsurfel._pose.poser import SoftDiscs

from .subjects import model_of

ColorBy = Literal["color", "block", "generated"]

_SOFT = (214, 214, 214)
_HARD = (120, 140, 170)
_GENERATED = (255, 110, 20)


@dataclass(frozen=True, eq=False)
class Layer:
    """Nothing is posed or sent to the device until a layer is used."""

    subject: Frame | Model | Surfels
    ranges: ArrayLike | None = None
    """(R, 2) the runs [first, end) of the model's hard surfels to draw; by default all."""
    soft: bool = True
    """Whether to draw the soft and the new surfels."""
    fade: tuple[float, float, float, float] = (1, 0, 1, 0)
    """With (a, b, c, d), a disc that lies z ahead of the eye weighs min(a + b z, c + d z), clipped
    to 0 and 1. Under a half it also shrinks, so two layers whose weights sum to 1 cross-fade."""

    def packed(self, color_by: ColorBy = "color") -> tuple[Any, ...]:
        """For the core, and good for as long as the layer lives."""
        palette = palette_of(model_of(self.subject), color_by)
        if isinstance(self.subject, Frame):
            transforms = self.subject.transforms
        else:
            transforms = identities(self._block_count)
        soft = (self._posed.discs, self._posed.coarsening) if self._posed else (None, 1.0)
        return self._rest, self._runs(), transforms, *soft, palette, self.fade

    @property
    def _block_count(self) -> int:
        model = model_of(self.subject)
        return len(model.blocks) if model else 1

    @cached_property
    def _rest(self) -> object:
        if isinstance(self.subject, Surfels):
            return uploaded(self.subject)
        return discs_of(self.subject.model if isinstance(self.subject, Frame) else self.subject)

    @cached_property
    def _posed(self) -> SoftDiscs | None:
        if isinstance(self.subject, Frame) and self.soft:
            return self.subject._poser.soft_discs(self.subject.transforms)
        return None

    def _runs(self) -> ArrayLike:
        """The rows of the discs at rest to draw. A frame has soft ones of its own."""
        subject = self.subject
        if isinstance(subject, Surfels):
            return np.array([(0, len(subject))], np.int32)
        model = subject.model if isinstance(subject, Frame) else subject
        count, has_soft = len(model.surfels), self.soft and subject is model
        if self.ranges is None:
            return np.array([(0 if has_soft else len(model._rig.weights), count)], np.int32)
        runs = indices(np.reshape(self.ranges, (-1, 2)), "ranges", 0, count + 1)
        return np.insert(runs, 0, (0, len(model._rig.weights)), axis=0) if has_soft else runs


def palette_of(model: Model | None, color_by: ColorBy) -> Bytes | None:
    """The colours of new surfels, of soft ones, and of each block's."""
    if color_by == "color":
        return None
    if color_by == "generated":
        return np.array(
            [_GENERATED, _SOFT] + [_HARD] * (len(model.blocks) if model else 1), np.uint8
        )
    if model is None:
        raise InputError(
            "bare surfels and captures have no blocks to colour by; draw a baked model or a frame"
        )
    return np.vstack([_SOFT, _SOFT, model.blocks.colors]).astype(np.uint8)


def reach(layers: Sequence[Layer], origin: Doubles, directions: Doubles) -> Doubles:
    """How far the discs' spheres get from `origin` along each of six unit directions."""
    reaches = np.empty(len(directions))
    packed = tuple(layer.packed() for layer in layers)
    _core.reach(packed, tuple(origin), directions.astype(np.float32, order="C"), reaches)
    return reaches
