"""The warp: what shapes, examples and a followed mesh do to the surface, before the blocks."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Floats, Indices, read_only
from structsurfel._base.records import Record

ANCHOR_LEVELS = 16
"""As csrc/geometry/anchors.h has it."""


@dataclass(frozen=True, eq=False)
class Targets(Record):
    """Morph target t displaces the control points `rows[starts[t] : starts[t + 1]]`."""

    starts: Indices
    rows: Indices
    offsets: Floats

    @classmethod
    def of(cls, parts: list[tuple[Indices, Floats]]) -> "Targets":
        rows, offsets = zip((np.empty(0, np.int32), np.empty((0, 3))), *parts, strict=True)
        return cls(
            read_only(np.cumsum([len(each) for each in rows], dtype=np.int32)),
            read_only(np.concatenate(rows, dtype=np.int32)),
            read_only(np.concatenate(offsets, dtype=np.float32)),
        )

    def parts(self) -> list[tuple[Indices, Floats]]:
        spans = map(slice, self.starts[:-1], self.starts[1:])
        return [(self.rows[span], self.offsets[span]) for span in spans]


@dataclass(frozen=True, eq=False)
class Warp(Record):
    """Control points that a pose displaces, and where each soft surfel rides on them."""

    points: Floats
    """(P, 3) a mesh's vertices, or a capture's own points."""
    faces: Indices
    corners: Indices
    """(S, 3) of the triangle under each soft surfel, after `rounds`; -1 if it does not ride."""
    weights: Floats
    """(S, 3) barycentric."""
    targets: Targets = field(default_factory=lambda: Targets.of([]))
    """One for each shape, and then one for each of the `channels`."""
    shape_names: tuple[str, ...] = ()
    shape_weights: Floats = field(default_factory=lambda: read_only(np.empty(0, np.float32)))
    """Those that the surface has at rest."""
    channels: Indices | None = None
    """(C, 2) an example, and the block whose share of it the target is."""
    carrier_rows: Indices | None = None
    """Of a skin: the control point that each point of its carrier is."""
    followed: Floats | None = None
    """(V, 3) the vertices of a followed mesh, at rest."""
    followed_rows: Indices | None = None
    """The one of those that each control point is."""
    rounds: int | None = None
    """Of Loop subdivision, if the mesh is a proxy."""


@dataclass(frozen=True, eq=False)
class Examples(Record):
    """For each of E examples: its pose, and the anchors of csrc/geometry/anchors.h."""

    transforms: Doubles
    """(E, B, 4, 4)"""
    reaches: Floats
    starts: Indices
    """(E, ANCHOR_LEVELS + 1) into `rows` and `vectors`."""
    rows: Indices
    vectors: NDArray[np.float16]
    """In units of the power of two that is nearest to the spacing."""

    def __len__(self) -> int:
        return len(self.transforms)


@dataclass(frozen=True, eq=False)
class Given(Record):
    """Ties a model to the vertices or points that its bake was given."""

    count: int
    rows: Indices | None = None
    """Of a capture: the point that each surfel is. Those that the bake added come after `count`."""
