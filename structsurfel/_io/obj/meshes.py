"""Reads a mesh from a Wavefront OBJ file."""

import io
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from structsurfel._base.arrays import doubles
from structsurfel._base.errors import InputError
from structsurfel._io.obj.materials import read_materials
from structsurfel._io.polygons import triangulate
from structsurfel._io.reading import (
    as_text,
    face_normals,
    join,
    no_faces,
    trimesh_parser,
)
from structsurfel._io.side_files import SideFiles
from structsurfel._sources.material import Material
from structsurfel._sources.mesh import Mesh

_POOLS = ("v", "vt", "vn")


class _Kind(NamedTuple):
    """Faces that trimesh can parse as one table."""

    material: str
    sides: int
    has_uvs: bool
    has_normals: bool


@dataclass
class _Statements:
    pools: dict[str, list[str]] = field(default_factory=lambda: {pool: [] for pool in _POOLS})
    faces: dict[_Kind, list[str]] = field(default_factory=lambda: defaultdict(list))
    libraries: list[str] = field(default_factory=list)
    has_colors: bool = False


def read_obj(contents: bytes, files: SideFiles) -> Mesh:
    statements = _sort_statements(as_text(contents))
    if not statements.faces:
        raise no_faces()
    if not statements.pools["v"]:
        raise InputError("the file has no vertices")
    points = trimesh_parser("obj").load_obj(io.StringIO("\n".join(statements.pools["v"])))
    vertices = doubles(points["vertices"], "vertices", (None, 3))

    faces, uvs, normals = [], [], []
    any_normals = any(kind.has_normals for kind in statements.faces)
    for kind, table in zip(statements.faces, _parse_faces(statements), strict=True):
        numbers = table["vertices"][:, 0].astype(np.int32)
        corners = table["faces"][triangulate(vertices, numbers[table["faces"]])]
        if (kind.has_uvs and table["visual"].uv is None) or (
            kind.has_normals and "vertex_normals" not in table
        ):
            raise InputError("a face refers to a UV or a normal that the file does not have")
        faces.append(numbers[corners])
        uvs.append(np.asarray(table["visual"].uv)[corners] if kind.has_uvs else None)
        if kind.has_normals:
            normals.append(table["vertex_normals"][corners])
        elif any_normals:
            normals.append(face_normals(vertices[faces[-1]])[:, None].repeat(3, axis=1))

    all_uvs = join(uvs, [(len(part), 3, 2) for part in faces], 0)
    names = list(dict.fromkeys(kind.material for kind in statements.faces))
    known = read_materials(files, statements.libraries, set(names), all_uvs is not None)
    materials = [known.get(name) or Material() for name in names]
    # Exporters write a default grey beside what really colours the surface.
    textured = any(material.texture is not None for material in materials)
    colors = points["vertex_colors"] if statements.has_colors and not textured else None
    use_materials = bool(known) and colors is None
    chosen = [names.index(kind.material) for kind in statements.faces]
    return Mesh(
        vertices,
        np.concatenate(faces),
        uvs=all_uvs,
        normals=np.concatenate(normals) if any_normals else None,
        colors=colors,
        materials=materials if use_materials else (),
        face_materials=np.repeat(chosen, [len(part) for part in faces]) if use_materials else None,
    )


def _sort_statements(text: str) -> _Statements:
    """Rewrites the lines in the one plain form that trimesh reads rightly."""
    if "\0" in text[:100]:
        raise InputError("not an OBJ file in ASCII or UTF-8 text; save it as such")
    found, material = _Statements(), ""
    pools = found.pools
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        keyword, *values = line.partition("#")[0].split() or [""]
        if keyword == "v" and len(values) >= 3:
            found.has_colors |= len(values) >= 6
            pools["v"].append(f"v {' '.join(values[:6] if len(values) >= 6 else values[:3])}")
        elif keyword == "vt" and values:
            pools["vt"].append(f"vt {' '.join([*values, '0'][:2])}")
        elif keyword == "vn" and len(values) >= 3:
            pools["vn"].append(f"vn {' '.join(values[:3])}")
        elif keyword == "f" and len(values) >= 3:
            _, uv, normal, *_ = *values[0].split("/"), "", ""
            face = " ".join(values)
            if "-" in face or face.endswith("/"):
                face = " ".join(_absolute(corner, pools) for corner in values)
            found.faces[_Kind(material, len(values), bool(uv), bool(normal))].append(face)
        elif keyword in (*_POOLS, "f"):
            raise InputError(f"the line {line[:60]!r} has too few values")
        elif keyword == "usemtl":
            material = " ".join(line.split()[1:])
        elif keyword == "mtllib":
            found.libraries.append(line.strip().removeprefix(keyword).strip())
    if found.has_colors:
        pools["v"] = [line if line.count(" ") == 6 else f"{line} 1 1 1" for line in pools["v"]]
    return found


def _absolute(corner: str, pools: dict[str, list[str]]) -> str:
    """Negative indices count back from the line they are on, not from the end of the file."""
    return "/".join(
        str(max(len(pools[pool]) + 1 + int(index), 0)) if index.startswith("-") else index
        for pool, index in zip(_POOLS, corner.rstrip("/").split("/"), strict=False)
    )


def _parse_faces(statements: _Statements) -> list[dict[str, Any]]:
    """A table for each kind of face, in which a vertex's x is its number in the file.

    trimesh splits, drops and reorders vertices, and the numbers undo that.
    """
    count = len(statements.pools["v"])
    lines = ["mtllib kinds", *(f"v {number} 0 0" for number in range(count))]
    lines += statements.pools["vt"] + statements.pools["vn"]
    for number, (kind, faces) in enumerate(statements.faces.items()):
        table = "f " + "\nf ".join(faces)
        if re.search(r"[ /]0\b(?!\d)", table):
            raise InputError("a face has an index out of range; OBJ counts from 1")
        if table.count("/") != len(faces) * kind.sides * (2 if kind.has_normals else kind.has_uvs):
            raise InputError("a face has UVs or normals at only some of its corners")
        lines += [f"usemtl {number}", table]
    kinds = "\n".join(f"newmtl {number}" for number in range(len(statements.faces)))
    try:
        scene = trimesh_parser("obj").load_obj(io.StringIO("\n".join(lines)), {"kinds": kinds})
    except IndexError:
        raise InputError(f"a face has an index out of range of the {count:,} vertices") from None
    return sorted(scene["geometry"].values(), key=lambda table: int(table["visual"].material.name))
