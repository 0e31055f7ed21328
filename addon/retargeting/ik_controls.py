# SPDX-License-Identifier: GPL-3.0-or-later
"""Controls with poles for hands and feet.

Blender's solver works on two hidden bones, which lie exactly between a limb's joints and hinge
about their x. The limb's own bones can then have any rolls and tails: they copy hidden twins that
ride on those two.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from structsurfel._host import Doubles, HingedLimb, MotionTarget, hinged_limbs

from ..base.matrices import doubles, translation
from ..motion import bone_actions, fcurves
from ..motion.armature import skinning_matrices
from ..rigging import armatures
from . import bodies
from .bodies import IS_CONTROL
from .motion_sources import action_frames, has_action

_CONSTRAINT = "Structsurfel IK"
_HIDDEN_BONES = "IK Mechanism"
_COLORS = {"L": "THEME04", "R": "THEME01"}
_FIRST_BEND = math.radians(30)
"""The solver starts from here, since from a straight limb it would not know which way to go."""
_POLE_SIZE, _HANDLE_SIZE = 0.1, 0.3
"""In lengths of the limb."""


class Control(NamedTuple):
    limb: HingedLimb

    def name(self, part: str) -> str:
        return f"{part}.{self.limb.side}"

    @property
    def names(self) -> tuple[str, str]:
        """Of the bones that the artist moves: the handle and the pole."""
        handle, pole = ("foot_ik", "knee_pole") if self.limb.is_hind else ("hand_ik", "elbow_pole")
        return self.name(handle), self.name(pole)

    def hidden(self, part: str) -> str:
        return self.name(f"MCH-{'leg' if self.limb.is_hind else 'arm'}_{part}")


def has_controls(armature: Object) -> bool:
    return any(IS_CONTROL in bone for bone in armature.data.bones)


def existing(armature: Object, target: MotionTarget) -> list[Control]:
    controls = map(Control, hinged_limbs(target) if has_controls(armature) else ())
    return [it for it in controls if all(name in armature.data.bones for name in it.names)]


def poses(armature: Object, controls: list[Control], body: Doubles) -> Doubles:
    """(F, 2 * controls, 4, 4) from rest to posed, so that the limbs are as in these poses."""
    columns = []
    for control in controls:
        at_rest = doubles(armature.data.bones[control.names[1]].head_local)
        poles = [translation(place - at_rest) for place in control.limb.poles(body)]
        columns += [body[:, control.limb.joints.end], doubles(poles)]
    return np.stack(columns, axis=1)


def add(context: Context, armature: Object) -> None:
    """They take over the pose or the action that the armature has."""
    remove(context, armature)
    target, found = bodies.target_of(context, armature)
    controls, names = list(map(Control, hinged_limbs(target))), [bone.name for bone in found]
    now = armature.evaluated_get(context.evaluated_depsgraph_get())
    frames = action_frames(armature) if has_action(armature) else None
    posed = (
        [now]
        if frames is None
        else bone_actions.evaluated_copies(armature, armature.animation_data, frames)
    )
    body = doubles([skinning_matrices(each, found) for each in posed])

    with armatures.editing(context, armature) as edit_bones:
        made = [name for control in controls for name in _build(edit_bones, control, names)]
    handled = [name for control in controls for name in control.names]
    collections = armature.data.collections
    hidden = collections.get(_HIDDEN_BONES) or collections.new(_HIDDEN_BONES)
    hidden.is_visible = False
    for name in sorted(set(made) - set(handled)):
        hidden.assign(armature.data.bones[name])
    moves = poses(armature, controls, body)
    if frames is not None:
        bone_actions.add_keys(armature, handled, bone_actions.Motion(None, frames, moves))
    else:
        for name, move in zip(handled, moves[0], strict=True):
            bone = armature.pose.bones[name]
            bone.matrix = Matrix(move.tolist()) @ bone.bone.matrix_local
    for control in controls:
        _constrain(armature, control, names)
    context.scene.frame_set(context.scene.frame_current)


def remove(context: Context, armature: Object) -> None:
    """With the keys that they have in the action that plays."""
    made = [bone.name for bone in armature.data.bones if IS_CONTROL in bone]
    if not made:
        return
    paths = tuple(armature.pose.bones[name].path_from_id() for name in made)
    curves = fcurves.keyed(armature)
    for curve in [each for each in curves if each.data_path.startswith(paths)]:
        curves.remove(curve)
    for bone in armature.pose.bones:
        if constraint := bone.constraints.get(_CONSTRAINT):
            bone.constraints.remove(constraint)
    with armatures.editing(context, armature) as edit_bones:
        for name in made:
            edit_bones.remove(edit_bones[name])
    if (hidden := armature.data.collections.get(_HIDDEN_BONES)) and not hidden.bones:
        armature.data.collections.remove(hidden)


def _build(edit_bones: Any, control: Control, names: list[str]) -> list[str]:
    limb, made = control.limb, []
    upper, lower, end = (edit_bones[names[joint]] for joint in limb.joints)

    def new(name: str, head: Any, tail: Any, z_axis: Any, parent: Any) -> Any:
        if name in edit_bones:
            edit_bones[name].name = f"{name} (old)"
        bone = edit_bones.new(name)
        bone.head, bone.tail, bone.parent, bone.use_deform = head, tail, parent, False
        bone.align_roll(z_axis)
        bone[IS_CONTROL] = True
        made.append(name)
        return bone

    parent = upper.parent
    for row, (part, own) in enumerate((("upper", upper), ("lower", lower))):
        head, tail = limb.places[row : row + 2]
        parent = new(control.hidden(part), head, tail, limb.facings[row], parent)
        new(control.hidden(f"{part}_twin"), own.head, own.tail, own.z_axis, parent)
    pole = limb.poles(np.tile(np.eye(4), (1, len(names), 1, 1)))[0]
    handle = end.head + end.y_axis * max(_HANDLE_SIZE * limb.length, 1.2 * end.length)
    new(control.names[0], end.head, handle, end.z_axis, None)
    new(
        control.names[1],
        pole,
        pole + _POLE_SIZE * limb.length * limb.facings[0],
        upper.y_axis,
        None,
    )
    return made


def _constrain(armature: Object, control: Control, names: list[str]) -> None:
    bones, (handle, pole) = armature.pose.bones, control.names
    for name in control.names:
        bones[name].bone.color.palette = _COLORS[control.limb.side]
    hinge = bones[control.hidden("lower")]
    # With y along it and z towards the knee, a bone flexes by a negative turn about its x.
    hinge.rotation_mode, hinge.rotation_euler.x = "XYZ", -_FIRST_BEND
    hinge.lock_ik_y = hinge.lock_ik_z = True
    solver = hinge.constraints.new("IK")
    solver.target, solver.subtarget, solver.chain_count = armature, handle, 2
    solver.pole_target, solver.pole_subtarget, solver.pole_angle = armature, pole, math.pi / 2
    solver.use_stretch = False
    followed = control.hidden("upper_twin"), control.hidden("lower_twin"), handle
    for joint, name in zip(control.limb.joints, followed, strict=True):
        copy = bones[names[joint]].constraints.new("COPY_ROTATION")
        copy.name, copy.target, copy.subtarget = _CONSTRAINT, armature, name
        copy.owner_space = copy.target_space = "POSE"
