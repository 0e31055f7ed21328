# SPDX-License-Identifier: GPL-3.0-or-later
"""The Paint section: blocks and feature points, by hand or from what the mesh marks out."""

from . import operators, overlay, panel, placing, session, starts, state
from .blocks import adopt, labels
from .freshness import fingerprint, is_newer
from .session import finish

__all__ = ["adopt", "fingerprint", "finish", "is_newer", "labels", "register", "unregister"]

_MODULES = (state, operators, starts, placing, panel, overlay, session)


def register() -> None:
    for module in _MODULES:
        module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        module.unregister()
