# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws the two maps over a source, so that no material has to change."""

from functools import cache
from pathlib import Path
from typing import Any

import gpu
import numpy as np
from bpy.types import Context, Image, Material, Object
from mathutils import Matrix, Vector

from ..base import temporary
from ..base.arrays import corner_vertices, positions_of, read_array, triangle_table
from ..materials.textures import rendered_uv_layer
from . import fingerprints, maps, meshes

_VERTEX_SOURCE = """
void main() {
    map_uv = uvs.xy;
    texture_uv = uvs.zw;
    facing = normal;
    gl_Position = to_clip * vec4(position, 1.0);
}
"""


@cache
def _shader() -> Any:
    passed = gpu.types.GPUStageInterfaceInfo("structsurfel_paint")
    passed.smooth("VEC2", "map_uv")
    passed.smooth("VEC2", "texture_uv")
    passed.smooth("VEC3", "facing")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "to_clip")
    info.push_constant("VEC3", "light_direction")
    info.push_constant("FLOAT", "opacity")
    for slot, name in enumerate(("base_color", *maps.KINDS)):
        info.sampler(slot, "FLOAT_2D", name)
    for kind in maps.KINDS:
        info.push_constant("BOOL", f"{kind}_is_data")
    info.vertex_in(0, "VEC3", "position")
    info.vertex_in(1, "VEC3", "normal")
    info.vertex_in(2, "VEC4", "uvs")
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "color")
    info.vertex_source(_VERTEX_SOURCE)
    info.fragment_source(Path(__file__).with_name("paint.glsl").read_text())
    return gpu.shader.create_from_info(info)


def upload(context: Context, source: Object) -> dict[int, Any]:
    """The source's triangles for each material slot."""
    with temporary.mesh_of(source, context.evaluated_depsgraph_get()) as mesh:
        layer = meshes.uv_layer(source, mesh)
        if layer is None or not mesh.polygons:
            return {}
        rendered = rendered_uv_layer(mesh)
        positions = positions_of(mesh)
        arrays = {
            "position": positions[corner_vertices(mesh)],
            "normal": read_array(mesh.corner_normals, "vector", 3),
            "uvs": np.hstack([read_array(uvs.uv, "vector", 2) for uvs in (layer, rendered)]),
        }
        corners = triangle_table(mesh, "loops")
        slots = meshes.face_values(mesh, "material_index", np.int32)
        if source.mode == "EDIT" or _is_masked(source):
            is_shown = ~meshes.face_values(mesh, ".hide_poly", np.bool_)
            corners, slots = corners[is_shown], slots[is_shown]
    layout = gpu.types.GPUVertFormat()
    for name, values in arrays.items():
        layout.attr_add(id=name, comp_type="F32", len=values.shape[1], fetch_mode="FLOAT")
    buffer = gpu.types.GPUVertBuf(layout, len(arrays["uvs"]))
    for name, values in arrays.items():
        buffer.attr_fill(name, values)
    return {
        int(slot): gpu.types.GPUBatch(
            type="TRIS",
            buf=buffer,
            elem=gpu.types.GPUIndexBuf(type="TRIS", seq=corners[slots == slot]),
        )
        for slot in np.unique(slots)
    }


def _is_masked(source: Object) -> bool:
    return bool(source.mode == "TEXTURE_PAINT" and source.data.use_paint_mask)


def _base_image(material: Material | None) -> Image | None:
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    feeds = [node.inputs["Base Color"] for node in nodes if "Base Color" in node.inputs]
    seen = set()
    for socket in feeds:
        for node in (link.from_node for link in socket.links):
            if node.type == "TEX_IMAGE":
                return node.image
            if node not in seen:
                seen.add(node)
                feeds.extend(node.inputs)
    return None


@cache
def _white() -> Any:
    return gpu.types.GPUTexture(
        (1, 1), data=gpu.types.Buffer("FLOAT", 4, (1, 1, 1, 1)), format="RGBA16F"
    )


def _texture(image: Image | None) -> Any:
    if image is not None and not image.has_data:
        fingerprints.forget(image)
    is_usable = image is not None and image.source != "TILED" and min(image.size) > 0
    return gpu.texture.from_image(image) if is_usable else _white()


def draw(
    source: Object, batches: dict[int, Any], to_view: Matrix, projection: Matrix, *, has_dots: bool
) -> None:
    shader, slots = _shader(), source.material_slots
    textures = {kind: _texture(getattr(source.structsurfel, kind)) for kind in maps.KINDS}
    if not has_dots:
        textures["softness"] = _white()
    base_textures = {
        s: _texture(_base_image(slots[s].material if s < len(slots) else None)) for s in batches
    }
    to_view = to_view @ source.matrix_world
    shader.bind()
    shader.uniform_float("to_clip", projection @ to_view)
    light = to_view.to_3x3().inverted_safe() @ Vector((-0.28, 0.38, 0.88))
    shader.uniform_float("light_direction", light.normalized())
    shader.uniform_float("opacity", 0.5 if source.mode == "EDIT" or _is_masked(source) else 0.85)
    for kind, texture in textures.items():
        image = getattr(source.structsurfel, kind)
        shader.uniform_sampler(kind, texture)
        shader.uniform_bool(f"{kind}_is_data", [bool(image and image.colorspace_settings.is_data)])
    # Depth first: in Material Preview, Blender's own lets the far side of thin parts through.
    for is_depth_pass in (True, False):
        gpu.state.depth_mask_set(is_depth_pass)
        gpu.state.color_mask_set(*[not is_depth_pass] * 4)
        for slot, batch in batches.items():
            shader.uniform_sampler("base_color", base_textures[slot])
            batch.draw(shader)


def release() -> None:
    _shader.cache_clear()
    _white.cache_clear()
