"""A skeleton's hierarchy, for walking up and down."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Indices
from structsurfel._base.errors import InputError


class JointTree:
    """The parents must have no cycle. `axes` are each joint's own, as columns."""

    def __init__(
        self,
        places: NDArray[Any],
        parents: Sequence[int] | Indices,
        names: Sequence[str],
        axes: NDArray[Any] | None = None,
    ) -> None:
        self.places: Doubles = np.array(places, np.float64)
        self.parents: list[int] = np.asarray(parents).tolist()
        self.names, self.axes = tuple(names), axes
        self.children: list[list[int]] = [[] for _ in self.parents]
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                self.children[parent].append(joint)
        roots = [joint for joint, parent in enumerate(self.parents) if parent < 0]
        self.order = [joint for root in roots for joint in self.branch(root)]
        """Depth first."""
        above = self.places[np.where(np.less(self.parents, 0), range(len(self)), self.parents)]
        self.offsets: list[float] = np.linalg.norm(self.places - above, axis=1).tolist()
        """How far each joint is from its parent."""
        self.reaches = [0.0] * len(self)
        """The length of the longest way down from each joint."""
        for joint in reversed(self.order):
            if (parent := self.parents[joint]) >= 0:
                self.reaches[parent] = max(self.reaches[parent], self.extent(joint))

    def __len__(self) -> int:
        return len(self.parents)

    def extent(self, joint: int) -> float:
        """The length of the longest way down from its parent through it."""
        return self.offsets[joint] + self.reaches[joint]

    def branch(self, joint: int) -> list[int]:
        """It and all below it, depth first."""
        found, waiting = [], [joint]
        while waiting:
            found.append(waiting.pop())
            waiting += reversed(self.children[found[-1]])
        return found

    def lineage(self, joint: int) -> list[int]:
        """From its root down to it."""
        found = [joint]
        while self.parents[found[-1]] >= 0:
            found.append(self.parents[found[-1]])
        return found[::-1]

    def fork(self, a: int, b: int) -> int:
        """The lowest common ancestor, or -1."""
        above = set(self.lineage(a))
        return next((joint for joint in reversed(self.lineage(b)) if joint in above), -1)

    def path(self, start: int, end: int) -> list[int]:
        """Up to their fork and down again, with both ends."""
        up, down = self.lineage(start), self.lineage(end)
        shared = up.index(self.fork(start, end))
        return up[:shared:-1] + down[shared:]

    def chain(self, joint: int, most: int = 64) -> list[int]:
        """The start of the longest way down from it."""
        found = [joint]
        while self.children[found[-1]] and len(found) < most:
            found.append(max(self.children[found[-1]], key=self.extent))
        return found

    def bone(self, start: int, end: int) -> Doubles:
        return np.asarray(self.places[end] - self.places[start])

    def renumbered(self, joints: Sequence[int]) -> tuple[Indices, Indices]:
        """For some joints in a new order: each old one's new number or -1, and their parents."""
        numbers = np.full(len(self) + 1, -1, np.int32)
        numbers[list(joints)] = range(len(joints))
        return numbers, numbers[[self.parents[joint] for joint in joints]]


def joint_index(names: Sequence[str], name: object, argument: str, noun: str = "joint") -> int:
    if name in names:
        return names.index(name)
    if isinstance(name, int | np.integer) and str(name) in names:
        return names.index(str(name))
    like = difflib.get_close_matches(str(name), names, cutoff=0)
    raise InputError(
        f"{argument} names {name!r}, which is no {noun}; the closest are "
        + ", ".join(map(repr, like))
    )
