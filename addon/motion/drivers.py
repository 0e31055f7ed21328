# SPDX-License-Identifier: GPL-3.0-or-later
"""Asks the chosen driver for the pose, and readies a surface when the choice changes."""

import numpy as np
from bpy.types import Context, Depsgraph, Object

import structsurfel as ss
from structsurfel._host import Doubles, first_pins, is_cloth

from ..base import problems
from ..base.matrices import doubles, inverse
from ..sources import captures
from ..surfaces import baked, hidden_objects, storage
from . import (
    armature,
    controls,
    deforming,
    parenting,
    proxies,
    spring_inputs,
    spring_settings,
    springs,
)

_FAILURE = "failure"
"""Why the last binding failed."""


def transforms(surface: Object, model: ss.Model, depsgraph: Depsgraph) -> Doubles:
    motion = surface.structsurfel_motion
    if _FAILURE in motion:
        raise ss.InputError(motion[_FAILURE])
    if motion.driver == "ARMATURE":
        return armature.transforms(surface, depsgraph)
    if motion.driver == "MESH":
        return deforming.transforms(surface, depsgraph)
    if motion.driver == "MASS_SPRING" and motion.is_editing:
        return controls.without_pins(surface, depsgraph)
    if motion.driver == "MASS_SPRING":
        return springs.transforms(surface, model, depsgraph)
    return controls.transforms(surface, depsgraph)


def followed(surface: Object) -> list[Object]:
    """What must be evaluated even while hidden, beside the controls; see `holders.connect`."""
    mesh = deforming.mesh_of(surface) if surface.structsurfel_motion.driver == "MESH" else None
    return list(filter(None, [mesh, proxies.update(surface)]))


def tend(surface: Object) -> bool:
    """Follows a mesh, an armature or a parent that is new. True if there was one."""
    earlier = surface.structsurfel_bake.armature
    wanted = followed(surface) if hidden_objects.pose_modifier(surface) else []
    if not wanted or set(wanted) <= set(hidden_objects.named_by(surface)):
        return bool(surface.structsurfel_bake.armature != earlier)
    hidden_objects.connect(surface, wanted)
    if surface.structsurfel_motion.driver == "ARMATURE":
        parenting.adopt(surface)
    return True


def switch(context: Context, surface: Object) -> None:
    """An update has no caller to tell of an error, so it is kept for the panel."""
    if not baked.is_surface(surface):
        return
    try:
        bind(context, surface)
    except Exception as error:
        surface.structsurfel_motion[_FAILURE] = problems.explain(error)
    show_controls(context, surface)


def bind(context: Context, surface: Object) -> None:
    motion, model = surface.structsurfel_motion, model_of(surface)
    source = surface.structsurfel_bake.source
    if motion.driver in ("ARMATURE", "MESH") and source and surface.parent == source:
        # These drivers take the whole model's motion from what they follow.
        world, surface.parent = surface.matrix_world.copy(), None
        if motion.driver == "MESH" and deforming.mesh_of(surface) != source:
            surface.matrix_world = world
    if motion.driver != "ARMATURE":
        parenting.release(surface)
    deforming.unbind(surface)
    if captures.is_capture(source):
        is_followed = any(
            source == deforming.mesh_of(each) and each.structsurfel_motion.driver == "MESH"
            for each in baked.all_surfaces()
        )
        captures.show_markers(source, wanted=not is_followed)
    motion.pop(_FAILURE, None)
    hidden_objects.connect(surface, followed(surface))
    if motion.driver == "ARMATURE":
        armature.bind(context, surface, model)
        parenting.adopt(surface)
    elif motion.driver == "MESH":
        deforming.bind(context, surface, model)
    elif motion.driver == "MASS_SPRING" and not motion.springs.is_set_up:
        _set_up_springs(context, surface, model)
    surface.update_tag()


def belongings(surface: Object) -> list[Object]:
    """The objects in no scene that only the surface uses."""
    return [block.earlier for block in surface.structsurfel_motion.blocks if block.earlier]


def model_of(surface: Object) -> ss.Model:
    return storage.player_of(surface.structsurfel_bake.stored).model


def show_controls(context: Context, surface: Object) -> None:
    """Only those that do something."""
    motion = surface.structsurfel_motion
    has_springs = motion.driver == "MASS_SPRING"
    shows_all = motion.driver == "CONTROLS" or (has_springs and motion.is_editing)
    objects = context.view_layer.objects
    for block, own in zip(surface.structsurfel_bake.blocks, motion.blocks, strict=False):
        if (control := block.control) is None:
            continue
        is_pin = has_springs and own.is_pinned
        if control.hide_viewport == (shows_all or is_pin):
            control.hide_viewport = not (shows_all or is_pin)
        if control.empty_display_type == ("SPHERE" if is_pin else "CUBE"):
            control.empty_display_type = "CUBE" if is_pin else "SPHERE"
        if control.hide_viewport and control == objects.active and surface.name in objects:
            objects.active = surface
            surface.select_set(True)
    surface.update_tag()


def _set_up_springs(context: Context, surface: Object, model: ss.Model) -> None:
    motion = surface.structsurfel_motion
    motion.springs.is_set_up, motion.springs.frame_start = True, context.scene.frame_start
    spring_settings.use_preset(motion.springs, "CLOTH" if is_cloth(model) else "FACE")
    if not spring_inputs.pinned_blocks(surface):
        context.view_layer.update()
        to_model = inverse(doubles(surface.matrix_world))[:3, :3]
        fields = spring_inputs.winds(context.view_layer)
        wind = sum((doubles(each.matrix_world)[:3, 2] for each in fields), np.zeros(3))
        for index in first_pins(model, to_model[:, 2], to_model @ wind):
            motion.blocks[index].is_pinned = True
