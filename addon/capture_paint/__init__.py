# SPDX-License-Identifier: GPL-3.0-or-later
"""The Paint section of a capture: brush, box and lasso on its points."""

from ..base import registry
from . import apart, display, panel, starting_points, strokes, tools

register, unregister = registry.of(display, strokes, starting_points, apart, tools, panel)
