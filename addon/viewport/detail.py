# SPDX-License-Identifier: GPL-3.0-or-later
"""Which levels of detail each 3D view draws, and how long that takes it."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import gpu
import numpy as np
from bpy.types import Area, Context, Object, Region

from structsurfel._host import DrawList, Fade, Indices, Lens, Sight, ViewDetail

from ..base import points
from ..surfaces import storage
from . import uploads

_OUR_SHARE = 0.6
"""Of a frame's time. Blender needs the rest."""
_STILL_SECONDS = 0.3
_STEPS_A_SECOND = 48
"""Of a blend, which has six."""
_TIMED_EVERY, _TIMED_SHARE = 8, 0.25
"""Timing stalls the GPU, so it is seldom done while drawing takes under that share of its time."""


class Batch(NamedTuple):
    """The hard or the soft part of a draw list, as it stands on the GPU."""

    discs: uploads.Discs
    runs: Indices
    """(R, 2) first rows and ends, in the textures."""
    fade: Fade


@dataclass
class _View:
    detail: ViewDetail
    shown: Any = None
    """Differs whenever the view or a surface has moved."""
    moved_at: float = 0.0
    seconds: float = 0.0
    """That the latest timed picture took."""
    untimed: int = 0
    total: int = 0
    counts: tuple[int, int] | None = None
    """Of the surfels that are drawn and of all, for the panel."""
    is_final: bool = True


_views: dict[int, _View] = {}
"""By the address of the region."""


def counts(area: Area) -> tuple[int, int] | None:
    views = (_views.get(region.as_pointer()) for region in area.regions)
    is_solid = area.spaces.active.shading.type == "SOLID"
    return next((view.counts for view in views if view and is_solid), None)


@contextlib.contextmanager
def drawing(context: Context, surfaces: list[Object]) -> Iterator[dict[Object, list[Batch]]]:
    """Gives what to draw within it."""
    if not (surfaces and context.scene.structsurfel_detail.use):
        yield {surface: _batches(surface, [uploads.draw_list(surface)]) for surface in surfaces}
        return
    view, lenses = _view(context), [_lens(surface) for surface in surfaces]
    stamps = [surface.data.get(points.STAMP) for surface in surfaces]
    shown = stamps, [lens.rows.tobytes() for lens in lenses]
    has_moved = view.shown not in (None, shown)
    is_hurried = has_moved or context.screen.is_animation_playing or not _is_still(view)
    detail, view.untimed = view.detail, view.untimed + 1
    is_due = view.untimed >= _TIMED_EVERY or view.seconds * (detail.fps or 0) > _TIMED_SHARE
    is_timed = has_moved and detail.fps and (is_due or not view.seconds)
    start = _clock(is_timed)

    models = [storage.player_of(surface.structsurfel_bake.stored).model for surface in surfaces]
    lists = [uploads.draw_list(surface) for surface in surfaces]
    sights = list(map(Sight, models, [each.pose for each in lists], lenses))
    step = 1 + int(_STEPS_A_SECOND * view.seconds)
    layers = detail.layers(lists, sights, step, is_hurried)
    yield dict(zip(surfaces, map(_batches, surfaces, layers, sights), strict=True))

    if is_timed:
        view.seconds, view.untimed = _clock(is_timed) - start, 0
        detail.took(view.seconds)
    if has_moved:
        view.moved_at = time.monotonic()
    view.shown, view.total = shown, sum(len(model.surfels) for model in models)
    view.is_final = detail.is_final(is_hurried)
    if not bpy.app.timers.is_registered(_finish):
        bpy.app.timers.register(_finish)


def forget() -> None:
    _views.clear()
    if bpy.app.timers.is_registered(_finish):
        bpy.app.timers.unregister(_finish)


def _view(context: Context) -> _View:
    settings, render = context.scene.structsurfel_detail, context.scene.render
    fps = render.fps / render.fps_base / _OUR_SHARE if settings.use_frame_rate else None
    wanted, key = (settings.tolerance, settings.budget or None, fps), context.region.as_pointer()
    detail = _views[key].detail if key in _views else None
    if detail is None or (detail.tolerance, detail.budget, detail.fps) != wanted:
        _views[key] = _View(ViewDetail(wanted[0], budget=wanted[1], fps=fps))
    return _views[key]


def _lens(surface: Object) -> Lens:
    projection = np.array(gpu.matrix.get_projection_matrix())
    to_view = np.array(gpu.matrix.get_model_view_matrix() @ surface.matrix_world)
    _, _, width, height = gpu.state.viewport_get()
    scale = np.linalg.norm(to_view[:3, :3], axis=0).max() or 1
    focal_length = scale * abs(projection[1, 1]) * height / 2
    return Lens((projection @ to_view)[[0, 1, 3]], focal_length, (width, height))


def _batches(surface: Object, layers: list[DrawList], sight: Sight | None = None) -> list[Batch]:
    """With a `sight`, soft surfels that are out of it are left out."""
    batches = []
    for layer in layers:
        if np.diff(layer.runs).any():
            discs = uploads.hard(surface, layer)
            batches.append(Batch(discs, layer.runs - discs.first, layer.fade))
        if layer.has_soft and layer.first_hard:
            discs = uploads.soft(surface, layer)
            whole = np.array([[0, len(discs.surfels)]], np.int32)
            if len(runs := sight.soft_runs(discs.chunks, layer.fade) if sight else whole):
                batches.append(Batch(discs, runs, layer.fade))
    return batches


def _clock(after_gpu: Any) -> float:
    if after_gpu:
        gpu.state.active_framebuffer_get().read_color(0, 0, 1, 1, 4, 0, "UBYTE")
    return time.perf_counter()


def _is_still(view: _View) -> bool:
    return time.monotonic() - view.moved_at > _STILL_SECONDS


def _finish() -> float | None:
    """Redraws the views that have come to rest, until they have all their detail."""
    open_views, is_waiting = {}, False
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if view := _views.get(region.as_pointer()):
                    open_views[region.as_pointer()] = view
                    if _is_still(view):
                        _refresh(area, region, view)
                    else:
                        is_waiting = True
    _views.clear()
    _views.update(open_views)
    return _STILL_SECONDS / 2 if is_waiting else None


def _refresh(area: Area, region: Region, view: _View) -> None:
    if not view.is_final:
        region.tag_redraw()
    elif view.counts != (view.detail.drawn, view.total):
        view.counts = view.detail.drawn, view.total
        for sidebar in (each for each in area.regions if each.type == "UI"):
            sidebar.tag_redraw()
