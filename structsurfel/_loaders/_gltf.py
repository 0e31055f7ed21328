"""glTF 2 and GLB: every primitive of the default scene, under its node's transform."""

import base64
import io
import json
import struct
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from .._arrays import Bytes, Doubles, indices
from .._colors import srgb_from_linear
from .._errors import Error, InputError
from .._files import open_file
from .._images import decode_image
from .._mesh import Material, Mesh, Wrap
from ._shared import (
    as_text,
    face_normals,
    join,
    no_faces,
    side_file,
    trimesh_parser,
    warn,
)

Json = dict[str, Any]
Part = dict[str, Any]

_TRIANGLES, _FAN = 4, 6
_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")
# glTF's v runs downward.
_FLIP_V = np.array([(1, 0, 0), (0, -1, 1), (0, 0, 1)])


def read_gltf(contents: bytes, path: Path) -> Mesh:
    tree, embedded = _unpack(contents)
    if not str(tree["asset"]["version"]).startswith("2"):
        raise InputError("only glTF 2 can be read; convert the file")
    for name in _COMPRESSIONS:
        if name in tree.get("extensionsRequired", ()):
            raise InputError(f"it is compressed with {name}; export it without compression")
    buffers = [
        _fetch(path, buffer["uri"]) if "uri" in buffer else embedded
        for buffer in tree.get("buffers", ())
    ]
    parts = _placed_parts(tree, buffers)

    shapes = [len(part["POSITION"]) for part in parts]
    starts = np.cumsum([0, *shapes[:-1]])
    uvs = join([part.get("UV") for part in parts], [(count, 2) for count in shapes], 0)
    colors = join([part.get("COLOR") for part in parts], [(count, 3) for count in shapes], 1)
    used = list(dict.fromkeys(part["material"] for part in parts))
    image = cache(partial(_image, path, tree, buffers))
    plain = used == [None]
    return Mesh(
        np.concatenate([part["POSITION"] for part in parts]),
        np.concatenate([part["faces"] + start for part, start in zip(parts, starts, strict=True)]),
        uvs=None if uvs is None else uvs * (1, -1) + (0, 1),
        normals=_normals(parts),
        colors=None if colors is None else srgb_from_linear(colors),
        materials=[] if plain else [_material(tree, key, image, uvs is not None) for key in used],
        face_materials=None
        if plain
        else np.repeat(
            [used.index(part["material"]) for part in parts], [len(part["faces"]) for part in parts]
        ),
    )


def _unpack(contents: bytes) -> tuple[Json, bytes]:
    """The JSON, and a GLB's own buffer."""
    if not contents.startswith(b"glTF"):
        return json.loads(as_text(contents)), b""
    version, length, json_length = struct.unpack_from("<3I", contents, 4)
    if version != 2:
        raise InputError("only glTF 2 can be read; convert the file")
    if length > len(contents):
        raise InputError(f"the file is cut short: it has {len(contents):,} of {length:,} bytes")
    return json.loads(contents[20 : 20 + json_length]), contents[28 + json_length :]


def _fetch(path: Path, uri: str) -> bytes:
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    with open_file(side_file(path, unquote(uri))) as file:
        return file.read()


def _placed_parts(tree: Json, buffers: list[bytes]) -> list[Part]:
    """The arrays of each instance of each primitive, in the scene's space."""
    meshes = [
        [_plain_primitive(tree, p) for p in mesh["primitives"] if p.get("mode", 4) >= _TRIANGLES]
        for mesh in tree.get("meshes", ())
    ]
    if not any(meshes):
        raise no_faces()
    # trimesh gets geometry alone. It would skip what hangs under a camera, and merge namesakes.
    nodes = [
        {key: value for key, value in node.items() if key not in ("camera", "name")}
        for node in tree.get("nodes", ())
    ]
    geometry: Json = {
        "accessors": tree["accessors"],
        "bufferViews": tree["bufferViews"],
        "scene": tree.get("scene", 0),
        "buffers": [{"uri": str(number)} for number in range(len(buffers))],
        "meshes": [{"primitives": primitives} for primitives in meshes],
        "nodes": nodes,
        "scenes": tree.get("scenes", [{}]),
    }
    scene = trimesh_parser("gltf").load_gltf(
        io.StringIO(json.dumps(geometry)),
        {str(number): buffer for number, buffer in enumerate(buffers)},
        skip_materials=True,
    )
    primitives = (primitive for mesh in meshes for primitive in mesh)
    stored = {
        name: _arrays(tree, primitive, parsed)
        for primitive, (name, parsed) in zip(primitives, scene["geometry"].items(), strict=True)
    }
    frames, parts = {scene["base_frame"]: np.eye(4)}, []
    for edge in scene["graph"]:
        frames[edge["frame_to"]] = matrix = frames[edge["frame_from"]] @ edge["matrix"]
        if "geometry" in edge:
            parts.append(_placed(stored[edge["geometry"]], matrix))
    if not parts:
        raise InputError("the file's scene has no mesh in it")
    return parts


def _plain_primitive(tree: Json, primitive: Json) -> Json:
    """trimesh passes on attributes as stored only when their names start with an underscore."""
    if primitive.get("mode") == _FAN:
        raise InputError("triangle fans cannot be read; export the model as triangles")
    _, texture = _base_color(tree, primitive.get("material"))
    uv_set = _texture_transform(texture).get("texCoord", texture.get("texCoord", 0))
    given = primitive["attributes"]
    names = {"POSITION": "POSITION", "NORMAL": "NORMAL", "UV": f"TEXCOORD_{uv_set}"}
    wanted = {f"_{ours}": given[name] for ours, name in names.items() if name in given}
    if "COLOR_0" in given:
        wanted["_COLOR"] = given["COLOR_0"]
    if any("sparse" in tree["accessors"][accessor] for accessor in wanted.values()):
        raise InputError("sparse accessors cannot be read; export the model without them")
    kept: Json = {
        key: primitive[key] for key in ("indices", "mode", "material") if key in primitive
    }
    return {**kept, "attributes": {"POSITION": given["POSITION"], **wanted}}


def _arrays(tree: Json, primitive: Json, parsed: dict[str, Any]) -> Part:
    count = len(parsed["vertices"])
    part = {
        "faces": indices(parsed["faces"], "a primitive's indices", 0, count, (None, 3)),
        "material": primitive.get("material"),
    }
    for name, values in parsed["vertex_attributes"].items():
        if len(values) != count:
            raise InputError("the attributes of a primitive differ in length")
        if tree["accessors"][primitive["attributes"][name]].get("normalized"):
            values = np.maximum(values / np.iinfo(values.dtype).max, -1)
        part[name[1:]] = values[:, :3]
    return part


def _placed(part: Part, matrix: Doubles) -> Part:
    linear = matrix[:3, :3]
    placed = {**part, "POSITION": part["POSITION"] @ linear.T + matrix[:3, 3]}
    mirrored = np.linalg.det(linear) < 0
    if mirrored:
        placed["faces"] = part["faces"][:, ::-1]
    if "NORMAL" in part:
        cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
        normals = part["NORMAL"] @ (-cofactors if mirrored else cofactors).T
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        placed["NORMAL"] = normals / np.where(lengths > 0, lengths, 1)
    return placed


def _normals(parts: list[Part]) -> NDArray[Any] | None:
    given = ["NORMAL" in part for part in parts]
    if not any(given):
        return None
    if all(given):
        return np.concatenate([part["NORMAL"] for part in parts])
    return np.concatenate(
        [
            part["NORMAL"][part["faces"]]
            if "NORMAL" in part
            else face_normals(part["POSITION"][part["faces"]])[:, None].repeat(3, axis=1)
            for part in parts
        ]
    )


def _base_color(tree: Json, material: int | None) -> tuple[list[float], Json]:
    """A material's linear colour, and its reference to a texture, which may be empty."""
    entry = {} if material is None else tree["materials"][material]
    if older := entry.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
        return older.get("diffuseFactor", [1, 1, 1]), older.get("diffuseTexture", {})
    metallic = entry.get("pbrMetallicRoughness", {})
    return metallic.get("baseColorFactor", [1, 1, 1]), metallic.get("baseColorTexture", {})


def _texture_transform(reference: Json) -> Json:
    return dict(reference.get("extensions", {}).get("KHR_texture_transform", {}))


def _material(
    tree: Json, index: int | None, image: Callable[[int | None], Bytes | None], has_uvs: bool
) -> Material:
    factor, reference = _base_color(tree, index)
    color = srgb_from_linear(factor[:3])
    if not reference or not has_uvs:
        return Material(color)
    texture = tree["textures"][reference["index"]]
    source = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
    sampler = tree["samplers"][texture["sampler"]] if "sampler" in texture else {}
    transform = _texture_transform(reference)
    angle = transform.get("rotation", 0)
    matrix = np.eye(3)
    matrix[:2, :2] = (np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))
    matrix[:2, :2] *= transform.get("scale", 1)
    matrix[:2, 2] = transform.get("offset", 0)
    return Material(
        color,
        image(source),
        wrap=(_WRAPS[sampler.get("wrapS", 10497)], _WRAPS[sampler.get("wrapT", 10497)]),
        uv_transform=(_FLIP_V @ matrix @ _FLIP_V)[:2],
    )


def _image(path: Path, tree: Json, buffers: list[bytes], index: int | None) -> Bytes | None:
    if index is None:
        warn(path, "a texture is left out: it is not PNG, JPEG or WebP")
        return None
    entry = tree["images"][index]
    try:
        if "uri" in entry:
            contents = _fetch(path, entry["uri"])
        else:
            view = tree["bufferViews"][entry["bufferView"]]
            start = view.get("byteOffset", 0)
            contents = buffers[view["buffer"]][start : start + view["byteLength"]]
        return decode_image(io.BytesIO(contents), f"image {index}")
    except Error as error:
        warn(path, f"a texture is left out: {error}")
        return None
