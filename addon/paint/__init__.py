# SPDX-License-Identifier: GPL-3.0-or-later
"""Painting the maps."""

from bpy.types import Context, Object

import structsurfel as ss


def finish(context: Context, source: Object) -> None:
    pass


def fingerprint(source: Object) -> str:
    return ""


def is_newer(source: Object, fingerprint: str) -> bool:
    return False


def labels(source: Object) -> dict[str, str]:
    return {}


def adopt(source: Object, model: ss.Model) -> None:
    pass


def register() -> None:
    pass


def unregister() -> None:
    pass
