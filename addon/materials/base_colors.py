# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds a material's base colour, where it is simple enough to read without a render."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Material, Mesh, Object

from structsurfel._host import srgb_from_linear

from .shader_graphs import Value, shaders_of
from .textures import Texture, color_texture, has_pixels, missing_images

_PLAIN_GREY = (0.8, 0.8, 0.8)


@dataclass
class BaseColor:
    """sRGB `value` times `texture`, or a colour attribute."""

    value: Any = (1.0, 1.0, 1.0)
    texture: Texture | None = None
    attribute: str | None = None
    emission: Any = (0.0, 0.0, 0.0)
    """Linear. Times `emission_texture`, it is added to the colour."""
    emission_texture: Texture | None = None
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
        if plain := _plain_color(color, mesh, uv_map):
            return plain
    stand_in.is_procedural = True
    return stand_in


def _color_layer(mesh: Mesh, name: str) -> str | None:
    layers = mesh.color_attributes
    name = name or layers.default_color_name
    return name if name in layers else None


def _plain_color(output: Value, mesh: Mesh, uv_map: str | None) -> BaseColor | None:
    node = output.socket.node
    is_attribute = output.socket.name == "Color" and node.type == "VERTEX_COLOR"
    if is_attribute and (layer := _color_layer(mesh, node.layer_name)):
        return BaseColor(attribute=layer)
    texture = color_texture(output, mesh, uv_map)
    return texture and BaseColor(texture=texture)
