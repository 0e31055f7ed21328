# SPDX-License-Identifier: GPL-3.0-or-later
"""Poses of an armature's bones to actions, and back."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Bone, Object, PoseBone
from mathutils import Euler, Matrix, Quaternion

from structsurfel._host import Doubles

from ..base.matrices import decomposed, doubles, has_shear
from . import fcurves

IS_TRACKS = "structsurfel_is_tracks"
"""A custom property of the action that holds a file's recorded frames, and is no clip."""
CONSTANT_TOLERANCE = 1e-6
"""A channel that varies by less needs only one key."""


class Motion(NamedTuple):
    name: str | None
    """None for the tracks of an animation."""
    frames: Doubles
    poses: Doubles
    """(F, J, 4, 4) from rest to posed."""


def evaluated_copies(armature: Object, user: Any, frames: Doubles) -> Iterator[Object]:
    """The armature in each frame of the action of `user`: an NLA strip, or animation data.

    Blender poses a copy in a scene of its own, with any constraints, and from rest.
    """
    scene, copy = bpy.data.scenes.new("Structsurfel clips"), armature.copy()
    try:
        scene.collection.objects.link(copy)
        copy.hide_viewport = copy.animation_data.use_nla = False
        fcurves.play(copy.animation_data, user.action, getattr(user, "action_slot", None))
        for bone in copy.pose.bones:
            bone.matrix_basis = Matrix()
        for frame in frames:
            scene.frame_set(int(frame // 1), subframe=frame % 1)
            yield copy.evaluated_get(scene.view_layers[0].depsgraph)
    finally:
        bpy.data.objects.remove(copy)
        bpy.data.scenes.remove(scene)


def add_actions(armature: Object, names: list[str], motions: list[Motion]) -> None:
    """A clip gets a muted NLA track, as from Blender's glTF importer. The first motion plays."""
    bones = [armature.data.bones[name] for name in names]
    rows = {name: row for row, name in enumerate(names)}
    animation, playing = armature.animation_data_create(), None
    for bone in bones:
        # Shear arises where a bone does not stretch with its parent.
        if any(has_shear(_bases(bone, rows, each.poses)) for each in motions):
            bone.inherit_scale = "NONE"
    for motion in motions:
        add_keys(armature, names, motion)
        action, slot = animation.action, getattr(animation, "action_slot", None)
        action.name, playing = motion.name or armature.name, playing or (action, slot)
        if motion.name is None:
            action[IS_TRACKS] = True
        fcurves.stash(animation, motion.name)
    if playing:
        fcurves.play(animation, *playing)


def add_keys(armature: Object, names: list[str], motion: Motion) -> None:
    """To the action that plays, which has none for these bones. Their parents are among them."""
    rows = {name: row for row, name in enumerate(names)}
    for bone in map(armature.data.bones.get, names):
        _key(armature, bone, motion, _bases(bone, rows, motion.poses))


def _bases(bone: Bone, rows: dict[str, int], poses: Doubles) -> Doubles:
    """(F, 4, 4) the bone's `matrix_basis` in each pose."""
    rest, parent = doubles(bone.matrix_local), bone.parent
    posed = poses[:, rows[bone.name]] @ rest
    if parent is None:
        return np.asarray(np.linalg.inv(rest) @ posed)
    above = poses[:, rows[parent.name]]
    if bone.inherit_scale == "FULL" and bone.use_inherit_rotation and bone.use_local_location:
        return np.asarray(np.linalg.pinv(above @ rest, rcond=1e-14) @ posed)
    rests = {"matrix_local": bone.matrix_local, "parent_matrix_local": parent.matrix_local}
    pairs = zip(posed.tolist(), (above @ doubles(parent.matrix_local)).tolist(), strict=True)
    return doubles(
        [
            bone.convert_local_to_pose(Matrix(own), parent_matrix=Matrix(its), invert=True, **rests)
            for own, its in pairs
        ]
    )


def _key(armature: Object, bone: Bone, motion: Motion, bases: Doubles) -> None:
    """Keys every channel, even a constant one, so that no pose is left over from another action."""
    if has_shear(bases):
        warnings.warn("Bones cannot shear, so the file's shear is left out", stacklevel=1)
    posed, (locations, turns, scales) = armature.pose.bones[bone.name], decomposed(bases)
    for name, values in (("location", locations), _rotations(posed, turns), ("scale", scales)):
        is_still = np.ptp(values, axis=0).max() < CONSTANT_TOLERANCE
        keys = np.unique([0, len(values) - 1]) if is_still else slice(None)
        fcurves.write(
            armature, posed.path_from_id(name), motion.frames[keys], values[keys], bone.name
        )


def _rotations(bone: PoseBone, quaternions: Doubles) -> tuple[str, Doubles]:
    """The property that the bone's rotation mode reads, and its values."""
    if bone.rotation_mode in ("QUATERNION", "AXIS_ANGLE"):
        bone.rotation_mode = "QUATERNION"
        return "rotation_quaternion", quaternions
    rows = [Euler()]
    for turn in quaternions.tolist():
        rows.append(Quaternion(turn).to_euler(bone.rotation_mode, rows[-1]))
    return "rotation_euler", doubles(rows[1:])
