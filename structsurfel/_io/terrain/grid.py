"""A grid of heights, and the mesh of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.limits import check_triangles
from structsurfel._sources.mesh import Mesh

# Programs mark a hole with the ends of float32's range, and do not always say so.
_NO_HEIGHT = 1e30
_WIDTH_OVER_RELIEF = 5
_PIXELS_IN_A_BYTE, _PIXELS_BEYOND_DOUBT = 256, 2048**2


@dataclass(frozen=True)
class HeightGrid:
    values: NDArray[Any]
    """(H, W) as stored, top row first."""
    is_hole: NDArray[np.bool_]
    placement: Doubles | None = None
    """(2, 3) from a pixel's (column, row, 1) to the x and y of its centre, if the file says."""
    scale: float = 1
    offset: float = 0
    """A height is its value times `scale`, plus this."""


def check_grid_size(width: int, height: int, file_size: int) -> None:
    if min(width, height) < 2:
        raise InputError(f"a height map needs 2 by 2 pixels, and this has {width} by {height}")
    check_triangles(2 * (width - 1) * (height - 1))
    if width * height > max(_PIXELS_IN_A_BYTE * file_size, _PIXELS_BEYOND_DOUBT):
        raise LimitError(
            f"{file_size:,} bytes claim {width:,} by {height:,} heights, and the limit is "
            f"{_PIXELS_IN_A_BYTE} for each byte; if the file is whole, save it uncompressed"
        )


def no_height_map(kind: str) -> InputError:
    return InputError(
        f"it is {kind}, and no height map, which has one grey channel; to colour a mesh with it, "
        "give it to the bake as the texture"
    )


def single_band(bands: NDArray[Any]) -> NDArray[Any]:
    """Of (H, W, C), whose channels must be alike."""
    for channel in range(1, bands.shape[2]):
        if not np.array_equal(bands[..., 0], bands[..., channel], equal_nan=True):
            raise no_height_map(f"an image in colour or of {bands.shape[2]} bands")
    return bands[..., 0]


def terrain(grid: HeightGrid, pitch: float | None, height_scale: float | None) -> Mesh:
    """A vertex at the centre of each pixel that has a height, row by row, with z up."""
    with np.errstate(over="ignore", invalid="ignore"):
        heights = grid.values.astype(np.float64)
        is_kept = (np.abs(heights) < _NO_HEIGHT) & ~grid.is_hole
        heights = (heights[is_kept] * grid.scale + grid.offset) * (height_scale or 1)
    faces = _triangles(is_kept)
    if not len(faces):
        raise InputError("it has no three heights side by side; the rest is marked as no data")
    placement = _placement(grid, pitch, float(np.ptp(heights)))
    rows, columns = np.nonzero(is_kept)
    vertices, uvs = np.empty((len(rows), 3)), np.empty((len(rows), 2), np.float32)
    for axis, (by_column, by_row, start) in enumerate(placement):
        vertices[:, axis] = by_column * columns + by_row * rows + start
    vertices[:, 2] = heights
    uvs[:, 0], uvs[:, 1] = (columns + 0.5) / is_kept.shape[1], 1 - (rows + 0.5) / is_kept.shape[0]
    runs_north = np.linalg.det(placement[:, :2]) > 0
    return Mesh(vertices, faces[:, ::-1] if runs_north else faces, uvs=uvs, up="+z")


def _placement(grid: HeightGrid, pitch: float | None, relief: float) -> Doubles:
    if grid.placement is None:
        step = pitch or _WIDTH_OVER_RELIEF * relief / (max(grid.values.shape) - 1) or 1
        return step * np.array([(1, 0, 0), (0, -1, len(grid.values) - 1)], np.float64)
    steps, start = grid.placement[:, :2], grid.placement[:, 2]
    if not (np.isfinite(grid.placement).all() and np.linalg.det(steps)):
        raise InputError("the file is damaged: its pixels have no size on the ground")
    return np.column_stack([steps * (pitch / np.linalg.norm(steps, axis=0) if pitch else 1), start])


def _triangles(is_kept: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Two for each cell, or one if it lacks a corner. They face up if rows run south."""
    index = np.cumsum(is_kept, dtype=np.int32).reshape(is_kept.shape) - 1
    index[~is_kept] = -1
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    corners = np.stack([a, b, c, c, d, a], axis=-1)
    if is_kept.all():
        return corners.reshape(-1, 3)
    # Where an end of the usual diagonal is missing, the other diagonal saves a triangle.
    turned = (a < 0) | (c < 0)
    corners[turned] = np.stack([each[turned] for each in (b, c, d, d, a, b)], axis=-1)
    faces = corners.reshape(-1, 3)
    return faces.compress((faces[:, 0] | faces[:, 1] | faces[:, 2]) >= 0, axis=0)
