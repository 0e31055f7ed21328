# SPDX-License-Identifier: GPL-3.0-or-later
"""Motions from files, and from the actions of armatures."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Context, Object, Scene

import structsurfel as ss
from structsurfel._host import MOTION_SUFFIXES, Doubles, load_motions

from ..base.matrices import doubles, inverse
from ..motion.armature import skinning_matrices
from ..motion.bone_actions import evaluated_copies
from . import bodies

SUFFIXES = (*MOTION_SUFFIXES, ".fbx")
_MOST_FRAMES = 100_000
_IMPORTED = (
    *("objects", "armatures", "actions", "meshes", "materials", "images"),
    *("cameras", "lights", "collections"),
)


def fps_of(scene: Scene) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def has_action(thing: Object) -> bool:
    return bool(thing.type == "ARMATURE" and thing.animation_data and thing.animation_data.action)


def action_frames(armature: Object) -> Doubles:
    first, last = armature.animation_data.action.frame_range
    if last - first > _MOST_FRAMES:
        raise ss.LimitError(f"the action is past the limit of {_MOST_FRAMES:,} frames")
    return doubles(first + np.arange(round(last - first) + 1))


def of_armature(armature: Object, fps: float, name: str = "") -> ss.Motion:
    """Its action, with its constraints and with the keys on the object."""
    if not has_action(armature):
        raise ss.InputError(f'"{armature.name}" plays no action; choose one in the Action Editor')
    found, world = bodies.body_bones(armature), doubles(armature.matrix_world)
    skeleton, animation = bodies.skeleton_of(found, world), armature.animation_data
    poses = [
        doubles(posed.matrix_world) @ skinning_matrices(posed, found)
        for posed in evaluated_copies(armature, animation, action_frames(armature))
    ]
    return ss.Motion(skeleton, poses @ inverse(world), fps, name=name or animation.action.name)


def of_file(context: Context, path: Path) -> list[ss.Motion]:
    if path.suffix.lower() != ".fbx":
        return load_motions(path)
    if not path.is_file():
        raise ss.FileError(f"cannot read {path}: there is no such file")
    with _imported(context, path) as things:
        if not (moving := list(filter(has_action, things))):
            raise ss.InputError(f"{path}: it has no animated armature")
        armature = max(moving, key=lambda thing: len(thing.data.bones))
        return [of_armature(armature, fps_of(context.scene), path.stem)]


@contextlib.contextmanager
def _imported(context: Context, path: Path) -> Iterator[list[Object]]:
    """Blender's importer also changes the selection and the frame rate, and both are put back."""
    render, objects = context.scene.render, context.view_layer.objects
    rate, active, selected = (render.fps, render.fps_base), objects.active, list(objects.selected)

    def everything() -> set[bpy.types.ID]:
        return {each for kind in _IMPORTED for each in getattr(bpy.data, kind)}

    before = everything()
    try:
        if "fbx" not in dir(bpy.ops.import_scene):
            raise ss.InputError("Blender's FBX importer is off; enable it in the preferences")
        try:
            bpy.ops.import_scene.fbx(filepath=str(path), use_image_search=False)
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[0].removeprefix("Error: ")
            raise ss.InputError(f"Blender cannot import it: {cause}") from error
        context.view_layer.update()
        yield [each for each in everything() - before if isinstance(each, Object)]
    finally:
        bpy.data.batch_remove(everything() - before)
        (render.fps, render.fps_base), objects.active = rate, active
        for thing in selected:
            thing.select_set(True)
