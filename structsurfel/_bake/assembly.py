"""Runs an assembling line in C, as far as is wanted."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Floats, Indices, read_only
from structsurfel._base.jobs import Job
from structsurfel._model.blocks import Blocks, Features
from structsurfel._model.report import ALL_CUT
from structsurfel._model.structure import BlendWeights, CageBinding, GaussianField, Links, Structure
from structsurfel._model.surfels import Surfels, free_name
from structsurfel._painting.maps import palette
from structsurfel._sources.points import Points, Splats
from structsurfel._sources.source import Source, is_antialiased

from .requests import Request, request

_PALETTE_SIZE = 4096
# As csrc/bake/hardness.c has them.
_DARKEST_WHITE, _HALF_OPAQUE = 240, 128


class Regions(NamedTuple):
    """What the hardness map was split into: a row for each block."""

    ids: Indices
    """Labels, or colours as 0xRRGGBB."""
    paint: Bytes
    """(B, 4) the colour, and whether overlapping UVs put the block on separate parts."""
    centers: Floats
    neighbors: Indices


class Merges(NamedTuple):
    """How much of the paint could not be taken as it was."""

    stray_surfels: int
    stray_colors: int
    small_blocks: int
    dots_on_soft: int
    dots_off_surface: int


@dataclass(frozen=True)
class Assembled:
    surfels: Surfels
    blocks: Blocks
    features: Features
    spacing: float
    structure: Structure
    """Has no soft rows unless the request was `with_weights`."""
    regions: Regions
    merges: Merges
    findings: dict[str, int]
    """Of a cloud: its duplicates, outliers and so on. Of a mesh: what its materials leave out."""
    labels: Indices | None
    """The hardness map, if it was one label for each vertex or point."""
    warnings: tuple[str, ...]
    """About a mesh's materials."""


def assemble(source: Source, **options: Any) -> Assembled:
    """`options` are those of `request`."""
    wanted = request(source, **options)
    return Job(wanted.line, wanted, partial(assembled, wanted)).run()


def sample(source: Source, **options: Any) -> Surfels:
    """The first step alone."""
    wanted = request(source, **options)
    hardness = wanted.hardness
    if isinstance(source, Splats):
        return _labelled(source._surfels(), None if hardness is None else _labels_of(hardness))
    if wanted.line == "mesh":
        samples = _core.job_run("mesh samples", wanted, None)["samples"]
        labels = None if hardness is None else samples["labels"]
        if wanted.legend:
            labels = wanted.legend.ids_of(samples["labels"])
    else:
        samples = _core.job_run("cloud", replace(wanted, hardness=None), None)["samples"]
        order = samples["sources"].argsort()
        samples = {name: rows[order] for name, rows in samples.items() if name != "labels"}
        labels = None if hardness is None else _labels_of(hardness[samples["sources"]])
    soft = np.full(len(samples["radii"]), -1, np.int32)
    return _labelled(_surfels(source, samples, soft), labels)


def _labelled(surfels: Surfels, labels: NDArray[np.int32] | None) -> Surfels:
    if labels is None:
        return surfels
    attributes = dict(surfels.attributes)
    if "label" in attributes:
        attributes[free_name("label", surfels.attributes)] = attributes.pop("label")
    return replace(surfels, attributes={**attributes, "label": labels})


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
        is_antialiased(source),
    )


def assembled(wanted: Request, made: dict[str, Any]) -> Assembled:
    """`made` is what the core's job gave."""
    hardness, regions = wanted.hardness, Regions(**made["regions"])
    labels = hardness if hardness is not None and hardness.ndim == 1 else None
    labelled = (labels is not None and not wanted.are_labels_colors) or wanted.weighted is not None
    if wanted.legend:
        regions, labelled = (
            regions._replace(ids=wanted.legend.ids_of(regions.ids)),
            wanted.legend.has_labels,
        )
    links, field = Links(**made["links"]), None
    if arrays := made.get("field"):
        field = GaussianField(**{**arrays, "slopes": arrays["slopes"].reshape(-1, 4, 3)})
    cage = CageBinding(**made["cage"], rounds=made["cage_rounds"])
    return Assembled(
        _surfels(wanted.source, made["samples"], made["samples"]["labels"]),
        _blocks(regions, labelled=labelled),
        Features(**made["features"]),
        made["spacing"],
        Structure(
            BlendWeights(**made["blend"]), regions.neighbors, cage, None if field else links, field
        ),
        regions,
        Merges(**made["merges"]),
        made["findings"] if "findings" in made else _left_out(wanted, made.get("left_out", {})),
        labels,
        (*wanted.warnings, *[ALL_CUT] * made.get("left_out", {}).get("is_all_cut", 0)),
    )


def _left_out(wanted: Request, found: dict[str, int]) -> dict[str, int]:
    given, shown = wanted.given, wanted.shown_faces
    counts = {
        "clear triangles": 0 if given is None or shown is None else len(given.faces) - len(shown),
        "cut triangles": found.get("cut_triangles", 0),
        "hull triangles": found.get("hull_triangles", 0),
    }
    return {name: count for name, count in counts.items() if count}


def label_colors(labels: NDArray[np.int32]) -> NDArray[np.uint8]:
    shades = labels % _PALETTE_SIZE
    return palette(int(shades.max()) + 1)[shades]


def _blocks(regions: Regions, *, labelled: bool) -> Blocks:
    ids = regions.ids
    if labelled:
        names = tuple(str(label) for label in ids)
        colors = label_colors(ids)
    else:
        names = tuple(f"#{code:06x}" for code in ids)
        colors = (ids[:, None] >> np.array([16, 8, 0])).astype(np.uint8)
    return Blocks(names, read_only(colors), regions.centers)
