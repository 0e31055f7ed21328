"""What an OBJ file holds, as csrc/formats/obj.h describes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Doubles, Floats, Indices
from structsurfel._base.errors import InputError
from structsurfel._io.reading import as_text

HAS_UVS, HAS_NORMALS, IS_POINTS = 1, 2, 4
FREE_FORM = "free-form surfaces such as NURBS, which are not read; export them as polygons"
_CONTINUATION = re.compile(r"\\[ \t]*(\r\n?|\n)")


class Keyword(IntEnum):
    USEMTL = 0
    MTLLIB = 1
    GROUP = 2
    POLYPAINT = 3
    SURFACE = 4


class Statement(NamedTuple):
    text: str
    """What follows the keyword."""
    elements: int
    """How many come before it."""
    vertices: int


@dataclass(frozen=True)
class Geometry:
    contents: bytes
    vertices: Doubles
    colors: Floats
    is_colored: NDArray[np.bool_]
    uvs: Floats
    normals: Floats
    sides: Indices
    flags: Bytes
    corners: Indices
    corner_uvs: Indices
    corner_normals: Indices
    statements: NDArray[np.int64]

    @property
    def is_face(self) -> NDArray[np.bool_]:
        """For each element. An `f` of one or two corners has no area, and does not count."""
        return np.asarray((self.sides >= 3) & (self.flags & IS_POINTS == 0))

    def has(self, keyword: Keyword) -> bool:
        return bool((self.statements[:, 0] == keyword).any())

    def each(self, keyword: Keyword) -> Iterator[Statement]:
        for _, start, end, *before in self.statements[self.statements[:, 0] == keyword].tolist():
            text = _CONTINUATION.sub(" ", as_text(self.contents[start:end]))
            yield Statement(text.strip(), *before)


def read_geometry(contents: bytes, *, positions_only: bool = False) -> Geometry:
    if b"\0" in contents[:100].rstrip(b"\0"):
        raise InputError("not an OBJ file, or saved as UTF-16; save it as UTF-8 or ASCII text")
    geometry = Geometry(contents, **_core.parse_obj(contents, positions_only))
    if geometry.has(Keyword.SURFACE) and not geometry.is_face.any():
        raise InputError(f"it has only {FREE_FORM}")
    if not len(geometry.vertices):
        raise InputError("the file has no vertices and no faces")
    return geometry
