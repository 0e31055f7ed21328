"""Queries on triangles and polygons that several layers make."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel import _core

from .arrays import Floats, Indices, floats, indices


def nearest_on_mesh(
    points: ArrayLike, vertices: ArrayLike, triangles: ArrayLike, *, along_normals: bool = False
) -> tuple[Indices, Floats]:
    """The three vertices round the place that is nearest to each point, and their weights.

    `along_normals` moves that place to where the smooth normal passes through the point.
    """
    points, vertices = floats(points, "points", (None, 3)), floats(vertices, "vertices", (None, 3))
    triangles = indices(triangles, "triangles", 0, len(vertices), (None, 3))
    found, weights = np.empty(len(points), np.int32), np.empty((len(points), 3), np.float32)
    _core.nearest_on_mesh(vertices, triangles, points, found, weights, along_normals)
    return triangles[found], weights


def following_corners(starts: Indices) -> NDArray[np.intp]:
    following = np.arange(1, starts[-1] + 1)
    following[starts[1:] - 1] = starts[:-1]
    return following
