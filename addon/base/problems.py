# SPDX-License-Identifier: GPL-3.0-or-later
"""Errors as sentences. Handlers have no caller to tell, so the panel shows theirs."""

import contextlib
import warnings
from collections.abc import Iterator

import structsurfel as ss

current: dict[int, str] = {}
"""Why the last pose of a surface, by its `session_uid`, failed or fell short."""


@contextlib.contextmanager
def noted_warnings() -> Iterator[list[str]]:
    """Yields a list that holds the library's warnings once the `with` block has ended."""
    noted: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield noted
    noted += (str(each.message) for each in caught if issubclass(each.category, UserWarning))


def explain(error: Exception) -> str:
    if isinstance(error, ss.Error):
        return str(error)[:1].upper() + str(error)[1:]
    if isinstance(error, MemoryError):
        return "Out of memory; use fewer surfels"
    return f"Unexpected error ({type(error).__name__}: {error})"


def sentence(warning: str) -> str:
    """Capitalises a warning of the library, and gives it Blender's American spelling."""
    return warning[:1].upper() + warning[1:].replace("colour", "color")
