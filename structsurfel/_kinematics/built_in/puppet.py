"""A plain figure that is posed by curves over one cycle. x is its left, y is up and z is ahead."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Doubles
from structsurfel._base.rotations import matrix_from_euler
from structsurfel._kinematics.keyframes import keyed_poses
from structsurfel._kinematics.reach import Solver
from structsurfel._kinematics.recording import Recording
from structsurfel._kinematics.tree import JointTree

Joints = Mapping[str, tuple[str, tuple[float, float, float]]]
"""Each joint's parent and place. A name that ends in ".L" is mirrored too."""
SIDES = (".L", 1), (".R", -1)


def wave_at(phase: Doubles, peak: float = 0, times: int = 1) -> Doubles:
    """A cosine that is 1 at the phase `peak`, and repeats so many times in a cycle."""
    return np.asarray(np.cos(2 * np.pi * times * (phase - peak)))


def eased(phase: Doubles, *keys: tuple[float, float]) -> Doubles:
    """Through (phase, value) keys, with a stop at each."""
    row = np.interp(phase, [key[0] for key in keys], range(len(keys)))
    share = row % 1
    smooth = np.floor(row) + share**2 * (3 - 2 * share)
    return np.asarray(np.interp(smooth, range(len(keys)), [key[1] for key in keys]))


def vectors(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Doubles:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(np.float64)


class Puppet:
    def __init__(self, joints: Joints, seconds: float, frames: int) -> None:
        both = dict(joints)
        for name, (parent, (x, y, z)) in joints.items():
            both.setdefault(name.replace(".L", ".R"), (parent.replace(".L", ".R"), (-x, y, z)))
        names = list(both)
        parents = [names.index(parent) if parent else -1 for parent, _ in both.values()]
        self._tree = JointTree(np.array([place for _, place in both.values()]), parents, names)
        self._fps = frames / seconds
        self.phase = np.linspace(0, 1, frames + 1)
        self.shift = np.zeros((frames + 1, 3))
        """Of the hips, in each frame."""
        self._turns = np.tile(np.eye(3), (len(names), frames + 1, 1, 1))
        self._places: dict[int, Doubles] = {}

    def rest(self, name: str) -> Doubles:
        return np.asarray(self._tree.places[self._tree.names.index(name)])

    def turn(self, name: str, x: ArrayLike = 0, y: ArrayLike = 0, z: ArrayLike = 0) -> None:
        """By degrees about x, y and z in turn, after any earlier turn."""
        joint, degrees = self._tree.names.index(name), vectors(x, y, z) + 0 * self.shift
        self._turns[joint] = matrix_from_euler(np.radians(degrees)) @ self._turns[joint]

    def plant(self, name: str, places: Doubles) -> None:
        """Puts a foot at these places. Its turns are then from the floor, not from its leg."""
        joint = self._tree.names.index(name)
        self._places[joint] = places + 0 * self.shift

    def record(self, name: str) -> Recording:
        tree, count = self._tree, len(self.phase)
        poses = np.tile(np.eye(4), (count, len(tree), 1, 1))
        for joint in tree.order:
            pivot, parent, turn = tree.places[joint], tree.parents[joint], self._turns[joint]
            place = pivot + self.shift
            if parent >= 0:
                above = poses[:, parent, :3]
                place = above[..., :3] @ pivot + above[..., 3]
                turn = turn if joint in self._places else above[..., :3] @ turn
            poses[:, joint, :3, :3], poses[:, joint, :3, 3] = turn, place - turn @ pivot
        solver = Solver(tree)
        for frame, pose in enumerate(poses):
            pose[:] = solver.reach({foot: at[frame] for foot, at in self._places.items()}, pose, {})
        return Recording(
            tree, keyed_poses(name, self._fps, tree.places, poses), 0, self._fps, np.eye(3)[1]
        )
