# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps where the auto-rig found a mesh's limbs fused, and parts them there for each bake.

The artist's mesh is never changed. A vertex that is moved afterwards is no longer cut.
"""

from typing import Any

import numpy as np
from bpy.types import Context, Object

import structsurfel as ss
from structsurfel._host import Bytes, Doubles, Indices, contact_table, parted_with_paint

from ..base import temporary
from ..base.matrices import transformed
from ..motion import rest_shape
from ..paint import meshes
from ..sources import render_settings
from .auto_paint import ORIGIN
from .state import state_of

_KEY = "contacts"


def store(
    context: Context,
    source: Object,
    rig: "ss.AutoRig",
    rigged: ss.Mesh | ss.Points,
    to_own: Doubles,
) -> None:
    source.structsurfel_rig.pop(_KEY, None)
    if not isinstance(rigged, ss.Mesh) or rig.kind == "plain":
        return
    with (
        temporary.evaluated(context, source),
        temporary.changed(render_settings.for_bake(source, context.scene)),
        temporary.changed(rest_shape.armatures_off(source)),
    ):
        table = contact_table(rig, rigged, meshes.evaluated_shape(context, source))
    if len(table):
        table[:, :3] = transformed(to_own, table[:, :3])
        source.structsurfel_rig[_KEY] = table.ravel()


def are_stored(source: Object) -> bool:
    return _KEY in (state_of(source) or ())


def parted(
    source: Object, mesh: ss.Mesh, paint: Any, linear: Doubles
) -> tuple[ss.Mesh, Bytes, Indices] | None:
    """`mesh` was read with that matrix. The cuts hold for as long as the auto-rig's paint does."""
    state, blocks = state_of(source), source.structsurfel_paint.blocks
    is_own = np.ndim(paint) == 3 and any(each.origin.startswith(ORIGIN) for each in blocks)
    if not (is_own and state and are_stored(source)):
        return None
    table = np.array(state[_KEY], float).reshape(-1, 6)
    table[:, :3] = table[:, :3] @ linear.T - mesh.origin
    return parted_with_paint(mesh, paint, table)
