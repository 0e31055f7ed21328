"""Draw lists of discs, splatted and measured by the core."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Doubles, Floats, Indices
from structsurfel._pose.poser import ResidentSoft

from .draw_list import ColorBy, DrawList
from .picture import Picture
from .space import Space

_MOST_SUPERSAMPLED = 1 << 19
"""On the CPU, a picture of more pixels has one sample for each, and not 2 x 2."""


class _Layer(NamedTuple):
    """As csrc/python/render.c reads it."""

    rest: object
    soft: ResidentSoft | None
    runs: Indices
    transforms: Doubles
    fades: Floats
    palette: Bytes | None
    turn: Doubles
    shift: Doubles


def draw_discs(lists: Sequence[DrawList], picture: Picture, color_by: ColorBy) -> None:
    samples = 2 if picture.width * picture.height <= _MOST_SUPERSAMPLED else 1
    layers = _layers(lists, color_by, picture.space)
    _core.render(layers, picture, any(it.device == "gpu" for it in lists), samples)


def _layers(lists: Sequence[DrawList], color_by: ColorBy, space: Space) -> tuple[_Layer, ...]:
    return tuple(
        _Layer(
            it.resident,
            it.resident_soft,
            it.runs,
            *(it.instances or (it.pose.transforms, np.array(it.fade, np.float32))),
            it.palette(color_by) if it.instances is None else None,
            *it.space.to(space),
        )
        for it in lists
    )


def reach(drawn: DrawList, origin: Doubles, directions: Doubles) -> Doubles:
    """How far the discs' spheres get from `origin` along each of six unit directions."""
    reaches, layers = np.empty(len(directions)), _layers([drawn], "color", drawn.space)
    _core.reach(
        layers,
        drawn.device == "gpu",
        tuple(origin),
        directions.astype(np.float32, order="C"),
        reaches,
    )
    return reaches
