"""Gaussians that stay on the device."""

import weakref

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Floats, Indices, indices, numeric
from structsurfel._base.locks import new_lock
from structsurfel._model.gaussians import HARMONIC_COUNTS
from structsurfel._model.surfels import Surfels

from .discs import packed

_lock = new_lock()
_resident: weakref.WeakKeyDictionary[object, object] = weakref.WeakKeyDictionary()


def resident_of(owner: object, surfels: Surfels) -> object:
    """They go to the device once, and stay while their owner lives."""
    with _lock:
        if owner not in _resident:
            _resident[owner] = uploaded(surfels)
        return _resident[owner]


def uploaded(surfels: Surfels) -> object:
    count, gaussians = len(surfels), _core.resident_gaussians_new()
    shapes = ((count, terms, 3) for terms in HARMONIC_COUNTS)
    harmonics = numeric(surfels.attributes["harmonics"], "harmonics", *shapes)
    block = indices(surfels.block, "block", -1, 2**31, (count,))
    upload(gaussians, surfels, block, packed(harmonics, "harmonics", *harmonics.shape))
    return gaussians


def upload(
    gaussians: object,
    surfels: Surfels,
    block: Indices,
    looks: Floats,
    source: Indices | None = None,
) -> None:
    """`looks` are harmonics, or the turns of the model's harmonics in the rows `source`."""
    count, attributes = len(surfels), surfels.attributes
    _core.resident_gaussians_upload(
        gaussians,
        packed(surfels.positions, "positions", count, 3),
        packed(attributes["scales"], "scales", count, 3),
        packed(attributes["rotations"], "rotations", count, 4),
        packed(attributes["opacity"], "opacity", count),
        block,
        np.require(numeric(surfels.generated, "generated", (count,)), np.bool_, ["C"]),
        looks,
        looks.shape[1],
        source,
    )
