"""The draw lists that make a picture of frames or models by level of detail."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from structsurfel._model.model import Model
from structsurfel._pose.levels import levels_of

from .detail import Detail
from .detail_sight import Lens, Pick, Sight
from .draw_list import DrawList
from .picture import Picture

_FRAMED_SURFELS = 100_000
_NO_RUNS = np.empty((0, 2), np.int32)


def chosen_layers(lists: Sequence[DrawList], detail: Detail, picture: Picture) -> list[DrawList]:
    """Lists that have no levels stay whole."""
    levelled = [(it, it.model) for it in lists if it.model and has_levels(it)]
    picks = detail._choose([_sight(*each, picture) for each in levelled])
    chosen = (layers_of(it, own) for (it, _), own in zip(levelled, picks, strict=True))
    return [*chain.from_iterable(chosen), *(it for it in lists if not has_levels(it))]


def has_levels(drawn: DrawList) -> bool:
    return drawn.model is not None and not drawn.are_gaussians


def _sight(drawn: DrawList, model: Model, picture: Picture) -> Sight:
    eye, size = picture.eye + (picture.origin - drawn.origin), (picture.width, picture.height)
    rows = np.column_stack([picture.axes, -picture.axes @ eye])
    rows[:2] *= 2 * picture.focal_length / np.array(size)[:, None]
    sight = Sight(model, drawn.pose, Lens(rows, picture.focal_length, size))
    if drawn.frame and sight.levels.guide:
        drawn.frame._poser.use = "detail"
    return sight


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


def to_frame(drawn: DrawList) -> DrawList:
    """A level of nearly the same extent, which is cheap."""
    if not (drawn.model and has_levels(drawn)):
        return drawn
    models = [drawn.model, *levels_of(drawn.model).coarser]
    return drawn.at_level(sum(len(each.surfels) > _FRAMED_SURFELS for each in models[:-1]))
