"""How much each example acts in a pose (Lewis, Cordner and Fong, "Pose Space Deformation", 2000).

A joint is a pair of neighbouring blocks, and its coordinates say how one has moved against the
other. An example's share of one block is a channel, whose weight is a product:

- How far the joints near that block have gone from rest towards the example.
- For each other example at whose pose that is not zero, a band that falls from 1 to 0 on the way
  there (Johansen's gradient bands, 2009). So no example overshoots, however close two are.
"""

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Indices
from structsurfel._base.rotations import normalized, polar, quaternion_from_matrix
from structsurfel._model.model import Model

STILL = 2e-3
"""A joint with smaller coordinates is at rest. They are in radians, or in lengths of the joint."""
_FAR_SHARE = 0.02
"""How much distant joints count, to tell two examples apart that agree on the near ones."""
_SIDEWAYS = 2
"""How fast an example fades where its joints move in another way."""
_BEHIND = 0.35
"""The cosine of half the turn from an example at which it fades, before its logarithm jumps."""
_UNFELT = 1e-4


class Joints:
    """Coordinates round each of E examples, for J pairs of blocks."""

    def __init__(self, model: Model, pairs: NDArray[np.integer], examples: Doubles) -> None:
        self._pairs, self._examples = pairs, examples
        ends = model.blocks.centers[pairs].astype(np.float64)
        self._lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1).clip(4 * model.spacing)
        motions, turns, _ = map(np.array, zip(*map(self._relative, examples), strict=True))
        self._turns = turns * np.copysign(1, turns[..., :1])
        # A joint is measured where its example moves least near its middle, as on a hinge's axis.
        middles, change = ends.mean(axis=1), motions[..., :3, :3].swapaxes(2, 3) - np.eye(3)
        normal = change @ change.swapaxes(2, 3) + 0.01 * np.eye(3)
        steps = np.linalg.solve(normal, change @ _moves(motions, middles)[..., None])[..., 0]
        steps /= (np.linalg.norm(steps, axis=2) / self._lengths).clip(1)[..., None]
        self._pivots = middles - steps

    def _relative(self, transforms: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """Matrices, quaternions, and the logarithms of the scales."""
        motions = np.linalg.pinv(transforms[self._pairs[:, 0]]) @ transforms[self._pairs[:, 1]]
        turns, stretches = polar(motions[:, :3, :3], proper=True)
        scales = np.log(np.abs(np.einsum("jii->ji", stretches)).clip(1e-6))
        return motions, quaternion_from_matrix(turns), scales

    def coordinates(self, transforms: Doubles) -> tuple[Doubles, Doubles]:
        """(E, J, 9) turns, moves and scales, and (E, J) the cosines of half the turns from each."""
        motions, turns, scales = self._relative(transforms)
        cosines = np.einsum("ejk,jk->ej", self._turns, turns)
        turns = turns * np.copysign(1, cosines)[..., None]
        angles = 2 * np.arctan2(np.linalg.norm(turns[..., 1:], axis=2), turns[..., 0])
        logs = normalized(turns[..., 1:]) * angles[..., None]
        moves = _moves(motions, self._pivots) / self._lengths[:, None]
        parts = logs, moves, np.broadcast_to(scales, logs.shape)
        return np.concatenate(parts, axis=2), np.abs(cosines)

    def goals(self) -> Doubles:
        """(E, J, 9) the coordinates that each example has in its own pose."""
        return np.array([self.coordinates(pose)[0][e] for e, pose in enumerate(self._examples)])


def _moves(motions: Doubles, places: Doubles) -> Doubles:
    return np.asarray(
        (motions[..., :3, :3] @ places[..., None])[..., 0] + motions[..., :3, 3] - places
    )


def _eased(shares: Doubles) -> Doubles:
    shares = shares.clip(0, 1)
    return shares * shares * (3 - 2 * shares)


def all_joints(model: Model) -> NDArray[np.integer]:
    """Parts that no surface joins get a joint to the nearest of those before them."""
    pairs, centers = model._structure.neighbors, model.blocks.centers
    parts = _hops(pairs, np.arange(len(centers), dtype=np.float64), 0)
    extra = []
    for part in np.unique(parts)[1:].astype(np.intp):
        earlier = np.flatnonzero(parts < part)
        extra.append(
            (earlier[np.linalg.norm(centers[earlier] - centers[part], axis=1).argmin()], part)
        )
    return np.vstack([pairs, np.array(extra, np.int32).reshape(-1, 2)])


def _hops(pairs: NDArray[np.integer], values: Doubles, step: float) -> Doubles:
    """For each block, the least of any block's value plus `step` for each joint on the way."""
    while True:
        lower = values.copy()
        np.minimum.at(lower, pairs, values[pairs[:, ::-1]] + step)
        if np.array_equal(lower, values):
            return values
        values = lower


def differences(model: Model, examples: Doubles, transforms: Doubles) -> Doubles:
    """(E,) how far a pose is from each example, in the joint where that is most."""
    if not len(pairs := all_joints(model)):
        return np.zeros(len(examples))
    joints = Joints(model, pairs, examples)
    misses = joints.coordinates(transforms)[0] - joints.goals()
    return np.asarray(np.linalg.norm(misses, axis=2).max(axis=1))


class PoseSpace:
    def __init__(self, model: Model, channels: Indices) -> None:
        pairs, examples = all_joints(model), model.examples
        numbers = np.arange(len(examples))
        sizes = np.linalg.norm(Joints(model, pairs, examples).goals(), axis=2)
        is_used = (sizes > STILL).any(axis=0)
        self._joints, self._example = Joints(model, pairs[is_used], examples), channels[:, 0]

        # How much each joint counts for each example, at each block that has a channel.
        blocks, block_of = np.unique(channels[:, 1], return_inverse=True)
        shares = np.empty((len(blocks), len(examples), np.count_nonzero(is_used)))
        for row, block in enumerate(blocks):
            hops = _hops(pairs, np.where(np.arange(len(model.blocks)) == block, 0, np.inf), 1)
            rings = np.where(sizes > STILL, hops[pairs].min(axis=1), np.inf)
            near = np.where((rings == rings.min(axis=1, keepdims=True)) & (sizes > STILL), sizes, 0)
            shares[row] = (near / near.max(axis=1, keepdims=True).clip(STILL))[:, is_used] ** 2
        self._shares = shares[block_of, self._example]

        at_examples = [self._joints.coordinates(pose) for pose in examples]
        self._goals = np.array([at_examples[e][0][e] for e in numbers])
        self._sizes = self._summed(self._goals, self._goals).clip(1e-30)
        felt = np.array([self._nearness(*each) for each in at_examples]) > _UNFELT
        others, self._banded = np.nonzero(felt & (numbers[:, None] != self._example))
        owners = self._example[self._banded]
        ways = np.array([each[0] for each in at_examples])[others, owners] - self._goals[owners]
        metric = np.maximum(self._shares[self._banded], shares[block_of[self._banded], others])
        bands = ways * metric.clip(_FAR_SHARE**2)[..., None]
        self._bands = bands / np.einsum("pjk,pjk->p", bands, ways).clip(1e-30)[:, None, None]

    def _summed(self, first: Doubles, second: Doubles) -> Doubles:
        """(C,) the inner products of each channel's coordinates."""
        products = np.einsum("ejk,ejk->ej", first, second)[self._example]
        return np.asarray(np.einsum("cj,cj->c", self._shares, products))

    def _nearness(self, coordinates: Doubles, cosines: Doubles) -> Doubles:
        """0 at rest and behind it, 1 at the example, and rising towards 2 beyond."""
        along = self._summed(coordinates, self._goals) / self._sizes
        aside = (self._summed(coordinates, coordinates) / self._sizes - along**2).clip(0)
        fades = (1 - self._shares * (1 - _eased(cosines / _BEHIND))[self._example]).prod(axis=1)
        # Rounding must not move a model at rest.
        square = np.where(along > 1e-4, along, 0) ** 2
        return np.asarray(2 * square / (1 + square) * np.exp(-_SIDEWAYS * aside) * fades)

    def weights(self, transforms: Doubles) -> Doubles:
        """(C,)"""
        coordinates, cosines = self._joints.coordinates(transforms)
        weights = self._nearness(coordinates, cosines)
        ways = (coordinates - self._goals)[self._example[self._banded]]
        np.multiply.at(
            weights, self._banded, 1 - _eased(np.einsum("pjk,pjk->p", ways, self._bands))
        )
        return weights
