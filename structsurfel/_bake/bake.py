"""The assembling line: from a painted mesh or capture to a model."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.images import ImageLike
from structsurfel._base.limits import check_spacing
from structsurfel._model.carrier import BLENDS, Blend
from structsurfel._model.model import Model, Rig
from structsurfel._model.report import Report
from structsurfel._model.skeleton import Skeleton
from structsurfel._rigging.binding import Binding, Rigging, with_skeleton
from structsurfel._rigging.cage import Cage
from structsurfel._sources.points import Points

from .assembly import Assembled, Progress, assemble, assemble_aside, label_colors
from .requests import Pairs, Source, check_source

_COUNT_TOLERANCE = 0.05
_DOUBTFUL_SHARE = 0.08
_LISTED_NAMES = 8
_MANY_BLOCKS, _TINY_BLOCK = 100, 20


def bake(
    source: Source,
    hardness: ImageLike | Rigging,
    softness: ImageLike | None = None,
    *,
    count: int | None = None,
    spacing: float | None = None,
    blocks: int | None = None,
    apart: Pairs = (),
    blend: Blend | None = None,
    texture: ImageLike | None = None,
    progress: Progress | None = None,
) -> Model:
    """Turns a mesh or a capture into surfels, and sorts them into rigid blocks and soft surface.

    `hardness` has one flat colour for each block, and white where the surface is soft. `softness`
    has the dots of a cage. A map is a colour for each vertex or point, or for a mesh also a path, a
    Pillow image or an array with its top row first. `hardness` may also be a label for each vertex
    or point, with -1 for soft. Or it is a skin, an auto-rig or a cage, which gives a block for each
    joint. A skin or a cage takes a `blend`: "linear" or "dual-quaternion".

    Give the number of surfels as `count`, or their `spacing`. By default a mesh gets 200,000, and a
    capture keeps all its points. `blocks` merges the smallest blocks until that many are left.
    `apart` has the pairs of a capture's blocks that are not joined, by name or label. `texture`
    replaces a mesh's own colours. `progress(stage, fraction)` is called as the work goes on, and
    may raise to cancel it.
    """
    options, binding = _options(source, hardness, softness, blocks, apart, blend)
    made = assemble(
        source, count=count, spacing=spacing, texture=texture, progress=progress, **options
    )
    return _model(made, source, count, options, binding)


def bake_aside(
    source: Source,
    hardness: ImageLike | Rigging,
    softness: ImageLike | None,
    count: int | None,
    apart: Pairs = (),
    blend: Blend | None = None,
) -> Generator[tuple[str, float], None, Model]:
    """`bake` for a program that must stay live and may start no Python thread, as in Blender."""
    options, binding = _options(source, hardness, softness, None, apart, blend)
    made = yield from assemble_aside(source, count=count, **options)
    return _model(made, source, count, options, binding)


def _options(
    source: Source,
    hardness: ImageLike | Rigging,
    softness: ImageLike | None,
    blocks: int | None,
    apart: Pairs,
    blend: Blend | None,
) -> tuple[dict[str, Any], Binding | None]:
    """The arguments of the assembling line, and what a rigging adds to its result."""
    if isinstance(source, Cage):
        raise InputTypeError("a cage is no source; bake cage.surface(), with the cage as hardness")
    if isinstance(hardness, Skeleton):
        raise InputTypeError("a skeleton has no weights; give its skin, auto-rig or cage instead")
    check_source(source)
    if hardness is None:
        raise InputError(
            "hardness is None; give an image, a colour or label for each vertex or point, "
            "mesh.skin, or ss.auto_rig(source)"
        )
    if blend is not None and blend not in BLENDS:
        raise InputError(f"blend must be one of {BLENDS}, not {blend!r}")
    options: dict[str, Any] = {
        "softness": softness,
        "blocks": blocks,
        "apart": apart,
        "rigged": True,
    }
    binding = hardness._bind(source, blend) if isinstance(hardness, Rigging) else None
    if blend is not None and (binding is None or binding.carrier is None):
        raise InputError("blend is for a skin or a cage; other models always use dual quaternions")
    if binding is None:
        return {**options, "hardness": hardness}, None
    if blocks is not None:
        raise InputError("a skeleton has one block for each joint, so leave blocks out")
    if binding.seating is not None and softness is not None:
        raise InputError("a skin or a cage shapes the soft surface itself, so leave softness out")
    options["apart"] = binding.skeleton._pairs(apart)
    options["landmarks"] = binding.landmarks
    return {**options, "hardness": binding.labels, "seating": binding.seating_arrays()}, binding


def _model(
    made: Assembled,
    source: Source,
    count: int | None,
    options: dict[str, Any],
    binding: Binding | None,
) -> Model:
    spacing = float(made.details["spacing"])
    check_spacing(spacing)
    rig = Rig(
        **{
            field.name: made.details[field.name]
            for field in fields(Rig)
            if field.name in made.details
        }
    )
    soft = len(rig.weights)
    sizes = np.diff(
        np.searchsorted(made.surfels.block, np.arange(len(made.blocks) + 1, dtype="i4"))
    )
    report = Report(
        counts={
            "surfels": len(made.surfels),
            "hard": len(made.surfels) - soft,
            "soft": soft,
            "blocks": len(made.blocks),
            "feature points": len(made.features),
            "cage faces": len(rig.cage_faces),
            "links": len(rig.links),
            **made.details.get("findings", {}),
        },
        block_sizes=dict(zip(made.blocks.names, sizes.tolist(), strict=True)),
        merges=tuple(_merges(made)),
        warnings=(
            *_block_warnings(made, count, options["blocks"]),
            *(_label_warnings(made) if binding is None else ()),
            *(() if options["softness"] is None else _dot_warnings(made)),
        ),
    )
    parts = made.surfels, made.blocks, made.features
    unread = source._unread if isinstance(source, Points) and source.origin.any() else ()
    model = Model(*parts, spacing, source.origin, report, rig, up=source.up, _unread=unread)
    if binding is None:
        return model
    colors = label_colors(np.arange(len(binding.skeleton), dtype=np.int32))
    return with_skeleton(model, binding, made.details["block_ids"], colors)


def _several(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED_NAMES]) + (" and more" if len(names) > _LISTED_NAMES else "")


def _merges(made: Assembled) -> Iterator[str]:
    details = made.details
    if details["stray_surfels"]:
        yield (
            f"{_several(details['stray_surfels'], 'surfel')} of "
            f"{_several(details['stray_colors'], 'stray colour')}, into the nearest block or soft "
            "surface"
        )
    if details["merged_blocks"]:
        yield f"{_several(details['merged_blocks'], 'small block')}, to leave {len(made.blocks)}"


def _block_warnings(made: Assembled, count: int | None, blocks: int | None) -> Iterator[str]:
    names = made.blocks.names
    if count is not None and abs(len(made.surfels) / count - 1) > _COUNT_TOLERANCE:
        yield f"no spacing gives {count:,} surfels on this shape; the nearest count was taken"
    if blocks is not None and len(names) < blocks:
        yield f"blocks={blocks} was asked for, but the hardness map has only {len(names)}"
    merged = made.details["stray_surfels"] / len(made.surfels)
    if merged > _DOUBTFUL_SHARE and not made.details["merged_blocks"]:
        yield (
            f"{merged:.0%} of the surfels fell on blurred or uneven paint, so small blocks and "
            "gaps may be lost; check the blocks, or paint with a hard brush"
        )
    if names == ("#000000",) and made.surfels.block[0] == 0:
        yield "the hardness map is all black, which is one rigid block; start from a white image"
    if mirrored := [names[block] for block in np.flatnonzero(made.details["block_paint"][:, 3])]:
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
    if made.labels is not None and not made.details["merged_blocks"]:
        lost = np.setdiff1d(made.labels[made.labels >= 0], made.details["block_ids"])
        if len(lost):
            yield (
                f"no surfel fell on label {_listed([str(label) for label in lost])}, so it has no "
                "block; use more surfels"
            )


def _dot_warnings(made: Assembled) -> Iterator[str]:
    details = made.details
    if details["dots_on_soft"]:
        yield f"{_several(details['dots_on_soft'], 'dot')} on soft surface joined the nearest block"
    if details["dots_off_surface"]:
        yield f"left out {_several(details['dots_off_surface'], 'dot')} outside the mesh's UVs"
    if not len(made.features):
        yield "the softness map has no dots on the surface, so there is no cage"
    elif not len(details["cage_faces"]):
        yield (
            "no four dots make a cell of the grid, so there is no cage; dots of one column share "
            "their red, and dots of one row their green"
        )
