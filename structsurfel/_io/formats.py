"""Which reader takes which files, and what to tell the user of a file that was given to another."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from structsurfel._base.errors import InputError
from structsurfel._base.suffixes import GLTF_SUFFIXES, SOURCE_SUFFIXES, TEXT_SUFFIXES
from structsurfel._sources.points import Points
from structsurfel._sources.source import Source

from .gltf.captures import read_gltf_points, read_gltf_splats
from .gltf.meshes import read_gltf
from .gltf.scene import Kind, Scene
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
from .side_files import SideFiles
from .splat.sog import read_sog
from .splat.sog_files import META
from .splat.splat import read_splat
from .splat.spz import read_spz
from .stl import read_stl
from .terrain.esri_grid import is_esri_grid
from .terrain.height_maps import read_height_map

Reader = Callable[[BinaryIO, SideFiles], Source]


class Format(NamedTuple):
    readers: Mapping[Kind, Reader]
    look: Callable[[BinaryIO, SideFiles], Sequence[Kind]] | None = None
    """Which readers take this very file, the most fitting first. By default all do."""


def _by_path(read: Callable[[BinaryIO, Path], Points]) -> Reader:
    return lambda file, files: read(file, files.model)


def _in_ply(file: BinaryIO, files: SideFiles) -> Sequence[Kind]:
    header = read_header(file)
    capture: Kind = "splats" if header.holds_gaussians() else "points"
    return ("mesh", capture) if header.faces else (capture,)


def _read_ply_as(kind: Kind, file: BinaryIO, files: SideFiles) -> Points:
    if kind not in (held := _in_ply(file, files)):
        fault = (
            "holds Gaussian splats"
            if kind == "points"
            else "has no scales and rotations of Gaussians"
        )
        raise InputError(f"it {fault}; read it with {loaders_of(held)}")
    file.seek(0)
    return read_ply_capture(file, files.model)


def _in_obj(file: BinaryIO, files: SideFiles) -> Sequence[Kind]:
    return ("mesh", "points") if has_surface(file) else ("points",)


def _in_asc(file: BinaryIO, files: SideFiles) -> Sequence[Kind]:
    return ("mesh",) if is_esri_grid(file) else ("points",)


def _in_gltf(file: BinaryIO, files: SideFiles) -> Sequence[Kind]:
    shown = Scene(file, files).shown
    return [kind for kind in KINDS if kind in shown or (kind == "points" and "mesh" in shown)]


KINDS: tuple[Kind, ...] = "mesh", "splats", "points"
HEIGHT_MAP = Format({"mesh": partial(read_height_map, pitch=None, height_scale=None)})
_GLTF = Format(
    {"mesh": read_gltf, "splats": read_gltf_splats, "points": read_gltf_points}, _in_gltf
)
_PLY = Format(
    {
        "mesh": read_ply,
        "splats": partial(_read_ply_as, "splats"),
        "points": partial(_read_ply_as, "points"),
    },
    _in_ply,
)
FORMATS: dict[str, Format] = {
    ".obj": Format({"mesh": read_obj, "points": _by_path(read_obj_points)}, _in_obj),
    **dict.fromkeys(GLTF_SUFFIXES, _GLTF),
    ".ply": _PLY,
    ".stl": Format({"mesh": read_stl}),
    **dict.fromkeys((".png", ".tif", ".tiff", ".pgm"), HEIGHT_MAP),
    **dict.fromkeys(TEXT_SUFFIXES, Format({"points": _by_path(read_text)})),
    ".asc": Format({**HEIGHT_MAP.readers, "points": _by_path(read_text)}, _in_asc),
    **dict.fromkeys((".las", ".laz"), Format({"points": _by_path(read_las)})),
    ".e57": Format({"points": _by_path(read_e57)}),
    ".ptx": Format({"points": _by_path(read_ptx)}),
    ".pcd": Format({"points": _by_path(read_pcd)}),
    ".bin": Format({"points": _by_path(read_colmap_binary)}),
    ".splat": Format({"splats": _by_path(read_splat)}),
    ".spz": Format({"splats": _by_path(read_spz)}),
    **dict.fromkeys((".sog", ".json", ".zip"), Format({"splats": read_sog})),
}
_TELLING_NAMES = "meta.json", "points3d.bin"

# What to do with a file that no reader takes.
_CONVERSIONS = {
    ".fbx .usd .usda .usdc .usdz .abc .blend": (
        "open it in Blender, by File > Import or Open, and bake it there with the add-on or "
        "export it as glTF"
    ),
    ".dae .3ds .off .x3d .wrl .3mf": "convert it to OBJ or PLY, as MeshLab does",
    ".vtk .vtp": "convert it to PLY, as ParaView does",
    ".step .stp .iges .igs": "convert it to STL or OBJ, as FreeCAD does",
    ".max .ma .mb .c4d .ztl .zpr .skp .3dm": "export it from its own program as glTF or OBJ",
    ".bvh": "it is a motion, which ss.load_motion reads and --motion plays",
    ".drc": "convert it with: draco_decoder -i in.drc -o out.ply",
    ".ksplat .lcc": "convert it to PLY with PlayCanvas's tool: splat-transform IN out.ply",
    ".rcp .rcs .fls .zfs .lgs": "export it from the scanner's program as E57 or LAS",
    ".exr .hgt .dem .img .bil .flt": (
        "if it is a height map, convert it with: gdal_translate IN out.tif"
    ),
    ".r16 .r32 .raw .jpg .jpeg": "if it is a height map, export it as a grey PNG or TIFF",
    ".zip": "unpack it first, unless it is a SOG, which ss.load_splats reads",
    ".npy .npz": "load its arrays with NumPy, and give them to ss.Points or ss.Mesh",
    ".gz .bz2 .xz .tar .7z .rar": "unpack it first",
}


def file_in(path: Path) -> Path:
    """The folder of a SOG or of COLMAP's model stands for a file in it. Any other path stays."""
    files = (path / name for name in (META, "points3D.bin", "points3D.txt"))
    return next(filter(os.path.isfile, files), path)


def suffixes_of(*kinds: Kind) -> tuple[str, ...]:
    return tuple(suffix for suffix, it in FORMATS.items() if it.readers.keys() & kinds)


def kinds_in(file: BinaryIO, files: SideFiles) -> Sequence[Kind]:
    """Which loaders take the file, the most fitting first. It is left at its start."""
    readers, look = FORMATS.get(files.model.suffix.lower(), Format({}))
    kinds = look(file, files) if look else tuple(readers)
    file.seek(0)
    return kinds


def loaders_of(kinds: Sequence[Kind]) -> str:
    return " or ".join(f"ss.load_{kind}" for kind in kinds)


def advice(file: BinaryIO, files: SideFiles) -> str:
    """How to read or convert a file that its loader does not take; empty if that is not known."""
    path, suffix = files.model, files.model.suffix.lower()
    if suffix == ".ssf":
        return "read it with ss.load_model"
    # Most images, zips and so on hold no model, and their readers would refuse them too.
    is_told = suffix in SOURCE_SUFFIXES or path.name.lower() in _TELLING_NAMES
    if is_told and (kinds := kinds_in(file, files)):
        return f"read it with {loaders_of(kinds)}"
    return conversion(path)


def conversion(path: Path) -> str:
    return next(
        (way for known, way in _CONVERSIONS.items() if path.suffix.lower() in known.split()), ""
    )
