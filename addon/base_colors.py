# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds a material's base colour, where that is plain enough to need no render."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Image, Material, Mesh, Node, NodeTree, Object
from mathutils import Matrix

from structsurfel._colors import srgb_from_linear

_WRAPS = {"REPEAT": "repeat", "MIRROR": "mirror", "EXTEND": "clamp"}
_PLAIN_GREY = (0.8, 0.8, 0.8)

Glow = tuple[tuple[float, ...] | None, float]
"""An emission's colour, or None where that is the base colour, and its strength."""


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
    """For each material index of the source's evaluated mesh."""
    found = [material and material.original for material in mesh.materials]
    for index, slot in enumerate(source.material_slots):
        if slot.link == "OBJECT" and slot.material and index < len(found):
            found[index] = slot.material
    return found or [None]


def rendered_uv_layer(mesh: Mesh) -> Any:
    return next((layer for layer in mesh.uv_layers if layer.active_render), mesh.uv_layers.active)


def color_input(node: Node) -> Any:
    """The socket for the colour of a shader node."""
    if node.type != "GROUP" and any(output.type == "SHADER" for output in node.outputs):
        return node.inputs.get("Base Color") or node.inputs.get("Color")
    return None


def base_color(material: Material | None, mesh: Mesh, uv_map: str | None) -> BaseColor:
    """`uv_map` names the only one that an image can be read with."""
    if material is None:
        # Scans come with painted vertices and no material.
        layer = _color_layer(mesh, "")
        return BaseColor(attribute=layer) if layer else BaseColor(srgb_from_linear(_PLAIN_GREY))
    stand_in = BaseColor(srgb_from_linear(material.diffuse_color[:3]))
    tree = material.node_tree
    output = tree and tree.get_output_node("CYCLES")
    shader = output and _feeder(output.inputs["Surface"])
    if not shader:
        return stand_in
    stand_in.warnings = [
        f'The texture "{image.name}" is missing, and was left out' for image in _missing(tree)
    ]
    socket = color_input(shader.node)
    if socket is not None and not shader.node.mute:
        if not (feeder := _feeder(socket)):
            return BaseColor(srgb_from_linear(socket.default_value[:3]))
        if feeder.node.type == "TEX_IMAGE" and not has_pixels(feeder.node.image):
            return stand_in
        if not feeder.node.mute and (plain := _plain_color(feeder, mesh, uv_map)):
            return plain
    stand_in.is_procedural = True
    return stand_in


def principled(material: Material | None) -> list[Node]:
    """Those that are in use."""
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return [node for node in nodes if node.type == "BSDF_PRINCIPLED" and node.outputs[0].is_linked]


def glows(shader: Node) -> bool:
    color, strength = shader.inputs["Emission Color"], shader.inputs["Emission Strength"]
    is_on = strength.is_linked or strength.default_value > 0
    return bool(is_on and (color.is_linked or any(color.default_value[:3])))


def shared_glow(materials: list[Material | None]) -> Glow | None:
    """What all of them emit alike, and so the surfels' one material can."""
    found = {_glow(shader) for each in materials for shader in principled(each) or [None]}
    return found.pop() if len(found) == 1 else None


def _glow(shader: Node | None) -> Glow | None:
    if shader is None or not glows(shader) or shader.inputs["Emission Strength"].is_linked:
        return None
    color, strength = shader.inputs["Emission Color"], shader.inputs["Emission Strength"]
    if (feeder := _feeder(color)) is None:
        return color.default_value[:], strength.default_value
    is_base_color = feeder == _feeder(shader.inputs["Base Color"])
    return (None, strength.default_value) if is_base_color else None


def has_pixels(image: Image | None) -> bool:
    return image is not None and min(image.size) > 0


def _missing(tree: NodeTree) -> Iterator[Image]:
    for node in tree.nodes:
        is_used = node.type == "TEX_IMAGE" and node.image and node.outputs["Color"].is_linked
        if is_used and not has_pixels(node.image):
            yield node.image


def _feeder(socket: Any) -> Any:
    """The output that gives an input its value, through any reroutes."""
    seen = set()
    while socket.is_linked and not socket.links[0].is_muted and socket not in seen:
        seen.add(socket)
        output = socket.links[0].from_socket
        if output.node.type != "REROUTE":
            return output
        socket = output.node.inputs[0]
    return None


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
    if vector and vector.node.type == "MAPPING" and not vector.node.mute:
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
