"""The MTL materials of a Wavefront OBJ file."""

import re
from functools import cache, partial
from typing import Any

import numpy as np

from structsurfel._base.colors import srgb_from_linear
from structsurfel._base.errors import Error
from structsurfel._base.files import open_file
from structsurfel._io.reading import as_text, side_texture, trimesh_parser, warn
from structsurfel._io.side_files import SideFiles
from structsurfel._sources.mesh import Material

_MAP_OPTION = re.compile(
    r"-(?:([ost])((?: [-+]?[\d.]+(?= )){1,3})|mm \S+ \S+|(\w+) (\S+)) ", re.ASCII
)


def read_materials(
    files: SideFiles, libraries: list[str], wanted: set[str], has_uvs: bool
) -> dict[str, Material]:
    materials = {}
    named = (name for line in libraries for name in re.split(r"(?i)(?<=\.mtl)\s+", line))
    for library in dict.fromkeys(named):
        try:
            with open_file(source := files.data(library.strip('"'))) as file:
                text = as_text(file.read())
        except Error as error:
            warn(files.model, f"materials are left out: {error}")
            continue
        # Under another name, trimesh hands over a map's words instead of opening it.
        text = re.sub(r"(?im)^[ \t]*map_kd\b", "texture", text)
        texture = cache(partial(side_texture, files, named_in=source))
        for name, entry in trimesh_parser("obj").parse_mtl(text).items():
            if name in wanted:
                options, image = _map_options(entry.get("texture", []))
                pixels = texture(image) if image and has_uvs else None
                if pixels is not None:
                    materials[name] = Material(texture=pixels, **options)
                    continue
                color = np.resize(entry.get("kd", 1.0), 3)
                # MTL names no colour space: Blender writes linear values, and others sRGB.
                linear = text.startswith("# Blender")
                materials[name] = Material(srgb_from_linear(color) if linear else color)
    return materials


def _map_options(words: list[str]) -> tuple[dict[str, Any], str]:
    """The arguments of Material that a map's options stand for, and its file name."""
    line, at, transform, wrap = " ".join(words), 0, np.eye(2, 3), "repeat"
    while option := _MAP_OPTION.match(line, at):
        values = [float(value) for value in (option[2] or "").split()][:2]
        for axis, value in enumerate(values if option[1] != "t" else []):
            transform[axis, 2 if option[1] == "o" else axis] = value
        if option.group(3, 4) == ("clamp", "on"):
            wrap = "clamp"
        at = option.end()
    return {"uv_transform": transform, "wrap": wrap}, line[at:].strip('"')
