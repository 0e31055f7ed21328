"""A baked model: what the assembling line makes and the animation line plays."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from structsurfel._base.arrays import Bytes, Doubles, Floats, Indices
from structsurfel._base.files import PathLike
from structsurfel._base.shown import Shown
from structsurfel._base.unpickling import Realigned
from structsurfel._base.up import Up

from .carrier import Carrier
from .clips import Clips
from .report import Report
from .skeleton import Skeleton
from .surfels import Surfels


@dataclass(frozen=True, eq=False)
class Blocks(Realigned):
    """The rigid parts of a model. Names stay the same over a rebake; indices may not."""

    names: tuple[str, ...]
    colors: Bytes
    """(B, 3) the colour that each block was painted in."""
    centers: Floats
    """(B, 3) centres of gravity."""

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True, eq=False)
class Features(Realigned):
    """The feature points: one for each dot of the softness map."""

    positions: Floats
    """(F, 3)"""
    block: Indices
    """(F,) the block that carries each point."""
    grid: Indices
    """(F, 3) each point's column, its row, and which grid it is in."""

    def __len__(self) -> int:
        return len(self.positions)


@dataclass(frozen=True, eq=False)
class Rig(Realigned):
    """How the S soft surfels, which come first in a model, follow the blocks."""

    weight_blocks: Indices
    """(S, 4) the blocks that move each soft surfel, strongest first."""
    weights: Floats
    """(S, 4)"""
    chords: Indices
    """(S, 4) the ends of two chords that cross near each soft surfel and give it its normal."""
    links: Indices
    """(L, 3) triangles of surfels."""
    neighbors: Indices
    """(E, 2) pairs of blocks that the surface joins, most strongly joined first."""
    cage_faces: Indices
    """(Q, 4) quads of feature points."""
    cage_rounds: int
    cage_corners: Indices
    """(S, 3) the triangle of the refined cage under each soft surfel; no rows without a cage."""
    cage_weights: Floats
    """(S, 3) barycentric weights, scaled to sum to the cage's share of the surfel's motion."""

    # Gaussians have the rest instead of chords, links and a cage.
    rims: Indices = field(default_factory=lambda: np.empty(0, np.int32))
    """(R,) the hard Gaussians that reach into a gap."""
    rim_blocks: Indices = field(default_factory=lambda: np.empty((0, 4), np.int32))
    """(R, 4) as `weight_blocks`."""
    levels: Floats = field(default_factory=lambda: np.empty((0, 4), np.float32))
    """(S + R, 4) each block's harmonic weight, carried on past 0 and 1 in a straight line."""
    slopes: Floats = field(default_factory=lambda: np.empty((0, 4, 3), np.float32))
    """(S + R, 4, 3) its gradient."""

    carrier: Carrier | None = None
    """Of a skin or a grouped cage. The soft surfels ride on it instead of on `cage_faces`."""


@dataclass(frozen=True, eq=False, repr=False)
class Model(Realigned, Shown):
    """Made by `bake` or `load_model`, and never changed afterwards."""

    surfels: Surfels
    blocks: Blocks
    features: Features
    spacing: float
    origin: Doubles
    """(3,) what positions and matrices are relative to; zero except for survey coordinates."""
    report: Report
    _rig: Rig
    skeleton: Skeleton | None = None
    """Of a skin, an auto-rig or a grouped cage. Its joints are the blocks."""
    clips: Clips = field(default_factory=Clips)
    """Those of the skin that it was baked with, by name."""
    up: Up | None = None
    """The axis that points up, such as "+z", if its source had one."""
    _unread: tuple[str, ...] = ()
    """What else a survey's file held, which an export names as left out."""

    def __post_init__(self) -> None:
        surfels = self.surfels
        if surfels.up != self.up or not np.array_equal(surfels.origin, self.origin):
            surfels = replace(surfels, origin=self.origin, up=self.up)
        vars(self).update(surfels=surfels, origin=surfels.origin, up=surfels.up)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.__post_init__()

    def save(self, path: PathLike) -> None:
        """Writes an .ssf file. A file of that name stays whole if the writing fails."""
        from .ssf import save_model  # That module imports this one.

        save_model(self, path)

    def __repr__(self) -> str:
        return (
            f"<Model: {len(self.surfels):,} surfels, {len(self.blocks):,} blocks, "
            f"{len(self.features):,} feature points>"
        )
