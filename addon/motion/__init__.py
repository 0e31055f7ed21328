# SPDX-License-Identifier: GPL-3.0-or-later
"""The drivers, which give each block its matrix."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import Context, Object

import structsurfel as ss

from . import (
    carriers,
    drivers,
    keyframes,
    muscles,
    operators,
    panel,
    rest,
    settings,
    spring_panels,
    springs,
)
from .drivers import belongings, followed, tend, transforms
from .rest import keep_natural_driver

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

_MODULES = (settings, operators, muscles, keyframes, panel, spring_panels)


@contextlib.contextmanager
def resting(context: Context, source: Object, surface: Object | None) -> Iterator[rest.Rest]:
    """Holds the source in the shape that is to be baked, and gives what `bind` needs of it."""
    with rest.for_bake(context, source, surface) as state:
        yield state


def bind(context: Context, surface: Object, model: ss.Model, captured: rest.Rest) -> None:
    """Ties the blocks of a new bake to what drives them. Those that stay keep their settings."""
    motion, names = surface.structsurfel_motion, model.blocks.names
    for index, name in enumerate(names):
        if name not in motion.blocks:
            motion.blocks.add().name = name
        motion.blocks.move(motion.blocks.find(name), index)
    while len(motion.blocks) > len(names):
        motion.blocks.remove(len(names))
    rest.keep(surface, captured)
    carriers.reset(surface)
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


@bpy.app.handlers.persistent
def _forget(*_: Any) -> None:
    springs.forget()


def register() -> None:
    for module in _MODULES:
        module.register()
    bpy.app.handlers.load_pre.append(_forget)


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(_forget)
    _forget()
    for module in reversed(_MODULES):
        module.unregister()
