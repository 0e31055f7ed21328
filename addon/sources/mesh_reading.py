# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a Blender object and its images as the input of a bake."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Mesh, Object
from numpy.typing import NDArray

import structsurfel as ss

from ..base import temporary
from ..base.arrays import (
    corner_vertices,
    integers,
    positions_of,
    read_array,
    triangle_table,
)
from ..base.matrices import linear_of
from ..base.tiles import read_pixels
from ..materials.base_colors import materials_of
from ..materials.emission import shown_colors
from ..materials.textures import rendered_uv_layer
from ..materials.transparency import opacity_of
from .material_reading import read_material


@dataclass(frozen=True)
class Appearance:
    """A mesh's UVs and colours for each corner, and its material for each face."""

    uvs: NDArray[np.float32] | None
    colors: NDArray[np.float32] | None
    materials: list[ss.Material]
    slots: NDArray[np.int32]
    """Blender's index for each material."""
    face_materials: NDArray[Any]
    warnings: list[str]

    def of(self, corners: NDArray[np.int32], faces: NDArray[np.int32]) -> dict[str, Any]:
        """Keyword arguments for `ss.Mesh`, for these corners and faces."""
        return {
            "uvs": None if self.uvs is None else self.uvs[corners],
            "colors": None if self.colors is None else self.colors[corners],
            "materials": self.materials,
            "face_materials": self.face_materials[faces],
        }


def read_mesh(
    source: Object, depsgraph: Depsgraph, *, is_painted: bool = True
) -> tuple[ss.Mesh, list[str]]:
    """The object with its modifiers, rotation and scale, and warnings about its materials.

    Its location is left out, which would cost a far object its precision.
    """
    linear = linear_of(source.evaluated_get(depsgraph))
    with temporary.mesh_of(source, depsgraph) as mesh:
        if not mesh.polygons:
            raise ss.InputError(f'"{source.name}" has no faces to bake')
        return _convert(source, mesh, linear, baked_uv_layer(source, mesh, is_painted=is_painted))


def baked_uv_layer(source: Object, mesh: Mesh, *, is_painted: bool) -> Any:
    """The UV map that the bake reads. Only a painted mesh must have one."""
    if is_painted and mesh.uv_layers.active is None:
        raise ss.InputError(
            f'"{source.name}" has no UV map; unwrap it in Edit Mode with UV > Unwrap'
        )
    name = source.structsurfel.uv_map if is_painted else ""
    if name and name not in mesh.uv_layers:
        raise ss.InputError(f'"{source.name}" has no UV map "{name}" any more; choose another')
    return mesh.uv_layers[name] if name else rendered_uv_layer(mesh)


def _convert(
    source: Object, mesh: Mesh, linear: NDArray[np.float64], uv_layer: Any
) -> tuple[ss.Mesh, list[str]]:
    name = source.name
    corners = triangle_table(mesh, "loops")
    # The cofactors turn normals as the inverse would, and exist for a flattened object too.
    cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
    if not cofactors.any():
        raise ss.InputError(f'"{name}" has a scale of zero; clear it with Alt-S')
    if np.linalg.det(linear) < 0:
        corners, cofactors = corners[:, ::-1], -cofactors
    normals = read_array(mesh.corner_normals, "vector", 3) @ cofactors.T
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(np.finfo(float).tiny)
    appearance = read_appearance(source, mesh, uv_layer)
    converted = ss.Mesh(
        positions_of(mesh) @ linear.T,
        corner_vertices(mesh)[corners],
        normals=normals[corners],
        **appearance.of(corners, integers(mesh.loop_triangle_polygons, "value")),
    )
    return converted, appearance.warnings


def read_appearance(source: Object, mesh: Mesh, uv_layer: Any) -> Appearance:
    slots = materials_of(source, mesh)
    chosen: NDArray[Any] = np.zeros(len(mesh.polygons), np.int32)
    if "material_index" in mesh.attributes:
        chosen = integers(mesh.attributes["material_index"].data, "value")
    used, chosen = np.unique(chosen.clip(0, len(slots) - 1), return_inverse=True)
    materials, colors, warnings = [], None, list[str]()
    uv_map, read = uv_layer and uv_layer.name, functools.cache(read_pixels)
    shown = shown_colors(slots, mesh, uv_map)
    for index, slot in enumerate(used):
        color = shown[slot]
        warnings += color.warnings
        materials.append(read_material(color, opacity_of(slots[slot], mesh, uv_map), read))
        if color.attribute is not None:
            layer = mesh.color_attributes[color.attribute]
            painted = read_array(layer.data, "color_srgb", 4).clip(0, 1)
            if layer.domain != "CORNER":
                painted = painted[corner_vertices(mesh)]
            sizes = np.diff(integers(mesh.polygons, "loop_start"), append=len(painted))
            is_own = (chosen == index).repeat(sizes)[:, None]
            colors = np.where(is_own, painted, np.float32(1) if colors is None else colors)
    uvs = uv_layer and read_array(uv_layer.uv, "vector", 2)
    return Appearance(uvs, colors, materials, used, chosen, warnings)
