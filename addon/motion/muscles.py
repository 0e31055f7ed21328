# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes muscles from posed controls, and edits and removes them."""

import re
from typing import Any

import numpy as np
from bpy.props import StringProperty
from bpy.types import Context, Event, Object
from mathutils import Matrix

import structsurfel as ss

from ..base import registry
from ..base.matrices import inverse, rigid, transformed
from ..surfaces import storage
from . import controls, fcurves, springs
from .operators import SpringCommand

_SLIDER = re.compile(r"structsurfel_motion\.muscles\[(\d+)\](.*)")
_LEAST_TURN, _LEAST_SPACINGS = 1e-4, 1e-2


def set_pull(muscle: Any, model: ss.Model, index: int, transform: Any) -> None:
    center = model.blocks.centers[index]
    pull = muscle.pulls.add()
    pull.name, pull.shift = model.blocks.names[index], transformed(transform, center) - center
    pull.turn = Matrix(rigid(transform, center).tolist()).to_quaternion()


def _posed(context: Context, surface: Object) -> dict[int, Any]:
    """The free blocks whose controls are away from rest."""
    model, found = storage.model_of(surface), {}
    for index, own in enumerate(controls.without_pins(surface, context.evaluated_depsgraph_get())):
        center = model.blocks.centers[index]
        is_turned = np.abs(rigid(own, center) - np.eye(4))[:3, :3].max() > _LEAST_TURN
        is_moved = np.abs(transformed(own, center) - center).max() > _LEAST_SPACINGS * model.spacing
        if is_turned or is_moved:
            found[index] = own
    return found


def _required_pose(context: Context, surface: Object) -> dict[int, Any]:
    if posed := _posed(context, surface):
        return posed
    raise ss.InputError(
        "no control is posed; under Edit Pins and Muscles, move or turn some unpinned ones"
    )


def _take_pose(surface: Object, muscle: Any, posed: dict[int, Any]) -> None:
    """Hands the pose over from the controls to the muscle, so that it stays in view."""
    muscle.pulls.clear()
    for index, transform in posed.items():
        set_pull(muscle, storage.model_of(surface), index, transform)
        controls.place(surface.structsurfel_bake.blocks[index], np.eye(4))
    muscle.value = 1
    surface.structsurfel_motion.is_editing = False


class STRUCTSURFEL_OT_add_muscle(SpringCommand):
    bl_idname = "structsurfel.add_muscle"
    bl_label = "Add Muscle"
    bl_description = (
        "Make a slider that pulls the blocks to where their controls are posed. "
        "If none is posed yet, show them all"
    )

    name: StringProperty(name="Name", description="What to call the slider", default="Muscle")

    def invoke(self, context: Context, _: Event) -> Any:
        surface = self.subject(context)
        if surface and not (surface.structsurfel_motion.is_editing and _posed(context, surface)):
            surface.structsurfel_motion.is_editing = True
            self.report({"INFO"}, "Move or turn some controls, and press Add Muscle again")
            return {"CANCELLED"}
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, _: Context) -> None:
        self.layout.activate_init = True
        self.layout.prop(self, "name")

    def run(self, context: Context, surface: Object) -> None:
        motion, posed = surface.structsurfel_motion, _required_pose(context, surface)
        muscle = motion.muscles.add()
        muscle.name, motion.active_muscle = self.name, len(motion.muscles) - 1
        _take_pose(surface, muscle, posed)


class _MuscleCommand(SpringCommand):
    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        motion = surface.structsurfel_motion
        is_there = 0 <= motion.active_muscle < len(motion.muscles)
        return super().obstacle(context, surface) or (None if is_there else "Add a muscle first")


class STRUCTSURFEL_OT_edit_muscle(_MuscleCommand):
    bl_idname = "structsurfel.edit_muscle"
    bl_label = "Edit Muscle"
    bl_description = "Put the controls in this muscle's pose, to change it"

    def run(self, context: Context, surface: Object) -> None:
        motion, model = surface.structsurfel_motion, storage.model_of(surface)
        pulls = motion.muscles[motion.active_muscle].pulls
        wanted = [
            springs.block_matrix(center, pulls[name].shift, pulls[name].turn)
            if name in pulls and not own.is_pinned
            else np.eye(4)
            for name, center, own in zip(
                model.blocks.names, model.blocks.centers, motion.blocks, strict=True
            )
        ]
        for index, above in enumerate(controls.ancestors(surface)):
            block = surface.structsurfel_bake.blocks[index]
            if block.control and not motion.blocks[index].is_pinned:
                parent = wanted[above[0]] if above else np.eye(4)
                controls.place(block, inverse(parent) @ wanted[index])
        motion.is_editing = True


class STRUCTSURFEL_OT_update_muscle(_MuscleCommand):
    bl_idname = "structsurfel.update_muscle"
    bl_label = "Update Muscle"
    bl_description = "Replace this muscle's pose with that of the controls. Its keys stay"

    def run(self, context: Context, surface: Object) -> None:
        motion = surface.structsurfel_motion
        _take_pose(surface, motion.muscles[motion.active_muscle], _required_pose(context, surface))


class STRUCTSURFEL_OT_remove_muscle(_MuscleCommand):
    bl_idname = "structsurfel.remove_muscle"
    bl_label = "Remove Muscle"
    bl_description = "Remove this muscle with its keys"

    def run(self, context: Context, surface: Object) -> None:
        motion = surface.structsurfel_motion
        gone = motion.active_muscle
        motion.muscles.remove(gone)
        motion.active_muscle = max(min(gone, len(motion.muscles) - 1), 0)
        for index in reversed(range(len(motion.recordings))):
            if _SLIDER.match(motion.recordings[index].path):
                motion.recordings.remove(index)
        if animation := surface.animation_data:
            strips = [strip for track in animation.nla_tracks for strip in track.strips]
            for user in (animation, *strips):
                # A linked duplicate still has the muscle, and so has a second strip of one action.
                if user.action and user.action.users - user.action.use_fake_user > 1:
                    user.action = user.action.copy()
                _renumber(fcurves.of_action(user.action, user), gone)
            _renumber(animation.drivers, gone)
        surface.update_tag()


def _renumber(keyed: Any, gone: int) -> None:
    """Renumbers the curves after a muscle is removed, since their data paths hold its index."""
    for curve in list(keyed):
        if found := _SLIDER.fullmatch(curve.data_path):
            if int(found[1]) == gone:
                keyed.remove(curve)
            elif int(found[1]) > gone:
                curve.data_path = f"structsurfel_motion.muscles[{int(found[1]) - 1}]{found[2]}"


register, unregister = registry.of(
    STRUCTSURFEL_OT_add_muscle,
    STRUCTSURFEL_OT_edit_muscle,
    STRUCTSURFEL_OT_update_muscle,
    STRUCTSURFEL_OT_remove_muscle,
)
