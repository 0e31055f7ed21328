"""A mesh whose points follow the blocks by weights, and which the soft surfels ride on."""

from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np

from structsurfel._base.arrays import Floats, Indices, read_only
from structsurfel._base.records import Record

Blend = Literal["linear", "dual-quaternion", "elastic"]
BLENDS: tuple[Blend, ...] = get_args(Blend)
CARRIER_BLENDS = BLENDS[:2]


@dataclass(frozen=True, eq=False)
class WeightTable(Record):
    """Point p has the entries from starts[p] up to starts[p + 1], strongest first."""

    starts: Indices
    blocks: Indices
    weights: Floats
    """Positive. Those of a point sum to one."""

    def rows(self, points: Indices) -> "WeightTable":
        sizes = np.diff(self.starts)[points]
        starts = np.concatenate([[0], sizes.cumsum()]).astype(np.int32)
        entries = np.arange(starts[-1]) + (self.starts[points] - starts[:-1]).repeat(sizes)
        return WeightTable(
            read_only(starts), read_only(self.blocks[entries]), read_only(self.weights[entries])
        )


@dataclass(frozen=True, eq=False)
class Carrier(Record):
    """A skin's vertices, which need no faces, or a cage that is refined by subdivision."""

    points: Floats
    """(P, 3)"""
    table: WeightTable
    blend: str
    face_starts: Indices = field(default_factory=lambda: read_only(np.zeros(1, np.int32)))
    """Face f has the `corners` from face_starts[f] up to face_starts[f + 1]."""
    corners: Indices = field(default_factory=lambda: read_only(np.zeros(0, np.int32)))
    scheme: str = "catmull-clark"

    def trimmed(self, corners: Indices) -> tuple["Carrier", Indices]:
        """Without the points that no surfel's `corners` and no face needs; `corners` renumbered."""
        if len(self.corners):
            return self, corners
        is_used = np.zeros(len(self.points), np.bool_)
        is_used[corners] = True
        used = np.flatnonzero(is_used).astype(np.int32)
        kept = replace(self, points=read_only(self.points[used]), table=self.table.rows(used))
        return kept, read_only((is_used.cumsum(dtype=np.int32) - 1)[corners])
