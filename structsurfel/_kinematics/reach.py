"""Inverse kinematics: which joints turn to bring one to a place, and in which order."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError
from structsurfel._base.rotations import identities, normalized

from .anatomy import Anatomy, find_anatomy
from .bone_frames import bone_frames, hinge_of
from .keyframes import core_rotations
from .packing import packed
from .tree import JointTree

# Where a left elbow tends to point, in the chest's frame: out, down and back. It goes all the way
# there when the hand moves by this many lengths of its arm.
_ELBOW, _FAR = np.array([0.45, -1, -0.6]), 0.8
# In sizes of the skeleton. What lies beyond is as far out of reach as this.
_FARTHEST = 1e6


class _Goal(NamedTuple):
    """As `ss_goal` in csrc/kinematics/ik.h."""

    joint: int
    place: Doubles
    first: int
    lower: int = -1
    carrier: int = -1
    keeps_level: bool = False
    hinge: Doubles = np.zeros(3)
    pole: Doubles = np.zeros(3)
    pole_share: float = 0.0


class Solver:
    def __init__(self, tree: JointTree, up: Doubles | None = None) -> None:
        self.tree, self.body = tree, find_anatomy(tree)
        if self.body:
            self.frames = bone_frames(self.body, self.body.up(up))
        self._rows, self._parents = tree.renumbered(tree.order)

    def reach(
        self, places: Mapping[int, Doubles], start: Doubles, poles: Mapping[int, Doubles]
    ) -> Doubles:
        """(J, 4, 4) from rest to posed, as `start` is."""
        tree = self.tree
        now = np.einsum("jab,jb->ja", start[:, :3, :3], tree.places) + start[:, :3, 3]
        goals = self._goals(places, poles, start, now)
        if not goals:
            return start
        # The core works in floats, so it gets the skeleton at the origin with a size of one.
        center, size = now.mean(axis=0), np.ptp(now, axis=0).max() or 1.0

        def scaled(points: Doubles) -> Doubles:
            return np.asarray((points - center) / size).clip(-_FARTHEST, _FARTHEST)

        records = packed(
            [
                (*self._rows[[it.joint, it.first, it.lower, it.carrier]], it.keeps_level)
                for it in goals
            ],
            [(*scaled(it.place), *it.hinge, *scaled(it.pole), it.pole_share) for it in goals],
        )
        before = scaled(now[tree.order]).astype(np.float32)
        after, turns = before.copy(), np.tile(np.array([0, 0, 0, 1], np.float32), (len(tree), 1))
        _core.meet_goals(self._parents, records, turns, after)
        rows, changes = self._rows[:-1], identities(len(tree))
        changes[:, :3, :3] = rotations = core_rotations(turns[rows])
        moves = (after.astype(np.float64) - before)[rows] * size
        changes[:, :3, 3] = now - np.einsum("jab,jb->ja", rotations, now) + moves
        return np.asarray(changes @ start)

    def _goals(
        self,
        places: Mapping[int, Doubles],
        poles: Mapping[int, Doubles],
        start: Doubles,
        now: Doubles,
    ) -> list[_Goal]:
        """The trunk's come first, since it carries the limbs."""
        body, tree, by_limb = self.body, self.tree, dict[int, int]()
        limbs = body.limbs if body else ()
        owners = {joint: k for k, limb in enumerate(limbs) for joint in tree.branch(limb.end)}
        if stray := [joint for joint in poles if joint not in owners or joint not in places]:
            raise InputError(
                f"poles names {tree.names[stray[0]]!r}, which is no hand or foot that has a place"
            )
        goals = []
        for joint in sorted(places, key=lambda joint: self._rows[joint]):
            if joint not in owners:
                goals.append(self._chain_goal(joint, places))
            elif by_limb.setdefault(owners[joint], joint) != joint:
                both = " and ".join(repr(tree.names[it]) for it in (by_limb[owners[joint]], joint))
                raise InputError(f"{both} are on one hand or foot; give a place for one of them")
        moves_trunk = body and any(goal.first in body.spine or goal.carrier >= 0 for goal in goals)
        for number, limb in enumerate(limbs):
            assert body is not None
            joint = by_limb.get(number, limb.end)
            is_free = not any(each in places for each in limb)
            if number in by_limb or (moves_trunk and is_free and limb in body.legs):
                place = places.get(joint, now[joint]) + now[limb.end] - now[joint]
                goal = self._limb_goal(body, number, place, start, now)
                goal = goal._replace(keeps_level=goal.keeps_level or joint != limb.end)
                goals.append(
                    goal._replace(pole=poles[joint], pole_share=1) if joint in poles else goal
                )
        return goals

    def _chain_goal(self, joint: int, places: Mapping[int, Doubles]) -> _Goal:
        body, lineage = self.body, self.tree.lineage(joint)
        if len(lineage) == 1 or (body and joint in self.tree.lineage(body.root)):
            return _Goal(joint, places[joint], joint, carrier=joint)
        placed = [row for row, each in enumerate(lineage[:-1]) if each in places]
        if body and body.neck and joint in body.neck:
            first = body.waist if body.kind == "biped" and body.waist >= 0 else body.neck[0]
            first = lineage[max([lineage.index(first), *placed])]
            return _Goal(joint, places[joint], first, carrier=-1 if placed else body.root)
        # Anything else bends from where it branches off, so that nothing beside it moves.
        forks = [row + 1 for row, it in enumerate(lineage[:-1]) if len(self.tree.children[it]) > 1]
        first = lineage[min(max([0, *forks, *placed]), len(lineage) - 2)]
        return _Goal(joint, places[joint], first)

    def _limb_goal(
        self, body: Anatomy, number: int, place: Doubles, start: Doubles, now: Doubles
    ) -> _Goal:
        limb = body.limbs[number]
        hinge = normalized(start[limb.upper, :3, :3] @ hinge_of(body, self.frames, number))
        goal = _Goal(limb.end, place, limb.upper, limb.lower, hinge=hinge)
        if limb in body.legs:
            return goal._replace(keeps_level=True)
        chest, length = (
            body.spine[-1],
            np.linalg.norm(np.diff(now[list(limb)], axis=0), axis=1).sum(),
        )
        way = start[chest, :3, :3] @ self.frames[chest] @ (_ELBOW * ((-1) ** number, 1, 1))
        share = min(float(np.linalg.norm(place - now[limb.end]) / (_FAR * length or 1)), 1)
        return goal._replace(pole=now[limb.upper] + 10 * length * normalized(way), pole_share=share)
