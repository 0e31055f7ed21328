"""A motion that belongs to no model: a skeleton of its own, and how that moves."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Doubles, doubles, positive
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.records import Record
from structsurfel._base.rotations import check_affine, homogeneous
from structsurfel._base.up import Up, checked_up, up_vector
from structsurfel._kinematics.keyframes import Keyframes, checked_seconds, keyed_poses
from structsurfel._kinematics.recording import Recording

from .skeleton import Skeleton


class Motion(Record):
    """What `load_motion` reads, and `Clip` plays on any biped or quadruped.

    `transforms` is (F, J, 4, 4): the skeleton's poses, from rest to posed, `fps` to a second.
    `up` is the axis that points up, such as "+z". Without it, the motion itself must show.
    """

    skeleton: Skeleton
    fps: float
    up: Up | None
    _keys: Keyframes
    _number: int

    def __init__(
        self,
        skeleton: Skeleton,
        transforms: ArrayLike,
        fps: float = 24,
        *,
        name: str = "motion",
        up: str | None = None,
    ) -> None:
        if not isinstance(skeleton, Skeleton):
            raise InputTypeError(f"skeleton must be an ss.Skeleton, not {type(skeleton).__name__}")
        poses = doubles(transforms, "transforms", (None, len(skeleton), 4, 4))
        if not len(poses):
            raise InputError("transforms is empty: there must be at least one frame")
        check_affine(poses, "transforms")
        fps = positive(fps, "fps")
        keys = keyed_poses(str(name), fps, skeleton.joints.astype(np.float64), poses)
        vars(self).update(vars(self._of(skeleton, keys, 0, fps, checked_up(up))))

    @classmethod
    def _of(
        cls, skeleton: Skeleton, keys: Keyframes, number: int, fps: float, up: Up | None
    ) -> Motion:
        motion = cls.__new__(cls)
        vars(motion).update(skeleton=skeleton, fps=fps, up=up, _keys=keys, _number=number)
        return motion

    @property
    def name(self) -> str:
        return self._keys._names[self._number]

    @property
    def duration(self) -> float:
        """The time of the last key, in seconds."""
        return float(self._keys._durations[self._number])

    def transforms(self, seconds: float) -> Doubles:
        """(J, 4, 4) from rest to posed, for its own skeleton. Outside its keys it holds still."""
        return homogeneous(self._keys._sample(self._number, checked_seconds(seconds)))

    def _recording(self) -> Recording:
        up = None if self.up is None else up_vector(self.up)
        return Recording(self.skeleton._tree(), self._keys, self._number, self.fps, up)

    def __repr__(self) -> str:
        joints = len(self.skeleton)
        return f"<Motion {self.name!r}: {joints:,} joints, {self.duration:.3g} seconds>"
