# SPDX-License-Identifier: GPL-3.0-or-later
"""Mends what Blender's own commands do to a bake: Duplicate, Append, Delete and Apply."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Matrix

from . import baked, holders, motion, points, rig
from .nodes import material

_USUAL_BOUNCES, _MOST_BOUNCES = 8, 1024


class _Placing(NamedTuple):
    """A surface's transform, and one of its controls'."""

    frame: float
    own: dict[str, Any]
    basis: Matrix
    world: Matrix


_placings: dict[tuple[int, ...], _Placing] = {}
"""As last seen, by the `session_uid` of a surface, of its stored bake and of the control."""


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
        if not holders.suits_this_blender(bake.hard):
            holders.replace(surface, bake.soft.data, bake.hard.data)
            holders.connect(surface, motion.followed(surface))
            material.set_up(surface.active_material, is_frozen=bake.frozen is not None)
            changed = True
        changed |= (
            _take_back_apply(surface, scene.frame_float)
            | _restore_rests(surface)
            | motion.tend(surface)
        )
        if bake.frozen and not bake.frozen.users_collection:
            rig.thaw(surface)
            changed = True
    _give_sources_back(surfaces)
    _remove_remains(surfaces)
    # A render poses from its own thread, and the viewport must not draw meanwhile.
    if surfaces and not scene.render.use_lock_interface and any(baked.surfaces(scene)):
        scene.render.use_lock_interface = True
    _let_rays_through(scene, surfaces)
    return changed


def _let_rays_through(scene: Scene, surfaces: list[Object]) -> None:
    """Cycles ends a ray in black after 8 squares, unless the artist has chosen another number."""
    cycles = getattr(scene, "cycles", None)
    if cycles and not points.HAS_NATIVE_SPLATS and cycles.transparent_max_bounces == _USUAL_BOUNCES:
        hard = (each.structsurfel_bake.hard for each in surfaces if scene in each.users_scene)
        if any(each and points.terms_of(each.data) for each in hard):
            cycles.transparent_max_bounces = _MOST_BOUNCES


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


def _take_back_apply(surface: Object, frame: float) -> bool:
    """Apply Transform hands the surface's to the controls, where their keys would overwrite it."""
    bake = surface.structsurfel_bake
    first = next((each for each in baked.controls(surface) if each.parent == surface), None)
    if first is None:
        return False
    key = surface.session_uid, bake.stored.session_uid, first.session_uid
    now = _Placing(frame, _transform(surface), first.matrix_basis.copy(), first.matrix_world.copy())
    earlier, _placings[key] = _placings.get(key, now), now
    have_traded = earlier.frame == frame and earlier.own != now.own and earlier.basis != now.basis
    if not have_traded or not np.allclose(earlier.world, now.basis, atol=1e-4):
        return False
    for name, value in earlier.own.items():
        setattr(surface, name, value)
    above = (
        surface.parent.matrix_world @ surface.matrix_parent_inverse if surface.parent else Matrix()
    )
    to_rest = Matrix.Translation(-bake.origin)
    from_world = (above @ surface.matrix_basis @ to_rest).inverted_safe()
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


def forget() -> None:
    _placings.clear()


def _remove_remains(surfaces: list[Object]) -> None:
    """Of a deleted surface: its controls, and its hidden data."""
    for group in holders.unused_pose_groups():
        parts = holders.named_in(group)
        listed = {each for part in parts if isinstance(part, Collection) for each in part.objects}
        in_use = {control for surface in surfaces for control in baked.controls(surface)}
        bpy.data.batch_remove([each for each in listed - in_use if not each.library])
        holders.discard([group, *holders.hidden_among(parts)])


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
