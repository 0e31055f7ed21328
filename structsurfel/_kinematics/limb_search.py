"""Finds two pairs of limbs in a skeleton, and the joints along them.

Twins are known by the lengths of their bones, which no pose changes. Names only weigh in.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.rotations import normalized

from .joint_names import parsed
from .tree import JointTree

_MOST_CHILDREN, _MOST_CANDIDATES, _LONGEST_LIMB = 12, 24, 10
_MOST_UNLIKE = 0.4
# Of the longer pair. Anything shorter is a pair of ears or fingers.
_SHORTEST_PAIR = 0.2
# Factors of a score: for a usual name, and for passing over a joint that is not named as a twist.
_NAMED, _SKIPPED = 2.0, 0.6


class Limb(NamedTuple):
    """A shoulder, an elbow and a wrist, or a hip, a knee and an ankle."""

    upper: int
    lower: int
    end: int


class Pair(NamedTuple):
    fork: int
    chains: tuple[list[int], list[int]]
    length: float
    score: float


def says(tree: JointTree, joints: list[int], meaning: str) -> bool:
    return any(meaning in parsed(tree.names[joint]).meanings for joint in joints)


def side_of(tree: JointTree, joints: list[int]) -> int:
    return int(np.sign(sum(parsed(tree.names[joint]).side for joint in joints)))


def find_pairs(tree: JointTree) -> tuple[Pair, Pair] | None:
    """The best two, of which neither grows out of the other."""
    candidates: list[Pair] = []
    for fork, children in enumerate(tree.children):
        if len(children) > 1:
            longest = sorted(children, key=tree.extent, reverse=True)[:_MOST_CHILDREN]
            chains = [tree.chain(child, _LONGEST_LIMB) for child in longest]
            twins = combinations([chain for chain in chains if len(chain) >= 3], 2)
            candidates += filter(None, (_as_pair(tree, fork, *each) for each in twins))
    candidates = sorted(candidates, key=lambda pair: -pair.score)[:_MOST_CANDIDATES]
    apart = [pairs for pairs in combinations(candidates, 2) if _are_apart(tree, *pairs)]
    return max(apart, key=lambda pairs: pairs[0].score * pairs[1].score, default=None)


def _as_pair(tree: JointTree, fork: int, a: list[int], b: list[int]) -> Pair | None:
    lengths = [(tree.offsets[i], tree.offsets[j]) for i, j in zip(a[1:], b[1:], strict=False)]
    length = sum(map(min, lengths))
    if sum(min(each) > 0 for each in lengths) < 2:
        return None
    unlikeness = 1 - length / sum(map(max, lengths))
    score = length * math.exp(-6 * unlikeness)
    is_named = says(tree, a, "arm") or says(tree, a, "leg")
    if is_named and side_of(tree, a[:3]) * side_of(tree, b[:3]) < 0:
        score *= _NAMED**3
    elif unlikeness > _MOST_UNLIKE:
        return None
    if says(tree, a[:1] + b[:1], "other"):
        score /= _NAMED**4
    return Pair(fork, (a, b), length, score)


def _are_apart(tree: JointTree, one: Pair, other: Pair) -> bool:
    starts = [chain[0] for pair in (one, other) for chain in pair.chains]
    above = {*tree.lineage(one.fork), *tree.lineage(other.fork)}
    return (
        len(set(starts)) == 4
        and above.isdisjoint(starts)
        and tree.fork(one.fork, other.fork) >= 0
        and min(one.length, other.length) > _SHORTEST_PAIR * max(one.length, other.length)
    )


def limbs_of(tree: JointTree, pair: Pair, down: Doubles | None) -> tuple[Limb, Limb]:
    """The two long bones of each twin, past any collarbone and short of the hand or foot.

    `down` is given for a quadruped, whose shoulder blades and pelvis can be as long as those.
    """
    count = min(map(len, pair.chains))
    chains = np.array([chain[:count] for chain in pair.chains])
    places = tree.places[chains]
    spans = np.linalg.norm(places[:, :, None] - places[:, None], axis=3).mean(axis=0).tolist()
    widths = np.linalg.norm(places[0] - places[1], axis=1).tolist()
    bones = [spans[k][k + 1] for k in range(count - 1)] + [0.0]
    meanings = [parsed(tree.names[joint]).meanings for joint in chains[0]]
    named = [
        next((k for k, own in enumerate(meanings) if part in own and "twist" not in own), None)
        for part in Limb._fields
    ]

    def score(choice: tuple[int, ...]) -> float:
        i, j, k = choice
        upper, lower = spans[i][j], spans[j][k]
        if not upper * lower:
            return 0
        value = math.sqrt(upper * lower)
        for skipped in (*range(i + 1, j), *range(j + 1, k)):
            value *= 1 if "twist" in meanings[skipped] else _SKIPPED
        value *= _NAMED ** sum(a == b for a, b in zip(choice, named, strict=True))
        value /= 1 + 2 * max(sum(bones[k:]) / (upper + lower) - 0.5, 0)
        if down is not None:
            steepness = normalized((places[:, j] - places[:, i]).sum(axis=0)) @ down
            return value * float(np.interp(steepness, (0.5, 0.75), (0.5, 1)))
        # Collarbones start close together.
        return value * min(max(widths[i] / (0.5 * upper), 0.5), 1)

    best = list(max(combinations(range(count), 3), key=score))
    return Limb(*chains[0, best].tolist()), Limb(*chains[1, best].tolist())
