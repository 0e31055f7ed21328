"""Whatever is exported, as the Gaussians that splat formats hold."""

import warnings
from dataclasses import dataclass

import numpy as np

from .. import stages
from .._arrays import Doubles, Floats
from .._gaussians import base_harmonics
from .._points import Points
from .._surfels import Surfels

# Discs of a bake that are this wide let under 2% of the light through at their thinnest.
_SIGMA_OF_RADIUS = 0.75
_DISC_OPACITY = 254 / 255
# A thickness of zero has no logarithm.
_FLATNESS = 1e-3


@dataclass(frozen=True)
class Gaussians:
    positions: Floats
    scales: Floats
    """All positive."""
    rotations: Floats
    opacity: Floats
    harmonics: Floats
    origin: Doubles

    def __len__(self) -> int:
        return len(self.positions)


def as_gaussians(subject: Surfels | Points, origin: Doubles, gaussian: bool) -> Gaussians:
    if origin.any():
        warnings.warn(
            "splat formats cannot hold survey coordinates, so the positions are relative to "
            f"{tuple(origin.tolist())}; a plain PLY keeps them",
            stacklevel=4,
        )
    if not gaussian:
        return _from_discs(
            stages.sample(subject) if isinstance(subject, Points) else subject, origin
        )
    scales, rotations, opacity, harmonics = (
        np.asarray(subject.attributes[name], np.float32)
        for name in ("scales", "rotations", "opacity", "harmonics")
    )
    return Gaussians(subject.positions, _thickened(scales), rotations, opacity, harmonics, origin)


def _thickened(scales: Floats) -> Floats:
    if scales.min(initial=1) > 0:
        return scales
    tiny = np.maximum(_FLATNESS * scales.max(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    return np.where(scales > 0, scales, tiny)


def _from_discs(discs: Surfels, origin: Doubles) -> Gaussians:
    sigmas = np.float32(_SIGMA_OF_RADIUS) * np.array([1, 1, 0], np.float32)
    return Gaussians(
        discs.positions,
        _thickened(discs.radii[:, None] * sigmas),
        _facing(discs.normals),
        np.full(len(discs), _DISC_OPACITY, np.float32),
        base_harmonics(discs.colors),
        origin,
    )


def _facing(normals: Floats) -> Floats:
    """Quaternions that turn z to each normal."""
    x, y, z = normals.T
    zero = np.zeros_like(x)
    # The shortest arc is ill-defined near -z, so the lower half starts with half a turn about x.
    turns = np.where(z >= 0, [1 + z, -y, x, zero], [-y, 1 - z, zero, x])
    return np.ascontiguousarray((turns / np.linalg.norm(turns, axis=0)).T, np.float32)
