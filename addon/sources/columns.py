# SPDX-License-Identifier: GPL-3.0-or-later
"""A capture's extra columns, stored as mesh attributes so that they follow edits.

Blender's numbers have 32 bits. A column that does not fit, or is several wide, also has its bytes
in attributes of our own. A custom property of the mesh has each column's name, type and shape.
"""

import contextlib
import json
import re
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from bpy.types import Mesh
from numpy.typing import NDArray

from ..base.arrays import read_array

OWN_PREFIXES = (".", "structsurfel_", "surfel_")
"""Prefixes of Blender's attributes and ours, which are not columns of a file."""
_LISTED = "structsurfel_columns"
_LONGEST_NAME = 54
"""In bytes, with room for a prefix and a number."""
_KINDS = {"INT": np.int32, "FLOAT": np.float32}
_OF_GAUSSIANS = re.compile(r"opacity|n[xyz]|(f_dc|f_rest|scale|rot)_\d+")
"""What Blender's own PLY importer leaves on a mesh of Gaussians."""


def plain(mesh: Mesh) -> list[str]:
    """The attributes with one number for each point."""
    return [
        each.name
        for each in mesh.attributes
        if each.domain == "POINT" and each.data_type in _KINDS
        if not each.name.startswith(OWN_PREFIXES)
    ]


def values(mesh: Mesh, name: str) -> NDArray[Any]:
    attribute = mesh.attributes[name]
    return read_array(attribute.data, "value", 1, _KINDS[attribute.data_type])[:, 0]


def write(mesh: Mesh, columns: Mapping[str, NDArray[Any]]) -> None:
    listed = []
    for name, column in columns.items():
        shown, is_exact = None, False
        if column.ndim == 1:
            narrow = _narrowed(column)
            shown = _add(mesh, name, narrow)
            is_exact = narrow.astype(column.dtype).tobytes() == column.tobytes()
        if not is_exact:
            raw = np.ascontiguousarray(column).reshape(len(column), -1).view(np.uint8)
            words = np.pad(raw, ((0, 0), (0, -raw.shape[1] % 4))).view("<i4")
            for own, word in zip(_words(name, raw.shape[1]), words.T, strict=True):
                mesh.attributes.new(own, "INT", "POINT").data.foreach_set("value", word.copy())
        listed.append([name, shown, column.dtype.str, column.shape[1:]])
    mesh[_LISTED] = json.dumps(listed)


def read(mesh: Mesh, *, is_gaussian: bool) -> dict[str, NDArray[Any]]:
    """The columns, including attributes that the artist added, edited or removed."""
    columns, unlisted = {}, dict.fromkeys(plain(mesh))
    for name, shown, dtype, shape in json.loads(mesh.get(_LISTED, "[]")):
        exact = _exact(mesh, name, np.dtype(dtype), shape)
        if shown in unlisted:
            del unlisted[shown]
            columns[name] = _widened(values(mesh, shown), exact, np.dtype(dtype))
        elif shown is None and exact is not None:
            columns[name] = exact
    for name in unlisted:
        if not (is_gaussian and _OF_GAUSSIANS.fullmatch(name)):
            columns.setdefault(name, values(mesh, name))
    return columns


def _narrowed(column: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        return column.astype(np.float32 if column.dtype.kind == "f" else np.int32)


def _widened(shown: NDArray[Any], exact: NDArray[Any] | None, dtype: np.dtype[Any]) -> NDArray[Any]:
    if exact is not None:
        is_kept = _narrowed(exact).view(np.int32) == shown.view(np.int32)
        return np.where(is_kept, exact, shown.astype(dtype))
    wide = shown.astype(dtype)
    return wide if _narrowed(wide).tobytes() == shown.tobytes() else shown


def _add(mesh: Mesh, name: str, column: NDArray[Any]) -> str:
    """Adds an attribute and returns its name, which differs if Blender cannot take the column's."""
    attribute, kind = None, "FLOAT" if column.dtype.kind == "f" else "INT"
    name = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    if name and name not in mesh.attributes and not name.startswith(OWN_PREFIXES):
        # Blender keeps some names for itself: 4.2 gives None for them, and 5.2 raises.
        with contextlib.suppress(RuntimeError):
            attribute = mesh.attributes.new(name, kind, "POINT")
    attribute = attribute or mesh.attributes.new(f"file {name}", kind, "POINT")
    attribute.data.foreach_set("value", column)
    return str(attribute.name)


def _words(name: str, size: int) -> list[str]:
    code = zlib.crc32(ascii(name).encode())
    return [f"structsurfel_{code:08x}_{word}" for word in range(-(-size // 4))]


def _exact(mesh: Mesh, name: str, dtype: np.dtype[Any], shape: list[int]) -> NDArray[Any] | None:
    size = dtype.itemsize * int(np.prod(shape))
    names = _words(name, size)
    if not names or not all(each in mesh.attributes for each in names):
        return None
    raw = np.column_stack([values(mesh, each) for each in names]).astype("<i4").view(np.uint8)
    return np.ascontiguousarray(raw[:, :size]).view(dtype).reshape(len(raw), *shape)
