# SPDX-License-Identifier: GPL-3.0-or-later
"""Bind, and what sets the mass-spring up: presets, pins, wind and recordings."""

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context, Object
from mathutils import Vector

from structsurfel._host import flying_direction

from ..base import registry
from ..base.matrices import doubles, inverse, transformed
from ..surfaces import storage
from ..ui.commands import SurfaceCommand
from . import drivers, recording, spring_inputs, spring_settings

_BREEZE = 4.5
"""The speed at which a flag that is one unit long flies well. It grows with the length's root."""


class SpringCommand(SurfaceCommand):
    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        is_chosen = surface.structsurfel_motion.driver == "MASS_SPRING"
        return None if is_chosen else "Choose the Mass-Spring driver first"


class STRUCTSURFEL_OT_bind(SurfaceCommand):
    bl_idname = "structsurfel.bind"
    bl_label = "Bind"
    bl_description = (
        "Tie the blocks to their bones or their mesh again, after a change to its weights, "
        "vertices or modifiers"
    )

    reset_bones: BoolProperty(
        name="Reset Bones",
        description="Also replace the bones that were set by hand",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        is_bound = drivers.of(surface).has_binding
        return None if is_bound else "Choose the Armature or the Mesh driver first"

    def run(self, context: Context, surface: Object) -> None:
        for block in surface.structsurfel_motion.blocks if self.reset_bones else ():
            block.is_bone_chosen = False
        drivers.bind(context, surface)


class STRUCTSURFEL_OT_spring_preset(SpringCommand):
    bl_idname = "structsurfel.spring_preset"
    bl_label = "Spring Preset"
    bl_description = "Set the springs up for a kind of thing"
    needs_object_mode = False

    preset: EnumProperty(
        name="Preset", description="The kind of thing", items=spring_settings.PRESET_ITEMS
    )

    @classmethod
    def description(cls, _: Context, properties: Any) -> str:
        return next(
            tip for name, _, tip in spring_settings.PRESET_ITEMS if name == properties.preset
        )

    def run(self, context: Context, surface: Object) -> None:
        spring_settings.use_preset(surface.structsurfel_motion.springs, self.preset)


class STRUCTSURFEL_OT_pin(SpringCommand):
    bl_idname = "structsurfel.pin"
    bl_label = "Pin"
    bl_description = "Pin or unpin the blocks of the selected controls"

    is_pinned: BoolProperty(
        name="Pinned",
        description="Whether to pin the blocks, or to free them",
        default=True,
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _: Context, properties: Any) -> str:
        if properties.is_pinned:
            return "Have the selected controls hold their blocks"
        return "Leave the selected controls' blocks to the simulation"

    @classmethod
    def obstacle(cls, context: Context, surface: Object) -> str | None:
        if reason := super().obstacle(context, surface):
            return reason
        has_any = bool(_selected(surface))
        return None if has_any else "Select some controls; Edit Pins and Muscles shows them all"

    def run(self, context: Context, surface: Object) -> None:
        for block in _selected(surface):
            block.is_pinned = self.is_pinned


def _selected(surface: Object) -> list[Any]:
    pairs = zip(surface.structsurfel_bake.blocks, surface.structsurfel_motion.blocks, strict=True)
    return [own for block, own in pairs if block.control and block.control.select_get()]


class STRUCTSURFEL_OT_add_wind(SpringCommand):
    bl_idname = "structsurfel.add_wind"
    bl_label = "Add Wind"
    bl_description = (
        "Add a Wind force field that blows away from the pins. Turn it to steer the wind; "
        "its strength is the air's speed"
    )

    def run(self, context: Context, surface: Object) -> None:
        model, world = storage.model_of(surface), doubles(surface.matrix_world)
        pins = spring_inputs.pinned_blocks(surface)
        along = Vector(world[:3, :3] @ flying_direction(model, pins, inverse(world)[:3, 2]))
        centers = transformed(world, model.blocks.centers)
        size = float(np.ptp(centers, axis=0).max()) or 1.0
        wind = add_wind(context, Vector(centers.mean(axis=0)) - size * along.normalized(), along)
        wind.field.strength, wind.empty_display_size = round(_BREEZE * size**0.5, 1), size / 8
        springs = surface.structsurfel_motion.springs
        springs.wind = springs.wind or 1


def add_wind(context: Context, location: Any, direction: Any) -> Object:
    """Adds a Wind force field, which only an operator can do, and restores the selection."""
    objects = context.view_layer.objects
    active, selected = objects.active, list(objects.selected)
    rotation = Vector(direction).to_track_quat("Z", "Y").to_euler()
    bpy.ops.object.effector_add(type="WIND", align="WORLD", location=location, rotation=rotation)
    wind, objects.active = objects.active, active
    wind.select_set(False)
    for thing in selected:
        thing.select_set(True)
    return wind


class STRUCTSURFEL_OT_record_motion(SpringCommand):
    bl_idname = "structsurfel.record_motion"
    bl_label = "Record Motion"
    bl_description = (
        "Step through the scene's frames and store the motion that comes from constraints, bones, "
        "drivers or the NLA, so that the simulation can follow it"
    )

    def run(self, context: Context, surface: Object) -> None:
        count = recording.record(context, surface, context.scene.frame_end)
        self.report({"INFO"}, f"Recorded {count:,} frames" if count else "Nothing needs recording")


register, unregister = registry.of(
    STRUCTSURFEL_OT_bind,
    STRUCTSURFEL_OT_spring_preset,
    STRUCTSURFEL_OT_pin,
    STRUCTSURFEL_OT_add_wind,
    STRUCTSURFEL_OT_record_motion,
)
