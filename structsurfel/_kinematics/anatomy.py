"""A skeleton read as a body: which joints are its limbs, spine, head and tail."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.locks import cached_property
from structsurfel._base.rotations import normalized, rejected

from .joint_names import parsed
from .limb_search import Limb, Pair, find_pairs, limbs_of, says, side_of
from .tree import JointTree

Kind = Literal["biped", "quadruped"]

# A quadruped's legs leave its trunk at less than 130 degrees, and its front ones are long too.
# If they hang along the trunk, only their length tells it from a biped that sits.
_UPRIGHT, _SHORTEST_FRONT_LEG, _LONGEST_ARM = -0.65, 0.55, 0.8
# The cosines within which a stated up is believed, and within which an axis is taken for up.
_PLAUSIBLE, _ON_AXIS = np.cos(np.radians(30)), np.cos(np.radians(8))


@dataclass(frozen=True, eq=False)
class Anatomy:
    tree: JointTree
    limbs: tuple[Limb, ...]
    """The left and the right leg, then the left and the right arm, or front leg."""
    head: int
    """-1 if there is none."""

    @property
    def roles(self) -> list[int]:
        return [*(joint for limb in self.limbs for joint in limb), self.head]

    @classmethod
    def of_roles(cls, tree: JointTree, roles: list[int]) -> Anatomy | None:
        """None unless they are four limbs of one body."""
        limbs = tuple(Limb(*roles[start : start + 3]) for start in range(0, 12, 3))
        if min(roles[:12]) < 0 or len(set(roles)) < len(roles):
            return None
        for limb in limbs:
            above = [joint for joint in tree.lineage(limb.end) if joint in roles]
            if above != list(limb) or not all(tree.bone(*limb[k : k + 2]).any() for k in (0, 1)):
                return None
        if any(tree.fork(roles[0], joint) < 0 for joint in roles if joint >= 0):
            return None
        body = cls(tree, limbs, roles[12])
        return body if np.cross(body.across, body.trunk).any() else None

    @cached_property
    def kind(self) -> Kind:
        legs, arms = self.limbs[:2], self.limbs[2:]
        is_upright = normalized(self.trunk) @ _direction(self.tree, legs) < _UPRIGHT
        do_arms_hang = normalized(self.trunk) @ _direction(self.tree, arms) < _UPRIGHT
        shortest = _LONGEST_ARM if do_arms_hang else _SHORTEST_FRONT_LEG
        has_front_legs = self.length(arms) > shortest * self.length(legs)
        return "quadruped" if has_front_legs and not is_upright else "biped"

    @property
    def legs(self) -> tuple[Limb, ...]:
        """The limbs that it stands on."""
        return self.limbs[:2] if self.kind == "biped" else self.limbs

    @property
    def is_named(self) -> bool:
        return bool(side_of(self.tree, list(self.limbs[0])))

    @cached_property
    def spine(self) -> list[int]:
        """From the joint where the legs meet to the one where the arms do."""
        uppers = [limb.upper for limb in self.limbs]
        return self.tree.path(self.tree.fork(*uppers[:2]), self.tree.fork(*uppers[2:]))

    @cached_property
    def root(self) -> int:
        """The highest joint of the spine, which carries the whole body."""
        return self.tree.fork(self.spine[0], self.spine[-1])

    @property
    def waist(self) -> int:
        """The first joint towards the chest that does not move the legs, or -1."""
        return next(iter(self.spine[self.spine.index(self.root) + 1 :]), -1)

    @cached_property
    def neck(self) -> list[int]:
        """Up to and with the head."""
        lineage = self.tree.lineage(self.head) if self.head >= 0 else []
        on_spine = [place for place, joint in enumerate(lineage) if joint in self.spine]
        return lineage[on_spine[-1] + 1 :] if on_spine else []

    @cached_property
    def tail(self) -> list[int]:
        tree = self.tree
        chains = [tree.chain(joint) for joint in self._offshoots({self.spine[0], self.root})]
        named = [chain for chain in chains if says(tree, chain[:2], "tail")]
        behind = [
            chain
            for chain in chains
            if self.kind == "quadruped" and not side_of(tree, chain)
            if normalized(tree.bone(self.spine[0], chain[-1])) @ normalized(self.trunk) < -0.3
        ]
        return max(named or behind, key=lambda chain: tree.extent(chain[0]), default=[])

    def girdle(self, limb: Limb) -> int:
        """Its collarbone, shoulder blade or half of the pelvis, or -1."""
        parent = self.tree.parents[limb.upper]
        return -1 if parent in self.spine else parent

    def toes(self, limb: Limb) -> list[int]:
        """The joints from its end to its tip."""
        return [joint for joint in self.tree.chain(limb.end)[1:] if self.tree.offsets[joint]]

    def length(self, limbs: tuple[Limb, ...]) -> float:
        """Of the two long bones, on average."""
        bones = np.diff(self.tree.places[np.array(limbs)], axis=1)
        return float(np.linalg.norm(bones, axis=2).sum(axis=1).mean())

    @cached_property
    def sockets(self) -> Doubles:
        """(4, 3) where the limbs start."""
        return np.asarray(self.tree.places[[limb.upper for limb in self.limbs]])

    @property
    def trunk(self) -> Doubles:
        """From between the hips to between the shoulders."""
        return np.asarray((-0.5, -0.5, 0.5, 0.5) @ self.sockets)

    @property
    def across(self) -> Doubles:
        """From right to left."""
        return np.asarray((1, -1, 1, -1) @ self.sockets)

    def up(self, stated: Doubles | None = None) -> Doubles:
        """The stated direction if it could stand so, and otherwise what its shape suggests."""
        soles = self.tree.places[[[limb.end, *self.toes(limb)][-1] for limb in self.limbs]]
        if self.kind == "biped":
            ankles = self.tree.places[[limb.end for limb in self.legs]]
            own = self.sockets[2:].mean(axis=0) - ankles.mean(axis=0)
        else:
            ahead = normalized((-1, -1, 1, 1) @ soles)
            own = rejected((self.sockets - soles).sum(axis=0), ahead)
        own = normalized(own)
        if stated is not None and stated @ own > _PLAUSIBLE:
            return stated
        return nearest_axis(own) if np.abs(own).max() > _ON_AXIS else own

    def _offshoots(self, joints: set[int]) -> list[int]:
        """Their children that lead to no limb and no head."""
        taken = {each for joint in self.roles if joint >= 0 for each in self.tree.lineage(joint)}
        children = (child for joint in sorted(joints) for child in self.tree.children[joint])
        return [child for child in children if child not in taken]


def nearest_axis(vector: Doubles) -> Doubles:
    axis = np.abs(vector).argmax()
    return np.asarray(np.copysign(1, vector[axis]) * np.eye(3)[axis])


def find_anatomy(tree: JointTree, centers: Doubles | None = None) -> Anatomy | None:
    """None for a plain skeleton. `centers` has the middle of what each joint moves, if known."""
    if (pairs := find_pairs(tree)) is None:
        return None
    legs, arms = sorted(pairs, key=lambda pair: _likeness_to_arms(tree, pair))
    body = _with_limbs(tree, legs, arms, None)
    if body and body.kind == "quadruped":
        body = _with_limbs(tree, legs, arms, -body.up())
    if body is None:
        return None
    # The legs' sides are put in step with the arms', and then both with the way that it faces.
    a, b, c, d = body.limbs
    if tree.bone(b.upper, a.upper) @ tree.bone(d.upper, c.upper) < 0:
        a, b = b, a
    body = replace(body, limbs=(a, b, c, d))
    if _evidence_for_sides(body, centers) < 0:
        body = replace(body, limbs=(b, a, d, c))
    return Anatomy.of_roles(tree, replace(body, head=_find_head(body)).roles)


def _with_limbs(tree: JointTree, legs: Pair, arms: Pair, down: Doubles | None) -> Anatomy | None:
    limbs = (*limbs_of(tree, legs, down), *limbs_of(tree, arms, down))
    return Anatomy(tree, limbs, -1) if len({limb.upper for limb in limbs}) == 4 else None


def _direction(tree: JointTree, limbs: tuple[Limb, ...]) -> Doubles:
    return normalized(np.sum([tree.bone(limb.upper, limb.end) for limb in limbs], axis=0))


def _likeness_to_arms(tree: JointTree, pair: Pair) -> tuple[int, int, float]:
    """Skeletons are rooted at the hips, and legs are the longer pair."""
    chain = pair.chains[0]
    by_name = says(tree, chain, "arm") - says(tree, chain, "leg")
    return by_name, len(tree.lineage(pair.fork)), -pair.length


def _evidence_for_sides(body: Anatomy, centers: Doubles | None) -> float:
    """Positive if the first limbs are the left ones. Toes and knees point ahead, elbows back."""
    tree, up = body.tree, body.up()
    ahead = normalized(np.cross(body.across, up))
    if body.kind == "quadruped":
        return float(ahead @ body.trunk)
    evidence = 0.0
    for number, limb in enumerate(body.limbs):
        upper, lower = (normalized(tree.bone(*limb[k : k + 2])) for k in (0, 1))
        evidence += float((lower - upper) @ ahead) * (-1 if number < 2 else 0.5)
        evidence += side_of(tree, list(limb)) * (-0.5 if number % 2 else 0.5)
    for limb in body.legs:
        if toes := body.toes(limb):
            evidence += 2 * float(normalized(tree.bone(limb.end, toes[-1])) @ ahead)
        elif centers is not None:
            evidence += 0.8 * float(normalized(centers[limb.end] - tree.places[limb.end]) @ ahead)
    # With nothing else to go by, it faces +z, as in glTF.
    return float(evidence + 0.01 * ahead[2])


def _find_head(body: Anatomy) -> int:
    tree = body.tree
    starts = body._offshoots(set(body.spine[len(body.spine) // 2 :]))
    for joint in (joint for start in starts for joint in tree.branch(start)):
        if "head" in parsed(tree.names[joint]).meanings:
            return joint
    onwards, shoulders = normalized(body.trunk) + body.up(), body.sockets[2:].mean(axis=0)

    def rise(chain: list[int]) -> float:
        return float((tree.places[chain[-1]] - shoulders) @ onwards)

    neck = max(map(tree.chain, starts), key=rise, default=None)
    if neck is None or rise(neck) <= 0:
        return -1
    # Eyes, ears and a jaw grow from a head. Without them, the last of three joints marks its top.
    forks = [joint for joint in neck if len(tree.children[joint]) > 1]
    return forks[0] if forks else neck[-2 if len(neck) > 2 else -1]
