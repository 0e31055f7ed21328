"""Records: objects that hold arrays, and own all that is derived from them."""

import functools
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from .arrays import read_only
from .locks import new_lock

_Owner = TypeVar("_Owner", bound="Record")
_Key = ParamSpec("_Key")
_Value = TypeVar("_Value")

_lock = new_lock()


class Record:
    """What is derived from a record stays out of its `vars`, its copies and its pickles."""

    __slots__ = ("__dict__", "__weakref__", "_derived")
    _derived: dict[tuple[Any, ...], tuple[Any, list[Any]]]
    """By function and arguments: a lock, and the value once it is there."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Dask, for one, hands arrays back at any offset in a message.
        vars(self).update(_aligned(state))


def derived(
    make: Callable[Concatenate[_Owner, _Key], _Value],
) -> Callable[Concatenate[_Owner, _Key], _Value]:
    """Calls `make` once for each record and arguments. The record keeps the value while it lives.

    The value should not refer to the record, or freeing both waits for the garbage collector.
    """

    @functools.wraps(make)
    def get(owner: _Owner, /, *key: _Key.args, **names: _Key.kwargs) -> _Value:
        entry = make, *key, *names.items()
        with _lock:
            if not hasattr(owner, "_derived"):
                object.__setattr__(owner, "_derived", {})
            if entry not in owner._derived:
                owner._derived[entry] = new_lock(), []
        lock, kept = owner._derived[entry]
        with lock:
            if not kept:
                kept.append(make(owner, *key, **names))
        value: _Value = kept[0]
        return value

    return get


def _aligned(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value if value.flags.aligned else read_only(value.copy())
    if type(value) is dict:
        return {name: _aligned(each) for name, each in value.items()}
    if type(value) in (tuple, list):
        return type(value)(map(_aligned, value))
    return value
