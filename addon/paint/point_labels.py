# SPDX-License-Identifier: GPL-3.0-or-later
"""A capture's paint: the block that the artist gave each point, and the gaps that a bake adds."""

import itertools
import zlib
from typing import Any

import numpy as np
from bpy.types import Object
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import Bytes, Indices, grow_aside

from ..base import points
from ..sources import captures, closures
from ..ui.jobs import Progress
from . import blocks
from .state import DELETE


def active_code(source: Object) -> int:
    state = source.structsurfel_paint
    if state.active_block == DELETE:
        return captures.DELETED_CODE
    is_block = 0 <= state.active_block < len(state.blocks)
    return (
        captures.code_of(state.blocks[state.active_block].name) if is_block else captures.SOFT_CODE
    )


def store(source: Object, codes: Indices) -> None:
    """Also deletes the points that are marked for that."""
    if (is_deleted := codes == captures.DELETED_CODE).any():
        captures.delete(source, np.flatnonzero(is_deleted))
        codes = codes[~is_deleted]
    captures.set_codes(source.data, codes)
    count(source, codes)


def code_table(names: list[str]) -> Indices:
    """The code of each block, and the soft code last."""
    return np.array([*map(captures.code_of, names), captures.SOFT_CODE], np.int32)


def store_labels(source: Object, names: list[str], labels: NDArray[Any]) -> None:
    """`labels` has an index into `names` for each point, or -1 for soft."""
    store(source, code_table(names)[labels])


def count(source: Object, codes: Indices) -> None:
    counted = sizes(codes)
    for block in source.structsurfel_paint.blocks:
        # A write would start another update, which counts again.
        if block.size != (size := counted.get(block.name, 0)):
            block.size = size


def sizes(codes: Indices) -> dict[str, int]:
    """The number of points of each block that has any, by name."""
    found, counts = np.unique(codes[codes != captures.SOFT_CODE], return_counts=True)
    return dict(zip(map(blocks.name_of, colors(found)), counts.tolist(), strict=True))


def colors(codes: Indices) -> Bytes:
    """With white for soft."""
    return points.unpacked(np.where(codes == captures.SOFT_CODE, 0xFFFFFF, codes))


def for_bake(codes: Indices) -> Indices:
    """0xRRGGBB, which is a block's name as a number, or -1 for soft."""
    return np.where(codes == captures.SOFT_CODE, np.int32(-1), codes.byteswap() >> 8 & 0xFFFFFF)


def remove(source: Object, name: str) -> None:
    codes, apart = captures.codes(source.data), source.structsurfel_paint.apart
    codes[codes == captures.code_of(name)] = captures.SOFT_CODE
    store(source, codes)
    if (codes != captures.SOFT_CODE).any():
        closures.untie(source.data, captures.code_of(name))
    else:
        closures.forget(source)
    for index in reversed(range(len(apart))):
        if name in apart[index].name.split():
            apart.remove(index)


def pair_name(first: str, second: str) -> str:
    return " ".join(sorted((first, second)))


def pairs(source: Object) -> list[tuple[str, str]]:
    """The names of the blocks that are not joined."""
    state = source.structsurfel_paint
    named = (pair.name.split() for pair in state.apart)
    return [
        (first, second) for first, second in named if {first, second} <= set(state.blocks.keys())
    ]


def with_gaps(source: Object, in_world: ss.Points) -> Progress[Indices]:
    """Grows the gaps between the blocks as they are painted now. `in_world` is in scene units."""
    codes = captures.codes(source.data)
    labels = np.where(codes == captures.SOFT_CODE, -1, codes)
    apart = [(captures.code_of(first), captures.code_of(second)) for first, second in pairs(source)]
    painted, ties = set(np.unique(labels).tolist()) - {-1}, closures.ties(source.data)
    # An auto-rig's blocks have their bands already, and elsewhere they only touch.
    rigged = set() if ties is None else painted.intersection(np.unique(ties).tolist())
    width = source.structsurfel_paint.gap if len(painted) > 1 and painted != rigged else 0
    if width:
        apart += itertools.combinations(rigged, 2)

    def steps() -> Progress[Indices]:
        grown = yield from grow_aside(in_world, labels, width, apart)
        return np.maximum(grown, captures.SOFT_CODE)

    return steps()


def digest(source: Object) -> str:
    codes, state = captures.codes(source.data), source.structsurfel_paint
    return f"{len(codes)} {zlib.crc32(codes.data):08x} {state.own_gap} {sorted(pairs(source))}"
