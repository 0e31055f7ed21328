# SPDX-License-Identifier: GPL-3.0-or-later
"""File > Import and File > Export, of captures, frames and .ssf animations."""

from ..base import registry
from . import exporting, importing

register, unregister = registry.of(importing, exporting)
