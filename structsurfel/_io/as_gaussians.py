"""Whatever is exported, as the Gaussians that splat formats hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel import _core
from structsurfel._bake.assembly import sample
from structsurfel._base.arrays import Doubles, Floats, batches
from structsurfel._base.up import Up, turn_between
from structsurfel._model.gaussians import GAUSSIAN_ATTRIBUTES, base_harmonics
from structsurfel._model.surfels import Surfels
from structsurfel._sources.placing import harmonics_under, turned_rotations
from structsurfel._sources.points import Points
from structsurfel._sources.source import are_gaussians, is_antialiased

# Discs of a bake that are this wide let under 2% of the light through at their thinnest.
_SIGMA_OF_RADIUS = 0.75
_DISC_OPACITY = 254 / 255
# A thickness of zero has no logarithm.
_FLATNESS = 1e-3
_ROWS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Gaussians:
    positions: Floats
    scales: Floats
    """All positive."""
    rotations: Floats
    opacity: Floats
    harmonics: Floats
    origin: Doubles
    up: Up
    further: Mapping[str, NDArray[Any]]
    """The subject's other attributes."""
    normals: Floats | None = None
    is_flat: bool = False
    """Whether each third scale was zero."""
    are_discs: bool = False
    antialiased: bool = False

    def __len__(self) -> int:
        return len(self.positions)


def further_attributes(subject: Surfels | Points) -> Mapping[str, NDArray[Any]]:
    """Those that do not make it a Gaussian."""
    attributes = subject.attributes
    if not are_gaussians(subject):
        return attributes
    return {name: attributes[name] for name in attributes if name not in GAUSSIAN_ATTRIBUTES}


def as_gaussians(subject: Surfels | Points, up: Up, file_up: Up) -> Gaussians:
    """Turned from having `up` up to having `file_up` up."""
    make = _from_gaussians if are_gaussians(subject) else _from_discs
    turn = None if up == file_up else turn_between(up, file_up)
    return make(subject, turn, file_up)


def _from_gaussians(subject: Surfels | Points, turn: Doubles | None, up: Up) -> Gaussians:
    opacity, scales, rotations, harmonics = (
        np.asarray(subject.attributes[name], np.float32) for name in GAUSSIAN_ATTRIBUTES
    )
    if turn is not None:
        rotations, harmonics = turned_rotations(rotations, turn), harmonics_under(harmonics, turn)
    normals = subject.normals if isinstance(subject, Points) else None
    return Gaussians(
        _turned(subject.positions, turn),
        _thickened(scales),
        rotations,
        opacity,
        harmonics,
        _turned(subject.origin, turn),
        up,
        further_attributes(subject),
        None if normals is None else _turned(normals, turn),
        is_flat=not scales[:1, 2].any() and not scales[:, 2].any(),
        antialiased=is_antialiased(subject),
    )


def _turned(vectors: NDArray[Any], turn: Doubles | None) -> NDArray[Any]:
    """Exactly, since `turn` only swaps axes and signs. Starting from zero gives no -0."""
    if turn is None:
        return vectors
    turned = np.empty(vectors.shape, vectors.dtype)
    for axis, source in zip(*turn.nonzero(), strict=True):
        apply = np.add if turn[axis, source] > 0 else np.subtract
        apply(0, vectors[..., source], out=turned[..., axis])
    return turned


def _thickened(scales: Floats) -> Floats:
    if scales.min(initial=1) > 0:
        return scales
    tiny = np.maximum(_FLATNESS * scales.max(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    return np.where(scales > 0, scales, tiny)


def _from_discs(subject: Surfels | Points, turn: Doubles | None, up: Up) -> Gaussians:
    discs = sample(subject) if isinstance(subject, Points) else subject
    rotations = np.empty((len(discs), 4), np.float32)
    matrix = np.array(np.eye(3) if turn is None else turn, np.float32, order="C")
    _core.disc_rotations(np.require(discs.normals, None, ["C", "A"]), matrix, rotations)
    return Gaussians(
        _turned(discs.positions, turn),
        _disc_scales(discs.radii),
        rotations,
        np.full(len(discs), _DISC_OPACITY, np.float32),
        base_harmonics(discs.colors),
        _turned(discs.origin, turn),
        up,
        discs.attributes,
        are_discs=True,
    )


def _disc_scales(radii: Floats) -> Floats:
    scales, tiny = np.empty((len(radii), 3), np.float32), np.finfo(np.float32).tiny
    for run in batches(len(radii), _ROWS_AT_ONCE):
        sigmas = np.fmax(radii[run] * np.float32(_SIGMA_OF_RADIUS), tiny)
        scales[run, 0] = scales[run, 1] = sigmas
        scales[run, 2] = np.maximum(_FLATNESS * sigmas, tiny)
    return scales
