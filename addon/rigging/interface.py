# SPDX-License-Identifier: GPL-3.0-or-later
"""Registers the Rig section. The package cannot, since a bake imports it before the scans do."""

from . import auto, cage_bones, marks, panel, state

_MODULES = (state, auto, marks, cage_bones, panel)


def register() -> None:
    for module in _MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        module.unregister()
