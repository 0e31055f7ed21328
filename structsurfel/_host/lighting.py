"""What a host needs to light Gaussians: smooth normals, and where their soft edges matter."""

from typing import NamedTuple, cast

import numpy as np

from structsurfel import _core
from structsurfel._bake.assembly import sample
from structsurfel._base.arrays import Doubles, Floats
from structsurfel._base.rotations import normalized, rotated
from structsurfel._model.model import Model
from structsurfel._model.surfels import Surfels
from structsurfel._pose.gaussian_engine import PosedAttributes
from structsurfel._sources.points import Points

_NEIGHBORS, _ROUNDS = 12, 3
_CONTRASTS = 1, 8
"""In sRGB bytes. Below the first, no edge shows between neighbours."""


class Lighting(NamedTuple):
    normals: Floats
    """Those of the surface through the centres, each as long as its neighbourhood is wide.

    A Gaussian's own shortest axis is too noisy to light a face by.
    """
    contrast: Floats
    """0 where neighbours have one colour, up to 1 where the look depends on their blending."""


def lighting_of(model: Model) -> Lighting:
    places, colors = model.surfels.positions, model.surfels.colors.astype(np.float32)
    normals = sample(Points(places)).normals
    nearest = _core.nearest_points(places, places, min(_NEIGHBORS, len(places)))[0]
    for _ in range(_ROUNDS):
        total = np.zeros_like(normals)
        for column in nearest.T:
            others = normals.take(column, axis=0)
            # The far side of a thin part faces the other way.
            total += others * np.einsum("ni,ni->n", others, normals).clip(0)[:, None]
        normals = normalized(total).astype(np.float32)
    reach = np.linalg.norm(places[nearest[:, -1]] - places, axis=1, keepdims=True)
    squares = np.zeros(len(places), np.float32)
    for column in nearest.T:
        changes = colors.take(column, axis=0) - colors
        squares += np.einsum("ni,ni->n", changes, changes) / (3 * _NEIGHBORS)
    return Lighting(
        np.asarray(normals * np.minimum(reach, 3 * np.median(reach)), np.float32),
        np.interp(np.sqrt(squares), _CONTRASTS, (0, 1)).astype(np.float32),
    )


def posed_lighting(model: Model, soft: Surfels, transforms: Doubles, at_rest: Lighting) -> Lighting:
    """For the soft and new Gaussians of a pose."""
    posed = cast(PosedAttributes, soft.attributes)
    rows, turns, blocks = posed.source, posed.turns, model.surfels.block[posed.source]
    blocks[blocks < 0] = model._structure.blend.blocks[rows[blocks < 0], 0]
    scales = np.cbrt(np.abs(np.linalg.det(transforms[:, :3, :3])))[blocks]
    normals = rotated(at_rest.normals[rows], turns) * np.copysign(scales, turns[:, 0])[:, None]
    return Lighting(normals.astype(np.float32), at_rest.contrast[rows])
