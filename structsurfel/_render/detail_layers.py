"""The layers that make a picture of a frame or a model by level of detail."""

import numpy as np

from structsurfel._base.rotations import identities
from structsurfel._model.model import Model
from structsurfel._pose.frame import Frame
from structsurfel._pose.levels import levels_of

from .camera import Camera
from .detail import Detail
from .detail_sight import Lens, Sight
from .draw_list import Layer

_FRAMED_SURFELS = 100_000
_NO_RUNS = np.empty((0, 2), np.int32)


def chosen_layers(
    subject: Frame | Model, detail: Detail, camera: Camera, size: tuple[int, int], focal: float
) -> list[Layer]:
    """`focal` is the camera's focal length in pixels."""
    model = _model_of(subject)
    rest = identities(len(model.blocks))
    rows = np.column_stack([camera._axes, -camera._axes @ camera.eye])
    rows[:2] *= 2 * focal / np.array(size)[:, None]
    transforms = subject.transforms if isinstance(subject, Frame) else rest
    sight, layers = Sight(model, transforms, Lens(rows, focal, size)), []
    if isinstance(subject, Frame) and sight.levels.guide:
        subject._poser.stand_in = sight.levels.engine(sight.levels.guide)
    for pick in detail._choose([sight])[0]:
        level = _at_level(subject, pick.level)
        is_alike = pick.soft_fade == pick.hard_fade
        if is_alike or len(pick.hard):
            layers.append(Layer(level, pick.hard, is_alike, pick.hard_fade))
        if pick.soft_fade and not is_alike:
            layers.append(Layer(level, _NO_RUNS, True, pick.soft_fade))
    return layers


def layer_to_frame(subject: Frame | Model) -> Layer:
    """Of nearly the subject's extent, and cheap."""
    model = _model_of(subject)
    models = [model, *levels_of(model).coarser]
    level = sum(len(each.surfels) > _FRAMED_SURFELS for each in models[:-1])
    return Layer(_at_level(subject, level))


def _model_of(subject: Frame | Model) -> Model:
    return subject.model if isinstance(subject, Frame) else subject


def _at_level(subject: Frame | Model, level: int) -> Frame | Model:
    if level == 0:
        return subject
    if isinstance(subject, Model):
        return levels_of(subject).coarser[level - 1]
    return Frame(levels_of(subject.model).poser(level, subject._poser._device), subject.transforms)
