# SPDX-License-Identifier: GPL-3.0-or-later
"""Bakes any driver to keys on the controls, and takes those keys off again.

A control that had keys, constraints or a parent is kept as a copy in no scene, to come back later.
"""

from typing import Any

import bpy
import numpy as np
from bpy.props import IntProperty
from bpy.types import Context, Event, Object
from mathutils import Euler, Matrix

import structsurfel as ss
from structsurfel._host import Doubles

from ..base import registry
from ..surfaces import hidden_objects, storage
from ..ui.commands import SurfaceCommand
from . import controls, drivers, fcurves, parenting, recording

_SCALE_TOLERANCE = 1e-4


class STRUCTSURFEL_OT_bake_keyframes(SurfaceCommand):
    bl_idname = "structsurfel.bake_keyframes"
    bl_label = "Bake to Keyframes"
    bl_description = (
        "Key the controls on every frame to move as the blocks do now, and make them the driver. "
        "Pins keep their keys, and Remove Baked Keys brings back those of other controls"
    )

    frame_start: IntProperty(
        name="Start Frame",
        description="The first frame to key. By default, the scene's",
        options={"SKIP_SAVE"},
    )
    frame_end: IntProperty(
        name="End Frame",
        description="The last frame to key. By default, the scene's",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        motion = surface.structsurfel_motion
        if motion.keyframed_driver:
            return "The controls have baked keys already; press Remove Baked Keys first"
        if motion.driver == "CONTROLS":
            return "The controls are the driver already; choose another one to bake"
        if not all(block.control for block in surface.structsurfel_bake.blocks):
            return "A control was deleted; press Bake to get it back"
        return None

    def invoke(self, context: Context, _: Event) -> Any:
        self.frames(context)
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Context, surface: Object) -> None:
        frames = self.frames(context)
        if not frames:
            raise ss.InputError("the end frame is before the start frame")
        motion, model = surface.structsurfel_motion, storage.model_of(surface)
        drivers.of(surface).prepare_keying(context, surface, frames[-1])
        parenting.release(surface)
        with recording.stepping(context, frames) as steps:
            list(drivers.simulate(surface, frames[0] - 1))
            poses = np.array([drivers.transforms(surface, model, each) for each in steps])

        for index in _to_key(surface):
            block, own = surface.structsurfel_bake.blocks[index], motion.blocks[index]
            if _is_in_use(block.control, surface):
                own.earlier = block.control.copy()
                own.earlier.name, own.earlier.hide_viewport = f".{block.control.name}", True
            _reset_control(block, surface)
            key(block, frames, poses[:, index])
            own.is_keyframed = True
        motion.keyframed_driver, motion.driver = motion.driver, "CONTROLS"
        context.scene.frame_set(context.scene.frame_current)
        if kept := sum(block.earlier is not None for block in motion.blocks):
            self.report(
                {"WARNING"},
                f"The earlier animation of {kept} of the controls is set aside; "
                "Remove Baked Keys brings it back",
            )


class STRUCTSURFEL_OT_remove_keyframes(SurfaceCommand):
    bl_idname = "structsurfel.remove_keyframes"
    bl_label = "Remove Baked Keys"
    bl_description = (
        "Take off the keys of Bake to Keyframes, with any changes to them, and bring back "
        "the driver and the controls as they were"
    )

    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        return None if surface.structsurfel_motion.keyframed_driver else "There are no baked keys"

    def run(self, context: Context, surface: Object) -> None:
        motion = surface.structsurfel_motion
        for block, own in zip(surface.structsurfel_bake.blocks, motion.blocks, strict=True):
            if own.is_keyframed and block.control:
                animation = block.control.animation_data
                action = animation and animation.action
                _reset_control(block, surface)
                hidden_objects.discard([action])
                if own.earlier:
                    _restore_control(block, own.earlier, surface)
            own.is_keyframed, own.earlier = False, None
        driver, motion.keyframed_driver = motion.keyframed_driver, ""
        motion.driver = driver if motion.driver == "CONTROLS" else motion.driver
        context.scene.frame_set(context.scene.frame_current)


def _to_key(surface: Object) -> list[int]:
    """The blocks to key: all but the pins whose ancestors are pins too."""
    is_pin = list(map(drivers.of(surface).is_pin, surface.structsurfel_motion.blocks))
    chains = enumerate(controls.ancestors(surface))
    return [index for index, above in chains if not all(is_pin[at] for at in [index, *above])]


def _is_in_use(control: Object, surface: Object) -> bool:
    is_posed = control.matrix_basis != Matrix.Translation(control.delta_location)
    return bool(
        control.animation_data or control.constraints or control.parent != surface or is_posed
    )


def _reset_control(block: Any, surface: Object) -> None:
    control = block.control
    control.animation_data_clear()
    control.constraints.clear()
    control.parent_type, control.rotation_mode = "OBJECT", "XYZ"
    parenting.reparent(control, surface, Matrix.Translation(-surface.delta_location))
    control.location = control.rotation_euler = control.delta_rotation_euler = (0, 0, 0)
    control.scale = control.delta_scale = (1, 1, 1)


def key(block: Any, frames: range | Doubles, transforms: Doubles) -> None:
    rows, angles = [], Euler()
    for transform in transforms:
        location, turn, scale = controls.about_pivot(block, transform).decompose()
        angles = turn.to_euler("XYZ", angles)
        rows.append((location, angles, scale))
    locations, rotations, scales = np.array(rows, np.float64).swapaxes(0, 1)
    fcurves.write(block.control, "location", frames, locations)
    fcurves.write(block.control, "rotation_euler", frames, rotations)
    if np.abs(scales - 1).max() > _SCALE_TOLERANCE:
        fcurves.write(block.control, "scale", frames, scales)


def _restore_control(block: Any, earlier: Object, surface: Object) -> None:
    control, name = block.control, block.control.name
    control.user_remap(earlier)
    bpy.data.objects.remove(control)
    earlier.name, earlier.delta_location = name, block.rest
    if earlier.parent == surface:
        earlier.matrix_parent_inverse = Matrix.Translation(-surface.delta_location)


register, unregister = registry.of(STRUCTSURFEL_OT_bake_keyframes, STRUCTSURFEL_OT_remove_keyframes)
