"""Finds the point of a mesh under each texel of a map."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError, InputTypeError, LimitError
from structsurfel._sources.mesh import Mesh

Integers = NDArray[np.intp]

UNUSED = -2
"""The label of a texel that no triangle covers; -1 is soft."""

_MOST_SAMPLES = 100_000_000


@dataclass(frozen=True)
class Texels:
    """Samples of a surface. Where several share a texel, the last one counts."""

    size: int
    places: Integers
    """(N,) row * size + column, top row first."""
    faces: Integers
    points: Doubles
    centered: int
    """How many of the last samples lie at a texel's very centre."""

    def label_image(self, labels: Integers) -> Integers:
        image = np.full(self.size * self.size, UNUSED, np.intp)
        image[self.places] = labels
        return image.reshape(self.size, self.size)


def cover(mesh: Mesh, size: int) -> Texels:
    """Samples `mesh` at the texel centres of a square map that repeats outside 0 to 1."""
    if not isinstance(mesh, Mesh):
        raise InputTypeError(f"mesh must be an ss.Mesh, not {type(mesh).__name__}")
    if mesh.uvs is None:
        raise InputError(
            "the mesh has no UVs to paint on; unwrap it, or give bake a label for each vertex"
        )
    uvs = mesh.uvs if mesh.uvs.ndim == 3 else mesh.uvs[mesh.faces]
    corners = uvs.astype(np.float64) * size - 0.5
    faces, cells, weights = _rasterize(corners)
    centered = len(faces)

    # A triangle that misses every centre still marks the texel that it lies in.
    missed = np.flatnonzero(np.bincount(faces, minlength=len(corners)) == 0)
    faces = np.concatenate([missed, faces])
    cells = np.concatenate([np.rint(corners[missed].mean(axis=1)), cells])
    weights = np.concatenate([np.full((len(missed), 3), 1 / 3), weights])

    points = np.zeros((len(faces), 3))
    for corner in range(3):
        points += weights[:, corner, None] * mesh.vertices[mesh.faces[faces, corner]]
    columns, rows = (cells % size).astype(np.intp).T
    return Texels(size, (size - 1 - rows) * size + columns, faces, points, centered)


def _rasterize(corners: Doubles) -> tuple[Integers, Doubles, Doubles]:
    """The face, the (x, y) and the barycentric weights of each whole point in the triangles."""
    x, y = corners[..., 0], corners[..., 1]
    next_x, next_y, last_x, last_y = (np.roll(v, shift, 1) for shift in (-1, 1) for v in (x, y))
    # Each corner's weight is (slope_x * x + slope_y * y + constant) / area.
    constant = next_x * last_y - last_x * next_y
    area = constant.sum(axis=1, keepdims=True)
    solid = np.flatnonzero(np.abs(area[:, 0]) > 1e-9)
    slope_x, slope_y, constant = (
        term[solid] / area[solid] for term in (next_y - last_y, last_x - next_x, constant)
    )
    line_face, line_y = _whole_numbers(y[solid].min(axis=1), y[solid].max(axis=1))
    slope = slope_x[line_face]
    at_zero = slope_y[line_face] * line_y[:, None] + constant[line_face]
    crossing = -at_zero / np.where(slope == 0, 1, slope)
    line, point_x = _whole_numbers(
        np.where(slope > 0, crossing, -np.inf).max(axis=1),
        np.where(slope < 0, crossing, np.inf).min(axis=1),
    )
    weights = at_zero[line] + slope[line] * point_x[:, None]
    return solid[line_face[line]], np.column_stack([point_x, line_y[line]]), weights


def _whole_numbers(low: Doubles, high: Doubles) -> tuple[Integers, Doubles]:
    """Every whole number of every closed range, after the index of its range."""
    slack = 1e-7  # Keeps a centre on a shared edge from falling between two triangles.
    first = np.ceil(low - slack)
    lengths = np.maximum(np.floor(high + slack) - first + 1, 0)
    if lengths.sum() > _MOST_SAMPLES:
        raise LimitError(
            f"the UVs cover more than {_MOST_SAMPLES:,} texels; use a smaller size, "
            "or UVs that stay between 0 and 1 and do not overlap"
        )
    counts = lengths.astype(np.intp)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (first - (np.cumsum(counts) - counts))[owners]


def dilate(labels: NDArray[Any], distance: int) -> NDArray[Any]:
    """Spreads labels `distance` texels into the unused ones, and makes the rest soft."""
    labels, rounds = labels.copy(), min(distance, len(labels) // 2)
    is_near = labels != UNUSED
    for axis in (0, 1) * rounds:
        is_near = is_near | np.roll(is_near, 1, axis) | np.roll(is_near, -1, axis)
    fringe = np.nonzero(is_near & (labels == UNUSED))
    # Paint from across the map's edge comes last: it may be the far end of the model.
    for mode in ("clip", "wrap"):
        for axis in (0, 1) * rounds:
            found, beside = labels[fringe], list(fringe)
            for shift in (-1, 1):
                beside[axis] = np.arange(labels.shape[axis]).take(fringe[axis] + shift, mode=mode)
                found = np.where(found == UNUSED, labels[tuple(beside)], found)
            labels[fringe] = found
        fringe = tuple(each[labels[fringe] == UNUSED] for each in fringe)
    return np.asarray(np.maximum(labels, -1))
