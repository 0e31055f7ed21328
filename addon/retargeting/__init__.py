# SPDX-License-Identifier: GPL-3.0-or-later
"""The Motion section: other skeletons' motions as keys, and controls for hands and feet."""

from ..base import registry
from . import operators, panel

register, unregister = registry.of(operators, panel)
