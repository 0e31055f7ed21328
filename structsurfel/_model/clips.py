"""A character's clips, and the driver that plays one of them or any other skeleton's motion."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Doubles, fits_float32
from structsurfel._base.errors import InputError
from structsurfel._base.rotations import homogeneous, unflattened
from structsurfel._kinematics.built_in import BUILT_IN_MOTIONS
from structsurfel._kinematics.keyframes import Keyframes, checked_seconds, clip_number
from structsurfel._kinematics.retarget import Retargeted, Target, retarget

from .motion import Motion
from .motion_target import RiggedModel, target_of
from .structure import check_is_model

# A player refuses a block that is flat, so one that a clip scales to zero keeps this much.
_SMALLEST_SCALE = 1e-4
# Key times are float32, so a frame's own time may just miss its key, or pass the clip's end.
_TIME_ROUNDING, _MOST_SLACK = 2**-22, 1e-4


@dataclass(frozen=True, eq=False, repr=False)
class Clips(Keyframes, Mapping[str, "Clip"]):
    """Each clip by its name."""

    _shapes: Keyframes | None = None
    """The same clips, with a joint for each of the model's shapes, whose x is the weight."""

    def __getitem__(self, name: str) -> Clip:
        if name not in self._names:
            raise KeyError(name)
        return Clip._of(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<Clips: {', '.join(map(repr, self._names)) or 'none'}>"


class ModelWithClips(RiggedModel, Protocol):
    """An `ss.Model`, which holds clips and so is defined after them."""

    @property
    def clips(self) -> Clips: ...


class Clip:
    """Plays one of the model's own clips, a `Motion`, or the built-in "walk", "wave" or "idle".

    `name` may be left out where `model.clips` has only one. The clip starts again after `duration`
    seconds, or with `loop=False` holds its last pose.

    A motion is fitted to the model, which must be a biped or a quadruped. It starts where the model
    stands, facing as that does. A cycle, such as a walk, travels on as it repeats, unless
    `in_place` takes the travel out. `joints` overrules the matching: it maps names of the model's
    joints to those of the motion's, or to None for a branch that is to keep its shape.
    """

    _clips: Keyframes
    _fitted: Retargeted | None = None
    _in_place = False

    def __init__(
        self,
        model: ModelWithClips,
        name: str | Motion | None = None,
        *,
        loop: bool = True,
        joints: Mapping[str, str | None] | None = None,
        in_place: bool = False,
    ) -> None:
        check_is_model(model)
        names = list(model.clips)
        is_built_in = isinstance(name, str) and name in BUILT_IN_MOTIONS and name not in names
        if isinstance(name, Motion) or (name and is_built_in):
            self._fit(target_of(model), name, loop, joints, in_place)
            return
        if name not in names and Path(str(name)).suffix.lower() in (".bvh", ".glb", ".gltf"):
            raise InputError(f"for the motion in that file, give ss.load_motion({str(name)!r})")
        if not names:
            raise InputError(
                "the model has no clips; load an animated glTF file, and bake it with its own "
                "skin: ss.bake(mesh, mesh.skin), or --skin on the command line. A biped or a "
                "quadruped also plays ss.load_motion(path), 'walk', 'wave' and 'idle'"
            )
        self._clips, self._number = model.clips, clip_number(names, name, "the model")
        self._loop = bool(loop)
        if joints is not None or in_place:
            raise InputError(
                "joints and in_place are for a motion, and the model's own clips play as they are; "
                "read this one with ss.load_motion"
            )

    @classmethod
    def _of(cls, clips: Clips, name: str) -> Clip:
        clip = cls.__new__(cls)
        clip._clips, clip._number, clip._loop = clips, clips._names.index(name), True
        return clip

    def _fit(
        self, target: Target, motion: Motion | str, loop: bool, joints: object, in_place: bool
    ) -> Retargeted:
        self._loop, self._in_place = bool(loop), bool(in_place)
        recording = motion if isinstance(motion, str) else motion._recording()
        self._fitted = retarget(target, recording, joints, self._loop)
        self._clips, self._number = self._fitted.keys, 0
        return self._fitted

    @property
    def name(self) -> str:
        return self._clips._names[self._number]

    @property
    def duration(self) -> float:
        """The time of the last key, in seconds."""
        return float(self._clips._durations[self._number])

    @property
    def joints(self) -> dict[str, str]:
        """The motion's joint that each of the model's follows. Empty for the model's own clips."""
        return dict(self._fitted.names) if self._fitted else {}

    def shapes(self, seconds: float) -> Doubles | None:
        """(K,) the weights of `model.shapes`, in their order. None if no clip keys any."""
        keys = self._clips._shapes if isinstance(self._clips, Clips) else None
        if keys is None:
            return None
        return keys._sample(self._number, self._own_time(checked_seconds(seconds)))[:, 0, 3]

    def travel(self, seconds: float) -> Doubles:
        """(3,) how far a motion has carried the model over the floor, less the sway of its steps.

        A camera that is moved by this keeps the model in view. It is what `in_place` takes out.
        """
        seconds = checked_seconds(seconds)
        if self._fitted is None:
            return np.zeros(3)
        return self._fitted.progress(self._own_time(seconds)) + self._earlier_cycles(seconds)

    def transforms(self, seconds: float) -> Doubles:
        """(B, 4, 4) from rest to posed, at any time and in any order."""
        seconds = checked_seconds(seconds)
        rows = self._clips._sample(self._number, self._own_time(seconds))
        if fitted := self._fitted:
            is_held = self._in_place
            rows[:, :, 3] += (
                -fitted.progress(self._own_time(seconds))
                if is_held
                else self._earlier_cycles(seconds)
            )
            return homogeneous(np.concatenate([rows, np.eye(4)[None, :3]])[fitted.rows])
        matrices = homogeneous(rows)
        size, roundness = _core.survey_transforms(matrices)
        if roundness * min(size, 1) ** 3 >= _SMALLEST_SCALE:
            return matrices
        if not fits_float32(rows):
            raise InputError(f"the clip {self.name!r} moves a joint too far at {seconds} seconds")
        _unflatten(rows, self._clips._unbind)
        return homogeneous(rows)

    def _earlier_cycles(self, seconds: float) -> Doubles:
        """The travel of the turns that are over."""
        if not (self._fitted and self._fitted.is_cycle):
            return np.zeros(3)
        turns = np.round((seconds - self._own_time(seconds)) / self.duration)
        return np.asarray(turns * self._fitted.track[-1])

    def _own_time(self, seconds: float) -> float:
        duration, slack = self.duration, min(abs(seconds) * _TIME_ROUNDING, _MOST_SLACK)
        if self._loop and duration > 0 and not 0 <= seconds <= duration + slack:
            return (seconds + slack) % duration
        return max(seconds + slack, 0)

    def __repr__(self) -> str:
        return f"<Clip {self.name!r}: {self.duration:.3g} seconds>"


def _unflatten(rows: Doubles, unbind: Doubles) -> None:
    """Gives each flat block a little thickness about its joint."""
    linear = rows[:, :, :3]
    sizes = np.maximum(np.linalg.norm(linear, axis=(1, 2)), 1)
    flat = np.flatnonzero(np.abs(np.linalg.det(linear)) < _SMALLEST_SCALE * sizes**3)
    if not len(flat):
        return
    # Rounding alone decides whether a matrix that is flatter than this is a mirror image.
    thick = unflattened(linear[flat], _SMALLEST_SCALE, noise=1e-9)
    joints = -np.linalg.pinv(unbind[flat, :, :3]) @ unbind[flat, :, 3:]
    rows[flat, :, 3:] += (linear[flat] - thick) @ joints
    linear[flat] = thick
