# SPDX-License-Identifier: GPL-3.0-or-later
"""The Animate section."""

import re
from typing import Any

import bpy
from bpy.types import Context, Object, Panel, UILayout, UIList

from ..base import problems, registry
from ..sources.captures import is_capture
from ..surfaces.baked import active_surface, armature_of
from ..ui.widgets import Section, paragraph
from . import deforming, spring_panels


class STRUCTSURFEL_UL_controls(UIList):
    """The bake's blocks, with what the driver has for each."""

    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        bake: Any,
        block: Any,
        icon: int,
        active_data: Any,
        active_property: str,
        index: int,
    ) -> None:
        motion = bake.id_data.structsurfel_motion
        own, layout = motion.blocks[index], layout.row()
        layout.template_node_socket(color=(*block.color, 1))
        layout.label(text=block.label, icon="NONE" if block.control else "ERROR", translate=False)
        # Blocks from vertex groups are named after their bones already.
        if motion.driver == "ARMATURE" and own.bone != block.label:
            layout.label(text=own.bone or "No bone", icon="BONE_DATA", translate=False)
        elif motion.driver == "MASS_SPRING":
            pin = "PINNED" if own.is_pinned else "UNPINNED"
            layout.prop(own, "is_pinned", text="", icon=pin, emboss=False)

    def filter_items(self, _: Context, bake: Any, name: str) -> tuple[list[int], list[int]]:
        helper, blocks = bpy.types.UI_UL_list, getattr(bake, name)
        shown = helper.filter_items_by_name(
            self.filter_name, self.bitflag_filter_item, blocks, "label"
        )
        # The model's order is that of the colours, which means nothing to the artist.
        order = helper.sort_items_helper(
            list(enumerate(block.label for block in blocks)), lambda pair: _natural(pair[1])
        )
        return shown, order


def problem_of(context: Context, surface: Object) -> str:
    if problem := problems.current.get(surface.session_uid):
        return problem
    if any(each.type != "NODES" for each in surface.modifiers):
        return "Modifiers on surfels miss the blocks; put them on the source mesh, and bake again"
    present = set(context.scene.objects)
    for block in surface.structsurfel_bake.blocks:
        if block.control not in present and not (block.control and block.control.hide_viewport):
            return f'The control of "{block.label}" is deleted; bake again to get it back'
    return ""


def _natural(label: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), label.casefold())


class STRUCTSURFEL_PT_animate(Section, Panel):
    bl_label = "Animate"
    bl_order = 3

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_surface(context) is not None

    def draw(self, context: Context) -> None:
        if (surface := active_surface(context)) is None:
            return
        layout, motion = self.layout, surface.structsurfel_motion
        if surface.structsurfel_bake.frozen:
            paragraph(context, layout, "The model is frozen; unfreeze it to animate", "FREEZE")
            return
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.prop(motion, "driver", expand=True)
        if problem := problem_of(context, surface):
            box = layout.box()
            box.alert = True
            paragraph(context, box, problem, "ERROR")
        _DRAW[motion.driver](context, layout, surface)
        if motion.keyframed_driver:
            layout.operator("structsurfel.remove_keyframes", icon="KEY_DEHLT")
        elif motion.driver != "CONTROLS":
            layout.operator("structsurfel.bake_keyframes", icon="KEY_HLT")


def _draw_controls(context: Context, layout: UILayout, surface: Object) -> None:
    spring_panels.block_list(layout, surface, selects=True)
    if not surface.structsurfel_motion.keyframed_driver:
        paragraph(context, layout, "Move or turn a control, and press I to key it")


def _draw_armature(context: Context, layout: UILayout, surface: Object) -> None:
    if armature := armature_of(surface):
        layout.label(text=armature.name, icon="OUTLINER_OB_ARMATURE", translate=False)
        spring_panels.block_list(layout, surface, selects=False)
        motion = surface.structsurfel_motion
        if 0 <= motion.active_block < len(motion.blocks):
            layout.prop_search(motion.blocks[motion.active_block], "bone", armature.data, "bones")
        names = {block.bone for block in motion.blocks} - {""}
        if missing := sorted(name for name in names if name not in armature.data.bones):
            paragraph(context, layout, f'There is no bone "{missing[0]}"; press Bind', "ERROR")
        elif not names:
            paragraph(
                context, layout, "No block has a bone; paint weights, and press Bind", "ERROR"
            )
    elif is_capture(surface.structsurfel_bake.source):
        layout.menu("STRUCTSURFEL_MT_armatures", icon="OUTLINER_OB_ARMATURE")
        return
    row = layout.row(align=True)
    row.operator("structsurfel.bind")
    if any(block.is_bone_chosen for block in surface.structsurfel_motion.blocks):
        row.operator("structsurfel.bind", text="Reset Bones").reset_bones = True


def _draw_mesh(context: Context, layout: UILayout, surface: Object) -> None:
    motion = surface.structsurfel_motion
    layout.prop(motion, "mesh", text="", placeholder="The source mesh")
    row = layout.row(align=True)
    row.prop(motion, "rest_frame")
    row.operator("structsurfel.bind")
    if motion.rest_frame != motion.baked_frame:
        paragraph(context, layout, "Press Bake to take the new rest frame", "INFO")
    if doubt := deforming.doubt(context, surface):
        paragraph(context, layout, doubt, "INFO")


_DRAW = {
    "CONTROLS": _draw_controls,
    "ARMATURE": _draw_armature,
    "MESH": _draw_mesh,
    "MASS_SPRING": spring_panels.draw_overview,
}

register, unregister = registry.of(STRUCTSURFEL_UL_controls, STRUCTSURFEL_PT_animate)
