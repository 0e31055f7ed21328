"""The materials of a glTF file: base colour, emission, alpha, transmission and sidedness."""

import io
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from structsurfel._base.arrays import Bytes, Doubles, doubles, read_only
from structsurfel._base.colors import srgb_from_linear
from structsurfel._base.errors import Error
from structsurfel._base.images import decode_image
from structsurfel._io.reading import warn
from structsurfel._sources.material import Material, Wrap

from .file import Gltf, Json

EXTENSIONS = frozenset(
    {
        *("KHR_materials_pbrSpecularGlossiness", "KHR_materials_unlit", "KHR_texture_transform"),
        *("KHR_materials_emissive_strength", "KHR_materials_transmission", "EXT_texture_webp"),
        # These change only how light is reflected or refracted, which surfels do not store.
        *("KHR_materials_anisotropy", "KHR_materials_clearcoat", "KHR_materials_dispersion"),
        *("KHR_materials_diffuse_transmission", "KHR_materials_ior", "KHR_materials_iridescence"),
        *("KHR_materials_sheen", "KHR_materials_specular", "KHR_materials_variants"),
        *("KHR_materials_volume", "VRMC_materials_mtoon"),
        # A texture in these formats is left out with a warning.
        *("KHR_texture_basisu", "EXT_texture_avif", "MSFT_texture_dds"),
    }
)
"""Those of materials and textures that a file may require."""

_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
# glTF's v runs downward.
_FLIP_V = np.array([(1, 0, 0), (0, -1, 1), (0, 0, 1)])
_Images = Callable[[int | None], Bytes | None]


class _Map(NamedTuple):
    pixels: Bytes
    wrap: tuple[Wrap, Wrap]
    uv_transform: Doubles


def read_materials(gltf: Gltf, used: Iterable[int | None], has_uvs: bool) -> list[Material]:
    image = cache(partial(_image, gltf))
    return [_material(gltf, index, image if has_uvs else None) for index in used]


def base_color_factor(gltf: Gltf, material: int | None) -> Doubles:
    """(3,) in linear light."""
    return doubles(_base_color(_entry(gltf, material))[0][:3], "a base colour", (3,))


def uv_set(gltf: Gltf, material: int | None) -> Any:
    """Which of a primitive's sets of UVs the material's textures use."""
    return _uv_set_of(next(filter(None, _references(_entry(gltf, material))), {}))


def first_transform(gltf: Gltf, material: int | None) -> Doubles:
    """The (3, 3) transform, with v upward, of the first texture on `uv_set`, read or not."""
    entry = _entry(gltf, material)
    others = (
        entry.get("pbrMetallicRoughness", {}).get("metallicRoughnessTexture"),
        *(entry.get(name) for name in ("normalTexture", "occlusionTexture")),
    )
    references = filter(None, (*_references(entry), *others))
    own = (each for each in references if _uv_set_of(each) == uv_set(gltf, material))
    return _uv_transform(next(own, {}))


def _entry(gltf: Gltf, material: int | None) -> Json:
    return {} if material is None else gltf.item("materials", material)


def _extension(entry: Json, name: str) -> Json:
    return dict(entry.get("extensions", {}).get(name, {}))


def _base_color(entry: Json) -> tuple[list[float], Json]:
    """A material's linear colour and alpha, and its reference to a texture, which may be empty."""
    if older := _extension(entry, "KHR_materials_pbrSpecularGlossiness"):
        return older.get("diffuseFactor", [1, 1, 1]), older.get("diffuseTexture", {})
    metallic = entry.get("pbrMetallicRoughness", {})
    return metallic.get("baseColorFactor", [1, 1, 1]), metallic.get("baseColorTexture", {})


def _is_unlit(entry: Json) -> bool:
    return "KHR_materials_unlit" in entry.get("extensions", {})


def _emission(entry: Json) -> tuple[Doubles, Json]:
    """As `_base_color`. An unlit material shows its base colour alone."""
    factor = doubles(entry.get("emissiveFactor", (0, 0, 0)), "emissiveFactor", (3,)).clip(0)
    factor *= max(
        _extension(entry, "KHR_materials_emissive_strength").get("emissiveStrength", 1), 0
    )
    if _is_unlit(entry) or not factor.any():
        return np.zeros(3), {}
    return factor, entry.get("emissiveTexture", {})


def _transmission(entry: Json) -> tuple[float, Json]:
    """As `_base_color`. Metals let no light through."""
    given, surface = (
        _extension(entry, "KHR_materials_transmission"),
        entry.get("pbrMetallicRoughness", {}),
    )
    # A file that asks for transmission does not mean the default metalness, which is 1.
    metal = 0 if "metallicRoughnessTexture" in surface else surface.get("metallicFactor", 0)
    factor = (
        0 if _is_unlit(entry) else np.clip(given.get("transmissionFactor", 0) * (1 - metal), 0, 1)
    )
    return float(factor), given.get("transmissionTexture", {}) if factor else {}


def _references(entry: Json) -> tuple[Json, Json, Json]:
    return _base_color(entry)[1], _emission(entry)[1], _transmission(entry)[1]


def _uv_set_of(reference: Json) -> Any:
    transform = _extension(reference, "KHR_texture_transform")
    return transform.get("texCoord", reference.get("texCoord", 0))


def _uv_transform(reference: Json) -> Doubles:
    transform = _extension(reference, "KHR_texture_transform")
    angle = transform.get("rotation", 0)
    matrix = np.eye(3)
    matrix[:2, :2] = (np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))
    matrix[:2, :2] *= transform.get("scale", 1)
    matrix[:2, 2] = transform.get("offset", 0)
    return np.asarray(_FLIP_V @ matrix @ _FLIP_V)


def _material(gltf: Gltf, index: int | None, image: _Images | None) -> Material:
    entry = _entry(gltf, index)
    references, own_set = _references(entry), uv_set(gltf, index)
    base, glow, window = (_map(gltf, each, own_set, image) for each in references)
    factor = _base_color(entry)[0]
    options: dict[str, Any] = {"single_sided": not entry.get("doubleSided", False)}
    if first := base or glow or window:
        options["wrap"] = first.wrap
    if base:
        options |= {"texture": base.pixels, "uv_transform": base.uv_transform}

    emission, reference = _emission(entry)
    # Without its texture, the factor would make the whole surface white.
    if emission.any() and (glow or not reference):
        strength = emission.max()
        options |= {
            "emission": srgb_from_linear(emission / strength),
            "emission_strength": strength,
        }
    if glow:
        options |= {"emission_texture": glow.pixels, "emission_uv_transform": glow.uv_transform}

    opacity, mode = 1.0, entry.get("alphaMode")
    if mode in ("MASK", "BLEND"):
        opacity = float(np.clip([*factor, 1][3], 0, 1))
        cutoff = entry.get("alphaCutoff", 0.5) if mode == "MASK" else 0.5
        options["alpha_cutoff"] = float(np.clip(cutoff, 0, 1))
        opacity *= cutoff <= 1
    transmission, reference = _transmission(entry)
    if not reference and transmission > 0.5:
        opacity, options["alpha_cutoff"] = min(opacity, 1 - transmission), 0.5
    elif window and not (base and "alpha_cutoff" in options and base.pixels[..., 3].min() < 255):
        solid = np.rint(255 - transmission * np.arange(256)).astype(np.uint8)[window.pixels[..., 0]]
        options |= {"alpha_texture": solid, "alpha_uv_transform": window.uv_transform}
    return Material(srgb_from_linear(factor[:3]), opacity=opacity, **options)


def _map(gltf: Gltf, reference: Json, own_set: Any, image: _Images | None) -> _Map | None:
    if not reference or image is None:
        return None
    if _uv_set_of(reference) != own_set:
        warn(gltf.path, "a texture is left out: it uses other UVs than its material's base colour")
        return None
    texture = gltf.item("textures", reference["index"])
    pixels = image((_extension(texture, "EXT_texture_webp") or texture).get("source"))
    if pixels is None:
        return None
    sampler = gltf.item("samplers", texture["sampler"]) if "sampler" in texture else {}
    wrap = _WRAPS[sampler.get("wrapS", 10497)], _WRAPS[sampler.get("wrapT", 10497)]
    return _Map(pixels, wrap, _uv_transform(reference)[:2])


def _image(gltf: Gltf, index: int | None) -> Bytes | None:
    if index is None:
        warn(gltf.path, "a texture is left out: it is not PNG, JPEG or WebP")
        return None
    entry = gltf.item("images", index)
    try:
        uri = entry.get("uri")
        contents = gltf.view(entry["bufferView"]) if uri is None else gltf.fetch(uri, is_image=True)
        return read_only(decode_image(io.BytesIO(contents), f"image {index}"))
    except Error as error:
        warn(gltf.path, f"a texture is left out: {error}")
        return None
