# SPDX-License-Identifier: GPL-3.0-or-later
"""Parenting of a surface. An ancestor shared with what its blocks follow must move it only once."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from structsurfel._host import Doubles

from ..base import bones
from ..base.matrices import doubles, inverse, translation, world_of
from ..surfaces import baked
from .tracks import Timeline

_IS_ADOPTED = "is_adopted"


def motion_of(surface: Object, depsgraph: Depsgraph, *leaders: Object) -> Doubles:
    """How far their nearest common ancestor has moved the surface, in the world."""
    above = {each for leader in leaders for each in with_parents(leader)}
    if surface in above:
        return world_of(surface, depsgraph) @ translation(-surface.structsurfel_bake.origin)
    for child in with_parents(surface):
        if child.parent in above:
            if child.parent_type == "OBJECT":
                return world_of(child.parent, depsgraph) @ doubles(child.matrix_parent_inverse)
            basis = doubles(child.evaluated_get(depsgraph).matrix_basis)
            return world_of(child, depsgraph) @ inverse(basis)
    return np.eye(4)


def adopt(surface: Object) -> None:
    """Parents a surface that is at rest as its source is, or to the armature.

    Blender's tools then move the two once when both are selected, as they are after Duplicate.
    """
    bake, source = surface.structsurfel_bake, baked.source_or_stand_in(surface)
    if source is None or (armature := bones.armature_of(source)) is None:
        return
    is_placed = surface.matrix_basis != Matrix.Translation(bake.origin)
    if surface.parent or is_placed or surface.animation_data or surface.constraints:
        return
    parent = source.parent if source.parent and source.parent_type == "OBJECT" else armature
    if surface not in with_parents(parent):
        surface.parent, surface.matrix_parent_inverse = parent, parent.matrix_world.inverted_safe()
        surface.structsurfel_motion[_IS_ADOPTED] = True
        reset(surface)


def release(surface: Object) -> None:
    """Undoes `adopt`, so that the blocks' matrices have all the motion."""
    source = baked.source_or_stand_in(surface)
    is_adopted = surface.structsurfel_motion.pop(_IS_ADOPTED, False)
    if not (is_adopted and source and surface.parent):
        return
    armature = bones.armature_of(source)
    has_lost_it = armature is None and surface.parent.type == "ARMATURE"
    if has_lost_it or surface.parent in (source.parent, armature):
        surface.parent = None


def reset(surface: Object) -> None:
    """Puts a surface that has its source's parent where that source is."""
    source, motion = baked.source_or_stand_in(surface), surface.structsurfel_motion
    is_sibling = source and source.parent and source.parent == surface.parent
    if source and is_sibling and source.parent_type == surface.parent_type == "OBJECT":
        local = Timeline().local(source).at(motion.baked_frame)
        surface.matrix_parent_inverse = Matrix(
            (local @ inverse(doubles(motion.rest_matrix))).tolist()
        )


def with_parents(thing: Object | None) -> Iterator[Object]:
    while thing:
        yield thing
        thing = thing.parent


def reparent(child: Object, parent: Object | None, inverse: Matrix | None = None) -> None:
    """Sets the parent and keeps the parent inverse matrix, which Blender would clear."""
    if child.parent != parent or inverse is not None:
        inverse = inverse or child.matrix_parent_inverse.copy()
        child.parent, child.matrix_parent_inverse = parent, inverse


def is_child_of_source(surface: Object) -> bool:
    return surface.parent is not None and surface.parent == surface.structsurfel_bake.source
