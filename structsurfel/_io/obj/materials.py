"""The MTL materials of a Wavefront OBJ file."""

import copy
import math
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from structsurfel._base.arrays import Bytes, Doubles
from structsurfel._base.colors import linear_from_srgb, srgb_from_linear
from structsurfel._base.errors import Error, InputError
from structsurfel._base.files import open_file
from structsurfel._base.tiles import Tiles, tiles_beside
from structsurfel._io.reading import as_text, side_texture, warn
from structsurfel._io.side_files import SideFiles
from structsurfel._sources.material import Material

_Statements = dict[str, str]
"""What follows each keyword of one material, by the keyword in lower case."""

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_MAP_OPTION = re.compile(
    rf"-(?:(?P<vector>[ost]|mm)(?P<numbers>(?:\s+{_NUMBER}(?=\s)){{1,3}})"
    r"|(?P<name>\w+)\s+(?P<word>\S+))\s+",
    re.ASCII,
)
# A name may hold a "#", as in "Material #25", and one that ends in a suffix ends there.
_COMMENT = re.compile(r"\s#.*")
_COMMENT_AFTER_FILE = re.compile(r'(\.\w{3,4}"?)\s+#.*')
_CHANNELS = {"r": 0, "g": 1, "b": 2, "m": 3}
_SYNONYMS = {"map_tr": "map_d", "map_opacity": "map_d"}
_LONGEST_STATEMENT = 8192


class _Map(NamedTuple):
    name: str
    pixels: Bytes | Tiles
    uv_transform: Doubles
    is_clamped: bool
    channel: str


def read_materials(
    files: SideFiles, libraries: list[str], wanted: set[str], has_uvs: bool
) -> dict[str, Material]:
    materials = {}
    named = (name for line in libraries for name in re.split(r"(?i)(?<=\.mtl)\s+", line))
    for library in dict.fromkeys(name for name in named if not name.startswith("#")):
        try:
            with open_file(source := files.data(library.strip('"'))) as file:
                text = _text_of(file.read(), source)
        except Error as error:
            warn(files.model, f"materials are left out: {error}")
            continue
        entries = _parse(text)
        # MeshLab, for one, writes "Tr 1" for opaque.
        if all(_numbers(entry.get("tr", ""))[:1] == [1] for entry in entries.values()):
            entries = {name: {**entry, "tr": ""} for name, entry in entries.items()}
        bare = {_COMMENT.sub("", name): entry for name, entry in entries.items()}
        texture = cache(partial(_texture, files, source, text))
        # MTL names no colour space: Blender writes linear values, and others sRGB.
        is_linear = text.startswith("# Blender")
        for name in sorted(wanted):
            entry = entries.get(name, bare.get(name, entries.get(_COMMENT.sub("", name))))
            if entry is not None:
                materials[name] = _material(entry, texture if has_uvs else None, is_linear, source)
    return materials


def is_more_than_color(material: Material) -> bool:
    return (
        material.opacity < 1 or material.alpha_texture is not None or material.emission is not None
    )


def whitened(material: Material) -> Material:
    """A copy that leaves the colour to the vertices."""
    material = copy.copy(material)
    material.color = Material().color
    return material


def _texture(files: SideFiles, path: Path, text: str, name: str) -> Bytes | Tiles | None:
    """`text` is that of the library at `path`."""
    pixels = side_texture(files, name, path)
    if isinstance(pixels, np.ndarray):
        pattern, others = tiles_beside(files.image(name, named_in=path))
        if others and not any(other.name in text for other in others):
            warn(path, f"{name} is read alone; if it is a set's first tile, name it {pattern}")
    return pixels


def _text_of(contents: bytes, path: Path) -> str:
    if b"\0" in contents[:100]:
        raise InputError(f"{path} is UTF-16 or no text at all; save it as UTF-8")
    return as_text(contents)


def _parse(text: str) -> dict[str, _Statements]:
    entries: dict[str, _Statements] = {}
    entry: _Statements = {}
    for line in re.split(r"[\r\n]", re.sub(r"\\\r?\n", " ", text)):
        keyword, rest, *_ = [*str(line)[:_LONGEST_STATEMENT].split(maxsplit=1), "", ""]
        if keyword.lower() == "newmtl":
            entry = entries[" ".join(rest.split())] = {}
        else:
            entry[_SYNONYMS.get(keyword.lower(), keyword.lower())] = rest.strip()
    return entries


def _numbers(statement: str) -> list[float]:
    """None of them unless all are numbers, as in `Kd spectral sun.rfl`."""
    words = statement.partition("#")[0].removeprefix("-halo").replace(",", ".").split()
    if not all(re.fullmatch(_NUMBER, word, re.ASCII) for word in words):
        return []
    values = [float(word) for word in words]
    return values if all(map(math.isfinite, values)) else []


def _color(entry: _Statements, keyword: str, path: Path) -> Doubles | None:
    """Red alone stands for all three."""
    statement = entry.get(keyword.lower(), "")
    values = _numbers(statement)
    if statement and not values:
        warn(path, f"{keyword} {statement[:60]!r} is left out: it is not red, green and blue")
    return np.clip(values[:3] if len(values) >= 3 else values[:1] * 3, 0, 1e6) if values else None


def _material(
    entry: _Statements,
    texture: Callable[[str], Bytes | Tiles | None] | None,
    is_linear: bool,
    path: Path,
) -> Material:
    base, mask, glow = (
        _map(entry[keyword], texture) if texture and keyword in entry else None
        for keyword in ("map_kd", "map_d", "map_ke")
    )
    options: dict[str, Any] = {}
    if first := base or mask or glow:
        options["wrap"] = "clamp" if first.is_clamped else "repeat"
    # Exporters write a default grey beside a texture.
    if base:
        options |= {"texture": base.pixels, "uv_transform": base.uv_transform}
    elif (color := _color(entry, "Kd", path)) is not None:
        options["color"] = srgb_from_linear(color) if is_linear else color

    opacity = [*_numbers(entry.get("d", "")), *(1 - tr for tr in _numbers(entry.get("tr", ""))), 1]
    options["opacity"] = float(np.clip(opacity[0], 0, 1))
    if "map_d" in entry:
        # Some exporters mean the map to replace the number, and others to be scaled by it.
        options["opacity"] = 1
    if mask and (alpha := _alpha(mask, base)) is not None:
        options |= {"alpha_texture": alpha, "alpha_uv_transform": mask.uv_transform}

    emission = _color(entry, "Ke", path)
    if glow:
        options |= {"emission_texture": glow.pixels, "emission_uv_transform": glow.uv_transform}
    if emission is not None and emission.any() and (glow or "map_ke" not in entry):
        strength = max(emission.max(), 1)
        linear = emission / strength if is_linear else linear_from_srgb(emission / strength)
        options |= {"emission": srgb_from_linear(linear), "emission_strength": strength}
    return Material(**options)


def _map(statement: str, texture: Callable[[str], Bytes | Tiles | None]) -> _Map | None:
    at, transform, words = 0, np.eye(2, 3), {}
    while option := _MAP_OPTION.match(statement, at):
        if option["vector"] in ("o", "s"):
            for axis, value in enumerate(_numbers(option["numbers"])[:2]):
                transform[axis, 2 if option["vector"] == "o" else axis] = value
        elif option["name"]:
            words[option["name"]] = option["word"]
        at = option.end()
    name = _COMMENT_AFTER_FILE.sub(r"\1", statement[at:]).strip('"')
    pixels = texture(name) if name else None
    if pixels is None:
        return None
    return _Map(name, pixels, transform, words.get("clamp") == "on", words.get("imfchan", ""))


def _alpha(mask: _Map, base: _Map | None) -> Bytes | Tiles | None:
    """As `Material` reads an alpha texture. None if it would cut nothing."""
    tiles = mask.pixels if isinstance(mask.pixels, dict) else {0: mask.pixels}
    if mask.channel in _CHANNELS:
        tiles = {tile: image[..., _CHANNELS[mask.channel]] for tile, image in tiles.items()}
    elif mask.channel == "l":
        tiles = {tile: image[..., :3] for tile, image in tiles.items()}
    elif base and base.name == mask.name and all(i[..., 3].min() == 255 for i in tiles.values()):
        # The colours of an opaque texture are no mask, though exporters name it as one.
        return None
    return tiles.get(0, tiles)
