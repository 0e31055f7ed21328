# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the soft surfels whenever a control has moved. Blender moves the hard ones itself."""

import hashlib
import re
import warnings
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix
from numpy.typing import NDArray

import structsurfel as ss

from . import points, rig, storage
from .settings import baked_sources

_SMALLEST_SCALE = 1e-3
"""Of a block along any axis, and as a share of its largest scale. Less floods its gaps."""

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
    if rig.repair(source):
        depsgraph.update()
    surface = settings.surface.evaluated_get(depsgraph)
    if settings.stored is None or not surface.is_evaluated or settings.surface.mode == "EDIT":
        return
    transforms = _transforms(settings, surface, depsgraph)

    # The stamp lives on the mesh, so that it stays true through undo and reopening.
    mesh = settings.surface.data
    stamp = hashlib.sha256(settings.stored["token"].encode() + transforms.tobytes()).hexdigest()
    if mesh.get(points.STAMP) != stamp:
        with warnings.catch_warnings(record=True) as caught:
            try:
                soft = storage.player_of(settings.stored).pose(transforms).soft
            except ss.Error as error:
                raise ss.InputError(_with_names(str(error), settings.blocks)) from error
        points.write(mesh, soft, stamp)
        mesh["structsurfel_note"] = " ".join(str(warning.message) for warning in caught)
    notes = [
        f"{_label(block)} is deleted; undo, or bake again."
        for block in settings.blocks
        if block.control is None or not block.control.users_collection
    ]
    problems[source.session_uid] = " ".join([*notes[:1], mesh.get("structsurfel_note", "")]).strip()


def _transforms(settings: Any, surface: Object, depsgraph: Depsgraph) -> NDArray[np.float32]:
    """What Blender does to each block's part, in the space of the evaluated `surface`."""
    # In doubles, because the translations of a far model cancel.
    to_surface = np.eye(4)
    world = _doubles(surface.matrix_world)
    to_surface[:3, :3] = np.linalg.pinv(world[:3, :3])
    to_surface[:3, 3] = -to_surface[:3, :3] @ world[:3, 3]
    controls, offsets = np.tile(np.eye(4), (2, len(settings.blocks), 1, 1))
    for index, block in enumerate(settings.blocks):
        part = block.part
        if block.control is None:
            continue
        # In a render, only the evaluated objects are at the frame that is being made.
        control = block.control.evaluated_get(depsgraph)
        if control.parent == surface and not control.constraints and not control.rigid_body:
            # Free of the rounding in world matrices, so that moving the whole model poses nothing.
            controls[index] = _in_parent(control)
        else:
            controls[index] = to_surface @ _doubles(control.matrix_world)
        if part is None:
            offsets[index, :3, 3] = settings.origin - block.rest
        else:
            # Applying a control's transform hands it down to the part.
            offsets[index] = _in_parent(part)
    _unflatten(controls[:, :3, :3])
    return np.asarray(controls @ offsets, np.float32)


def _doubles(matrix: Matrix) -> NDArray[np.float64]:
    return np.array(matrix, np.float64)


def _in_parent(child: Object) -> NDArray[np.float64]:
    return _doubles(child.matrix_parent_inverse) @ _doubles(child.matrix_basis)


def _unflatten(linear: NDArray[np.float64]) -> None:
    left, scales, right = np.linalg.svd(linear)
    least = _SMALLEST_SCALE * scales[:, :1].clip(1)
    flat = scales[:, 2] < least[:, 0]
    # A flat block has no handedness, and should not come out mirrored.
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    linear[flat] = (left * np.maximum(scales, least)[:, None] @ right)[flat]


def _label(block: Any) -> str:
    if block.control is None:
        return f"The control of block {block.name}"
    return f'The control "{block.control.name}"'


def _with_names(message: str, blocks: Any) -> str:
    return re.sub(r"transforms\[(\d+)\]", lambda found: _label(blocks[int(found[1])]), message)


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
