"""A model's embedded mesh, for a host that draws triangles and keeps them itself."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Floats, Indices
from structsurfel._base.jobs import Steps
from structsurfel._base.rotations import normalized
from structsurfel._model.model import Model
from structsurfel._pose.embedding import Embedding, SoftPoints, embedding_job
from structsurfel._pose.player import Player
from structsurfel._pose.pose import Pose
from structsurfel._sources.mesh import Mesh

_LEVELS = 500
"""Of a normal's coordinates. Those that round alike are one."""


def embedding_aside(model: Model) -> Steps[tuple[Model, Embedding, Mesh | None]]:
    """The model without its source, the embedding, and that source if it is a mesh."""
    embedding = yield from embedding_job(model).steps()
    return replace(model, _source=None), embedding, model._source and model._source.mesh


def carried_points(player: Player, points: SoftPoints, transforms: ArrayLike) -> Floats:
    return points.posed(player._poser.engine, Pose.checked(player.model, transforms))


def shading_normals(mesh: Mesh, *, is_flat: bool) -> Floats:
    """(F, 3, 3) those of its triangles if it `is_flat`, or its own, or those of its vertices."""
    if (normals := mesh.normals) is None or is_flat:
        corners, normals = mesh.vertices[mesh.faces], np.zeros_like(mesh.vertices)
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None]
        if is_flat:
            return normalized(areas).repeat(3, axis=1)
        np.add.at(normals, mesh.faces, areas)
        normals = normalized(normals)
    return normals if normals.ndim == 3 else normals[mesh.faces]


def wedges_of(faces: Indices, normals: Floats) -> tuple[Indices, Indices]:
    """Splits vertices until each has one normal. Gives the faces, and a corner of each vertex."""
    points, normals = faces.ravel(), normals.reshape(-1, 3)
    firsts = np.full(points.max() + 1, -1, np.int32)
    firsts[points] = np.arange(len(points), dtype=np.int32)
    wedges = ((firsts >= 0).cumsum(dtype=np.int32) - 1)[points]
    changes = normals - normals.take(firsts[points], axis=0)
    others = np.flatnonzero(np.einsum("ni,ni->n", changes, changes) > _LEVELS**-2)
    levels = np.rint((normals[others].clip(-1, 1) + 1) * _LEVELS).astype(np.int64)
    keys = points[others].astype(np.int64) << 30 | levels @ (1 << 20, 1 << 10, 1)
    _, first, twins = np.unique(keys, return_index=True, return_inverse=True)
    firsts = firsts[firsts >= 0]
    wedges[others] = len(firsts) + twins
    return wedges.reshape(-1, 3), np.append(firsts, others[first]).astype(np.int32)
