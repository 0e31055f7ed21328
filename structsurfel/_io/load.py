"""Reads meshes, point clouds and Gaussian splats.

trimesh parses meshes, and each module here keeps what it would drop. Captures are read with NumPy
alone, which is all that Blender has, and LAS with laspy.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from structsurfel._base.errors import InputError
from structsurfel._base.files import PathLike, as_path, decoding, open_file
from structsurfel._base.suffixes import SUFFIXES, TEXT_SUFFIXES, right_loaders
from structsurfel._base.up import Up, checked_up
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points, Splats

from .gltf.meshes import read_gltf
from .obj.meshes import read_obj
from .ply.captures import read_ply_capture
from .ply.header import read_header
from .ply.meshes import read_ply
from .scans.las import read_las
from .scans.text import read_text
from .side_files import SideFiles, checked_root
from .sizes import check_size
from .splat.splat import read_splat
from .splat.spz import read_spz
from .stl import read_stl

_MESH_READERS = {
    ".obj": read_obj,
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".ply": read_ply,
    ".stl": read_stl,
}
_CAPTURE_READERS = {
    ".ply": read_ply_capture,
    ".splat": read_splat,
    ".spz": read_spz,
    ".las": read_las,
    ".laz": read_las,
    **dict.fromkeys(TEXT_SUFFIXES, read_text),
}
CAPTURE_SUFFIXES = tuple(_CAPTURE_READERS)


def load_mesh(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Mesh:
    """Reads an OBJ, glTF, GLB, PLY or STL file as one mesh, in the file's own axes and units.

    The vertices of an OBJ or PLY keep their order, so that a map for each vertex lines up.
    `up`, such as "+z", names the axis that points up, in place of what the file says. It turns
    nothing. Buffers and material files come from below the file's folder or the folder `root`, and
    with no `root`, textures also from below that folder's parent. A material file or texture that
    is missing gives a warning, and the mesh loads without it.
    """
    path, up, root = as_path(path), checked_up(up), checked_root(root)
    with _reading(path, "mesh", SUFFIXES["load_mesh"]) as file:
        mesh = _MESH_READERS[path.suffix.lower()](file.read(), SideFiles(path, root))
    mesh.up = up or mesh.up
    return mesh


def load_points(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Points:
    """Reads a PLY, LAS or LAZ file, or text such as XYZ, CSV or PTS, in its own axes and units.

    Further columns go into `attributes`. Points with no finite position are left out, with a
    warning; the rest keep their order. `up` and `root` are as in `load_mesh`.
    """
    path, up, root = as_path(path), checked_up(up), checked_root(root)
    with _reading(path, "point cloud", SUFFIXES["load_points"]) as file:
        if _holds_gaussians(file, path):
            raise InputError("it holds Gaussian splats; read it with ss.load_splats")
        return _read_capture(file, path, up)


def load_splats(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Splats:
    """Reads a 3DGS, 2DGS or compressed PLY, a .splat or an SPZ file, in the axes of a 3DGS PLY.

    Their `up` is "-y" unless the file or the argument says otherwise; `root` is as in `load_mesh`.
    Gaussians with values that are not finite are left out, with a warning.
    """
    path, up, root = as_path(path), checked_up(up), checked_root(root)
    with _reading(path, "splat file", SUFFIXES["load_splats"]) as file:
        if not _holds_gaussians(file, path):
            raise InputError(
                "it has no scales and rotations of Gaussians; read it with ss.load_points, or "
                "with ss.load_mesh if it has faces"
            )
        splats = _read_capture(file, path, up)
    assert isinstance(splats, Splats)
    return splats


def load_capture(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Points:
    """`Points` or `Splats`, whichever the file holds."""
    path, up, root = as_path(path), checked_up(up), checked_root(root)
    with _reading(path, "point cloud or splat file", CAPTURE_SUFFIXES) as file:
        return _read_capture(file, path, up)


def _read_capture(file: BinaryIO, path: Path, up: Up | None) -> Points:
    capture = _CAPTURE_READERS[path.suffix.lower()](file, path)
    capture.up = up or capture.up
    return capture


def holds_capture(path: Path) -> bool:
    """A PLY does unless it has faces."""
    if path.suffix.lower() != ".ply":
        return path.suffix.lower() in CAPTURE_SUFFIXES
    with _reading(path, "PLY file", (".ply",)) as file:
        return "face" not in read_header(file).elements


def _holds_gaussians(file: BinaryIO, path: Path) -> bool:
    if path.suffix.lower() != ".ply":
        return path.suffix.lower() in SUFFIXES["load_splats"]
    header = read_header(file)
    file.seek(0)
    return header.holds_gaussians()


@contextmanager
def _reading(path: Path, kind: str, suffixes: tuple[str, ...]) -> Iterator[BinaryIO]:
    suffix = path.suffix.lower()
    with open_file(path) as file, decoding(path, f"{suffix[1:].upper()} file"):
        if suffix not in suffixes:
            if loaders := right_loaders(path):
                raise InputError(f"not a {kind}; read it with {loaders}")
            raise InputError(f"not a known kind of {kind}; use one of {', '.join(suffixes)}")
        if not file.read(1):
            raise InputError("the file is empty")
        file.seek(0)
        check_size(file, suffix)
        yield file
