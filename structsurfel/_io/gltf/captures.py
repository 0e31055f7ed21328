"""The point primitives of a glTF file: a point cloud, or Gaussian splats."""

from collections.abc import Iterator
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Floats, indices
from structsurfel._base.colors import linear_from_srgb, srgb_bytes, srgb_from_linear
from structsurfel._base.errors import InputError
from structsurfel._io.captures import Columns, GaussianArrays, as_points
from structsurfel._io.side_files import SideFiles
from structsurfel._model.gaussians import CONSTANT_HARMONIC, HARMONIC_COUNTS
from structsurfel._sources.placing import placed
from structsurfel._sources.points import Points, Splats

from .file import Gltf, Json
from .materials import base_color_factor
from .parts import IDENTITY, moved_normals, moved_points
from .scene import POINTS, SPLATS, Primitive, Scene

_HARMONICS = [f"SH_DEGREE_{degree}_COEF_{n}" for degree in range(4) for n in range(2 * degree + 1)]
_COST = 5000
"""Placing Gaussians takes as long as reading this many numbers."""


# What overflows in a damaged file is left out as not finite.
@np.errstate(all="ignore")
def read_gltf_points(file: BinaryIO, files: SideFiles) -> Points:
    """Its point primitives, or with none the vertices of its triangles."""
    scene = Scene(file, files)
    if not scene.shown.keys() & {"points", "mesh"}:
        raise scene.lacks("points")
    shown = scene.take("points" if "points" in scene.shown else "mesh")
    columns = _joined([_points(scene, each) for each in shown])
    positions, normals, colors = (columns.pop(it, None) for it in ("POSITION", "NORMAL", "COLOR_0"))
    colors = None if colors is None else srgb_bytes(colors)
    further = {
        name.removeprefix("_"): it[:, 0] if it.shape[1] == 1 else it for name, it in columns.items()
    }
    points = as_points(scene.gltf.path, np.asarray(positions), normals, colors, further, "+y")
    if "points" not in scene.shown:
        points._unread += ("the faces",)
    return points


@np.errstate(all="ignore")
def read_gltf_splats(file: BinaryIO, files: SideFiles) -> Splats:
    scene = Scene(file, files)
    if "splats" not in scene.shown:
        raise scene.lacks("splats")
    parts = [part for each in scene.take("splats") for part in _splats(scene, each)]
    if len(parts) == 1:
        return parts[0]
    if not parts:
        raise InputError("the file holds no Gaussians")
    terms = max(part.harmonics.shape[1] for part in parts)
    padded = [
        np.pad(it.harmonics, ((0, 0), (0, terms - it.harmonics.shape[1]), (0, 0))) for it in parts
    ]
    return Splats(
        np.concatenate([part.positions + part.origin for part in parts]),
        scales=np.concatenate([part.scales for part in parts]),
        rotations=np.concatenate([part.rotations for part in parts]),
        opacity=np.concatenate([part.opacity for part in parts]),
        harmonics=np.concatenate(padded),
        up="+y",
    )


def _matrices(scene: Scene, node: int) -> Doubles:
    world: Doubles = scene.nodes.world[node][None]
    copies = scene.instances(node)
    return world if copies is None else world @ copies


def _column(scene: Scene, primitive: Json, name: str, *widths: int) -> NDArray[Any]:
    """A row for each point that the primitive draws."""
    gltf, given = scene.gltf, primitive["attributes"]
    values = gltf.values(given[name], name, *widths)
    if len(values) != len(gltf.values(given["POSITION"], "POSITION", 3)):
        raise InputError("the attributes of a primitive differ in length")
    if primitive.get("mode") != POINTS or "indices" not in primitive:
        return values
    rows = gltf.array(primitive["indices"], "a primitive's indices", 1)[:, 0]
    gltf.spend(len(rows) * values.shape[1])
    return values[indices(rows, "a primitive's indices", 0, len(values))]


def _points(scene: Scene, shown: Primitive) -> Columns:
    """Attributes whose names start with "_" are the writer's own, such as an intensity."""
    (node, primitive), given = shown, shown.entry["attributes"]
    matrices = _matrices(scene, node)
    positions = _column(scene, primitive, "POSITION", 3)
    columns = {name: _column(scene, primitive, name) for name in given if name.startswith("_")}
    factor = base_color_factor(scene.gltf, primitive.get("material"))
    if "COLOR_0" in given:
        _mend_blender_colors(scene.gltf, given["COLOR_0"])
        colors = _column(scene, primitive, "COLOR_0", 3, 4)[:, :3]
        if _has_srgb_bytes(scene.gltf, primitive):
            colors = linear_from_srgb(colors)
        columns["COLOR_0"] = np.nan_to_num(colors * factor)
    elif (factor != 1).any():
        columns["COLOR_0"] = np.broadcast_to(factor, positions.shape)
    scene.gltf.spend(len(matrices) * sum(it.size for it in columns.values()) // 4)
    columns = {name: np.tile(it, (len(matrices), 1)) for name, it in columns.items()}
    if "NORMAL" in given:
        columns["NORMAL"] = moved_normals(_column(scene, primitive, "NORMAL", 3), matrices)
    return {"POSITION": moved_points(positions, matrices), **columns}


def _mend_blender_colors(gltf: Gltf, index: Any) -> None:
    """For loose points, Blender 4.2 declares four floats and stores three."""
    accessor = gltf.item("accessors", index)
    is_suspect = "Blender" in str(gltf.tree["asset"].get("generator")) and "bufferView" in accessor
    is_floats = is_suspect and accessor["componentType"] == 5126
    if is_floats and len(gltf.view(accessor["bufferView"])) == 12 * gltf.count(index):
        accessor["type"] = "VEC3"


def _has_srgb_bytes(gltf: Gltf, primitive: Json) -> bool:
    """glTF's colours are linear, but scanning tools copy a photograph's bytes into point clouds.

    Writers that do convert use 16 bits or floats, which gltfpack may then cut to bytes.
    """
    is_bytes = gltf.item("accessors", primitive["attributes"]["COLOR_0"])["componentType"] == 5121
    is_packed = "gltfpack" in str(gltf.tree["asset"].get("generator"))
    return is_bytes and primitive.get("mode") == POINTS and not is_packed


def _joined(parts: list[Columns]) -> Columns:
    """A part that lacks a column gets white, or zeros."""
    if len(parts) == 1:
        return parts[0]
    found = {name: values for part in parts for name, values in part.items()}
    return {
        name: np.concatenate(
            [
                part[name]
                if name in part
                else np.full((len(part["POSITION"]), like.shape[1]), name == "COLOR_0", like.dtype)
                for part in parts
            ]
        )
        for name, like in found.items()
    }


def _splats(scene: Scene, shown: Primitive) -> Iterator[Splats]:
    node, primitive = shown
    given, extension = primitive["attributes"], primitive["extensions"][SPLATS]
    if inner := [name for name in extension.get("extensions", ()) if "compression" in name]:
        raise InputError(f"its Gaussians are packed with {inner[0]!r:.80}; export them without")
    if any(
        f"{SPLATS}:{name}" not in given for name in ("ROTATION", "SCALE", "OPACITY", _HARMONICS[0])
    ):
        raise InputError(
            f"its Gaussians lack attributes that {SPLATS} requires, as in that extension's "
            "early drafts; export them again, or as a PLY"
        )

    def column(name: str, width: int) -> NDArray[Any]:
        return _column(scene, primitive, f"{SPLATS}:{name}", width)

    terms = max(
        it for it in HARMONIC_COUNTS if all(f"{SPLATS}:{name}" in given for name in _HARMONICS[:it])
    )
    positions = _column(scene, primitive, "POSITION", 3)
    made = GaussianArrays(scene.gltf.path, len(positions), terms)
    made.positions[:], made.scales[:] = positions, column("SCALE", 3)
    made.rotations[:] = np.roll(column("ROTATION", 4), 1, axis=1)
    made.opacity[:] = column("OPACITY", 1)[:, 0].clip(0, 1)
    for term in range(terms):
        made.harmonics[:, term] = column(_HARMONICS[term], 3)
    if (made.scales < 0).mean() > 0.5:
        raise InputError(
            "its scales are logarithms, as in an early draft; export it again, or as a PLY"
        )
    if extension.get("colorSpace") == "lin_rec709_display":
        _encode_as_srgb(made.harmonics)
    splats = made.as_splats("+y")
    for matrix in _matrices(scene, node):
        scene.gltf.spend(_COST + made.harmonics.size)
        is_still = np.array_equal(matrix, IDENTITY)
        yield (
            splats
            if is_still
            else cast(Splats, placed(splats, matrix[:3, :3], matrix[:3, 3], "+y"))
        )


def _encode_as_srgb(harmonics: Floats) -> None:
    """The base colour exactly, and what varies with the view to first order."""
    base = 0.5 + CONSTANT_HARMONIC * harmonics[:, 0].astype(np.float64)
    low, high = (base - 0.01).clip(0, 0.98), (base + 0.01).clip(0.02, 1)
    harmonics[:, 1:] *= ((srgb_from_linear(high) - srgb_from_linear(low)) / (high - low))[:, None]
    harmonics[:, 0] = (srgb_from_linear(base) - 0.5) / CONSTANT_HARMONIC
