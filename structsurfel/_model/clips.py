"""A character's clips: their keyframes, and the driver that plays one."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, Indices, fits_float32, read_only
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.records import Record
from structsurfel._base.rotations import homogeneous, unflattened

from .structure import check_is_model

# In the order of csrc/play/clip.h.
PROPERTIES = ("translation", "rotation", "scale")
INTERPOLATIONS = ("STEP", "LINEAR", "CUBICSPLINE")
_LISTED_NAMES = 20
# A player refuses a block that is flat, so one that a clip scales to zero keeps this much.
_SMALLEST_SCALE = 1e-4
# Key times are float32, so a frame's own time may just miss its key, or pass the clip's end.
_TIME_ROUNDING, _MOST_SLACK = 2**-22, 1e-4


def _empty(dtype: type, *row: int) -> Any:
    return lambda: read_only(np.empty((0, *row), dtype))


@dataclass(frozen=True, eq=False, repr=False)
class Clips(Record, Mapping[str, "Clip"]):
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

    def _sample(self, number: int, seconds: float) -> Doubles:
        """(J, 3, 4) from rest to posed."""
        channels = self._channels[self._ends[number - 1] if number else 0 : self._ends[number]]
        rows = np.empty(self._bases.shape)
        _core.clip_pose(self, channels, seconds, rows)
        return rows


class ModelWithClips(Protocol):
    """An `ss.Model`, which holds clips and so is defined after them."""

    @property
    def clips(self) -> Clips: ...


class Clip:
    """Plays a clip of the file that the model's skin came from. `model.clips` has their names.

    `name` may be left out where there is only one. The clip starts again after `duration` seconds,
    or with `loop=False` holds its last pose.
    """

    def __init__(
        self, model: ModelWithClips, name: str | None = None, *, loop: bool = True
    ) -> None:
        check_is_model(model)
        names = list(model.clips)
        if not names:
            raise InputError(
                "the model has no clips; load an animated glTF file, and bake it with its own "
                "skin: ss.bake(mesh, mesh.skin), or --skin on the command line"
            )
        if name is None and len(names) == 1:
            name = names[0]
        if not isinstance(name, str) or name not in names:
            more = " and more" if len(names) > _LISTED_NAMES else ""
            fault = "name a clip" if name is None else f"there is no clip named {name!r}"
            raise InputError(
                f"{fault}; the model has {', '.join(map(repr, names[:_LISTED_NAMES]))}{more}"
            )
        self._clips, self._number, self._loop = model.clips, names.index(name), bool(loop)

    @classmethod
    def _of(cls, clips: Clips, name: str) -> Clip:
        clip = cls.__new__(cls)
        clip._clips, clip._number, clip._loop = clips, clips._names.index(name), True
        return clip

    @property
    def name(self) -> str:
        return self._clips._names[self._number]

    @property
    def duration(self) -> float:
        """The time of the last key, in seconds."""
        return float(self._clips._durations[self._number])

    def transforms(self, seconds: float) -> Doubles:
        """(B, 4, 4) from rest to posed, at any time and in any order."""
        if not isinstance(seconds, numbers.Real):
            raise InputTypeError(f"seconds must be a number, not {type(seconds).__name__}")
        if not math.isfinite(seconds):
            raise InputError(f"seconds must be finite, not {seconds}")
        rows = self._clips._sample(self._number, self._own_time(float(seconds)))
        matrices = homogeneous(rows)
        size, roundness = _core.survey_transforms(matrices)
        if roundness * min(size, 1) ** 3 >= _SMALLEST_SCALE:
            return matrices
        if not fits_float32(rows):
            raise InputError(f"the clip {self.name!r} moves a joint too far at {seconds} seconds")
        _unflatten(rows, self._clips._unbind)
        return homogeneous(rows)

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
