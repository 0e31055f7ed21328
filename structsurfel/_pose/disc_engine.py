"""The engine of discs."""

from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Floats, Indices
from structsurfel._base.pool import Allocate, Arrays, Pool
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels

from .carried_attributes import CarriedAttributes
from .engine import Attributes, Engine
from .pose import Pose
from .resident import clustered, upload_discs

_CANDIDATES = 8


class _Columns(NamedTuple):
    positions: Floats
    normals: Floats
    radii: Floats
    colors: Bytes


class DiscEngine(Engine):
    def __init__(self, model: Model, device: Literal["cpu", "gpu"], budget: int) -> None:
        super().__init__(model, device, budget)
        self._soft_pool, self._whole_pool = Pool(), Pool()

    def new_resident(self) -> object:
        return _core.discs_new()

    def held(self, soft: Surfels) -> object:
        return clustered(soft, "frame")

    def _upload(self, resident: object, soft: Surfels) -> None:
        upload_discs(resident, soft)

    def _write(
        self, pose: Pose, soft_count: int, hard_count: int, allocate: Allocate | None
    ) -> tuple[Arrays, Attributes]:
        pool, count = self._whole_pool if hard_count else self._soft_pool, soft_count + hard_count
        columns = _Columns(*(allocate or pool.surfel_arrays)(count))
        _core.player_write(self._player, columns, True, hard_count > 0)
        baked = self.model.surfels.attributes
        carried = CarriedAttributes(baked, partial(self.sources, pose, count)) if baked else {}
        return columns, carried

    def sources(self, pose: Pose, count: int) -> Indices:
        baked = np.arange(len(self.model.surfels), dtype=np.int32)
        soft, grown_from = self._soft_count, baked[:0]
        at_rest, layout = self.soft(pose, Pose.rest(len(self.model.blocks)))
        if layout.new_count:
            new = at_rest.positions[soft:], at_rest.normals[soft:]
            grown_from = _nearest_corners(self.model, *new)
        return np.concatenate([baked[:soft], grown_from, baked[soft:]])[:count]


def _nearest_corners(model: Model, positions: Floats, normals: Floats) -> Indices:
    """For new discs that were carried back to rest, the nearest corner of a link on their side."""
    is_corner = np.zeros(len(model.surfels), np.bool_)
    if links := model._structure.links:
        is_corner[links.triangles] = True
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
