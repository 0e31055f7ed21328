# SPDX-License-Identifier: GPL-3.0-or-later
"""Copies Blender's meshes and images into NumPy arrays, in bulk."""

from typing import Any

import numpy as np
from bpy.types import Image, Mesh
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import Floats, srgb_from_linear


def read_array(items: Any, name: str, width: int, kind: type = np.float32) -> NDArray[Any]:
    values: NDArray[Any] = np.empty(len(items) * width, kind)
    items.foreach_get(name, values)
    return values.reshape(-1, width)


def integers(items: Any, name: str) -> NDArray[np.int32]:
    return read_array(items, name, 1, np.int32)[:, 0]


def triangle_table(mesh: Mesh, name: str) -> NDArray[np.int32]:
    """(T, 3) each triangle's "loops" or "vertices". Blender copies only unsigned ones in bulk."""
    return read_array(mesh.loop_triangles, name, 3, np.uint32).view(np.int32)


def read_image(image: Image) -> NDArray[np.uint8]:
    """The stored values, top row first, whatever colour space the image is tagged with."""
    pixels = _stored_values(image)
    pixels *= 255
    pixels += 0.5
    return pixels.astype(np.uint8)


def read_deep_grey(image: Image) -> NDArray[np.uint16] | None:
    """The levels of an opaque grey image of 16 bits or floats, which bytes would merge."""
    if not image.is_float or image.source == "TILED":
        return None
    pixels = _stored_values(image)
    if np.ptp(pixels[..., :3], axis=2).max() > 1e-4 or (pixels[..., 3:] < 1).any():
        return None
    return np.rint(pixels[..., 0] * 65535).astype(np.uint16)


def _stored_values(image: Image) -> NDArray[np.float32]:
    require_pixels(image)
    pixels = raw_pixels(image)[::-1]
    if image.is_float:
        pixels = np.nan_to_num(pixels).clip(0, 1)
        # Blender makes 16-bit and float colours linear as it loads them.
        if not image.colorspace_settings.is_data:
            pixels[..., :3] = srgb_from_linear(pixels[..., :3])
    return pixels


def positions_of(mesh: Mesh) -> Floats:
    positions = mesh.attributes.get("position")
    return read_array(positions.data, "vector", 3) if positions else np.empty((0, 3), np.float32)


def corner_vertices(mesh: Mesh) -> NDArray[np.int32]:
    return integers(mesh.attributes[".corner_vert"].data, "value")


def raw_pixels(image: Image) -> NDArray[np.float32]:
    """Blender's own (height, width, channels) values, bottom row first."""
    width, height = image.size
    values = np.empty(width * height * image.channels, np.float32)
    if len(values):
        image.pixels.foreach_get(values)
    return values.reshape(height, width, image.channels)


def require_pixels(image: Image) -> None:
    if min(image.size) == 0:
        raise ss.InputError(f'the image "{image.name}" has no pixels; is its file missing?')
