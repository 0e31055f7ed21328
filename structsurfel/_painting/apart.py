"""Pairs of a capture's blocks that touch, and are not joined."""

import re
from collections.abc import Iterable

from structsurfel._base.arrays import Indices, indices, whole
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.limits import MOST_LABELS

Pairs = Iterable[tuple[int | str, int | str]]


def block_pairs(apart: Pairs, *, labelled: bool) -> Indices:
    """(P, 2) labels, or else colours as 0xRRGGBB."""
    try:
        pairs = [(a, b) for a, b in apart]
    except (TypeError, ValueError):
        raise InputTypeError("apart must be a list of pairs of blocks, such as [(0, 1)]") from None
    ids = [[_block_id(name, labelled=labelled) for name in pair] for pair in pairs]
    for (name, _), (a, b) in zip(pairs, ids, strict=True):
        if a == b:
            raise InputError(f"apart pairs the block {name} with itself")
    return indices(ids, "apart", 0, MOST_LABELS).reshape(-1, 2)


def _block_id(name: int | str, *, labelled: bool) -> int:
    if labelled:
        is_digits = isinstance(name, str) and name.isdecimal()
        return whole(int(name) if is_digits else name, "a label in apart", 0)
    if not (isinstance(name, str) and re.fullmatch("#[0-9a-fA-F]{6}", name)):
        raise InputError(f'apart names painted blocks by colour, such as "#e6194b", not {name!r}')
    return int(name[1:], 16)
