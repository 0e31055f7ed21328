"""A frame as an `ss.Mesh`."""

import copy

import numpy as np

from structsurfel._base.arrays import read_only
from structsurfel._base.errors import InputError
from structsurfel._base.records import derived
from structsurfel._base.rotations import normalized
from structsurfel._model.model import Model
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.stored_mesh import restored

from .embedding import SoftPoints, embedding_of, rides_own_mesh
from .engine import Engine
from .pose import Pose


def posed_mesh(engine: Engine, pose: Pose) -> Mesh:
    model, matrices = engine.model, pose.transforms[:, :3].astype(np.float32)
    (rest, soft_points), blocks = _at_rest(model), embedding_of(model).blocks
    mesh, is_soft, carried = copy.copy(rest), blocks < 0, soft_points.posed(engine, pose)
    own = matrices.take(blocks, axis=0)
    vertices = np.einsum("nij,nj->ni", own[..., :3], rest.vertices) + own[..., 3]
    vertices[is_soft] = carried[0]
    mesh.vertices = read_only(vertices)
    if rest.normals is not None:
        columns = pose.transforms[:, :3, :3].swapaxes(1, 2)
        cofactors = np.cross(columns[:, [1, 2, 0]], columns[:, [2, 0, 1]])
        sizes = np.linalg.norm(cofactors, axis=(1, 2)).clip(1e-300)
        cofactors /= np.copysign(sizes, np.linalg.det(columns))[:, None, None]
        maps = cofactors.astype(np.float32).take(blocks, axis=0)
        maps[is_soft] = carried[1:].swapaxes(0, 1)
        maps = maps[rest.faces] if rest.normals.ndim == 3 else maps
        mesh.normals = read_only(normalized(np.einsum("...j,...ji->...i", rest.normals, maps)))
    return mesh


@derived
def _at_rest(model: Model) -> tuple[Mesh, SoftPoints]:
    embedding, surfels = embedding_of(model), model.surfels
    if model._source:
        source = restored(model._source)
        mesh = copy.copy(source)
        for name in ("uvs", "normals", "colors") if len(embedding.origins) else ():
            if (values := getattr(source, name)) is not None:
                corners = values if values.ndim == 3 else values[source.faces]
                setattr(mesh, name, read_only(embedding.at_corners(corners)))
        if source.face_materials is not None:
            mesh.face_materials = read_only(source.face_materials[embedding.source_faces])
    elif len(embedding.faces):
        mesh = Mesh(np.eye(3), [(0, 1, 2)])
        mesh.normals, mesh.colors = surfels.normals, surfels.colors
    else:
        raise InputError("the points show no surface, so they make no triangles")
    mesh.vertices, mesh.faces = embedding.points, embedding.faces
    mesh.origin, mesh.up = model.origin, model.up
    seats = embedding.seats() if rides_own_mesh(model) else None
    return mesh, SoftPoints(model, embedding.points[embedding.blocks < 0], embedding.seeds, seats)
