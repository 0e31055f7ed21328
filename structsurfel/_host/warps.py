"""Followed meshes and sculpted corrections, for a host that keeps the meshes itself."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from structsurfel import _core
from structsurfel._bake.riding import following, own_points
from structsurfel._bake.shapes import with_tracks
from structsurfel._base.arrays import Doubles, Floats, Indices
from structsurfel._base.geometry import nearest_on_mesh
from structsurfel._base.jobs import Steps, steps_of_all
from structsurfel._base.rotations import identities
from structsurfel._model.model import Model
from structsurfel._model.structure import by_block, painted_blocks
from structsurfel._model.surfels import Surfels
from structsurfel._pose.examples import teaching
from structsurfel._pose.player import Player
from structsurfel._pose.pose import Pose
from structsurfel._pose.pose_space import STILL, differences
from structsurfel._rigging.proxies import ProxySurface, welded
from structsurfel._sources.morphs import MorphTarget, Track
from structsurfel._sources.source import Source

_NEAREST = 8


class Correction(NamedTuple):
    """How far a mesh that lies on the model was sculpted, in one pose."""

    transforms: Doubles
    vertices: Floats
    """At rest."""
    faces: Indices
    moves: Floats


def following_aside(model: Model, source: Source, followed: Source) -> Steps[Model]:
    return steps_of_all(following(model, source, followed, 0))


def followed_at_rest(model: Model) -> Floats | None:
    warp = model._structure.warp
    return warp.followed if warp else None


def followed_faces(model: Model) -> Indices:
    """Between the vertices of `followed_at_rest`."""
    warp = model._structure.warp
    assert warp and warp.followed_rows is not None
    return warp.followed_rows[warp.faces]


def painted_labels(model: Model) -> Indices:
    return painted_blocks(model.surfels, model._structure)


def sorted_by_block(model: Model) -> Surfels:
    return by_block(model.surfels, model._structure)


def matching_pose(model: Model, poses: list[Doubles], transforms: Doubles) -> int | None:
    """Which of `poses` has every joint as `transforms` do, or -1 if rest does."""
    apart = differences(model, np.array([identities(len(model.blocks)), *poses]), transforms)
    return int(apart.argmin()) - 1 if apart.min() <= STILL else None


def corrected_aside(model: Model, corrections: list[Correction]) -> Steps[Model]:
    """Of a bake that is fresh, and so has no examples."""
    points, numbers = own_points(model)
    count = model._given.count if model._given else len(points)

    def goals(own: Correction) -> Floats:
        positions = np.zeros((count, 3), np.float32)
        posed = Player(model, "cpu").pose(own.transforms)._own_points()
        positions[numbers] = posed + _moves_at(points, own, model.spacing)
        return positions

    return steps_of_all(teaching(model, ((own.transforms, goals(own)) for own in corrections)))


def _moves_at(points: Floats, own: Correction, spacing: float) -> Floats:
    if own.vertices.shape == points.shape and np.abs(own.vertices - points).max() < spacing / 4:
        return own.moves
    rows, faces = welded(own.vertices, own.faces)
    proxy = ProxySurface(len(rows), faces)
    refined = proxy.refined(own.vertices[rows])
    corners, weights = nearest_on_mesh(points, refined, proxy.faces, along_normals=True)
    return np.asarray(np.einsum("nk,nki->ni", weights, proxy.refined(own.moves[rows])[corners]))


def posed_near(model: Model, places: Floats, transforms: Doubles) -> tuple[Floats, Floats]:
    """Where a pose takes places near the surface: without the model's examples, and with them."""
    surfels, blend = model.surfels, model._structure.blend
    near, distances = _core.nearest_points(surfels.positions, places, min(_NEAREST, len(surfels)))
    shares = 1 / (distances / model.spacing + 0.1) ** 2
    shares /= shares.sum(axis=1, keepdims=True)
    linear = transforms[:, :3, :3].astype(np.float32)
    maps = linear[surfels.block[near[:, 0]]]
    soft = np.flatnonzero(surfels.block[near[:, 0]] < 0)
    rows = near[soft, 0]
    maps[soft] = np.einsum("nk,nkij->nij", blend.weights[rows], linear[blend.blocks[rows]])
    offsets = places - np.einsum("nk,nki->ni", shares, surfels.positions[near])

    engine, rest = Player(model, "cpu")._poser.engine, Pose.rest(len(model.blocks))

    def posed(pose: Pose) -> Floats:
        means = np.einsum("nk,nki->ni", shares, engine.whole(rest, pose).positions[near])
        return np.asarray(means + np.einsum("nij,nj->ni", maps, offsets), np.float32)

    pose = Pose.checked(model, transforms)
    return posed(replace(pose, has_examples=False)), posed(pose)


def with_keyed_shapes(model: Model, keys: dict[str, dict[str, tuple[Doubles, Doubles]]]) -> Model:
    """`keys` has seconds and weights, by the name of a shape and then by that of a clip."""
    unmoved = np.empty(0, np.int32), np.empty((0, 3), np.float32)
    targets = []
    for name, weight in model.shapes.items():
        tracks = {
            clip: Track(times.astype(np.float32), weights.astype(np.float32), "LINEAR")
            for clip, (times, weights) in keys.get(name, {}).items()
        }
        targets.append(MorphTarget(name, weight, *unmoved, tracks))
    return with_tracks(model, targets)
