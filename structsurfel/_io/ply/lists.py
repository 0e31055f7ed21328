"""Finds the rows of a binary PLY element, whose lists may give each row its own length."""

import struct

import numpy as np

from .header import CODES, Element


class Walker:
    def __init__(self, element: Element, order: str, body: bytes) -> None:
        self.element, self.body = element, body
        # For each list, the bytes of single values before it, its length's type and an item's size.
        self._lists: list[tuple[int, struct.Struct, int]] = []
        self._tail = 0
        for _, kind, length_kind in element.properties:
            size = struct.calcsize(order + CODES[kind])
            if length_kind:
                length = struct.Struct(order + CODES[length_kind].upper())
                self._lists.append((self._tail, length, size))
            self._tail = 0 if length_kind else self._tail + size

    def measure(self, row: int) -> tuple[int, tuple[tuple[int, int], ...]]:
        """Where a row ends, and where within it each list starts and ends."""
        end, lists = row, []
        for before, length, size in self._lists:
            start = end + before
            if start + length.size > len(self.body):
                raise self.element.cut_short()
            end = start + length.size + size * length.unpack_from(self.body, start)[0]
            lists.append((start - row, end - row))
        if end + self._tail > len(self.body):
            raise self.element.cut_short()
        return end + self._tail, tuple(lists)

    def even_end(self, start: int) -> int | None:
        """Where the rows end if all have one shape, as they mostly do, and else None."""
        count, room = self.element.count, len(self.body) - start
        if count * (self._tail + sum(before + it.size for before, it, _ in self._lists)) > room:
            raise self.element.cut_short()
        end, lists = self.measure(start)
        size = end - start
        whole = min(count, room // size)
        rows = np.frombuffer(self.body, np.uint8, whole * size, start).reshape(whole, size)
        for (first, _), (_, length, _) in zip(lists, self._lists, strict=True):
            lengths = rows[:, first : first + length.size]
            if (lengths != lengths[0]).any():
                return None
        if whole < count:
            # The rest may be shorter rows, but one of them must at least be there.
            self.measure(start + whole * size)
            return None
        return start + count * size

    def end(self, start: int) -> int:
        if end := self.even_end(start):
            return end
        for _ in range(self.element.count):
            start, _ = self.measure(start)
        return start

    def without_lists(self, start: int) -> tuple[bytearray, int]:
        """The rows' single values, and where the rows end."""
        self.even_end(start)
        singles = bytearray()
        for _ in range(self.element.count):
            end, lists = self.measure(start)
            position = start
            for first, last in lists:
                singles += self.body[position : start + first]
                position = start + last
            singles += self.body[position:end]
            start = end
        return singles, start
