"""Turns the motion and time flags into matrices for each frame."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Doubles, numeric
from .._errors import InputError, LimitError
from .._files import decoding, open_file
from .._mass_spring import MassSpring
from .._model import Model

MOST_FRAMES = 1_000_000
_SECONDS, _FPS = 3.0, 25.0
_SPRING_FLAGS = ("pin", "wind", "gravity", "floor", "stiffness", "bending", "damping")


@dataclass(frozen=True)
class Motion:
    frames: int
    fps: float
    transforms: Callable[[int], ArrayLike]
    """The blocks' matrices in a frame."""


def up_vector(options: Namespace) -> Doubles:
    return np.array([axis == options.up for axis in "xyz"], np.float64)


def chosen_motion(model: Model, options: Namespace) -> Motion | None:
    """None when no flag asks for any."""
    springs = {
        flag: value for flag in _SPRING_FLAGS if (value := getattr(options, flag)) is not None
    }
    if options.transforms is not None:
        if springs:
            raise InputError(f"give --transforms or --{next(iter(springs))}, not both")
        return _from_file(model, options)
    if not springs:
        return None
    pinned = [_block(model, word) for word in springs.pop("pin", ())]
    springs.setdefault("gravity", -9.81 * up_vector(options))
    return sampled(MassSpring(model, pinned, **springs).transforms, options)


def sampled(
    at: Callable[[float], ArrayLike], options: Namespace, seconds: float | None = None
) -> Motion:
    """Spreads the frames over the seconds. With no `seconds` of its own, --fps may set them."""
    seconds = options.seconds or seconds
    if seconds is None:
        seconds = options.frames / options.fps if options.frames and options.fps else _SECONDS
    wanted = options.frames or seconds * (options.fps or _FPS)
    if wanted > MOST_FRAMES:
        raise LimitError(f"{wanted:g} frames are past the limit of {MOST_FRAMES:,}")
    frames = max(round(wanted), 1)
    step = seconds / frames
    return Motion(frames, options.fps or 1 / step, lambda frame: at(frame * step))


def turntable(model: Model, options: Namespace) -> Motion:
    """One whole turn about the upward axis."""
    timing = sampled(lambda _: (), options)
    positions = model.surfels.positions
    center = (positions.min(axis=0) + positions.max(axis=0)) / 2
    cross = np.cross(np.eye(3), up_vector(options))

    def turned(frame: int) -> ArrayLike:
        angle, matrix = 2 * np.pi * frame / timing.frames, np.eye(4)
        matrix[:3, :3] += np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
        matrix[:3, 3] = center - matrix[:3, :3] @ center
        return np.tile(matrix, (len(model.blocks), 1, 1))

    return Motion(timing.frames, timing.fps, turned)


def _block(model: Model, word: str) -> int | str:
    """A shell takes "#" for the start of a comment, so a name may come without it."""
    for name in (word, f"#{word.removeprefix('#').lower()}"):
        if name in model.blocks.names:
            return name
    return int(word) if word.isdecimal() else word


def _from_file(model: Model, options: Namespace) -> Motion:
    matrices = _read_matrices(options.transforms, len(model.blocks))
    frames = options.frames or len(matrices)
    if frames > len(matrices):
        raise InputError(f"--frames is {frames}, but {options.transforms} holds {len(matrices)}")
    seconds = options.seconds or len(matrices) / _FPS
    fps = options.fps or frames / seconds
    return Motion(frames, fps, lambda frame: matrices[frame * len(matrices) // frames])


def _read_matrices(path: Path, blocks: int) -> Any:
    with open_file(path) as file, decoding(path, ".npy file"):
        stored = np.lib.format.read_array(file, allow_pickle=False)
        matrices = numeric(stored, "the array", (None, blocks, 4, 4), (blocks, 4, 4))
        if matrices.size == 0:
            raise InputError("it holds no frames")
        return matrices.reshape(-1, blocks, 4, 4)
