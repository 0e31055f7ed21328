# SPDX-License-Identifier: GPL-3.0-or-later
"""The Paint section: blocks and feature points, by hand or from what the mesh marks out."""

from ..base import registry
from . import feature_points, operators, overlay, panel, session, starting_points, state

register, unregister = registry.of(
    state, operators, starting_points, feature_points, panel, overlay, session
)
