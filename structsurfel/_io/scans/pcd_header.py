"""The header of a PCD file, as the Point Cloud Library defines it."""

from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError

from .text_lines import check_plain

PADDING = "_"
_LONGEST_HEADER = 1 << 20
_DEFAULT_VIEWPOINT = ["0", "0", "0", "1", "0", "0", "0"]
_ENCODINGS = ("ascii", "binary", "binary_compressed")
_TYPES = {
    **{("F", str(size)): f"<f{size}" for size in (2, 4, 8)},
    **{(kind, str(size)): f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)},
}


@dataclass(frozen=True)
class Field:
    name: str
    type: np.dtype[Any]
    count: int
    """How many numbers it has for each point."""

    @property
    def size(self) -> int:
        return self.count * self.type.itemsize


@dataclass(frozen=True)
class Header:
    fields: list[Field]
    count: int
    height: int
    """Over 1 in an organised cloud, whose points are a grid."""
    viewpoint: Doubles
    """A place and a quaternion. It says where the sensor was, and does not move the points."""
    encoding: str


def read_header(file: BinaryIO) -> Header:
    """Leaves the file at the first point."""
    entries = _entries(file)
    encoding = " ".join(entries["DATA"]).lower()
    if encoding not in _ENCODINGS:
        raise InputError(f"its DATA is {encoding[:40]!r}, and not one of {', '.join(_ENCODINGS)}")
    width, height, count = (_whole(entries, key) for key in ("WIDTH", "HEIGHT", "POINTS"))
    height = height or 1
    if count is None and width is None:
        raise InputError("its header has neither POINTS nor WIDTH")
    if count is None:
        count = (width or 0) * height
    if width and width * height != count:
        raise InputError(
            f"the file is damaged: its {count:,} POINTS are no grid of {width:,} by {height:,}"
        )
    viewpoint = np.array(entries.get("VIEWPOINT") or _DEFAULT_VIEWPOINT, np.float64)
    if len(viewpoint) != 7:
        raise InputError("its VIEWPOINT must be seven numbers: a place and a quaternion")
    return Header(_fields(entries), count, height if width else 1, viewpoint, encoding)


def _entries(file: BinaryIO) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    while "DATA" not in entries:
        line = file.readline(_LONGEST_HEADER).decode("utf-8-sig", "replace")
        if not line or file.tell() > _LONGEST_HEADER:
            raise InputError("not a PCD file, or cut short: it has no header that ends with DATA")
        if words := line.partition("#")[0].split():
            check_plain("".join(words))
            entries[words[0].upper()] = words[1:]
    return entries


def _whole(entries: dict[str, list[str]], key: str) -> int | None:
    if key not in entries:
        return None
    if not (word := " ".join(entries[key])).isdecimal():
        raise InputError(f"its {key} must be a whole number, not {word[:40]!r}")
    return int(word)


def _fields(entries: dict[str, list[str]]) -> list[Field]:
    """Versions before 0.7 may leave out all but the names, which the first call COLUMNS."""
    names = entries.get("FIELDS") or entries.get("COLUMNS")
    if not names:
        raise InputError("its header has no FIELDS")
    defaults = {"TYPE": "F", "SIZE": "4", "COUNT": "1"}
    lists = [entries.get(key, [default] * len(names)) for key, default in defaults.items()]
    if any(len(words) != len(names) for words in lists):
        raise InputError(f"its TYPE, SIZE and COUNT must each describe its {len(names)} FIELDS")
    fields = []
    for name, kind, size, count in zip(names, *lists, strict=True):
        if (kind.upper(), size) not in _TYPES or not count.isdecimal():
            raise InputError(f"its field {name[:40]!r} has no valid TYPE, SIZE and COUNT")
        if int(count):
            fields.append(Field(name, np.dtype(_TYPES[kind.upper(), size]), int(count)))
    return fields
