"""Surfels that are ready to be drawn, in a capsule of the core's: on the GPU, or in main memory."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Floats, Indices, indices, numeric
from structsurfel._base.device import Chosen, losses
from structsurfel._base.records import derived
from structsurfel._model.gaussians import HARMONIC_COUNTS, is_gaussian
from structsurfel._model.surfels import Surfels

Use = Literal["model", "frame", "kept", "closed", "passing"]
"""As `ss_disc_use` in csrc/draw/clusters.h."""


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


def resident(surfels: Surfels, device: Chosen, use: Use, block_count: int = 2**31) -> object:
    """At rest."""
    block = indices(surfels.block, "block", -1, block_count, (len(surfels),))
    if not is_gaussian(surfels):
        if device == "cpu":
            return clustered(surfels, use, block)
        discs = _core.discs_new()
        upload_discs(discs, surfels, block)
        return discs
    shapes = ((len(surfels), terms, 3) for terms in HARMONIC_COUNTS)
    harmonics = numeric(surfels.attributes["harmonics"], "harmonics", *shapes)
    arrays = gaussian_arrays(surfels, block, _packed(harmonics, "harmonics", *harmonics.shape))
    if device == "cpu":
        return _core.hold_gaussians(arrays)
    gaussians = _core.resident_gaussians_new()
    _core.resident_gaussians_upload(gaussians, arrays)
    return gaussians


def resident_of(surfels: Surfels, device: Chosen, use: Use, block_count: int = 2**31) -> object:
    """For surfels that never change: they stay ready while they and the device's context live."""
    return _kept(surfels, losses(device), device, use, block_count)


@derived
def _kept(surfels: Surfels, _losses: int, device: Chosen, use: Use, block_count: int) -> object:
    return resident(surfels, device, use, block_count)


def upload_discs(discs: object, surfels: Surfels, block: Indices | None = None) -> None:
    """Replaces what `discs` holds. With no `block` all are soft."""
    _core.discs_upload(discs, _disc_arrays(surfels, block))


def clustered(surfels: Surfels, use: Use, block: Indices | None = None) -> object:
    """Discs for the CPU to draw."""
    return _core.cluster_discs(_disc_arrays(surfels, block), use)


def _disc_arrays(surfels: Surfels, block: Indices | None) -> _Discs:
    return _Discs(
        np.require(surfels.positions, None, ["C", "A"]),
        np.require(surfels.normals, None, ["C", "A"]),
        np.require(surfels.radii, None, ["C", "A"]),
        np.ascontiguousarray(surfels.colors),
        block,
        np.ascontiguousarray(surfels.generated),
    )


def gaussian_arrays(
    surfels: Surfels, block: Indices, looks: Floats, source: Indices | None = None
) -> object:
    """`looks` are harmonics, or the turns of the model's harmonics in the rows `source`."""
    count, attributes = len(surfels), surfels.attributes
    return _Gaussians(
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


def _packed(values: ArrayLike, name: str, *shape: int) -> Floats:
    return np.require(numeric(values, name, shape), np.float32, ["C", "A"])
