"""Which chunk of an .ssf file holds which field of a model. docs/formats.md describes them."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, get_args, get_origin

import numpy as np

from structsurfel._base.errors import InputError
from structsurfel._base.files import PathLike, as_path, replacing
from structsurfel._base.suffixes import SOURCE_SUFFIXES
from structsurfel._kinematics.keyframes import Keyframes

from . import chunks
from .blocks import Blocks, Features
from .carrier import Carrier, WeightTable
from .clips import Clips
from .gaussians import GAUSSIAN_ATTRIBUTES
from .report import Report
from .skeleton import Skeleton
from .source_mesh import SourceMesh
from .structure import BlendWeights, CageBinding, GaussianField, Links, Structure
from .surfels import Surfels
from .warp import Examples, Given, Targets, Warp


class _Chunk(NamedTuple):
    name: str
    """Fixed by the format, whatever the field is called."""
    field: str
    """Its path from the model."""
    kind: Any
    """An array's element, or the type of a JSON value."""
    is_optional: bool = False


_KEYFRAMES = {
    "names": tuple[str, ...],
    "durations": np.float32,
    "ends": np.int32,
    "channels": np.int32,
    "times": np.float32,
    "values": np.float32,
    "parents": np.int32,
    "bases": np.float64,
    "defaults": np.float64,
    "unbind": np.float64,
}
_CHUNKS = (
    _Chunk("surfels.positions", "surfels.positions", np.float32),
    _Chunk("surfels.normals", "surfels.normals", np.float32),
    _Chunk("surfels.radii", "surfels.radii", np.float32),
    _Chunk("surfels.colors", "surfels.colors", np.uint8),
    _Chunk("surfels.block", "surfels.block", np.int32),
    _Chunk("surfels.generated", "surfels.generated", np.bool_),
    _Chunk("surfels.attributes.", "surfels.attributes", Mapping),  # A chunk for each.
    _Chunk("blocks.names", "blocks.names", tuple[str, ...]),
    _Chunk("blocks.colors", "blocks.colors", np.uint8),
    _Chunk("blocks.centers", "blocks.centers", np.float32),
    _Chunk("features.positions", "features.positions", np.float32),
    _Chunk("features.block", "features.block", np.int32),
    _Chunk("features.grid", "features.grid", np.int32),
    _Chunk("spacing", "spacing", float),
    _Chunk("origin", "origin", np.float64),
    _Chunk("report.counts", "report.counts", dict[str, int]),
    _Chunk("report.block_sizes", "report.block_sizes", dict[str, int]),
    _Chunk("report.merges", "report.merges", tuple[str, ...]),
    _Chunk("report.warnings", "report.warnings", tuple[str, ...]),
    _Chunk("rig.weight_blocks", "_structure.blend.blocks", np.int32),
    _Chunk("rig.weights", "_structure.blend.weights", np.float32),
    _Chunk("rig.chords", "_structure.links.chords", np.int32),
    _Chunk("rig.links", "_structure.links.triangles", np.int32),
    _Chunk("rig.neighbors", "_structure.neighbors", np.int32),
    _Chunk("rig.elastic", "_structure.is_elastic", bool, True),
    _Chunk("rig.freed", "_structure.freed_count", int, True),
    _Chunk("rig.cage_faces", "_structure.cage.faces", np.int32),
    _Chunk("rig.cage_rounds", "_structure.cage.rounds", int),
    _Chunk("rig.cage_corners", "_structure.cage.corners", np.int32),
    _Chunk("rig.cage_weights", "_structure.cage.weights", np.float32),
    _Chunk("rig.rims", "_structure.field.rims", np.int32, True),
    _Chunk("rig.rim_blocks", "_structure.field.rim_blocks", np.int32, True),
    _Chunk("rig.levels", "_structure.field.levels", np.float32, True),
    _Chunk("rig.slopes", "_structure.field.slopes", np.float32, True),
    _Chunk("rig.carrier.points", "_structure.cage.carrier.points", np.float32),
    _Chunk("rig.carrier.table.starts", "_structure.cage.carrier.table.starts", np.int32),
    _Chunk("rig.carrier.table.blocks", "_structure.cage.carrier.table.blocks", np.int32),
    _Chunk("rig.carrier.table.weights", "_structure.cage.carrier.table.weights", np.float32),
    _Chunk("rig.carrier.blend", "_structure.cage.carrier.blend", str),
    _Chunk("rig.carrier.face_starts", "_structure.cage.carrier.face_starts", np.int32, True),
    _Chunk("rig.carrier.corners", "_structure.cage.carrier.corners", np.int32, True),
    _Chunk("rig.carrier.scheme", "_structure.cage.carrier.scheme", str, True),
    _Chunk("skeleton.joints", "skeleton.joints", np.float32),
    _Chunk("skeleton.parents", "skeleton.parents", np.int32),
    _Chunk("skeleton.names", "skeleton.names", tuple[str, ...]),
    _Chunk("skeleton.axes", "skeleton.axes", np.float32),
    _Chunk("skeleton.floor", "skeleton.floor", np.float32, True),
    *(_Chunk(f"clips.{name}", f"clips._{name}", kind, True) for name, kind in _KEYFRAMES.items()),
    *(
        _Chunk(f"clips.shapes.{name}", f"clips._shapes._{name}", kind, True)
        for name, kind in _KEYFRAMES.items()
    ),
    _Chunk("warp.points", "_structure.warp.points", np.float32),
    _Chunk("warp.faces", "_structure.warp.faces", np.int32),
    _Chunk("warp.corners", "_structure.warp.corners", np.int32),
    _Chunk("warp.weights", "_structure.warp.weights", np.float32),
    _Chunk("warp.targets.starts", "_structure.warp.targets.starts", np.int32),
    _Chunk("warp.targets.rows", "_structure.warp.targets.rows", np.int32),
    _Chunk("warp.targets.offsets", "_structure.warp.targets.offsets", np.float32),
    _Chunk("warp.shape_names", "_structure.warp.shape_names", tuple[str, ...], True),
    _Chunk("warp.shape_weights", "_structure.warp.shape_weights", np.float32),
    _Chunk("warp.channels", "_structure.warp.channels", np.int32, True),
    _Chunk("warp.carrier_rows", "_structure.warp.carrier_rows", np.int32, True),
    _Chunk("warp.followed", "_structure.warp.followed", np.float32, True),
    _Chunk("warp.followed_rows", "_structure.warp.followed_rows", np.int32, True),
    _Chunk("warp.rounds", "_structure.warp.rounds", int, True),
    _Chunk("examples.transforms", "_examples.transforms", np.float64),
    _Chunk("examples.reaches", "_examples.reaches", np.float32),
    _Chunk("examples.starts", "_examples.starts", np.int32),
    _Chunk("examples.rows", "_examples.rows", np.int32),
    _Chunk("examples.vectors", "_examples.vectors", np.float16),
    _Chunk("given.count", "_given.count", int),
    _Chunk("given.rows", "_given.rows", np.int32, True),
    _Chunk("antialiased", "surfels.antialiased", bool, True),
    _Chunk("up", "up", Any, True),
    _Chunk("unread", "_unread", tuple[str, ...], True),
)
# Each record after those inside it.
_RECORDS: dict[str, Any] = {
    "surfels": Surfels,
    "blocks": Blocks,
    "features": Features,
    "report": Report,
    "_structure.blend": BlendWeights,
    "_structure.links": Links,
    "_structure.field": GaussianField,
    "_structure.cage.carrier.table": WeightTable,
    "_structure.cage.carrier": Carrier,
    "_structure.cage": CageBinding,
    "_structure.warp.targets": Targets,
    "_structure.warp": Warp,
    "_structure": Structure,
    "skeleton": Skeleton,
    "clips._shapes": Keyframes,
    "clips": Clips,
    "_examples": Examples,
    "_given": Given,
}
# A model that lacks one of these records has none of its chunks.
_OMITTED = (
    "_structure.cage.carrier.",
    "_structure.warp.",
    "skeleton.",
    "clips.",
    "_examples.",
    "_given.",
)
# One that lacks links or a field has their chunks with no rows.
_NO_ROWS = {
    "rig.chords": (0, 4),
    "rig.links": (0, 3),
    "rig.rims": (0,),
    "rig.rim_blocks": (0, 4),
    "rig.levels": (0, 4),
    "rig.slopes": (0, 4, 3),
}


def chunks_of(model: object) -> dict[str, Any]:
    values: dict[str, Any] = {}
    plain = getattr(model, "_plain", None) or model
    for name, field, kind, is_optional in _CHUNKS:
        value: Any = model if field.startswith("_examples.") else plain
        for step in field.split("."):
            is_absent = value is None or (isinstance(value, Clips) and not value)
            value = None if is_absent else getattr(value, step)
        if kind is Mapping:
            values |= {name + key: array for key, array in value.items()}
        elif value is None and name in _NO_ROWS:
            values[name] = np.empty(_NO_ROWS[name], kind)
        elif not (value is None or (is_optional and isinstance(value, tuple | bool) and not value)):
            values[name] = value
    source = getattr(plain, "_source", None)
    return values | (source.chunks() if source else {})


def save(values: Mapping[str, Any], path: PathLike) -> None:
    path = as_path(path)
    if path.suffix.lower() in SOURCE_SUFFIXES:
        raise InputError(f"cannot save {path}: save writes .ssf files, and ss.export other formats")
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(chunks.encode(values))


def fields_of(values: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of the model that these chunks hold. Types are checked, and indices are not."""
    stored = [chunk.field for chunk in _CHUNKS if chunk.name in values]
    omitted = tuple(part for part in _OMITTED if not any(it.startswith(part) for it in stored))
    is_gaussian = all(f"surfels.attributes.{name}" in values for name in GAUSSIAN_ATTRIBUTES)
    unused = "_structure.links." if is_gaussian else "_structure.field."
    fields: dict[str, Any] = {}
    for name, field, kind, is_optional in _CHUNKS:
        if kind is Mapping:
            fields[field] = {
                key.removeprefix(name): value
                for key, value in values.items()
                if key.startswith(name) and isinstance(value, np.ndarray)
            }
        elif name not in values:
            is_needed = not is_optional or (is_gaussian and name in _NO_ROWS)
            if is_needed and not field.startswith(omitted):
                raise InputError(f"the model is damaged: it has no {name}")
        elif not field.startswith(unused):
            fields[field] = _typed(values[name], kind, name)
        elif _typed(values[name], kind, name).shape != _NO_ROWS[name]:
            raise InputError(f"the model is damaged: {name} must have the shape {_NO_ROWS[name]}")
    for path, record in _RECORDS.items():
        if inner := [field for field in fields if field.startswith(f"{path}.")]:
            try:
                fields[path] = record(**{it[len(path) + 1 :]: fields.pop(it) for it in inner})
            except InputError as error:
                raise type(error)(f"the model is damaged: in {path}, {error}") from error
    return fields | {"_source": SourceMesh.of_chunks(values, len(fields["surfels"]))}


def _typed(value: Any, kind: Any, name: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if origin is tuple and isinstance(value, list):
        return tuple(_typed(item, arguments[0], name) for item in value)
    if origin is dict and isinstance(value, dict):
        return {key: _typed(item, arguments[1], name) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        if value.dtype.type is kind and (value.dtype.kind != "f" or np.isfinite(value).all()):
            return value
    elif kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    elif kind is not float and type(value) is kind and (kind is not int or abs(value) < 2**63):
        return value
    raise InputError(f"the model is damaged: {name} has the wrong type, or is not finite")
