"""Cuts a mesh along its contacts, and closes both sides of each cut."""

import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, read_only
from structsurfel._base.rotations import normalized
from structsurfel._sources.mesh import Mesh

from .caps import caps_of
from .contacts import NEXT, Contacts
from .fairing import fair

_INSET = 0.05
"""Of an edge. The two sides of a cut lie this far apart, or the bake would weld them."""

Rows = NDArray[np.intp]


class Parted(NamedTuple):
    mesh: Mesh
    """The old vertices and faces come first."""
    owners: Rows
    """For each vertex, the old one whose label it takes."""
    cap_corners: Rows
    """For each cap, the old corner whose UV it has."""


def parted(mesh: Mesh, contacts: Contacts) -> Parted:
    """A face across a contact goes with the side that has more of its corners.

    Only vertices that lie at the contacts' places count.
    """
    ids = contacts.at(mesh.vertices)[mesh.faces]
    near = np.flatnonzero((ids >= 0).sum(axis=1) > 1)
    ids, old = ids[near], mesh.faces[near]
    is_apart = contacts.are_apart(ids[:, :, None], ids[:, None, :])
    is_apart[(ids < 0).any(axis=1)] = False
    # A corner that is joined to both sides, at the end of a cut, decides nothing.
    foes = is_apart.sum(axis=2)
    rows, owner = np.arange(len(near)), np.where(foes, foes, 3).argmin(axis=1)
    is_moved, limbs = is_apart[rows, owner], contacts.limbs[ids[rows, owner]]

    keys = np.column_stack([ids[is_moved], limbs[is_moved.nonzero()[0]]])
    _, first, twins = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    owners = np.where(is_moved, old[rows, owner][:, None], old)
    places = mesh.vertices[old]
    inset = places + np.float32(_INSET) * (mesh.vertices[owners] - places)
    places[is_moved] = inset[is_moved][first][twins.ravel()]
    new_ids = ids.copy()
    new_ids[is_moved] = len(contacts.places) + twins.ravel()

    caps = caps_of(places, new_ids, ids)
    sides = np.where(is_moved, ids[rows, owner][:, None], ids).ravel()[caps]
    caps = caps[~contacts.are_apart(sides, sides[:, NEXT]).any(axis=1)]

    # Each corner that moves, or is a cap's, gets a vertex of its own.
    is_cut = is_moved.any(axis=1)
    corners = np.vstack([np.arange(old.size).reshape(-1, 3)[is_cut], caps])
    uv_corners = corners.copy()
    uv_corners[is_cut.sum() :] = caps[:, :1]
    changed = np.append(near[is_cut], len(mesh.faces) + np.arange(len(caps)))
    sources = (3 * near[each // 3] + each % 3 for each in (corners, uv_corners))
    made = _with_faces(mesh, changed, places.reshape(-1, 3)[corners], *sources)
    fair(made, contacts.places)
    owners = np.append(np.arange(len(mesh.vertices)), owners.ravel()[corners])
    return Parted(made, owners, 3 * near[caps[:, 0] // 3] + caps[:, 0] % 3)


def _with_faces(mesh: Mesh, rows: Rows, places: Floats, corners: Rows, uv_corners: Rows) -> Mesh:
    """Faces at `places` take those rows, old or new, with the attributes of the old `corners`."""
    count, is_new = len(mesh.vertices), rows >= len(mesh.faces)

    def by_face(old: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
        both = np.concatenate([old, new[is_new]], dtype=old.dtype)
        both[rows] = new
        return read_only(both)

    def extended(values: Any, sources: Rows, on_caps: NDArray[np.floating] | None = None) -> Any:
        if values is None:
            return None
        is_by_corner = values.ndim == 3
        taken = values.reshape(-1, values.shape[-1])
        taken = taken[sources if is_by_corner else mesh.faces.ravel()[sources]]
        if on_caps is not None:
            taken[is_new] = on_caps[is_new, None]
        return by_face(values, taken) if is_by_corner else read_only(np.vstack([values, *taken]))

    made = copy.copy(mesh)
    made.vertices = read_only(np.vstack([mesh.vertices, places.reshape(-1, 3)]))
    made.faces = by_face(mesh.faces, count + np.arange(corners.size).reshape(-1, 3))
    made.uvs, made.colors = extended(mesh.uvs, uv_corners), extended(mesh.colors, corners)
    made.normals = extended(
        mesh.normals, corners, normalized(np.cross(*(places[:, 1:] - places[:, :1]).swapaxes(0, 1)))
    )
    if mesh.face_materials is not None:
        made.face_materials = by_face(
            mesh.face_materials, mesh.face_materials[uv_corners[:, 0] // 3]
        )
    made.skin, made.morph_targets = None, ()
    return made
