"""The part of a Gaussian capture that a camera should frame."""

import weakref

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats
from structsurfel._model.surfels import Surfels
from structsurfel._pose.frame import Frame

from .subjects import Subject, rest_surfels

_FAINTEST = 0.05
_SAMPLE = 1 << 14
_BULK = 0.9
"""The share of the Gaussians that are surely no floaters."""
_FURTHEST = 3.0
_WIDEST = 0.05
"""These two are in radii of the bulk."""

_bodies: weakref.WeakKeyDictionary[Surfels, tuple[NDArray[np.bool_], float]] = (
    weakref.WeakKeyDictionary()
)


def spheres_to_frame(subject: Subject) -> tuple[Floats, Floats]:
    """Floaters are told at rest, so a small block that has moved far away is still framed."""
    rest = rest_surfels(subject)
    if rest not in _bodies:
        _bodies[rest] = _body_of(rest)
    is_body, widest = _bodies[rest]
    surfels = rest
    if isinstance(subject, Frame):
        surfels = subject.surfels()
        is_body = is_body[surfels.attributes.source]  # type: ignore[attr-defined]
    return surfels.positions[is_body], np.minimum(surfels.radii[is_body], widest)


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
