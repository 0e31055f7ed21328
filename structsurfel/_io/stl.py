"""STL, in text and binary."""

import io
import re

import numpy as np

from structsurfel._base.errors import InputError
from structsurfel._sources.mesh import Mesh

from .reading import no_faces, trimesh_parser
from .side_files import SideFiles


def read_stl(contents: bytes, files: SideFiles) -> Mesh:
    """The triangles alone: a facet's normal says no more than its corners do."""
    parser = trimesh_parser("stl")
    if len(contents) == 84 + 50 * int.from_bytes(contents[80:84], "little"):
        parsed = parser.load_stl_binary(io.BytesIO(contents))
    elif "endsolid" in (text := _as_one_solid(contents)):
        parsed = parser.load_stl_ascii(io.StringIO(text))
    else:
        raise InputError("not an STL file, or cut short")
    solids = parsed["geometry"].values() if "geometry" in parsed else [parsed]
    if not solids:
        raise no_faces()
    vertices = np.concatenate([solid["vertices"] for solid in solids])
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _as_one_solid(contents: bytes) -> str:
    """Without names, in which trimesh would find keywords, or normals, which may be no numbers."""
    text = re.sub(r"(solid)[^\r\n]*", r"\1", contents.decode("latin-1").lower())
    return "\n".join(re.sub(r"endsolid\s+solid|normal", "", text).splitlines())
