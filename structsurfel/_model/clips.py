"""The keyframes of a character's clips, as they are kept with its skin and its model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, Indices, read_only
from structsurfel._base.errors import InputError
from structsurfel._base.unpickling import Realigned

if TYPE_CHECKING:
    from .clip import Clip

# In the order of csrc/play/clip.h.
PROPERTIES = ("translation", "rotation", "scale")
INTERPOLATIONS = ("STEP", "LINEAR", "CUBICSPLINE")


def _empty(dtype: type, *row: int) -> Any:
    return lambda: read_only(np.empty((0, *row), dtype))


@dataclass(frozen=True, eq=False, repr=False)
class Clips(Realigned, Mapping[str, "Clip"]):
    """Each clip by its name. docs/formats.md describes the arrays."""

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

    def __getitem__(self, name: str) -> "Clip":
        from .clip import Clip  # That module imports this one.

        if name not in self._names:
            raise KeyError(name)
        return Clip._of(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<Clips: {', '.join(map(repr, self._names)) or 'none'}>"

    def _sample(self, number: int, seconds: float) -> Doubles:
        """(J, 3, 4) from rest to posed."""
        channels = self._channels[self._ends[number - 1] if number else 0 : self._ends[number]]
        joints = self._parents, self._bases, self._defaults, self._unbind
        rows = np.empty(self._bases.shape)
        _core.clip_pose(joints, (channels, self._times, self._values), seconds, rows)
        return rows


def check_clips(clips: Clips, block_count: int) -> None:
    """Trusts nothing of the clips of a loaded model."""

    def require(holds: Any, fault: str) -> None:
        if not holds:
            raise InputError(f"the model is damaged: {fault}")

    joints, rows = block_count if clips else 0, clips._channels.size // 6
    shapes = {
        "durations": (len(clips),),
        "ends": (len(clips),),
        "channels": (rows, 6),
        "times": (clips._times.size,),
        "values": (clips._values.size,),
        "parents": (joints,),
        "bases": (joints, 3, 4),
        "defaults": (joints, 10),
        "unbind": (joints, 3, 4),
    }
    for name, shape in shapes.items():
        require(getattr(clips, f"_{name}").shape == shape, f"clips.{name} has the wrong shape")
    require(len(set(clips)) == len(clips), "two clips have one name")
    require((clips._durations >= 0).all(), "a clip's duration is negative")
    require((np.diff(np.r_[0, clips._ends.astype(int), rows]) >= 0).all(), "clips.ends falls")
    in_order = (clips._parents >= -1) & (clips._parents < np.arange(joints))
    require(in_order.all(), "a joint in clips.parents comes before its parent")

    joint, kind, interpolation, keys, first_time, first_value = clips._channels.astype(np.int64).T
    values = keys * np.where(kind == 1, 4, 3) * np.where(interpolation == 2, 3, 1)
    known = (joint < joints) & (kind < len(PROPERTIES)) & (interpolation < len(INTERPOLATIONS))
    stored = (first_time + keys <= len(clips._times)) & (first_value + values <= len(clips._values))
    is_sound = (clips._channels >= 0).all() and (known & stored & (keys > 0)).all()
    require(is_sound, "clips.channels holds an index out of range")
    falls = np.cumsum(np.r_[0, clips._times[1:] < clips._times[:-1]])
    require((falls[first_time] == falls[first_time + keys - 1]).all(), "a clip's times fall")
