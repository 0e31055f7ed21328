"""A mesh's morph targets, which Blender calls shape keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, Indices
from structsurfel._base.records import Record


class Track(NamedTuple):
    """A weight over time, as glTF 2.0 defines it."""

    times: Floats
    """(K,) in seconds."""
    weights: Floats
    """(K,), or for a spline (K, 3): the slope before each key, its value, and the slope after."""
    interpolation: str
    """One of "STEP", "LINEAR" and "CUBICSPLINE"."""


@dataclass(frozen=True, eq=False, repr=False)
class MorphTarget(Record):
    """At the weight w, `mesh.vertices[vertices]` move by `(w - weight) * offsets`."""

    name: str
    weight: float
    """The one that the mesh's vertices have."""
    vertices: Indices
    """(N,) those that it moves."""
    offsets: Floats
    """(N, 3)"""
    tracks: Mapping[str, Track] = field(default_factory=dict)
    """By the name of the clip."""

    def _for_rows(self, owners: NDArray[np.integer]) -> "MorphTarget":
        """For a mesh whose vertices stand for those `owners`, which are no fewer."""
        entries = np.full(len(owners), -1)
        entries[self.vertices] = np.arange(len(self.vertices))
        rows = np.flatnonzero(entries[owners] >= 0).astype(np.int32)
        return replace(self, vertices=rows, offsets=self.offsets[entries[owners[rows]]])

    def __repr__(self) -> str:
        return f"<MorphTarget {self.name!r}: {len(self.vertices):,} vertices>"
