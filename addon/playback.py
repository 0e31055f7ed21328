# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the soft surfels whenever a control has moved. Blender moves the hard ones itself."""

import hashlib
import warnings
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

import structsurfel as ss

from . import points, storage
from .settings import baked_sources

problems: dict[int, str] = {}
"""Why the last pose of a source, by its `session_uid`, failed or fell short."""


def explain(error: Exception) -> str:
    """A sentence for the artist."""
    if isinstance(error, ss.Error):
        return str(error)[:1].upper() + str(error)[1:]
    if isinstance(error, MemoryError):
        return "Out of memory; use fewer surfels"
    return f"Unexpected error ({type(error).__name__}: {error})"


@bpy.app.handlers.persistent
def _pose_all(scene: Scene, depsgraph: Depsgraph | None = None) -> None:
    for source in baked_sources(scene.original):
        try:
            _pose(source, depsgraph or bpy.context.evaluated_depsgraph_get())
        except Exception as error:  # A handler has no caller to tell; the panel shows it.
            problems[source.session_uid] = explain(error)


def _pose(source: Object, depsgraph: Depsgraph) -> None:
    settings = source.structsurfel
    surface = settings.surface.evaluated_get(depsgraph)
    if settings.stored is None or not surface.is_evaluated or settings.surface.mode == "EDIT":
        return
    # In a render, only the evaluated objects are at the frame that is being made.
    to_surface = surface.matrix_world.inverted_safe()
    matrices = []
    for block in settings.blocks:
        if block.control is None or not block.control.users_collection:
            raise ss.InputError(
                f"the control of block {block.name} is deleted; undo, or bake again"
            )
        control = block.control.evaluated_get(depsgraph)
        if control.parent == surface and not control.constraints and not control.rigid_body:
            # Free of the rounding in world matrices, so that moving the whole model poses nothing.
            local = control.matrix_parent_inverse @ control.matrix_basis
        else:
            local = to_surface @ control.matrix_world
        matrices.append(local @ Matrix.Translation(block.pivot).inverted())
    transforms = np.array(matrices, np.float32)

    # The stamp lives on the mesh, so that it stays true through undo and reopening.
    mesh = settings.surface.data
    stamp = hashlib.sha256(settings.stored["token"].encode() + transforms.tobytes()).hexdigest()
    if mesh.get(points.STAMP) != stamp:
        with warnings.catch_warnings(record=True) as caught:
            soft = storage.player_of(settings.stored).pose(transforms).soft
        points.write(mesh, soft, stamp)
        mesh["structsurfel_note"] = " ".join(str(warning.message) for warning in caught)
    problems[source.session_uid] = mesh.get("structsurfel_note", "")


@bpy.app.handlers.persistent
def _forget(*_: Any) -> None:
    storage.drop_players()
    problems.clear()


_HANDLERS = {
    "frame_change_post": _pose_all,
    "depsgraph_update_post": _pose_all,
    "load_pre": _forget,
}


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    _forget()
