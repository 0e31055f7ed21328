# SPDX-License-Identifier: GPL-3.0-or-later
"""Structsurfel for Blender: paint what is rigid on a mesh, bake it, animate it and render it."""

from . import baked, demo, motion, operators, paint, panel, playback, settings, stepping, viewport

_MODULES = (settings, baked, operators, panel, paint, motion, demo, playback, viewport, stepping)


def register() -> None:
    for module in _MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        module.unregister()
