"""STL, in text and binary."""

import io
import re
from pathlib import Path

import numpy as np

from .._errors import InputError
from .._mesh import Mesh
from ._shared import no_faces, trimesh_parser


def read_stl(contents: bytes, path: Path) -> Mesh:
    """The triangles alone: a facet's normal says no more than its corners do."""
    parser = trimesh_parser("stl")
    if len(contents) == 84 + 50 * int.from_bytes(contents[80:84], "little"):
        parsed = parser.load_stl_binary(io.BytesIO(contents))
    elif re.search(rb"(?i)endsolid", contents):
        # trimesh would take a keyword in a solid's name for the real thing.
        text = re.sub(r"(?i)(solid)[^\r\n]*", r"\1", contents.decode("latin-1"))
        parsed = parser.load_stl_ascii(io.StringIO("\n".join(text.splitlines())))
    else:
        raise InputError("not an STL file, or cut short")
    solids = parsed["geometry"].values() if "geometry" in parsed else [parsed]
    if not solids:
        raise no_faces()
    vertices = np.concatenate([solid["vertices"] for solid in solids])
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))
