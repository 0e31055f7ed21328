# SPDX-License-Identifier: GPL-3.0-or-later
"""The mass-spring's part of the Animate section."""

from typing import Any

from bpy.types import Context, Object, Panel, UILayout, UIList

from ..base import registry
from ..ui.widgets import SurfaceSection, paragraph
from . import fcurves, recording, spring_inputs, spring_settings
from .driver_base import MOST_ROWS, block_list

_MOST_WINDS = 3


def draw_overview(context: Context, layout: UILayout, surface: Object) -> None:
    motion = surface.structsurfel_motion
    row = layout.row(align=True)
    for name, label, _ in spring_settings.PRESET_ITEMS:
        is_on = spring_settings.matches_preset(motion.springs, name)
        row.operator("structsurfel.spring_preset", text=label, depress=is_on).preset = name
    winds = spring_inputs.winds(context.view_layer)
    if not winds and motion.springs.wind:
        layout.operator("structsurfel.add_wind", icon="FORCE_WIND")
    for wind in winds[:_MOST_WINDS] if motion.springs.wind else ():
        layout.prop(wind.field, "strength", text=wind.name, translate=False)
    _draw_unfollowed(context, layout, surface)

    box = layout.box() if motion.is_editing else layout
    box.prop(motion, "is_editing", toggle=True, icon="EDITMODE_HLT")
    if motion.is_editing:
        paragraph(
            context, box, "The simulation is paused. Pin some controls, or pose them for a muscle"
        )
        row = box.row(align=True)
        row.operator("structsurfel.pin", icon="PINNED")
        row.operator("structsurfel.pin", text="Unpin", icon="UNPINNED").is_pinned = False


def _draw_unfollowed(context: Context, layout: UILayout, surface: Object) -> None:
    scene, springs = context.scene, surface.structsurfel_motion.springs
    if not spring_inputs.pinned_blocks(surface) and springs.gravity and not springs.use_floor:
        paragraph(context, layout, "Nothing is pinned, so the model falls", "INFO")
    if any(curve.data_path in ("gravity", "use_gravity") for curve in fcurves.keyed(scene)):
        paragraph(context, layout, "Keyed gravity stays as it is at the start frame", "INFO")
    if not (inputs := recording.indirect_inputs(context, surface)):
        return
    box = layout.box()
    if lost := next((each for each in inputs if each.recording is None), None):
        text = f'"{lost.owner.name}" has {lost.cause}, which must be recorded to be followed'
        paragraph(context, box, text, "ERROR")
    elif stale := next((each for each in inputs if recording.is_stale(context, each)), None):
        paragraph(context, box, f'"{stale.owner.name}" differs from its recording here', "ERROR")
    else:
        paragraph(context, box, f'Following a recording of "{inputs[0].owner.name}"', "CHECKMARK")
    box.operator("structsurfel.record_motion", icon="REC")


class _SpringPanel(SurfaceSection, Panel):
    bl_parent_id = "STRUCTSURFEL_PT_animate"

    @classmethod
    def is_shown(cls, surface: Object) -> bool:
        is_chosen = surface.structsurfel_motion.driver == "MASS_SPRING"
        return is_chosen and not surface.structsurfel_bake.frozen


class STRUCTSURFEL_UL_muscles(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        motion: Any,
        muscle: Any,
        icon: int,
        active_data: Any,
        active_property: str,
    ) -> None:
        row = layout.split(factor=0.45)
        row.prop(muscle, "name", text="", emboss=False)
        row.prop(muscle, "value", text="")


class STRUCTSURFEL_PT_muscles(_SpringPanel):
    bl_label = "Muscles"

    def draw_for(self, context: Context, layout: UILayout, surface: Object) -> None:
        motion = surface.structsurfel_motion
        is_there = 0 <= motion.active_muscle < len(motion.muscles)
        if motion.is_editing or not motion.muscles:
            column = layout.column(align=True)
            column.operator("structsurfel.add_muscle", icon="ADD")
            if is_there:
                text = f'Update "{motion.muscles[motion.active_muscle].name}"'
                column.operator("structsurfel.update_muscle", text=text, icon="FILE_REFRESH")
        if not motion.muscles:
            return
        row, rows = layout.row(), min(max(len(motion.muscles), 3), MOST_ROWS)
        row.template_list(
            "STRUCTSURFEL_UL_muscles", "", motion, "muscles", motion, "active_muscle", rows=rows
        )
        column = row.column(align=True)
        for verb, icon in (("add", "ADD"), ("remove", "REMOVE"), ("edit", "GREASEPENCIL")):
            column.operator(f"structsurfel.{verb}_muscle", text="", icon=icon)
        if is_there:
            layout.prop(motion.muscles[motion.active_muscle], "strength")


class STRUCTSURFEL_PT_pins(_SpringPanel):
    bl_label = "Pins"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_for(self, context: Context, layout: UILayout, surface: Object) -> None:
        block_list(layout, surface, selects=surface.structsurfel_motion.is_editing)


class STRUCTSURFEL_PT_springs(_SpringPanel):
    bl_label = "Springs"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_for(self, context: Context, layout: UILayout, surface: Object) -> None:
        springs = surface.structsurfel_motion.springs
        layout.use_property_split, layout.use_property_decorate = True, False
        for names in (
            ("stiffness", "shear", "bending", "anchor", "damping"),
            ("gravity", "wind", "gusts"),
            ("frame_start", "preroll"),
            ("use_floor", "floor_height", "friction") if springs.use_floor else ("use_floor",),
        ):
            column = layout.column(align=True)
            for name in names:
                column.prop(springs, name)


register, unregister = registry.of(
    STRUCTSURFEL_UL_muscles, STRUCTSURFEL_PT_muscles, STRUCTSURFEL_PT_pins, STRUCTSURFEL_PT_springs
)
