# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads all of a mesh that its materials can ask for, so that a bake renders as it does."""

import dataclasses
from typing import Any

import numpy as np
from bpy.types import Context, Object
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import Indices, linear_from_srgb

from ..base import points, temporary
from ..base.arrays import corner_vertices, integers, read_array, triangle_table
from ..base.matrices import linear_of
from ..materials.attributes import KINDS, Attribute, Shading
from ..materials.base_colors import materials_of
from ..materials.textures import rendered_uv_layer
from . import procedural

_BUILT_IN = ("position", "material_index", "sharp_face", "custom_normal")


def read(context: Context, source: Object) -> Shading:
    """Its triangles are those of `read_mesh`."""
    undeformed = procedural.undeformed(context, source)
    depsgraph = context.evaluated_depsgraph_get()
    linear = linear_of(source.evaluated_get(depsgraph))
    with temporary.mesh_of(source, depsgraph) as mesh:
        attributes = {
            each.name: Attribute(
                each.data_type, each.domain, read_array(each.data, *KINDS[each.data_type])
            )
            for each in mesh.attributes
            if each.data_type in KINDS
            and each.domain != "EDGE"
            and not each.name.startswith(".")
            and each.name not in _BUILT_IN
        }
        materials, slots = materials_of(source, mesh), np.zeros((len(mesh.polygons), 1), np.int32)
        if "material_index" in mesh.attributes:
            slots[:, 0] = integers(mesh.attributes["material_index"].data, "value")
        attributes["material_index"] = Attribute("INT", "FACE", slots.clip(0, len(materials) - 1))
        if undeformed is not None and len(undeformed) == len(mesh.vertices):
            attributes[points.GENERATED] = Attribute("FLOAT_VECTOR", "POINT", undeformed)
        loops, starts = triangle_table(mesh, "loops"), integers(mesh.polygons, "loop_start")
        sizes, layer = np.diff(starts, append=len(mesh.loops)), rendered_uv_layer(mesh)
        colors = mesh.color_attributes.default_color_name
        return Shading(
            loops[:, ::-1] if np.linalg.det(linear) < 0 else loops,
            corner_vertices(mesh),
            np.arange(len(starts), dtype=np.int32).repeat(sizes),
            attributes,
            [each and (each.name, each.library and each.library.filepath) for each in materials],
            layer and layer.name,
            colors if colors in attributes else None,
            mesh.normals_domain == "FACE",
            linear,
            np.array([source.data.texspace_location, source.data.texspace_size], np.float32),
        )


def of_smoothed(cage: Shading, surface: ss.Mesh, slots: Indices) -> Shading:
    """For the subdivision surface of a source that is its own cage. `slots` maps its materials."""
    assert surface.face_materials is not None
    rows = np.arange(surface.faces.size, dtype=np.int32)
    attributes = {"material_index": Attribute("INT", "FACE", slots[surface.face_materials, None])}

    def by_corner(values: NDArray[Any]) -> NDArray[Any]:
        return (values if values.ndim == 3 else values[surface.faces]).reshape(len(rows), -1)

    if cage.uv_map and surface.uvs is not None:
        attributes[cage.uv_map] = Attribute("FLOAT2", "CORNER", by_corner(surface.uvs))
    if cage.color_map and surface.colors is not None:
        colors = np.ones((len(rows), 4), np.float32)
        colors[:, :3] = linear_from_srgb(by_corner(surface.colors) / 255)
        attributes[cage.color_map] = Attribute("FLOAT_COLOR", "CORNER", colors)
    return dataclasses.replace(
        cage,
        loops=rows.reshape(-1, 3),
        vertices=surface.faces.ravel(),
        polygons=rows // 3,
        attributes=attributes,
        is_flat=False,
    )
