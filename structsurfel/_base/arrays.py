"""Turns users' numbers into the arrays that the C core takes, or says what is wrong with them."""

import math
import numbers
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from structsurfel import _core

from .errors import InputError, InputTypeError

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int32]
Bytes = NDArray[np.uint8]
Shape = tuple[int | None, ...]
_Array = TypeVar("_Array", bound=NDArray[Any])
_LARGEST = float(np.finfo(np.float32).max)


def read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array


def numeric(values: Any, name: str, *shapes: Shape) -> NDArray[Any]:
    """`values` as a real array of one of `shapes`, in which None stands for any length."""
    try:
        array = np.asarray(values)
    except TypeError as error:
        raise InputTypeError(f"{name} must hold numbers, not {type(values).__name__}") from error
    except ValueError as error:
        raise InputError(f"{name} must be a regular array of numbers") from error
    if array.dtype.kind not in "biuf":
        kind = "text" if array.dtype.kind in "SU" else type(values).__name__
        raise InputTypeError(f"{name} must hold numbers, not {kind}")
    if shapes and not any(_fits(array.shape, shape) for shape in shapes):
        wanted = " or ".join(str(shape).replace("None", "N") for shape in shapes)
        raise InputError(f"{name} must have the shape {wanted}, not {array.shape}")
    return array


def _fits(actual: tuple[int, ...], wanted: Shape) -> bool:
    return len(actual) == len(wanted) and all(
        size in (None, length) for length, size in zip(actual, wanted, strict=True)
    )


def batches(count: int, size: int = 1 << 13) -> Iterator[slice]:
    """Runs of rows that are short enough for NumPy's passes over them to stay in the cache."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def spread_rows(count: int, most: int) -> NDArray[np.intp]:
    """All rows, or a sample whose steps of the golden ratio fall in with no pattern of theirs."""
    if count <= most:
        return np.arange(count)
    return np.asarray(np.arange(most) * (5**0.5 - 1) / 2 % 1 * count, np.intp)


def fits_float32(array: NDArray[Any]) -> bool:
    if array.dtype.kind != "f" or not array.size:
        return True
    if array.dtype == np.float32 and array.flags.c_contiguous and array.flags.aligned:
        return _core.all_finite(array)
    return -_LARGEST <= float(array.min()) <= float(array.max()) <= _LARGEST


def fitting_float32(array: NDArray[Any]) -> NDArray[np.bool_]:
    """The same for each value."""
    return np.asarray(np.isfinite(array) & (np.abs(array) <= np.array([_LARGEST], np.float32)))


def finite(values: ArrayLike, name: str, *shapes: Shape) -> NDArray[Any]:
    """`values` with no copy, if every one is finite and fits a float32."""
    array = numeric(values, name, *shapes)
    if not fits_float32(array):
        where = "".join(f"[{index}]" for index in np.argwhere(~fitting_float32(array))[0])
        raise InputError(f"{name}{where} is NaN, infinite or too large; every value must be finite")
    return array


def doubles(values: ArrayLike, name: str, *shapes: Shape) -> Doubles:
    """A finite float64 copy, every value of which also fits a float32."""
    return np.array(finite(values, name, *shapes), np.float64, order="C")


def floats(values: ArrayLike, name: str, *shapes: Shape) -> Floats:
    return np.array(finite(values, name, *shapes), np.float32, order="C")


def frozen(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """A read-only array that nobody else can change: `array` if it is one, or else a copy."""
    flags = array.flags
    if array.dtype == dtype and flags.owndata and flags.c_contiguous and not flags.writeable:
        return array
    return read_only(np.array(array, dtype, order="C"))


def in_range(values: ArrayLike, name: str, low: int, high: int, *shapes: Shape) -> NDArray[Any]:
    """`values` with no copy, if all are whole numbers from `low` up to, but not, `high`."""
    array = numeric(values, name, *shapes)
    # One pass in place of two: read without its sign, a negative number is too large.
    is_plain = array.dtype == np.int32 and low == 0 and high <= 2**31
    if is_plain and int(array.view(np.uint32).max(initial=0)) < high:
        return array
    if array.dtype.kind == "f" and not (array == np.floor(array)).all():
        raise InputError(f"{name} must hold whole numbers")
    if array.size and not low <= array.min() <= array.max() < high:
        wrong = array.min() if array.min() < low else array.max()
        raise InputError(f"{name} holds {wrong}, which is out of the range {low} to {high - 1}")
    return array


def indices(values: ArrayLike, name: str, low: int, high: int, *shapes: Shape) -> Indices:
    """An int32 copy of whole numbers from `low` up to, but not including, `high`."""
    return np.array(in_range(values, name, low, high, *shapes), np.int32, order="C")


def selection(rows: Any, count: int) -> NDArray[np.intp]:
    """The indices that a slice, a mask or a list of indices picks out of `count` rows."""
    if isinstance(rows, slice):
        return np.arange(*rows.indices(count))
    if isinstance(rows, numbers.Number | tuple):
        raise InputTypeError("rows are chosen by a slice, a mask or a list of indices")
    chosen = numeric(rows, "rows", (None,))
    if chosen.dtype == np.bool_:
        return np.flatnonzero(numeric(chosen, "a mask of rows", (count,)))
    return indices(chosen, "rows", -count, count).astype(np.intp)


def color_bytes(values: ArrayLike, name: str, *shapes: Shape) -> Bytes:
    """Colours as bytes. Floats run from 0 to 1, uint16 to 65535, and other integers to 255."""
    array = numeric(values, name, *shapes)
    if array.dtype == np.uint8:
        return np.array(array, order="C")
    if array.dtype.kind in "bf":
        if not np.isfinite(array).all():
            raise InputError(f"{name} holds NaN or infinite colours")
        # Floats far past 1 are bytes that went through arithmetic.
        scale = 1 if array.max(initial=0) > 2 else 255
        levels = np.rint(array.astype(np.float32) * scale)
        return np.ascontiguousarray(np.clip(levels, 0, 255), np.uint8)
    if array.dtype.kind == "u" and array.dtype.itemsize == 2 and array.max(initial=0) > 255:
        return np.ascontiguousarray(array >> 8, np.uint8)
    return indices(array, name, 0, 256).astype(np.uint8)


def positive(value: Any, name: str) -> float:
    if not isinstance(value, numbers.Real):
        raise InputTypeError(f"{name} must be a number, not {type(value).__name__}")
    if not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be positive and finite, not {value}")
    return float(value)


def whole(value: Any, name: str, least: int) -> int:
    if not isinstance(value, numbers.Real):
        raise InputTypeError(f"{name} must be a whole number, not {type(value).__name__}")
    if not float(value).is_integer() or float(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value}")
    return int(float(value))
