# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows surfaces in the 3D viewport: as splats in Solid shading, and as discs in the lit ones."""

from dataclasses import dataclass
from typing import Any

import bpy
import gpu
from bpy.types import Context, Object, SpaceView3D

from .. import baked, holders, problems
from . import detail, handles, splats, uploads

_LIT_SHADINGS = ("MATERIAL", "RENDERED")


@dataclass
class _State:
    handle: Any = None
    painter: splats.Painter | None = None


_state = _State()


def _is_whole(surface: Object) -> bool:
    bake = surface.structsurfel_bake
    return bool(bake.soft and bake.hard) and len(surface.data.vertices) == len(bake.blocks)


def _draw() -> None:
    context = bpy.context
    surfaces = list(filter(_is_whole, baked.surfaces(context.scene)))
    try:
        uploads.keep_only(surfaces)
        # Drawing may not change the scene, so a timer does.
        if any(map(_is_due, surfaces)) and not bpy.app.timers.is_registered(_switch_discs):
            bpy.app.timers.register(_switch_discs)
        _draw_splats(context, list(filter(_is_solid, surfaces)))
    except Exception as error:
        problems.current.update({each.session_uid: problems.explain(error) for each in surfaces})
    gpu.state.blend_set("NONE")
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


def _is_solid(surface: Object) -> bool:
    space, modifier = bpy.context.space_data, holders.pose_modifier(surface)
    is_on = modifier is not None and modifier.show_viewport and surface.visible_get(viewport=space)
    return is_on and space.shading.type == "SOLID" and surface.display_type in ("SOLID", "TEXTURED")


def _draw_splats(context: Context, surfaces: list[Object]) -> None:
    if not surfaces:
        return
    _state.painter = _state.painter or splats.Painter()
    with detail.drawing(context, surfaces) as layers:
        _state.painter.draw(context, layers)
    if context.space_data.overlay.show_overlays:
        gpu.state.depth_test_set("NONE")
        for surface in surfaces:
            handles.draw(context, surface)


def _is_due(surface: Object) -> bool:
    bake = surface.structsurfel_bake
    wanted = bake.use_discs or any(
        area.type == "VIEW_3D" and area.spaces.active.shading.type in _LIT_SHADINGS
        for window in bpy.context.window_manager.windows
        for area in window.screen.areas
    )
    return holders.shows_discs(bake.soft) != wanted


def _switch_discs() -> None:
    """Material Preview and Rendered views get the discs of a render, which are slow to make."""
    if bpy.app.is_job_running("RENDER"):
        return
    for surface in filter(_is_due, filter(_is_whole, baked.all_surfaces())):
        bake = surface.structsurfel_bake
        wanted = not holders.shows_discs(bake.soft)
        for holder in (bake.soft, bake.hard):
            holders.show_discs(holder, wanted)


def register() -> None:
    _state.handle = SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_state.handle, "WINDOW")
    if bpy.app.timers.is_registered(_switch_discs):
        bpy.app.timers.unregister(_switch_discs)
    _state.handle = _state.painter = None
    uploads.keep_only([])
    detail.forget()
