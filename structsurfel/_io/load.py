"""Reads meshes, point clouds, Gaussian splats and motions.

Readers need only NumPy and the core, which is all that Blender has, unless they name a `library`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from structsurfel._base.arrays import positive
from structsurfel._base.errors import InputError
from structsurfel._base.files import PathLike, as_path, decoding, open_file
from structsurfel._base.suffixes import GLTF_SUFFIXES
from structsurfel._base.up import checked_up
from structsurfel._kinematics.keyframes import clip_number
from structsurfel._model.motion import Motion
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points, Splats
from structsurfel._sources.source import Source

from .bvh import read_bvh
from .formats import FORMATS, HEIGHT_MAP, Reader, advice, conversion, file_in, kinds_in, suffixes_of
from .gltf.motions import read_gltf_motions
from .gltf.scene import Kind
from .side_files import SideFiles, checked_root
from .sizes import check_size
from .terrain.height_maps import read_height_map

CAPTURE_SUFFIXES = suffixes_of("splats", "points")
MOTION_SUFFIXES = (".bvh", *GLTF_SUFFIXES)
_NOUNS = {"mesh": "mesh", "points": "point cloud", "splats": "splat file"}


def load_mesh(
    path: PathLike,
    *,
    up: str | None = None,
    root: PathLike | None = None,
    pitch: float | None = None,
    height_scale: float | None = None,
) -> Mesh:
    """Reads an OBJ, glTF, GLB, VRM, PLY or STL file as one mesh, in the file's own axes and units.

    The vertices of an OBJ or PLY keep their order, so that a map for each vertex lines up.
    `up`, such as "+z", names the axis that points up, in place of what the file says. It turns
    nothing. Buffers and material files come from below the file's folder or the folder `root`, and
    with no `root`, textures also from below that folder's parent. A material file or texture that
    is missing gives a warning, and the mesh loads without it.

    A grey PNG, PGM, TIFF, GeoTIFF or Esri grid is a height map, and becomes terrain with z up.
    `height_scale` multiplies its heights. `pitch` is the distance between its pixels, in place of
    what the file says. If neither says, the terrain is five times as long as it is high.
    """
    if pitch is None and height_scale is None:
        return cast(Mesh, load_source(path, ["mesh"], up, root))
    known = FORMATS.get(as_path(path).suffix.lower())
    if known is None or known.readers.get("mesh") is not HEIGHT_MAP.readers["mesh"]:
        raise InputError(f"{path}: it is no height map, so leave pitch and height_scale out")
    pitch = None if pitch is None else positive(pitch, "pitch")
    height_scale = None if height_scale is None else positive(height_scale, "height_scale")
    read = partial(read_height_map, pitch=pitch, height_scale=height_scale)
    return cast(Mesh, load_source(path, ["mesh"], up, root, read))


def load_points(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Points:
    """Reads PLY, OBJ, LAS, LAZ, E57, PTX, PCD, COLMAP's points3D, or text such as XYZ, CSV or PTS.

    The file's axes and units are kept. Further columns go into `attributes`. Points with no finite
    position are left out, with a warning; the rest keep their order. `up` and `root` are as in
    `load_mesh`.
    """
    return cast(Points, load_source(path, ["points"], up, root))


def load_splats(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Splats:
    """Reads a 3DGS, 2DGS or compressed PLY, a .splat, SPZ or SOG, in the axes of a 3DGS PLY.

    A SOG is a zip, a folder, or the meta.json in that folder.
    Their `up` is "-y" unless the file or the argument says otherwise; `root` is as in `load_mesh`.
    Gaussians with values that are not finite are left out, with a warning.
    """
    return cast(Splats, load_source(path, ["splats"], up, root))


def load_capture(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Points:
    """`Splats` or `Points`, whichever the file holds."""
    return cast(Points, load_source(path, ["splats", "points"], up, root))


def load_motion(
    path: PathLike, name: str | None = None, *, up: str | None = None, root: PathLike | None = None
) -> Motion:
    """Reads a BVH file, or a clip of a glTF file, for `Clip` to play on any biped or quadruped.

    `name` may be left out where the file has only one clip. `up` names the axis that points up,
    which a BVH file does not say: without it, the motion shows. `root` is as in `load_mesh`.
    """
    motions = load_motions(path, up=up, root=root)
    return motions[clip_number([motion.name for motion in motions], name, str(path))]


def load_motions(
    path: PathLike, *, up: str | None = None, root: PathLike | None = None
) -> list[Motion]:
    path, up, root = as_path(path), checked_up(up), checked_root(root)
    suffix = path.suffix.lower()
    with _opened(path, root) as (file, files):
        if suffix not in MOTION_SUFFIXES:
            way = "export it from Blender as BVH or glTF, or use Add Motion there"
            raise InputError(
                f"{suffix} files cannot be read; {way}"
                if suffix in (".fbx", ".blend")
                else f"not a known kind of motion; use one of {', '.join(MOTION_SUFFIXES)}"
            )
        motions = [read_bvh(file, path)] if suffix == ".bvh" else read_gltf_motions(file, files)
    for motion in motions:
        motion.up = up or motion.up
    return motions


def holds_capture(path: Path) -> bool:
    """Whether the file is points or splats before all else, so that it has no faces."""
    with _opened(file_in(path), None) as (file, files):
        return any(kind != "mesh" for kind in kinds_in(file, files)[:1])


def load_source(
    path: PathLike,
    wanted: Sequence[Kind],
    up: str | None,
    root: PathLike | None,
    read: Reader | None = None,
) -> Source:
    """As the first of the `wanted` kinds that the file holds."""
    path, up, root = file_in(as_path(path)), checked_up(up), checked_root(root)
    with _opened(path, root) as (file, files):
        source = (read or _reader(file, files, wanted))(file, files)
    source.up = up or source.up
    return source


def _reader(file: BinaryIO, files: SideFiles, wanted: Sequence[Kind]) -> Reader:
    known = FORMATS.get(files.model.suffix.lower())
    readers = {} if known is None else known.readers
    if not (kinds := [kind for kind in wanted if kind in readers]):
        noun = " or ".join(_NOUNS[kind] for kind in wanted)
        if way := conversion(files.model):
            raise InputError(f"{files.model.suffix} files cannot be read; {way}")
        if way := advice(file, files):
            raise InputError(f"not a {noun}; {way}")
        raise InputError(
            f"not a known kind of {noun}; use one of {', '.join(suffixes_of(*wanted))}"
        )
    # A reader says by itself what a file lacks, so the file is looked into only to choose one.
    held = kinds_in(file, files) if len(kinds) > 1 else ()
    return readers[next((kind for kind in kinds if kind in held), kinds[-1])]


@contextmanager
def _opened(path: Path, root: Path | None) -> Iterator[tuple[BinaryIO, SideFiles]]:
    suffix = path.suffix.lower()
    with open_file(path) as file, decoding(path, f"{suffix[1:].upper()} file"):
        if suffix in (*FORMATS, *MOTION_SUFFIXES) and not file.read(1):
            raise InputError("the file is empty")
        file.seek(0)
        check_size(file, suffix)
        yield file, SideFiles(path, root)
