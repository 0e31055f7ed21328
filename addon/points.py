# SPDX-License-Identifier: GPL-3.0-or-later
"""Surfels, and the blocks' matrices, as meshes of bare vertices with attributes."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._arrays import Bytes, Floats
from structsurfel._pool import Allocate

from .source import read_array

NORMAL, RADIUS, BLOCK = "surfel_normal", "surfel_radius", "surfel_block"
RGB = "surfel_rgb"
"""sRGB bytes as red + 256 green + 65536 blue, in a float, a quarter the size of a colour."""
COLOR = "surfel_color"
"""On the discs, for materials."""
OPACITY, SCALES, ROTATION = "surfel_opacity", "surfel_scales", "surfel_rotation"
HARMONICS = tuple(f"surfel_harmonic_{term}" for term in range(16))
"""These four are of Gaussians, which have no normal or RGB."""
HAS_NATIVE_SPLATS = hasattr(bpy.types, "GeometryNodePointsSetType")
COLUMNS = ("axis_x", "axis_y", "axis_z", "position")
"""Of a block's matrix."""
STAMP = "structsurfel_stamp"
"""A custom property of a mesh, which differs whenever its vertices do."""
TERMS = "structsurfel_terms"
"""A custom property of a hard mesh of Gaussians: how many harmonics each has."""
COUNT = "structsurfel_count"
"""A custom property of a mesh with spare vertices: how many come before those."""

_ROOM = 1.125
HEXAGON_RADIUS = 1.1
"""Of the hexagon that is drawn for a disc of radius 1, with the same area."""

Attributes = dict[str, NDArray[Any]]


def of_surfels(surfels: ss.Surfels, rows: slice = slice(None)) -> Attributes:
    return {
        "position": surfels.positions[rows],
        NORMAL: surfels.normals[rows],
        RADIUS: surfels.radii[rows],
        RGB: packed(surfels.colors[rows]),
    }


def holds_gaussians(mesh: Mesh) -> bool:
    return TERMS in mesh


def of_matrices(transforms: NDArray[Any]) -> Attributes:
    return {name: transforms[:, :3, i].astype(np.float32) for i, name in enumerate(COLUMNS)}


def matrices(mesh: Mesh) -> Floats:
    """(B, 4, 4) what `of_matrices` put there."""
    transforms = np.tile(np.eye(4, dtype=np.float32), (len(mesh.vertices), 1, 1))
    for column, name in enumerate(COLUMNS):
        transforms[:, :3, column] = read_array(mesh.attributes[name].data, "vector", 3)
    return transforms


def packed(colors: NDArray[np.uint8], out: Floats | None = None) -> Floats:
    # Overlapping words, each with the next colour's red on top, are far quicker than columns.
    result = np.empty(len(colors), np.float32) if out is None else out
    words: NDArray[np.int32] = np.ndarray(len(colors[1:]), "<i4", colors, strides=(3,))
    np.bitwise_and(words, 0xFFFFFF, out=result[:-1], casting="unsafe")
    result[-1:] = colors[-1:] @ (1, 256, 65536)
    return result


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
            room = len(mesh.vertices)
            if not count <= room <= count * _ROOM**3:
                room = int(count * _ROOM)
            if len(self._colors) < room:
                self._floats, self._colors = np.empty(8 * room, "f"), np.empty((room, 3), "B")
            whole["position"], whole[NORMAL] = self._floats[: 6 * room].reshape(2, room, 3)
            whole[RADIUS], whole[RGB] = self._floats[6 * room : 8 * room].reshape(2, room)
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


def write(mesh: Mesh, attributes: Attributes, stamp: str = "") -> None:
    """Arrays are float32 or int32, which Blender copies in bulk."""
    count = len(attributes["position"])
    if len(mesh.vertices) != count:
        mesh.clear_geometry()
        mesh.vertices.add(count)
    for name, values in attributes.items() if count else ():
        scalar = "FLOAT" if values.dtype == np.float32 else "INT"
        kind, field = (scalar, "value") if values.ndim == 1 else ("FLOAT_VECTOR", "vector")
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")
        attribute.data.foreach_set(field, values.ravel())
    mesh[STAMP] = stamp
    mesh.update_tag()
