"""Reads meshes, point clouds and Gaussian splats.

Readers need only NumPy and the core, which is all that Blender has, unless they name a `library`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from structsurfel._base.arrays import positive
from structsurfel._base.errors import InputError
from structsurfel._base.files import PathLike, as_path, decoding, open_file
from structsurfel._base.suffixes import (
    GLTF_SUFFIXES,
    HEIGHT_MAP_SUFFIXES,
    SOG_SUFFIXES,
    SUFFIXES,
    TEXT_SUFFIXES,
    right_loaders,
)
from structsurfel._base.up import Up, checked_up
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points, Splats

from .gltf import scene
from .gltf.captures import read_gltf_capture
from .gltf.meshes import read_gltf
from .obj.meshes import read_obj
from .obj.points import has_surface, read_obj_points
from .ply.captures import read_ply_capture
from .ply.header import read_header
from .ply.meshes import read_ply
from .scans.colmap import read_colmap_binary
from .scans.e57 import read_e57
from .scans.las import read_las
from .scans.pcd import read_pcd
from .scans.ptx import read_ptx
from .scans.text import read_text
from .side_files import SideFiles, checked_root
from .sizes import check_size
from .splat.sog import read_sog
from .splat.sog_files import meta_of_folder
from .splat.splat import read_splat
from .splat.spz import read_spz
from .stl import read_stl
from .terrain.height_maps import read_height_map

_MESH_READERS = {
    ".obj": read_obj,
    **dict.fromkeys(GLTF_SUFFIXES, read_gltf),
    ".ply": read_ply,
    ".stl": read_stl,
}
_CAPTURE_READERS = {
    ".ply": read_ply_capture,
    ".obj": read_obj_points,
    ".splat": read_splat,
    ".spz": read_spz,
    ".las": read_las,
    ".laz": read_las,
    ".e57": read_e57,
    ".ptx": read_ptx,
    ".pcd": read_pcd,
    ".bin": read_colmap_binary,
    **dict.fromkeys(TEXT_SUFFIXES, read_text),
}
_SOG_SUFFIXES = (".sog", *SOG_SUFFIXES)
_SPLAT_SUFFIXES = (*SUFFIXES["load_splats"], *SOG_SUFFIXES)
CAPTURE_SUFFIXES = (*_CAPTURE_READERS, *_SOG_SUFFIXES, *GLTF_SUFFIXES)
MESH_SUFFIXES = (*SUFFIXES["load_mesh"], *HEIGHT_MAP_SUFFIXES)


def load_mesh(
    path: PathLike,
    *,
    up: str | None = None,
    root: PathLike | None = None,
    pitch: float | None = None,
    height_scale: float | None = None,
) -> Mesh:
    """Reads an OBJ, glTF, GLB, PLY or STL file as one mesh, in the file's own axes and units.

    The vertices of an OBJ or PLY keep their order, so that a map for each vertex lines up.
    `up`, such as "+z", names the axis that points up, in place of what the file says. It turns
    nothing. Buffers and material files come from below the file's folder or the folder `root`, and
    with no `root`, textures also from below that folder's parent. A material file or texture that
    is missing gives a warning, and the mesh loads without it.

    A grey PNG, PGM, TIFF or GeoTIFF is a height map, and becomes terrain with z up. `height_scale`
    multiplies its heights. `pitch` is the distance between its pixels, in place of what the file
    says. If neither says, the terrain is five times as long as it is high.
    """
    path, up, root = as_path(path), checked_up(up), checked_root(root)
    pitch = None if pitch is None else positive(pitch, "pitch")
    height_scale = None if height_scale is None else positive(height_scale, "height_scale")
    with _reading(path, "mesh", MESH_SUFFIXES) as file:
        if path.suffix.lower() in HEIGHT_MAP_SUFFIXES:
            mesh = read_height_map(file, SideFiles(path, root), pitch, height_scale)
        elif pitch or height_scale:
            raise InputError("it is no height map, so leave pitch and height_scale out")
        else:
            mesh = _MESH_READERS[path.suffix.lower()](file, SideFiles(path, root))
    mesh.up = up or mesh.up
    return mesh


def load_points(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Points:
    """Reads PLY, OBJ, LAS, LAZ, E57, PTX, PCD, COLMAP's points3D, or text such as XYZ, CSV or PTS.

    The file's axes and units are kept. Further columns go into `attributes`. Points with no finite
    position are left out, with a warning; the rest keep their order. `up` and `root` are as in
    `load_mesh`.
    """
    path, up, root = meta_of_folder(as_path(path)), checked_up(up), checked_root(root)
    if path.suffix.lower() in GLTF_SUFFIXES:
        return _load_gltf(path, "points", up, root)
    with _reading(path, "point cloud", SUFFIXES["load_points"]) as file:
        if _holds_gaussians(file, path):
            raise InputError("it holds Gaussian splats; read it with ss.load_splats")
        return _read_capture(file, path, up, root)


def load_splats(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Splats:
    """Reads a 3DGS, 2DGS or compressed PLY, a .splat, SPZ or SOG, in the axes of a 3DGS PLY.

    A SOG is a zip, a folder, or the meta.json in that folder.
    Their `up` is "-y" unless the file or the argument says otherwise; `root` is as in `load_mesh`.
    Gaussians with values that are not finite are left out, with a warning.
    """
    path, up, root = meta_of_folder(as_path(path)), checked_up(up), checked_root(root)
    if path.suffix.lower() in GLTF_SUFFIXES:
        return cast(Splats, _load_gltf(path, "splats", up, root))
    with _reading(path, "splat file", _SPLAT_SUFFIXES) as file:
        if not _holds_gaussians(file, path):
            raise InputError(
                "it has no scales and rotations of Gaussians; read it with ss.load_points, or "
                "with ss.load_mesh if it has faces"
            )
        splats = _read_capture(file, path, up, root)
    assert isinstance(splats, Splats)
    return splats


def load_capture(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Points:
    """`Points` or `Splats`, whichever the file holds."""
    path, up, root = meta_of_folder(as_path(path)), checked_up(up), checked_root(root)
    if path.suffix.lower() in GLTF_SUFFIXES:
        return _load_gltf(path, None, up, root)
    with _reading(path, "point cloud or splat file", CAPTURE_SUFFIXES) as file:
        return _read_capture(file, path, up, root)


def _load_gltf(path: Path, kind: scene.Kind | None, up: Up | None, root: Path | None) -> Points:
    with _reading(path, "glTF file", GLTF_SUFFIXES) as file:
        capture = read_gltf_capture(file, SideFiles(path, root), kind)
    capture.up = up or capture.up
    return capture


def _read_capture(file: BinaryIO, path: Path, up: Up | None, root: Path | None) -> Points:
    capture: Points
    if path.suffix.lower() in _SOG_SUFFIXES:
        capture = read_sog(file, SideFiles(path, root))
    else:
        capture = _CAPTURE_READERS[path.suffix.lower()](file, path)
    capture.up = up or capture.up
    return capture


def holds_capture(path: Path) -> bool:
    """A PLY or an OBJ does unless it has faces."""
    path = meta_of_folder(path)
    if path.suffix.lower() in GLTF_SUFFIXES:
        with _reading(path, "glTF file", GLTF_SUFFIXES) as file:
            shown = scene.Scene(file.read(), SideFiles(path, None)).shown
        return bool(shown) and "mesh" not in shown
    if path.suffix.lower() == ".obj":
        with _reading(path, "OBJ file", (".obj",)) as file:
            return not has_surface(file)
    if path.suffix.lower() != ".ply":
        return path.suffix.lower() in CAPTURE_SUFFIXES
    with _reading(path, "PLY file", (".ply",)) as file:
        return not read_header(file).faces


def _holds_gaussians(file: BinaryIO, path: Path) -> bool:
    if path.suffix.lower() != ".ply":
        return path.suffix.lower() in _SPLAT_SUFFIXES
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
