# SPDX-License-Identifier: GPL-3.0-or-later
"""Splats and paint cover what Blender drew in front, so this draws controls and bones again."""

from typing import Any

import gpu
import numpy as np
from bpy.types import Context, Object
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix
from numpy.typing import NDArray

from ..base.arrays import read_array


def _loop(corners: Any) -> NDArray[np.float64]:
    """As pairs of line ends."""
    return np.roll(np.repeat(corners, 2, axis=0), -1, axis=0).astype(np.float64)


_TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_RING = _loop(np.column_stack([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS]))
_SPHERE = np.concatenate([np.roll(_RING, axis, axis=1) for axis in range(3)])
_SQUARES = [_loop([(1, 1, z), (1, -1, z), (-1, -1, z), (-1, 1, z)]) for z in (-1, 1)]
_EMPTIES = {"SPHERE": _SPHERE, "CUBE": np.concatenate([*_SQUARES, *np.roll(_SQUARES, 1, axis=2)])}
_WAIST = 0.1 * np.array([(1, 1, 1), (1, 1, -1), (-1, 1, -1), (-1, 1, 1)])
_OCTAHEDRON = np.concatenate(
    [_loop(_WAIST), *([corner, tip] for corner in _WAIST for tip in ((0, 0, 0), (0, 1, 0)))]
)
_STICK = np.array([(0.0, 0, 0), (0, 1, 0)])

_Shape = tuple[NDArray[np.float64], Matrix, Any, bool]
"""Line ends, their matrix, a colour, and whether it is selected."""


def draw(context: Context, surfaces: list[Object]) -> None:
    overlay, shapes = context.space_data.overlay, list[_Shape]()
    for surface in surfaces if overlay.show_extras else ():
        shapes += _controls(context, surface)
    # Also those that drive nothing yet: the artist builds them inside the model.
    for thing in context.visible_objects if overlay.show_bones else ():
        if thing.type == "ARMATURE" and thing.show_in_front:
            shapes += (_edit_bones if thing.mode == "EDIT" else _bones)(context, thing)
    shader = gpu.shader.from_builtin("POLYLINE_FLAT_COLOR")
    for wanted, width in ((False, 1.2), (True, 2.5)):
        chosen = [shape for shape in shapes if shape[3] == wanted]
        if chosen:
            ends = [lines @ np.transpose(m)[:3, :3] + m.translation for lines, m, *_ in chosen]
            colors = np.repeat([(*each[2], 1) for each in chosen], list(map(len, ends)), axis=0)
            content = {"pos": np.concatenate(ends, dtype="f"), "color": colors.astype("f")}
            shader.bind()
            shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", width * context.preferences.system.pixel_size)
            batch_for_shader(shader, "LINES", content).draw(shader)


def _controls(context: Context, surface: Object) -> list[_Shape]:
    theme, shapes = context.preferences.themes[0].view_3d, list[_Shape]()
    for block in surface.structsurfel_bake.blocks:
        control = block.control
        is_ours = control and control.empty_display_type in _EMPTIES and control.show_in_front
        if is_ours and control.visible_get(viewport=context.space_data):
            is_selected = control.select_get()
            matrix = control.matrix_world @ Matrix.Scale(control.empty_display_size, 4)
            own = theme.empty if surface.structsurfel_bake.color_by == "BLOCK" else block.color
            color = theme.object_active if is_selected else own
            shapes.append((_EMPTIES[control.empty_display_type], matrix, color, is_selected))
    return shapes


def _edit_bones(context: Context, armature: Object) -> list[_Shape]:
    theme, shapes = context.preferences.themes[0].view_3d, list[_Shape]()
    for bone in armature.data.edit_bones:
        if _is_listed(bone) and not bone.hide:
            is_selected = bone.select_head or bone.select_tail
            matrix = armature.matrix_world @ bone.matrix @ Matrix.Scale(bone.length, 4)
            color = theme.vertex_select if is_selected else theme.wire_edit
            shapes.append((_OCTAHEDRON, matrix, color, is_selected))
    return shapes


def _is_listed(bone: Any) -> bool:
    return not bone.collections or any(each.is_visible_effectively for each in bone.collections)


def _bones(context: Context, armature: Object) -> list[_Shape]:
    theme, shapes = context.preferences.themes[0].view_3d, list[_Shape]()
    selected = set(context.selected_pose_bones or ())
    for posed in armature.pose.bones:
        bone, shape = posed.bone, posed.custom_shape
        # Blender 5 hides the pose bone, and Blender 4 the bone.
        if not _is_listed(bone) or getattr(posed, "hide", bone.hide):
            continue
        lines = _OCTAHEDRON if armature.data.display_type == "OCTAHEDRAL" else _STICK
        matrix = posed.matrix @ Matrix.Scale(bone.length, 4)
        if shape and shape.type == "MESH" and armature.data.show_bone_custom_shapes:
            edges = read_array(shape.data.edges, "vertices", 2, np.int32)
            lines = read_array(shape.data.vertices, "co", 3)[edges.ravel()]
            size = posed.custom_shape_scale_xyz * (
                bone.length if posed.use_custom_shape_bone_size else 1
            )
            matrix = (posed.custom_shape_transform or posed).matrix @ Matrix.LocRotScale(
                posed.custom_shape_translation, posed.custom_shape_rotation_euler, size
            )
        color = theme.bone_pose if posed in selected else theme.wire
        shapes.append((lines, armature.matrix_world @ matrix, color, posed in selected))
    return shapes
