# SPDX-License-Identifier: GPL-3.0-or-later
"""Mends what Blender's own commands do to a bake: Duplicate, Append, Delete and Apply."""

from typing import Any

import bpy
from bpy.types import Collection, Object, Scene

from ..base import bones, points
from ..motion import drivers, fcurves, parenting
from ..motion.tracks import Timeline
from ..nodes import material
from ..surfaces import baked, hidden_objects, own_materials, relighting, scene_objects
from . import applied_transforms

_USUAL_BOUNCES, _LEAST_BOUNCES, _MOST_BOUNCES = 8, 48, 1024


def tend(scene: Scene, surfaces: list[Object], edited: set[Any]) -> bool:
    """Takes all the file's surfaces, oldest first, and its edited materials. True on a change."""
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
        if relighting.tend(surface, fcurves.keyed(surface)) or not hidden_objects.is_as_wanted(
            bake
        ):
            bake.soft.data[points.STAMP] = ""
            hidden_objects.replace(surface, hidden_objects.Contents.of(bake))
            hidden_objects.connect(surface, drivers.followed(surface))
            material.set_up(surface.active_material, is_frozen=bake.frozen is not None)
            changed = True
        if not hidden_objects.is_connected(surface):
            hidden_objects.connect(surface, drivers.followed(surface))
            changed = True
        changed |= applied_transforms.repair(surface, scene.frame_float) | drivers.tend(surface)
        changed |= own_materials.tend(surface, edited)
        if bake.frozen and not bake.frozen.users_collection:
            scene_objects.thaw(surface)
            changed = True
        sculpted = surface.structsurfel_motion.sculpted
        if sculpted and not sculpted.users_collection:
            surface.structsurfel_motion.sculpted = None
            if surface.name in bpy.context.view_layer.objects:
                surface.hide_set(False)
    _tend_loose_sources(surfaces)
    _remove_remains(surfaces)
    # A render poses from its own thread, and the viewport must not draw meanwhile.
    if surfaces and not scene.render.use_lock_interface and any(baked.surfaces(scene)):
        scene.render.use_lock_interface = True
    _let_rays_through(scene, surfaces)
    return changed


def _let_rays_through(scene: Scene, surfaces: list[Object]) -> None:
    """Cycles ends a ray in black after 8 squares, unless the artist has chosen another number."""
    cycles = getattr(scene, "cycles", None)
    if cycles and cycles.transparent_max_bounces == _USUAL_BOUNCES:
        hard = (each.structsurfel_bake.hard for each in surfaces if scene in each.users_scene)
        is_seen_through = points.IS_LIT if points.HAS_NATIVE_SPLATS else points.TERMS
        if any(each and is_seen_through in each.data for each in hard):
            cycles.transparent_max_bounces = _MOST_BOUNCES
            # Rays that end by chance before they are opaque make grain.
            cycles.min_transparent_bounces = cycles.min_transparent_bounces or _LEAST_BOUNCES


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
    if bake.stand_in:
        bake.stand_in = bake.stand_in.copy()
    _follow_own_armature(copy, originals[0], is_linked)
    for control in baked.controls(copy):
        _point_at_twins(control, twins)
    bake.frozen = bake.frozen if bake.frozen and bake.frozen.parent == copy else None
    shared = hidden_objects.Contents.of(bake)
    own = shared._replace(soft=shared.soft.copy(), carried=shared.carried and shared.carried.copy())
    hidden_objects.replace(copy, own)
    _point_motion_at_twins(copy, twins)
    hidden_objects.connect(copy, drivers.followed(copy))


def _point_motion_at_twins(copy: Object, twins: dict[Object, Object]) -> None:
    """Points a duplicate's settings at its own controls."""
    motion = copy.structsurfel_motion
    for recording in motion.recordings:
        recording.owner = twins.get(recording.owner, recording.owner)
    for block in motion.blocks:
        if block.earlier:
            block.earlier = block.earlier.copy()
            parenting.reparent(block.earlier, twins.get(block.earlier.parent, block.earlier.parent))


def _follow_own_armature(copy: Object, original: Object, is_linked: bool) -> None:
    """Duplicate leaves hidden objects out, so a copy that came with an armature gets a source."""
    bake = copy.structsurfel_bake
    theirs, ours = bones.armature_of(baked.source_or_stand_in(copy)), bake.armature
    if theirs is None or ours in (None, theirs):
        return
    twins = {theirs: ours}
    if original.parent and copy.parent:
        twins[original.parent] = copy.parent
    rigged = [each for each in (bake.source, bake.cage) if bones.armature_of(each) == theirs]
    for thing in rigged:
        twins[thing] = _twin(thing, thing if thing.users_collection else copy, is_linked)
        twins[thing].data = thing.data if is_linked else thing.data.copy()
    for thing in (*map(twins.__getitem__, rigged), bake.stand_in):
        _point_at_twins(thing, twins)
        is_loose = not (thing.parent or thing.animation_data or theirs.parent in rigged)
        if is_loose and Timeline().world(theirs).is_still:
            # It was not selected, so only a parent can take it where the copies go.
            thing.parent, thing.matrix_parent_inverse = ours, theirs.matrix_world.inverted_safe()
    for thing in (copy, ours):
        _point_at_twins(thing, twins)
    bake.source, bake.cage = (twins.get(each, each) for each in (bake.source, bake.cage))
    if bake.source and bake.source.structsurfel_rig.cage:
        bake.source.structsurfel_rig.cage = bake.cage


def _twin(thing: Object, neighbor: Object, shares_action: bool) -> Object:
    twin = thing.copy()
    for collection in neighbor.users_collection[:1]:
        collection.objects.link(twin)
    animation = twin.animation_data
    if animation and animation.action and not shares_action:
        animation.action = animation.action.copy()
    return twin


def _point_at_twins(thing: Object, twins: dict[Object, Object]) -> None:
    if thing.parent in twins:
        parenting.reparent(thing, twins[thing.parent])
    for stack, name in ((thing.constraints, "target"), (thing.modifiers, "object")):
        for each in stack:
            if getattr(each, name, None) in twins:
                setattr(each, name, twins[getattr(each, name)])


def _put_away_appended(surface: Object) -> None:
    """Append shows all that came along, and makes an object for the stored bake."""
    bake = surface.structsurfel_bake
    frozen = hidden_objects.parts_of(bake.frozen) if bake.frozen else []
    hidden_objects.take_out_of_scenes(
        [*hidden_objects.parts_of(surface), *frozen, *drivers.belongings(surface)]
    )
    unowned = {bake.stored, *(each.mesh for each in surface.structsurfel_motion.corrections)} - {
        None
    }
    bpy.data.batch_remove([thing for thing in bpy.data.objects if thing.data in unowned])
    if bake.source is not None:
        bake.source.hide_viewport = not bake.show_source
    surface.hide_viewport = bake.frozen is not None


def _remove_remains(surfaces: list[Object]) -> None:
    """Of a deleted surface: its controls, and its hidden data."""
    for group in hidden_objects.unused_pose_groups():
        parts = hidden_objects.named_in(group)
        listed = {each for part in parts if isinstance(part, Collection) for each in part.objects}
        in_use = {control for surface in surfaces for control in baked.controls(surface)}
        bpy.data.batch_remove([each for each in listed - in_use if not each.library])
        hidden_objects.discard([group, *hidden_objects.hidden_among(parts)])


def _tend_loose_sources(surfaces: list[Object]) -> None:
    """A mesh whose surface was deleted or cleared, and a duplicate of a baked mesh."""
    in_use = {surface.structsurfel_bake.source for surface in surfaces}
    for thing in bpy.data.objects:
        if thing.is_property_set("structsurfel") and thing not in in_use and not thing.library:
            if thing.hide_render and thing.structsurfel.is_replaced:
                scene_objects.give_back(thing)
            # Append shows it.
            if (cleared := thing.structsurfel.cleared) and cleared.users_collection:
                scene_objects.put_away(cleared)
