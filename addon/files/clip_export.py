# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives an exported model its armature's skeleton, and that armature's actions as clips."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

import structsurfel as ss
from structsurfel._host import INTERPOLATIONS, Clips, Doubles

from ..base import bones, temporary
from ..base.arrays import read_array
from ..base.matrices import decomposed, doubles, has_shear, inverse, world_of
from ..motion import armature as armature_driver
from ..motion import fcurves, parenting
from ..motion.bone_actions import CONSTANT_TOLERANCE, IS_TRACKS, Motion, evaluated_copies
from ..surfaces import baked
from . import warp_tracks
from .skeletons import sampled_frames, with_block_names


def with_armature(
    model: ss.Model, surface: Object, to_file: Doubles, from_world: Doubles
) -> ss.Model:
    """`model` is the surface's, turned by `to_file`. Clips play where `from_world` puts frames."""
    armature, scene = baked.armature_of(surface), bpy.context.scene
    found = [armature and bones.find(each, armature) for each in surface.structsurfel_motion.blocks]
    if armature is None or not any(found):
        return model
    with temporary.evaluated(bpy.context, surface):
        depsgraph = bpy.context.evaluated_depsgraph_get()
        to_model = to_file @ inverse(armature_driver.from_model(surface, depsgraph))
        to_world = world_of(surface, depsgraph) @ armature_driver.to_surface(surface, depsgraph)
    rests = doubles([bone.matrix_local if bone else Matrix() for bone in found])
    if model.skeleton is None:
        model = _with_skeleton(model, found, to_model @ rests)
    carries = armature in parenting.with_parents(baked.source_or_stand_in(surface))
    users = _action_users(armature)
    motions = [_sampled(armature, found, *each, carries=carries) for each in users.items()]
    if not motions:
        return model
    parents = model.skeleton.parents if model.skeleton else np.full(len(found), -1)
    fps = scene.render.fps / scene.render.fps_base
    clips = _clips(motions, rests, parents, to_model, from_world @ to_world, fps)
    active = [name for name, user in users.items() if user.action == armature.animation_data.action]
    return warp_tracks.with_shape_tracks(replace(model, clips=clips), surface, motions, active, fps)


def _with_skeleton(model: ss.Model, found: list[Any], rests: Doubles) -> ss.Model:
    """Adds a skeleton and names the blocks after its bones, if each block has its own bone."""
    rows = {bone.name: row for row, bone in enumerate(found) if bone}
    if len(rows) < len(found):
        return model
    parents = [bones.parent_row(bone, rows) for bone in found]
    skeleton = ss.Skeleton(rests[:, :3, 3], parents, rows, rests[:, :3, :3])
    return replace(with_block_names(model, list(rows)), skeleton=skeleton)


def _action_users(armature: Object) -> dict[str, Any]:
    """Maps each clip's name to the NLA strip or the animation data that has its action."""
    animation, users, seen = armature.animation_data, dict[str, Any](), set()
    named = [
        (track.name if len(track.strips) == 1 else "", strip)
        for track in (animation.nla_tracks if animation else ())
        for strip in track.strips
    ]
    for name, user in [*named, *([("", animation)] if animation else [])]:
        keyed = fcurves.of_action(user.action, user)
        is_posing = any(curve.data_path.startswith("pose.") for curve in keyed)
        if is_posing and user.action not in seen and IS_TRACKS not in user.action:
            seen.add(user.action)
            is_given = name and not name.startswith(("NlaTrack", "[Action Stash]"))
            name = name if is_given else user.action.name
            while name in users:
                name += "_"
            users[name] = user
    return users


def _sampled(armature: Object, found: list[Any], name: str, user: Any, *, carries: bool) -> Motion:
    """Keys on the object count too. Unless it `carries` the mesh, they move only the pivots."""
    keyed = fcurves.of_action(user.action, user)
    keys = [read_array(curve.keyframe_points, "co", 2)[:, 0] for curve in keyed]
    frames, poses = sampled_frames(np.concatenate(keys), *user.action.frame_range), []
    from_now = inverse(doubles(armature.matrix_basis))
    for posed in evaluated_copies(armature, user, frames):
        pose = armature_driver.skinning_matrices(posed, found)
        if posed.matrix_basis != armature.matrix_basis:
            move = from_now @ doubles(posed.matrix_basis)
            pose = move @ pose if carries else move @ pose @ inverse(move)
        poses.append(pose)
    return Motion(name, frames, doubles(poses))


def _clips(
    motions: list[Motion],
    rests: Doubles,
    parents: Any,
    to_model: Doubles,
    to_place: Doubles,
    fps: float,
) -> Clips:
    """`rests` and the poses are in the armature's space.

    `to_model` takes that to the model at rest, and `to_place` to where the clips play.
    """

    def changes(motion: Motion, joint: int, parent: int) -> Doubles:
        above = motion.poses[:, parent] if parent >= 0 else np.eye(4)
        inverses = np.linalg.pinv(above @ rests[joint], rcond=1e-14)
        return np.asarray(inverses @ motion.poses[:, joint] @ rests[joint])

    # A joint stands alone if it comes before its parent, or does not stretch with it.
    parents = np.where(parents < np.arange(len(rests)), parents, -1).astype(np.int32)
    for joint, parent in enumerate(parents):
        if any(has_shear(changes(motion, joint, parent)) for motion in motions):
            parents[joint] = -1
    channels, times, values, ends = [], [], [], []
    first_time = first_value = 0
    for motion in motions:
        times.append((motion.frames - motion.frames[0]) / fps)
        for joint, parent in enumerate(parents):
            location, turn, scale = decomposed(changes(motion, joint, parent))
            for kind, keys in enumerate((location, np.roll(turn, -1, axis=1), scale)):
                keys = keys[:1] if np.ptp(keys, axis=0).max() < CONSTANT_TOLERANCE else keys
                linear = INTERPOLATIONS.index("LINEAR")
                channels.append((joint, kind, linear, len(keys), first_time, first_value))
                values.append(keys.ravel())
                first_value += keys.size
        first_time += len(motion.frames)
        ends.append(len(channels))
    above = np.concatenate([np.linalg.inv(rests), to_place[None]])
    return Clips(
        tuple(str(motion.name) for motion in motions),
        np.array([each[-1] for each in times], np.float32),
        np.array(ends, np.int32),
        np.array(channels, np.int32),
        np.concatenate(times, dtype=np.float32),
        np.concatenate(values, dtype=np.float32),
        parents,
        np.ascontiguousarray((above[parents] @ rests)[:, :3]),
        np.tile(doubles([0, 0, 0, 0, 0, 0, 1, 1, 1, 1]), (len(rests), 1)),
        np.ascontiguousarray(np.linalg.inv(to_model @ rests)[:, :3]),
    )
