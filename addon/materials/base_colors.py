# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds a material's base colour, where it is simple enough to read without a render."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Image, Material, Mesh, Object
from mathutils import Matrix

from structsurfel._host import srgb_from_linear

from .shader_graphs import shaders_of, traced

_WRAPS = {"REPEAT": "repeat", "MIRROR": "mirror", "EXTEND": "clamp"}
_PLAIN_GREY = (0.8, 0.8, 0.8)


@dataclass
class BaseColor:
    """sRGB `value` times `image`, or a colour attribute."""

    value: Any = (1.0, 1.0, 1.0)
    image: Image | None = None
    wrap: Any = "repeat"
    uv_transform: Any = ((1, 0, 0), (0, 1, 0))
    attribute: str | None = None
    is_procedural: bool = False
    """Only a render can tell the colour, and `value` is a stand-in."""
    warnings: list[str] = field(default_factory=list)


def materials_of(source: Object, mesh: Mesh) -> list[Material | None]:
    """The material for each material index of the source's evaluated mesh."""
    found = [material and material.original for material in mesh.materials]
    for index, slot in enumerate(source.material_slots):
        if slot.link == "OBJECT" and slot.material and index < len(found):
            found[index] = slot.material
    return found or [None]


def rendered_uv_layer(mesh: Mesh) -> Any:
    return next((layer for layer in mesh.uv_layers if layer.active_render), mesh.uv_layers.active)


def base_color(material: Material | None, mesh: Mesh, uv_map: str | None) -> BaseColor:
    """An image can be read directly only if it uses the UV map `uv_map`."""
    if material is None:
        # Scans come with painted vertices and no material.
        layer = _color_layer(mesh, "")
        return BaseColor(attribute=layer) if layer else BaseColor(srgb_from_linear(_PLAIN_GREY))
    stand_in = BaseColor(srgb_from_linear(material.diffuse_color[:3]))
    shaders = [each for each in shaders_of(material) if not each.is_added_glow]
    if not shaders:
        return stand_in
    stand_in.warnings = [
        f'The texture "{image.name}" is missing, and was left out'
        for image in missing_images(material)
    ]
    color = shaders[0].color
    if color is not None and len(shaders) == 1 and shaders[0].weight == 1:
        if color.constant is not None:
            return BaseColor(srgb_from_linear(np.clip(color.constant, 0, 1)))
        if color.socket.node.type == "TEX_IMAGE" and not has_pixels(color.socket.node.image):
            return stand_in
        if plain := _plain_color(color.socket, mesh, uv_map):
            return plain
    stand_in.is_procedural = True
    return stand_in


def has_pixels(image: Image | None) -> bool:
    return image is not None and min(image.size) > 0


def missing_images(material: Material) -> list[Image]:
    textures = (node for node in material.node_tree.nodes if node.type == "TEX_IMAGE")
    used = (node.image for node in textures if node.image and node.outputs["Color"].is_linked)
    return [image for image in used if not has_pixels(image)]


def _feeder(socket: Any) -> Any:
    """The output that gives an input its value, if any does."""
    found = traced(socket).socket
    return found if found.is_output else None


def _color_layer(mesh: Mesh, name: str) -> str | None:
    layers = mesh.color_attributes
    name = name or layers.default_color_name
    return name if name in layers else None


def _plain_color(output: Any, mesh: Mesh, uv_map: str | None) -> BaseColor | None:
    node = output.node
    if output.name != "Color":
        return None
    if node.type == "VERTEX_COLOR" and (layer := _color_layer(mesh, node.layer_name)):
        return BaseColor(attribute=layer)
    if node.type != "TEX_IMAGE" or node.projection != "FLAT" or node.extension not in _WRAPS:
        return None
    image = node.image
    is_srgb = image.colorspace_settings.name == "sRGB"
    if image.source not in ("FILE", "GENERATED") or not is_srgb:
        return None
    vector, transform = _feeder(node.inputs["Vector"]), Matrix()
    if vector and vector.node.type == "MAPPING":
        mapping = vector.node
        sockets = {socket.identifier: socket for socket in mapping.inputs}
        placing = [sockets[name] for name in ("Location", "Rotation", "Scale")]
        vector = _feeder(sockets["Vector"])
        is_affine = mapping.vector_type in ("POINT", "TEXTURE")
        if not vector or not is_affine or any(socket.is_linked for socket in placing):
            return None
        transform = Matrix.LocRotScale(*(socket.default_value for socket in placing))
        if mapping.vector_type == "TEXTURE":
            transform.invert_safe()
    if vector and (vector.name != "UV" or vector.node.type not in ("TEX_COORD", "UVMAP")):
        return None
    named = vector and getattr(vector.node, "uv_map", "")
    if uv_map is None or (named or rendered_uv_layer(mesh).name) != uv_map:
        return None
    uv_transform = np.array(transform)[:2, (0, 1, 3)]
    return BaseColor(image=image, wrap=_WRAPS[node.extension], uv_transform=uv_transform)
