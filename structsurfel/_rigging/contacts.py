"""Finds where a mesh's limbs are fused to its trunk or to each other, as in a scan."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Floats, Indices
from structsurfel._model.skeleton import Skeleton

_SAME, _SHORT = 2e-6, 0.1
"""Of the size. A longer edge can go all along a limb's first bone."""
_FEWEST, _FINE = 24, 0.04
"""A contact of fewer edges, or of mostly longer ones, is more likely a joint with coarse faces."""
_ROOT = 0.45
"""Of a biped's upper arm or thigh: what lies against the trunk in any model."""
NEXT = [1, 2, 0]


class Contacts(NamedTuple):
    """The corners of the faces that go from one part to another, each place once."""

    places: Floats
    limbs: Indices
    """The first joint of each one's limb, or 0 for the trunk."""
    ties: Indices

    def at(self, vertices: Floats) -> Indices:
        """The row of each vertex, or -1."""
        nearest = _core.nearest_points(self.places, vertices, 1)[0][:, 0]
        misses = np.abs(self.places[nearest] - vertices).max(axis=1)
        return np.where(misses <= _SAME * np.ptp(vertices, axis=0).max(), nearest, -1)

    def are_apart(self, one: NDArray[np.integer], other: NDArray[np.integer]) -> NDArray[np.bool_]:
        shares = (self.ties[one][..., :, None] == self.ties[other][..., None, :]).any(axis=(-1, -2))
        return np.asarray((self.limbs[one] != self.limbs[other]) & ~shares)


def borders(
    skeleton: Skeleton, vertices: Floats, faces: Indices, ties: Indices
) -> tuple[Contacts, Indices]:
    """Every vertex as a contact, and the faces that are of more than one limb."""
    limbs = np.zeros(len(skeleton), np.int32)
    for joint, name in enumerate(skeleton.names[1:], 1):
        is_root = name.startswith(("upper_arm", "thigh"))
        limbs[joint] = joint if is_root else limbs[skeleton.parents[joint]]
    every = Contacts(vertices, limbs[np.minimum(*ties.T)], ties)
    ours = every.limbs[faces]
    return every, faces[(ours[:, 0] != ours[:, 1]) | (ours[:, 0] != ours[:, 2])]


def find_contacts(
    kind: str, skeleton: Skeleton, vertices: Floats, faces: Indices, ties: Indices
) -> Contacts | None:
    """Of an auto-rigged figure. `ties` are those of its vertices."""
    every, faces = borders(skeleton, vertices, faces, ties)
    edges = np.stack([faces, faces[:, NEXT]], axis=2).reshape(-1, 2)
    lengths, size = np.ptp(vertices[edges], axis=1).max(axis=1), np.ptp(skeleton.joints, 0).max()
    is_touching = every.are_apart(*edges.T) & (lengths < _SHORT * size)
    low, high = np.sort(every.limbs[edges]).T
    pairs = low * len(skeleton) + high

    # Any model's limb lies against the trunk at its root, and a quadruped's for two bones.
    is_fused = is_touching & (ties[edges].min(axis=2).max(axis=1) > high + (kind == "quadruped"))
    if kind == "biped":
        is_fused |= is_touching & (low > 0) & (low < skeleton.names.index("thigh.L"))
        root, bone = skeleton.joints[high], skeleton.joints[high + 1] - skeleton.joints[high]
        along = ((vertices[edges[:, 0]] - root) * bone).sum(axis=1)
        is_down = is_touching & ~is_fused & (along > _ROOT * (bone**2).sum(axis=1))
    else:
        is_down = is_fused & (low > 0)
    # A root that is fused further down is parted all the way to its joint.
    is_fused |= is_touching & np.isin(pairs, pairs[is_down])
    if is_fused.sum() < _FEWEST or np.median(lengths[is_fused]) > _FINE * size:
        return None
    corners = faces[is_fused.reshape(-1, 3).any(axis=1)].ravel()
    corners = corners[np.unique(vertices[corners], axis=0, return_index=True)[1]]
    return Contacts(*(column[corners] for column in every))
