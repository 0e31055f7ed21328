"""STL, in text and binary."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, batches, read_only
from structsurfel._base.errors import InputError
from structsurfel._base.limits import check_triangles
from structsurfel._sources.mesh import Mesh

from .reading import cut_short, file_size, no_faces, warn
from .scans.text_numbers import plain_rows
from .side_files import SideFiles

_HEADER, _FACET = 84, 50
_CORNER_OFFSETS = np.arange(12, 48, 4, dtype=np.int32)
_FACETS_AT_ONCE = 1 << 14
_PADDING = b"\0\x1a\r\n\t "
_UTF16 = re.compile(rb"(?i)(\xff\xfe|\xfe\xff)?\0?s\0o\0l\0i\0d\0[^\0]")
_NAME = re.compile(r"solid[^\r\n]*")
_CORNER = re.compile(r"vertex\s+(\S+[ \t]+\S+[ \t]+\S+)")


def read_stl(file: BinaryIO, files: SideFiles) -> Mesh:
    """The triangles alone: a facet's normal says no more than its corners do."""
    header = file.read(_HEADER)
    count, size = int.from_bytes(header[80:], "little"), file_size(file)
    vertices: Floats | Doubles
    # Many binary files start with "solid" too, but text has no zero bytes.
    if size == _HEADER + _FACET * count or b"\0" in header[80:] + file.read(_FACET):
        _check_count(file, header, count, files.model)
        vertices = _binary(file, count)
    else:
        file.seek(0)
        vertices = _text(file.read().decode("latin-1").lower())
    if not len(vertices):
        raise no_faces()
    faces = np.arange(len(vertices), dtype=np.int32)
    # Unlike a reshaped view, this owns its memory, so the mesh need not copy it.
    faces.resize((len(vertices) // 3, 3), refcheck=False)
    return Mesh(read_only(vertices), read_only(faces))


def _check_count(file: BinaryIO, header: bytes, count: int, path: Path) -> None:
    spare = file_size(file) - _HEADER - _FACET * count
    if spare < 0 and _UTF16.match(header):
        raise InputError("it is saved as UTF-16; save it as UTF-8 or ASCII text")
    if spare < 0:
        raise cut_short(count, "triangles")
    check_triangles(count)
    file.seek(_HEADER + _FACET * count)
    if not file.read(_FACET * _FACETS_AT_ONCE).strip(_PADDING):
        return
    if spare % _FACET == 0 or not count:
        held = count + spare // _FACET
        raise InputError(f"the file is damaged: it counts {count:,} triangles, and holds {held:,}")
    warn(path, "the file goes on past the triangles that it counts, and the rest is left out")


def _binary(file: BinaryIO, count: int) -> Floats:
    file.seek(_HEADER)
    vertices = np.empty((3 * count, 3), np.float32)
    for run in batches(count, _FACETS_AT_ONCE):
        facets = np.frombuffer(file.read(_FACET * (run.stop - run.start)), np.uint8)
        _core.gather_floats(facets, _FACET, _CORNER_OFFSETS, vertices[3 * run.start : 3 * run.stop])
    return vertices


def _text(text: str) -> Doubles:
    # A name may hold any keyword.
    text = _NAME.sub("solid", text)
    if "endsolid" not in text or "vertex" in text[text.rindex("endsolid") :]:
        raise InputError("not an STL file, or cut short: it does not end in endsolid")
    corners = _CORNER.findall(text)
    if len(corners) != 3 * text.count("outer") or len(corners) != text.count("vertex"):
        raise InputError("not a valid STL file: a facet does not have three whole vertices")
    # Programs that print by their locale write decimal commas.
    values = plain_rows("\n".join(corners).replace(",", "."), [True] * 3)
    if values is None:
        raise InputError("not a valid STL file: a vertex is not three numbers")
    return values.T
