"""Draw lists of discs, splatted and measured by OpenGL."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Doubles, Indices
from structsurfel._pose.poser import ResidentSoft

from .draw_list import ColorBy, DrawList, Fade


class _Layer(NamedTuple):
    """As csrc/python/render.c reads it."""

    rest: object
    soft: ResidentSoft | None
    runs: Indices
    transforms: Doubles
    palette: Bytes | None
    fade: Fade


def layers_for_core(lists: Sequence[DrawList], color_by: ColorBy) -> tuple[_Layer, ...]:
    return tuple(
        _Layer(
            it.resident,
            it.resident_soft,
            it.runs,
            it.pose.transforms,
            it.palette(color_by),
            it.fade,
        )
        for it in lists
    )


def reach(drawn: DrawList, origin: Doubles, directions: Doubles) -> Doubles:
    """How far the discs' spheres get from `origin` along each of six unit directions."""
    reaches, layers = np.empty(len(directions)), layers_for_core([drawn], "color")
    _core.reach(layers, tuple(origin), directions.astype(np.float32, order="C"), reaches)
    return reaches
