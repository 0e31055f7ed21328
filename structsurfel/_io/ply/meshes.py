"""PLY meshes, in text and binary."""

import re
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Bytes, color_bytes, fits_float32, fitting_float32, read_only
from structsurfel._base.errors import InputError
from structsurfel._base.tiles import Tiles
from structsurfel._io.captures import NORMALS, POSITIONS, find_columns
from structsurfel._io.polygons import Triangles, ranges, triangulate
from structsurfel._io.reading import no_faces, side_texture
from structsurfel._io.side_files import SideFiles
from structsurfel._sources.material import Material
from structsurfel._sources.mesh import Mesh

from .columns import as_colors, color_columns, read_columns
from .header import Header, read_header
from .lists import Lists
from .notes import noted_up
from .rows import Rows, read_rows

_UVS = ("s", "t"), ("u", "v"), ("textureu", "texturev"), ("textures", "texturet")
_CORNER_LISTS = "vertex_indices", "vertex_index"


def read_ply(file: BinaryIO, files: SideFiles) -> Mesh:
    header = read_header(file)
    if "vertex" not in header.elements or not header.faces:
        loader = "load_splats" if header.holds_gaussians() else "load_points"
        raise InputError(f"{no_faces()}; read it with ss.{loader}")
    elements = read_rows(file, header, ("vertex", header.faces), files.model)
    vertex, face = elements["vertex"], elements[header.faces]
    groups = [find_columns(vertex.names, each) for each in (POSITIONS, NORMALS, _UVS)]
    groups.append(color_columns(vertex, vertex.names))
    vertices, normals, uvs, shades = read_columns(vertex, *groups)
    if vertices is None:
        raise InputError("its vertices have no x, y and z")

    polygons = _corner_list(face)
    if header.faces == "tristrips":
        triangles = _unstripped(polygons)
    else:
        texcoords = face.lists.get("texcoord")
        kinds = None if texcoords is None else texcoords.lengths
        triangles = triangulate(vertices, polygons.items, polygons.lengths, kinds)
        if texcoords is not None and texcoords.items.size:
            uvs = triangles.of_corners(_corner_uvs(texcoords, polygons))

    textures = [] if uvs is None else _textures(header, files)
    colors = face_materials = None
    # Scanners write a plain grey beside a texture.
    if all(texture is None for texture in textures):
        textures = []
        colors = _face_colors(face, triangles) if shades is None else as_colors(shades)
    elif len(textures) > 1:
        (numbers,) = read_columns(face, find_columns(face.names, [("texnumber",)]))
        chosen = np.zeros(face.count, np.int32) if numbers is None else numbers[:, 0].clip(0)
        face_materials = triangles.of_polygons(chosen)
    return Mesh(
        vertices,
        triangles.faces,
        uvs=None if uvs is None else _zeroed(uvs),
        normals=_usable(normals),
        colors=colors,
        materials=[Material(texture=texture) for texture in textures],
        face_materials=face_materials,
        up=noted_up(header.comments, gaussian=False),
    )


def _corner_list(face: Rows) -> Lists:
    others = [name for name in face.lists if name != "texcoord"]
    named = [name for name in others if name.lower() in _CORNER_LISTS]
    if not named and len(others) != 1:
        raise InputError("its faces have no list of vertex_indices")
    return face.lists[(named or others)[0]]


def _unstripped(strips: Lists) -> Triangles:
    """A strip ends with its row or at a -1, and every other triangle of it is wound backward."""
    corners = strips.items.reshape(-1)
    ends = np.cumsum(strips.lengths)
    starts = np.unique(np.r_[0, ends, np.flatnonzero(corners == -1) + 1])
    counts = (np.diff(starts) - (corners[starts[1:] - 1] == -1) - 2).clip(0)
    firsts = ranges(starts[:-1], counts)
    is_odd = (firsts - starts[:-1].repeat(counts)) % 2
    faces = corners[np.column_stack([firsts + is_odd, firsts + 1 - is_odd, firsts + 2])]
    # Strips are joined by triangles that repeat a vertex.
    is_real = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
    return Triangles(faces[is_real], None, np.searchsorted(ends, firsts[is_real], "right"))


def _corner_uvs(texcoords: Lists, polygons: Lists) -> NDArray[Any]:
    """Zero at the corners of a face whose list is empty."""
    has_uvs = texcoords.lengths > 0
    if (has_uvs & (texcoords.lengths != 2 * polygons.lengths)).any():
        raise InputError("a face's texcoord list does not have two numbers for each corner")
    if has_uvs.all():
        return texcoords.items.reshape(-1, 2)
    uvs = np.zeros((polygons.items.size, 2), np.float32)
    uvs[has_uvs.repeat(polygons.lengths)] = _zeroed(texcoords.items.reshape(-1, 2))
    return uvs


def _textures(header: Header, files: SideFiles) -> list[Bytes | Tiles | None]:
    """In MeshLab's comments, <this> stands for the file's own name without its suffix."""
    named = (name.strip('"') for name in header.comments_on("TextureFile"))
    names = (re.sub("(?i)<this>", lambda _: files.model.stem, name) for name in named)
    return [side_texture(files, name) for name in names]


def _face_colors(face: Rows, triangles: Triangles) -> Bytes | None:
    (shades,) = read_columns(face, color_columns(face, face.names))
    if shades is None:
        return None
    colors = color_bytes(as_colors(shades), "colors")
    return triangles.of_polygons(colors)[:, None].repeat(3, axis=1)


def _zeroed(values: NDArray[Any]) -> NDArray[Any]:
    """With zeros for rows that are not finite, which programs write where they know no value."""
    if fits_float32(values):
        return values
    return read_only(np.where(fitting_float32(values).all(axis=-1, keepdims=True), values, 0))


def _usable(normals: NDArray[Any] | None) -> NDArray[Any] | None:
    """Some scanners write normals that are all zero."""
    if normals is None:
        return None
    normals = _zeroed(normals)
    return normals if normals[0].any() or normals.any() else None
