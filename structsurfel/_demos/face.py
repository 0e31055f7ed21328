"""The face experiment: a head of 30,000 surfels, whose blocks are moved by muscles."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import structsurfel as ss
from structsurfel._base.arrays import Doubles
from structsurfel._base.jobs import Progress

from .demo import Demo
from .face_parts import head_parts
from .face_surface import EYE_CENTER, Block, head
from .sculpting import Part, joined, ramp, turned_about

_Vector = tuple[float, float, float]
_JAW_HINGE, _NECK = (0, -0.25, -0.1), (0, -0.8, 0.1)


class _Pull(NamedTuple):
    """A move of a block on the head's left; its twin on the right makes the mirrored one."""

    shift: _Vector = (0, 0, 0)
    degrees: _Vector = (0, 0, 0)


def parts() -> list[Part]:
    """The head's own surface, and then what is set on it."""
    return [head(), *head_parts()]


def _open_jaw(degrees: float) -> dict[Block, _Pull]:
    return dict.fromkeys((Block.JAW, Block.LOWER_LIP), _Pull(degrees=(degrees, 0, 0)))


EXPRESSIONS: dict[str, dict[Block, _Pull]] = {
    "smile": {
        **_open_jaw(6),
        Block.UPPER_LIP: _Pull((0, 0.03, -0.005)),
        Block.CORNER: _Pull((0.07, 0.075, -0.03), (0, 8, 20)),
        Block.CHEEK: _Pull((0.03, 0.06, 0.02)),
        Block.BROW: _Pull((0, 0.04, -0.015), (0, 0, -3)),
    },
    "surprise": {
        **_open_jaw(12),
        Block.UPPER_LIP: _Pull((0, 0.025, 0.015)),
        Block.CORNER: _Pull((-0.07, -0.1, 0.01)),
        Block.CHEEK: _Pull((-0.015, -0.04, -0.005)),
        Block.BROW: _Pull((0, 0.1, -0.05), (-6, 0, -7)),
        Block.LID: _Pull(degrees=(-9, 0, 0)),
    },
    "frown": {
        Block.UPPER_LIP: _Pull((0, 0.015, 0.005)),
        Block.LOWER_LIP: _Pull((0, 0.012, 0.01)),
        Block.CORNER: _Pull((-0.01, -0.06, -0.015), (0, 0, -20)),
        Block.BROW: _Pull((-0.04, -0.045, 0.035), (0, 0, 19)),
        Block.LID: _Pull(degrees=(9, 0, 14)),
    },
    "sad": {
        Block.UPPER_LIP: _Pull((0, 0.01, 0)),
        Block.LOWER_LIP: _Pull((0, 0.005, 0.02), (8, 0, 0)),
        Block.CORNER: _Pull((0, -0.08, -0.025), (0, 0, -26)),
        Block.CHEEK: _Pull((0, -0.025, -0.005)),
        Block.BROW: _Pull((-0.01, 0.025, 0), (0, 0, -19)),
        Block.LID: _Pull(degrees=(9, 0, -12)),
        Block.EYE: _Pull(degrees=(5, 0, 0)),
    },
    "blink": {Block.LID: _Pull(degrees=(50, 0, 0))},
}
# When each is held, from and to, in seconds.
SCHEDULE = {"smile": (0.8, 1.7), "surprise": (2.5, 3.3), "frown": (4.1, 4.9), "sad": (5.6, 6.4)}
SECONDS, _FADE = 7.5, 0.4
_BLINKS = (2.05, 6.95)
STRENGTH = 300
_HEAD_TURNS = {
    "smile": (-2, 5, 5),
    "surprise": (-6, -2, 0),
    "frown": (6, -8, -1),
    "sad": (5, 4, -6),
}


def activation(expression: str, seconds: float) -> float:
    seconds %= SECONDS
    if expression == "blink":
        return float(ramp(min(abs(seconds - blink) for blink in _BLINKS), 0.14, 0.03))
    start, end = SCHEDULE[expression]
    return float(ramp(max(start - seconds, seconds - end), _FADE, 0))


def key_times(expression: str) -> list[float]:
    """When an expression starts and ends to come on, and to go off."""
    if expression == "blink":
        return [blink + offset for blink in _BLINKS for offset in (-0.14, -0.03, 0.03, 0.14)]
    start, end = SCHEDULE[expression]
    return [start - _FADE, start, end, end + _FADE]


def head_pose(seconds: float) -> Doubles:
    turns = [np.multiply(turn, activation(name, seconds)) for name, turn in _HEAD_TURNS.items()]
    return turned_about(_NECK, np.sum(turns, axis=0))


def targets(expression: str, center_of: Callable[[int], Any]) -> Iterator[tuple[int, Doubles]]:
    """The label and the matrix of each block that an expression moves."""
    for block, pull in EXPRESSIONS[expression].items():
        for twin, side in enumerate((1, -1) if block >= Block.CORNER else (1,)):
            pivot = np.asarray(center_of(block + twin), np.float64)
            if block in (Block.EYE, Block.LID):
                pivot = EYE_CENTER * (side, 1, 1)
            elif pull == EXPRESSIONS[expression].get(Block.JAW):
                pivot = np.array(_JAW_HINGE)
            degrees = np.multiply(pull.degrees, (1, side, side))
            yield block + twin, turned_about(pivot, degrees, np.multiply(pull.shift, (side, 1, 1)))


def _muscles(model: ss.Model, expression: str) -> Iterator[ss.Muscle]:
    centers = dict(zip(map(int, model.blocks.names), model.blocks.centers, strict=True))
    tension = partial(activation, expression)
    for label, target in targets(expression, centers.__getitem__):
        yield ss.Muscle(str(label), target, tension, strength=STRENGTH)


def demo(progress: Progress | None = None) -> Demo:
    mesh, labels = joined(parts())
    model = ss.bake(mesh, labels, count=30_000, progress=progress)
    driver = ss.MassSpring(
        model,
        {str(Block.SKULL): head_pose, str(Block.BODY): None},
        stiffness=0.3,
        shear=0.3,
        bending=0,
        anchor=60,
        damping=0,
        gravity=(0, 0, 0),
        muscles=[muscle for name in EXPRESSIONS for muscle in _muscles(model, name)],
    )
    return Demo(model, driver, SECONDS, ss.Camera((1.2, 0.2, 9.5), (0, 0.04, 0.1), fov=18))
