# SPDX-License-Identifier: GPL-3.0-or-later
"""The Paint section of the sidebar."""

from typing import Any

import bpy
from bpy.types import Context, Menu, Object, Panel, UILayout, UIList

from ..base import registry
from ..sources.captures import can_become_capture, is_capture
from ..surfaces.baked import active_source, active_surface
from ..ui.widgets import Section, SourceSection, eye, large_row, paragraph
from . import blocks, canvases, overlay
from .state import SOFT, color_of


class STRUCTSURFEL_UL_paint_blocks(UIList):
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
        row.template_node_socket(color=(*color_of(block.name), 1))
        row.prop(block, "label", text="", emboss=False)
        if block.size >= 0:
            size = row.row()
            size.alignment = "RIGHT"
            size.label(text=f"{'~' if block.is_estimate and block.size else ''}{block.size:,}")

    def filter_items(self, context: Context, data: Any, name: str) -> tuple[Any, Any]:
        """Filters and sorts by label, since a block's name is its colour."""
        items, helper = getattr(data, name), bpy.types.UI_UL_list
        shown = helper.filter_items_by_name(
            self.filter_name, self.bitflag_filter_item, items, "label"
        )
        return shown, helper.sort_items_by_name(
            items, "label"
        ) if self.use_filter_sort_alpha else []


class STRUCTSURFEL_MT_starting_points(Menu):
    bl_label = "Start From"
    bl_description = "Make the blocks with no painting. They can be painted further"

    def draw(self, context: Context) -> None:
        self.layout.operator("structsurfel.cloth_grid", icon="MOD_CLOTH")
        self.layout.separator()
        self.layout.operator_enum("structsurfel.blocks_from_mesh", "by")


class STRUCTSURFEL_PT_paint(Section, Panel):
    bl_label = "Paint"
    bl_order = 1

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not is_capture(active_source(context))

    def draw(self, context: Context) -> None:
        layout, source = self.layout, active_source(context)
        if can_become_capture(source or context.view_layer.objects.active) and not active_surface(
            context
        ):
            layout.operator("structsurfel.use_as_capture", icon="POINTCLOUD_DATA")
            return
        if source is None:
            paragraph(context, layout, "Select a mesh or a capture", "INFO")
            return
        layout.enabled = not source.library
        state = source.structsurfel_paint
        is_painting = state.is_painting and source.mode == "TEXTURE_PAINT"
        draw_start(context, layout, source, is_painting=is_painting)
        if is_painting:
            layout.prop(state, "paint_through")
        else:
            layout.menu("STRUCTSURFEL_MT_starting_points")
        if state.blocks or source.structsurfel.hardness or source.mode == "EDIT":
            _draw_blocks(context, layout, source)
        if source.structsurfel.hardness:
            _draw_points(context, layout, source)


def draw_start(context: Context, layout: UILayout, source: Object, *, is_painting: bool) -> None:
    state, row = source.structsurfel_paint, large_row(layout)
    if is_painting:
        row.operator("structsurfel.finish_painting", icon="CHECKMARK", depress=True)
    else:
        row.operator("structsurfel.start_painting", icon="BRUSH_DATA")
    is_shown = state.on_pose or source == context.view_layer.objects.active
    row = row.row(align=True)
    row.enabled = is_shown and canvases.of(source).has_paint()
    eye(row, state, "show_paint")


def draw_block_list(layout: UILayout, state: Any) -> UILayout:
    """Draws the list, and returns the column of buttons beside it."""
    row = layout.row()
    row.template_list(
        "STRUCTSURFEL_UL_paint_blocks",
        "",
        state,
        "blocks",
        state,
        "active_block",
        rows=4,
        maxrows=4,
    )
    column = row.column(align=True)
    column.operator("structsurfel.add_block", text="", icon="ADD")
    column.operator("structsurfel.remove_block", text="", icon="REMOVE")
    return column


def _draw_blocks(context: Context, layout: UILayout, source: Object) -> None:
    state = source.structsurfel_paint
    column = draw_block_list(layout, state)
    column.separator()
    column.operator("structsurfel.find_blocks", text="", icon="FILE_REFRESH")
    if source.structsurfel.hardness and not blocks.is_current(source):
        layout.operator("structsurfel.find_blocks", text="List This Map's Blocks", icon="INFO")
    if source.mode in ("EDIT", "TEXTURE_PAINT"):
        row = layout.row(align=True)
        row.operator("structsurfel.paint_soft", depress=state.active_block == SOFT)
        row.operator("structsurfel.fill_faces", text="Fill Faces")
        if source.mode == "TEXTURE_PAINT":
            row.prop(source.data, "use_paint_mask", text="")


def _draw_points(context: Context, layout: UILayout, source: Object) -> None:
    is_shown = source.structsurfel_paint.show_paint and source == context.view_layer.objects.active
    cage, problem = overlay.cage_of(source) if is_shown else (None, "")
    count = f" ({len(cage.points):,})" if cage and cage.points else ""
    row = layout.row(align=True)
    row.operator(
        "structsurfel.place_feature_points", text=f"Feature Points{count}", icon="MESH_GRID"
    )
    row.operator("structsurfel.clear_feature_points", text="", icon="X")
    if problem:
        paragraph(context, layout, problem, "ERROR")


class STRUCTSURFEL_PT_maps(SourceSection, Panel):
    bl_label = "Maps"
    bl_parent_id = "STRUCTSURFEL_PT_paint"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def is_shown(cls, source: Object) -> bool:
        return not can_become_capture(source)

    def draw_for(self, context: Context, layout: UILayout, source: Object) -> None:
        settings = source.structsurfel
        for kind, label in (("hardness", "Hardness"), ("softness", "Softness")):
            column = layout.column(align=True)
            column.label(text=label)
            column.template_ID(settings, kind, open="image.open")
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop_search(settings, "uv_map", source.data, "uv_layers", icon="GROUP_UVS")
        layout.prop(source.structsurfel_paint, "map_size")


register, unregister = registry.of(
    STRUCTSURFEL_UL_paint_blocks,
    STRUCTSURFEL_MT_starting_points,
    STRUCTSURFEL_PT_paint,
    STRUCTSURFEL_PT_maps,
)
