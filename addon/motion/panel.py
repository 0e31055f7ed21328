# SPDX-License-Identifier: GPL-3.0-or-later
"""The Animate section."""

from typing import Any

import bpy
from bpy.types import Context, Panel, UILayout, UIList

from ..baked import active_surface
from ..widgets import Section


class STRUCTSURFEL_UL_controls(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: Any,
        block: Any,
        icon: int,
        active_data: Any,
        active_property: str,
    ) -> None:
        row = layout.row()
        row.template_node_socket(color=(*block.color, 1))
        row.label(text=block.label, icon="NONE" if block.control else "ERROR", translate=False)


class STRUCTSURFEL_PT_animate(Section, Panel):
    bl_label = "Animate"
    bl_order = 3

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_surface(context) is not None

    def draw(self, context: Context) -> None:
        if surface := active_surface(context):
            bake = surface.structsurfel_bake
            rows = min(len(bake.blocks), 8)
            self.layout.template_list(
                "STRUCTSURFEL_UL_controls", "", bake, "blocks", bake, "active_block", rows=rows
            )


register, unregister = bpy.utils.register_classes_factory(
    (STRUCTSURFEL_UL_controls, STRUCTSURFEL_PT_animate)
)
