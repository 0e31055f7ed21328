"""A model's rigid blocks, and the feature points that they carry."""

from dataclasses import dataclass

from structsurfel._base.arrays import Bytes, Floats, Indices
from structsurfel._base.records import Record


@dataclass(frozen=True, eq=False)
class Blocks(Record):
    """The rigid parts of a model. Names stay the same over a rebake; indices may not."""

    names: tuple[str, ...]
    colors: Bytes
    """(B, 3) the colour that each block was painted in."""
    centers: Floats
    """(B, 3) centres of gravity."""

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True, eq=False)
class Features(Record):
    """The feature points: one for each dot of the softness map."""

    positions: Floats
    """(F, 3)"""
    block: Indices
    """(F,) the block that carries each point."""
    grid: Indices
    """(F, 3) each point's column, its row, and which grid it is in."""

    def __len__(self) -> int:
        return len(self.positions)
