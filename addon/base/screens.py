# SPDX-License-Identifier: GPL-3.0-or-later
"""Timers, and the state of Blender's windows."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import Context


def stop_timer(function: Callable[[], Any]) -> None:
    if bpy.app.timers.is_registered(function):
        bpy.app.timers.unregister(function)


def restart_timer(function: Callable[[], Any], seconds: float) -> None:
    stop_timer(function)
    bpy.app.timers.register(function, first_interval=seconds)


def redraw_views(context: Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def is_in_motion() -> bool:
    shown = (window.screen for window in bpy.context.window_manager.windows)
    is_playing = any(screen.is_animation_playing or screen.is_scrubbing for screen in shown)
    return is_playing or is_transforming()


def is_transforming() -> bool:
    """Whether the artist is dragging something with Move, Rotate or Scale."""
    return any(
        operator.bl_idname.startswith("TRANSFORM_OT_")
        for window in bpy.context.window_manager.windows
        for operator in window.modal_operators
    )
