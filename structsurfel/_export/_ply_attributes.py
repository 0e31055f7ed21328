"""Spreads attributes over PLY properties, so that any program reads them and none is changed."""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._loaders._captures import COLORS, NORMALS, plain_spelling
from .._ply_notes import LOW_BITS, STORED_TYPES, AttributeNote

Properties = tuple[list[str], NDArray[Any], np.dtype[Any]]
"""Their names, their (rows, names) values, and the type that they are stored in."""

# RPly takes words of up to 256 bytes.
_LONGEST_WORD = 200
_LOADERS_OWN = {word for words in (*NORMALS, *COLORS) for word in words}


def spread(
    attributes: Mapping[str, NDArray[Any]], reserved: re.Pattern[str]
) -> tuple[list[Properties], list[str]]:
    """The properties, none of which matches `reserved`, and the comments that undo the change."""
    notes = {name: _note(name, values) for name, values in attributes.items()}
    taken: set[str] = set()
    # Those that can keep their names choose first.
    for note in sorted(notes.values(), key=lambda note: (note.word != note.name, bool(note.shape))):
        notes[note.name] = _renamed(note, taken, reserved)
    properties, comments = list[Properties](), list[str]()
    for name, note in notes.items():
        properties += _properties(note, attributes[name])
        is_plain = note.word == name and not note.shape and note.dtype in STORED_TYPES[note.dtype]
        if not is_plain or plain_spelling(name) in _LOADERS_OWN:
            comments += note.comments()
    return properties, comments


def _note(name: str, values: NDArray[Any]) -> AttributeNote:
    word = re.sub("[^!-~]", "_", name[:_LONGEST_WORD]) or "_"
    dtype = values.dtype.name if values.dtype.name in STORED_TYPES else "float64"
    is_split = dtype in ("int64", "uint64") and _magnitude(values) > 2**53
    return AttributeNote(name, word, dtype, values.shape[1:], is_split)


def _magnitude(integers: NDArray[Any]) -> int:
    return max(-int(integers.min(initial=0)), int(integers.max(initial=0)))


def _renamed(note: AttributeNote, taken: set[str], reserved: re.Pattern[str]) -> AttributeNote:
    """Under the first word that is free, which it then takes."""
    word = f"attribute_{note.word}" if any(map(reserved.fullmatch, note.columns())) else note.word
    for number in itertools.count(1):
        note = replace(note, word=word if number == 1 else f"{word}.{number}")
        names = {note.word, *note.columns(), *note.low_columns()}
        if taken.isdisjoint(names):
            break
    taken |= names
    return note


def _properties(note: AttributeNote, values: NDArray[Any]) -> Iterator[Properties]:
    names, types = list(note.columns()), STORED_TYPES[note.dtype]
    values = values.reshape(len(values), len(names))
    if note.is_split:
        low = values & values.dtype.type(LOW_BITS)
        yield names, values - low, np.dtype(np.float64)
        yield list(note.low_columns()), low, np.dtype(np.uint16)
    else:
        is_wide = len(types) > 1 and _magnitude(values) >= 2**31
        yield names, values, np.dtype(types[is_wide])
