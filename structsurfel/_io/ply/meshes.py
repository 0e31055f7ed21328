"""PLY meshes, in text and binary."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import doubles, indices
from structsurfel._base.errors import InputError
from structsurfel._io.polygons import triangulate
from structsurfel._io.reading import join, no_faces, side_texture
from structsurfel._io.side_files import SideFiles
from structsurfel._sources.material import Material
from structsurfel._sources.mesh import Mesh

from .header import read_header
from .notes import noted_up
from .tables import Table, read_tables

_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t"))
_COLOR_NAMES = (("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"))


def read_ply(contents: bytes, files: SideFiles) -> Mesh:
    file = io.BytesIO(contents)
    header = read_header(file)
    if not {"vertex", "face"} <= header.elements.keys():
        loader = "load_splats" if header.holds_gaussians() else "load_points"
        raise InputError(f"{no_faces()}; read it with ss.{loader}")
    tables = read_tables(header, contents[file.tell() :])
    (vertex,) = tables["vertex"]
    vertices = doubles(np.hstack([vertex[axis] for axis in "xyz"]), "vertices")

    faces, corner_uvs, face_colors, face_textures = [], [], [], []
    for table in tables["face"]:
        stored = table["vertex_indices" if "vertex_indices" in table else "vertex_index"]
        polygons = indices(stored, "faces", 0, len(vertices))
        polygon, corner = triangulate(vertices, polygons)
        faces.append(polygons[polygon, corner])
        texcoords = table.get("texcoord", np.empty(0))
        has_uvs = texcoords.size > 0
        corner_uvs.append(
            texcoords.reshape(*polygons.shape, 2)[polygon, corner] if has_uvs else None
        )
        if (flat := _stack(table, *_COLOR_NAMES)) is not None:
            face_colors.append(flat[polygon].repeat(3, axis=1))
        face_textures.append(table.get("texnumber", np.zeros_like(polygons))[polygon[:, 0], 0])

    uvs = join(corner_uvs, [(len(part), 3, 2) for part in faces], 0)
    if uvs is None:
        uvs = _stack(vertex, *_UV_NAMES)
    images = [] if uvs is None else header.comments_on("TextureFile")
    textures = [side_texture(files, image) for image in images]
    colors = None
    # Scanners write a plain grey beside a texture.
    if all(texture is None for texture in textures):
        textures, colors = [], _stack(vertex, *_COLOR_NAMES)
        if colors is None and face_colors:
            colors = np.concatenate(face_colors)
    normals = _stack(vertex, ("nx", "ny", "nz"))
    return Mesh(
        vertices,
        np.concatenate(faces),
        uvs=uvs,
        normals=normals if normals is not None and normals.any() else None,
        colors=colors,
        materials=[Material(texture=texture) for texture in textures],
        face_materials=np.concatenate(face_textures).clip(0) if len(textures) > 1 else None,
        up=noted_up(header.comments, gaussian=False),
    )


def _stack(table: Table, *spellings: tuple[str, ...]) -> NDArray[Any] | None:
    for names in spellings:
        if all(name in table for name in names):
            return np.hstack([table[name] for name in names])
    return None
