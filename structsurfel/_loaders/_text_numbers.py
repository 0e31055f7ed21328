"""Numbers in text: plain rows quickly, and single cells in any spelling."""

import math
import re
from collections.abc import Sequence

import numpy as np

from .. import _core
from .._arrays import Doubles

_NUMBER = re.compile(r"(?ai)[-+]?((\d+([.,]\d+|\.)?|[.,]\d+)(e[-+]?\d+)?|inf|infinity)")
_GROUPED = re.compile(r"[-+]?\d{1,3}([.,'\s]\d{3})+([.,]\d+)?")
_MISSING = re.compile(r"(?i)|[-+]?nan(\(ind\))?|-?1\.#(qnan|ind)0*|#?n/?a|null|none")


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
