"""Rigs: what a bake takes in place of a hardness map, to make a block for each joint."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, Indices
from structsurfel._base.records import Record
from structsurfel._model.carrier import Blend, Carrier, WeightTable
from structsurfel._model.clips import Clips
from structsurfel._model.skeleton import Skeleton
from structsurfel._sources.source import Source


class Landmarks(NamedTuple):
    """Labels at places all over a mesh, for where its vertices are too few to carry them."""

    positions: Floats
    normals: Floats
    labels: Indices
    margins: Floats
    """About how many spacings each is from where its label ends."""
    spacing: float


@dataclass(frozen=True)
class WeightedSurface:
    """Triangles with weights at their vertices. Each surfel takes those of its nearest point."""

    table: WeightTable
    block_count: int
    vertices: Floats | None = None
    """None for the source's own mesh."""
    triangles: Indices | None = None


@dataclass(frozen=True)
class Binding:
    """A rig on one source: `labels`, or a `weighted` surface that `rounds` make of `carrier`."""

    skeleton: Skeleton
    labels: Indices | None = None
    """A joint, or -1, for each vertex or point."""
    landmarks: Landmarks | None = field(default=None, kw_only=True)
    ties: Indices | None = field(default=None, kw_only=True)
    """Two joints for each point. Points that share none are apart, unless one has -1."""
    source: Source | None = field(default=None, kw_only=True)
    """What to bake, if that is not the source as it was given."""
    rows: NDArray[np.intp] | None = field(default=None, kw_only=True)
    """For each of its vertices or points, the given one that it stands for.

    Points that were added to a capture are numbered on from its last.
    """
    counts: dict[str, int] = field(default_factory=dict, kw_only=True)
    """Of how that differs, for the report."""
    clips: Clips = field(default_factory=Clips, kw_only=True)
    weighted: WeightedSurface | None = None
    carrier: Carrier | None = None
    rounds: int = 0
    warnings: tuple[str, ...] = ()


class Rig(Record, ABC):
    skeleton: Skeleton

    @abstractmethod
    def _bind(self, source: Source, blend: Blend | None) -> Binding:
        """`blend` is None unless the user chose one."""
