"""Biovision hierarchy (BVH): a tree of joints, and a row of channels for each frame."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from structsurfel._base.arrays import Doubles, fitting_float32
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.rotations import quaternion_from_turns
from structsurfel._kinematics.keyframes import evenly_keyed
from structsurfel._model.motion import Motion
from structsurfel._model.skeleton import MOST_JOINTS, Skeleton

from .gltf.nodes import distinct
from .reading import as_text, file_size, warn
from .scans.text_lines import check_plain
from .scans.text_numbers import number_in, plain_rows

_MOST_BYTES = 1 << 30
_FRAME_TIMES = 1e-4, 100
_MOTION = re.compile(r"(?im)^[ \t]*MOTION\s+Frames\s*:?\s*(\S+)\s+Frame\s*Time\s*:?[ \t]*(\S+)")
# A name runs to the end of its line or to a brace, so that it can have spaces.
_TOKEN = re.compile(r"(?i)(ROOT|JOINT|End[ \t]*Site)(?![^\s{])([^\n{]*)|[{}]|[^\s{}]+")
_CHANNEL = re.compile(r"(?i)([xyz])(position|rotation|scale)")
# A first frame is a pose for calibration if the step from it is this many degrees on average, and
# this many times any of the next few.
_JUMP, _SUDDEN, _NEXT_FEW = 2.0, 8, 6


@dataclass
class _Joint:
    name: str
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0] * 3)
    columns: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """For "position" and "rotation": each channel's axis and column, in the file's order."""


def read_bvh(file: BinaryIO, path: Path) -> Motion:
    if file_size(file) > _MOST_BYTES:
        raise LimitError(f"it is past the limit of {_MOST_BYTES:,} bytes; cut it up")
    text = as_text(file.read())
    check_plain(text[:200])
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if (found := _MOTION.search(text)) is None:
        is_bvh = re.search(r"(?i)\b(HIERARCHY|ROOT)\b", text[:10_000])
        raise InputError(
            "it has no MOTION with Frames and Frame Time; it is cut short, or only a skeleton"
            if is_bvh
            else "it does not start with HIERARCHY, as a BVH file does"
        )
    joints, width = _read_hierarchy(text[: found.start()])
    frame_time = _number(found[2], "Frame Time")
    if not _FRAME_TIMES[0] <= frame_time <= _FRAME_TIMES[1]:
        raise InputError(f"its Frame Time is {found[2]:.40}, and should be seconds, such as 0.0333")
    stated, first_line = _number(found[1], "Frames"), text.count("\n", 0, found.end()) + 1
    values = _read_frames(text[found.end() :], width, stated, first_line, "," in found[2])
    if values.shape[1] != stated:
        count = values.shape[1]
        cause = "it is cut short" if count < stated else "its count is wrong"
        warn(path, f"{cause}: it says {found[1]:.40} frames and has {count:,}, which are all read")
    return _motion(path.stem, joints, values, 1 / frame_time)


def _number(word: str, what: str) -> float:
    value = number_in(word, "," in word)
    if value is None or not math.isfinite(value):
        raise InputError(f"{what} is {word!r:.40}, which is no number")
    return value


def _read_hierarchy(text: str) -> tuple[list[_Joint], int]:
    """The joints, each after its parent, and the number of channels. An End Site is a joint."""
    joints: list[_Joint] = []
    inside, width, tokens = [-1], 0, _TOKEN.finditer(text)

    def word() -> str:
        token = next(tokens, None)
        return token[0] if token else ""

    for token in tokens:
        keyword = token[0].upper()
        if token[1]:
            is_end = token[1].upper().startswith("END") and inside[-1] >= 0
            name = f"{joints[inside[-1]].name}_end" if is_end else token[2].strip().strip('"')
            if word() != "{":
                raise InputError(f"the joint {name!r:.80} has no {{ after it")
            if len(joints) == MOST_JOINTS:
                raise LimitError(f"it has more joints than the limit of {MOST_JOINTS:,}")
            name = name.encode(errors="replace").decode() or f"joint_{len(joints)}"
            joints.append(_Joint(name, inside[-1]))
            inside.append(len(joints) - 1)
        elif inside[-1] < 0:
            if keyword in ("}", "OFFSET", "CHANNELS"):
                raise InputError(f"its braces do not match: {token[0]} is outside every joint")
        elif keyword == "}":
            inside.pop()
        elif keyword == "OFFSET":
            joint = joints[inside[-1]]
            joint.offset = [_number(word(), f"an OFFSET of {joint.name!r:.80}") for _ in range(3)]
        elif keyword == "CHANNELS":
            joint = joints[inside[-1]]
            for _ in range(int(_number(word(), f"the count of CHANNELS of {joint.name!r:.80}"))):
                if not (channel := _CHANNEL.fullmatch(name := word())):
                    raise InputError(f"{joint.name!r:.80} has the unknown channel {name!r:.40}")
                axis = "xyz".index(channel[1].lower())
                joint.columns.setdefault(channel[2].lower(), []).append((axis, width))
                width += 1
        else:
            raise InputError(
                f"{joints[inside[-1]].name!r:.80} has the unknown word {token[0]!r:.40}"
            )
    if inside[-1] >= 0:
        raise InputError(f"its braces do not match: {joints[inside[-1]].name!r:.80} is not closed")
    if not any(joint.columns.keys() - {"scale"} for joint in joints):
        raise InputError("it has no joints with channels")
    return joints, width


def _read_frames(
    text: str, width: int, stated: float, first_line: int, decimal_comma: bool
) -> Doubles:
    """(channels, frames). A last frame that is cut short is left out."""
    text = text.rstrip("\0\x1a \t\n")
    whole, _, last = text.rpartition("\n")
    is_cut = len(last.split()) < width or number_in(last.split()[-1], decimal_comma) is None
    values = plain_rows(whole if is_cut else text, [True] * width, None, decimal_comma)
    if values is None and len(words := text.split()) == stated * width:
        # Some programs wrap long rows.
        column = plain_rows("\n".join(words), [True], None, decimal_comma)
        values = None if column is None else column.reshape(-1, width).T
    if values is None or not fitting_float32(values).all():
        raise _bad_line(text, width, first_line, decimal_comma)
    if not values.shape[1]:
        raise InputError("it has no frames, or is cut short in its first")
    return values


def _bad_line(text: str, width: int, first_line: int, decimal_comma: bool) -> InputError:
    for number, line in enumerate(text.split("\n"), first_line):
        words = line.split()
        for word in words:
            if (value := number_in(word, decimal_comma)) is None or not abs(value) < 1e38:
                return InputError(f"line {number:,} has {word!r:.40}, which is no finite number")
        if words and len(words) != width:
            return InputError(
                f"line {number:,} has {len(words):,} numbers, and there are {width:,} channels"
            )
    return InputError("its frames are not plain numbers between spaces")


def _motion(name: str, joints: list[_Joint], values: Doubles, fps: float) -> Motion:
    angles = [column for joint in joints for _, column in joint.columns.get("rotation", ())]
    if _starts_with_calibration(values[angles, : _NEXT_FEW + 2]):
        values[:, 0] = values[:, 1]
    rest, turns, offsets = np.array([joint.offset for joint in joints]), {}, {}
    for row, joint in enumerate(joints):
        if channels := joint.columns.get("rotation"):
            axes, columns = map(list, zip(*channels, strict=True))
            turns[row] = np.roll(quaternion_from_turns(axes, np.radians(values[columns])), -1, 1)
        if channels := joint.columns.get("position"):
            axes, columns = map(list, zip(*channels, strict=True))
            # They take the offset's place, but some programs fill those below the root with zeros.
            if joint.parent < 0 or values[columns].any() or not turns:
                offsets[row] = np.tile(rest[row], (values.shape[1], 1))
                offsets[row][:, axes] = values[columns].T
                if joint.parent >= 0 and not rest[row].any() and joints[joint.parent].parent >= 0:
                    rest[row] = offsets[row][0]
        if joint.parent >= 0:
            rest[row] += rest[joint.parent]
    parents = np.array([joint.parent for joint in joints], np.int32)
    skeleton = Skeleton(rest, parents, distinct(joint.name for joint in joints))
    keys = evenly_keyed(name, fps, parents, rest, turns, offsets)
    return Motion._of(skeleton, keys, 0, fps, None)


def _starts_with_calibration(degrees: Doubles) -> bool:
    """Whether the first frame is a T-pose or the like, from which the motion jumps."""
    if degrees.shape[1] < 3 or not len(degrees):
        return False
    steps = np.abs((np.diff(degrees) + 180) % 360 - 180).mean(axis=0)
    return bool(steps[0] > max(_JUMP, _SUDDEN * steps[1:].max()))
