# SPDX-License-Identifier: GPL-3.0-or-later
"""The Paint section of a capture, which takes the place of a mesh's."""

from bpy.types import Context, Object, Panel, UILayout

from ..base import axes, problems, registry
from ..paint import point_labels, toolbar
from ..paint.panel import draw_block_list, draw_start
from ..paint.state import DELETE, SOFT
from ..sources import columns
from ..sources.captures import is_capture
from ..surfaces.baked import active_surface
from ..ui.widgets import SourceSection, eye, paragraph
from . import posed, tools

_TOOLS = ("Brush", "Box", "Lasso", "Flood")


class STRUCTSURFEL_PT_capture(SourceSection, Panel):
    bl_label = "Paint"
    bl_order = 1

    @classmethod
    def is_shown(cls, source: Object) -> bool:
        return is_capture(source)

    def draw_for(self, context: Context, layout: UILayout, source: Object) -> None:
        state = source.structsurfel_paint
        layout.enabled = not source.library
        is_posed = posed.surface(context) is not None
        is_painting = is_posed or toolbar.is_painting(context)
        draw_start(context, layout, source, is_painting=is_painting)
        if is_posed:
            layout.prop(state, "auto_bake")
        elif active_surface(context):
            layout.operator("structsurfel.paint_pose", icon="POSE_HLT")
        if is_painting and context.mode != "OBJECT":
            layout.operator("structsurfel.paint_pose", text="Go On Painting", icon="POSE_HLT")
        elif is_painting:
            row = layout.row(align=True)
            for name, text in zip(toolbar.TOOLS, _TOOLS, strict=True):
                is_on = toolbar.current(context) == name
                row.operator("wm.tool_set_by_id", text=text, depress=is_on).name = name
            tools.draw_settings(context, layout)
        else:
            if active_surface(context) is None:
                layout.prop(state, "up_axis")
            if columns.plain(source.data):
                layout.menu("STRUCTSURFEL_MT_columns")
        if state.blocks or is_painting:
            draw_block_list(layout, state)
        if is_painting:
            row = layout.row(align=True)
            row.operator("structsurfel.paint_soft", depress=state.active_block == SOFT)
            row.operator("structsurfel.paint_delete", depress=state.active_block == DELETE)
            layout.operator("structsurfel.fill_rest")
        if len(state.blocks) > 1:
            _draw_gaps(context, layout, source)
        if problem := problems.current.get(source.session_uid):
            paragraph(context, layout, problem, "ERROR")
        if (survey := axes.survey_of(source)).any():
            in_file = survey @ axes.to_blender(axes.up_of(source) or "Z")
            place = ", ".join(f"{value:.12g}" for value in in_file)
            paragraph(context, layout, f"The world's origin is the survey's {place}", "WORLD")


def _draw_gaps(context: Context, layout: UILayout, source: Object) -> None:
    state, row = source.structsurfel_paint, layout.row(align=True)
    row.prop(state, "gap")
    if not (surface := active_surface(context)) or surface.structsurfel_bake.show_source:
        eye(row, state, "show_gaps")
    column = layout.column(align=True)
    if 0 <= state.active_block < len(state.blocks):
        column.menu("STRUCTSURFEL_MT_apart")
    for first, second in point_labels.pairs(source):
        row = column.row(align=True)
        text = f"{state.blocks[first].label}, {state.blocks[second].label}"
        row.label(text=text, icon="UNLINKED", translate=False)
        entry = row.operator("structsurfel.set_apart", text="", icon="X", emboss=False)
        entry.first, entry.second, entry.apart = first, second, False


register, unregister = registry.of(STRUCTSURFEL_PT_capture)
