"""Runs an assembling line in C, as far as is wanted."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import read_only
from structsurfel._base.errors import InputTypeError
from structsurfel._model.model import Blocks, Features
from structsurfel._model.surfels import Surfels, free_name
from structsurfel._painting.maps import palette
from structsurfel._sources.points import Points, Splats

from .requests import CloudRequest, Request, Source, request

Progress = Callable[[str, float], object]

_PALETTE_SIZE = 4096
# As csrc/bake/hardness.c has them.
_DARKEST_WHITE, _HALF_OPAQUE = 240, 128


@dataclass(frozen=True)
class Assembled:
    surfels: Surfels
    blocks: Blocks
    features: Features
    details: dict[str, Any]
    """All that the C core gave, by name."""
    labels: NDArray[np.int32] | None
    """The hardness map, if it was one label for each vertex or point."""


def assemble(source: Source, *, progress: Progress | None = None, **options: Any) -> Assembled:
    """`options` are those of `request`."""
    if progress is not None and not callable(progress):
        raise InputTypeError("progress must be a function that takes a stage and a fraction")
    line, wanted = request(source, **options)
    return _assembled(source, wanted, _core.bake(line, wanted, progress))


def sample(source: Source, **options: Any) -> Surfels:
    """The first step alone."""
    _, wanted = request(source, **options)
    if isinstance(source, Splats):
        surfels = source._surfels()
        labels = None if wanted.hardness is None else _labels_of(wanted.hardness)
        return _labelled(surfels, labels)
    if isinstance(wanted, CloudRequest):
        made = _core.bake("cloud", wanted._replace(hardness=None), None)
        made = _in_given_order(made)
        labels = None if wanted.hardness is None else _labels_of(wanted.hardness[made["sources"]])
    else:
        made = _core.bake("mesh samples", wanted, None)
        labels = made.get("labels")
    return _labelled(_surfels(source, made, np.full(len(made["radii"]), -1, np.int32)), labels)


def _labelled(surfels: Surfels, labels: NDArray[np.int32] | None) -> Surfels:
    if labels is None:
        return surfels
    attributes = dict(surfels.attributes)
    if "label" in attributes:
        attributes[free_name("label", surfels.attributes)] = attributes.pop("label")
    return replace(surfels, attributes={**attributes, "label": labels})


def assemble_aside(source: Source, **options: Any) -> Generator[tuple[str, float], None, Assembled]:
    """Works on a C thread, and yields the stage and fraction at once. Closing it cancels."""
    line, wanted = request(source, **options)
    running = _core.bake_start(line, wanted)
    while isinstance(state := _core.bake_poll(running), tuple):
        yield state
    return _assembled(source, wanted, state)


def _in_given_order(made: dict[str, Any]) -> dict[str, Any]:
    order = made["sources"].argsort()
    return {
        name: made[name][order] for name in ("positions", "normals", "radii", "colors", "sources")
    }


def _labels_of(hardness: NDArray[Any]) -> NDArray[np.int32]:
    if hardness.ndim == 1:
        return hardness
    is_white = (hardness[:, :3].min(axis=1) >= _DARKEST_WHITE) | (hardness[:, 3] < _HALF_OPAQUE)
    return np.where(is_white, -1, hardness[:, :3] @ (1 << 16, 1 << 8, 1)).astype(np.int32)


def _surfels(source: Source, made: dict[str, Any], block: NDArray[np.int32]) -> Surfels:
    given = source.attributes if isinstance(source, Points) else {}
    return Surfels(
        made["positions"],
        made["normals"],
        made["radii"],
        made["colors"],
        block,
        np.zeros(len(block), np.bool_),
        {name: values.take(made["sources"], axis=0) for name, values in given.items()},
        source.origin,
        source.up,
    )


def _assembled(source: Source, wanted: Request, details: dict[str, Any]) -> Assembled:
    hard = wanted.hardness
    if isinstance(source, Splats):
        details["slopes"] = details["slopes"].reshape(-1, 4, 3)
        details["chords"] = np.empty((0, 4), np.int32)
    for value in details.values():
        if isinstance(value, np.ndarray):
            read_only(value)
    labels = hard if hard is not None and hard.ndim == 1 else None
    is_seated = wanted.seating is not None
    return Assembled(
        _surfels(source, details, details["labels"]),
        _blocks(details, labelled=labels is not None or is_seated),
        Features(details["feature_positions"], details["feature_block"], details["feature_grid"]),
        details,
        labels,
    )


def label_colors(labels: NDArray[np.int32]) -> NDArray[np.uint8]:
    shades = labels % _PALETTE_SIZE
    return palette(int(shades.max()) + 1)[shades]


def _blocks(details: dict[str, Any], *, labelled: bool) -> Blocks:
    ids = details["block_ids"]
    if labelled:
        names = tuple(str(label) for label in ids)
        colors = label_colors(ids)
    else:
        names = tuple(f"#{code:06x}" for code in ids)
        colors = np.ascontiguousarray(details["block_paint"][:, :3])
    return Blocks(names, read_only(colors), details["centers"])
