# SPDX-License-Identifier: GPL-3.0-or-later
"""The Rig section of the sidebar."""

import bpy
from bpy.types import Context, Object, Panel, UILayout

from ..base import bones, registry
from ..sources import closures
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
        armature, state = bones.armature_of(source), source.structsurfel_rig
        is_ours = not armature or auto_rig.own_armature(source)
        if is_capture(source):
            row = layout.row(align=True)
            row.operator("structsurfel.isolate")
            row.operator("structsurfel.pick_subject", text="", icon="EYEDROPPER")
            row = layout.row()
            row.prop(state, "keep_rest")
            row.prop(state, "level")
            row = layout.row()
            row.enabled = closures.has_surroundings(source.data) and not source.hide_viewport
            row.prop(source.structsurfel_paint, "show_surroundings")
        if is_ours:
            _draw_auto_rig(layout, source)
        if not is_capture(source) and (not is_ours or skins.weighted_bones(source)):
            large_row(layout).operator("structsurfel.bake_skin", icon="MOD_ARMATURE")
            if reason := skins.obstacle(source):
                paragraph(context, layout, reason, "INFO")
        if armature:
            layout.operator("structsurfel.blocks_from_bones", icon="BONE_DATA")
        elif any(each.users for each in bpy.data.armatures):
            layout.menu("STRUCTSURFEL_MT_bones", icon="BONE_DATA")
        row = layout.row(align=True)
        row.operator("structsurfel.make_proxy", icon="MESH_ICOSPHERE")
        if not is_capture(source):
            row.operator("structsurfel.bake_follow", icon="MOD_MESHDEFORM")
        for warning in state.warnings.splitlines() if armature else ():
            paragraph(context, layout, warning, "ERROR")


def _draw_auto_rig(layout: UILayout, source: Object) -> None:
    state, row = source.structsurfel_rig, large_row(layout)
    row.operator("structsurfel.auto_rig", icon="OUTLINER_OB_ARMATURE")
    eye(row, state, "show_marks")
    layout.prop(state, "kind")
    row = layout.row(align=True)
    row.operator("structsurfel.pick_extremity", text="Pick Head", icon="EYEDROPPER").kind = "HEAD"
    has_picks = any(mark.name not in ("HEAD", "END") for mark in state.marks)
    row = row.row(align=True)
    row.enabled = has_picks or any(mark.is_given for mark in state.joint_marks)
    row.operator("structsurfel.auto_rig", text="", icon="LOOP_BACK").reset = True
    row, ends = layout.row(align=True), sum(mark.name == "END" for mark in state.marks)
    row.label(text=f"Extremities: {ends}" if ends else "Extremities")
    for kind in ("ADD", "REMOVE"):
        button = row.row(align=True)
        button.enabled = kind == "ADD" or ends > 0
        button.operator("structsurfel.pick_extremity", text="", icon=kind).kind = kind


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
