# SPDX-License-Identifier: GPL-3.0-or-later
"""The Paint section: blocks and feature points, by hand or from what the mesh marks out."""

from ..base import registry
from . import feature_points, operators, overlay, panel, session, starting_points, state
from .blocks import adopt, labels
from .fingerprints import fingerprint, is_newer
from .session import finish

__all__ = ["adopt", "fingerprint", "finish", "is_newer", "labels", "register", "unregister"]

register, unregister = registry.of(
    state, operators, starting_points, feature_points, panel, overlay, session
)
