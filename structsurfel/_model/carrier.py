"""A mesh whose points follow the blocks by weights, and which the soft surfels ride on."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np

from structsurfel._base.arrays import Floats, Indices, read_only
from structsurfel._base.unpickling import Realigned

Blend = Literal["linear", "dual-quaternion"]
BLENDS: tuple[Blend, ...] = get_args(Blend)


@dataclass(frozen=True, eq=False)
class WeightTable(Realigned):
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

    def arrays(self) -> tuple[Any, ...]:
        return self.starts, self.blocks, self.weights


@dataclass(frozen=True, eq=False)
class Carrier(Realigned):
    """A skin's vertices, which need no faces, or a cage that is refined by the rig's rounds."""

    points: Floats
    """(P, 3)"""
    table: WeightTable
    blend: str
    face_starts: Indices = field(default_factory=lambda: read_only(np.zeros(1, np.int32)))
    """Face f has the `corners` from face_starts[f] up to face_starts[f + 1]."""
    corners: Indices = field(default_factory=lambda: read_only(np.zeros(0, np.int32)))
    scheme: str = "catmull-clark"

    def trimmed(self, seats: Indices) -> tuple["Carrier", Indices]:
        """Without the points that neither `seats` nor a face needs, and `seats` renumbered."""
        if len(self.corners):
            return self, seats
        is_used = np.zeros(len(self.points), np.bool_)
        is_used[seats] = True
        used = np.flatnonzero(is_used).astype(np.int32)
        kept = replace(self, points=read_only(self.points[used]), table=self.table.rows(used))
        return kept, read_only((is_used.cumsum(dtype=np.int32) - 1)[seats])

    def arrays(self) -> tuple[Any, ...]:
        """As csrc/python/skeleton.c reads them."""
        faces = self.face_starts, self.corners, self.scheme == "loop"
        return self.points, self.table.arrays(), *faces, self.blend == "linear"
