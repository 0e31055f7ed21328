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
    texts: list[bytes]
    """Those of the statements, so that the rest of the file can be freed."""

    @property
    def is_face(self) -> NDArray[np.bool_]:
        """For each element. An `f` of one or two corners has no area, and does not count."""
        return np.asarray((self.sides >= 3) & (self.flags & IS_POINTS == 0))

    def has(self, keyword: Keyword) -> bool:
        return bool((self.statements[:, 0] == keyword).any())

    def each(self, keyword: Keyword) -> Iterator[Statement]:
        rows = np.flatnonzero(self.statements[:, 0] == keyword)
        for row, before in zip(rows.tolist(), self.statements[rows, 3:].tolist(), strict=True):
            text = _CONTINUATION.sub(" ", as_text(self.texts[row]))
            yield Statement(text.strip(), *before)


def read_geometry(contents: bytes, *, positions_only: bool = False) -> Geometry:
    if b"\0" in contents[:100].rstrip(b"\0"):
        raise InputError("not an OBJ file, or saved as UTF-16; save it as UTF-8 or ASCII text")
    arrays = _core.parse_obj(contents, positions_only)
    starts, ends = arrays["statements"][:, 1:3].T.tolist()
    texts = [contents[start:end] for start, end in zip(starts, ends, strict=True)]
    geometry = Geometry(**arrays, texts=texts)
    if geometry.has(Keyword.SURFACE) and not geometry.is_face.any():
        raise InputError(f"it has only {FREE_FORM}")
    if not len(geometry.vertices):
        raise InputError("the file has no vertices and no faces")
    return geometry
