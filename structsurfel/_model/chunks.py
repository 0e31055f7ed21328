"""The container of an .ssf file: named arrays and JSON values. docs/formats.md has the layout."""

import json
import os
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np

from structsurfel._base.errors import InputError

MAGIC = b"\x89SSF\r\n\x1a\n"
VERSION = 1

_HEADER = struct.Struct("<8sII")
_CHUNK = struct.Struct("<QQ")
_TRAILER = struct.Struct("<QI4s")
_END = b"END."
_ALIGNMENT = 16
_COUNT_DIGITS = 12
_ARRAY_TYPES = (
    *("bool", "float16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)

Piece = bytes | memoryview


def holds(value: Any) -> bool:
    return not isinstance(value, np.ndarray) or value.dtype.name in _ARRAY_TYPES


def encode(values: Mapping[str, Any]) -> Iterator[Piece]:
    """The file's bytes, piece by piece, with no copy of the arrays."""
    length = checksum = 0
    for piece in _body(values):
        length, checksum = length + len(piece), zlib.crc32(piece, checksum)
        yield piece
    yield _TRAILER.pack(length, checksum, _END)


def _body(values: Mapping[str, Any]) -> Iterator[Piece]:
    yield _HEADER.pack(MAGIC, VERSION, 0)
    for name, value in values.items():
        label = _json_label(name)
        payload: Piece
        if isinstance(value, np.ndarray):
            if not holds(value):
                raise InputError(f"{name} holds {value.dtype}, and only numbers can be saved")
            label |= {"type": value.dtype.name, "shape": value.shape}
            stored = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
            payload = stored.reshape(-1).view(np.uint8).data
        else:
            payload = json.dumps(value, default=lambda number: number.item()).encode()
        text = json.dumps(label).encode()
        # With room for any count of rows, so that a row more adds its own bytes and no others.
        rows = label["shape"][:1] if "shape" in label else ()
        text += b" " * sum(_COUNT_DIGITS - len(str(count)) for count in rows)
        text += b" " * (-len(text) % _ALIGNMENT)
        yield _CHUNK.pack(len(text), len(payload)) + text
        yield payload
        yield bytes(-len(payload) % _ALIGNMENT)


def decode(contents: bytes) -> dict[str, Any]:
    """The values by name. Arrays are read-only views; chunks of unknown types are left out."""
    if not contents.startswith(MAGIC):
        raise InputError("not a structsurfel model; make one with bake")
    end = len(contents) - _TRAILER.size
    if end < _HEADER.size:
        raise InputError("the file is cut short")
    _, version, _ = _HEADER.unpack_from(contents)
    if version > VERSION:
        raise InputError(
            f"the file has format version {version}, and this structsurfel reads up to "
            f"{VERSION}; upgrade it"
        )
    view = memoryview(contents)
    if _TRAILER.unpack_from(contents, end) != (end, zlib.crc32(view[:end]), _END):
        raise InputError("the file is damaged or cut short: its checksum does not match")

    values, position = {}, _HEADER.size
    while position < end:
        label_size, size = _CHUNK.unpack_from(contents, position)
        start = position + _CHUNK.size + label_size
        if start + size > end or label_size % _ALIGNMENT:
            raise InputError("the file is damaged: a chunk has a wrong size")
        label = json.loads(contents[position + _CHUNK.size : start])
        if label["type"] == "json":
            values[label["name"]] = json.loads(contents[start : start + size])
        elif label["type"] in _ARRAY_TYPES:
            native = np.dtype(label["type"])
            stored = np.frombuffer(view[start : start + size], native.newbyteorder("<"))
            array = stored.reshape(label["shape"]).astype(native, copy=False)
            array.flags.writeable = False
            values[label["name"]] = array
        position = start + size + -size % _ALIGNMENT
    return values


def find_json(file: BinaryIO, name: str) -> Any:
    """One chunk's value, with no array read. None if there is none, or if the file is damaged."""
    end, position = file.seek(0, os.SEEK_END) - _TRAILER.size, _HEADER.size
    with suppress(ValueError, struct.error):
        while position < end:
            file.seek(position)
            label_size, size = _CHUNK.unpack(file.read(_CHUNK.size))
            position += _CHUNK.size + label_size + size + -size % _ALIGNMENT
            if position <= end and json.loads(file.read(label_size)) == _json_label(name):
                return json.loads(file.read(size))
    return None


def _json_label(name: str) -> dict[str, Any]:
    return {"name": name, "type": "json"}
