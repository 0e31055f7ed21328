# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds how an Image Texture node lies on the UVs, where that is simple enough for a bake."""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Image, Material, Mesh
from mathutils import Matrix

from .shader_graphs import Value, traced

_WRAPS = {"REPEAT": "repeat", "MIRROR": "mirror", "EXTEND": "clamp"}


class Texture(NamedTuple):
    image: Image
    wrap: Any
    uv_transform: Any


def rendered_uv_layer(mesh: Mesh) -> Any:
    return next((layer for layer in mesh.uv_layers if layer.active_render), mesh.uv_layers.active)


def has_pixels(image: Image | None) -> bool:
    return image is not None and min(image.size) > 0


def missing_images(material: Material) -> list[Image]:
    textures = (node for node in material.node_tree.nodes if node.type == "TEX_IMAGE")
    used = (node.image for node in textures if node.image and node.outputs["Color"].is_linked)
    return [image for image in used if not has_pixels(image)]


def color_texture(output: Value, mesh: Mesh, uv_map: str | None) -> Texture | None:
    """As `plain_texture`, if the output is the colour of an sRGB image."""
    texture = plain_texture(output, mesh, uv_map) if output.socket.name == "Color" else None
    return texture if texture and texture.image.colorspace_settings.name == "sRGB" else None


def plain_texture(output: Value, mesh: Mesh, uv_map: str | None) -> Texture | None:
    """None unless the output is of an image on the UV map `uv_map`, at most moved and scaled."""
    node = output.socket.node
    if node.type != "TEX_IMAGE" or node.projection != "FLAT" or not has_pixels(node.image):
        return None
    is_tiled = node.image.source == "TILED"
    if not is_tiled and not (
        node.image.source in ("FILE", "GENERATED") and node.extension in _WRAPS
    ):
        return None
    vector, transform = traced(node.inputs["Vector"], output.path), Matrix()
    if vector.socket.is_output and vector.socket.node.type == "MAPPING":
        mapping = vector.socket.node
        sockets = {socket.identifier: socket for socket in mapping.inputs}
        placing = [sockets[name] for name in ("Location", "Rotation", "Scale")]
        vector = traced(sockets["Vector"], vector.path)
        is_affine = mapping.vector_type in ("POINT", "TEXTURE")
        if not vector.socket.is_output or not is_affine or any(each.is_linked for each in placing):
            return None
        transform = Matrix.LocRotScale(*(socket.default_value for socket in placing))
        if mapping.vector_type == "TEXTURE":
            transform.invert_safe()
    feeder = vector.socket if vector.socket.is_output else None
    if feeder and (feeder.name != "UV" or feeder.node.type not in ("TEX_COORD", "UVMAP")):
        return None
    named = feeder and getattr(feeder.node, "uv_map", "")
    if uv_map is None or (named or rendered_uv_layer(mesh).name) != uv_map:
        return None
    wrap = _WRAPS.get(node.extension, "clamp")
    return Texture(node.image, wrap, np.array(transform)[:2, (0, 1, 3)])
