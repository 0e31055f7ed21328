# SPDX-License-Identifier: GPL-3.0-or-later
"""Fits motions to an armature, and keys each as an action."""

import math
from collections.abc import Sequence

import numpy as np
from bpy.types import Bone, Context, Object

import structsurfel as ss
from structsurfel._host import Doubles, fitted_clip

from ..base.matrices import doubles
from ..motion import bone_actions
from ..rigging import armatures
from . import bodies, ik_controls
from .motion_sources import fps_of

MATCHING = "structsurfel_matching"
"""A custom property of the armature's data: the joint that each bone last followed."""
NO_JOINT = "none"
_MOST_FRAMES = 10_000
"""Of a cycle's repeats."""


def add_motions(
    context: Context, armature: Object, motions: Sequence[ss.Motion | str], *, in_place: bool
) -> list[str]:
    """From the scene's first frame. A cycle repeats to its last, and it grows to hold any other.

    The first motion plays. Returns the names of the actions.
    """
    scene, fps = context.scene, fps_of(context.scene)
    (target, found), keyed, matchings = bodies.target_of(context, armature), [], []
    for motion in motions:
        clip, is_cycle = fitted_clip(
            target, motion, _choices(armature, found, motion), in_place=in_place
        )
        steps = math.floor(clip.duration * fps + 1e-3)
        if is_cycle:
            steps = max(steps, min(scene.frame_end - scene.frame_start, _MOST_FRAMES))
        frames = doubles(range(steps + 1))
        poses = doubles([clip.transforms(frame / fps) for frame in frames])
        keyed.append(bone_actions.Motion(clip.name, scene.frame_start + frames, poses))
        matchings.append(clip.joints)

    names = [bone.name for bone in found]
    if stuck := _connected_movers(found, keyed[0].poses):
        with armatures.editing(context, armature) as edit_bones:
            for name in stuck:
                edit_bones[name].use_connect = False
    if controls := ik_controls.existing(armature, target):
        names += [name for control in controls for name in control.names]
        keyed = [
            each._replace(
                poses=np.hstack([each.poses, ik_controls.poses(armature, controls, each.poses)])
            )
            for each in keyed
        ]
    animation = armature.animation_data_create()
    if animation.action:
        animation.action.use_fake_user, animation.action = True, None
    bone_actions.add_actions(armature, names, keyed)
    armature.data[MATCHING], armature.data.pose_position = matchings[0], "POSE"
    scene.frame_end = max(scene.frame_end, int(keyed[0].frames[-1]))
    scene.frame_set(scene.frame_current)
    return [str(each.name) for each in keyed]


def _choices(armature: Object, found: list[Bone], motion: ss.Motion | str) -> dict[str, str | None]:
    """The artist's pairs. Those that name a joint of some other motion are passed over."""
    known = () if isinstance(motion, str) else motion.skeleton.names
    chosen = {bone.name: armature.pose.bones[bone.name].structsurfel_follows for bone in found}
    return {
        name: other if other in known else None
        for name, other in chosen.items()
        if other in known or other.lower() == NO_JOINT
    }


def _connected_movers(found: list[Bone], poses: Doubles) -> list[str]:
    """Blender does not let a bone that is connected to its parent move away, as hips must."""
    is_moved = (poses != np.eye(4)).any(axis=(0, 2, 3))
    moved = {bone.name for bone, moves in zip(found, is_moved, strict=True) if moves}
    return [
        it.name
        for it in found
        if it.name in moved and it.use_connect and it.parent.name not in moved
    ]
