"""Memory for frames. Fresh pages cost about as much as posing does, so released ones are reused."""

import weakref
from collections import deque
from collections.abc import Callable

import numpy as np

from ._arrays import Bytes, Floats

Allocate = Callable[[int], tuple[Floats, Floats, Floats, Bytes]]
"""Gives room for the positions, normals, radii and colours of that many surfels."""

_KEPT_BUFFERS = 4
_SURFEL_BYTES = 7 * 4 + 3


class Pool:
    def __init__(self) -> None:
        self._free: deque[Bytes] = deque(maxlen=_KEPT_BUFFERS)

    def surfel_arrays(self, count: int) -> tuple[Floats, Floats, Floats, Bytes]:
        """Positions, normals, radii and colours, whose memory returns once no view is left."""
        lease = self._lease(count * _SURFEL_BYTES)
        floats = lease[: 28 * count].view(np.float32)
        return (
            floats[: 3 * count].reshape(count, 3),
            floats[3 * count : 6 * count].reshape(count, 3),
            floats[6 * count :],
            lease[28 * count :].reshape(count, 3),
        )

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
