"""A model's embedded mesh, for a host that draws triangles and keeps them itself."""

from dataclasses import replace

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Floats, Indices
from structsurfel._base.jobs import Steps
from structsurfel._base.rotations import normalized
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels
from structsurfel._pose.embedding import Embedding, SoftPoints, embedding_job
from structsurfel._pose.player import Player
from structsurfel._pose.pose import Pose
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.stored_mesh import restored

from .playing import checked

_FLAKE = np.array([(1.5, 0), (-0.75, 1.3), (-0.75, -1.3)])
"""It has about the area of the unit disc."""
_LEVELS = 500
"""Of a normal's coordinates. Those that round alike are one."""


def embedding_aside(model: Model) -> Steps[tuple[Model, Embedding, Mesh | None]]:
    """The model without its source, the embedding, and that source if it is a mesh."""
    embedding = yield from embedding_job(model).steps()
    return (
        replace(model, _source=None, _plain=None),
        embedding,
        restored(model._source) if model._source else None,
    )


def carried_points(player: Player, points: SoftPoints, pose: Pose) -> Floats:
    return points.posed(player._poser.engine, checked(player, pose))


def shading_normals(mesh: Mesh, *, is_flat: bool) -> Floats:
    """(F, 3, 3) those of its triangles if it `is_flat`, or its own, or those of its vertices."""
    if (normals := mesh.normals) is None or is_flat:
        corners, normals = mesh.vertices[mesh.faces], np.zeros_like(mesh.vertices)
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None]
        if is_flat:
            return normalized(areas).astype(np.float32).repeat(3, axis=1)
        np.add.at(normals, mesh.faces, areas)
        normals = normalized(normals).astype(np.float32)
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


def with_flakes(surfels: Surfels, faces: Indices) -> tuple[Indices, Indices, Floats]:
    """Adds a triangle for each point of a cloud that lies off its faces, as a wire's do.

    Gives each vertex's surfel, the faces, and each vertex's offset from its surfel.
    """
    is_used = np.zeros(len(surfels), np.bool_)
    is_used[faces] = True
    loose, used = np.flatnonzero(~is_used), surfels.positions[is_used]
    places = surfels.positions[loose]
    gaps = places - used[_core.nearest_points(used, places, 1)[0][:, 0]] if len(loose) else places
    loose = loose[np.linalg.norm(gaps, axis=1) > surfels.radii[loose]]
    normals = surfels.normals[loose]
    across = normalized(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    axes = np.stack([across, np.cross(normals, across)], axis=1) * surfels.radii[loose, None, None]
    offsets = np.vstack(
        [np.zeros((len(surfels), 3), np.float32), (_FLAKE @ axes).reshape(-1, 3)], dtype=np.float32
    )
    rows = np.append(np.arange(len(surfels)), loose.repeat(3)).astype(np.int32)
    flakes = np.arange(len(surfels), len(rows), dtype=np.int32).reshape(-1, 3)
    return rows, np.vstack([faces, flakes]), offsets
