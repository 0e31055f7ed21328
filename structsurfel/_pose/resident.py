"""Surfels that stay on the device, in a capsule of the core's."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Floats, Indices, indices, numeric
from structsurfel._base.records import derived
from structsurfel._model.gaussians import HARMONIC_COUNTS, is_gaussian
from structsurfel._model.surfels import Surfels


class _Discs(NamedTuple):
    """As csrc/python/render.c reads them."""

    positions: Floats
    normals: Floats
    radii: Floats
    colors: Bytes
    block: Indices | None
    generated: NDArray[np.bool_]


class _Gaussians(NamedTuple):
    """As csrc/python/render_gaussians.c reads them."""

    positions: Floats
    scales: Floats
    rotations: Floats
    opacity: Floats
    block: Indices
    generated: NDArray[np.bool_]
    looks: Floats
    terms: int
    source: Indices | None


def uploaded(surfels: Surfels, block_count: int = 2**31) -> object:
    block = indices(surfels.block, "block", -1, block_count, (len(surfels),))
    if not is_gaussian(surfels):
        discs = _core.discs_new()
        upload_discs(discs, surfels, block)
        return discs
    gaussians = _core.resident_gaussians_new()
    shapes = ((len(surfels), terms, 3) for terms in HARMONIC_COUNTS)
    harmonics = numeric(surfels.attributes["harmonics"], "harmonics", *shapes)
    upload_gaussians(gaussians, surfels, block, _packed(harmonics, "harmonics", *harmonics.shape))
    return gaussians


resident_of = derived(uploaded)
"""For surfels that never change: they go to the device once, and stay while they live."""


def upload_discs(discs: object, surfels: Surfels, block: Indices | None = None) -> None:
    """Replaces what `discs` holds. With no `block` all are soft."""
    packed = _Discs(
        np.require(surfels.positions, None, ["C", "A"]),
        np.require(surfels.normals, None, ["C", "A"]),
        np.require(surfels.radii, None, ["C", "A"]),
        np.ascontiguousarray(surfels.colors),
        block,
        np.ascontiguousarray(surfels.generated),
    )
    _core.discs_upload(discs, packed)


def upload_gaussians(
    gaussians: object,
    surfels: Surfels,
    block: Indices,
    looks: Floats,
    source: Indices | None = None,
) -> None:
    """`looks` are harmonics, or the turns of the model's harmonics in the rows `source`."""
    count, attributes = len(surfels), surfels.attributes
    packed = _Gaussians(
        _packed(surfels.positions, "positions", count, 3),
        _packed(attributes["scales"], "scales", count, 3),
        _packed(attributes["rotations"], "rotations", count, 4),
        _packed(attributes["opacity"], "opacity", count),
        block,
        np.require(numeric(surfels.generated, "generated", (count,)), np.bool_, ["C"]),
        looks,
        looks.shape[1],
        source,
    )
    _core.resident_gaussians_upload(gaussians, packed)


def _packed(values: ArrayLike, name: str, *shape: int) -> Floats:
    return np.require(numeric(values, name, shape), np.float32, ["C", "A"])
