"""Small triangles on surfels, with which another program can sample what lies beneath them."""

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Floats
from structsurfel._model.surfels import Surfels

_SIZE = 0.4
"""In radii."""


def probe_triangles(surfels: Surfels, rows: NDArray[np.intp]) -> Floats:
    """(N, 3, 3) corners, counter-clockwise about each normal."""
    normals = surfels.normals[rows]
    across = np.cross(normals, np.eye(3, dtype=np.float32)[np.abs(normals).argmin(axis=1)])
    across *= (_SIZE * surfels.radii[rows] / np.linalg.norm(across, axis=1))[:, None]
    turns = np.arange(3)[:, None] * 2 * np.pi / 3
    offsets = np.cos(turns) * across[:, None] + np.sin(turns) * np.cross(normals, across)[:, None]
    return np.asarray(surfels.positions[rows, None] + offsets, np.float32)


def nearest_others(surfels: Surfels, chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each chosen surfel, the row of the nearest that is not chosen, or else its own."""
    if chosen.all() or not chosen.any():
        return np.flatnonzero(chosen)
    others, points = np.flatnonzero(~chosen), surfels.positions[chosen]
    corners = probe_triangles(surfels, others).reshape(-1, 3)
    triangles = np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
    found = np.empty(len(points), np.int32)
    _core.nearest_on_mesh(corners, triangles, points, found, np.empty_like(points))
    return others[found]
