"""Surfels that stay on the device."""

import weakref

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._base.arrays import Floats, Indices, indices, numeric
from structsurfel._base.locks import new_lock
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels

_lock = new_lock()
_resident: weakref.WeakKeyDictionary[Model, object] = weakref.WeakKeyDictionary()


def discs_of(model: Model) -> object:
    """The model's surfels at rest. They go to the device once, and stay while the model lives."""
    with _lock:
        if model not in _resident:
            _resident[model] = uploaded(model.surfels, len(model.blocks))
        return _resident[model]


def uploaded(surfels: Surfels, block_count: int = 2**31) -> object:
    discs = _core.discs_new()
    block = indices(surfels.block, "block", -1, block_count, (len(surfels),))
    upload(discs, surfels, block)
    return discs


def upload(discs: object, surfels: Surfels, block: Indices | None = None) -> None:
    """Replaces what `discs` holds. With no `block` all are soft."""
    _core.discs_upload(
        discs,
        np.require(surfels.positions, None, ["C", "A"]),
        np.require(surfels.normals, None, ["C", "A"]),
        np.require(surfels.radii, None, ["C", "A"]),
        np.ascontiguousarray(surfels.colors),
        block,
        np.ascontiguousarray(surfels.generated),
    )


def packed(values: ArrayLike, name: str, *shape: int) -> Floats:
    return np.require(numeric(values, name, shape), np.float32, ["C", "A"])
