"""What a host needs to light Gaussians: smooth normals, and where their soft edges matter."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._bake.assembly import sample
from structsurfel._base.arrays import Floats
from structsurfel._base.rotations import normalized
from structsurfel._model.model import Model
from structsurfel._pose.player import Player
from structsurfel._pose.pose import Pose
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


def posed_lighting(
    player: Player, layout: ArrayLike, transforms: ArrayLike, at_rest: Lighting, count: int
) -> Lighting:
    """For the `count` soft and new Gaussians that `layout` has, carried on to `transforms`."""
    model, linear = player.model, np.asarray(transforms, np.float32)[:, :3, :3]
    rows = player._poser.engine.sources(Pose.checked(model, layout), count)
    blend, blocks = model._structure.blend, model.surfels.block[rows]
    maps, soft = linear.take(blocks, axis=0), rows[blocks < 0]
    maps[blocks < 0] = np.einsum("nk,nkij->nij", blend.weights[soft], linear[blend.blocks[soft]])
    return Lighting(np.einsum("nij,nj->ni", maps, at_rest.normals[rows]), at_rest.contrast[rows])
