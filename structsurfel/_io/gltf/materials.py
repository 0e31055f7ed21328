"""The base colours and textures of a glTF file."""

import io
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np

from structsurfel._base.arrays import Bytes
from structsurfel._base.colors import srgb_from_linear
from structsurfel._base.errors import Error
from structsurfel._base.images import decode_image
from structsurfel._io.reading import warn
from structsurfel._sources.mesh import Material, Wrap

from .file import Gltf, Json

_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
# glTF's v runs downward.
_FLIP_V = np.array([(1, 0, 0), (0, -1, 1), (0, 0, 1)])


def read_materials(gltf: Gltf, used: Iterable[int | None], has_uvs: bool) -> list[Material]:
    image = cache(partial(_image, gltf))
    return [_material(gltf, index, image, has_uvs) for index in used]


def uv_set(gltf: Gltf, material: int | None) -> Any:
    """Which of a primitive's sets of UVs the material's texture uses."""
    _, texture = _base_color(gltf, material)
    return _texture_transform(texture).get("texCoord", texture.get("texCoord", 0))


def _base_color(gltf: Gltf, material: int | None) -> tuple[list[float], Json]:
    """A material's linear colour, and its reference to a texture, which may be empty."""
    entry = {} if material is None else gltf.item("materials", material)
    if older := entry.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
        return older.get("diffuseFactor", [1, 1, 1]), older.get("diffuseTexture", {})
    metallic = entry.get("pbrMetallicRoughness", {})
    return metallic.get("baseColorFactor", [1, 1, 1]), metallic.get("baseColorTexture", {})


def _texture_transform(reference: Json) -> Json:
    return dict(reference.get("extensions", {}).get("KHR_texture_transform", {}))


def _material(
    gltf: Gltf, index: int | None, image: Callable[[int | None], Bytes | None], has_uvs: bool
) -> Material:
    factor, reference = _base_color(gltf, index)
    color = srgb_from_linear(factor[:3])
    if not reference or not has_uvs:
        return Material(color)
    texture = gltf.item("textures", reference["index"])
    source = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
    sampler = gltf.item("samplers", texture["sampler"]) if "sampler" in texture else {}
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


def _image(gltf: Gltf, index: int | None) -> Bytes | None:
    if index is None:
        warn(gltf.path, "a texture is left out: it is not PNG, JPEG or WebP")
        return None
    entry = gltf.item("images", index)
    try:
        uri = entry.get("uri")
        contents = gltf.view(entry["bufferView"]) if uri is None else gltf.fetch(uri, is_image=True)
        return decode_image(io.BytesIO(contents), f"image {index}")
    except Error as error:
        warn(gltf.path, f"a texture is left out: {error}")
        return None
