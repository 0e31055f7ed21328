"""Finer surfels for the part of a mesh that is near the eye, such as a wide floor under a figure.

Each level samples a box round the eye that is a quarter as wide as the one before, as a clipmap
does, and holds the depths at which the coarser one's discs would be too large.
"""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from structsurfel._bake.assembly import sample
from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError
from structsurfel._base.records import derived
from structsurfel._model.surfels import Surfels
from structsurfel._sources.cropping import cropped
from structsurfel._sources.mesh import Mesh

from .draw_list import DrawList, Fade
from .picture import Picture

_SURFELS, _MOST_LEVELS = 300_000, 8
_LARGEST_PIXELS = 10
"""Of a disc's radius."""
_BLEND = 0.8
"""A level starts to give way at this share of the depth where it ends."""
_SNAP = 0.25
"""Of a box's half width: how far the eye may be from its middle, so that it is seldom sampled."""


class _Level(NamedTuple):
    cell: tuple[float, ...]
    mesh: Mesh
    surfels: Surfels
    radius: float


def near_layers(drawn: DrawList, picture: Picture) -> list[DrawList]:
    """A list that is not of a mesh, or of one that is far enough, stays as it is."""
    if drawn.mesh is None:
        return [drawn]
    low, high, radius = _measures(drawn.mesh, drawn.rest)
    view = picture.view_of(drawn.space)
    eye = -view[:, 3] @ view[:, :3]
    slant = math.hypot(1, math.hypot(picture.width, picture.height) / 2 / picture.focal_length)
    nearest = np.linalg.norm(eye - eye.clip(low, high)) / slant
    layers, mesh, half, end = [drawn], drawn.mesh, (high - low).max(), math.inf
    for number in range(_MOST_LEVELS):
        half /= 4
        end = min(
            radius * picture.focal_length / _LARGEST_PIXELS, (1 - _SNAP) * half / slant, end / 2
        )
        level = _level(_kept(drawn.mesh), number, mesh, eye, half) if nearest < end else None
        if level is None:
            break
        slope = 1 / (end * (1 - _BLEND))
        fade = layers[-1].fade._replace(rise=1 - slope * end, rise_slope=slope)
        layers[-1] = replace(layers[-1], fade=fade)
        fade = Fade(fall=slope * end, fall_slope=-slope)
        layers.append(replace(drawn, source=level.surfels, fade=fade))
        mesh, radius = level.mesh, level.radius
    return layers


def _level(
    kept: dict[int, _Level], number: int, outer: Mesh, eye: Doubles, half: float
) -> _Level | None:
    middle = np.round(eye / (2 * _SNAP * half)) * (2 * _SNAP * half)
    if (level := kept.get(number)) and level.cell == tuple(middle):
        return level
    # What is left may be too little to sample.
    with suppress(InputError):
        if part := cropped(outer, middle - half, middle + half):
            surfels = sample(part, count=_SURFELS)
            level = kept[number] = _Level(tuple(middle), part, surfels, surfels.radii.max())
            return level
    return None


@derived
def _kept(_: Mesh) -> dict[int, _Level]:
    """The latest of each level."""
    return {}


@derived
def _measures(mesh: Mesh, surfels: Surfels) -> tuple[Doubles, Doubles, float]:
    low, high = (it(mesh.vertices, axis=0).astype(np.float64) for it in (np.min, np.max))
    return low, high, float(surfels.radii.max())
