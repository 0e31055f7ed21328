"""A model with a recorded matrix for each block in each frame."""

from __future__ import annotations

import math
import numbers
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Doubles, finite, positive, read_only, whole
from structsurfel._base.errors import InputError, InputTypeError, LimitError
from structsurfel._base.files import PathLike
from structsurfel._base.records import Record
from structsurfel._base.rotations import check_affine, homogeneous
from structsurfel._model import ssf
from structsurfel._model.model import Model
from structsurfel._model.structure import check_is_model

from .interpolation import between

MOST_FRAMES = 1_000_000
_FURTHEST_START = 10**9
# A time that is a frame's own but for rounding gives that frame exactly.
_SAME_FRAME = 1e-6


class Driver(Protocol):
    def transforms(self, seconds: float, /) -> ArrayLike: ...


def check_driver(driver: object) -> None:
    if not callable(getattr(driver, "transforms", None)):
        raise InputTypeError(
            "driver must have transforms(seconds), as ss.Clip(model, name) and ss.MassSpring have"
        )


class Animation(Record):
    """A model and its blocks' tracks, which play as a driver.

    `transforms` is (F, B, 4, 4), and is kept as float32. The frames are numbered from `start`, and
    frame n is at n / `fps` seconds.
    """

    def __init__(
        self, model: Model, transforms: ArrayLike, fps: float = 24, start: int = 0
    ) -> None:
        check_is_model(model)
        self.model, self.fps = model, positive(fps, "fps")
        matrices = finite(transforms, "transforms", (None, len(model.blocks), 4, 4))
        if not len(matrices):
            raise InputError("transforms is empty: there must be at least one frame")
        check_affine(matrices, "transforms")
        start = whole(start, "start", -_FURTHEST_START)
        if start > _FURTHEST_START:
            raise LimitError(f"start is past the limit of {_FURTHEST_START:,}")
        self.frames = range(start, start + len(matrices))
        self._tracks = read_only(np.array(matrices[:, :, :3], np.float32, order="C"))

    @classmethod
    def record(
        cls, model: Model, driver: Driver, frames: int | range, fps: float = 24
    ) -> Animation:
        """Asks `driver` for `frames`: a count from frame 0, or a range of frame numbers."""
        check_is_model(model)
        shape, fps = (len(model.blocks), 4, 4), positive(fps, "fps")
        check_driver(driver)
        if not isinstance(frames, range):
            frames = range(whole(frames, "frames", 1))
        if frames.step != 1 or not frames:
            raise InputError(f"frames must be a run of one frame or more, not {frames}")
        if frames.stop - frames.start > MOST_FRAMES:
            raise LimitError(f"frames is past the limit of {MOST_FRAMES:,}")
        matrices = np.empty((len(frames), *shape), np.float32)
        for row, frame in enumerate(frames):
            matrices[row] = finite(driver.transforms(frame / fps), f"frame {frame}", shape)
        return cls(model, matrices, fps, frames.start)

    def transforms(self, seconds: float) -> Doubles:
        """(B, 4, 4) at any time. Before the first frame and after the last, it holds still."""
        if not isinstance(seconds, numbers.Real):
            raise InputTypeError(f"seconds must be a number, not {type(seconds).__name__}")
        if math.isnan(seconds):
            raise InputError("seconds is NaN")
        place = min(max(float(seconds) * self.fps - self.frames.start, 0), len(self.frames) - 1)
        if abs(place - round(place)) < _SAME_FRAME:
            return homogeneous(self._tracks[round(place)])
        row = math.floor(place)
        before, after = self._tracks[row : row + 2].astype(np.float64)
        return homogeneous(between(before, after, place - row, self.model.blocks.centers))

    def save(self, path: PathLike) -> None:
        """Writes an .ssf file, which `load_animation` and `load_model` read."""
        chunks = {"tracks": self._tracks, "fps": self.fps, "start": self.frames.start}
        ssf.save(ssf.chunks_of(self.model) | {f"animation.{it}": chunks[it] for it in chunks}, path)

    def __repr__(self) -> str:
        return (
            f"<Animation: {len(self.model.blocks):,} blocks, frames {self.frames[0]} to "
            f"{self.frames[-1]} at {self.fps:g} fps>"
        )
