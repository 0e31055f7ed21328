# SPDX-License-Identifier: GPL-3.0-or-later
"""Surfels, and the blocks' matrices, as meshes of bare vertices with attributes."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import Allocate, Bytes, Floats, is_gaussian

from .arrays import read_array

NORMAL, RADIUS, BLOCK = "surfel_normal", "surfel_radius", "surfel_block"
RGB = "surfel_rgb"
"""sRGB bytes as red + 256 green + 65536 blue, in a float, a quarter the size of a colour."""
COLOR = "surfel_color"
"""On the discs, for materials."""
OPACITY, SCALES, ROTATION = "surfel_opacity", "surfel_scales", "surfel_rotation"
HARMONICS = tuple(f"surfel_harmonic_{term}" for term in range(16))
"""These four are of Gaussians, which have no normal or RGB."""
OFFSET = "surfel_offset"
"""On a Gaussian's square, for materials: how far from its middle, in sigmas."""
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
_SAMPLE = 4096
_WIDE_KINDS = {3: ("FLOAT_VECTOR", "vector"), 4: ("QUATERNION", "value")}
HEXAGON_RADIUS = 1.1
"""Of the hexagon that is drawn for a disc of radius 1, with the same area."""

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
        RGB: packed(surfels.colors[rows]),
    }


def marker_radii(surfels: ss.Surfels) -> Floats:
    """For the points that stand for a model. Only a small one in a dense Gaussian stays hidden."""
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
            room = _room(mesh, count)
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

    def write_gaussians(self, mesh: Mesh, surfels: ss.Surfels, stamp: str) -> None:
        """The spare ones have no opacity."""
        count, room = len(surfels), _room(mesh, len(surfels))
        if len(self._floats) < 4 * room:
            self._floats, self._colors = np.empty(8 * room, "f"), np.empty((room, 3), "B")
        _resize(mesh, room)
        for name, values in of_surfels(surfels).items() if count else ():
            padded = self._floats[: room * values[0].size].reshape(room, *values.shape[1:])
            padded[:count], padded[count:] = values, 0 if values.ndim == 1 else values[0]
            _write_attribute(mesh, name, padded)
        mesh[COUNT] = count
        _finish(mesh, stamp)


def _room(mesh: Mesh, count: int) -> int:
    room = len(mesh.vertices)
    return room if count <= room <= count * _ROOM**3 else int(count * _ROOM)


def write(mesh: Mesh, attributes: Attributes, stamp: str = "") -> None:
    """Arrays are float32 or int32, which Blender copies in bulk."""
    _resize(mesh, len(attributes["position"]))
    for name, values in attributes.items() if len(mesh.vertices) else ():
        _write_attribute(mesh, name, values)
    _finish(mesh, stamp)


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
