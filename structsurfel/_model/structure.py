"""How a model's S soft surfels, which come first in it, follow its blocks.

csrc/python/model.c reads these records for the core, by the names of their fields.
"""

from dataclasses import dataclass, replace

import numpy as np

from structsurfel._base.arrays import Floats, Indices
from structsurfel._base.errors import InputTypeError
from structsurfel._base.records import Record

from .carrier import Carrier
from .surfels import Surfels
from .warp import Warp


@dataclass(frozen=True, eq=False)
class BlendWeights(Record):
    blocks: Indices
    """(S, 4) the blocks that move each soft surfel, strongest first."""
    weights: Floats
    """(S, 4) that sum to one."""


@dataclass(frozen=True, eq=False)
class Links(Record):
    """A triangulation of the soft discs. New surfels fill the triangles that a pose stretches."""

    triangles: Indices
    """(L, 3) surfels."""
    chords: Indices
    """(S, 4) the ends of two chords that cross near each soft surfel and give it its normal."""


@dataclass(frozen=True, eq=False)
class CageBinding(Record):
    """A subdivision surface, and where each soft surfel rides on it."""

    faces: Indices
    """(Q, 4) quads of feature points."""
    rounds: int
    """Of subdivision."""
    corners: Indices
    """(S, 3) the triangle of the refined cage under each soft surfel; no rows without a cage."""
    weights: Floats
    """(S, 3) barycentric weights, scaled to sum to the cage's share of the surfel's motion."""
    carrier: Carrier | None = None
    """Of a skin or an `ss.Cage`. It takes the place of `faces`."""


@dataclass(frozen=True, eq=False)
class GaussianField(Record):
    """The blend weights as a field, linear within each Gaussian."""

    rims: Indices
    """(R,) the hard Gaussians that reach into a gap."""
    rim_blocks: Indices
    """(R, 4) as `BlendWeights.blocks`."""
    levels: Floats
    """(S + R, 4) each block's harmonic weight, carried on past 0 and 1 in a straight line."""
    slopes: Floats
    """(S + R, 4, 3) its gradient."""


@dataclass(frozen=True, eq=False)
class Structure(Record):
    """Discs have `links`, and Gaussians a `field`."""

    blend: BlendWeights
    neighbors: Indices
    """(E, 2) pairs of blocks that the surface joins, most strongly joined first."""
    cage: CageBinding
    links: Links | None = None
    field: GaussianField | None = None
    is_elastic: bool = False
    """A player then adds modes to the blend, which it works out from the weights."""
    finest: Record | None = None
    """Of a level of detail: the model whose weights those are, so that all levels bend alike."""
    warp: Warp | None = None
    freed_count: int | None = None
    """Of the last soft surfels, which lie in a block and are soft only for the warp to move."""

    @property
    def soft_count(self) -> int:
        return len(self.blend.weights)


def painted_blocks(surfels: Surfels, structure: Structure) -> Indices:
    """(N,) the block that each surfel lies in, whether it is hard or freed."""
    blocks, soft = surfels.block.copy(), structure.soft_count
    freed = slice(soft - (structure.freed_count or 0), soft)
    blocks[freed] = structure.blend.blocks[freed, 0]
    return blocks


def by_block(surfels: Surfels, structure: Structure) -> Surfels:
    """The surfels with their `painted_blocks`, and sorted by those."""
    if not structure.freed_count:
        return surfels
    blocks = painted_blocks(surfels, structure)
    return replace(surfels, block=blocks, attributes={})[np.argsort(blocks, kind="stable")]


def check_is_model(model: object) -> None:
    if not isinstance(getattr(model, "_structure", None), Structure):
        raise InputTypeError(
            f"model must come from ss.bake or ss.load_model, not be a {type(model).__name__}"
        )
