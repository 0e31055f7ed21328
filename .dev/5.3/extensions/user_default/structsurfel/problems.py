# SPDX-License-Identifier: GPL-3.0-or-later
"""Errors as sentences. Handlers have no caller to tell, so the panel shows theirs."""

import structsurfel as ss

current: dict[int, str] = {}
"""Why the last pose of a surface, by its `session_uid`, failed or fell short."""


def explain(error: Exception) -> str:
    if isinstance(error, ss.Error):
        return str(error)[:1].upper() + str(error)[1:]
    if isinstance(error, MemoryError):
        return "Out of memory; use fewer surfels"
    return f"Unexpected error ({type(error).__name__}: {error})"
