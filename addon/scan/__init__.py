# SPDX-License-Identifier: GPL-3.0-or-later
"""Point clouds and Gaussian splats: import, painting on the points, and export."""

from . import exporting, gaps, importing, panel, rigging, shown, starts, strokes, tools

_MODULES = (importing, exporting, shown, strokes, starts, gaps, rigging, tools, panel)


def register() -> None:
    for module in _MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        module.unregister()
