"""Counts the work that OpenGL is given."""

from collections.abc import Callable
from typing import NamedTuple

from structsurfel import _core


class Counts(NamedTuple):
    """As csrc/gl/counts.h lists them."""

    bytes_sent: int
    bytes_received: int
    hand_offs: int
    flushes: int
    read_backs: int


def counted(work: Callable[[], object]) -> Counts:
    before = _core.gl_counts()
    work()
    return Counts(*(now - then for now, then in zip(_core.gl_counts(), before, strict=True)))
