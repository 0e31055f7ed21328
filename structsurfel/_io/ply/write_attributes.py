"""Spreads attributes over PLY properties, so that any program reads them and none is changed."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._io.captures import COLORS, NORMALS, plain_spelling

from .notes import LOW_BITS, PACKED_COLORS, STORED_TYPES, AttributeNote

Properties = tuple[list[str], NDArray[Any], np.dtype[Any]]
"""Their names, their (rows, names) values, and the type that they are stored in."""

# RPly takes words of up to 256 bytes.
_LONGEST_WORD = 200
_LOADERS_OWN = {word for words in (*NORMALS, *COLORS, PACKED_COLORS) for word in words}


def spread(
    attributes: Mapping[str, NDArray[Any]], reserved: re.Pattern[str], *, floats_only: bool = False
) -> tuple[list[Properties], list[str]]:
    """The properties, none of which matches `reserved`, and the comments that undo the change."""
    notes = {name: _note(name, values, floats_only) for name, values in attributes.items()}
    taken: set[str] = set()
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
    # Those that can keep their names choose first.
    for note in sorted(notes.values(), key=lambda note: (note.word != note.name, bool(note.shape))):
        notes[note.name] = _renamed(note, taken, reserved, numbers[note.word])
    properties, comments = list[Properties](), list[str]()
    for name, note in notes.items():
        properties += _properties(note, attributes[name])
        is_plain = note.word == name and not note.shape and note.dtype in note.types
        if not is_plain or plain_spelling(name) in _LOADERS_OWN:
            comments += note.comments()
    return properties, comments


def _note(name: str, values: NDArray[Any], floats_only: bool) -> AttributeNote:
    word = re.sub("[^!-~]", "_", name[:_LONGEST_WORD]) or "_"
    dtype = values.dtype.name if values.dtype.name in STORED_TYPES else "float64"
    is_integer, encoding = values.dtype.kind != "f", ""
    if floats_only and dtype != "float32":
        is_exact = _magnitude(values) <= 2**24 if is_integer else dtype == "float16"
        encoding = "+float" if is_exact else "+bits"
    elif is_integer and values.itemsize == 8 and _magnitude(values) > 2**53:
        encoding = "+low"
    return AttributeNote(name, word, dtype, values.shape[1:], encoding)


def _magnitude(integers: NDArray[Any]) -> int:
    return max(-int(integers.min(initial=0)), int(integers.max(initial=0)))


def _renamed(
    note: AttributeNote, taken: set[str], reserved: re.Pattern[str], numbers: Iterator[int]
) -> AttributeNote:
    """Under the first word that is free, which it then takes."""
    word = f"attribute_{note.word}" if any(map(reserved.fullmatch, note.columns())) else note.word
    for number in numbers:
        note = replace(note, word=word if number == 1 else f"{word}.{number}")
        names = {note.word, *note.columns(), *note.extra_columns()}
        if taken.isdisjoint(names):
            break
    taken |= names
    return note


def _properties(note: AttributeNote, values: NDArray[Any]) -> Iterator[Properties]:
    names, extras = list(note.columns()), list(note.extra_columns())
    values = values.reshape(len(values), len(names))
    if note.encoding == "+low":
        low = values & values.dtype.type(LOW_BITS)
        yield names, values - low, np.dtype(np.float64)
        yield extras, low, np.dtype(note.extra_type)
    elif note.encoding == "+bits":
        with np.errstate(over="ignore", invalid="ignore"):
            rounded = values.astype(np.float32)
        yield names, rounded, rounded.dtype
        bits = np.ascontiguousarray(values, np.dtype(note.dtype).newbyteorder("<")).view("<u2")
        yield extras, bits, np.dtype(note.extra_type)
    else:
        is_wide = len(note.types) > 1 and _magnitude(values) >= 2**31
        yield names, values, np.dtype(note.types[is_wide])
