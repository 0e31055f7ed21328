"""The draw lists that make a picture of a frame or a model by level of detail."""

from dataclasses import replace

import numpy as np

from structsurfel._model.model import Model
from structsurfel._pose.levels import levels_of

from .camera import Camera
from .detail import Detail
from .detail_sight import Lens, Pick, Sight
from .draw_list import DrawList

_FRAMED_SURFELS = 100_000
_NO_RUNS = np.empty((0, 2), np.int32)


def chosen_layers(
    drawn: DrawList,
    model: Model,
    detail: Detail,
    camera: Camera,
    size: tuple[int, int],
    focal: float,
) -> list[DrawList]:
    """`focal` is the camera's focal length in pixels."""
    rows = np.column_stack([camera._axes, -camera._axes @ camera.eye])
    rows[:2] *= 2 * focal / np.array(size)[:, None]
    sight = Sight(model, drawn.pose, Lens(rows, focal, size))
    if drawn.frame and sight.levels.guide:
        drawn.frame._poser.use = "detail"
    return layers_of(drawn, detail._choose([sight])[0])


def layers_of(drawn: DrawList, picks: list[Pick]) -> list[DrawList]:
    layers = []
    for pick in picks:
        level, is_alike = drawn.at_level(pick.level), pick.soft_fade == pick.hard_fade
        if is_alike or len(pick.hard):
            layers.append(
                replace(level, hard_runs=pick.hard, has_soft=is_alike, fade=pick.hard_fade)
            )
        if pick.soft_fade and not is_alike:
            layers.append(replace(level, hard_runs=_NO_RUNS, fade=pick.soft_fade))
    return layers


def level_to_frame(model: Model) -> int:
    """Of nearly the model's extent, and cheap."""
    models = [model, *levels_of(model).coarser]
    return sum(len(each.surfels) > _FRAMED_SURFELS for each in models[:-1])
