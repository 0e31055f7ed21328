# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows surfaces in the 3D viewport: as splats in Solid shading, and as discs in the lit ones."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.types import Context, Object, Scene, SpaceView3D

from structsurfel._host import Fade

from ..base import points, problems
from ..base.points import HAS_NATIVE_SPLATS
from ..nodes import primitives
from ..surfaces import baked, hidden_objects
from . import detail, gaussians, handles, splats, uploads
from .capture import Capture

__all__ = ["Capture", "providers", "register", "unregister"]

providers: list[Callable[[Context], Iterable[tuple[Object, Capture]]]] = []
"""Each names captures to draw in a view, where their objects are. A surface's replaces it."""

_LIT_SHADINGS = ("MATERIAL", "RENDERED")


@dataclass
class _State:
    handle: Any = None
    painter: splats.Painter | None = None
    gaussian_painter: gaussians.Painter | None = None


_state = _State()


def _is_whole(surface: Object) -> bool:
    bake = surface.structsurfel_bake
    return bool(bake.soft and bake.hard) and len(surface.data.vertices) == len(bake.blocks)


def _draw() -> None:
    context = bpy.context
    surfaces = list(filter(_is_whole, baked.surfaces(context.scene)))
    captures = {}
    try:
        captures = {
            thing: own for find in providers for thing, own in find(context) if _is_visible(thing)
        }
        uploads.keep_only(surfaces)
        # Drawing may not change the scene, so a timer does.
        if any(map(_is_due, surfaces)) and not bpy.app.timers.is_registered(_switch_discs):
            bpy.app.timers.register(_switch_discs)
        _draw_surfels(context, list(filter(_is_ours_to_draw, surfaces)), captures)
    except Exception as error:
        problem = problems.explain(error)
        problems.current.update({each.session_uid: problem for each in (*surfaces, *captures)})
    gpu.state.blend_set("NONE")
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")


def _is_visible(thing: Object) -> bool:
    space = bpy.context.space_data
    is_filled = space.shading.type != "WIREFRAME" and thing.display_type in ("SOLID", "TEXTURED")
    return is_filled and thing.visible_get(viewport=space)


def _is_ours_to_draw(surface: Object) -> bool:
    bake, modifier = surface.structsurfel_bake, hidden_objects.pose_modifier(surface)
    if modifier is None or not modifier.show_viewport or not _is_visible(surface):
        return False
    is_solid: bool = bpy.context.space_data.shading.type == "SOLID"
    if not points.terms_of(bake.hard.data):
        # Its triangles would cut through the splats.
        return is_solid and not (
            primitives.of(bake).is_mesh and hidden_objects.shows_discs(bake.soft)
        )
    return not hidden_objects.shows_discs(bake.soft) or (is_solid and not HAS_NATIVE_SPLATS)


def _draw_surfels(
    context: Context, surfaces: list[Object], captures: dict[Object, Capture]
) -> None:
    drawn = [each for each in surfaces if each not in captures]
    of_discs = [each for each in drawn if not points.terms_of(each.structsurfel_bake.hard.data)]
    parts = [part for each in drawn if each not in of_discs for part in gaussians.parts_of(each)]
    batches = {}
    for thing, capture in captures.items():
        if isinstance(upload := capture.upload, uploads.Gaussians):
            parts.append(gaussians.Part(thing, upload))
        else:
            batches[thing] = [detail.Batch(upload, np.array([[0, len(upload.surfels)]]), Fade())]
    if of_discs or batches:
        _state.painter = _state.painter or splats.Painter()
        with detail.drawing(context, of_discs) as chosen:
            _state.painter.draw(context, chosen | batches)
    if parts:
        _state.gaussian_painter = _state.gaussian_painter or gaussians.Painter()
        _state.gaussian_painter.draw(context, parts)
    if (surfaces or captures) and context.space_data.overlay.show_overlays:
        gpu.state.depth_test_set("NONE")
        handles.draw(context, surfaces)


def _needs_geometry(surface: Object, shading: str, scene: Scene) -> bool:
    """The squares that stand for Gaussians face the camera, so views draw them only for Cycles."""
    if HAS_NATIVE_SPLATS or not points.terms_of(surface.structsurfel_bake.hard.data):
        return shading in _LIT_SHADINGS
    return shading == "RENDERED" and not scene.render.engine.startswith("BLENDER_")


def _is_due(surface: Object) -> bool:
    bake = surface.structsurfel_bake
    wanted = bake.use_discs or any(
        area.type == "VIEW_3D"
        and _needs_geometry(surface, area.spaces.active.shading.type, window.scene)
        for window in bpy.context.window_manager.windows
        for area in window.screen.areas
    )
    return hidden_objects.shows_discs(bake.soft) != wanted


def _switch_discs() -> None:
    """Material Preview and Rendered views get the discs of a render, which are slow to make."""
    if bpy.app.is_job_running("RENDER"):
        return
    for surface in filter(_is_due, filter(_is_whole, baked.all_surfaces())):
        bake = surface.structsurfel_bake
        wanted = not hidden_objects.shows_discs(bake.soft)
        for holder in hidden_objects.holders(bake):
            hidden_objects.show_discs(holder, wanted)


def register() -> None:
    _state.handle = SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_state.handle, "WINDOW")
    if bpy.app.timers.is_registered(_switch_discs):
        bpy.app.timers.unregister(_switch_discs)
    _state.handle = _state.painter = _state.gaussian_painter = None
    uploads.keep_only([])
    detail.forget()
