"""Reads meshes. trimesh parses the formats; each module here keeps what trimesh would drop."""

from .._errors import InputError
from .._files import PathLike, as_path, decoding, open_file
from .._mesh import Mesh
from ._gltf import read_gltf
from ._obj import read_obj
from ._ply import read_ply
from ._stl import read_stl

_READERS = {
    ".obj": read_obj,
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".ply": read_ply,
    ".stl": read_stl,
}


def load_mesh(path: PathLike) -> Mesh:
    """Reads an OBJ, glTF, GLB, PLY or STL file as one mesh, in the file's own axes and units.

    The vertices of an OBJ or PLY keep their order, so that a map for each vertex lines up.
    A material file or texture that is missing gives a warning, and the mesh loads without it.
    """
    path = as_path(path)
    suffix = path.suffix.lower()
    with open_file(path) as file, decoding(path, f"{suffix[1:].upper()} file"):
        if suffix not in _READERS:
            raise InputError(f"not a known kind of mesh; use one of {', '.join(_READERS)}")
        contents = file.read()
        if not contents:
            raise InputError("the file is empty")
        return _READERS[suffix](contents, path)
