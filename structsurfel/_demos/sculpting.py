"""Small tools for shaping and colouring surfaces with NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

import structsurfel as ss
from structsurfel._base.arrays import Doubles, Indices
from structsurfel._base.rotations import matrix_from_axis_angle, normalized


@dataclass(frozen=True)
class Part:
    """A surface of quads, with an sRGB colour from 0 to 255 and a block's label for each point."""

    points: Doubles
    quads: Indices
    colors: Doubles
    labels: Indices
    uvs: Doubles
    """(Q, 4, 2), which fill the unit square."""


def ramp(values: ArrayLike, start: float, end: float) -> Doubles:
    """Eases from 0 at `start` to 1 at `end`, which may lie either way round."""
    share = np.clip((np.asarray(values, np.float64) - start) / (end - start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def bump(*offsets: ArrayLike) -> Doubles:
    """A Gaussian hill of height 1, for offsets that are measured in its widths."""
    return np.asarray(np.exp(-sum(np.square(offset) for offset in offsets)))


def smooth_max(a: ArrayLike, b: ArrayLike, width: float) -> Doubles:
    overlap = np.maximum(width - np.abs(np.subtract(a, b)), 0)
    return np.asarray(np.maximum(a, b) + overlap**2 / (4 * width))


def tint(colors: ArrayLike, paint: ArrayLike, cover: ArrayLike) -> Doubles:
    return np.asarray(colors + np.subtract(paint, colors) * np.asarray(cover)[..., None])


def directions(around: ArrayLike, up: ArrayLike) -> Doubles:
    """Unit vectors at angles round the y axis from +z, and above the horizon."""
    ring = np.cos(up)
    parts = np.sin(around) * ring, np.sin(up), np.cos(around) * ring
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def grid_quads(numbers: Indices) -> Indices:
    """The quads of a grid of point numbers. They face a viewer who sees rows rise upward."""
    corners = numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]
    return np.stack(corners, axis=-1).reshape(-1, 4)


def grid_uvs(numbers: Indices, low: float = 0, high: float = 1) -> Doubles:
    """For the corners of `grid_quads`, between two values of v."""
    rows, columns = numbers.shape
    places = np.meshgrid(np.linspace(0, 1, columns), np.linspace(low, high, rows))
    corners = grid_quads(np.arange(numbers.size, dtype=np.int32).reshape(rows, columns))
    return np.stack(places, axis=-1).reshape(-1, 2)[corners]


def grid_part(points: Doubles, colors: ArrayLike, labels: ArrayLike, closed: bool = False) -> Part:
    """From (rows, columns, 3) points. If it is `closed`, the last column joins the first."""
    shape = points.shape[:2]
    numbers = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    grid = np.hstack([numbers, numbers[:, :1]]) if closed else numbers
    return Part(
        points.reshape(-1, 3),
        grid_quads(grid),
        np.broadcast_to(np.asarray(colors, np.float64), points.shape).reshape(-1, 3),
        np.broadcast_to(np.asarray(labels, np.int32), shape).reshape(-1),
        grid_uvs(grid),
    )


def mirrored(part: Part, label: int) -> Part:
    """The part's twin on the other side of x = 0, as a block of its own."""
    labels = np.full_like(part.labels, label)
    return Part(
        part.points * (-1, 1, 1), part.quads[:, ::-1], part.colors, labels, part.uvs[:, ::-1]
    )


def joined(parts: Sequence[Part]) -> tuple[ss.Mesh, Indices]:
    """One mesh, and its label for each vertex."""
    starts = np.cumsum([0, *(len(part.points) for part in parts[:-1])])
    mesh = ss.Mesh(
        np.concatenate([part.points for part in parts]),
        np.concatenate([part.quads + start for part, start in zip(parts, starts, strict=True)]),
        colors=np.concatenate([part.colors for part in parts]).clip(0, 255) / 255,
    )
    return mesh, np.concatenate([part.labels for part in parts])


def turned_about(pivot: ArrayLike, degrees: ArrayLike, shift: ArrayLike = (0, 0, 0)) -> Doubles:
    """The matrix that turns round `pivot` by the rotation vector `degrees`, and then shifts."""
    rotation = np.radians(np.asarray(degrees, np.float64))
    matrix = np.eye(4)
    matrix[:3, :3] = matrix_from_axis_angle(normalized(rotation), float(np.linalg.norm(rotation)))
    matrix[:3, 3] = np.add(pivot, shift) - matrix[:3, :3] @ np.asarray(pivot)
    return matrix
