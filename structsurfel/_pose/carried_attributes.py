"""A model's attributes in its frames, where each surfel has those of a baked one."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Floats, Indices, read_only
from structsurfel._base.locks import cached_property
from structsurfel._model.model import Model

_CANDIDATES = 8


class CarriedAttributes(Mapping[str, NDArray[Any]]):
    """Each array is gathered when it is first read, so that posing does not pay for it."""

    def __init__(self, baked: Mapping[str, NDArray[Any]], source: Callable[[], Indices]) -> None:
        self._baked, self._find_source = baked, source
        self._arrays: dict[str, NDArray[Any]] = {}

    @cached_property
    def source(self) -> Indices:
        """(N,) the row of the model that each comes from."""
        return read_only(self._find_source())

    def _gather(self, name: str) -> NDArray[Any]:
        return self._baked[name].take(self.source, axis=0)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            self._arrays[name] = read_only(self._gather(name))
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._baked

    def __iter__(self) -> Iterator[str]:
        return iter(self._baked)

    def __len__(self) -> int:
        return len(self._baked)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def nearest_corners(model: Model, positions: Floats, normals: Floats) -> Indices:
    """For new discs that were carried back to rest, the nearest corner of a link on their side."""
    is_corner = np.zeros(len(model.surfels), np.bool_)
    is_corner[model._rig.links] = True
    corners = np.flatnonzero(is_corner).astype(np.int32)
    places = model.surfels.positions.take(corners, axis=0)

    def search(rows: Any, count: int) -> tuple[Indices, Any]:
        found = corners[_core.nearest_points(places, positions[rows], count)[0].reshape(-1, count)]
        facing = model.surfels.normals.take(found, axis=0)
        return found, np.einsum("nki,ni->nk", facing, normals[rows]) > 0

    found, is_same_side = search(slice(None), 1)
    nearest = found[:, 0]
    # The other side of a thin part can be nearer than the link's own corners are.
    if len(behind := np.flatnonzero(~is_same_side)):
        found, is_same_side = search(behind, min(_CANDIDATES, len(corners)))
        nearest[behind] = found[np.arange(len(behind)), is_same_side.argmax(axis=1)]
    return nearest
