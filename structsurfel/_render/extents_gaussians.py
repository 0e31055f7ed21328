"""The part of a Gaussian capture that a camera should frame."""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats
from structsurfel._base.records import derived
from structsurfel._model.surfels import Surfels
from structsurfel._pose.carried_attributes import CarriedAttributes

from .draw_list import DrawList

_FAINTEST = 0.05
_SAMPLE = 1 << 14
_BULK = 0.9
"""The share of the Gaussians that are surely no floaters."""
_FURTHEST = 3.0
_WIDEST = 0.05
"""These two are in radii of the bulk."""


def spheres_to_frame(drawn: DrawList) -> tuple[Floats, Floats]:
    """Floaters are told at rest, so a small block that has moved far away is still framed."""
    (is_body, widest), surfels = _body_of(drawn.rest), drawn.surfels()
    if drawn.frame:
        is_body = is_body[cast(CarriedAttributes, surfels.attributes).source]
    return surfels.positions[is_body], np.minimum(surfels.radii[is_body], widest)


@derived
def _body_of(surfels: Surfels) -> tuple[NDArray[np.bool_], float]:
    """Which are neither faint nor far from the rest, and the most that a radius counts for."""
    positions, opacity = np.asarray(surfels.positions), np.asarray(surfels.attributes["opacity"])
    is_clear = ~(opacity < _FAINTEST * opacity.max())
    sample = positions[is_clear]
    sample = sample[:: len(sample) // _SAMPLE + 1]
    middle = np.median(sample, axis=0)
    radius = np.quantile(np.linalg.norm(sample - middle, axis=1), _BULK, method="higher")
    is_far = np.linalg.norm(positions - middle, axis=1) > _FURTHEST * radius
    usual = np.quantile(surfels.radii[:: len(positions) // _SAMPLE + 1], _BULK, method="higher")
    return is_clear & ~is_far, float(max(_WIDEST * radius, usual))
