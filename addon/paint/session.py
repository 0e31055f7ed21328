# SPDX-License-Identifier: GPL-3.0-or-later
"""Painting, from Start Painting until the artist leaves Texture Paint by any way.

Nothing waits for a Finish that may never come: after each change, `sync` makes the brush and the
active UV map fit the sources' `is_painting` and mode. Edit Mode only pauses the painting.
"""

from typing import Any

import bpy
from bpy.types import Context, Depsgraph, Object, Scene

from ..base import registry, screens
from ..base.arrays import read_image
from ..surfaces import baked
from ..ui.commands import enter_object_mode
from . import autosave, blocks, brush, fills, fingerprints, maps, meshes, toolbar
from .state import DELETE, active_color, state_of

_WATCH_SECONDS = 0.25
_busy = False


def show(context: Context, source: Object) -> None:
    """Makes the source visible and active, in place of its surfels if it has any."""
    surface = baked.active_surface(context) or baked.surface_of(source)
    if context.view_layer.objects.active != source:
        enter_object_mode(context)
    if surface is not None and not surface.structsurfel_bake.show_source:
        surface.structsurfel_bake.show_source = True
        source.structsurfel_paint.revealed = True
    if context.view_layer.objects.active != source:
        baked.select_only(context, source)


def reveal(context: Context, source: Object) -> None:
    """Shows the source with its paint, which the next bake then takes."""
    show(context, source)
    source.structsurfel_paint.show_paint, source.structsurfel.basis = True, "PAINT"


def ensure_maps(context: Context, source: Object) -> None:
    settings, state = source.structsurfel, source.structsurfel_paint
    if settings.hardness is None:
        enter_object_mode(context)
        # Feature points lie on the present UVs.
        if settings.softness is None or read_image(settings.softness).min() == 255:
            meshes.ensure_uvs(context, source)
        meshes.require_uvs(source)
        maps.replace(source, "hardness")
        state.listed_map = source.structsurfel.hardness.name
    meshes.require_uvs(source)
    maps.require_paintable(settings.hardness)
    if settings.softness is None:
        maps.replace(source, "softness")
    if not blocks.is_current(source):
        blocks.list_from_map(context, source)


def finish(context: Context, source: Object) -> None:
    """Ends any painting, gives the artist's settings back, and keeps the paint safe."""
    state = state_of(source)
    toolbar.put_back(context)
    if state is not None:
        if state.is_painting and source.mode == "TEXTURE_PAINT":
            enter_object_mode(context)
        state.is_painting = state.show_paint = state.on_pose = False
        if state.active_block == DELETE:
            state.active_block = 0
        sync(context)
    maps.pack(source, files_too=False)


def _painted(context: Context) -> Object | None:
    active = context.view_layer.objects.active
    state = state_of(active)
    if state and state.is_painting and active.mode == "TEXTURE_PAINT":
        return active if active.structsurfel.hardness else None
    return None


def _choose_uv_map(source: Object, is_painted: bool) -> None:
    """Activates the maps' UV map for Texture Paint, or gives the artist's back."""
    state, layers = source.structsurfel_paint, source.data.uv_layers
    ours = meshes.uv_layer(source, source.data)
    if ours is None or layers.active is None:
        return
    if is_painted and layers.active.name != ours.name:
        state.artist_uv_map = state.artist_uv_map or layers.active.name
        layers.active = ours
    elif not is_painted and state.artist_uv_map:
        if layers.active.name == ours.name and state.artist_uv_map in layers:
            layers.active = layers[state.artist_uv_map]
        if not state.is_painting:
            state.artist_uv_map = ""


def _apply(context: Context, painted: Object | None, *, is_settled: bool) -> None:
    if painted is None:
        brush.give_back()
    elif not brush.is_ready(context.scene, painted.structsurfel.hardness):
        brush.ensure_one(context.scene, is_settled=is_settled)
        brush.borrow(context.scene, painted.structsurfel.hardness)
        brush.load(context.scene, active_color(painted), painted.structsurfel_paint.paint_through)
    for source in bpy.data.objects:
        state = state_of(source)
        if state and (state.is_painting or state.artist_uv_map) and not source.library:
            if is_settled and state.is_painting and source.mode not in ("TEXTURE_PAINT", "EDIT"):
                state.is_painting = state.show_paint = False
            _choose_uv_map(source, source == painted)


def sync(context: Context, *, is_settled: bool = True, pause: bool = False) -> None:
    """Fits brush and UV map to the painting. Between two modes an object is not `is_settled`."""
    global _busy
    if _busy:
        return
    _busy = True
    try:
        _apply(context, None if pause else _painted(context), is_settled=is_settled)
    finally:
        _busy = False
    if _anyone_paints() and not bpy.app.timers.is_registered(_watch):
        bpy.app.timers.register(_watch, first_interval=_WATCH_SECONDS)


def _anyone_paints() -> bool:
    return any(
        (state := state_of(thing)) and state.is_painting and not thing.library
        for thing in bpy.data.objects
    )


def _watch() -> float | None:
    """A timer that polls for a change of brush, for which Blender has no handler."""
    sync(bpy.context)
    if source := _painted(bpy.context):
        autosave.pack_if_due(source)
    return _WATCH_SECONDS if _anyone_paints() else None


def _after_update(scene: Scene, depsgraph: Depsgraph) -> None:
    if depsgraph.mode != "VIEWPORT":
        return
    if depsgraph.id_type_updated("IMAGE"):
        fingerprints.mark_stale()
        if not bpy.app.background:
            maps.note_strokes()
    state = state_of(bpy.context.view_layer.objects.active)
    if brush.is_borrowed() or (state and state.is_painting):
        sync(bpy.context, is_settled=bpy.app.background)


def _after_undo(*_: Any) -> None:
    fingerprints.forget()
    fills.follow_undo()
    maps.follow_undo()
    sync(bpy.context)
    if source := _painted(bpy.context):
        state = source.structsurfel_paint
        brush.load(bpy.context.scene, active_color(source), state.paint_through)


def _before_save(*_: Any) -> None:
    """The file holds the paint and the artist's own settings, for wherever it is opened."""
    global _busy
    for source in bpy.data.objects:
        maps.pack(source, files_too=True)
    sync(bpy.context, pause=True)
    _busy = True


def _after_save(*_: Any) -> None:
    global _busy
    _busy = False
    sync(bpy.context)


def _before_load(*_: Any) -> None:
    """Restores the brush, since one from an asset library outlives the file."""
    brush.give_back()


def _after_load(*_: Any) -> None:
    fingerprints.forget()
    fills.forget()
    maps.forget()
    # Blender has yet to load the file's brush.
    sync(bpy.context, is_settled=False)


def _finish_all() -> None:
    for source in bpy.data.objects:
        if (state := state_of(source)) and state.is_painting and not source.library:
            finish(bpy.context, source)
        maps.pack(source, files_too=True)
    brush.give_back()
    fingerprints.forget()
    fills.forget()
    maps.forget()
    screens.stop_timer(_watch)


register, unregister = registry.of(
    registry.cleanup(_finish_all),
    registry.handlers(
        depsgraph_update_post=_after_update,
        undo_post=_after_undo,
        redo_post=_after_undo,
        save_pre=_before_save,
        save_post=_after_save,
        save_post_fail=_after_save,
        load_pre=_before_load,
        load_post=_after_load,
    ),
)
