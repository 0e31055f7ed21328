"""Reads the vertices of an OBJ file as a point cloud."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Floats
from structsurfel._io.captures import as_points
from structsurfel._sources.points import Points

from .colors import vertex_colors
from .geometry import Geometry, read_geometry


def has_surface(file: BinaryIO) -> bool:
    return _core.obj_has_surface(file.read())


def read_obj_points(file: BinaryIO, path: Path) -> Points:
    geometry = read_geometry(file.read())
    colors = vertex_colors(geometry, path)
    points = as_points(path, geometry.vertices, _normals(geometry), colors, {}, None)
    if geometry.is_face.any():
        points._unread += ("the mesh's faces",)
    return points


def _normals(geometry: Geometry) -> Floats | None:
    """Those that the corners name, if they agree at each vertex; or else one for each, in order."""
    count, is_named = len(geometry.vertices), geometry.corner_normals > 0
    if not is_named.any():
        return geometry.normals[1:].copy() if len(geometry.normals) == count + 1 else None
    vertices = geometry.corners[is_named]
    named = geometry.normals.take(geometry.corner_normals[is_named], axis=0)
    normals = np.zeros((count, 3), np.float32)
    normals[vertices] = named
    return normals if np.array_equal(normals.take(vertices, axis=0), named) else None
