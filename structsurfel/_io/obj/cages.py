"""Reads a cage from a file."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping

from numpy.typing import ArrayLike

from structsurfel._base.errors import InputError
from structsurfel._base.files import PathLike, as_path, decoding, open_file
from structsurfel._base.up import checked_up
from structsurfel._io.reading import as_text, no_faces
from structsurfel._io.side_files import checked_root
from structsurfel._rigging.cage import Cage
from structsurfel._rigging.subdivision import Scheme


def load_cage(
    path: PathLike,
    *,
    parents: Mapping[str, str | None] | None = None,
    pivots: Mapping[str, ArrayLike] | None = None,
    scheme: Scheme = "catmull-clark",
    rounds: int = 3,
    up: str | None = None,
    root: PathLike | None = None,
) -> Cage:
    """Reads an OBJ file with its polygons whole, which `load_mesh` would split.

    Each name on a `g` line is a group, with the points of the faces and `p` lines that follow it.
    `up` and `root` are as in `load_mesh`, though a cage's materials are never read.
    """
    path, up = as_path(path), checked_up(up)
    checked_root(root)
    with open_file(path) as file, decoding(path, "OBJ file"):
        if path.suffix.lower() != ".obj":
            raise InputError("a cage must be an OBJ file, which keeps polygons and groups")
        vertices, faces, groups = _statements(as_text(file.read()))
        if not faces:
            raise no_faces()
        if not groups:
            raise InputError(
                'the file has no groups; put a line such as "g 11" before the faces of each, or '
                "export it from Blender with Vertex Groups ticked"
            )
        return Cage(
            vertices,
            faces,
            groups,
            parents=parents,
            pivots=pivots,
            scheme=scheme,
            rounds=rounds,
            up=up,
        )


def _statements(text: str) -> tuple[list[list[float]], list[list[int]], dict[str, list[int]]]:
    if "\0" in text[:100]:
        raise InputError("not an OBJ file in ASCII or UTF-8 text; save it as such")
    vertices: list[list[float]] = []
    faces = []
    groups: dict[str, list[int]] = defaultdict(list)
    names: list[str] = []
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        keyword, *values = line.partition("#")[0].split() or [""]
        if keyword in ("v", "f") and len(values) < 3:
            raise InputError(f"the line {line[:60]!r} has too few values")
        if keyword == "v":
            vertices.append([float(value) for value in values[:3]])
        elif keyword == "g":
            # These are how exporters say that there is no group.
            names = [name for name in values if name not in ("default", "off", "(null)")]
        elif keyword in ("f", "p"):
            numbers = [int(value.partition("/")[0]) for value in values]
            if 0 in numbers:
                raise InputError("a face has an index out of range; OBJ counts from 1")
            corners = [number + (len(vertices) if number < 0 else -1) for number in numbers]
            if keyword == "f":
                faces.append(corners)
            for name in names:
                groups[name] += corners
    return vertices, faces, groups
