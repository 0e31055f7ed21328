# SPDX-License-Identifier: GPL-3.0-or-later
"""Structsurfel for Blender: paint what is rigid on a mesh or a capture, bake it and animate it."""

from . import (
    baked,
    demo,
    motion,
    operators,
    paint,
    panel,
    playback,
    scan,
    settings,
    stepping,
    viewport,
)
from .rigging import interface as rig_section

_MODULES = (
    settings,
    baked,
    operators,
    panel,
    paint,
    rig_section,
    scan,
    motion,
    demo,
    playback,
    viewport,
    stepping,
)


def register() -> None:
    for module in _MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        module.unregister()
