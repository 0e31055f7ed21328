"""Memory for frames. Fresh pages cost about as much as posing does, so released ones are reused."""

import weakref
from collections import deque
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Bytes, Floats

Allocate = Callable[[int], tuple[Floats, Floats, Floats, Bytes]]
"""Gives room for the positions, normals, radii and colours of that many surfels."""

Arrays = tuple[NDArray[Any], ...]

DISC_COLUMNS = (np.dtype("3f4"), np.dtype("3f4"), np.dtype("f4"), np.dtype("3u1"))

_KEPT_BUFFERS = 4
_ALIGNMENT = 64


class Pool:
    def __init__(self) -> None:
        self._free: deque[Bytes] = deque(maxlen=_KEPT_BUFFERS)

    def arrays(self, count: int, columns: Sequence[np.dtype[Any]]) -> Arrays:
        """An array of `count` rows for each column, whose memory returns once no view is left."""
        sizes = [-(-count * column.itemsize // _ALIGNMENT) * _ALIGNMENT for column in columns]
        lease = self._lease(sum(sizes) + _ALIGNMENT)
        starts = accumulate(sizes, initial=-lease.ctypes.data % _ALIGNMENT)
        return tuple(
            lease[start : start + count * column.itemsize]
            .view(column.base)
            .reshape(count, *column.shape)
            for column, start in zip(columns, starts, strict=False)
        )

    def surfel_arrays(self, count: int) -> tuple[Floats, Floats, Floats, Bytes]:
        positions, normals, radii, colors = self.arrays(count, DISC_COLUMNS)
        return positions, normals, radii, colors

    def _lease(self, size: int) -> Bytes:
        for _ in range(len(self._free)):
            storage = self._free.popleft()
            if size <= len(storage) <= 2 * size:
                break
            self._free.append(storage)
        else:
            # The next frame may have a few more surfels.
            storage = np.empty(size + size // 4, np.uint8)
        # Through a memoryview, the lease is the base of all its views, and so outlives them.
        lease = np.frombuffer(storage.data, np.uint8, size)
        weakref.finalize(lease, self._free.append, storage)
        return lease
