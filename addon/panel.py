# SPDX-License-Identifier: GPL-3.0-or-later
"""The Structsurfel tab of the 3D viewport's sidebar."""

import textwrap
from typing import Any

import bpy
from bpy.types import Context, Panel, UILayout, UIList

from .playback import problems
from .settings import active_source

_LETTER_WIDTH = 6.5
_MARGIN = 75
_MOST_WARNINGS = 5


def _paragraph(context: Context, layout: UILayout, text: str, icon: str) -> None:
    """Blender's labels do not wrap."""
    room = context.region.width / context.preferences.system.ui_scale - _MARGIN
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(int(room / _LETTER_WIDTH), 12))):
        column.label(text=line, icon="BLANK1" if number else icon)


class STRUCTSURFEL_UL_blocks(UIList):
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
        if block.control:
            row.prop(block.control, "name", text="", emboss=False)
        else:
            row.label(text=block.name, icon="ERROR")


class STRUCTSURFEL_PT_main(Panel):
    bl_label = "Structsurfel"
    bl_category = "Structsurfel"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, context: Context) -> None:
        layout, source = self.layout, active_source(context)
        if source is None:
            _paragraph(context, layout, "Select a mesh object", "INFO")
            return
        settings = source.structsurfel
        layout.label(text=source.name, icon="MESH_DATA", translate=False)
        for name, label in (("hardness", "Hardness Map"), ("softness", "Softness Map (Optional)")):
            column = layout.column(align=True)
            column.label(text=label)
            row = column.row(align=True)
            if getattr(settings, name) is None:
                row.operator("structsurfel.new_map", text="New", icon="ADD").kind = name
            row.template_ID(settings, name, open="image.open")
        layout.prop(settings, "count")
        row = layout.row(align=True)
        row.scale_y = 1.4
        row.operator("structsurfel.bake")
        row.operator("structsurfel.clear")
        if settings.stored is None:
            return

        if problem := problems.get(source.session_uid):
            box = layout.box()
            box.alert = True
            _paragraph(context, box, problem, "ERROR")
        column = layout.column(align=True)
        for line in settings.summary.splitlines():
            column.label(text=line)
        for warning in settings.warnings.splitlines()[:_MOST_WARNINGS]:
            _paragraph(context, layout, warning, "ERROR")
        layout.prop(settings, "show_source")
        rows = min(len(settings.blocks), 8)
        layout.template_list(
            "STRUCTSURFEL_UL_blocks", "", settings, "blocks", settings, "active_block", rows=rows
        )


register, unregister = bpy.utils.register_classes_factory(
    (STRUCTSURFEL_UL_blocks, STRUCTSURFEL_PT_main)
)
