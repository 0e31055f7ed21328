"""Locks that a forked child can take, whatever its parent's other threads were doing."""

import os
import threading
import weakref
from _thread import LockType
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property", "new_lock", "was_abandoned"]

_all: weakref.WeakSet[LockType] = weakref.WeakSet()
_abandoned: weakref.WeakSet[LockType] = weakref.WeakSet()


def new_lock() -> LockType:
    """Free again in the child of a fork, which lacks the thread that would release it.

    It is Python's own, since Ctrl-C could stop a wrapper between taking the lock and its `with`.
    """
    lock = threading.Lock()
    _all.add(lock)
    return lock


def was_abandoned(lock: LockType) -> bool:
    """True once if a fork cut the lock's holder short, who may have left the work half done."""
    found = lock in _abandoned
    _abandoned.discard(lock)
    return found


def _renew_all() -> None:
    for lock in list(_all):
        if lock.locked():
            _abandoned.add(lock)
        # As the threading and logging modules do. A waiter may hold it before `locked` says so.
        lock._at_fork_reinit()  # type: ignore[attr-defined]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_all)

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property:
        """That of Python 3.11 holds one lock for all instances, which a fork may leave held."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self._compute.__name__, self._compute(instance))
