# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a Blender object and its images as the input of a bake."""

from collections import deque
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Image, Material, Mesh, Node, Object
from mathutils import Matrix
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._colors import srgb_from_linear

_WRAPS: dict[str, Any] = {"REPEAT": "repeat", "MIRROR": "mirror"}
_PLAIN_GREY = (0.8, 0.8, 0.8)


def read_array(items: Any, name: str, width: int, kind: type = np.float32) -> NDArray[Any]:
    values: NDArray[Any] = np.empty(len(items) * width, kind)
    items.foreach_get(name, values)
    return values.reshape(-1, width)


def read_image(image: Image) -> NDArray[np.uint8]:
    """The stored values, top row first, whatever colour space the image is tagged with."""
    width, height = image.size
    if width * height == 0:
        raise ss.InputError(f'the image "{image.name}" has no pixels; is its file missing?')
    values = np.empty(width * height * image.channels, np.float32)
    image.pixels.foreach_get(values)
    pixels = values.reshape(height, width, -1)[::-1]
    # Blender makes 16-bit and float colours linear as it loads them.
    if image.is_float and not image.colorspace_settings.is_data:
        pixels[..., :3] = srgb_from_linear(pixels[..., :3])
    return np.asarray(np.rint(np.nan_to_num(pixels).clip(0, 1) * 255), np.uint8)


def read_mesh(source: Object, depsgraph: Depsgraph) -> tuple[ss.Mesh, list[str]]:
    """The object with its modifiers, rotation and scale, and warnings about its materials.

    Its location is left out, which would cost a far object its precision.
    """
    evaluated = source.evaluated_get(depsgraph)
    mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
    try:
        return _convert(source.name, mesh, np.array(evaluated.matrix_world, np.float64)[:3, :3])
    finally:
        evaluated.to_mesh_clear()


def _convert(name: str, mesh: Mesh, linear: NDArray[np.float64]) -> tuple[ss.Mesh, list[str]]:
    if not mesh.polygons:
        raise ss.InputError(f'"{name}" has no faces to bake')
    if mesh.uv_layers.active is None:
        raise ss.InputError(f'"{name}" has no UV map; unwrap it in Edit Mode with UV > Unwrap')
    corners = read_array(mesh.loop_triangles, "loops", 3, np.int32)
    # The cofactors turn normals as the inverse would, and exist for a flattened object too.
    cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
    if not cofactors.any():
        raise ss.InputError(f'"{name}" has a scale of zero; clear it with Alt-S')
    if np.linalg.det(linear) < 0:
        corners, cofactors = corners[:, ::-1], -cofactors
    normals = read_array(mesh.corner_normals, "vector", 3) @ cofactors.T
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(np.finfo(float).tiny)
    corner_vertices = read_array(mesh.loops, "vertex_index", 1, np.int32)[:, 0]
    uv_layer = next((layer for layer in mesh.uv_layers if layer.active_render), mesh.uv_layers[0])

    slots = [material and material.original for material in mesh.materials] or [None]
    chosen = read_array(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0]
    used, chosen = np.unique(chosen.clip(0, len(slots) - 1), return_inverse=True)
    materials, colors, warnings = [], None, list[str]()
    for index, slot in enumerate(used):
        material, layer_name = _read_material(slots[slot], warnings)
        materials.append(material)
        if layer_name is not None and mesh.color_attributes:
            layers = mesh.color_attributes
            layer = layers.get(layer_name) or layers[max(layers.render_color_index, 0)]
            rows = corners if layer.domain == "CORNER" else corner_vertices[corners]
            colors = np.ones((len(corners), 3, 4), np.float32) if colors is None else colors
            painted = read_array(layer.data, "color_srgb", 4).clip(0, 1)
            colors[chosen == index] = painted[rows[chosen == index]]
    converted = ss.Mesh(
        read_array(mesh.attributes["position"].data, "vector", 3) @ linear.T,
        corner_vertices[corners],
        uvs=read_array(uv_layer.uv, "vector", 2)[corners],
        normals=normals[corners],
        colors=colors,
        materials=materials,
        face_materials=chosen,
    )
    return converted, warnings


def _read_material(
    material: Material | None, warnings: list[str]
) -> tuple[ss.Material, str | None]:
    """A material's base colour, and the name of the colour attribute that it shows, if any."""
    if material is None:
        return ss.Material(srgb_from_linear(_PLAIN_GREY)), ""
    output = material.node_tree and material.node_tree.get_output_node("ALL")
    shader = output and _upstream(
        output.inputs["Surface"], lambda node: _color_input(node) is not None
    )
    if not shader:
        return ss.Material(srgb_from_linear(material.diffuse_color[:3])), None
    socket = _color_input(shader)
    texture = _upstream(socket, lambda node: node.type == "TEX_IMAGE" and node.image)
    attribute = _upstream(socket, lambda node: node.type in ("VERTEX_COLOR", "ATTRIBUTE"))
    layer_name = attribute and getattr(
        attribute, "layer_name", getattr(attribute, "attribute_name", "")
    )
    if texture and min(texture.image.size) == 0:
        warnings.append(f'The texture "{texture.image.name}" is missing, and was left out')
        texture = None
    elif socket.is_linked and socket.links[0].from_node not in (texture, attribute):
        warnings.append(
            f'Only the image or color attribute of "{material.name}" was read; '
            "bake its other nodes to an image first"
        )
    if texture:
        wrap = _WRAPS.get(texture.extension, "clamp")
        image = read_image(texture.image)
        return ss.Material(
            texture=image, wrap=wrap, uv_transform=_uv_transform(texture)
        ), layer_name
    color = (1.0, 1.0, 1.0) if attribute else socket.default_value[:3]
    return ss.Material(srgb_from_linear(color)), layer_name


def _color_input(node: Node) -> Any:
    if any(output.type == "SHADER" for output in node.outputs):
        return node.inputs.get("Base Color") or node.inputs.get("Color")
    return None


def _upstream(socket: Any, wanted: Any) -> Node | None:
    """The nearest node that feeds `socket` and is `wanted`."""
    queue, seen = deque([socket]), set()
    while queue:
        for link in queue.popleft().links:
            node = link.from_node
            if wanted(node):
                return node
            if node not in seen:
                seen.add(node)
                queue.extend(node.inputs)
    return None


def _uv_transform(texture: Node) -> Any:
    mapping = _upstream(texture.inputs["Vector"], lambda node: node.type == "MAPPING")
    if mapping is None:
        return np.eye(2, 3)
    location, rotation, scale = (
        next(socket for socket in mapping.inputs if socket.identifier == name).default_value
        for name in ("Location", "Rotation", "Scale")
    )
    matrix = Matrix.LocRotScale(location, rotation, scale)
    if mapping.vector_type == "TEXTURE":
        matrix.invert_safe()
    return np.array(matrix)[:2, (0, 1, 3)]
