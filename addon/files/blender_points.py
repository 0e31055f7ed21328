# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the points that Blender's own importers make: bare vertices, point clouds and splats."""

from typing import Any

import numpy as np
from bpy.types import Object
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import HARMONIC_COUNTS

from ..base.arrays import read_array


def read(thing: Object) -> ss.Points:
    found = {each.name: each for each in thing.data.attributes if each.domain == "POINT"}
    if "position" not in found or not len(found["position"].data):
        raise ss.InputError(f'"{thing.name}" has no points')
    positions = read_array(found["position"].data, "vector", 3)
    if {"radiance:base", "scale", "rotation"} <= found.keys():
        return _native_splats(positions, found)
    if {"f_dc_0", "opacity", "scale_0", "rot_0"} <= found.keys():
        return _splats_of_ply(positions, found)
    kinds = ("BYTE_COLOR", "FLOAT_COLOR")
    shades = [each for each in found.values() if each.data_type in kinds]
    active = thing.data.color_attributes.active_color if thing.type == "MESH" else None
    shade = active if active in shades else next(iter(shades), None)
    normal = found.get("normal")
    has_normals = normal is not None and normal.data_type == "FLOAT_VECTOR"
    return ss.Points(
        positions,
        normals=read_array(found["normal"].data, "vector", 3) if has_normals else None,
        colors=shade and read_array(shade.data, "color_srgb", 4).clip(0, 1),
    )


def _native_splats(positions: NDArray[Any], found: dict[str, Any]) -> ss.Splats:
    base = read_array(found["radiance:base"].data, "vector", 4)
    rest = [f"radiance:sh_{index}" for index in range(HARMONIC_COUNTS[-1] - 1)]
    terms = [read_array(found[name].data, "vector", 3) for name in rest if name in found]
    return ss.Splats(
        positions,
        scales=read_array(found["scale"].data, "vector", 3),
        rotations=read_array(found["rotation"].data, "value", 4),
        opacity=base[:, 3].clip(0, 1),
        harmonics=np.stack([base[:, :3], *terms], axis=1),
    )


def _splats_of_ply(positions: NDArray[Any], found: dict[str, Any]) -> ss.Splats:
    """Before 5.3, each column of a 3DGS file becomes an attribute as it is."""

    def columns(prefix: str) -> NDArray[np.float32]:
        names = [name for index in range(len(found)) if (name := f"{prefix}_{index}") in found]
        empty = np.empty((len(positions), 0), np.float32)
        return np.hstack([empty, *(read_array(found[name].data, "value", 1) for name in names)])

    rest, scales = columns("f_rest"), np.exp(columns("scale"))
    rest = rest.reshape(len(rest), 3, rest.shape[1] // 3).swapaxes(1, 2)
    return ss.Splats(
        positions,
        scales=np.pad(scales, ((0, 0), (0, max(3 - scales.shape[1], 0)))),
        rotations=columns("rot"),
        opacity=0.5 + 0.5 * np.tanh(read_array(found["opacity"].data, "value", 1)[:, 0] / 2),
        harmonics=np.concatenate([columns("f_dc")[:, None], rest], axis=1),
    )
