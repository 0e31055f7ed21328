"""Finds the discs or Gaussians under a brush, a box, a lasso or a click on the screen.

A point counts by its centre. It is hidden where less than a twentieth of its light gets past the
others, not counting those of its own surface.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, Indices, doubles, floats, positive
from structsurfel._model.gaussians import is_gaussian
from structsurfel._model.surfels import Surfels

_SAMPLES = 20_000
_GAP_SHARE, _GAP_RADII = 0.02, 4
_CLICK_RADIUS = 4
"""Pixels."""


@dataclass(frozen=True)
class Screen:
    """A view as OpenGL has it. Pixels count from the lower left corner."""

    to_view: ArrayLike
    """(4, 4) from the surfels' space."""
    projection: ArrayLike
    width: int
    height: int


@dataclass(frozen=True)
class Outline:
    corners: Floats
    radius: float = 0

    @classmethod
    def stroke(cls, path: ArrayLike, radius: float) -> "Outline":
        return cls(floats(path, "path", (None, 2)), positive(radius, "radius"))

    @classmethod
    def lasso(cls, path: ArrayLike) -> "Outline":
        return cls(floats(path, "path", (None, 2)))

    @classmethod
    def box(cls, left: float, right: float, bottom: float, top: float) -> "Outline":
        return cls.lasso([(left, bottom), (right, bottom), (right, top), (left, top)])


class _Scene(NamedTuple):
    """As csrc/python/pick.c reads it. Only Gaussians have the last three."""

    lens: Floats
    """(4, 4) rows that take a point to its pixel's x and y times w, to w, and to its depth."""
    nearest: float
    furthest: float
    width: int
    height: int
    positions: Floats
    normals: Floats
    radii: Floats
    scales: Floats | None = None
    rotations: Floats | None = None
    opacity: Floats | None = None


def pick(surfels: Surfels, screen: Screen, outline: Outline, *, visible_only: bool) -> Indices:
    """The rows of those inside the outline and the view, in rising order."""
    return _core.pick(_scene(surfels, screen), outline, visible_only)


def pick_at(surfels: Surfels, screen: Screen, place: ArrayLike) -> int | None:
    """The row that gives a pixel most of its colour, or else one that shows just beside it."""
    scene, dab = _scene(surfels, screen), Outline.stroke(np.array([place]), _CLICK_RADIUS)
    if (row := _core.pick_at(scene, *dab.corners[0].tolist())) >= 0:
        return row
    return next(map(int, _core.pick(scene, dab, True)), None)


def _scene(surfels: Surfels, screen: Screen) -> _Scene:
    to_view = doubles(screen.to_view, "to_view", (4, 4))
    projection = doubles(screen.projection, "projection", (4, 4))
    x, y, _, w = projection @ to_view
    rows = [(x + w) * screen.width / 2, (y + w) * screen.height / 2, w, -to_view[2]]
    lens, (nearest, furthest) = np.array(rows, np.float32), _depth_range(projection)
    names = ("scales", "rotations", "opacity") if is_gaussian(surfels) else ()
    shapes = {name: surfels.attributes[name] for name in names}
    discs = surfels.positions, surfels.normals, surfels.radii
    return _Scene(lens, nearest, furthest, screen.width, screen.height, *discs, **shapes)


def usual_gap(positions: Floats, radii: Floats) -> float:
    """A round width: 2% of the capture's size without its strays, and at least a few points."""
    step = len(positions) // _SAMPLES + 1
    size = np.ptp(np.percentile(positions[::step], (2, 98), axis=0), axis=0).max()
    radius = np.percentile(radii[::step], 75)
    return float(f"{max(_GAP_SHARE * size, _GAP_RADII * radius):.2g}")


def _depth_range(projection: Doubles) -> tuple[float, float]:
    """Of the near plane and the far one, which may be at infinity."""
    (z_rate, z_start), (w_rate, w_start) = projection[2:, 2:]
    ends = np.array([-1, 1])
    with np.errstate(divide="ignore"):
        depths = (ends * w_start - z_start) / (ends * w_rate - z_rate)
    return float(depths[0]), float(depths[1] if depths[1] > depths[0] else np.inf)
