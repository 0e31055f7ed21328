# SPDX-License-Identifier: GPL-3.0-or-later
"""Mends what Blender's own commands do to a bake: Duplicate, Append, Delete and Apply."""

from typing import Any

import bpy
from bpy.types import Object, Scene

from . import baked, holders, motion, points, rig


def tend(scene: Scene, surfaces: list[Object]) -> bool:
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
        if bake.soft.users_collection:
            _put_away_appended(surface)
            changed = True
        changed |= _restore_rests(surface) | motion.tend(surface)
        if bake.frozen and not bake.frozen.users_collection:
            rig.thaw(surface)
            changed = True
    _give_sources_back(surfaces)
    # A render poses from its own thread, and the viewport must not draw meanwhile.
    if surfaces and not scene.render.use_lock_interface and any(baked.surfaces(scene)):
        scene.render.use_lock_interface = True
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


def _put_away_appended(surface: Object) -> None:
    """Append shows all that came along, and makes an object for the stored bake."""
    bake = surface.structsurfel_bake
    frozen = holders.parts_of(bake.frozen) if bake.frozen else []
    holders.take_out_of_scenes([*holders.parts_of(surface), *frozen, *motion.belongings(surface)])
    bpy.data.batch_remove([thing for thing in bpy.data.objects if thing.data == bake.stored])
    if bake.source is not None:
        bake.source.hide_viewport = not bake.show_source
    surface.hide_viewport = bake.frozen is not None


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
        is_loose = thing.hide_render and thing not in in_use and not thing.library
        if is_loose and thing.is_property_set("structsurfel") and thing.structsurfel.is_replaced:
            rig.give_back(thing)
