# SPDX-License-Identifier: GPL-3.0-or-later
"""The list of a source's blocks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
from bpy.types import Context, Object

import structsurfel as ss
from structsurfel._host import Bytes, sample_map

from ..base.tiles import images_in, read_pixels
from . import maps, meshes
from .state import state_of

_LEAST_SAMPLES, _SAMPLES_PER_BLOCK = 50_000, 300
MOST_BLOCKS = 4096
_LEAST_CONTRAST = 70
_KEPT_FIELDS = ("name", "label", "origin", "bone_name", "bone_place")
"""What is kept of a former block."""


def name_of(color: Bytes) -> str:
    return f"#{bytes(color.tolist()).hex()}"


def colors(names: Iterable[str]) -> Bytes:
    return np.array([list(bytes.fromhex(name[1:])) for name in names], np.uint8).reshape(-1, 3)


def fresh_names(taken: Iterable[str], wanted: int) -> list[str]:
    """Colours from the palette that are far from the `taken` ones, or else the furthest."""
    used = colors(taken).astype(int)
    palette = ss.paint.palette(wanted + len(used))
    room = np.full(len(palette), _LEAST_CONTRAST)
    for color in used:
        room = np.minimum(room, np.linalg.norm(palette - color, axis=1))
    return [name_of(palette[index]) for index in np.argsort(-room, kind="stable")[:wanted]]


def _plain_labels(state: Any) -> Iterator[str]:
    taken = {block.label for block in state.blocks}
    return (label for number in count(1) if (label := f"Block {number}") not in taken)


def _append(blocks: Any, name: str, label: str, origin: str = "") -> None:
    block = blocks.add()
    block.name, block.label, block.origin = name, label, origin


def add(source: Object) -> None:
    state = source.structsurfel_paint
    (name,) = fresh_names([*state.blocks.keys(), *state.former_blocks.keys()], 1)
    _append(state.blocks, name, next(_plain_labels(state)))
    state.active_block = len(state.blocks) - 1


def names_for(source: Object, origins: Sequence[str]) -> list[str]:
    """A block name for each origin. A known origin keeps its colour, and thereby its control."""
    state = source.structsurfel_paint
    known = {b.origin: b.name for b in (*state.former_blocks, *state.blocks) if b.origin}
    fresh = iter(fresh_names(known.values(), sum(origin not in known for origin in origins)))
    return [known.get(origin) or next(fresh) for origin in origins]


def start_over(
    source: Object, names: Sequence[str], labels: Sequence[str], origins: Sequence[str]
) -> None:
    """Lists the blocks of a starting point. One that was renamed keeps its new name."""
    state = source.structsurfel_paint
    known = {
        block.origin: {field: getattr(block, field)[:] for field in _KEPT_FIELDS}
        for block in (*state.former_blocks, *state.blocks)
        if block.origin
    }
    state.blocks.clear()
    state.former_blocks.clear()
    for name, label, origin in zip(names, labels, origins, strict=True):
        _append(state.blocks, name, known.pop(origin, {"label": label})["label"], origin)
    for fields in known.values():
        former = state.former_blocks.add()
        for field, value in fields.items():
            setattr(former, field, value)
    state.active_block = 0


def show_sizes(source: Object, sizes: dict[str, int], *, is_estimate: bool) -> None:
    state, hardness = source.structsurfel_paint, source.structsurfel.hardness
    if hardness is not None and state.listed_map != hardness.name:
        state.listed_map = hardness.name
        for index in reversed(range(len(state.blocks))):
            if state.blocks[index].name not in sizes:
                state.blocks.remove(index)
    listed, labels = set(state.blocks.keys()), _plain_labels(state)
    for name in sizes:
        if name not in listed:
            _append(state.blocks, name, next(labels))
    for block in state.blocks:
        block.size, block.is_estimate = sizes.get(block.name, 0), is_estimate
    if state.blocks:
        state.active_block = min(state.active_block, len(state.blocks) - 1)


def _enough_samples(source: Object) -> int:
    return max(_LEAST_SAMPLES, _SAMPLES_PER_BLOCK * len(source.structsurfel_paint.blocks))


def _rounded(size: float) -> int:
    return int(float(f"{size:.2g}"))


def replace_map(source: Object, shape: ss.Mesh, pixels: Bytes) -> None:
    """Sets a hardness map of just the listed colours, and estimates each block's surfels."""
    maps.replace(source, "hardness", pixels)
    source.structsurfel_paint.listed_map = source.structsurfel.hardness.name
    samples = sample_map(shape, pixels, _enough_samples(source))
    codes, uses = np.unique(samples.astype(int) @ (1 << 16, 1 << 8, 1), return_counts=True)
    sizes = uses * source.structsurfel.count / len(samples)
    found = {f"#{code:06x}": _rounded(size) for code, size in zip(codes, sizes, strict=True)}
    found.pop("#ffffff", None)
    show_sizes(source, found, is_estimate=True)


def list_from_map(context: Context, source: Object) -> None:
    """Finds the blocks of any map as a bake would, with fewer surfels."""
    pixels, sizes = read_pixels(source.structsurfel.hardness), {}
    if any(image.min() < 255 for image in images_in(pixels)):
        wanted = source.structsurfel.count
        mesh = meshes.evaluated_shape(context, source)
        enough = _enough_samples(source)
        surfels, found = ss.stages.merge(mesh, pixels, count=min(wanted, enough))
        shares = np.bincount(surfels.block + 1)[1:] / len(surfels)
        sizes = {
            name: _rounded(share * wanted) for name, share in zip(found.names, shares, strict=False)
        }
    show_sizes(source, sizes, is_estimate=True)


def is_current(source: Object) -> bool:
    return bool(source.structsurfel_paint.listed_map == source.structsurfel.hardness.name)


def labels(source: Object) -> dict[str, str]:
    """The artist's name for each "#rrggbb"."""
    state = state_of(source)
    return {block.name: block.label for block in state.blocks if block.label} if state else {}
