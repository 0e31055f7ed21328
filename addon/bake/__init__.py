# SPDX-License-Identifier: GPL-3.0-or-later
"""The Bake section and the View and Render section: baking, clearing and freezing."""

from ..base import registry
from . import operators, panel

register, unregister = registry.of(operators, panel)
