# SPDX-License-Identifier: GPL-3.0-or-later
"""An armature as a skeleton, and with its bake as the target of a motion."""

from dataclasses import replace

import numpy as np
from bpy.types import Bone, Context, Object

import structsurfel as ss
from structsurfel._host import Doubles, MotionTarget, motion_target, surface_of

from ..base import bones, temporary
from ..base.matrices import doubles, inverse, transformed
from ..motion import armature as armature_driver
from ..rigging import floors, skins
from ..surfaces import baked, storage

IS_CONTROL = "structsurfel_ik"
"""A custom property of the bones that Add IK Controls makes."""


def active_armature(context: Context) -> Object | None:
    active, surface = context.view_layer.objects.active, baked.active_surface(context)
    if active and active.type == "ARMATURE":
        return active
    return baked.armature_of(surface) if surface else bones.armature_of(active)


def surfaces_of(context: Context, armature: Object) -> list[Object]:
    return [each for each in baked.surfaces(context.scene) if baked.armature_of(each) == armature]


def body_bones(armature: Object) -> list[Bone]:
    """Those that deform, or else all, with their ancestors."""
    own = [bone for bone in armature.data.bones if IS_CONTROL not in bone]
    deforming = [bone for bone in own if bone.use_deform] or own
    if not deforming:
        raise ss.InputError(f'"{armature.name}" has no bones')
    kept = {each.name for bone in deforming for each in (bone, *bone.parent_recursive)}
    return [bone for bone in armature.data.bones if bone.name in kept]


def skeleton_of(found: list[Bone], matrix: Doubles) -> ss.Skeleton:
    """`matrix` takes it from the armature's space."""
    rests = matrix @ doubles([bone.matrix_local for bone in found])
    rows = {bone.name: row for row, bone in enumerate(found)}
    return skins.skeleton(rests, [bones.parent_row(bone, rows) for bone in found], list(rows))


def target_of(context: Context, armature: Object) -> tuple[MotionTarget, list[Bone]]:
    """In the armature's space. Its bakes show where the soles are, or else its bones' tails do."""
    found = body_bones(armature)
    rows = {bone.name: row for row, bone in enumerate(found)}
    points, joints, floor = [], [], None
    for surface in surfaces_of(context, armature):
        followed = [bones.find(block, armature) for block in surface.structsurfel_motion.blocks]
        if any(followed):
            places, blocks = surface_of(storage.model_of(surface))
            with temporary.evaluated(context, surface):
                to_armature = armature_driver.from_model(surface, context.evaluated_depsgraph_get())
            points.append(transformed(to_armature, places))
            joints.append(
                np.array([rows.get(it.name, -1) if it else -1 for it in followed])[blocks]
            )
            if floor is None and (source := surface.structsurfel_bake.source):
                floor = floors.under(context, source, armature, points[-1])
    if not points:
        points, joints = [doubles([bone.tail_local for bone in found])], [np.arange(len(found))]
    up = inverse(doubles(armature.matrix_world))[:3, 2]
    owners = np.concatenate(joints).astype(np.int32)
    target = motion_target(skeleton_of(found, np.eye(4)), np.vstack(points), owners, up)
    return replace(target, floor=floor), found
