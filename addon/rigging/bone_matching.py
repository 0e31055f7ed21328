# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds a new auto-rig's joints among the bones of the last, so that keys stay with their limbs."""

import re
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from structsurfel._host import Doubles

from ..base import bones
from ..base.matrices import doubles
from .auto_paint import ORIGIN

_NUMBERED = re.compile(r"(bone|tail)\.\d+")
_SAME_BONE = 0.5
"""How far the ends of two bones may lie apart on average, as a share of the longer one."""


class Name(NamedTuple):
    title: str
    """What its block was first called, by which that keeps its colour and its control."""
    bone: str
    renames: str = ""
    """A numbered bone that has turned out to be this part of the body."""
    keeps_roll: bool = True
    """Keys turn a bone about its own axes, which only parts of the body get by one rule."""


class _Earlier(NamedTuple):
    bone: str
    ends: Doubles


def names(
    source: Object, armature: Object, found: Sequence[str], ends: Doubles, *, has_same_body: bool
) -> list[Name]:
    """`ends` is (J, 2, 3), in the armature's space.

    A part of the body is known by its name. A number means nothing, so there the place decides.
    """
    earlier = _earlier(source, armature)
    # A plain skeleton's root is a body's hips.
    found = ["hips" if name == "root" and "hips" in earlier else name for name in found]
    parts = {name for name in found if not _NUMBERED.fullmatch(name)}
    is_unmatched = [name not in parts or name not in earlier for name in found]
    matches = _matches(ends, is_unmatched, {k: v for k, v in earlier.items() if k not in parts})
    for row, name in enumerate(found) if has_same_body else ():
        # The artist may have moved it far.
        if name in earlier and name not in parts and name not in matches.values():
            matches.setdefault(row, name)
    taken = {*earlier, *(each.bone for each in earlier.values()), *armature.data.bones.keys()}
    result = []
    for row, name in enumerate(found):
        title = "root" if name == "hips" and "root" in earlier else matches.get(row)
        if name in parts:
            is_plain = title == "root" or _NUMBERED.fullmatch(title or "")
            bone = earlier[name].bone if name in earlier else name
            renames = title if title and is_plain and earlier[title].bone == title else ""
            result.append(Name(name, bone, renames, keeps_roll=False))
        elif title:
            result.append(Name(title, earlier[title].bone))
        else:
            numbered = (f"{name.partition('.')[0]}.{number:03}" for number in count(1))
            taken.add(fresh := next(each for each in numbered if each not in taken))
            result.append(Name(fresh, fresh))
    return result


def _earlier(source: Object, armature: Object) -> dict[str, _Earlier]:
    """The last auto-rig's bones by title, including removed ones, whose keys are still there."""
    state, present = source.structsurfel_paint, armature.data.bones
    found: dict[str, _Earlier] = {}
    for blocks in (state.blocks, state.former_blocks):
        for block in (each for each in blocks if each.origin.startswith(ORIGIN)):
            is_listed = blocks == state.blocks
            bone = bones.find(block, armature) if is_listed else present.get(block.bone_name)
            name = bone.name if bone else block.bone_name
            if name and all(each.bone != name for each in found.values()):
                ends = doubles(bones.place_of(bone) if bone else block.bone_place).reshape(2, 3)
                found[block.origin.removeprefix(ORIGIN)] = _Earlier(name, ends)
    linked = {each.bone for each in found.values()}
    for bone in (each for each in present if bones.MADE_BY in each and each.name not in linked):
        ends = doubles(bones.place_of(bone)).reshape(2, 3)
        found.setdefault(bone.name, _Earlier(bone.name, ends))
    return found


def _matches(
    ends: Doubles, is_unmatched: list[bool], earlier: dict[str, _Earlier]
) -> dict[int, str]:
    """Matches new bones to earlier ones greedily by distance. Returns a title for each match."""
    titles, theirs = list(earlier), doubles([each.ends for each in earlier.values()])
    theirs = theirs.reshape(-1, 2, 3)
    ours_long, theirs_long = (np.linalg.norm(e[:, 1] - e[:, 0], axis=1) for e in (ends, theirs))
    apart = np.linalg.norm(ends[:, None] - theirs, axis=3).mean(axis=2)
    apart /= np.maximum(ours_long[:, None], theirs_long).clip(1e-30)
    matches: dict[int, str] = {}
    pairs = np.argwhere(apart < _SAME_BONE).tolist()
    for row, column in sorted(pairs, key=lambda pair: apart[tuple(pair)]):
        if is_unmatched[row] and row not in matches and titles[column] not in matches.values():
            matches[row] = titles[column]
    return matches
