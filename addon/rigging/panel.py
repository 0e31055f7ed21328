# SPDX-License-Identifier: GPL-3.0-or-later
"""The Rig section of the sidebar."""

from bpy.types import Context, Object, Panel, UILayout

from ..base import bones, registry
from ..sources.captures import can_become_capture, is_capture
from ..ui.widgets import SourceSection, eye, large_row, paragraph
from . import armatures, auto_rig, cage_bones, cages, skins


class STRUCTSURFEL_PT_rig(SourceSection, Panel):
    bl_label = "Rig"
    bl_order = 0

    @classmethod
    def is_shown(cls, source: Object) -> bool:
        return not can_become_capture(source)

    def draw_for(self, context: Context, layout: UILayout, source: Object) -> None:
        if armatures.made_by(armatures.CAGE, source):
            return
        can_be_skinned = not is_capture(source)
        is_ours = not bones.armature_of(source) or auto_rig.own_armature(source)
        if is_ours:
            _draw_auto_rig(layout, source)
        elif not can_be_skinned:
            paragraph(context, layout, "The capture has an armature", "OUTLINER_OB_ARMATURE")
        if can_be_skinned and (not is_ours or skins.weighted_bones(source)):
            large_row(layout).operator("structsurfel.bake_skin", icon="MOD_ARMATURE")
            if reason := skins.obstacle(source):
                paragraph(context, layout, reason, "INFO")


def _draw_auto_rig(layout: UILayout, source: Object) -> None:
    state, row = source.structsurfel_rig, large_row(layout)
    row.operator("structsurfel.auto_rig", icon="OUTLINER_OB_ARMATURE")
    if state.marks:
        eye(row, state, "show_marks")
    row = layout.row(align=True)
    row.operator("structsurfel.pick_extremity", text="Pick Head", icon="EYEDROPPER").kind = "HEAD"
    row, ends = layout.row(align=True), sum(mark.name == "END" for mark in state.marks)
    row.label(text=f"Extremities: {ends}" if ends else "Extremities")
    for kind in ("ADD", "REMOVE") if ends else ("ADD",):
        row.operator("structsurfel.pick_extremity", text="", icon=kind).kind = kind
    if any(mark.name not in ("HEAD", "END") for mark in state.marks):
        row.operator("structsurfel.auto_rig", text="", icon="LOOP_BACK").reset = True


class STRUCTSURFEL_PT_cage(SourceSection, Panel):
    bl_label = "Cage"
    bl_parent_id = "STRUCTSURFEL_PT_rig"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_for(self, context: Context, layout: UILayout, source: Object) -> None:
        state, cage = source.structsurfel_rig, cages.cage_of(source)
        own = "A low-polygon mesh" if is_capture(source) else "This mesh itself"
        layout.prop(state, "cage", text="", placeholder=own)
        column = layout.column(align=True)
        column.prop(state, "scheme", text="")
        column.prop(state, "rounds")
        large_row(layout).operator("structsurfel.bake_cage", icon="MOD_SUBSURF")
        if reason := cages.obstacle(source):
            paragraph(context, layout, reason, "INFO")
        elif cages.armature_of(source):
            _draw_groups(context, layout, source, cage)


def _draw_groups(context: Context, layout: UILayout, source: Object, cage: Object) -> None:
    groups = cage.vertex_groups
    layout.template_list(
        "MESH_UL_vgroups", "", cage, "vertex_groups", groups, "active_index", rows=3
    )
    if (posed := cage_bones.active_bone(source)) is None:
        paragraph(context, layout, "This group gets its bone with the next bake", "INFO")
        return
    is_quaternion = posed.rotation_mode == "QUATERNION"
    layout.column().prop(
        posed, "rotation_quaternion" if is_quaternion else "rotation_euler", text=""
    )
    text = f"Parent: {posed.parent.name}" if posed.parent else "No Parent"
    layout.menu("STRUCTSURFEL_MT_group_parents", text=text, translate=False)
    layout.operator("structsurfel.pivot_to_cursor", icon="PIVOT_CURSOR")


register, unregister = registry.of(STRUCTSURFEL_PT_rig, STRUCTSURFEL_PT_cage)
