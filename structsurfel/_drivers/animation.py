"""A model with a recorded matrix for each block in each frame."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Doubles, Floats, finite, floats, positive, read_only, whole
from structsurfel._base.errors import InputError, InputTypeError, LimitError
from structsurfel._base.files import PathLike
from structsurfel._base.records import Record
from structsurfel._base.rotations import check_affine, homogeneous
from structsurfel._model import ssf
from structsurfel._model.model import Model
from structsurfel._model.structure import check_is_model
from structsurfel._pose.driver import Driver, channels_of, check_driver
from structsurfel._pose.pose import Pose

from .interpolation import between

MOST_FRAMES = 1_000_000
_FURTHEST_START = 10**9
# A time that is a frame's own but for rounding gives that frame exactly.
_SAME_FRAME = 1e-6


class Animation(Record):
    """A model and its blocks' tracks, which play as a driver.

    `transforms` is (F, B, 4, 4), and is kept as float32. The frames are numbered from `start`, and
    frame n is at n / `fps` seconds. `shapes` is (F, K), and `vertices` (F, V, 3).
    """

    _shapes: Floats | None = None
    _vertices: Floats | None = None

    def __init__(
        self,
        model: Model,
        transforms: ArrayLike,
        fps: float = 24,
        start: int = 0,
        *,
        shapes: ArrayLike | None = None,
        vertices: ArrayLike | None = None,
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
        if shapes is not None:
            self._shapes = read_only(floats(shapes, "shapes", (len(matrices), len(model.shapes))))
        if vertices is not None:
            self._vertices = read_only(floats(vertices, "vertices", (len(matrices), None, 3)))
            Pose.checked(model, matrices[0], vertices=self._vertices[0])

    @classmethod
    def _of_poses(cls, model: Model, poses: Iterable[Pose], fps: float, start: int) -> Animation:
        matrices, channels = [], dict[str, list[Any]](shapes=[], vertices=[])
        for pose in poses:
            matrices.append(pose.transforms.astype(np.float32))
            for name, track in channels.items():
                track.append(getattr(pose, name))
        warp = model._structure.warp
        at_rest = {"shapes": warp.shape_weights, "vertices": warp.followed} if warp else {}
        tracks: dict[str, Any] = {
            name: [at_rest[name] if each is None else each for each in track]
            for name, track in channels.items()
            if any(each is not None for each in track)
        }
        return cls(model, matrices, fps, start, **tracks)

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

        def pose_in(frame: int) -> Pose:
            matrices = finite(driver.transforms(frame / fps), f"frame {frame}", shape)
            return Pose.checked(
                model, matrices, f"frame {frame}", **channels_of(driver, frame / fps)
            )

        return cls._of_poses(model, map(pose_in, frames), fps, frames.start)

    def transforms(self, seconds: float) -> Doubles:
        """(B, 4, 4) at any time. Before the first frame and after the last, it holds still."""
        row, share = self._place(seconds)
        if not share:
            return homogeneous(self._tracks[row])
        before, after = self._tracks[row : row + 2].astype(np.float64)
        return homogeneous(between(before, after, share, self.model.blocks.centers))

    def shapes(self, seconds: float) -> Floats | None:
        """(K,) the weights of `model.shapes`, if any were recorded."""
        return self._mixed(self._shapes, seconds)

    def vertices(self, seconds: float) -> Floats | None:
        """(V, 3) those of the mesh that the model follows, if they were recorded."""
        return self._mixed(self._vertices, seconds)

    def _mixed(self, track: Floats | None, seconds: float) -> Floats | None:
        row, share = self._place(seconds)
        if track is None:
            return None
        return np.asarray(track[row] + np.float32(share) * (track[row + bool(share)] - track[row]))

    def _place(self, seconds: float) -> tuple[int, float]:
        """A row, and the share of the way to the next."""
        if not isinstance(seconds, numbers.Real):
            raise InputTypeError(f"seconds must be a number, not {type(seconds).__name__}")
        if math.isnan(seconds):
            raise InputError("seconds is NaN")
        place = min(max(float(seconds) * self.fps - self.frames.start, 0), len(self.frames) - 1)
        if abs(place - round(place)) < _SAME_FRAME:
            return round(place), 0
        return math.floor(place), place - math.floor(place)

    def save(self, path: PathLike) -> None:
        """Writes an .ssf file, which `load_animation` and `load_model` read."""
        chunks = {"tracks": self._tracks, "fps": self.fps, "start": self.frames.start}
        chunks |= {"shapes": self._shapes, "vertices": self._vertices}
        own = {f"animation.{name}": value for name, value in chunks.items() if value is not None}
        ssf.save(ssf.chunks_of(self.model) | own, path)

    def __repr__(self) -> str:
        return (
            f"<Animation: {len(self.model.blocks):,} blocks, frames {self.frames[0]} to "
            f"{self.frames[-1]} at {self.fps:g} fps>"
        )
