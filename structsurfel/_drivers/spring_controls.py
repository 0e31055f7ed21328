"""What steers a mass-spring driver from outside: pins, muscles, spheres and wind."""

from __future__ import annotations

import copy
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Doubles, Floats, doubles, positive
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.records import Record
from structsurfel._model.blocks import Blocks

Block: TypeAlias = int | str
Animated: TypeAlias = ArrayLike | Callable[[float], ArrayLike]
Pinned: TypeAlias = Iterable[Block] | Mapping[Any, Animated | None]

_LISTED_NAMES = 12
_RIGID_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Muscle:
    """Pulls a block of a `MassSpring` towards a target.

    `block` is an index or a name. `target` is a position for the block's centre, or a rigid 4 x 4
    matrix, which turns it too. `activation`, a number or a function of seconds, is the share of the
    way to go: at 0 the muscle is slack. `strength` is measured as the springs' stiffness is.
    """

    block: Block
    target: ArrayLike
    activation: float | Callable[[float], float] = 1.0
    _: KW_ONLY
    strength: float = 1000.0


def number(value: Any, name: str, least: float = 0.0) -> float:
    result = float(_scalar(value, name))
    if result < least:
        raise InputError(f"{name} must be at least {least:g}, not {result:g}")
    return result


def _listed(values: Any, name: str, of_what: str) -> list[Any]:
    if isinstance(values, str) or not np.iterable(values):
        raise InputTypeError(f"{name} must be a list of {of_what}, not {type(values).__name__}")
    return list(values)


def _block_index(blocks: Blocks, block: Any, name: str) -> int:
    if isinstance(block, str):
        if block in blocks.names:
            return blocks.names.index(block)
        known = ", ".join(repr(known) for known in blocks.names[:_LISTED_NAMES])
        more = " and more" if len(blocks) > _LISTED_NAMES else ""
        raise InputError(f"{name}: no block is named {block!r}; the model has {known}{more}")
    if isinstance(block, bool) or not isinstance(block, numbers.Integral):
        raise InputTypeError(f"{name}: give a block's index or name, not {type(block).__name__}")
    if not 0 <= int(block) < len(blocks):
        raise InputError(f"{name}: there is no block {block}; they run from 0 to {len(blocks) - 1}")
    return int(block)


def _rigid_matrix(place: Any, name: str, center: Floats) -> Doubles:
    """From a position for the block's `center`, or from a matrix."""
    values = doubles(place, name, (3,), (4, 4))
    matrix = np.eye(4)
    if values.ndim == 1:
        matrix[:3, 3] = values - center
        return matrix
    if not _are_rigid(values):
        raise InputError(
            f"{name} must only turn and move: no scale, shear or mirroring, "
            "and the translation in the last column"
        )
    return values


def _are_rigid(matrices: Doubles) -> bool:
    rotations = matrices[..., :3, :3]
    shears = rotations.swapaxes(-1, -2) @ rotations - np.eye(3)
    error = max(np.abs(shears).max(), np.abs(matrices[..., 3, :] - (0, 0, 0, 1)).max())
    return bool(error <= _RIGID_TOLERANCE and (np.linalg.det(rotations) > 0).all())


def _scalar(value: Any, name: str) -> Doubles:
    return doubles(value, name, ())


def _vector(value: Any, name: str) -> Doubles:
    return doubles(value, name, (3,))


def _sphere(center: Any, name: str, radius: float) -> Doubles:
    return np.append(_vector(center, name), radius)


class _Track:
    """A constant or a function of seconds, checked by `read(value, name)`."""

    _takes_matrices = False

    def __init__(self, source: Any, name: str, read: Callable[[Any, str], Doubles]) -> None:
        self._source, self._name, self._read = source, name, read
        self._constant = None if callable(source) else read(source, name)

    def at(self, seconds: float) -> Doubles:
        if self._constant is not None:
            return self._constant
        return self._read(self._source(seconds), f"{self._name} at {seconds:g} s")

    def over(self, times: Sequence[float]) -> Doubles:
        """Values that broadcast to a row for each time."""
        if self._constant is not None:
            return self._constant
        # Copies, since a function may hand out one array again and again.
        values = [copy.copy(self._source(seconds)) for seconds in times]
        # Checking matrices one by one would take longer than the simulation.
        if self._takes_matrices and all(_is_matrix(value) for value in values):
            matrices = np.array(values)
            if np.abs(matrices).max() <= np.finfo(np.float32).max and _are_rigid(matrices):
                return matrices
        named = zip(values, (f"{self._name} at {seconds:g} s" for seconds in times), strict=True)
        return np.array([self._read(value, name) for value, name in named])


class _PinTrack(_Track):
    _takes_matrices = True


def _is_matrix(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.shape == (4, 4) and value.dtype == np.float64


def _table(tracks: Sequence[_Track], times: Sequence[float], *shape: int) -> Doubles:
    table = np.empty((len(times), len(tracks), *shape))
    values = {track: track.over(times) for track in dict.fromkeys(tracks)}
    for column, track in enumerate(tracks):
        table[:, column] = values[track]
    return table


def _pin_track(place: Any, name: str, center: Floats) -> _Track:
    source = np.eye(4) if place is None else place
    return _PinTrack(source, name, partial(_rigid_matrix, center=center))


def _sphere_track(sphere: Any, name: str) -> _Track:
    if not isinstance(sphere, Sequence) or len(sphere) != 2:
        raise InputError(f"{name} must be a pair: (center, radius)")
    radius = positive(sphere[1], f"the radius of {name}")
    return _Track(sphere[0], f"the center of {name}", partial(_sphere, radius=radius))


class Controls(Record):
    """Checks the arguments that may change over time, and samples them for the core."""

    def __init__(self, blocks: Blocks, pinned: Any, muscles: Any, spheres: Any, wind: Any) -> None:
        pins: dict[int, _Track] = {}
        for block in _listed(pinned, "pinned", "blocks"):
            index = _block_index(blocks, block, "pinned")
            is_placed = isinstance(pinned, Mapping)
            if is_placed and index in pins:
                raise InputError(f"pinned holds block {index} twice, by index and by name")
            place = pinned[block] if is_placed else None
            pins[index] = _pin_track(place, f"pinned[{block!r}]", blocks.centers[index])
        self.pinned = np.array(list(pins), np.int32)
        self._pins = list(pins.values())
        self._read_muscles(blocks, _listed(muscles, "muscles", "ss.Muscle"))
        self._spheres = [
            _sphere_track(sphere, f"spheres[{index}]")
            for index, sphere in enumerate(_listed(spheres, "spheres", "(center, radius) pairs"))
        ]
        self._wind = None if wind is None else _Track(wind, "wind", _vector)

    def _read_muscles(self, blocks: Blocks, muscles: list[Any]) -> None:
        pulled = np.empty(len(muscles), np.int32)
        targets, strengths = np.empty((len(muscles), 4, 4)), np.empty((len(muscles), 2))
        self._activations = []
        # An expression moves many blocks by one function, which is then asked only once.
        shared: dict[int, _Track] = {}
        for index, muscle in enumerate(muscles):
            name = f"muscles[{index}]"
            if not isinstance(muscle, Muscle):
                raise InputTypeError(f"{name} must be an ss.Muscle, not {type(muscle).__name__}")
            block = pulled[index] = _block_index(blocks, muscle.block, name)
            if block in self.pinned:
                raise InputError(f"{name} pulls block {muscle.block!r}, which is pinned; unpin it")
            targets[index] = _rigid_matrix(muscle.target, f"{name}.target", blocks.centers[block])
            strength = number(muscle.strength, f"{name}.strength")
            strengths[index] = strength, strength if np.ndim(muscle.target) == 2 else 0
            track = _Track(muscle.activation, f"{name}.activation", _scalar)
            self._activations.append(shared.setdefault(id(muscle.activation), track))
        self.muscles = pulled, targets, strengths

    def pins_at(self, seconds: float) -> Doubles:
        return np.array([pin.at(seconds) for pin in self._pins]).reshape(-1, 4, 4)

    def over(self, times: Sequence[float]) -> tuple[Doubles, Doubles, Doubles | None, Doubles]:
        """Pins, activations, wind and spheres, with a row for each time."""
        return (
            _table(self._pins, times, 4, 4),
            _table(self._activations, times),
            None if self._wind is None else _table([self._wind], times, 3),
            _table(self._spheres, times, 4),
        )
