# SPDX-License-Identifier: GPL-3.0-or-later
"""A model's skeleton as an armature, and its clips as poses to key."""

from dataclasses import replace

import numpy as np
from bpy.types import Context, Object

import structsurfel as ss
from structsurfel._host import Doubles, clip_keys, nearest_rotations

from ..base.matrices import doubles
from ..motion.bone_actions import Motion
from ..rigging import armatures

_MOST_FRAMES = 100_000
_CLOSEST_KEYS = 0.015
"""In frames. Blender merges keys that are closer than 0.01."""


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
