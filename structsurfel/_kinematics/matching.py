"""Which joints of a motion each joint of a model follows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from structsurfel._base.errors import InputError, InputTypeError

from .anatomy import Anatomy
from .joint_names import parsed, without_namespace
from .tree import JointTree, joint_index

Choices = dict[int, int]
"""The user's own pairs: a joint of the model, and one of the motion or -1 for none."""


class Drive(NamedTuple):
    """A blend of two joints of the motion."""

    start: int
    end: int
    share: float = 0.0


def checked_choices(joints: object, target: JointTree, source: JointTree) -> Choices:
    if not isinstance(joints, Mapping | None):
        raise InputTypeError("joints must map names of the model's joints to those of the motion's")
    return {
        joint_index(target.names, own, "joints", "joint of the model"): -1
        if other is None
        else joint_index(source.names, other, "joints", "joint of the motion")
        for own, other in (joints or {}).items()
    }


def paired_bodies(
    trees: tuple[JointTree, JointTree],
    found: tuple[Anatomy | None, Anatomy | None],
    choices: Choices,
) -> tuple[Anatomy, Anatomy]:
    """The model's anatomy and the motion's, with the limbs and heads that the user has chosen."""
    before = [body.roles if body else [-1] * 13 for body in found]
    # Where both joints of a pair have a part, the skeleton with no names is the one misread.
    trusted = int(bool(found[0] and found[1] and found[1].is_named and not found[0].is_named))

    def recast(pairs: list[tuple[int, int]]) -> list[Anatomy | None]:
        roles = [list(each) for each in before]
        for pair in pairs:
            for side in [side for side in (trusted, 1 - trusted) if pair[side] in before[side]][:1]:
                roles[1 - side][before[side].index(pair[side])] = pair[1 - side]
        return list(map(Anatomy.of_roles, trees, roles))

    pairs = [pair for pair in choices.items() if pair[1] >= 0]
    chosen = recast(pairs) if pairs else list(found)
    if not all(chosen) and all(found):
        # Any other joint may follow a limb without taking its part, as a tail can follow an arm.
        chosen = recast([pair for pair in pairs if pair[0] in before[0][:12]])
    bodies = []
    for noun, body, now in zip(("model", "motion"), found, chosen, strict=True):
        if now:
            bodies.append(now)
        elif body:
            raise InputError(
                f"with these joints, the {noun}'s limbs are not four chains of their own; pair all "
                "three joints of each limb that changes"
            )
        else:
            raise InputError(
                f"the {noun} has a plain skeleton, in which two pairs of limbs were not found, and "
                "motions are for bipeds and quadrupeds; if it is one, pair the three joints of "
                "each limb with joints=, or with --match on the command line"
            )
    if bodies[0].kind != bodies[1].kind:
        raise InputError(
            f"the motion is a {bodies[1].kind}'s, and the model is a {bodies[0].kind}; use a "
            f"{bodies[0].kind}'s motion, such as the built-in 'walk'"
        )
    return bodies[0], bodies[1]


def match(target: Anatomy, source: Anatomy, choices: Choices) -> dict[int, Drive]:
    """For each joint of the model that follows the motion."""
    drives = _along(target, target.tail, source, source.tail)
    if target.neck and source.neck:
        drives |= _along(
            target, target.spine[-1:] + target.neck, source, source.spine[-1:] + source.neck
        )
    drives |= _along(target, target.spine, source, source.spine)
    pairs = []
    for limb, like in zip(target.limbs, source.limbs, strict=True):
        pairs += [*zip(limb, like, strict=True), (target.girdle(limb), source.girdle(like))]
        if limb in target.legs:
            pairs += zip(target.toes(limb)[:1], source.toes(like)[:1], strict=False)
    drives |= {own: Drive(other, other) for own, other in pairs if min(own, other) >= 0}
    _add_namesakes(drives, target, source.tree)

    body = set(target.tree.branch(target.root))
    for own, other in sorted(choices.items(), key=lambda pair: pair[1]):
        if own not in body or (other < 0 and own == target.root):
            raise InputError(
                f"joints cannot change {target.tree.names[own]!r}: the motion moves the body from "
                f"{target.tree.names[target.root]!r} down"
            )
        if other >= 0:
            drives[own] = Drive(other, other)
        else:
            for joint in target.tree.branch(own):
                drives.pop(joint, None)
    return drives


def _along(target: Anatomy, own: list[int], source: Anatomy, other: list[int]) -> dict[int, Drive]:
    """Two chains of any numbers of joints, by how far along them the middle of each bone is."""
    if not own or not other:
        return {}
    rows = np.interp(_shares(target.tree, own), _shares(source.tree, other), range(len(other)))
    rows[0] = 0
    ends = [*other[1:], other[-1]]
    return {
        joint: Drive(other[int(row)], ends[int(row)], row % 1)
        for joint, row in zip(own, rows.round(3).tolist(), strict=True)
    }


def _shares(tree: JointTree, chain: list[int]) -> list[float]:
    lengths = np.linalg.norm(np.diff(tree.places[chain], axis=0), axis=1)
    lengths = np.append(lengths, lengths[-1:] if len(lengths) else 1)
    lengths += 1e-3 * (lengths.sum() or 1)
    middles = np.cumsum(lengths) - lengths / 2
    return list((middles - middles[0]) / (np.ptp(middles) or 1))


def _add_namesakes(drives: dict[int, Drive], target: Anatomy, source: JointTree) -> None:
    """Fingers, ears and the like, where both have the same name below the same part."""
    tree = target.tree
    named = {without_namespace(name): joint for joint, name in enumerate(source.names)}
    # Twist bones must stay in line, or they would change the bend.
    inside = {joint for limb in target.limbs for joint in tree.path(limb.upper, limb.end)}
    for joint in tree.branch(target.root):
        other = named.get(without_namespace(tree.names[joint]))
        if joint in drives or joint in inside or other is None or not parsed(tree.names[joint]).key:
            continue
        above = next(drives[each] for each in reversed(tree.lineage(joint)) if each in drives)
        if above.start in source.lineage(other):
            drives[joint] = Drive(other, other)
