"""A mesh's morph targets, which Blender calls shape keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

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

    def __repr__(self) -> str:
        return f"<MorphTarget {self.name!r}: {len(self.vertices):,} vertices>"
