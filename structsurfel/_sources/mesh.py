"""The triangle mesh that a bake starts from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel._base.arrays import (
    Floats,
    Indices,
    color_bytes,
    finite,
    frozen,
    in_range,
    numeric,
    read_only,
)
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.limits import check_triangles
from structsurfel._base.origin import origin_of, relative
from structsurfel._base.records import Record
from structsurfel._base.shown import Shown
from structsurfel._base.tiles import TextureLike
from structsurfel._base.up import Up, checked_up

from .material import Material
from .morphs import MorphTarget
from .skin import Skin


class Mesh(Record, Shown):
    """Triangles with optional UVs, normals and colours.

    `faces` is (F, 3), or (F, 4) for quads, which are split. `uvs`, `normals` and `colors` have a
    row for each vertex, or for each corner as (F, corners, width); v runs upward. Colours are sRGB,
    as floats from 0 to 1 or integers from 0 to 255. Give one `texture`, or `materials` with an
    index for each face in `face_materials`. A rigged mesh has a `skin`, which `bake` takes as its
    hardness. `up` is the axis that points up, such as "+z".

    Arrays are copied, unless they are read-only, own their memory and have the type that is kept.
    """

    up: Up | None = None
    morph_targets: tuple[MorphTarget, ...] = ()
    """Those of a glTF file, or any that you set. A bake makes shapes of them."""

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        uvs: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        texture: TextureLike | None = None,
        materials: Sequence[Material] = (),
        face_materials: ArrayLike | None = None,
        skin: Skin | None = None,
        up: str | None = None,
    ) -> None:
        self.up = checked_up(up)
        if isinstance(faces, np.ndarray) and faces.ndim == 2:
            check_triangles(len(faces) * (faces.shape[1] - 2))
        points = finite(vertices, "vertices", (None, 3))
        if isinstance(faces, list | tuple) and len({np.size(face) for face in faces}) > 1:
            raise InputError("faces must be all triangles or all quads; split the larger ones")
        if len(points) == 0 or numeric(faces, "faces").size == 0:
            raise InputError("the mesh is empty: it needs vertices and faces")
        polygons = in_range(faces, "faces", 0, len(points), (None, 3), (None, 4))

        def attribute(values: NDArray[Any], name: str, dtype: type, *widths: int) -> NDArray[Any]:
            rows = ((len(points),), polygons.shape, (polygons.size,))
            numeric(values, name, *((*row, width) for row in rows for width in widths))
            if values.shape[-1] != widths[0]:
                values = values[..., : widths[0]]
            if values.shape[:-1] == (len(points),):
                return frozen(values, dtype)
            if values.ndim == 2:
                values = values.reshape(*polygons.shape, -1)
            return _as_triangles(values, dtype)

        self.origin = read_only(origin_of(points))
        self.vertices: Floats = frozen(
            read_only(relative(points, self.origin)) if self.origin.any() else points, np.float32
        )
        self.faces: Indices = _as_triangles(polygons, np.int32)
        self.uvs = self.normals = self.colors = None
        if uvs is not None:
            self.uvs = attribute(finite(uvs, "uvs"), "uvs", np.float32, 2)
        if normals is not None:
            self.normals = attribute(finite(normals, "normals"), "normals", np.float32, 3)
        if colors is not None:
            shades = read_only(color_bytes(colors, "colors"))
            self.colors = attribute(shades, "colors", np.uint8, 3, 4)

        if not isinstance(materials, Sequence) or not all(
            isinstance(material, Material) for material in materials
        ):
            raise InputTypeError("materials must be a list of ss.Material")
        if texture is not None and materials:
            raise InputError("give texture or materials, not both")
        self.materials = tuple(materials) if texture is None else (Material(texture=texture),)
        if self.uvs is None and any(material._needs_uvs for material in self.materials):
            raise InputError("the mesh has a texture but no UVs; pass uvs= too")
        self.face_materials = None
        if face_materials is not None:
            chosen = in_range(
                face_materials, "face_materials", 0, len(self.materials), (len(polygons),)
            )
            is_split = len(self.faces) > len(polygons)
            self.face_materials = frozen(chosen.repeat(2) if is_split else chosen, np.int32)
        elif len(self.materials) > 1:
            raise InputError("several materials need face_materials, to say which face has which")
        if skin is not None and not isinstance(skin, Skin):
            raise InputTypeError(f"skin must be an ss.Skin, not {type(skin).__name__}")
        self.skin = skin

    @property
    def _places(self) -> Floats:
        """What hardness can be given for, a row at a time."""
        return self.vertices

    def __repr__(self) -> str:
        return f"<Mesh: {len(self.vertices):,} vertices, {len(self.faces):,} triangles>"


def _as_triangles(corners: NDArray[Any], dtype: type) -> NDArray[Any]:
    """(T, 3, ...) values that nobody else can change, from those of triangles or quads."""
    if corners.shape[1] == 3:
        return frozen(corners, dtype)
    split: NDArray[Any] = np.empty((2 * len(corners), 3, *corners.shape[2:]), dtype)
    split[::2], split[1::2, 0], split[1::2, 1:] = corners[:, :3], corners[:, 0], corners[:, 2:]
    return read_only(split)
