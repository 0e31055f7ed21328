# SPDX-License-Identifier: GPL-3.0-or-later
"""Captures are painted in Object Mode, with four tools of the toolbar."""

import bpy
from bpy.types import Context

TOOLS = "structsurfel.brush", "structsurfel.box", "structsurfel.lasso", "structsurfel.flood"
BRUSH, BOX, LASSO, FLOOD = TOOLS
_USUAL_TOOL = "builtin.select_box"

_earlier = [_USUAL_TOOL]


def current(context: Context) -> str:
    tool = context.workspace and context.workspace.tools.from_space_view3d_mode("OBJECT")
    return tool.idname if tool else ""


def is_painting(context: Context) -> bool:
    return context.mode == "OBJECT" and current(context) in TOOLS


def take(context: Context) -> None:
    if not is_painting(context):
        _earlier[0] = current(context) or _USUAL_TOOL
        _choose(context, BRUSH)


def put_back(context: Context) -> None:
    if is_painting(context):
        _choose(context, _earlier[0])


def _choose(context: Context, name: str) -> None:
    views = (
        [area for area in context.screen.areas if area.type == "VIEW_3D"] if context.screen else []
    )
    if views and not bpy.app.background:
        with context.temp_override(area=views[0]):
            bpy.ops.wm.tool_set_by_id(name=name)
