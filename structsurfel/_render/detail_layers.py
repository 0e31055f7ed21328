"""The draw lists that make a picture of frames or models by level of detail."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from structsurfel._base.device import Chosen
from structsurfel._model.model import Model
from structsurfel._pose.frame import Frame
from structsurfel._pose.levels import levels_of

from .crowd import Crowd
from .detail import Detail
from .detail_sight import Lens, Pick, Sight
from .draw_list import ColorBy, DrawList, draw_list
from .imposters import Imposters
from .picture import Picture

_FRAMED_SURFELS = 100_000
_NO_RUNS = np.empty((0, 2), np.int32)


def crowds_among(subjects: Sequence[Any]) -> tuple[list[list[Frame]], list[Any]]:
    """The frames of each model of discs that has several, and the other subjects."""
    by_model: dict[Model | None, list[Any]] = defaultdict(list)
    for subject in subjects:
        by_model[subject.model if isinstance(subject, Frame) else None].append(subject)
    crowds, others = [], by_model.pop(None, [])
    for frames in by_model.values():
        if len(frames) > 1 and has_levels(draw_list(frames[0])):
            crowds.append(frames)
        else:
            others += frames
    return crowds, others


def chosen_layers(
    lists: Sequence[DrawList],
    crowds: Sequence[Sequence[Frame]],
    detail: Detail,
    picture: Picture,
    device: Chosen,
    color_by: ColorBy,
) -> list[DrawList]:
    """Lists that have no levels stay whole."""
    seen = [Crowd(frames, _lens(picture, frames[0].model)) for frames in crowds]
    for poser in {frame._poser for frames in crowds for frame in frames}:
        poser.is_of_crowd = True
    large = [replace(draw_list(it), device=device) for crowd in seen for it in crowd.large]
    sights = {
        it: _sight(it, it.model, picture) for it in (*lists, *large) if has_levels(it) and it.model
    }
    tolerance = detail._choose([*sights.values(), *seen])
    layers = [it for it in lists if not has_levels(it)]
    for drawn, sight in sights.items():
        layers += layers_of(drawn, sight.picks(tolerance))
    detail._imposters = {it.model: detail._imposters.get(it.model, Imposters()) for it in seen}
    for crowd in seen:
        layers += detail._imposters[crowd.model].layers(crowd, tolerance, device, color_by)
    return layers


def has_levels(drawn: DrawList) -> bool:
    return drawn.model is not None and not drawn.are_gaussians


def _lens(picture: Picture, model: Model) -> Lens:
    rows, size = picture.view_of(draw_list(model).space), (picture.width, picture.height)
    rows[:2] *= 2 * picture.focal_length / np.array(size)[:, None]
    return Lens(rows, picture.focal_length, size)


def _sight(drawn: DrawList, model: Model, picture: Picture) -> Sight:
    sight = Sight(model, drawn.pose, _lens(picture, model))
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


def to_frame(drawn: DrawList, scene_size: int = 1) -> DrawList:
    """A level of nearly the same extent, which is cheap in a scene of that many subjects."""
    if not (drawn.model and has_levels(drawn)):
        return drawn
    models = [drawn.model, *levels_of(drawn.model).coarser]
    return drawn.at_level(
        sum(len(each.surfels) > _FRAMED_SURFELS / scene_size for each in models[:-1])
    )
