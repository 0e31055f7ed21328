"""One clip of one skeleton, before it is fitted to any model."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from structsurfel._base.arrays import Doubles, Floats
from structsurfel._base.errors import LimitError
from structsurfel._base.rotations import homogeneous, normalized

from .anatomy import Anatomy, find_anatomy
from .keyframes import Keyframes
from .tree import JointTree

MOST_FRAMES = 200_000
# Feet are planted this often a second or more, so that they also stay between the keys.
_LEAST_RATE, _MOST_RATE = 119, 241


@dataclass(frozen=True, eq=False)
class Recording:
    tree: JointTree
    keys: Keyframes
    number: int
    fps: float
    up: Doubles | None = None
    """That of the world in which it moves, if known."""

    @property
    def duration(self) -> float:
        return float(self.keys._durations[self.number])

    @property
    def steps(self) -> int:
        """Samples in each of its own frames."""
        return math.ceil(_LEAST_RATE / max(self.fps, 1))

    def times(self) -> tuple[Doubles, float]:
        """Even samples from its start to its end, and their rate."""
        rate = min(max(self.fps, 1) * self.steps, _MOST_RATE)
        count = round(self.duration * rate)
        if count > MOST_FRAMES:
            raise LimitError(
                f"the motion lasts {self.duration:,.0f} seconds, and the limit at its rate is "
                f"{MOST_FRAMES / rate:,.0f}; cut it up"
            )
        return np.linspace(0, self.duration, count + 1), count / self.duration if count else rate

    def sample(self, times: Doubles, joints: list[int]) -> tuple[Floats, Floats]:
        return self.keys._sample_joints(self.number, times, joints, self.tree.places)

    def with_anatomy(self) -> tuple[Recording, Anatomy | None]:
        """Some files lay every bone along one axis at rest. Their first frame is then the rest."""
        body = find_anatomy(self.tree)
        if body and _is_a_pose(body):
            return self, body
        first = homogeneous(self.keys._sample(self.number, 0))
        places = np.einsum("jab,jb->ja", first[:, :3, :3], self.tree.places) + first[:, :3, 3]
        tree = JointTree(places, self.tree.parents, self.tree.names)
        keys = replace(self.keys, _unbind=self.keys._unbind @ np.linalg.pinv(first))
        return replace(self, tree=tree, keys=keys), find_anatomy(tree)


def _is_a_pose(body: Anatomy) -> bool:
    legs = [normalized(body.tree.bone(limb.upper, limb.end)) for limb in body.limbs[:2]]
    return bool(max(legs @ normalized(body.trunk)) < 0.7 and legs[0] @ legs[1] > -0.5)
