"""Cuts a mesh down to a box."""

import copy
from typing import Any

import numpy as np

from structsurfel._base.arrays import Doubles, Indices, read_only

from .mesh import Mesh


def cropped(mesh: Mesh, low: Doubles, high: Doubles) -> Mesh | None:
    """What lies in the box, as loose triangles with no skin. None if that is nothing."""
    sides = np.column_stack([mesh.vertices < low, mesh.vertices > high])
    codes = np.packbits(sides, axis=1)[:, 0][mesh.faces]
    faces = np.flatnonzero(codes[:, 0] & codes[:, 1] & codes[:, 2] == 0).astype(np.int32)
    # Each corner of a piece has its place, and its weights in the face that it is of.
    weights = np.broadcast_to(np.eye(3), (len(faces), 3, 3))
    pieces = np.concatenate([mesh.vertices[mesh.faces[faces]], weights], axis=2)
    for axis in range(3):
        pieces, faces = _clipped(pieces, faces, pieces[..., axis] - low[axis])
        pieces, faces = _clipped(pieces, faces, high[axis] - pieces[..., axis])
    if not len(faces):
        return None

    def at_corners(values: Any) -> Any:
        if values is None:
            return None
        mixed = pieces[..., 3:] @ (values[faces] if values.ndim == 3 else values[mesh.faces[faces]])
        return read_only(
            (mixed.round() if values.dtype == np.uint8 else mixed).astype(values.dtype)
        )

    part = copy.copy(mesh)
    part.vertices = read_only(pieces[..., :3].reshape(-1, 3).astype(np.float32))
    part.faces = read_only(np.arange(3 * len(faces), dtype=np.int32).reshape(-1, 3))
    part.uvs, part.normals, part.colors = map(at_corners, (mesh.uvs, mesh.normals, mesh.colors))
    if mesh.face_materials is not None:
        part.face_materials = read_only(mesh.face_materials[faces])
    part.skin, part.morph_targets = None, ()
    return part


def _clipped(pieces: Doubles, faces: Indices, heights: Doubles) -> tuple[Doubles, Indices]:
    """To where the `heights` of their corners are not negative."""
    is_in = heights >= 0
    counts = is_in.sum(axis=1)
    cut = np.flatnonzero(counts % 3)
    is_tip = counts[cut] == 1
    # The corner that is alone on its side comes first.
    order = ((is_in[cut] == is_tip[:, None]).argmax(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = np.moveaxis(pieces[cut[:, None], order], 1, 0)
    own = heights[cut[:, None], order]
    shares = own[:, :1] / (own[:, :1] - own[:, 1:])
    ab, ac = a + shares[:, :1] * (b - a), a + shares[:, 1:] * (c - a)
    made = [((a, ab, ac), is_tip), ((ab, b, c), ~is_tip), ((ab, c, ac), ~is_tip)]
    return (
        np.concatenate([pieces[counts == 3], *(np.stack(it, axis=1)[rows] for it, rows in made)]),
        np.concatenate([faces[counts == 3], *(faces[cut[rows]] for _, rows in made)]),
    )
