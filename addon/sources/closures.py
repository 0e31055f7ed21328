# SPDX-License-Identifier: GPL-3.0-or-later
"""What an auto-rig leaves on a capture besides paint, as attributes, so that it follows edits.

The surroundings are flagged, and a bake leaves out those that are not painted. The patches, which
close what the scanner never saw, are further points. Each point is tied to two blocks, and a bake
cuts the surface between points that share none.
"""

from typing import Any

import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from structsurfel._host import Closure, Doubles, Indices, placed

from ..base import points
from . import captures, columns

_ROLE = "structsurfel_role"
_SUBJECT, _SURROUNDINGS, _PATCH = range(3)
_HAS_SURROUNDINGS = "structsurfel_has_surroundings"
"""A custom property of the mesh, which spares a panel from reading the roles."""
_TIES = "structsurfel_tie_0", "structsurfel_tie_1"
"""Codes of blocks. The soft code ties a point to all around it."""
_PATCH_RADIUS = 0.85
"""Of a cloud's discs, in pitches of the patches' grid."""


def _roles(mesh: Mesh) -> Indices:
    if _ROLE not in mesh.attributes:
        return np.full(len(mesh.vertices), _SUBJECT, np.int32)
    return columns.values(mesh, _ROLE)


def _write(mesh: Mesh, name: str, values: NDArray[Any]) -> None:
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, "INT", "POINT")
    attribute.data.foreach_set("value", values.astype(np.int32))


def is_patch(mesh: Mesh) -> NDArray[np.bool_]:
    return np.asarray(_roles(mesh) == _PATCH)


def is_left_out(mesh: Mesh) -> NDArray[np.bool_]:
    is_soft = captures.codes(mesh) == captures.SOFT_CODE
    return np.asarray((_roles(mesh) == _SURROUNDINGS) & is_soft)


def has_surroundings(mesh: Mesh) -> bool:
    return bool(mesh.get(_HAS_SURROUNDINGS))


def ties(mesh: Mesh) -> Indices | None:
    """(N, 2), or None if no auto-rig painted it."""
    if not all(name in mesh.attributes for name in _TIES):
        return None
    return np.column_stack([columns.values(mesh, name) for name in _TIES])


def untie(mesh: Mesh, code: int) -> None:
    """For a block that is removed, whose code a new one may get."""
    for name in filter(mesh.attributes.__contains__, _TIES):
        own = columns.values(mesh, name)
        _write(mesh, name, np.where(own == code, captures.SOFT_CODE, own))


def take_in_surroundings(mesh: Mesh) -> None:
    mesh.pop(_HAS_SURROUNDINGS, None)
    if _ROLE in mesh.attributes:
        _write(mesh, _ROLE, np.where(is_patch(mesh), _PATCH, _SUBJECT))


def store(thing: Object, closure: Closure, codes: Indices, to_own: Doubles) -> None:
    """Replaces any earlier one. `codes` has one for each label, and the soft code last."""
    mesh, added = thing.data, points.Attributes()
    if closure.patches is not None:
        patches = placed(closure.patches, to_own[:3, :3], to_own[:3, 3])
        if captures.has_gaussians(mesh):
            added = captures.attributes_of(patches)
        else:
            assert patches.normals is not None and patches.colors is not None
            radius = _PATCH_RADIUS * closure.pitch * np.linalg.norm(to_own[:3, :3], 2)
            added[points.NORMAL], added[points.RGB] = patches.normals, points.packed(patches.colors)
            added[points.RADIUS] = np.full(len(patches), radius, np.float32)
        added["position"] = (patches.positions + patches.origin).astype(np.float32)
    earlier = is_patch(mesh)
    likes = np.flatnonzero(~earlier)[closure.rows]
    captures.replace_points(thing, np.flatnonzero(earlier), likes, added)
    mesh[_HAS_SURROUNDINGS] = not closure.subject.all()
    roles = np.where(closure.subject, _SUBJECT, _SURROUNDINGS)
    _write(mesh, _ROLE, np.append(roles, np.full(len(likes), _PATCH)))
    for name, own in zip(_TIES, codes[closure.ties.T], strict=True):
        _write(mesh, name, own)


def forget(thing: Object) -> None:
    """Leaves the capture as it was before any auto-rig, but for its paint."""
    mesh = thing.data
    mesh.pop(_HAS_SURROUNDINGS, None)
    if len(patches := np.flatnonzero(is_patch(mesh))):
        captures.delete(thing, patches)
    for name in filter(mesh.attributes.__contains__, (_ROLE, *_TIES)):
        mesh.attributes.remove(mesh.attributes[name])
