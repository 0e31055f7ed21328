# SPDX-License-Identifier: GPL-3.0-or-later
"""A model's skeleton as an armature, and its clips and tracks as actions."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Bone, Context, Object
from mathutils import Matrix

import structsurfel as ss
from structsurfel._host import Doubles, clip_keys, nearest_rotations

from ..base.matrices import decomposed, doubles, has_shear
from ..motion import fcurves
from ..rigging import armatures

IS_TRACKS = "structsurfel_is_tracks"
"""A custom property of the action that holds a file's recorded frames, and is no clip."""
_MOST_FRAMES = 100_000
_CLOSEST_KEYS = 0.015
"""In frames. Blender merges keys that are closer than 0.01."""
CONSTANT_TOLERANCE = 1e-6
"""A channel that varies by less needs only one key."""


class Motion(NamedTuple):
    name: str | None
    """None for the tracks of an animation."""
    frames: Doubles
    poses: Doubles
    """(F, J, 4, 4) from rest to posed."""


def with_block_names(model: ss.Model, names: list[str]) -> ss.Model:
    sizes = map(model.report.block_sizes.__getitem__, model.blocks.names)
    return replace(
        model,
        blocks=replace(model.blocks, names=tuple(names)),
        report=replace(model.report, block_sizes=dict(zip(names, sizes, strict=True))),
    )


def build(context: Context, source: Object, model: ss.Model) -> tuple[Object, list[str]]:
    """The armature, and each joint's bone. The model has Blender's axes, at the source's origin."""
    skeleton, made = model.skeleton, []
    assert skeleton is not None
    armature = armatures.new(context, source, armatures.FILE)
    with armatures.editing(context, armature) as edit_bones:
        for row, name in enumerate(skeleton.names):
            made.append(bone := edit_bones.new(name))
            bone.head, (along, z_axis) = skeleton.joints[row], _bone_axes(model, row)
            bone.tail = skeleton.joints[row] + along
            bone.align_roll(z_axis)
        for bone, parent in zip(made, skeleton.parents, strict=True):
            bone.parent = made[parent] if parent >= 0 else None
        names = [bone.name for bone in made]
    armatures.attach(context, source, armature)
    return armature, names


def _bone_axes(model: ss.Model, row: int) -> tuple[Doubles, Doubles]:
    """From head to tail, and its Z. It lies along the joint's axis that points most to its limb."""
    skeleton = model.skeleton
    assert skeleton is not None
    axes, children = nearest_rotations(doubles(skeleton.axes[row])), skeleton.parents == row
    reach = 1.5 * (model.blocks.centers[row] - skeleton.joints[row])
    if children.any():
        reach = skeleton.joints[children].mean(axis=0) - skeleton.joints[row]
    lengths = reach @ axes
    axis = int(np.abs(lengths).argmax()) if lengths.any() else 1
    length = max(abs(lengths[axis]), 2 * model.spacing)
    return axes[:, axis] * np.copysign(length, lengths[axis]), axes[:, (axis + 1) % 3]


def motions_of(model: ss.Model, fps: float) -> list[Motion]:
    """Each clip from frame 0, at its own keys and at each frame between."""
    motions = []
    for name in model.clips:
        clip = ss.Clip(model, name, loop=False)
        keys = [doubles([0, clip.duration * fps])]
        for seconds, is_step in clip_keys(model, name):
            keys.append(times := fps * doubles(seconds))
            if is_step:
                keys.append(times - 2 * _CLOSEST_KEYS)
        frames = sampled_frames(np.concatenate(keys), 0, clip.duration * fps)
        poses = doubles([clip.transforms(frame / fps) for frame in frames])
        motions.append(Motion(name, frames, poses))
    return motions


def sampled_frames(keys: Doubles, first: float, last: float) -> Doubles:
    """The keys from `first` to `last`, and the whole frames between them."""
    whole = np.arange(np.ceil(first), last) if last - first < _MOST_FRAMES else ()
    frames = np.concatenate([keys, whole, (first, last)]).clip(first, last)
    frames = np.unique(np.where(np.abs(frames - frames.round()) < 1e-3, frames.round(), frames))
    kept = [frames[0]]
    for frame in frames[1:]:
        if frame - kept[-1] >= _CLOSEST_KEYS:
            kept.append(frame)
    return doubles(kept)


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
        for bone in bones:
            _key(armature, bone, motion, _bases(bone, rows, motion.poses))
        action, slot = animation.action, getattr(animation, "action_slot", None)
        action.name, playing = motion.name or armature.name, playing or (action, slot)
        if motion.name is None:
            action[IS_TRACKS] = True
        else:
            track = animation.nla_tracks.new()
            track.name, track.mute = motion.name, True
            track.strips.new(motion.name, 0, action)
        animation.action = None
    if playing:
        fcurves.play(animation, *playing)


def _bases(bone: Bone, rows: dict[str, int], poses: Doubles) -> Doubles:
    """(F, 4, 4) the bone's `matrix_basis` in each pose."""
    rest, parent = doubles(bone.matrix_local), bone.parent
    posed = poses[:, rows[bone.name]] @ rest
    if parent is None:
        return np.asarray(np.linalg.inv(rest) @ posed)
    above = poses[:, rows[parent.name]]
    if bone.inherit_scale == "FULL":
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
    names = "location", "rotation_quaternion", "scale"
    for name, values in zip(names, decomposed(bases), strict=True):
        is_still = np.ptp(values, axis=0).max() < CONSTANT_TOLERANCE
        keys = np.unique([0, len(values) - 1]) if is_still else slice(None)
        path = armature.pose.bones[bone.name].path_from_id(name)
        fcurves.write(armature, path, motion.frames[keys], values[keys], bone.name)
