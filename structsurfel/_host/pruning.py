"""Takes limbs off a finished auto-rig. One found without them would have other joints all over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles, Floats, Indices
from structsurfel._drivers.following import nearest_vertices
from structsurfel._rigging.auto_rig import AutoRig

_REACH = 0.1
"""From a place to its extremity, as a share of the rig's size."""
_CLEARANCE = 3
"""A soft point turns hard if other blocks are this many times as far as the limb that goes."""


class Pruned(NamedTuple):
    joints: list[int]
    """Those that stay."""
    extremities: Floats
    labels: Indices
    """Into `joints`. A limb that goes becomes part of the block that it hung on."""
    rows: Indices
    """The label for each joint of the rig, and -1 last."""


def pruned(rig: AutoRig, points: Floats, places: Sequence[Doubles]) -> Pruned:
    """Without the limbs that end near `places`. `points` are what the rig has labels for."""
    parents, ends = rig.skeleton.parents, rig.extremities
    if not (places and len(ends)):
        rows = np.append(np.arange(len(parents)), -1).astype(np.int32)
        return Pruned(rows[:-1].tolist(), ends, rig.labels.copy(), rows)
    is_cut, reach = np.zeros(len(ends), bool), _REACH * np.linalg.norm(np.ptp(rig.tips, axis=0))
    for place in places:
        distances = np.linalg.norm(ends - place, axis=1)
        is_cut[distances.argmin()] |= distances.min() <= reach
    owners = nearest_vertices(ends, rig.tips)
    to_head = np.linalg.norm(rig.tips - rig.head, axis=1)
    to_head[owners] = np.inf
    needed = _with_ancestors(parents, [to_head.argmin(), *owners[~is_cut]])
    gone = _with_ancestors(parents, list(owners[is_cut])) - needed

    heirs = np.arange(len(parents))
    for joint, parent in enumerate(parents):
        if parent >= 0 and (joint in gone or heirs[parent] != parent):
            heirs[joint] = heirs[parent]
    joints = np.unique(heirs)
    rows = np.append(np.searchsorted(joints, heirs), -1).astype(np.int32)
    labels, soft = rows[rig.labels], np.flatnonzero(rig.labels < 0)
    is_moved = np.isin(rig.labels, list(gone))
    for row in np.unique(labels[is_moved]) if len(soft) else ():
        to_limb = _distances(points[soft], points[is_moved & (labels == row)])
        to_others = _distances(points[soft], points[(rig.labels >= 0) & (labels != row)])
        labels[soft[to_others > _CLEARANCE * to_limb]] = row
    return Pruned(joints.tolist(), ends[~is_cut], labels, rows)


def _with_ancestors(parents: Indices, joints: list[np.integer]) -> set[int]:
    found = set()
    for joint in map(int, joints):
        while joint >= 0:
            found.add(joint)
            joint = int(parents[joint])
    return found


def _distances(points: Floats, others: Floats) -> Floats:
    if not len(others):
        return np.full(len(points), np.inf, np.float32)
    return np.asarray(np.linalg.norm(points - others[nearest_vertices(points, others)], axis=1))
