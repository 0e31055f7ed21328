# SPDX-License-Identifier: GPL-3.0-or-later
"""A surface's meshes as textures, each sent to the GPU only when its contents have changed."""

from collections.abc import Callable
from typing import Any

import gpu
import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from .. import points
from ..source import read_array

_WIDTH = 8192

_textures: dict[tuple[int, str], tuple[Any, Any]] = {}
"""A stamp and a texture, by a mesh's `session_uid` and the name of what is read from it."""


def surfels(mesh: Mesh) -> Any:
    def read() -> list[NDArray[Any]]:
        names = (("position", 3), (points.RADIUS, 1), (points.NORMAL, 3), (points.RGB, 1))
        return [_read(mesh, name, width) for name, width in names]

    return _texture(mesh, "surfels", "RGBA32F", read)


def owners(hard: Mesh) -> Any:
    return _texture(hard, "owners", "R32F", lambda: [_read(hard, points.BLOCK, 1, np.int32)])


def blocks(surface: Object) -> Any:
    def read() -> list[NDArray[Any]]:
        matrices = np.stack([_read(surface.data, name, 3) for name in points.COLUMNS], axis=2)
        paints = np.rint(255 * read_array(surface.structsurfel_bake.blocks, "color", 3))
        return [
            matrices.reshape(-1, 12),
            points.packed(paints.astype(np.uint8)).repeat(4).reshape(-1, 4),
        ]

    return _texture(surface.data, "blocks", "RGBA32F", read)


def keep_only(meshes: list[Mesh]) -> None:
    in_use = {mesh.session_uid for mesh in meshes}
    for key in [key for key in _textures if key[0] not in in_use]:
        del _textures[key]


def _read(mesh: Mesh, name: str, width: int, kind: type = np.float32) -> NDArray[Any]:
    return read_array(mesh.attributes[name].data, "vector" if width == 3 else "value", width, kind)


def _texture(mesh: Mesh, name: str, layout: str, read: Callable[[], list[NDArray[Any]]]) -> Any:
    key, stamp = (mesh.session_uid, name), mesh.get(points.STAMP)
    if key not in _textures or _textures[key][0] != stamp:
        columns = read()
        size, channels = sum(column.size for column in columns), 1 if layout == "R32F" else 4
        width = min(size // channels, _WIDTH)
        height = -(-size // (channels * width))
        texels = np.zeros(height * width * channels, np.float32)
        np.concatenate(columns, axis=1, out=texels[:size].reshape(len(columns[0]), -1))
        buffer = gpu.types.Buffer("FLOAT", len(texels), texels)
        _textures[key] = stamp, gpu.types.GPUTexture((width, height), format=layout, data=buffer)
    return _textures[key][1]
