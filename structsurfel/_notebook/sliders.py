"""The sliders that a model and its driver call for, and the pose that they give."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._base.arrays import Doubles, doubles
from structsurfel._drivers.mass_spring import _TICKS_PER_SECOND, MassSpring
from structsurfel._model.model import Model
from structsurfel._model.skeleton import Skeleton
from structsurfel._pose.driver import Driver, channels_of
from structsurfel._pose.pose import shape_weights

# A muscle needs time to act, so its slider counts as having been set this long ago.
_SETTLING_TICKS = _TICKS_PER_SECOND // 2


class Pull(NamedTuple):
    """One slider: a muscle, or those that share one function of seconds, as an expression's do."""

    name: str
    muscles: list[int]


class Sliders:
    def __init__(self, model: Model, driver: Driver | None) -> None:
        self._model, self._driver = model, driver
        self._springs = driver if isinstance(driver, MassSpring) else None
        self.joints = model.skeleton.names if model.skeleton else ()
        self.pulls = _pulls(self._springs) if self._springs else []
        self.names = [*(pull.name for pull in self.pulls), *model.shapes]
        """Of the sliders from 0 to 1: the pulls, and then the shapes."""

    def activations(self, seconds: float) -> list[float]:
        """What the driver itself asks of each of `names`."""
        tracks = self._springs._controls._activations if self._springs else []
        pulled = [float(tracks[pull.muscles[0]].at(seconds)) for pull in self.pulls]
        keyed = channels_of(self._driver, seconds).get("shapes")
        return [*pulled, *shape_weights(self._model, keyed).tolist()]

    def arguments(
        self, seconds: float, turns: Mapping[int, ArrayLike], activations: Mapping[int, float]
    ) -> dict[str, Any]:
        """Those of `Player.pose`, with some of `names` set."""
        channels, first = channels_of(self._driver, seconds), len(self.pulls)
        weights = shape_weights(self._model, channels.get("shapes")).tolist()
        channels["shapes"] = [activations.get(*each) for each in enumerate(weights, first)]
        pulled = {pull: value for pull, value in activations.items() if pull < first}
        return channels | {"transforms": self.transforms(seconds, turns, pulled)}

    def transforms(
        self, seconds: float, turns: Mapping[int, ArrayLike], activations: Mapping[int, float]
    ) -> Doubles:
        """The driver's pose, with some pulls set, and some joints turned further by degrees."""
        shape, skeleton = (len(self._model.blocks), 4, 4), self._model.skeleton
        driven: ArrayLike
        if self._springs and activations:
            held = {
                muscle: activation
                for pull, activation in activations.items()
                for muscle in self.pulls[pull].muscles
            }
            driven = _pulled(self._springs, seconds, held)
        elif self._driver is not None:
            driven = self._driver.transforms(seconds)
        else:
            driven = np.broadcast_to(np.eye(4), shape)
        matrices = doubles(driven, f"the driver's transforms({seconds:g})", shape)
        if not skeleton or not turns:
            return matrices
        turned = skeleton.pose({self.joints[joint]: turn for joint, turn in turns.items()})
        return skeleton._chained(_unchained(skeleton, matrices) @ _unchained(skeleton, turned))


def _unchained(skeleton: Skeleton, transforms: Doubles) -> Doubles:
    """What each joint adds to its parent's motion."""
    undone = np.concatenate([np.linalg.inv(transforms), np.eye(4)[None]])
    return np.asarray(undone[skeleton.parents] @ transforms)


def _pulls(springs: MassSpring) -> list[Pull]:
    controls, names = springs._controls, springs._model.blocks.names
    pulls: dict[object, Pull] = {}
    for muscle, track in enumerate(controls._activations):
        name = _name_of(track._source) or names[controls.muscles[0][muscle]]
        key = track if callable(track._source) else muscle
        pulls.setdefault(key, Pull(name, [])).muscles.append(muscle)
    return list(pulls.values())


def _name_of(activation: Any) -> str | None:
    """That of a function, or the first word that a partial one was given."""
    if isinstance(activation, partial):
        words = (value for value in activation.args if isinstance(value, str))
        return next(words, None) or _name_of(activation.func)
    name = getattr(activation, "__name__", None)
    return None if name == "<lambda>" else name


def _pulled(springs: MassSpring, seconds: float, held: Mapping[int, float]) -> ArrayLike:
    """Runs the last moments again with these activations. The driver itself stays as it is."""
    end = round(seconds * _TICKS_PER_SECOND)
    ticks = range(end - _SETTLING_TICKS, end + 1)
    times = [max(tick, 0) / _TICKS_PER_SECOND for tick in ticks]
    pins, activations, wind, spheres = springs._controls.over(times)
    activations[:, list(held)] = list(held.values())
    start = springs._state_at(max(ticks[0], 0))
    state = _core.springs_advance(
        springs._springs, start, _SETTLING_TICKS, pins, activations, wind, spheres
    )
    transforms = _core.springs_transforms(springs._springs, state, state, 0.0)
    transforms[springs._controls.pinned] = pins[-1]
    return transforms
