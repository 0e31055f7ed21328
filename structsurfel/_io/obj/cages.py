"""Reads a cage from a file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from itertools import compress, islice

from numpy.typing import ArrayLike

from structsurfel._base.errors import InputError
from structsurfel._base.files import PathLike, as_path, decoding, open_file
from structsurfel._base.up import checked_up
from structsurfel._io.reading import no_faces
from structsurfel._io.side_files import checked_root
from structsurfel._rigging.cage import Cage
from structsurfel._rigging.subdivision import Scheme

from .geometry import Geometry, Keyword, read_geometry

# These are how exporters say that there is no group.
_NO_GROUP = "default", "off", "(null)"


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
        geometry = read_geometry(file.read(), positions_only=True)
        corners = iter(geometry.corners.tolist())
        elements = [list(islice(corners, sides)) for sides in geometry.sides.tolist()]
        faces, groups = list(compress(elements, geometry.is_face)), _groups(geometry, elements)
        if not faces:
            raise no_faces()
        if not groups:
            raise InputError(
                'the file has no groups; put a line such as "g 11" before the faces of each, or '
                "export it from Blender with Vertex Groups ticked"
            )
        return Cage(
            geometry.vertices,
            faces,
            groups,
            parents=parents,
            pivots=pivots,
            scheme=scheme,
            rounds=rounds,
            up=up,
        )


def _groups(geometry: Geometry, elements: list[list[int]]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = defaultdict(list)
    statements = list(geometry.each(Keyword.GROUP))
    ends = [*(statement.elements for statement in statements), len(elements)][1:]
    for statement, end in zip(statements, ends, strict=True):
        points = [point for element in elements[statement.elements : end] for point in element]
        for name in statement.text.partition("#")[0].split() if points else []:
            if name not in _NO_GROUP:
                groups[name] += points
    return groups
