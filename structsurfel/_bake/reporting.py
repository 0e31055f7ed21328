"""Says what a bake made and merged, and warns where that may not be what was meant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from structsurfel._model.report import Report

from .assembly import Assembled

_COUNT_TOLERANCE = 0.05
_DOUBTFUL_SHARE = 0.08
_LISTED_NAMES = 8
_MANY_BLOCKS, _TINY_BLOCK = 100, 20


@dataclass(frozen=True)
class Asked:
    count: int | None
    blocks: int | None
    has_softness: bool
    has_rig: bool


def report_of(made: Assembled, asked: Asked) -> Report:
    structure, blocks = made.structure, np.arange(len(made.blocks) + 1, dtype=np.int32)
    sizes = np.diff(np.searchsorted(made.surfels.block, blocks))
    return Report(
        counts={
            "surfels": len(made.surfels),
            "hard": len(made.surfels) - structure.soft_count,
            "soft": structure.soft_count,
            "blocks": len(made.blocks),
            "feature points": len(made.features),
            "cage faces": len(structure.cage.faces),
            "links": len(structure.links.triangles) if structure.links else 0,
            **made.findings,
        },
        block_sizes=dict(zip(made.blocks.names, sizes.tolist(), strict=True)),
        merges=tuple(_merges(made)),
        warnings=(
            *made.warnings,
            *_block_warnings(made, asked.count, asked.blocks),
            *(() if asked.has_rig else _label_warnings(made)),
            *(_dot_warnings(made) if asked.has_softness else ()),
        ),
    )


def _several(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED_NAMES]) + (" and more" if len(names) > _LISTED_NAMES else "")


def _merges(made: Assembled) -> Iterator[str]:
    if made.merges.stray_surfels:
        yield (
            f"{_several(made.merges.stray_surfels, 'surfel')} of "
            f"{_several(made.merges.stray_colors, 'stray colour')}, into the nearest block or soft "
            "surface"
        )
    if made.merges.small_blocks:
        yield f"{_several(made.merges.small_blocks, 'small block')}, to leave {len(made.blocks)}"


def _block_warnings(made: Assembled, count: int | None, blocks: int | None) -> Iterator[str]:
    names = made.blocks.names
    if count is not None and abs(len(made.surfels) / count - 1) > _COUNT_TOLERANCE:
        yield f"no spacing gives {count:,} surfels on this shape; the nearest count was taken"
    if blocks is not None and len(names) < blocks:
        yield f"blocks={blocks} was asked for, but the hardness map has only {len(names)}"
    merged = made.merges.stray_surfels / len(made.surfels)
    if merged > _DOUBTFUL_SHARE and not made.merges.small_blocks:
        yield (
            f"{merged:.0%} of the surfels fell on blurred or uneven paint, so small blocks and "
            "gaps may be lost; check the blocks, or paint with a hard brush"
        )
    if names == ("#000000",) and made.surfels.block[0] == 0:
        yield "the hardness map is all black, which is one rigid block; start from a white image"
    if mirrored := [names[block] for block in np.flatnonzero(made.regions.paint[:, 3])]:
        yield (
            f"mirrored or overlapping UVs put {_listed(mirrored)} on separate parts, which now "
            "move as one; give each part its own UVs to move them apart"
        )


def _label_warnings(made: Assembled) -> Iterator[str]:
    names = made.blocks.names
    if made.labels is None and len(names) > max(_MANY_BLOCKS, len(made.surfels) / _TINY_BLOCK):
        yield (
            f"the hardness colours make {len(names):,} tiny blocks, as natural colours would; "
            "paint each block in one flat colour, or give labels"
        )
    if made.labels is not None and not made.merges.small_blocks:
        lost = np.setdiff1d(made.labels[made.labels >= 0], made.regions.ids)
        if len(lost):
            yield (
                f"no surfel fell on label {_listed([str(label) for label in lost])}, so it has no "
                "block; use more surfels"
            )


def _dot_warnings(made: Assembled) -> Iterator[str]:
    if on_soft := made.merges.dots_on_soft:
        yield f"{_several(on_soft, 'dot')} on soft surface joined the nearest block"
    if made.merges.dots_off_surface:
        yield f"left out {_several(made.merges.dots_off_surface, 'dot')} outside the mesh's UVs"
    if not len(made.features):
        yield "the softness map has no dots on the surface, so there is no cage"
    elif not len(made.structure.cage.faces):
        yield (
            "no four dots make a cell of the grid, so there is no cage; dots of one column share "
            "their red, and dots of one row their green"
        )
