# SPDX-License-Identifier: GPL-3.0-or-later
"""Mends what Blender's own commands do to a bake: Duplicate, Delete and Apply Transform."""

from typing import Any

import bpy
from bpy.types import Object

from . import baked, holders, motion, points, rig


def tend(surfaces: list[Object]) -> bool:
    """Takes all the file's surfaces, oldest first. True if any has changed."""
    taken: set[Any] = set()
    changed = False
    for surface in surfaces:
        bake = surface.structsurfel_bake
        if surface.library or surface.override_library or not (bake.soft and bake.hard):
            continue
        if bake.soft.data in taken:
            _make_independent(surface, surfaces)
            changed = True
        taken.add(bake.soft.data)
        changed |= _restore_rests(surface) | motion.tend(surface)
    _give_sources_back(surfaces)
    return changed


def _make_independent(copy: Object, surfaces: list[Object]) -> None:
    bake = copy.structsurfel_bake
    originals = [
        each
        for each in surfaces
        if each != copy and each.structsurfel_bake.soft.data == bake.soft.data
    ]
    # Alt-D shares the mesh, and is meant to share the animation too.
    is_linked = copy.data.users > 1
    if is_linked:
        copy.data = copy.data.copy()
    theirs = {control for original in originals for control in baked.controls(original)}
    twins = dict.fromkeys(originals, copy)
    for block, first in zip(bake.blocks, originals[0].structsurfel_bake.blocks, strict=False):
        if block.control in theirs:
            block.control = _twin(block.control, copy, is_linked)
        if first.control and block.control:
            twins[first.control] = block.control
    for control in baked.controls(copy):
        _point_at_twins(control, twins)
    bake.frozen = bake.frozen if bake.frozen and bake.frozen.parent == copy else None
    holders.replace(copy, bake.soft.data.copy(), bake.hard.data)
    motion.copied(copy, twins)
    holders.connect(copy, motion.followed(copy))


def _twin(control: Object, surface: Object, shares_action: bool) -> Object:
    twin = control.copy()
    for collection in surface.users_collection[:1]:
        collection.objects.link(twin)
    animation = twin.animation_data
    if animation and animation.action and not shares_action:
        animation.action = animation.action.copy()
    return twin


def _point_at_twins(control: Object, twins: dict[Object, Object]) -> None:
    if control.parent in twins:
        inverse = control.matrix_parent_inverse.copy()
        control.parent, control.matrix_parent_inverse = twins[control.parent], inverse
    for constraint in control.constraints:
        if getattr(constraint, "target", None) in twins:
            constraint.target = twins[constraint.target]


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


def _give_sources_back(surfaces: list[Object]) -> None:
    """To a mesh whose surface was deleted, and to a duplicate of a baked mesh."""
    in_use = {surface.structsurfel_bake.source for surface in surfaces}
    for thing in bpy.data.objects:
        if thing.hide_render and thing not in in_use and thing.is_property_set("structsurfel"):
            if thing.structsurfel.is_replaced and not thing.library:
                rig.give_back(thing)
