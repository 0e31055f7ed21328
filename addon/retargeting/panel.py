# SPDX-License-Identifier: GPL-3.0-or-later
"""The Motion section of the sidebar."""

from bpy.types import Context, Menu, Object, Panel, UILayout

from ..base import registry
from ..ui.widgets import SourceSection, large_row
from . import bodies, ik_controls, keying, motion_sources
from .operators import SOURCES

_ADD = "structsurfel.add_motion"


class STRUCTSURFEL_MT_motions(Menu):
    bl_label = "Add Motion"
    bl_description = "Fit a motion to the armature of a biped or a quadruped, as a new action"

    def draw(self, context: Context) -> None:
        layout, own = self.layout, bodies.active_armature(context)
        layout.operator_context = "INVOKE_DEFAULT"
        for source, label, _ in SOURCES[:3]:
            layout.operator(_ADD, text=label).source = source
        layout.separator()
        layout.operator(_ADD, text="From File...", icon="FILEBROWSER").source = "FILE"
        for thing in context.scene.objects:
            if thing != own and motion_sources.has_action(thing):
                entry = layout.operator(
                    _ADD, text=thing.name, icon="ARMATURE_DATA", translate=False
                )
                entry.source, entry.armature = "ARMATURE", thing.name


class STRUCTSURFEL_PT_motion(SourceSection, Panel):
    bl_label = "Motion"
    bl_order = 0
    subject = staticmethod(bodies.active_armature)

    def draw_for(self, context: Context, layout: UILayout, armature: Object) -> None:
        large_row(layout).menu("STRUCTSURFEL_MT_motions", icon="ACTION")
        if ik_controls.has_controls(armature):
            layout.operator("structsurfel.remove_ik_controls", icon="X")
        else:
            layout.operator("structsurfel.add_ik_controls", icon="CON_KINEMATIC")
        bone, matching = context.active_pose_bone, armature.data.get(keying.MATCHING)
        if bone and bone.id_data == armature and bodies.IS_CONTROL not in bone.bone:
            found = matching.get(bone.name, keying.NO_JOINT) if matching else "Automatic"
            layout.prop(bone, "structsurfel_follows", placeholder=found)


register, unregister = registry.of(STRUCTSURFEL_MT_motions, STRUCTSURFEL_PT_motion)
