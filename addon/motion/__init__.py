# SPDX-License-Identifier: GPL-3.0-or-later
"""The Animate section, and the drivers, which give each block its matrix."""

from ..base import registry
from . import keyframes, muscles, operators, panel, settings, spring_panels, springs

register, unregister = registry.of(
    settings, operators, muscles, keyframes, panel, spring_panels, springs
)
