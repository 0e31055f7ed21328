"""The first steps of `bake`, each on its own. They take its arguments and give its results."""

from __future__ import annotations as _annotations

from ._bake.assembly import assemble as _assemble
from ._bake.assembly import sample as _sample
from ._base.tiles import TextureLike as _TextureLike
from ._model.blocks import Blocks as _Blocks
from ._model.blocks import Features as _Features
from ._model.surfels import Surfels as _Surfels
from ._sources.source import Source as _Source

__all__ = ["feature_points", "merge", "sample"]


def sample(
    source: _Source,
    *,
    hardness: _TextureLike | None = None,
    count: int | None = None,
    spacing: float | None = None,
    texture: _TextureLike | None = None,
) -> _Surfels:
    """Coloured surfels, all soft: a mesh's in no promised order, and points in their own.

    With `hardness`, `attributes["label"]` is what the map says at each surfel, before any merging:
    -1 on white, and else the colour as 0xRRGGBB, or the label if the map is one of labels.
    The source's own "label" then becomes "attribute_label".
    """
    return _sample(source, hardness=hardness, count=count, spacing=spacing, texture=texture)


def merge(
    source: _Source,
    hardness: _TextureLike,
    *,
    count: int | None = None,
    spacing: float | None = None,
    blocks: int | None = None,
) -> tuple[_Surfels, _Blocks]:
    """Surfels that know their block, once stray colours are merged, and the blocks."""
    made = _assemble(source, hardness=hardness, count=count, spacing=spacing, blocks=blocks)
    return made.surfels, made.blocks


def feature_points(
    source: _Source,
    softness: _TextureLike,
    *,
    hardness: _TextureLike | None = None,
    count: int | None = None,
    spacing: float | None = None,
) -> _Features:
    """A point and a grid place for each dot. Without `hardness`, each one's block is -1."""
    made = _assemble(source, hardness=hardness, softness=softness, count=count, spacing=spacing)
    return made.features
