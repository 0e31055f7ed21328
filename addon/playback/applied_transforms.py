# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a bake as it was after Apply Transform on the surface, on its parent or on its source.

Each function is true if it changed the file.
"""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from structsurfel._host import Doubles, linear_between

from ..base import points
from ..base.arrays import positions_of
from ..base.matrices import doubles, inverse, translation
from ..surfaces import baked

_PARENTING, _ANCHORS = "parenting", "anchors"
"""Kept in the file, since Blender records the undo step of an Apply before it is repaired."""
_SPREAD_ANCHORS = 10


class _Placing(NamedTuple):
    """A surface's transform, and one of its controls'."""

    frame: float
    own: dict[str, Any]
    own_world: Matrix
    basis: Matrix
    world: Matrix


_placings: dict[tuple[int, ...], _Placing] = {}
"""As last seen, by the `session_uid` of a surface, of its stored bake and of the control."""


def repair(surface: Object, frame: float) -> bool:
    return (
        _on_surface(surface, frame)
        | _restore_rests(surface)
        | _on_parent(surface)
        | _on_source(surface)
    )


def forget() -> None:
    _placings.clear()


def forget_source(surface: Object) -> None:
    """After a bake, which has read the source as it is."""
    surface.structsurfel_bake.pop(_ANCHORS, None)


def _on_surface(surface: Object, frame: float) -> bool:
    """It hands the surface's transform to the controls, where their keys would overwrite it."""
    bake = surface.structsurfel_bake
    first = next((each for each in baked.controls(surface) if each.parent == surface), None)
    if first is None:
        return False
    key = surface.session_uid, bake.stored.session_uid, first.session_uid
    matrices = surface.matrix_world, first.matrix_basis, first.matrix_world
    now = _Placing(frame, _transform(surface), *(each.copy() for each in matrices))
    earlier, _placings[key] = _placings.get(key, now), now
    has_moved = earlier.own != now.own or earlier.own_world != now.own_world
    have_traded = earlier.frame == frame and has_moved and earlier.basis != now.basis
    if not have_traded or not np.allclose(earlier.world, now.basis, atol=1e-4):
        return False
    for name, value in earlier.own.items():
        setattr(surface, name, value)
    if surface.parent:
        above = surface.parent.matrix_world.inverted_safe() @ earlier.own_world
        surface.matrix_parent_inverse = above @ surface.matrix_basis.inverted_safe()
    to_rest = Matrix.Translation(-bake.origin)
    from_world = (earlier.own_world @ to_rest).inverted_safe()
    for block in bake.blocks:
        if (control := block.control) and control.parent == surface:
            control.matrix_basis = from_world @ control.matrix_basis
            control.matrix_parent_inverse = to_rest
    del _placings[key]
    surface.data[points.STAMP] = ""
    bake.warnings = "Surfels keep their transform; give it to the source mesh instead, and bake"
    return True


def _transform(thing: Object) -> dict[str, Any]:
    names = ("location", "rotation_euler", "rotation_quaternion", "scale")
    return {name: getattr(thing, name)[:] for each in names for name in (each, f"delta_{each}")}


def _restore_rests(surface: Object) -> bool:
    bake, changed = surface.structsurfel_bake, False
    rests = [(block.control, block.rest) for block in bake.blocks]
    for thing, rest in [(surface, bake.origin), *rests]:
        # Applying a location clears the delta too, but leaves the children counting on it.
        if thing is not None and any(rest) and not any(thing.delta_location):
            thing.delta_location, changed = rest, True
    if changed:
        surface.data[points.STAMP] = ""
    return changed


def _on_parent(surface: Object) -> bool:
    """It hands the parent's transform to the surface, where a new bake would count it twice."""
    bake, parent = surface.structsurfel_bake, surface.parent
    if parent is None:
        bake.pop(_PARENTING, None)
        return False
    earlier, have_traded = bake.get(_PARENTING), False
    world, basis = doubles(surface.matrix_world), doubles(surface.matrix_basis)
    if earlier is not None and earlier["parent"] == parent.name:
        old_world, old_basis = doubles(earlier["matrices"]).reshape(2, 4, 4)
        have_traded = bool(
            np.abs(old_basis - basis).max() > 1e-4
            and np.allclose([old_world, basis], world, atol=1e-5)
        )
        if have_traded:
            absorbed = doubles(surface.matrix_parent_inverse) @ basis @ inverse(old_basis)
            surface.matrix_parent_inverse = Matrix(absorbed.tolist())
            surface.matrix_basis, basis = Matrix(old_basis.tolist()), old_basis
    bake[_PARENTING] = {"parent": parent.name, "matrices": np.ravel([world, basis]).tolist()}
    return have_traded


def _on_source(surface: Object) -> bool:
    """It moves all vertices by one matrix, as Set Origin does. A few of them tell which."""
    bake, motion = surface.structsurfel_bake, surface.structsurfel_motion
    source = bake.source
    if source is None or source.mode != "OBJECT" or not source.data.vertices:
        forget_source(surface)
        return False
    vertices, anchors, matrix = source.data.vertices, bake.get(_ANCHORS), None
    if anchors is not None and anchors["count"] == len(vertices):
        before = doubles(anchors["places"]).reshape(-1, 3)
        now = doubles([vertices[row].co for row in anchors["rows"]])
        if np.array_equal(before, now):
            return False
        if (matrix := _affine_between(before, now)) is not None:
            motion.rest_matrix = Matrix((doubles(motion.rest_matrix) @ inverse(matrix)).tolist())
    places = positions_of(source.data)
    spread = np.linspace(0, len(places) - 1, _SPREAD_ANCHORS).astype(int)
    ends = [end(column) for column in places.T for end in (np.argmin, np.argmax)]
    rows = np.unique([*spread, *ends]).tolist()
    bake[_ANCHORS] = {"count": len(places), "rows": rows, "places": places[rows].ravel().tolist()}
    return matrix is not None


def _affine_between(before: Doubles, after: Doubles) -> Doubles | None:
    """The matrix that took all these points to their new places, if one did."""
    linear = linear_between(before, after, may_stretch=True)
    if linear is None or not np.linalg.det(linear):
        return None
    matrix = translation(after.mean(axis=0) - linear @ before.mean(axis=0))
    matrix[:3, :3] = linear
    return matrix
