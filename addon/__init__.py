# SPDX-License-Identifier: GPL-3.0-or-later
"""Structsurfel for Blender: bake a painted mesh, then move or key its blocks."""

from . import operators, panel, playback, settings, viewport

_MODULES = (settings, operators, panel, playback, viewport)


def register() -> None:
    for module in _MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        module.unregister()
