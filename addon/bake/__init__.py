# SPDX-License-Identifier: GPL-3.0-or-later
"""The Bake section and the View and Render section: baking, clearing and freezing."""

from ..base import registry
from ..capture_paint import posed
from ..motion import drivers
from . import baking, isolating, operators, panel, proxies

register, unregister = registry.of(
    registry.appended(posed.bakers, baking.steps),
    registry.appended(drivers.bakers, baking.bake_now),
    isolating,
    operators,
    proxies,
    panel,
)
