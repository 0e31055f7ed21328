# SPDX-License-Identifier: GPL-3.0-or-later
"""The Animate section."""

import re
from typing import Any

import bpy
from bpy.types import Context, Object, Panel, UILayout, UIList

from ..base import problems, registry
from ..ui.widgets import SurfaceSection, paragraph
from . import drivers, shapes
from .driver_base import MOST_ROWS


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
        surface, layout = bake.id_data, layout.row()
        layout.template_node_socket(color=(*block.color, 1))
        layout.label(text=block.label, icon="NONE" if block.control else "ERROR", translate=False)
        drivers.of(surface).draw_block(layout, block, surface.structsurfel_motion.blocks[index])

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


class STRUCTSURFEL_PT_animate(SurfaceSection, Panel):
    bl_label = "Animate"
    bl_order = 3

    def draw_for(self, context: Context, layout: UILayout, surface: Object) -> None:
        motion = surface.structsurfel_motion
        layout.enabled = not surface.structsurfel_bake.frozen
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.prop(motion, "driver", expand=True)
        if problem := problem_of(context, surface):
            box = layout.box()
            box.alert = True
            paragraph(context, box, problem, "ERROR")
        drivers.of(surface).draw(context, layout, surface)
        if motion.keyframed_driver:
            layout.operator("structsurfel.remove_keyframes", icon="KEY_DEHLT")
        elif motion.driver != "CONTROLS":
            layout.operator("structsurfel.bake_keyframes", icon="KEY_HLT")


class STRUCTSURFEL_UL_shapes(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        motion: Any,
        slider: Any,
        icon: int,
        active_data: Any,
        active_property: str,
    ) -> None:
        own = shapes.slider_of(motion.id_data, slider)
        layout.prop(own, "value", text=slider.name, slider=True, translate=False)


class STRUCTSURFEL_PT_shapes(SurfaceSection, Panel):
    bl_label = "Shapes"
    bl_parent_id = "STRUCTSURFEL_PT_animate"

    @classmethod
    def is_shown(cls, surface: Object) -> bool:
        return bool(surface.structsurfel_motion.shapes)

    def draw_for(self, _: Context, layout: UILayout, surface: Object) -> None:
        motion, layout.enabled = surface.structsurfel_motion, not surface.structsurfel_bake.frozen
        rows = min(len(motion.shapes), MOST_ROWS)
        layout.template_list(
            "STRUCTSURFEL_UL_shapes", "", motion, "shapes", motion, "active_shape", rows=rows
        )


register, unregister = registry.of(
    STRUCTSURFEL_UL_controls,
    STRUCTSURFEL_UL_shapes,
    STRUCTSURFEL_PT_animate,
    STRUCTSURFEL_PT_shapes,
)
