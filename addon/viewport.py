# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws surfels in the Solid viewport, where Blender shows no colour on points or instances."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.types import Mesh, Object, SpaceView3D
from gpu_extras.batch import batch_for_shader

from . import nodes, playback, points, rig
from .settings import baked_sources
from .source import read_array

_TEXELS_A_SURFEL = 3
_TEXTURE_WIDTH = 2048 * _TEXELS_A_SURFEL
_LIT_SHADINGS = ("MATERIAL", "RENDERED")


@dataclass
class _State:
    handle: Any = None
    shader: Any = None
    hexagon: Any = None
    rings: Any = None
    textures: dict[int, tuple[str, Any]] = field(default_factory=dict)
    """The stamp and the uploaded surfels of each mesh, by its `session_uid`."""


_state = _State()


def _make_shader() -> None:
    passed = gpu.types.GPUStageInterfaceInfo("structsurfel_splat")
    passed.flat("VEC3", "shade")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "to_view")
    info.push_constant("MAT4", "projection")
    info.sampler(0, "FLOAT_2D", "surfels")
    info.vertex_in(0, "VEC2", "corner")
    info.vertex_out(passed)
    info.fragment_out(0, "VEC4", "color")
    info.vertex_source(Path(__file__).with_name("splat.glsl").read_text())
    info.fragment_source("void main() { color = vec4(shade, 1.0); }")
    _state.shader = gpu.shader.create_from_info(info)
    rim = points.HEXAGON_RADIUS * np.exp(1j * np.pi / 3 * np.arange(6))
    _state.hexagon = batch_for_shader(
        _state.shader,
        "TRIS",
        {"corner": [(0.0, 0.0), *((point.real, point.imag) for point in rim)]},
        indices=[(0, 1 + side, 1 + (side + 1) % 6) for side in range(6)],
    )


def _texture(mesh: Mesh) -> Any:
    stamp, texture = _state.textures.get(mesh.session_uid, (None, None))
    if texture is None or stamp != mesh.get(points.STAMP):
        count, attributes = len(mesh.vertices), mesh.attributes
        height = -(-count * _TEXELS_A_SURFEL // _TEXTURE_WIDTH)
        texels = np.zeros(height * _TEXTURE_WIDTH * 4, np.float32)
        rows = texels.reshape(-1, 4 * _TEXELS_A_SURFEL)[:count]
        rows[:, 0:3] = read_array(attributes["position"].data, "vector", 3)
        rows[:, 3:4] = read_array(attributes[points.RADIUS].data, "value", 1)
        rows[:, 4:7] = read_array(attributes[points.NORMAL].data, "vector", 3)
        rows[:, 8:12] = read_array(attributes[points.COLOR].data, "color", 4)
        buffer = gpu.types.Buffer("FLOAT", len(texels), texels)
        texture = gpu.types.GPUTexture((_TEXTURE_WIDTH, height), format="RGBA32F", data=buffer)
        _state.textures[mesh.session_uid] = mesh.get(points.STAMP), texture
    return texture


def _draw_holder(holder: Object) -> None:
    if _state.shader is None:
        _make_shader()
    shader = _state.shader
    shader.bind()
    shader.uniform_float("to_view", gpu.matrix.get_model_view_matrix() @ holder.matrix_world)
    shader.uniform_float("projection", gpu.matrix.get_projection_matrix())
    shader.uniform_sampler("surfels", _texture(holder.data))
    _state.hexagon.draw_instanced(shader, instance_count=len(holder.data.vertices))


def _draw_controls(source: Object, space: SpaceView3D) -> None:
    """The splats paint over Blender's own drawing of the empties, so this draws them again."""
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    if _state.rings is None:
        turn = np.linspace(0, 2 * np.pi, 33).repeat(2)[1:-1]
        ring = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn]).astype(np.float32)
        lines = np.concatenate([np.roll(ring, axis, axis=1) for axis in range(3)])
        _state.rings = batch_for_shader(shader, "LINES", {"pos": lines})
    theme = bpy.context.preferences.themes[0].view_3d
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    for block in source.structsurfel.blocks:
        control = block.control
        if (
            control
            and control.empty_display_type == "SPHERE"
            and control.visible_get(viewport=space)
        ):
            is_selected = control.select_get()
            color = theme.object_active[:3] if is_selected else block.color
            shader.uniform_float("color", (*color, 1))
            shader.uniform_float("lineWidth", 2.5 if is_selected else 1.0)
            with gpu.matrix.push_pop():
                gpu.matrix.multiply_matrix(control.matrix_world)
                gpu.matrix.scale_uniform(control.empty_display_size)
                _state.rings.draw(shader)


def _draw() -> None:
    context = bpy.context
    space, discs_wanted, in_use = context.space_data, _any_lit_view(), set()
    is_solid = space.shading.type not in _LIT_SHADINGS
    for source in baked_sources(context.scene):
        try:
            gpu.state.depth_test_set("LESS_EQUAL")
            gpu.state.depth_mask_set(True)
            for holder in rig.holders(source):
                in_use.add(holder.data.session_uid)
                # Drawing may not change the scene, so a timer does.
                if nodes.shows_discs(holder) != discs_wanted and _is_editable(holder):
                    _schedule_switch()
                if is_solid and holder.visible_get(viewport=space) and len(holder.data.vertices):
                    _draw_holder(holder)
            if space.overlay.show_overlays and space.overlay.show_extras:
                gpu.state.depth_test_set("NONE")
                gpu.state.blend_set("ALPHA")
                _draw_controls(source, space)
        except Exception as error:  # A handler has no caller to tell; the panel shows it.
            playback.problems[source.session_uid] = playback.explain(error)
        gpu.state.blend_set("NONE")
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("NONE")
    for unused in _state.textures.keys() - in_use:
        del _state.textures[unused]


def _is_editable(holder: Object) -> bool:
    return holder.library is None and nodes.DISCS in holder.modifiers


def _any_lit_view() -> bool:
    return any(
        area.type == "VIEW_3D" and area.spaces.active.shading.type in _LIT_SHADINGS
        for window in bpy.context.window_manager.windows
        for area in window.screen.areas
    )


def _schedule_switch() -> None:
    if not bpy.app.timers.is_registered(_switch_discs):
        bpy.app.timers.register(_switch_discs)


def _switch_discs() -> None:
    """Material Preview and Rendered views get the discs of a render, which are slow to draw."""
    if bpy.app.is_job_running("RENDER"):
        return
    wanted = _any_lit_view()
    for window in bpy.context.window_manager.windows:
        for source in baked_sources(window.scene):
            for holder in filter(_is_editable, rig.holders(source)):
                nodes.show_discs(holder, wanted)


def register() -> None:
    _state.handle = SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_state.handle, "WINDOW")
    if bpy.app.timers.is_registered(_switch_discs):
        bpy.app.timers.unregister(_switch_discs)
    _state.handle = _state.shader = _state.hexagon = _state.rings = None
    _state.textures.clear()
