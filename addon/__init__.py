# SPDX-License-Identifier: GPL-3.0-or-later
"""Structsurfel for Blender: paint what is rigid on a mesh or a capture, bake it and animate it."""

from . import bake, capture_paint, demo, files, motion, paint, retargeting, rigging, viewport
from .bake import correcting
from .base import registry
from .playback import posing
from .sources import settings
from .surfaces import baked
from .ui import jobs
from .viewport import settings as detail_settings

# Handlers run in this order, so that a pose sees what painting has changed.
# A running job is stopped first, while all that it uses is still registered.
register, unregister = registry.of(
    detail_settings,
    settings,
    baked,
    bake,
    paint,
    rigging,
    retargeting,
    files,
    capture_paint,
    motion,
    correcting,
    demo,
    posing,
    viewport,
    jobs,
)
