# SPDX-License-Identifier: GPL-3.0-or-later
"""Surfels, and the blocks' matrices, as meshes of bare vertices with attributes."""

from typing import Any

import numpy as np
from bpy.types import Mesh
from numpy.typing import NDArray

import structsurfel as ss

NORMAL, RADIUS, BLOCK = "surfel_normal", "surfel_radius", "surfel_block"
RGB = "surfel_rgb"
"""sRGB bytes as red + 256 green + 65536 blue, in a float, a quarter the size of a colour."""
COLOR = "surfel_color"
"""On the discs, for materials."""
COLUMNS = ("axis_x", "axis_y", "axis_z", "position")
"""Of a block's matrix."""
STAMP = "structsurfel_stamp"
"""A custom property of a mesh, which differs whenever its vertices do."""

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


def of_matrices(transforms: NDArray[Any]) -> Attributes:
    return {name: transforms[:, :3, i].astype(np.float32) for i, name in enumerate(COLUMNS)}


def packed(colors: NDArray[np.uint8]) -> NDArray[np.float32]:
    # Overlapping words, each with the next colour's red on top, are far quicker than columns.
    result = np.empty(len(colors), np.float32)
    words: NDArray[np.int32] = np.ndarray(len(colors[1:]), "<i4", colors, strides=(3,))
    np.bitwise_and(words, 0xFFFFFF, out=result[:-1], casting="unsafe")
    result[-1:] = colors[-1:] @ (1, 256, 65536)
    return result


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
