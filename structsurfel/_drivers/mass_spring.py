"""The mass-spring driver: blocks as rigid bodies on springs, seekable to any time."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Floats, Indices, doubles
from structsurfel._base.errors import LimitError
from structsurfel._base.locks import new_lock
from structsurfel._base.up import up_vector
from structsurfel._model.model import Model
from structsurfel._model.strays import is_of_capture, strays_of
from structsurfel._model.structure import check_is_model

from .spring_controls import Animated, Controls, Muscle, Pinned, number

_TICKS_PER_SECOND = 120  # As SS_SPRING_TICKS_PER_SECOND.
_MOST_SECONDS = 86_400
_EARTH_GRAVITY = 9.81
_FAINT_GRAVITY = 1e-30  # Moves nothing, but tells the core where the floor is.
_BATCH_TICKS = 30
_CHECKPOINT_BYTES = 32 << 20
_MOST_CHECKPOINTS = 2048


def _gravity(gravity: ArrayLike | None, model: Model) -> Doubles:
    down = -up_vector(model.up or "+y")
    if gravity is None:
        return _EARTH_GRAVITY * down
    given = doubles(gravity, "gravity", (3,))
    return given if given.any() else _FAINT_GRAVITY * down


class _Settings(NamedTuple):
    stiffness: float
    shear: float
    bending: float
    """-1 lets the core choose."""
    anchor: float
    damping: float
    gusts: float
    friction: float


class _System(NamedTuple):
    """As csrc/python/spring.c reads it."""

    positions: Floats
    normals: Floats
    radii: Floats
    owners: Indices
    """The block that moves each surfel most."""
    centers: Floats
    neighbors: Indices
    pins: Indices
    muscle_blocks: Indices
    muscle_targets: Doubles
    muscle_strengths: Doubles
    settings: _Settings
    gravity: Doubles
    floor: float


class _Checkpoints:
    """States by tick: the two newest, and a grid of others that thins out to stay bounded."""

    def __init__(self, start: Doubles) -> None:
        self._lock = new_lock()
        self._capacity = min(max(_CHECKPOINT_BYTES // start.nbytes, 4), _MOST_CHECKPOINTS)
        self._stride = _BATCH_TICKS
        self._grid = {0: start}
        self._newest: list[tuple[int, Doubles]] = []

    def latest_until(self, tick: int) -> tuple[int, Doubles]:
        with self._lock:
            on_grid = min(tick // self._stride, len(self._grid) - 1) * self._stride
            known = [(on_grid, self._grid[on_grid]), *self._newest]
        return max((entry for entry in known if entry[0] <= tick), key=lambda entry: entry[0])

    def keep(self, tick: int, state: Doubles) -> None:
        with self._lock:
            self._newest = [*self._newest[-1:], (tick, state)]
            if tick == len(self._grid) * self._stride:
                self._grid[tick] = state
            if len(self._grid) > self._capacity:
                stride = 2 * self._stride
                grid = {tick: kept for tick, kept in self._grid.items() if tick % stride == 0}
                self._grid, self._stride = grid, stride


class MassSpring:
    """Moves a model's blocks as rigid bodies, joined by springs wherever the surface joins them.

    Blocks are given by index or by name. Lengths are in the model's units, and times in seconds.

    - `pinned`: the blocks that are held. As a dict it says where: a position for the block's
      centre, a rigid 4 x 4 matrix, a function of seconds that gives either, or None for at rest.
    - `stiffness`, `shear`, `bending`: how the springs resist stretching, sliding and folding. The
      model's whole weight stretches one spring by 1 / `stiffness` of the model's size. By default
      sheets fold as cloth does, and solids hold their shape.
    - `anchor`: the stiffness of a spring that pulls each block back to rest. It and the muscles'
      targets move with the first pinned block.
    - `damping`: the rate at which all motion dies away, per second.
    - `gravity`: by default 9.81 against the model's `up`, or along -y if it has none.
    - `wind`: the air's velocity, or a function of seconds; None is a vacuum. `gusts` is how much it
      varies, as a share of its speed.
    - `floor`: its height, measured against gravity. `spheres`: (center, radius) pairs, in which the
      center may be a function of seconds. `friction` holds for both.

    The functions must give the same answer whenever they are asked about the same time.
    """

    def __init__(
        self,
        model: Model,
        pinned: Pinned = (),
        *,
        stiffness: float = 100.0,
        shear: float = 5.0,
        bending: float | None = None,
        anchor: float = 0.0,
        damping: float = 0.5,
        gravity: ArrayLike | None = None,
        wind: Animated | None = None,
        gusts: float = 0.4,
        floor: float | None = None,
        spheres: Iterable[tuple[Animated, float]] = (),
        friction: float = 0.5,
        muscles: Iterable[Muscle] = (),
    ) -> None:
        check_is_model(model)
        self._model = model
        self._controls = Controls(model.blocks, pinned, muscles, spheres, wind)
        self._settings = (
            number(stiffness, "stiffness"),
            number(shear, "shear"),
            -1.0 if bending is None else number(bending, "bending"),
            number(anchor, "anchor"),
            number(damping, "damping"),
            number(gusts, "gusts"),
            number(friction, "friction"),
        )
        self._gravity = tuple(_gravity(gravity, model).tolist())
        self._floor = -math.inf if floor is None else number(floor, "floor", -math.inf)
        self._build()

    def _build(self) -> None:
        surfels, structure = self._model.surfels, self._model._structure
        owners = surfels.block.copy()
        owners[: structure.soft_count] = structure.blend.blocks[:, 0]
        surface: tuple[Any, Any, Any, Any] = (
            surfels.positions,
            surfels.normals,
            surfels.radii,
            owners,
        )
        if is_of_capture(self._model) and len(strays := strays_of(surfels)):
            surface = cast(Any, tuple(np.delete(each, strays, axis=0) for each in surface))
        system = _System(
            *surface,
            self._model.blocks.centers,
            structure.neighbors,
            self._controls.pinned,
            *self._controls.muscles,
            _Settings(*self._settings),
            np.array(self._gravity),
            self._floor,
        )
        self._springs = _core.springs_build(system)
        self._start()

    def _steered(self, pinned: Pinned, wind: Animated | None, muscles: list[Muscle]) -> Self:
        """The same springs, pins and muscles under other places, wind and activations.

        Building the springs reads every surfel, which is too slow while a slider is dragged.
        """
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other._controls = Controls(self._model.blocks, pinned, muscles, (), wind)
        other._start()
        return other

    def _start(self) -> None:
        self._controls.over([0.0])  # So that a faulty function is reported now.
        start = _core.springs_start(self._springs, self._controls.pins_at(0.0))
        self._checkpoints = _Checkpoints(start)

    def transforms(self, seconds: float) -> Floats:
        """(B, 4, 4) matrices for `Player.pose`; the same for a time however you seek to it."""
        seconds = number(seconds, "seconds")
        if seconds > _MOST_SECONDS:
            raise LimitError(f"seconds is {seconds:g}, past the limit of {_MOST_SECONDS:,} (a day)")
        share, tick = math.modf(seconds * _TICKS_PER_SECOND)
        before = self._state_at(int(tick))
        after = self._state_at(int(tick) + 1) if share else before
        transforms = _core.springs_transforms(self._springs, before, after, share)
        transforms[self._controls.pinned] = self._controls.pins_at(seconds)
        return transforms

    def _state_at(self, goal: int) -> Doubles:
        tick, state = self._checkpoints.latest_until(goal)
        while tick < goal:
            end = min(goal, (tick // _BATCH_TICKS + 1) * _BATCH_TICKS)
            times = [each / _TICKS_PER_SECOND for each in range(tick, end + 1)]
            state = _core.springs_advance(
                self._springs, state, end - tick, *self._controls.over(times)
            )
            tick = end
            self._checkpoints.keep(tick, state)
        return state

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("_springs", "_checkpoints")
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._build()

    def __repr__(self) -> str:
        blocks, pinned = len(self._model.blocks), len(self._controls.pinned)
        return f"<MassSpring: {blocks:,} blocks, {pinned:,} pinned>"
