"""Numbers in text: plain rows quickly, and single cells in any spelling."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Doubles

_NUMBER = re.compile(r"(?ai)[-+]?((\d+([.,]\d+|\.)?|[.,]\d+)(e[-+]?\d+)?|inf|infinity)")
_GROUPED = re.compile(r"[-+]?\d{1,3}([.,'\s]\d{3})+([.,]\d+)?")
_MISSING = re.compile(r"(?i)|[-+]?nan(\(ind\))?|-?1\.#(qnan|ind)0*|#?n/?a|null|none")
_EXACT = 2**53
"""A double holds every whole number up to here, and is off by at most 1,024 up to 2**64."""
_TAIL = 10_000
_ALL_BUT_THE_TAIL = re.compile(r"[0-9]{12,}(?=[0-9]{4})")


def plain_rows(
    text: str, numeric: Sequence[bool], delimiter: str | None = None, decimal_comma: bool = False
) -> Doubles | None:
    """(numeric columns, rows), or None unless each line is empty or a row of plain numbers."""
    # A row takes at least a character for each column.
    room = min(text.count("\n"), len(text) // len(numeric)) + 1
    values = np.empty((sum(numeric), room))
    marks = (delimiter or " ").encode(), b"," if decimal_comma else b"."
    rows = _core.parse_rows(text.encode(), *marks, np.array(numeric, np.uint8), values)
    return None if rows is None else values[:, :rows]


def shortened(text: str, values: Doubles) -> str | None:
    """`text` with only the last digits of its long numbers, if any of its `values` needs them."""
    return _ALL_BUT_THE_TAIL.sub("", text) if (np.abs(values) >= _EXACT).any() else None


def whole_numbers(values: Doubles, tails: Doubles) -> NDArray[Any] | None:
    """A column as exact int32, int64 or uint64, if it can be. `tails` is it, read `shortened`."""
    largest = np.abs(values).max(initial=0)
    if not (largest <= 2.0**64 and (values == np.floor(values)).all()):
        return None
    if largest < _EXACT:
        return values.astype(np.int32 if largest < 2**31 else np.int64)
    sizes = np.minimum(np.abs(values), np.nextafter(2.0**64, 0))
    is_long, tails = sizes >= _EXACT, np.abs(tails)
    if not ((tails < _TAIL) & (tails == np.floor(tails)))[is_long].all():
        return None
    errors = np.where(is_long, (tails - sizes % _TAIL + _TAIL / 2) % _TAIL - _TAIL / 2, 0)
    exact = sizes.astype(np.uint64) + errors.astype(np.int64).view(np.uint64)
    signed = np.where(values < 0, -exact, exact).view(np.int64)
    if (exact[is_long] < _EXACT // 2).any():  # Just past 2**64.
        return None
    if ((signed < 0) == (values < 0)).all():
        return signed
    return exact if values.min() >= 0 else None


def number_in(cell: str, decimal_comma: bool) -> float | None:
    """NaN for a value that is missing, and None for a word."""
    if _NUMBER.fullmatch(cell) and ("." if decimal_comma else ",") not in cell:
        return float(cell.replace(",", "."))
    return math.nan if _MISSING.fullmatch(cell) else None


def is_value(cell: str) -> bool:
    """Grouped digits count, so that they are refused by name and not passed over as words."""
    return bool(cell) and any(form.fullmatch(cell) for form in (_NUMBER, _MISSING, _GROUPED))


def is_grouped(cell: str) -> bool:
    """Whether it certainly has thousands separators, as 1,234.5 has and 1,234 need not."""
    return bool(_GROUPED.fullmatch(cell) and not _NUMBER.fullmatch(cell))
