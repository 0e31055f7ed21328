"""Motions and inverse kinematics for an armature, whose bones need not be a model's blocks."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles, Indices
from structsurfel._base.errors import InputError
from structsurfel._base.rotations import normalized
from structsurfel._kinematics.bone_frames import flexion
from structsurfel._kinematics.figure import Figure, Surface
from structsurfel._kinematics.limb_search import Limb
from structsurfel._kinematics.retarget import Target
from structsurfel._model.clips import Clip
from structsurfel._model.motion import Motion
from structsurfel._model.skeleton import Skeleton


def motion_target(skeleton: Skeleton, points: Doubles, joints: Indices, up: Doubles) -> Target:
    """Each of `points` is on the body, and moves with one of `joints`, or with none at -1."""
    surface = Surface(points[joints >= 0], joints[joints >= 0])
    return skeleton._target(surface, normalized(up))


def fitted_clip(
    target: Target, motion: Motion | str, joints: Mapping[str, str | None], *, in_place: bool
) -> tuple[Clip, bool]:
    """As `Clip` makes it for a model, and whether it is a cycle."""
    clip = Clip.__new__(Clip)
    return clip, clip._fit(target, motion, True, joints, in_place).is_cycle


class HingedLimb(NamedTuple):
    joints: Limb
    side: str
    """L or R."""
    is_hind: bool
    """Whether it is a leg, and not an arm or a front leg."""
    places: Doubles
    """(3, 3) its joints at rest."""
    facings: Doubles
    """(2, 3) across each of its two bones, the way that its knee or elbow points."""
    length: float

    def poles(self, poses: Doubles) -> Doubles:
        """(F, 3) where a pole keeps it as it is in these (F, J, 4, 4) poses."""
        upper, end = poses[:, self.joints.upper, :3], poses[:, self.joints.end, :3]
        middle = (upper @ (*self.places[0], 1) + end @ (*self.places[2], 1)) / 2
        return np.asarray(middle + self.length * normalized(upper[..., :3] @ self.facings[0]))


def hinged_limbs(target: Target) -> list[HingedLimb]:
    if (body := target.anatomy()) is None:
        raise InputError("the armature is no biped or quadruped: two pairs of limbs were not found")
    frames = Figure(body, target.surface, target.floor, target.up).frames
    return [
        HingedLimb(
            limb,
            "LR"[number % 2],
            number < 2,
            target.tree.places[list(limb)],
            flexion(number) * frames[list(limb[:2]), :, 2],
            body.length((limb,)),
        )
        for number, limb in enumerate(body.limbs)
    ]
