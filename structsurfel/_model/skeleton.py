"""Joints in a hierarchy, which turn local changes into one matrix for each block."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._base.arrays import (
    Doubles,
    Floats,
    Indices,
    doubles,
    floats,
    indices,
    numeric,
    read_only,
)
from structsurfel._base.errors import InputError, InputTypeError, LimitError
from structsurfel._base.limits import MOST_BLOCKS
from structsurfel._base.records import Record, derived
from structsurfel._base.rotations import check_affine, identities, matrix_from_euler
from structsurfel._kinematics.figure import Surface
from structsurfel._kinematics.reach import Solver
from structsurfel._kinematics.retarget import Target
from structsurfel._kinematics.tree import JointTree, joint_index

MOST_JOINTS = MOST_BLOCKS
_FLATTEST = 1e-6

Changes = Mapping[str, ArrayLike] | ArrayLike


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Skeleton(Record):
    """Joints at rest. A pose always starts from there, so no error builds up.

    A model that is baked with one has a block for each joint, in the same order.
    """

    joints: Floats
    """(J, 3) the pivots."""
    parents: Indices
    """(J,) -1 at a root."""
    names: tuple[str, ...]
    axes: Floats
    """(J, 3, 3) whose columns are each joint's own x, y and z."""
    floor: Floats | None = None
    """(4,) the plane that it stands on: a unit normal that points up, and the plane's offset."""

    def __init__(
        self,
        joints: ArrayLike,
        parents: ArrayLike,
        names: Iterable[str],
        axes: ArrayLike | None = None,
        floor: ArrayLike | None = None,
    ) -> None:
        pivots = numeric(joints, "joints", (None, 3))
        count = len(pivots)
        if count == 0:
            raise InputError("a skeleton needs a joint")
        if count > MOST_JOINTS:
            raise LimitError(f"the skeleton has more joints than the limit of {MOST_JOINTS:,}")
        turns = np.tile(np.eye(3), (count, 1, 1)) if axes is None else axes
        for name, value in (
            ("joints", read_only(floats(pivots, "joints"))),
            ("parents", read_only(indices(parents, "parents", -1, count, (count,)))),
            ("names", _checked_names(names, count)),
            ("axes", read_only(floats(turns, "axes", (count, 3, 3)))),
            ("floor", None if floor is None else _checked_floor(floor)),
        ):
            object.__setattr__(self, name, value)
        spreads = np.linalg.svd(self.axes.astype(np.float64), compute_uv=False)
        if (flat := spreads[:, 2] <= _FLATTEST * spreads[:, 0]).any():
            raise InputError(f"the axes of the joint {self.names[flat.argmax()]!r} lie in a plane")
        self._chained(np.zeros((count, 4, 4)))  # Refuses a cycle.

    @property
    def rest(self) -> Doubles:
        """(J, 4, 4) from each joint's own coordinates to the model's."""
        matrices = identities(len(self))
        matrices[:, :3, :3], matrices[:, :3, 3] = self.axes, self.joints
        return matrices

    @property
    def local(self) -> Doubles:
        """(J, 4, 4) from each joint's own coordinates to its parent's, at rest."""
        rest = self.rest
        above = np.concatenate([np.linalg.inv(rest), np.eye(4)[None]])
        return np.asarray(above[self.parents] @ rest)

    def pose(
        self,
        rotations: Changes | None = None,
        translations: Changes | None = None,
        scales: Changes | None = None,
    ) -> Doubles:
        """(J, 4, 4) from rest to posed, for `Player.pose`. A joint takes its children along.

        Each argument is (J, 3), or maps some names to (x, y, z), along the joint's own axes. A
        joint is scaled, turned by degrees about x, then y, then z, and moved, as a bone in Blender.
        """
        turns = matrix_from_euler(np.radians(self._rows(rotations, "rotations", 0)))
        changes = np.zeros((len(self), 4, 4))
        changes[:, :3, :3] = turns * self._rows(scales, "scales", 1)[:, None] - np.eye(3)
        changes[:, :3, 3] = self._rows(translations, "translations", 0)
        rest = self.rest
        # As a difference, a joint that is left alone adds no rounding.
        return self._chained(np.eye(4) + rest @ changes @ np.linalg.inv(rest))

    def pose_local(self, local: ArrayLike) -> Doubles:
        """The same, from (J, 4, 4) matrices that take the place of `local`."""
        posed = self._chained(doubles(local, "local", (len(self), 4, 4)))
        return np.asarray(posed @ np.linalg.inv(self.rest))

    def reach(
        self,
        places: Mapping[str, ArrayLike],
        start: ArrayLike | None = None,
        *,
        poles: Mapping[str, ArrayLike] | None = None,
    ) -> Doubles:
        """The pose `start`, or rest, changed so that the named joints are at these places.

        A hand or foot bends its own limb, and stretches towards a place that is out of reach. The
        head bends the spine and moves the hips, while the feet stay. `poles` has, for a hand or
        foot, a place towards which its elbow or knee points.
        """
        pose = (
            identities(len(self)) if start is None else doubles(start, "start", (len(self), 4, 4))
        )
        check_affine(pose, "start")
        goals, aims = self._vectors(places, "places"), self._vectors(poles or {}, "poles")
        return self._solver().reach(goals, pose, aims)

    @derived
    def _tree(self) -> JointTree:
        return JointTree(self.joints, self.parents, self.names, self.axes)

    @derived
    def _solver(self) -> Solver:
        return Solver(self._tree(), None if self.floor is None else self.floor[:3].astype(float))

    def _target(self, surface: Surface, up: Doubles | None) -> Target:
        floor = None if self.floor is None else self.floor.astype(np.float64)
        return Target(self._tree(), surface, floor, up)

    def _vectors(self, places: Mapping[str, ArrayLike], argument: str) -> dict[int, Doubles]:
        if not isinstance(places, Mapping):
            raise InputTypeError(f"{argument} must map names of joints to (x, y, z)")
        return {
            self._index(name, argument): doubles(place, f"{argument}[{name!r}]", (3,))
            for name, place in places.items()
        }

    def _chained(self, matrices: Doubles) -> Doubles:
        _core.chain_joints(self.parents, matrices)
        return matrices

    def _index(self, name: object, argument: str) -> int:
        return joint_index(self.names, name, argument)

    def _pairs(self, pairs: Iterable[tuple[int | str, int | str]]) -> list[tuple[int, int]]:
        try:
            return [(self._index(a, "apart"), self._index(b, "apart")) for a, b in pairs]
        except InputError:
            raise
        except (TypeError, ValueError):
            raise InputTypeError("apart must be a list of pairs of joints' names") from None

    def _rows(self, changes: Changes | None, argument: str, unchanged: float) -> Doubles:
        if changes is not None and not isinstance(changes, Mapping):
            return doubles(changes, argument, (len(self), 3))
        rows = np.full((len(self), 3), unchanged, np.float64)
        for joint, values in self._vectors(changes or {}, argument).items():
            rows[joint] = values
        return rows

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<Skeleton: {len(self):,} joint{'' if len(self) == 1 else 's'}>"


def _checked_floor(floor: ArrayLike) -> Floats:
    plane = doubles(floor, "floor", (4,))
    length = np.linalg.norm(plane[:3])
    if length == 0:
        raise InputError("floor starts with the direction that is up, which cannot be (0, 0, 0)")
    # One that was stored keeps its bits.
    return read_only(floats(plane if abs(length - 1) < 1e-6 else plane / length, "floor"))


def _checked_names(names: Iterable[str], count: int) -> tuple[str, ...]:
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else None
    if listed is None or not all(isinstance(name, str) for name in listed):
        raise InputTypeError("names must be a list of strings")
    if len(listed) != count:
        raise InputError(f"there are {len(listed)} names for {count} joints")
    name, uses = Counter(listed).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} joints have the name {name!r}; give each its own")
    return tuple(map(str, listed))
