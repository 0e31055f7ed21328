# SPDX-License-Identifier: GPL-3.0-or-later
"""Surfels as a mesh of bare vertices, with their other properties as attributes."""

import numpy as np
from bpy.types import Mesh

import structsurfel as ss
from structsurfel._colors import linear_from_srgb

NORMAL, RADIUS, COLOR = "surfel_normal", "surfel_radius", "surfel_color"
STAMP = "structsurfel_stamp"
"""A custom property of the mesh, which differs whenever its surfels do."""

HEXAGON_RADIUS = 1.1
"""Of the hexagon that is drawn for a disc of radius 1, with the same area."""

_LINEAR = linear_from_srgb(np.arange(256) / 255).astype(np.float32)


def write(mesh: Mesh, surfels: ss.Surfels, stamp: str, rows: slice = slice(None)) -> None:
    count = len(surfels.positions[rows])
    if len(mesh.vertices) != count:
        mesh.clear_geometry()
        mesh.vertices.add(count)
    # Blender takes float colours forty times as fast as bytes.
    colors = np.ones((count, 4), np.float32)
    colors[:, :3] = _LINEAR[surfels.colors[rows]]
    for name, kind, field, values in (
        ("position", "FLOAT_VECTOR", "vector", surfels.positions[rows]),
        (NORMAL, "FLOAT_VECTOR", "vector", surfels.normals[rows]),
        (RADIUS, "FLOAT", "value", surfels.radii[rows]),
        (COLOR, "FLOAT_COLOR", "color", colors),
    ):
        if count:
            attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")
            attribute.data.foreach_set(field, values.ravel())
    mesh[STAMP] = stamp
    mesh.update()
