# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds where a material is see-through, if that is a number or follows one channel of an image.

The nodes in between are evaluated for each of the channel's 256 levels.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Material, Mesh

from structsurfel._host import Doubles, linear_from_srgb

from ..base.arrays import read_array
from .shader_graphs import Value, traced
from .textures import Texture, plain_texture

_ALPHA = 3
_DEEPEST = 64
_CLEAR_SHADERS = ("BSDF_TRANSPARENT", "BSDF_GLASS", "BSDF_REFRACTION")
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "MULTIPLY": np.multiply,
    "DIVIDE": lambda a, b: a / np.where(b == 0, np.inf, b),
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "LESS_THAN": np.less,
    "GREATER_THAN": np.greater,
    "ROUND": lambda a, _: np.floor(a + 0.5),
}


class Opacity(NamedTuple):
    levels: Doubles
    """(256,) for each level of the channel. They are all alike if there is no texture."""
    texture: Texture | None = None
    channel: int | None = None
    """Of RGBA, or None for the brightness."""
    is_single_sided: bool = False


class _TooComplexError(Exception):
    pass


def opacity_of(material: Material | None, mesh: Mesh, uv_map: str | None) -> Opacity | None:
    """None if only a render could tell."""
    tree = material and material.node_tree
    output = tree and tree.get_output_node("CYCLES")
    if material is None or not output:
        return Opacity(
            np.ones(256), is_single_sided=bool(material and material.use_backface_culling)
        )
    surface = traced(output.inputs["Surface"])
    try:
        front, back = (_Evaluation(mesh, uv_map, side) for side in (0, 1))
        levels = front.opacity(surface, 0) * np.ones(256)
        is_culled = material.use_backface_culling or np.max(back.opacity(surface, 0)) < 0.5
    except _TooComplexError:
        return None
    return Opacity(levels.clip(0, 1), front.texture, front.channel, bool(is_culled))


class _Evaluation:
    """Of one side of a surface, as the camera sees it."""

    def __init__(self, mesh: Mesh, uv_map: str | None, backfacing: int) -> None:
        self._mesh, self._uv_map, self._backfacing = mesh, uv_map, backfacing
        self.texture: Texture | None = None
        self.channel: int | None = None
        # Outputs that feed several inputs would otherwise take exponential time.
        self.opacity = functools.cache(self._opacity)
        self.number = functools.cache(self._number)

    def _input(self, of: Value, name: int | str, depth: int) -> Any:
        return self.number(traced(of.socket.node.inputs[name], of.path), depth + 1)

    def _opacity(self, shader: Value, depth: int) -> Any:
        node = shader.socket.node
        if not shader.socket.is_output or depth > _DEEPEST:
            return 1.0
        if node.type in ("MIX_SHADER", "ADD_SHADER"):
            sides = (traced(each, shader.path) for each in node.inputs[-2:])
            first, second = (self.opacity(side, depth + 1) for side in sides)
            if node.type == "ADD_SHADER" or np.all(first == second):
                return np.maximum(first, second)
            return first + (second - first) * np.clip(self._input(shader, 0, depth), 0, 1)
        if node.type != "BSDF_PRINCIPLED":
            return float(node.type not in _CLEAR_SHADERS)
        through = np.clip(self._input(shader, "Transmission Weight", depth), 0, 1)
        metallic = traced(node.inputs["Metallic"], shader.path).number or 0
        return np.clip(self._input(shader, "Alpha", depth), 0, 1) * (1 - through * (1 - metallic))

    def _number(self, value: Value, depth: int) -> Any:
        if value.number is not None:
            return value.number
        if depth > _DEEPEST:
            raise _TooComplexError
        node, name = value.socket.node, value.socket.name
        if node.type == "TEX_IMAGE":
            return self._levels(value, _ALPHA if name == "Alpha" else None)
        if node.type == "SEPARATE_COLOR" and node.mode == "RGB":
            color = traced(node.inputs[0], value.path)
            if color.socket.is_output and color.socket.name == "Color":
                return self._levels(color, list(node.outputs).index(value.socket))
        if node.type == "MATH" and node.operation in _OPERATIONS:
            terms = (self._input(value, index, depth) for index in (0, 1))
            result = np.asarray(_OPERATIONS[node.operation](*terms), np.float64)
            return result.clip(0, 1) if node.use_clamp else result
        if node.type == "INVERT":
            share, color = (self._input(value, index, depth) for index in (0, 1))
            return color + share * (1 - 2 * color)
        if node.type == "RGBTOBW":
            return self._input(value, 0, depth)
        if node.type == "VALTORGB":
            places = np.atleast_1d(self._input(value, 0, depth))
            colors = np.array([node.color_ramp.evaluate(float(place)) for place in places])
            return colors[:, 3] if name == "Alpha" else colors[:, :3].mean(axis=1)
        if node.type == "LIGHT_PATH" and name.startswith("Is "):
            return float(name == "Is Camera Ray")
        if node.type in ("FRESNEL", "LAYER_WEIGHT"):
            # Seen head-on, as most of a surface is, glass reflects next to nothing.
            return 0.0
        if node.type == "NEW_GEOMETRY" and name == "Backfacing":
            return self._backfacing
        if node.type == "VERTEX_COLOR" and name == "Alpha" and self._is_opaque(node.layer_name):
            return 1.0
        raise _TooComplexError

    def _is_opaque(self, name: str) -> bool:
        layers = self._mesh.color_attributes
        layer = layers.get(name or layers.default_color_name)
        return layer is None or read_array(layer.data, "color", 4)[:, 3].min(initial=1) > 0.99

    def _levels(self, output: Value, channel: int | None) -> Any:
        texture = plain_texture(output, self._mesh, self._uv_map)
        if texture is None:
            raise _TooComplexError
        known = self.texture or texture
        is_same = known.image == texture.image and np.array_equal(
            known.uv_transform, texture.uv_transform
        )
        if not is_same or (self.texture and self.channel != channel):
            raise _TooComplexError
        self.texture, self.channel = texture, channel
        levels = np.arange(256) / 255
        is_linear = channel == _ALPHA or texture.image.colorspace_settings.is_data
        return levels if is_linear else linear_from_srgb(levels)
