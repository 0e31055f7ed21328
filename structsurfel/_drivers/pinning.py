"""Guesses how a model hangs, so that a mass-spring does something sensible at once."""

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.rotations import normalized
from structsurfel._model.model import Model
from structsurfel._model.structure import painted_blocks

_MOST_POINTS = 20_000
_THIN = 0.2
"""A sheet's thickness, as a share of its width."""
_SLENDER = 10
"""A rope's length, in its widths."""
_UPRIGHT = 0.7
_SKEW = 0.06
"""Air that runs exactly along a sheet would hardly lift it."""


def is_cloth(model: Model) -> bool:
    """Whether it drapes: a sheet, or a rope."""
    return len(model.features) > 0 or _normal(model) is not None or bool(_rope_ends(model))


def first_pins(model: Model, up: Doubles, wind: Doubles) -> list[int]:
    """A flag's upwind edge, the top of a curtain, skirt or rope, or a solid's largest block."""
    if _normal(model) is None and (ends := _rope_ends(model)):
        return [max(ends, key=lambda end: float(model.blocks.centers[end] @ up))]
    if not is_cloth(model) or len(model.blocks) == 1:
        blocks = painted_blocks(model.surfels, model._structure)
        return [int(np.bincount(blocks + 1, minlength=2)[1:].argmax())]
    toward = up = normalized(up)
    if (along := _level_axis(model, up)) is not None:
        points = _points(model)
        if np.ptp(points @ along) > 0.95 * np.ptp(points @ up):
            toward = along if along @ wind < -0.1 * np.linalg.norm(wind) else -along
    centers = model.blocks.centers.astype(np.float64)
    heights = centers @ toward
    first = int(heights.argmax())
    pitch = np.sort(np.linalg.norm(centers - centers[first], axis=1))[1]
    return [int(index) for index in np.flatnonzero(heights > heights[first] - pitch / 2)]


def flying_direction(model: Model, pins: list[int], up: Doubles) -> Doubles:
    """A level wind that blows away from the pins, or else against the sheet's face."""
    centers, up, normal = model.blocks.centers.astype(np.float64), normalized(up), _normal(model)
    away = centers.mean(axis=0) - centers[pins or slice(None)].mean(axis=0)
    least = 0.1 * np.ptp(centers, axis=0).max()
    for direction, enough in ((away, least), (normal, 0.1), *((axis, 0.1) for axis in np.eye(3))):
        if direction is not None:
            level = direction - up * (direction @ up)
            if np.linalg.norm(level) > enough:
                break
    return normalized(normalized(level) + _SKEW * np.cross(up, normalized(level)))


def _rope_ends(model: Model) -> list[int]:
    """Of a slender tube whose blocks are in one row. Anything else has none."""
    pairs, centers = model._structure.neighbors, model.blocks.centers
    degrees = np.bincount(pairs.ravel(), minlength=len(centers))
    if len(pairs) != len(centers) - 1 or len(pairs) < 3 or not np.isin(degrees, (1, 2)).all():
        return []
    length = np.linalg.norm(centers[pairs[:, 0]] - centers[pairs[:, 1]], axis=1).sum()
    area = np.square(model.surfels.radii, dtype=np.float64).sum()
    is_slender = np.pi * length**2 > _SLENDER * area
    return np.flatnonzero(degrees == 1).tolist() if is_slender and not len(model.features) else []


def _level_axis(model: Model, up: Doubles) -> Doubles | None:
    """The level direction within a sheet; for one that lies flat, its longer axis."""
    if (normal := _normal(model)) is None:
        return None
    if abs(normal @ up) < _UPRIGHT:
        along = normalized(np.cross(normal, up))
    else:
        along = np.eye(3)[(np.ptp(_points(model), axis=0) * (1.05, 1, 1)).argmax()]
    return np.asarray(along * np.sign(along[np.abs(along).argmax()]))


def _normal(model: Model) -> Doubles | None:
    """Of a model that is a sheet."""
    points = _points(model)
    points -= points.mean(axis=0)
    spreads, axes = np.linalg.eigh(points.T @ points)
    return axes[:, 0] if spreads[0] <= _THIN**2 * spreads[1] else None


def _points(model: Model) -> Doubles:
    positions = model.surfels.positions
    return positions[:: 1 + len(positions) // _MOST_POINTS].astype(np.float64)
