"""Rounds the rims of a mesh's cuts, which would otherwise stand out as ragged lips."""

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, read_only
from structsurfel._base.rotations import normalized
from structsurfel._sources.mesh import Mesh

from .contacts import NEXT

_REACH, _BLUR = 0.012, 0.005
"""Of the size: how far from a cut the surface gives way, and how far it is smoothed at the cut."""
_ROUNDS = 3, 100


def fair(mesh: Mesh, cuts: Floats) -> None:
    """Replaces the vertices and normals near those places, by Laplacian smoothing."""
    size = np.ptp(mesh.vertices, axis=0).max()
    nearest = cuts[_core.nearest_points(cuts, mesh.vertices, 1)[0][:, 0]]
    freedom = (1 - np.linalg.norm(mesh.vertices - nearest, axis=1) / (_REACH * size)).clip(0)
    near = np.flatnonzero(freedom[mesh.faces].any(axis=1))
    old = mesh.faces[near]
    places, first, ids = np.unique(
        mesh.vertices[old.ravel()], axis=0, return_index=True, return_inverse=True
    )
    faces, shares = ids.reshape(-1, 3), freedom[old.ravel()[first], None]
    own, other = np.append(faces, faces[:, NEXT]), np.append(faces[:, NEXT], faces)
    lengths = np.linalg.norm(places[own] - places[other], axis=1)
    usual = np.median(lengths)
    # A cap's long edges would pull its rim across.
    weights = (usual / lengths.clip(usual))[:, None] ** 2

    def summed(rows: NDArray[np.intp], values: Doubles) -> Doubles:
        return np.column_stack([np.bincount(rows, each, len(places)) for each in values.T])

    totals = summed(own, weights)
    for _ in range(int(np.clip(4 * (_BLUR * size / usual) ** 2, *_ROUNDS))):
        places += 0.6 * shares * summed(own, weights * (places[other] - places[own])) / totals
    vertices = mesh.vertices.copy()
    vertices[old] = places[faces]
    mesh.vertices = read_only(vertices)
    if mesh.normals is not None:
        sides = places[faces[:, 1:]] - places[faces[:, :1]]
        smooth = normalized(np.cross(sides[:, 0], sides[:, 1])).repeat(3, axis=0)
        normals, rows = mesh.normals.copy(), near if mesh.normals.ndim == 3 else old
        blend = (2 * shares).clip(0, 1)[faces]
        smooth = normalized(summed(faces.ravel(), smooth))[faces]
        normals[rows] = normalized(normals[rows] + blend * (smooth - normals[rows]))
        mesh.normals = read_only(normals)
