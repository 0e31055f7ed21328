# SPDX-License-Identifier: GPL-3.0-or-later
"""The drivers, which give each block its matrix."""

import contextlib
from collections.abc import Iterator
from typing import Any

from bpy.types import Context, Object

import structsurfel as ss

from ..base import registry
from . import (
    drivers,
    keyframes,
    muscles,
    operators,
    panel,
    parenting,
    rest_shape,
    settings,
    spring_panels,
    springs,
)
from .drivers import belongings, followed, tend, transforms
from .rest_shape import keep_natural_driver

__all__ = [
    "belongings",
    "bind",
    "copied",
    "followed",
    "keep_natural_driver",
    "resting",
    "tend",
    "transforms",
]


@contextlib.contextmanager
def resting(context: Context, source: Object, surface: Object | None) -> Iterator[rest_shape.Rest]:
    """Holds the source in the shape that is to be baked, and gives what `bind` needs of it."""
    with rest_shape.for_bake(context, source, surface) as state:
        yield state


def bind(context: Context, surface: Object, model: ss.Model, captured: rest_shape.Rest) -> None:
    """Ties the blocks of a new bake to what drives them. Those that stay keep their settings."""
    motion, names = surface.structsurfel_motion, model.blocks.names
    for index, name in enumerate(names):
        if name not in motion.blocks:
            motion.blocks.add().name = name
        motion.blocks.move(motion.blocks.find(name), index)
    while len(motion.blocks) > len(names):
        motion.blocks.remove(len(names))
    rest_shape.keep(surface, captured)
    parenting.reset(surface)
    if captured.is_driver_new:
        motion.driver = captured.driver
    else:
        drivers.switch(context, surface)


def copied(copy: Object, twins: dict[Object, Object]) -> None:
    """Points a duplicate's settings at its own controls."""
    motion = copy.structsurfel_motion
    for recording in motion.recordings:
        recording.owner = twins.get(recording.owner, recording.owner)
    for block in motion.blocks:
        if block.earlier:
            block.earlier = block.earlier.copy()
            keyframes.reparent(block.earlier, twins.get(block.earlier.parent, block.earlier.parent))


def _forget(*_: Any) -> None:
    springs.forget()


register, unregister = registry.of(
    settings,
    operators,
    muscles,
    keyframes,
    panel,
    spring_panels,
    registry.cleanup(_forget),
    registry.handlers(load_pre=_forget),
)
