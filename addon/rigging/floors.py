# SPDX-License-Identifier: GPL-3.0-or-later
"""The floor that a figure was found on: a capture is levelled by it, and motions walk on it."""

import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix, Vector

from structsurfel._host import Doubles, Floats

from ..base import axes, temporary
from ..base.matrices import doubles, inverse
from ..surfaces import baked

_FLOOR = "structsurfel_floor"
"""A custom property of a source, in its own space: a unit normal that points up, and an offset."""
_IS_GROUND = "structsurfel_has_ground"
"""Whether that floor was captured, and not just told from the figure's feet."""
_TOUCHING = 0.03
"""As a share of the figure's size."""
_STRAYS = 0.001
_STEEPEST = np.radians(30)


def _moved(floor: Doubles | Floats, matrix: Doubles) -> Doubles:
    plane = np.append(floor[:3], -floor[3]) @ inverse(matrix)
    return np.asarray(plane * (1, 1, 1, -1) / np.linalg.norm(plane[:3]).clip(1e-30))


def remember(
    context: Context,
    source: Object,
    floor: Doubles | Floats | None,
    to_own: Doubles,
    *,
    is_ground: bool,
) -> None:
    """Ground that Isolate has taken away counts for more than a floor that is told from feet."""
    if floor is None or (source.get(_IS_GROUND) and not is_ground):
        return
    own = _moved(floor, to_own)
    source[_FLOOR], source[_IS_GROUND] = own.tolist(), is_ground
    if is_ground and source.structsurfel_rig.level and _is_as_imported(source):
        in_world = _moved(own, doubles(source.matrix_world))
        turn = Vector(in_world[:3]).rotation_difference((0, 0, 1))
        if turn.angle < _STEEPEST:
            levelling = Matrix.LocRotScale((0, 0, -in_world[3]), turn, None)
            source.matrix_world = levelling @ source.matrix_world
            context.view_layer.update()


def _is_as_imported(source: Object) -> bool:
    """Nothing depends on where it is."""
    up, imported = axes.up_of(source), np.eye(4)
    is_tied = source.parent or source.children or source.animation_data or source.constraints
    if up is None or is_tied or axes.survey_of(source).any() or baked.surface_of(source):
        return False
    imported[:3, :3] = axes.to_blender(up)
    return bool(np.allclose(source.matrix_world, imported, atol=1e-5))


def under(context: Context, source: Object, armature: Object, body: Doubles) -> Doubles | None:
    """In the armature's space, as the points of `body` are. None if they no longer stand on it."""
    if _FLOOR not in source:
        return None
    with temporary.evaluated(context, source):
        to_armature = inverse(doubles(armature.matrix_world)) @ doubles(source.matrix_world)
    floor = _moved(doubles(source[_FLOOR]), to_armature)
    clearance = np.quantile(body @ floor[:3], _STRAYS) - floor[3]
    return floor if abs(clearance) <= _TOUCHING * np.ptp(body, axis=0).max() else None
