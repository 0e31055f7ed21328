"""Teaches a model examples: shapes that its surface is to have in given poses."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel import _core
from structsurfel._bake.riding import on_own_points, own_corners, own_points, with_warp
from structsurfel._base.arrays import Doubles, Floats, Indices, floats, numeric, read_only
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.jobs import Job, Jobs, run_all
from structsurfel._base.limits import MOST_EXAMPLES
from structsurfel._base.rotations import identities
from structsurfel._model.model import Model
from structsurfel._model.warp import Examples, Targets, Warp

from .embedding import embedding_of
from .player import Player
from .pose import Pose
from .pose_space import STILL, differences

_TOLERANCE = 0.1
"""In spacings: of the anchors' fit. What they displace by less stays where it is."""
_FARTHEST = 10_000
_PROBE = 64
"""In spacings: the displacement by which the blend's derivative is measured."""


class _Anchors(NamedTuple):
    """As `ss_anchors` in csrc/geometry/anchors.h."""

    reach: float
    starts: Indices
    rows: Indices
    vectors: Floats


class _Fit(NamedTuple):
    """As csrc/python/anchors.c reads it."""

    points: Floats
    displacements: Floats
    tolerance: float


def with_example(model: Model, transforms: ArrayLike, positions: ArrayLike | None) -> Model:
    return run_all(teaching(model, [(transforms, positions)]))


def taught(model: Model) -> Model:
    """Applies the examples of a model that was read from its compact form."""
    warp = model._structure.warp
    if model._examples is None or (warp and warp.channels is not None):
        return model
    return run_all(_applied(replace(model, _examples=None), model._examples))


def teaching(model: Model, examples: Iterable[tuple[ArrayLike, ArrayLike | None]]) -> Jobs[Model]:
    """Each is a pose, and the positions in it, or None to have no example there."""
    plain = _without_examples(model)
    if plain._structure.warp and plain._structure.warp.followed is not None:
        raise InputError("a model that follows a mesh has no joints; change that mesh instead")
    points, numbers = own_points(plain)
    count = plain._given.count if plain._given else len(points)
    known = _listed(model._examples, model.spacing)
    for transforms, positions in examples:
        pose = Pose.checked(model, transforms)
        poses = np.array([identities(len(model.blocks)), *(each for each, _ in known)])
        is_other = differences(model, poses, pose.transforms) > STILL
        if not is_other[0]:
            raise InputError(
                "in an example some block must move against its neighbours, since rest stays as it "
                "is; to change the surface at rest, change the source or give it a morph target"
            )
        known = [each for each, is_kept in zip(known, is_other[1:], strict=True) if is_kept]
        if positions is None:
            continue
        given = numeric(positions, "positions", (count, 3))
        goals = floats(given[numbers[numbers < count]], "positions", (None, 3))
        moves = _displacements(plain, pose, goals, points, numbers < count)
        if len(known) == MOST_EXAMPLES:
            raise LimitError(f"the model is at the limit of {MOST_EXAMPLES} examples")
        request = _Fit(points, moves, _TOLERANCE * model.spacing)
        known.append((pose.transforms, (yield Job("anchors", request, _anchors), 0, 0)))
    return (yield from _applied(plain, _packed(known, model.spacing))) if known else plain


def _without_examples(model: Model) -> Model:
    if model._plain or model._examples is None:
        return model._plain or model
    warp = model._structure.warp
    assert warp
    targets = Targets.of(warp.targets.parts()[: len(warp.shape_names)])
    return replace(with_warp(model, replace(warp, targets=targets, channels=None)), _examples=None)


def _anchors(made: dict[str, Any]) -> _Anchors:
    return _Anchors(made["reach"], **made["anchors"])


def _unit(spacing: float) -> np.float32:
    return np.float32(2.0 ** round(np.log2(spacing)))


def _listed(examples: Examples | None, spacing: float) -> list[tuple[Doubles, _Anchors]]:
    if examples is None:
        return []
    found, vectors = [], examples.vectors.astype(np.float32) * _unit(spacing)
    for pose, reach, starts in zip(
        examples.transforms, examples.reaches, examples.starts, strict=True
    ):
        own = slice(starts[0], starts[-1])
        anchors = _Anchors(float(reach), starts - starts[0], examples.rows[own], vectors[own])
        found.append((pose, anchors))
    return found


def _packed(known: list[tuple[Doubles, _Anchors]], spacing: float) -> Examples:
    reaches, starts, rows, vectors = zip(*(anchors for _, anchors in known), strict=True)
    scaled = np.concatenate(vectors) / _unit(spacing)
    if not np.abs(scaled).max(initial=0) < _FARTHEST:
        raise LimitError(f"positions are past the limit of {_FARTHEST:,} spacings from the surface")
    firsts = np.cumsum([0, *map(len, rows[:-1])], dtype=np.int32)
    arrays: list[NDArray[Any]] = [
        np.array([pose for pose, _ in known]),
        np.array(reaches, np.float32),
        np.array(starts) + firsts[:, None],
        np.concatenate(rows),
        scaled.astype(np.float16),
    ]
    return Examples(*map(read_only, arrays))


def _displacements(
    model: Model, pose: Pose, goals: Floats, points: Floats, is_given: NDArray[np.bool_]
) -> Floats:
    """At rest, so that they turn with the blocks: the pose then carries `points` to their goals."""
    misses = np.zeros(points.shape)
    misses[is_given] = goals - Player(model, "cpu").pose(pose.transforms)._own_points()[is_given]
    rows = np.flatnonzero(misses.any(axis=1))
    maps = _derivatives(model, pose, rows)
    # A linear blend can press the surface flat, so the inverse is damped.
    normal = maps.swapaxes(1, 2) @ maps
    normal += (1e-5 * np.einsum("nii->n", normal) + 1e-30)[:, None, None] * np.eye(3)
    moves = np.zeros(points.shape, np.float32)
    moves[rows] = np.linalg.solve(normal, maps.swapaxes(1, 2) @ misses[rows, :, None])[..., 0]
    if not is_given.all():
        nearest = _core.nearest_points(points[is_given], points[~is_given], 1)[0][:, 0]
        moves[~is_given] = moves[is_given][nearest]
    return moves


def _derivatives(model: Model, pose: Pose, rows: NDArray[np.intp]) -> Doubles:
    """(N, 3, 3) how the posed places of some `own_points` change with their places at rest."""
    soft, surfels = model._structure.soft_count, np.empty(len(model.surfels), np.intp)
    if model._source:
        embedding = embedding_of(model)
        blocks, surfels = embedding.blocks[rows], np.zeros(len(embedding.blocks), np.intp)
        assert embedding.seeds is not None
        surfels[embedding.blocks < 0] = embedding.seeds
        surfels = surfels[rows]
    else:
        surfels[own_corners(model)[:, 0]] = np.arange(len(surfels))
        surfels = surfels[rows]
        blocks = np.full(len(rows), -1, np.int32)
    maps = pose.transforms[np.where(blocks < 0, model.surfels.block[surfels], blocks), :3, :3]
    is_soft = (blocks < 0) & (surfels < soft)
    if is_soft.any():
        maps[is_soft] = _soft_derivatives(model, pose)[surfels[is_soft]]
    return np.asarray(maps)


def _soft_derivatives(model: Model, pose: Pose) -> Floats:
    """By the player itself, with one control point that every soft surfel rides on."""
    soft, carrier = model._structure.soft_count, model._structure.cage.carrier
    step, rows = _PROBE * model.spacing, np.zeros(1, np.int32)
    is_skin = model._source and carrier and not len(carrier.corners)
    warp = Warp(
        model.surfels.positions[:1].copy(),
        np.empty((0, 3), np.int32),
        np.zeros((soft, 3), np.int32),
        np.tile(np.array((1, 0, 0), np.float32), (soft, 1)),
        Targets.of([(rows, offset[None]) for offset in step * np.eye(3, dtype=np.float32)]),
        ("x", "y", "z"),
        np.zeros(3, np.float32),
        carrier_rows=np.zeros(len(carrier.points), np.int32) if carrier and is_skin else None,
    )
    engine, rest = Player(with_warp(model, warp), "cpu")._poser.engine, Pose.rest(len(model.blocks))
    still, *moved = (
        engine.soft(rest, Pose(pose.transforms, weights))[0].positions.copy()
        for weights in (None, *np.eye(3, dtype=np.float32))
    )
    return np.asarray(np.stack([each - still for each in moved], axis=2) / step, np.float32)


def _applied(plain: Model, examples: Examples) -> Jobs[Model]:
    points, old = own_points(plain)[0], plain._structure.warp
    shapes = old.targets.parts() if old else []
    spread = [
        _spread(anchors, points, _TOLERANCE * plain.spacing)
        for _, anchors in _listed(examples, plain.spacing)
    ]
    is_moved = np.zeros(len(points), np.bool_)
    for rows, _ in (*shapes, *spread):
        is_moved[rows] = True
    model = yield from on_own_points(plain, is_moved)
    warp = model._structure.warp
    assert warp
    blocks, weights = _blend_at(model, warp, is_moved)
    parts, channels = [], []
    for number, (rows, moves) in enumerate(spread):
        entries, slots = np.nonzero(weights[rows])
        owners = blocks[rows[entries], slots]
        for block in np.unique(owners):
            own, slot = entries[owners == block], slots[owners == block]
            parts.append((rows[own], moves[own] * weights[rows[own], slot, None]))
            channels.append((number, block))
    if old:
        warp = replace(warp, shape_names=old.shape_names, shape_weights=old.shape_weights)
    table = read_only(np.array(channels, np.int32).reshape(-1, 2))
    warp = replace(warp, targets=Targets.of([*shapes, *parts]), channels=table)
    return replace(with_warp(model, warp), _examples=examples, _plain=plain)


def _spread(anchors: _Anchors, points: Floats, tolerance: float) -> tuple[Indices, Floats]:
    """The points that move, and how far. That fades to nothing at the fit's own error."""
    moves = np.zeros_like(points)
    _core.spread_anchors(anchors, points, moves)
    squares = np.einsum("ni,ni->n", moves, moves, dtype=np.float64) / tolerance**2
    rows = np.flatnonzero(squares > 1.01).astype(np.int32)
    return rows, (moves[rows] * (1 - 1 / squares[rows, None])).astype(np.float32)


def _blend_at(model: Model, warp: Warp, is_moved: NDArray[np.bool_]) -> tuple[Indices, Floats]:
    """(P, 4) the blocks and weights of the surfel that is nearest to each moved control point."""
    blend, riders = model._structure.blend, np.flatnonzero(warp.corners[:, 0] >= 0)
    if not len(riders):
        return np.zeros((len(is_moved), 4), np.int32), np.zeros((len(is_moved), 4), np.float32)
    order = np.argsort(warp.weights[riders], axis=None, kind="stable")
    nearest = np.full(len(is_moved), -1)
    nearest[warp.corners[riders].ravel()[order]] = riders[order // 3]
    # A face that is smaller than the spacing may have no surfel.
    if len(alone := np.flatnonzero(is_moved & (nearest < 0))):
        found = _core.nearest_points(model.surfels.positions[riders], warp.points[alone], 1)[0]
        nearest[alone] = riders[found[:, 0]]
    return blend.blocks[nearest], blend.weights[nearest]
