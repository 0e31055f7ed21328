# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a source's shape for painting, and gives it UVs that can be painted on."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Mesh, Object
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import tells_places_apart

from ..base import temporary
from ..base.arrays import corner_vertices, integers, positions_of, read_array, triangle_table
from ..base.matrices import linear_of
from ..materials.textures import rendered_uv_layer

OWN_UV_MAP = "Structsurfel"
_MOST_UV_MAPS = 8
_SEAM_MARGIN = 0.006


def uv_layer(source: Object, mesh: Mesh) -> Any:
    """The UV map of both maps, or None."""
    if name := source.structsurfel.uv_map:
        return mesh.uv_layers.get(name)
    return rendered_uv_layer(mesh)


def face_values(mesh: Mesh, name: str, kind: type) -> NDArray[Any]:
    """A face attribute for each triangle. Blender leaves out those that are zero throughout."""
    attribute = mesh.attributes.get(name)
    if attribute is None:
        return np.zeros(len(mesh.loop_triangles), kind)
    faces = integers(mesh.loop_triangle_polygons, "value")
    return np.asarray(read_array(attribute.data, "value", 1, kind)[faces, 0])


def shape(source: Object, mesh: Mesh) -> ss.Mesh:
    """The mesh with the source's rotation and scale applied, but not its location."""
    if not mesh.polygons:
        raise ss.InputError(f'"{source.name}" has no faces to paint')
    corners, layer = triangle_table(mesh, "loops"), uv_layer(source, mesh)
    linear = linear_of(source)
    return ss.Mesh(
        positions_of(mesh) @ linear.T,
        corner_vertices(mesh)[corners],
        uvs=layer and read_array(layer.uv, "vector", 2)[corners],
    )


def evaluated(context: Context, source: Object) -> AbstractContextManager[Mesh]:
    return temporary.mesh_of(source, context.evaluated_depsgraph_get(), all_layers=True)


def evaluated_shape(context: Context, source: Object) -> ss.Mesh:
    with evaluated(context, source) as mesh:
        return shape(source, mesh)


@contextmanager
def temporary_object(context: Context, mesh: Mesh) -> Iterator[Object]:
    """Puts the mesh in the scene as an object, and removes both afterwards."""
    thing = bpy.data.objects.new("Structsurfel", mesh)
    context.scene.collection.objects.link(thing)
    try:
        yield thing
    finally:
        bpy.data.objects.remove(thing)
        bpy.data.meshes.remove(mesh)


def require_uvs(source: Object) -> None:
    if uv_layer(source, source.data) is None:
        name = source.structsurfel.uv_map
        missing = f'no UV map "{name}"' if name else "no UV map"
        raise ss.InputError(f'"{source.name}" has {missing} for its maps; choose one under Maps')


def ensure_uvs(context: Context, source: Object) -> bool:
    """Unwraps a mesh whose UVs cannot be painted on, and says whether it did. Needs Object Mode."""
    if tells_places_apart(shape(source, source.data)):
        return False
    set_own_uvs(source, _unwrapped(context, source))
    return True


@contextmanager
def trial_uvs(context: Context, source: Object) -> Iterator[bool]:
    """`ensure_uvs`, taken back after an error, since the old maps lie on the old UVs."""
    name, own = source.structsurfel.uv_map, source.data.uv_layers.get(OWN_UV_MAP)
    former = None if own is None else read_array(own.uv, "vector", 2)
    is_new = ensure_uvs(context, source)
    try:
        yield is_new
    except Exception:
        if is_new and former is None:
            source.data.uv_layers.remove(source.data.uv_layers[OWN_UV_MAP])
        elif is_new and former is not None:
            set_own_uvs(source, former)
        source.structsurfel.uv_map = name
        raise


def set_own_uvs(source: Object, uvs: NDArray[Any]) -> None:
    """Writes a UV for each corner to our own UV map. The active and the render UV map stay."""
    layers = source.data.uv_layers
    if OWN_UV_MAP not in layers:
        if len(layers) >= _MOST_UV_MAPS:
            raise ss.InputError(f'"{source.name}" has no room for a UV map to paint on; remove one')
        active = layers.active_index
        layers.new(name=OWN_UV_MAP, do_init=False)
        layers.active_index = max(active, 0)
    layers[OWN_UV_MAP].uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    source.data.update()
    source.structsurfel.uv_map = OWN_UV_MAP


def _unwrapped(context: Context, source: Object) -> NDArray[np.float32]:
    """Smart UV Project, on a copy, which leaves the artist's selection and hidden faces alone."""
    layer, mesh = context.view_layer, source.data.copy()
    active, selected = layer.objects.active, list(layer.objects.selected)
    mesh.materials.clear()
    while mesh.uv_layers:
        mesh.uv_layers.remove(mesh.uv_layers[0])
    with temporary_object(context, mesh) as copy:
        try:
            for thing in selected:
                thing.select_set(False)
            if context.area and context.area.type == "VIEW_3D" and context.space_data.local_view:
                layer.update()
                copy.local_view_set(context.space_data, True)
            copy.shape_key_clear()
            mesh.transform(source.matrix_world.to_3x3().to_4x4())
            layer.objects.active = copy
            bpy.ops.object.mode_set(mode="EDIT")
            bpy.ops.mesh.reveal()
            bpy.ops.mesh.select_all(action="SELECT")
            bpy.ops.uv.smart_project(
                margin_method="FRACTION", island_margin=_SEAM_MARGIN, scale_to_bounds=True
            )
        finally:
            bpy.ops.object.mode_set(mode="OBJECT")
            layer.objects.active = active
            for thing in selected:
                thing.select_set(True)
        return read_array(mesh.uv_layers[0].uv, "vector", 2)
