"""The axis that points up in a source or a model."""

from typing import Literal, get_args

import numpy as np

from .arrays import Doubles
from .errors import InputError, InputTypeError

Up = Literal["+x", "-x", "+y", "-y", "+z", "-z"]
UPS: tuple[Up, ...] = get_args(Up)
SPLAT_UP: Up = "-y"
"""That of a 3DGS PLY, whose axes are right, down and forward."""

# Rotations about x where one will do, so that left and right stay.
_TO_Z_UP = {
    "+x": ((0, 0, -1), (0, 1, 0), (1, 0, 0)),
    "-x": ((0, 0, 1), (0, 1, 0), (-1, 0, 0)),
    "+y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "-y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "+z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "-z": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
}


def checked_up(up: object) -> Up | None:
    """With its sign, which "z" may leave out."""
    if up is None:
        return None
    if not isinstance(up, str):
        raise InputTypeError(f'up must name an axis, such as "+z", not be a {type(up).__name__}')
    for axis in UPS:
        if up.lower() in (axis, axis.removeprefix("+")):
            return axis
    raise InputError(f"up must be one of {', '.join(map(repr, UPS))}, not {up!r:.40}")


def up_vector(up: Up) -> Doubles:
    return np.array(_TO_Z_UP[up][2], np.float64)


def turn_between(start: Up, end: Up) -> Doubles:
    """(3, 3) the rotation that takes what has `start` up to having `end` up."""
    return np.asarray(np.transpose(_TO_Z_UP[end]) @ _TO_Z_UP[start], np.float64)
