# SPDX-License-Identifier: GPL-3.0-or-later
"""The Paint section of a capture: tools on its points, at rest or in the model's pose."""

from ..base import registry
from . import apart, display, operators, panel, posed, starting_points, strokes, tools

register, unregister = registry.of(
    display, posed, strokes, operators, starting_points, apart, tools, panel
)
