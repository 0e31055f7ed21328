"""Cleans a mesh's labels along its contacts, so that a cut there leaves no teeth and no shards."""

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Floats, Indices
from structsurfel._model.skeleton import Skeleton

from .contacts import NEXT, Contacts, borders

_RINGS, _ROUNDS = 2, 12
_SHARD = 0.03
"""Of the faces: the most that is given back to the surface round it."""

Rows = NDArray[np.intp]


def despeckled_rows(skeleton: Skeleton, vertices: Floats, faces: Indices, ties: Indices) -> Rows:
    """For each vertex, the one whose label and ties it should have."""
    every, border = borders(skeleton, vertices, faces, ties)
    for _ in range(_RINGS):
        is_near = np.zeros(len(vertices), bool)
        is_near[border] = True
        near = np.flatnonzero(is_near[faces].any(axis=1))
        border = faces[near]
    valences = np.bincount(faces.ravel(), minlength=len(vertices))
    rows = _by_majority(every, border, np.arange(len(vertices)), valences)
    is_cut = every.are_apart(rows[border], rows[border[:, NEXT]]).any(axis=1)
    shards = _shards(vertices, faces, near[is_cut])
    own, other = border[is_cut].ravel(), border[is_cut][:, NEXT].ravel()
    is_rim = (shards[own] >= 0) & (shards[other] < 0) & every.are_apart(rows[own], rows[other])
    for shard in np.unique(shards[own[is_rim]]):
        inside, around = shards == shard, other[is_rim & (shards[own] == shard)]
        nearest = _core.nearest_points(vertices[around], vertices[inside], 1)[0][:, 0]
        rows[inside] = rows[around[nearest]]
    return _by_majority(every, border, rows, valences)


def _by_majority(every: Contacts, faces: Indices, rows: Rows, valences: Rows) -> Rows:
    own, other = faces.ravel(), faces[:, NEXT].ravel()
    for round_ in range(_ROUNDS):
        # Of two neighbours only one limb gives way at a time, or they would swap for ever.
        is_foe = every.are_apart(rows[own], rows[other])
        is_foe &= (every.limbs[rows[own]] > every.limbs[rows[other]]) == round_ % 2
        losers, winners = own[is_foe], other[is_foe]
        is_lost = 2 * np.bincount(losers, minlength=len(rows))[losers] > valences[losers]
        rows[losers[is_lost]] = rows[winners[is_lost]]
    return rows


def _shards(vertices: Floats, faces: Indices, cut: Rows) -> Indices:
    """For each vertex, the small piece that it is in without the `cut` faces, or else -1."""
    kept = np.delete(faces, cut, axis=0)
    before, pieces = np.empty(len(faces), np.int32), np.empty(len(kept), np.int32)
    _core.loose_parts(vertices, faces, before)
    _core.loose_parts(vertices, kept, pieces)
    is_sound = pieces >= 0
    before, pieces, kept = np.delete(before, cut)[is_sound], pieces[is_sound], kept[is_sound]
    sizes, largest = np.bincount(pieces)[pieces], np.zeros(len(faces), np.intp)
    np.maximum.at(largest, before, sizes)
    is_shard = sizes < np.minimum(largest[before], _SHARD * len(faces))
    shards = np.full(len(vertices), -1, np.int32)
    shards[kept[is_shard]] = pieces[is_shard, None]
    return shards
