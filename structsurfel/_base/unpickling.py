"""Arrays that come out of a pickle in a state that the core can read."""

from typing import Any

import numpy as np

from .arrays import read_only


class Realigned:
    """A base of what holds arrays. Dask, for one, hands them back at any offset in a message."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_aligned(state))


def _aligned(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value if value.flags.aligned else read_only(value.copy())
    if type(value) is dict:
        return {name: _aligned(each) for name, each in value.items()}
    if type(value) in (tuple, list):
        return type(value)(map(_aligned, value))
    return value
