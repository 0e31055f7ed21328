"""Turns what a mesh already knows of its parts into labels, and labels into a map."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel import _core
from structsurfel._base.arrays import Bytes, Doubles, Floats, Indices
from structsurfel._base.errors import InputError
from structsurfel._sources.mesh import Mesh

from . import texels

BLEED = 4
_STRONGEST_GROUPS = 4
_OFF_WHITE = 240
# A colour with less of the corners than this may be a brush's fringe.
_LEAST_SHARE = 0.002
_MOST_FLAT_COLORS = 1024
_CLOSE_LEVELS = 48
_NOISE = 16


def corner_uvs(mesh: Mesh) -> Floats:
    if mesh.uvs is None:
        raise InputError("the mesh has no UVs to paint on")
    return mesh.uvs if mesh.uvs.ndim == 3 else mesh.uvs[mesh.faces]


def label_map(
    mesh: Mesh, labels: ArrayLike, weights: Floats | None = None, *, gap: float = 0, size: int
) -> Indices:
    """(size, size) labels, top row first; `texels.UNUSED` where no triangle lies.

    `labels` is (F, 3) for corners or (F, 1) for faces. With `weights`, both are (V, K), and each
    point takes the label that weighs most there. Where two blocks meet, a band of width `gap`,
    measured along the surface, is soft.
    """
    by_corner = weights is None
    if weights is None:
        labels = np.broadcast_to(labels, mesh.faces.shape)
        weights = np.ones((mesh.faces.size, 1), np.float32)
    image = np.empty((size, size), np.int32)
    _core.paint_label_map(
        mesh.vertices,
        mesh.faces,
        corner_uvs(mesh),
        np.ascontiguousarray(labels, np.int32),
        np.ascontiguousarray(weights, np.float32),
        weights.shape[1],
        by_corner,
        gap,
        size,
        image,
    )
    return image


def strongest_groups(groups: Iterable[Floats], count: int) -> tuple[Indices, Floats]:
    """Labels and weights for `label_map`, from each group's weights at `count` vertices.

    What a vertex's weights leave short of 1 goes to the soft label.
    """
    labels = np.full((count, 1 + _STRONGEST_GROUPS), -1, np.int32)
    weights = np.zeros(labels.shape, np.float32)
    weights[:, 0] = 1
    for label, group in enumerate(groups):
        members = np.flatnonzero(group > 0)
        weights[members, 0] = np.maximum(weights[members, 0] - group[members], 0)
        weakest = 1 + weights[members, 1:].argmin(axis=1)
        wins = group[members] > weights[members, weakest]
        places = members[wins], weakest[wins]
        labels[places], weights[places] = label, group[places[0]]
    return labels, weights


def face_mask(mesh: Mesh, chosen: ArrayLike, height: int, width: int) -> NDArray[np.bool_]:
    """The texels of the chosen triangles, with some bleed past their UV seams."""
    size = max(height, width)
    labels = label_map(mesh, np.where(chosen, 0, -1)[:, None], size=size)
    rows, columns = ((2 * np.arange(n) + 1) * size // (2 * n) for n in (height, width))
    return np.asarray(texels.dilate(labels[rows][:, columns], BLEED) == 0)


def texels_of_color(image: Bytes, colors: Bytes, chosen: int) -> NDArray[np.bool_]:
    """The texels of one of `colors`, with its noise and its blends towards white."""
    rgb = np.broadcast_to(image[..., :3], (*image.shape[:2], 3))
    codes = rgb[..., 0].astype(np.int32) << 16 | rgb[..., 1].astype(np.int32) << 8 | rgb[..., 2]
    is_present = np.zeros(1 << 24, bool)
    is_present[codes] = True
    distinct = np.flatnonzero(is_present)
    inks = 255.0 - _colors_of(distinct)

    def misfit(color: Bytes) -> Doubles:
        ink = 255.0 - color
        strength = (inks @ ink / max(ink @ ink, 1)).clip(0, 1)[:, None]
        # Of two colours of one hue, the nearer wins.
        return np.asarray(
            np.abs(inks - strength * ink).max(axis=1) + np.abs(inks - ink).max(axis=1) / 255
        )

    own = misfit(colors[chosen])
    is_chosen = (own < _NOISE) & inks.any(axis=1)
    for color in colors:
        is_chosen &= own <= misfit(color)
    is_present[distinct] = is_chosen
    return np.asarray(is_present[codes])


def _colors_of(codes: NDArray[Any]) -> Indices:
    return np.asarray(codes[:, None] >> np.array([16, 8, 0]) & 255, np.int32)


def loose_parts(mesh: Mesh) -> Indices:
    """Each triangle's part. Seams are welded first, as in a bake."""
    parts = np.empty(len(mesh.faces), np.int32)
    _core.loose_parts(mesh.vertices, mesh.faces, parts)
    return parts


def flat_colors(rgba: Bytes) -> tuple[Indices, Bytes]:
    """A label for each of (N, 4) colours, and each label's colour; white and clear are -1.

    Among many colours, the rare ones are blends, and go to the nearest common one.
    """
    is_soft = (rgba[:, :3].min(axis=1) >= _OFF_WHITE) | (rgba[:, 3] < 128)
    codes = np.where(is_soft, 0xFFFFFF, rgba[:, :3].astype(np.int32) @ (1 << 16, 1 << 8, 1))
    distinct, which, uses = np.unique(codes, return_inverse=True, return_counts=True)
    colors = _colors_of(distinct)
    is_common = uses >= min(_LEAST_SHARE * len(codes), uses.max())
    is_blended = len(distinct) > 2 * np.count_nonzero(is_common)
    kept: list[NDArray[Any]] = [np.full(3, 255, np.int32)]
    for index in np.argsort(-uses, kind="stable")[:_MOST_FLAT_COLORS]:
        nearest = np.abs(np.subtract(kept, colors[index])).max(axis=1).min()
        if (is_common[index] and nearest > _CLOSE_LEVELS) or (not is_blended and nearest > 4):
            kept.append(colors[index])
    labels, least = np.zeros(len(colors), np.int32), np.full(len(colors), np.inf)
    for label, color in enumerate(kept, -1):
        distance = ((colors - color) ** 2).sum(axis=1)
        labels[distance < least] = label
        least = np.minimum(least, distance)
    return labels[which], np.array(kept, np.uint8)[1:]
