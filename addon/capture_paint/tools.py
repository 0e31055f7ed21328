# SPDX-License-Identifier: GPL-3.0-or-later
"""Brush, box, lasso and flood. As tools, they leave the view, the panels and undo live."""

import math
from typing import Any

import bpy
from bpy.props import IntProperty
from bpy.types import Context, UILayout, WindowManager, WorkSpaceTool

from ..paint import toolbar
from ..paint.state import active_color
from .strokes import CaptureCommand, draw_loop

_RADIUS = "window_manager.structsurfel_brush_radius"
_CIRCLE = [(math.cos(step * math.tau / 48), math.sin(step * math.tau / 48)) for step in range(48)]
_SIZE_KEYS = (
    (
        "wm.radial_control",
        {"type": "F", "value": "PRESS"},
        {"properties": [("data_path_primary", _RADIUS)]},
    ),
    *(
        (
            "wm.context_scale_int",
            {"type": key, "value": "PRESS", "repeat": True},
            {"properties": [("data_path", _RADIUS), ("value", factor)]},
        )
        for key, factor in (("LEFT_BRACKET", 0.85), ("RIGHT_BRACKET", 1 / 0.85))
    ),
)


def _keys(operator: str) -> tuple[Any, ...]:
    press = {"type": "LEFTMOUSE", "value": "PRESS"}
    return (
        (operator, press, None),
        (operator, press | {"ctrl": True}, {"properties": [("soft", True)]}),
        ("structsurfel.pick_block", press | {"shift": True}, None),
    )


def draw_settings(context: Context, layout: UILayout) -> None:
    if (source := CaptureCommand.subject(context)) is None:
        layout.label(text="Select a capture to paint", icon="INFO")
        return
    state = source.structsurfel_paint
    if toolbar.current(context) == toolbar.FLOOD:
        row = layout.row(align=True)
        row.prop(state, "flood_by_color")
        amount = row.row(align=True)
        amount.active = state.flood_by_color
        amount.prop(state, "flood_tolerance", text="")
        layout.prop(state, "flood_across")
        return
    # It stays for the other tools, so that the buttons below it keep their places.
    row = layout.row()
    row.active = toolbar.current(context) == toolbar.BRUSH
    row.prop(context.window_manager, "structsurfel_brush_radius", slider=True)
    layout.prop(state, "paint_through")


class _Tool:
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_cursor = "PAINT_CROSS"

    @staticmethod
    def draw_settings(context: Context, layout: UILayout, _: Any) -> None:
        draw_settings(context, layout)


class Brush(_Tool, WorkSpaceTool):
    bl_idname = toolbar.BRUSH
    bl_label = "Block Brush"
    bl_description = (
        "Paint a capture's points with the picked block. Ctrl paints soft, F sets the size"
    )
    bl_icon = "ops.generic.select_paint"
    bl_keymap = (*_keys("structsurfel.paint_brush"), *_SIZE_KEYS)

    @staticmethod
    def draw_cursor(context: Context, _: Any, place: tuple[int, int]) -> None:
        if source := CaptureCommand.subject(context):
            radius = context.window_manager.structsurfel_brush_radius
            circle = [(place[0] + radius * x, place[1] + radius * y) for x, y in _CIRCLE]
            draw_loop(circle, active_color(source))


class Box(_Tool, WorkSpaceTool):
    bl_idname = toolbar.BOX
    bl_label = "Block Box"
    bl_description = "Give a capture's points in a box to the picked block. Ctrl makes them soft"
    bl_icon = "ops.sculpt.border_face_set"
    bl_keymap = _keys("structsurfel.paint_box")


class Lasso(_Tool, WorkSpaceTool):
    bl_idname = toolbar.LASSO
    bl_label = "Block Lasso"
    bl_description = "Give a capture's points in a loop to the picked block. Ctrl makes them soft"
    bl_icon = "ops.sculpt.lasso_face_set"
    bl_keymap = _keys("structsurfel.paint_lasso")


class Flood(_Tool, WorkSpaceTool):
    bl_idname = toolbar.FLOOD
    bl_label = "Block Flood"
    bl_description = (
        "Click a capture, to give all that is connected to the picked block. Ctrl makes it soft"
    )
    bl_icon = "ops.paint.vertex_color_fill"
    bl_keymap = _keys("structsurfel.paint_flood")


def register() -> None:
    WindowManager.structsurfel_brush_radius = IntProperty(
        name="Radius",
        description="The size of the brush that paints captures. F or the brackets change it",
        default=40,
        min=1,
        soft_max=300,
        max=2000,
        subtype="PIXEL",
    )
    bpy.utils.register_tool(Brush, separator=True, group=True)
    bpy.utils.register_tool(Box, after={Brush.bl_idname})
    bpy.utils.register_tool(Lasso, after={Box.bl_idname})
    bpy.utils.register_tool(Flood, after={Lasso.bl_idname})


def unregister() -> None:
    toolbar.put_back(bpy.context)
    for tool in (Flood, Lasso, Box, Brush):
        bpy.utils.unregister_tool(tool)
    del WindowManager.structsurfel_brush_radius
