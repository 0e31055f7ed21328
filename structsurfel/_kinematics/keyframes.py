"""Keys for a tree of joints, as the core samples them. docs/formats.md describes the arrays."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, Indices, read_only
from structsurfel._base.errors import InputError, InputTypeError, LimitError
from structsurfel._base.records import Record
from structsurfel._base.rotations import matrix_from_quaternion, normalized, quaternion_from_matrix

# In the order of csrc/play/clip.h.
PROPERTIES = ("translation", "rotation", "scale")
INTERPOLATIONS = ("STEP", "LINEAR", "CUBICSPLINE")
STILL = (0, 0, 0, 0, 0, 0, 1, 1, 1, 1)
"""A pose: a translation, a quaternion as x, y, z and w, and a scale."""
_MOST_VALUES = 500_000_000
_LISTED_NAMES = 20


def _empty(dtype: type, *row: int) -> Any:
    return lambda: read_only(np.empty((0, *row), dtype))


@dataclass(frozen=True, eq=False, repr=False)
class Keyframes(Record):
    """Of any number of clips."""

    _names: tuple[str, ...] = ()
    _durations: Floats = field(default_factory=_empty(np.float32))
    _ends: Indices = field(default_factory=_empty(np.int32))
    _channels: Indices = field(default_factory=_empty(np.int32, 6))
    _times: Floats = field(default_factory=_empty(np.float32))
    _values: Floats = field(default_factory=_empty(np.float32))
    _parents: Indices = field(default_factory=_empty(np.int32))
    _bases: Doubles = field(default_factory=_empty(np.float64, 3, 4))
    _defaults: Doubles = field(default_factory=_empty(np.float64, 10))
    _unbind: Doubles = field(default_factory=_empty(np.float64, 3, 4))

    def _channels_of(self, number: int) -> Indices:
        return self._channels[self._ends[number - 1] if number else 0 : self._ends[number]]

    def _sample(self, number: int, seconds: float) -> Doubles:
        """(J, 3, 4) from rest to posed."""
        rows = np.empty(self._bases.shape)
        _core.clip_pose(self, self._channels_of(number), seconds, rows)
        return rows

    def _sample_joints(
        self, number: int, times: Doubles, joints: list[int], rest: Doubles
    ) -> tuple[Floats, Floats]:
        """(F, N, 4) turns from rest as x, y, z and w, and (F, N, 3) places, of some joints."""
        turns, places = (np.empty((len(times), len(joints), n), np.float32) for n in (4, 3))
        chosen, channels = np.array(joints, np.int32), self._channels_of(number)
        _core.sample_joints(self, channels, times, chosen, rest[chosen], turns, places)
        return turns, places


def checked_seconds(seconds: object) -> float:
    if not isinstance(seconds, numbers.Real):
        raise InputTypeError(f"seconds must be a number, not {type(seconds).__name__}")
    if not math.isfinite(seconds):
        raise InputError(f"seconds must be finite, not {seconds}")
    return float(seconds)


def clip_number(names: Sequence[str], name: object, owner: str) -> int:
    """The name may be None where there is only one."""
    if name is None and len(names) == 1:
        return 0
    if not isinstance(name, str) or name not in names:
        more = " and more" if len(names) > _LISTED_NAMES else ""
        fault = "name a clip" if name is None else f"there is no clip named {name!r}"
        raise InputError(
            f"{fault}; {owner} has {', '.join(map(repr, names[:_LISTED_NAMES]))}{more}"
        )
    return names.index(name)


def evenly_keyed(
    name: str,
    fps: float,
    parents: Indices,
    rest: Doubles,
    turns: Mapping[int, NDArray[Any]],
    offsets: Mapping[int, NDArray[Any]],
) -> Keyframes:
    """One clip with a key in every frame, for joints that are at `rest` with the world's axes.

    Some joints have (F, 4) `turns` as x, y, z and w, and some (F, 3) `offsets` from their parents.
    """
    tracks = [
        (joint, PROPERTIES.index(kind), keys)
        for kind, keyed in (("rotation", turns), ("translation", offsets))
        for joint, keys in keyed.items()
    ]
    starts = np.cumsum([0, *(keys.size for _, _, keys in tracks)])
    if starts[-1] > _MOST_VALUES:
        raise LimitError(f"the motion is past the limit of {_MOST_VALUES:,} numbers; cut it up")
    count, linear = len(tracks[0][2]), INTERPOLATIONS.index("LINEAR")
    channels = [
        (joint, kind, linear, count, 0, start)
        for (joint, kind, _), start in zip(tracks, starts, strict=False)
    ]
    times = (np.arange(count) / fps).astype(np.float32)
    bases = np.tile(np.eye(4)[:3], (len(parents), 1, 1))
    unbind, defaults = bases.copy(), np.tile(np.array(STILL, np.float64), (len(parents), 1))
    unbind[:, :, 3] = -rest
    defaults[:, :3] = rest - np.where(parents[:, None] < 0, 0, rest[parents])
    return Keyframes(
        (name,),
        times[-1:],
        np.array([len(channels)], np.int32),
        np.array(channels, np.int32),
        times,
        np.concatenate([keys.ravel() for _, _, keys in tracks], dtype=np.float32),
        parents,
        bases,
        defaults,
        unbind,
    )


def keyed_poses(name: str, fps: float, rest: Doubles, poses: Doubles) -> Keyframes:
    """From (F, J, 4, 4) matrices. Each joint stands alone, and any scale is left out."""
    by_joint = poses.swapaxes(0, 1)
    places = np.einsum("jfab,jb->jfa", by_joint[..., :3, :3], rest) + by_joint[..., :3, 3]
    turns = core_quaternions(normalized(by_joint[..., :3, :3].swapaxes(2, 3)).swapaxes(2, 3))
    roots = np.full(len(rest), -1, np.int32)
    return evenly_keyed(name, fps, roots, rest, dict(enumerate(turns)), dict(enumerate(places)))


def core_quaternions(rotations: Doubles) -> Floats:
    """Of (..., 3, 3) matrices, in the core's order of x, y, z and w."""
    quaternions = np.roll(quaternion_from_matrix(rotations.reshape(-1, 3, 3)), -1, axis=1)
    return quaternions.astype(np.float32).reshape(*rotations.shape[:-2], 4)


def core_rotations(quaternions: NDArray[Any]) -> Doubles:
    """The inverse of `core_quaternions`."""
    return matrix_from_quaternion(normalized(np.roll(quaternions, 1, axis=-1).astype(np.float64)))
