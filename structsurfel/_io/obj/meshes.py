"""Reads a mesh from a Wavefront OBJ file."""

from itertools import compress
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, Indices, finite, read_only
from structsurfel._base.errors import InputError
from structsurfel._io.polygons import Triangles, triangulate
from structsurfel._io.reading import face_normals, no_faces, warn
from structsurfel._io.side_files import SideFiles
from structsurfel._sources.material import Material
from structsurfel._sources.mesh import Mesh

from .colors import vertex_colors
from .geometry import FREE_FORM, HAS_NORMALS, HAS_UVS, Geometry, Keyword, read_geometry
from .materials import is_more_than_color, read_materials, whitened


def read_obj(file: BinaryIO, files: SideFiles) -> Mesh:
    geometry = read_geometry(file.read())
    is_face = geometry.is_face
    if not is_face.any():
        raise InputError(f"{no_faces()}; read it with ss.load_points")
    if geometry.has(Keyword.SURFACE):
        warn(files.model, f"it also has {FREE_FORM}")
    vertices = finite(geometry.vertices, "vertices")
    names, chosen = _material_names(geometry, is_face)
    kinds = chosen << 2 | geometry.flags
    kinds[~is_face] = -1
    triangles = triangulate(vertices, geometry.corners, geometry.sides, kinds)
    uvs = None
    if (geometry.flags[is_face] & HAS_UVS).any():
        uvs = read_only(geometry.uvs.take(triangles.of_corners(geometry.corner_uvs), axis=0))

    libraries = [statement.text for statement in geometry.each(Keyword.MTLLIB)]
    known = read_materials(files, libraries, set(names), uvs is not None)
    materials = [known.get(name) or Material() for name in names]
    # Exporters write a default grey beside what really colours the surface.
    textured = any(material.texture is not None for material in materials)
    colors = None if textured else vertex_colors(geometry, files.model)
    use_materials = bool(known) and (colors is None or any(map(is_more_than_color, materials)))
    if colors is not None:
        materials = [whitened(material) for material in materials]
    return Mesh(
        vertices,
        triangles.faces,
        uvs=uvs,
        normals=_normals(geometry, triangles),
        colors=colors,
        materials=materials if use_materials else (),
        face_materials=triangles.of_polygons(chosen) if use_materials else None,
    )


def _material_names(geometry: Geometry, is_face: NDArray[np.bool_]) -> tuple[list[str], Indices]:
    """The names that faces use, and which of them each element has."""
    statements = list(geometry.each(Keyword.USEMTL))
    names = ["", *(" ".join(statement.text.split()) for statement in statements)]
    bounds = np.array([0, *(statement.elements for statement in statements), len(is_face)])
    faces_in_runs = np.diff(np.searchsorted(np.flatnonzero(is_face), bounds))
    used = list(dict.fromkeys(compress(names, faces_in_runs)))
    numbers = {name: number for number, name in enumerate(used)}
    of_runs = np.array([numbers.get(name, 0) for name in names], np.int32)
    return used, of_runs.repeat(np.diff(bounds))


def _normals(geometry: Geometry, triangles: Triangles) -> Floats | None:
    """A face that has none is flat, if others have."""
    is_flat = triangles.of_polygons(geometry.flags) & HAS_NORMALS == 0
    if is_flat.all():
        return None
    normals = geometry.normals.take(triangles.of_corners(geometry.corner_normals), axis=0)
    if is_flat.any():
        normals[is_flat] = face_normals(geometry.vertices[triangles.faces[is_flat]])[:, None]
    return read_only(normals)
