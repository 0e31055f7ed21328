# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows the active source's paint and cage in the viewport."""

from dataclasses import dataclass
from typing import Any

import bpy
import gpu
from bpy.types import Context, Depsgraph, Object, Scene
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ..base import registry, screens
from ..base.problems import explain
from ..sources.captures import is_capture
from ..viewport import handles
from . import cage, fingerprints, map_shader
from .cage import Cage
from .state import state_of

_PAUSE_SECONDS = 0.2
_DEPTH_BIAS = 2.0**-21
_CAGE_COLOR, _HIDDEN_COLOR, _OUTLINE_COLOR = (1.0, 0.75, 0.1), (0.45, 0.25, 0.0), (0.0, 0.0, 0.0)


@dataclass
class _State:
    mesh_key: tuple[Any, ...] = ()
    batches: Any = None
    changes: int = 0
    """How often the shown source has changed its shape."""
    cage_key: tuple[Any, ...] = ()
    awaited_key: tuple[Any, ...] = ()
    cage: Cage | None = None
    problem: str = ""
    draft: Cage | None = None


_state = _State()


def show_draft(draft: Cage | None) -> None:
    """Points that are being placed stand in for those of the softness map."""
    _state.draft = draft


def _shown_source(context: Context) -> Object | None:
    active = context.view_layer.objects.active
    state = state_of(active)
    is_shown = state and state.show_paint and active.type == "MESH" and not is_capture(active)
    return active if is_shown else None


def _cage_key(source: Object) -> tuple[Any, ...]:
    settings = source.structsurfel
    turn = source.matrix_world.to_3x3().freeze()
    digest = fingerprints.digest(settings.softness)
    return source.session_uid, digest, settings.uv_map, turn, _state.changes


def cage_of(source: Object) -> tuple[Cage | None, str]:
    """The cage of the shown source, or why it has none. Both lag a little behind a change."""
    key = _cage_key(source)
    if key != _state.cage_key and key != _state.awaited_key:
        _state.awaited_key = key
        # Reading takes too long to do for each frame of a drag.
        screens.restart_timer(_read_cage, _PAUSE_SECONDS)
    return (_state.cage, _state.problem) if key[:4] == _state.cage_key[:4] else (None, "")


def _read_cage() -> None:
    _state.awaited_key = ()
    if (source := _shown_source(bpy.context)) is None:
        return
    try:
        _state.cage, _state.problem = cage.read(bpy.context, source), ""
    except Exception as error:
        _state.cage, _state.problem = None, explain(error)
    _state.cage_key = _cage_key(source)
    screens.redraw_views(bpy.context)


def _depth_biased_projection(context: Context, share: float) -> Matrix:
    """A projection that moves depths nearer by a share of their distance, against z-fighting."""
    view, projection = context.region_data, gpu.matrix.get_projection_matrix()
    # Far from the near plane, the share is lost in the depth buffer's steps.
    projection = Matrix.Translation((0, 0, -_DEPTH_BIAS)) @ projection
    if view.is_perspective:
        return projection @ Matrix.Scale(1 - share, 4)
    return projection @ Matrix.Translation((0, 0, share * view.view_distance))


def _draw_cage(context: Context, source: Object, shown: Cage) -> None:
    lines = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    edges = [end for edge in shown.edges() for end in edge]
    scale = context.preferences.system.ui_scale
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(_depth_biased_projection(context, 0.01))
        gpu.matrix.translate(source.matrix_world.translation)
        dots = gpu.shader.from_builtin(
            "POINT_UNIFORM_COLOR" if bpy.app.version >= (4, 5) else "UNIFORM_COLOR"
        )
        edge_batch = batch_for_shader(lines, "LINES", {"pos": edges}) if edges else None
        dot_batch = batch_for_shader(dots, "POINTS", {"pos": list(shown.points.values())})
        # Straight edges cut through a round model, so hidden ones are drawn too, dimly.
        for test, color, size in (
            ("NONE", (*_HIDDEN_COLOR, 0.7), 1.0),
            ("LESS_EQUAL", (*_OUTLINE_COLOR, 0.6), 2.0),
            ("LESS_EQUAL", (*_CAGE_COLOR, 1.0), 1.0),
        ):
            gpu.state.depth_test_set(test)
            if edge_batch is not None:
                lines.bind()
                lines.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
                lines.uniform_float("lineWidth", size * scale)
                lines.uniform_float("color", color)
                edge_batch.draw(lines)
            gpu.state.point_size_set((1 + 2 * size) * scale)
            dots.bind()
            dots.uniform_float("color", color)
            dot_batch.draw(dots)


def _draw() -> None:
    context = bpy.context
    source, space = _shown_source(context), context.space_data
    if source is None or not source.visible_get(viewport=space):
        if source is None and _state.mesh_key:
            _state.mesh_key, _state.batches = (), None
            _state.changes += 1
        return
    if not space.overlay.show_overlays:
        return
    key = (
        source.session_uid,
        _state.changes,
        source.structsurfel.uv_map,
        source.mode,
        source.data.use_paint_mask,
    )
    if key != _state.mesh_key:
        _state.mesh_key, _state.batches = key, map_shader.upload(context, source)
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("LESS_EQUAL")
    shading = space.shading
    # These are for seeing through the model.
    if shading.type != "WIREFRAME" and not (shading.type == "SOLID" and shading.show_xray):
        view = gpu.matrix.get_model_view_matrix()
        map_shader.draw(
            source,
            _state.batches,
            view,
            _depth_biased_projection(context, 0.001),
            has_dots=not _state.draft,
        )
    shown = _state.draft or cage_of(source)[0]
    if shown is not None and shown.points:
        _draw_cage(context, source, shown)
    gpu.state.depth_test_set("NONE")
    handles.draw(context, [])
    gpu.state.blend_set("NONE")


def _after_update(scene: Scene, depsgraph: Depsgraph) -> None:
    if _state.mesh_key and depsgraph.mode == "VIEWPORT":
        _state.changes += any(
            update.is_updated_geometry and update.id.original.session_uid == _state.mesh_key[0]
            for update in depsgraph.updates
        )


def _forget(*_: Any) -> None:
    _state.changes += 1


def _release() -> None:
    screens.stop_timer(_read_cage)
    _state.mesh_key, _state.batches, _state.draft = (), None, None
    map_shader.release()


register, unregister = registry.of(
    registry.cleanup(_release),
    registry.draw_handler(_draw, "POST_VIEW"),
    registry.handlers(
        depsgraph_update_post=_after_update, frame_change_post=_after_update, load_post=_forget
    ),
)
