# SPDX-License-Identifier: GPL-3.0-or-later
"""All of a mesh that its materials can ask for."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._host import Doubles, Floats, Indices

KINDS: dict[str, tuple[str, int, type]] = {
    "FLOAT": ("value", 1, np.float32),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
    "INT": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, np.bool_),
}
"""The field, the width and the element of each that a shader can read."""


class Attribute(NamedTuple):
    kind: str
    domain: str
    values: NDArray[Any]

    @property
    def field(self) -> str:
        return KINDS[self.kind][0]


@dataclasses.dataclass(frozen=True)
class Shading:
    loops: Indices
    """(F, 3) Blender's corners, for each triangle of the mesh that is baked."""
    vertices: Indices
    polygons: Indices
    """Those two for each of Blender's corners."""
    attributes: dict[str, Attribute]
    material_names: list[tuple[str, str | None] | None]
    """Keys of `bpy.data.materials`, since undo may come before the bake ends."""
    uv_map: str | None
    color_map: str | None
    is_flat: bool
    """Cycles then shades each triangle by its own plane, where a polygon is bent."""
    linear: Doubles
    """From the source's own space to the model's."""
    texture_space: Floats
    """Its middle and its half size."""

    def at_corners(self, name: str) -> NDArray[Any]:
        _, domain, values = self.attributes[name]
        if domain == "CORNER":
            return values[self.loops]
        return values[(self.vertices if domain == "POINT" else self.polygons)[self.loops]]
