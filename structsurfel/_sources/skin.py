"""An artist's weights: how much each joint of a skeleton moves each vertex of a mesh."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import doubles, indices, read_only
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.records import Record
from structsurfel._model.carrier import WeightTable
from structsurfel._model.clips import Clips
from structsurfel._model.skeleton import Skeleton

_OWNED = 1 - 1e-3
"""Files store weights in as few as 8 bits, and painting leaves crumbs."""
_NEGLIGIBLE = 1e-7


class Skin(Record):
    """`joint_indices` and `weights` are (V, K), for any K: which joints move each vertex, and how.

    The weights of a vertex are scaled to sum to one. A joint with no weight is ignored.
    `clips` are those of another skin with this skeleton.
    """

    def __init__(
        self,
        skeleton: Skeleton,
        joint_indices: ArrayLike,
        weights: ArrayLike,
        *,
        clips: Clips | None = None,
    ) -> None:
        if not isinstance(skeleton, Skeleton):
            raise InputTypeError(f"skeleton must be an ss.Skeleton, not {type(skeleton).__name__}")
        if clips is not None and not isinstance(clips, Clips):
            raise InputTypeError(f"clips must be a skin's or a model's, not {type(clips).__name__}")
        if clips and not np.array_equal(clips._parents, skeleton.parents):
            raise InputError("the clips are for another skeleton; pass the one that they came with")
        shares = doubles(weights, "weights", (None, None))
        if (shares < 0).any():
            raise InputError(f"vertex {np.argwhere(shares < 0)[0, 0]} has a negative weight")
        sums = shares.sum(axis=1, keepdims=True)
        if len(bare := np.flatnonzero(sums == 0)):
            raise InputError(
                f"no joint moves {len(bare):,} of the vertices, such as vertex {bare[0]}; give "
                "each a weight"
            )
        self.skeleton, self.clips = skeleton, clips or Clips()
        self.joint_indices = read_only(
            indices(joint_indices, "joint_indices", 0, len(skeleton), shares.shape)
        )
        self.weights = read_only((shares / sums).astype(np.float32))

    def _table(self) -> WeightTable:
        count = len(self.skeleton)
        vertices, slots = np.nonzero(self.weights > _NEGLIGIBLE)
        # A vertex may list a joint twice.
        keys, entry = np.unique(
            vertices * count + self.joint_indices[vertices, slots], return_inverse=True
        )
        weights = np.bincount(entry, self.weights[vertices, slots])
        vertices, joints = np.divmod(keys, count)
        is_owned = np.zeros(len(self.weights), np.bool_)
        is_owned[vertices[weights >= _OWNED]] = True
        kept = np.flatnonzero((weights >= _OWNED) | ~is_owned[vertices])
        kept = kept[np.argsort(vertices[kept] - weights[kept] / 2, kind="stable")]
        vertices, weights = vertices[kept], weights[kept]
        return WeightTable(
            np.searchsorted(vertices, np.arange(len(self.weights) + 1)).astype(np.int32),
            joints[kept].astype(np.int32),
            (weights / np.bincount(vertices, weights)[vertices]).astype(np.float32),
        )

    def __repr__(self) -> str:
        return f"<Skin: {len(self.weights):,} vertices, {len(self.skeleton):,} joints>"
