"""Reads a binary PLY element whose rows have lists, which may give each row its own length."""

from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Indices, batches, read_only
from structsurfel._base.errors import InputError
from structsurfel._io.reading import file_size

from .header import CODES, Element

# Few enough to stay in the cache between reading and copying.
_BYTES_AT_ONCE = 1 << 19


class Lists(NamedTuple):
    """The values of one list property."""

    lengths: Indices
    items: NDArray[Any]
    """Those of each row in turn. They may be (rows, length) if all rows have one length."""


class Listed(NamedTuple):
    size: int
    """Of the element, in bytes."""
    singles: Bytes
    """The bytes of each row's single values."""
    lists: dict[str, Lists]


@dataclass(frozen=True)
class ListLayout:
    """As `ss_ply_element` in csrc/formats/ply_lists.h."""

    lists: NDArray[np.uint32]
    rows: int
    tail: int
    order: str
    items: list[tuple[str, np.dtype[Any]]]
    """The name and type of each list."""

    @property
    def singles_size(self) -> int:
        return int(self.lists[:, 0].sum()) + self.tail


def read_listed(file: BinaryIO, element: Element, order: str, is_wanted: bool) -> Listed:
    """From where the file stands. One that is not wanted is only measured."""
    layout, start = _layout(element, order), file.tell()
    room = file_size(file) - start
    if element.count * (layout.singles_size + int(layout.lists[:, 1].sum())) > room:
        raise element.cut_short()
    if listed := _even_rows(file, layout, room, is_wanted):
        return listed
    file.seek(start)
    if listed := _uneven_rows(file.read(), layout, is_wanted):
        return listed
    raise element.cut_short()


def _layout(element: Element, order: str) -> ListLayout:
    lists, items, tail = [], [], 0
    for name, kind, length_kind in element.properties:
        # An index that needs the top bit is out of range with either sign.
        dtype = np.dtype(order + CODES[kind].replace("I", "i"))
        if length_kind:
            if (length := np.dtype(CODES[length_kind])).kind == "f":
                raise InputError(f"the list {name!r} has a length that is not an integer")
            lists.append((tail, length.itemsize, dtype.itemsize))
            items.append((name, dtype))
        tail = 0 if length_kind else tail + dtype.itemsize
    return ListLayout(np.array(lists, np.uint32), element.count, tail, order, items)


def _first_row(file: BinaryIO, layout: ListLayout, room: int) -> list[tuple[slice, slice, slice]]:
    """For each list, the bytes of the single values before it, of its length and of its items."""
    parts, row, end = [], file.tell(), 0
    for before, length_size, item_size in layout.lists.tolist():
        file.seek(row + min(end + before, room))
        length = int.from_bytes(file.read(length_size), "big" if layout.order == ">" else "little")
        first = end + before + length_size
        items = slice(first, first + length * item_size)
        parts.append((slice(end, end + before), slice(end + before, first), items))
        end = items.stop
    file.seek(row)
    return parts


def _even_rows(file: BinaryIO, layout: ListLayout, room: int, is_wanted: bool) -> Listed | None:
    """Rows mostly have one shape, which makes them an array. None if they turn out not to."""
    parts = _first_row(file, layout, room)
    size = parts[-1][2].stop + layout.tail
    if layout.rows * size > room:
        return None
    lengths = [
        (items.stop - items.start) // dtype.itemsize
        for (_, _, items), (_, dtype) in zip(parts, layout.items, strict=True)
    ]
    kept = layout.rows if is_wanted else 0
    singles = np.empty((kept, layout.singles_size), np.uint8)
    targets = [
        np.empty((kept, length), dtype.newbyteorder("="))
        for length, (_, dtype) in zip(lengths, layout.items, strict=True)
    ]
    at_once = min(max(_BYTES_AT_ONCE // size, 1), layout.rows)
    buffer = np.empty((at_once, size), np.uint8)
    for run in batches(layout.rows, at_once):
        rows = buffer[: run.stop - run.start]
        if file.readinto(rows) < rows.size:  # type: ignore[attr-defined]
            return None
        for (_, stored, _), length in zip(parts, lengths, strict=True):
            found = rows[:, stored].view(f"{layout.order}u{stored.stop - stored.start}")
            if (found[:, 0].copy() != length).any():
                return None
        if not is_wanted:
            continue
        if layout.singles_size:
            between = [*(before for before, _, _ in parts), slice(size - layout.tail, size)]
            _copy_singles(rows, between, singles[run])
        for (_, _, items), (_, dtype), target in zip(parts, layout.items, targets, strict=True):
            _copy_items(rows, items, dtype, target[run])
    lists = {
        name: Lists(np.broadcast_to(np.int32(target.shape[1]), kept), read_only(target))
        for (name, _), target in zip(layout.items, targets, strict=True)
    }
    return Listed(layout.rows * size, singles, lists)


def _copy_singles(rows: Bytes, between: list[slice], target: Bytes) -> None:
    start = 0
    for part in between:
        if size := part.stop - part.start:
            # As one item for each row, which NumPy copies far faster than a few bytes.
            target[:, start : start + size].view(f"V{size}")[:] = rows[:, part].view(f"V{size}")
        start += size


def _copy_items(rows: Bytes, items: slice, dtype: np.dtype[Any], target: NDArray[Any]) -> None:
    if not target.size:
        return
    if dtype.isnative and dtype.itemsize == 4:
        # It copies bits, so integers can pass for floats.
        offsets = np.arange(items.start, items.stop, 4, dtype=np.int32)
        _core.gather_floats(rows, rows.shape[1], offsets, target.view(np.float32))
    else:
        target[...] = rows[:, items].view(dtype)


def _uneven_rows(body: bytes, layout: ListLayout, is_wanted: bool) -> Listed | None:
    """None if the file is cut short."""
    lengths = np.empty((len(layout.items), layout.rows), np.int32)
    if (size := _core.ply_measure(body, layout, lengths)) is None:
        return None
    singles = np.empty((layout.rows if is_wanted else 0, layout.singles_size), np.uint8)
    if singles.size:
        _core.ply_extract(body, layout, len(layout.items), singles)
    lists = {}
    for index, (name, dtype) in enumerate(layout.items if is_wanted else []):
        items = np.empty(lengths[index].sum(dtype=np.int64), dtype)
        _core.ply_extract(body, layout, index, items.view(np.uint8))
        lists[name] = Lists(lengths[index], items.astype(dtype.newbyteorder("="), copy=False))
    return Listed(size, singles, lists)
