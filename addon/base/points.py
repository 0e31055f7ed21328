# SPDX-License-Identifier: GPL-3.0-or-later
"""Surfels, and the blocks' matrices, as meshes of bare vertices with attributes."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import Allocate, Bytes, Doubles, Floats, Indices, is_gaussian

from .arrays import read_array

NORMAL, RADIUS, BLOCK = "surfel_normal", "surfel_radius", "surfel_block"
RGB = "surfel_rgb"
"""sRGB bytes as red + 256 green + 65536 blue, in a float, a quarter the size of a colour."""
COLOR = "surfel_color"
"""The linear colour, stored on the disc geometry for materials to read."""
OPACITY, SCALES, ROTATION = "surfel_opacity", "surfel_scales", "surfel_rotation"
HARMONICS = tuple(f"surfel_harmonic_{term}" for term in range(16))
"""Gaussians have these four in place of a normal and RGB."""
CONTRAST = "surfel_contrast"
"""Of lit Gaussians: 0 where their neighbours have their colour, and up to 1."""
OFFSET = "surfel_offset"
"""The position on a Gaussian's billboard, in sigmas from its centre, for materials to read.

Of a cloud's triangles, the way from each vertex's surfel to it.
"""
HAS_NATIVE_SPLATS = hasattr(bpy.types, "GeometryNodePointsSetType")
HAS_FREE_NORMALS = hasattr(bpy.types, "GeometryNodeSetMeshNormal")
ROW, FACE_BLOCK = "surfel_row", "surfel_face_block"
"""Of a bake's triangles: a soft point's among those that are carried, and a face's block or -1."""
OBJECT, GENERATED = "surfel_object", "surfel_generated"
"""Their texture coordinates of those names, at rest."""
REST_NORMAL, ISLAND = "surfel_rest_normal", "surfel_island"
"""Their normal in the source's own space, and a random number for each of its loose parts."""
NORMAL_MAP = ("normal_x", "normal_y", "normal_z")
"""The columns of the matrix for the normals at a carried point."""
LINEAR = "structsurfel_linear"
"""A custom property of the triangles: the matrix from their space to the model's."""
COLUMNS = ("axis_x", "axis_y", "axis_z", "position")
"""The attributes that hold the columns of a block's matrix."""
STAMP = "structsurfel_stamp"
"""A custom property of a mesh, which differs whenever its vertices do."""
TERMS = "structsurfel_terms"
"""A custom property of a hard mesh of Gaussians: how many harmonics each has."""
IS_LIT = "structsurfel_is_lit"
"""One of such a mesh that has normals, as long as their neighbourhoods are wide."""
RELIGHT = "structsurfel_relight"
"""One of its surface: the share of the light that comes from the scene."""
COUNT = "structsurfel_count"
"""A custom property of a mesh with spare vertices: how many come before those."""

MARKERS = 10_000
"""So many points of a model are enough to select it by."""
_CHEAP_COUNT = 65_000
_GROWTH = 1.125
_SAMPLE = 4096
_WIDE_KINDS = {3: ("FLOAT_VECTOR", "vector"), 4: ("QUATERNION", "value")}
HEXAGON_RADIUS = 1.1
"""The circumradius of a hexagon with the area of the unit disc."""

Attributes = dict[str, NDArray[Any]]


def of_surfels(surfels: ss.Surfels, rows: slice = slice(None)) -> Attributes:
    if is_gaussian(surfels):
        own, terms = surfels.attributes, surfels.attributes["harmonics"][rows].swapaxes(0, 1)
        return {
            "position": surfels.positions[rows],
            RADIUS: marker_radii(surfels)[rows],
            OPACITY: own["opacity"][rows],
            SCALES: own["scales"][rows],
            ROTATION: own["rotations"][rows],
            **dict(zip(HARMONICS, terms, strict=False)),
        }
    return {
        "position": surfels.positions[rows],
        NORMAL: surfels.normals[rows],
        RADIUS: surfels.radii[rows],
        RGB: packed(np.ascontiguousarray(surfels.colors[rows])),
    }


def marker_radii(surfels: ss.Surfels) -> Floats:
    """Radii of the points by which Blender selects a model, small enough to hide inside it."""
    if not is_gaussian(surfels):
        return surfels.radii
    return np.minimum(surfels.radii, usual_radius(surfels)) * (surfels.attributes["opacity"] > 0.5)


def usual_radius(surfels: ss.Surfels) -> float:
    return float(np.median(surfels.radii[:: len(surfels) // _SAMPLE + 1])) if len(surfels) else 0


def terms_of(hard: Mesh) -> int:
    """How many harmonics its model's Gaussians have, or 0 for discs."""
    return int(hard.get(TERMS, 0))


def of_matrices(transforms: NDArray[Any]) -> Attributes:
    return {name: transforms[:, :3, i].astype(np.float32) for i, name in enumerate(COLUMNS)}


def matrices(mesh: Mesh) -> Floats:
    """(B, 4, 4) the matrices that `of_matrices` stored in the mesh."""
    transforms = np.tile(np.eye(4, dtype=np.float32), (len(mesh.vertices), 1, 1))
    for column, name in enumerate(COLUMNS):
        transforms[:, :3, column] = read_array(mesh.attributes[name].data, "vector", 3)
    return transforms


def linear_of(triangles: Mesh) -> Doubles:
    return np.reshape(triangles[LINEAR], (3, 3))


def packed(colors: NDArray[np.uint8], out: Floats | None = None) -> Floats:
    # Overlapping words, each with the next colour's red on top, are far quicker than columns.
    result = np.empty(len(colors), np.float32) if out is None else out
    words: NDArray[np.int32] = np.ndarray(len(colors[1:]), "<i4", colors, strides=(3,))
    np.bitwise_and(words, 0xFFFFFF, out=result[:-1], casting="unsafe")
    result[-1:] = colors[-1:] @ (1, 256, 65536)
    return result


def unpacked(words: NDArray[Any]) -> Bytes:
    return np.ascontiguousarray(words.astype("<i4").view(np.uint8).reshape(-1, 4)[:, :3])


class PoseWriter:
    """Writes surfels whose count varies, into a mesh with spare vertices of negative radius.

    New memory costs more than the pose does, and Blender takes some whenever a count changes.
    """

    def __init__(self) -> None:
        self._floats, self._colors = np.empty(0, np.float32), np.empty((0, 3), np.uint8)

    def write(
        self,
        mesh: Mesh,
        pose: Callable[[Allocate], ss.Surfels],
        stamp: str,
        radius_scale: float = 1,
    ) -> None:
        """`pose` puts the surfels straight into arrays of the mesh's size."""
        whole: Attributes = {}

        def allocate(count: int) -> tuple[Floats, Floats, Floats, Bytes]:
            size = _capacity(mesh, count)
            if len(self._colors) < size:
                self._floats, self._colors = np.empty(8 * size, "f"), np.empty((size, 3), "B")
            whole["position"], whole[NORMAL] = self._floats[: 6 * size].reshape(2, size, 3)
            whole[RADIUS], whole[RGB] = self._floats[6 * size : 8 * size].reshape(2, size)
            positions, normals, radii, _ = (values[:count] for values in whole.values())
            return positions, normals, radii, self._colors[:count]

        surfels = pose(allocate)
        count = len(surfels)
        packed(surfels.colors, whole[RGB][:count])
        if radius_scale != 1:
            whole[RADIUS][:count] *= radius_scale
        for values, spare in zip(whole.values(), (surfels.positions[:1], 0, -1, 0), strict=True):
            values[count:] = spare
        write(mesh, whole, stamp)
        mesh[COUNT] = count

    def write_gaussians(self, mesh: Mesh, attributes: Attributes, stamp: str) -> None:
        """As `write`, but the spare vertices get an opacity of zero."""
        count = len(attributes["position"])
        size = _capacity(mesh, count)
        if len(self._floats) < 4 * size:
            self._floats, self._colors = np.empty(8 * size, "f"), np.empty((size, 3), "B")
        _resize(mesh, size)
        for name, values in attributes.items() if count else ():
            padded = self._floats[: size * values[0].size].reshape(size, *values.shape[1:])
            padded[:count], padded[count:] = values, 0 if values.ndim == 1 else values[0]
            _write_attribute(mesh, name, padded)
        mesh[COUNT] = count
        _finish(mesh, stamp)


def _capacity(mesh: Mesh, count: int) -> int:
    size = len(mesh.vertices)
    return size if count <= size <= count * _GROWTH**3 else int(count * _GROWTH)


def write(mesh: Mesh, attributes: Attributes, stamp: str = "") -> None:
    """Arrays are float32 or int32, which Blender copies in bulk."""
    _resize(mesh, len(attributes["position"]))
    for name, values in attributes.items() if len(mesh.vertices) else ():
        _write_attribute(mesh, name, values)
    _finish(mesh, stamp)


def write_markers(mesh: Mesh, surfels: ss.Surfels, stamp: str) -> None:
    """A sample of many, since they serve only for Blender to select and frame a model."""
    rows = slice(None, None, len(surfels) // MARKERS if len(surfels) > _CHEAP_COUNT else 1)
    mesh[COUNT] = len(surfels.radii[rows])
    write(mesh, of_surfels(surfels, rows), stamp)


def write_triangles(mesh: Mesh, positions: NDArray[Any], faces: Indices) -> None:
    """Fills an empty mesh with smooth faces."""
    mesh.vertices.add(len(positions))
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    _write_attribute(mesh, "position", positions.astype(np.float32, copy=False))
    mesh.attributes[".corner_vert"].data.foreach_set("value", faces.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)


def _resize(mesh: Mesh, count: int) -> None:
    if len(mesh.vertices) != count:
        mesh.clear_geometry()
        mesh.vertices.add(count)


def _write_attribute(mesh: Mesh, name: str, values: NDArray[Any]) -> None:
    scalar = "FLOAT" if values.dtype == np.float32 else "INT"
    kind, field = _WIDE_KINDS[values.shape[1]] if values.ndim > 1 else (scalar, "value")
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")
    attribute.data.foreach_set(field, values.ravel())


def _finish(mesh: Mesh, stamp: str) -> None:
    mesh[STAMP] = stamp
    mesh.update_tag()
