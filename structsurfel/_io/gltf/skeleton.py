"""One skeleton for all that moves in a glTF file: its skins' joints, and its animated nodes.

Skins rest in their bind pose, since only from there is a weighted sum of matrices exact.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Indices
from structsurfel._base.errors import LimitError
from structsurfel._io.reading import warn
from structsurfel._kinematics.keyframes import INTERPOLATIONS, PROPERTIES, STILL
from structsurfel._model.clips import Clips
from structsurfel._model.skeleton import MOST_JOINTS, Skeleton
from structsurfel._sources.skin import Skin

from .clips import Animation, packed, read_animations
from .file import Gltf
from .nodes import Nodes, distinct, name_of, pose_matrices
from .parts import Part
from .skins import FileSkin, is_flat, read_skins

_MOST_WEIGHTS = 400_000_000
_SAME_BIND = 1e-4
# A node that starts this much smaller than a clip makes it is hidden, not small.
_HIDDEN = 0.01


class _Joint(NamedTuple):
    name: str
    parent: int
    rest: Doubles
    """(4, 4) its frame in the scene."""
    base: Doubles
    """(4, 4) the fixed nodes between it and its parent."""
    pose: Any


class SceneSkeleton:
    """The nodes in `joints` are joints even if nothing depends on them."""

    def __init__(
        self, gltf: Gltf, nodes: Nodes, parts: list[Part], joints: Iterable[int] = ()
    ) -> None:
        self._gltf, self._nodes, self._parts = gltf, nodes, parts
        self._skins = read_skins(gltf, nodes, parts)
        self._skin_of = {part: skin for skin in self._skins for part in skin.influences}
        bones = {node for skin in self._skins for node in skin.joints}.union(joints)
        holders = {part.node for part in parts if part not in self._skin_of}
        self.animations = read_animations(gltf, nodes, nodes.with_ancestors(bones | holders))
        self._animations = [each for each in self.animations if each.channels]
        animated = {channel.node for each in self._animations for channel in each.channels}
        if len(bones | animated) >= MOST_JOINTS and animated - bones:
            warn(gltf.path, f"its clips are left out: they move more than {MOST_JOINTS:,} nodes")
            self._animations, animated = [], set()
        for node in animated:
            nodes.loosen(node)

        self._bound: dict[int, Doubles] = {}
        self._placements = {skin: self._bind(skin) for skin in self._skins}
        self._joints: list[_Joint] = []
        self._joint_of: dict[int, int] = {-1: -1}
        """The nearest joint at or above each node."""
        self._rest = {-1: np.eye(4)}
        self._add_nodes(bones | animated)

    def placement(self, part: Part) -> Doubles:
        """From a part's own space to the scene at rest."""
        skin = self._skin_of.get(part)
        return self._rest[part.node] if skin is None else self._placements[skin]

    def skin(self, origin: Doubles, counts: list[int]) -> Skin | None:
        """None where nothing can move. `counts` has each part's vertices, in all its copies."""
        if not self._joints:
            return None
        bones, weights = self._weights(counts)
        skeleton, clips = self.rig(origin)
        return Skin(skeleton, bones, weights, clips=clips)

    @property
    def is_animated(self) -> bool:
        return bool(self._animations)

    def rig(self, origin: Doubles) -> tuple[Skeleton, Clips]:
        names, parents, *matrices, poses = zip(*self._joints, strict=True)
        above, (rest, bases) = np.array(parents, np.int32), map(np.array, matrices)
        rest[:, :3, 3] -= origin
        bases[above < 0, :3, 3] -= origin
        skeleton = Skeleton(rest[:, :3, 3], above, distinct(names), rest[:, :3, :3])
        joints = above, bases[:, :3], np.array(poses, np.float64), np.linalg.inv(rest)[:, :3]
        return skeleton, packed(self._gltf, self._animations, self._joint_of, *joints)

    def _bind(self, skin: FileSkin) -> Doubles:
        """Gives its joints their frames, unless an earlier skin has. Returns its placement."""
        slots = [slot for slot in np.argsort(-skin.loads, kind="stable") if not skin.is_flat[slot]]
        shared = next((slot for slot in slots if skin.joints[slot] in self._bound), None)
        if shared is None:
            placement = skin.placement(self._nodes)
        else:
            placement = self._bound[skin.joints[shared]] @ skin.inverse_binds[shared]
        frames = placement @ np.linalg.inv(skin.inverse_binds[slots])
        for slot, frame in zip(slots, frames, strict=True):
            self._bound.setdefault(skin.joints[slot], frame)
        return placement

    def _add_nodes(self, moving: set[int]) -> None:
        nodes, between = self._nodes, {-1: np.eye(4)}
        local = nodes.fixed @ pose_matrices(_unhidden(self._gltf, nodes, self._animations))
        for node in nodes.order:
            parent = nodes.parents[node]
            rest = self._bound.get(node, self._rest[parent] @ local[node])
            if node in moving:
                if is_flat(rest):
                    rest[:3, :3] = np.eye(3)
                name = name_of(nodes.entries[node], f"node_{node}")
                base = between[parent] @ nodes.fixed[node]
                joint = _Joint(name, self._joint_of[parent], rest, base, nodes.poses[node])
                self._joint_of[node], between[node] = self._add(joint), np.eye(4)
            else:
                self._joint_of[node] = self._joint_of[parent]
                between[node] = between[parent] @ nodes.local[node]
            self._rest[node] = rest

    def _add(self, joint: _Joint) -> int:
        if len(self._joints) == MOST_JOINTS:
            raise LimitError(f"it has more joints than the limit of {MOST_JOINTS:,}")
        self._joints.append(joint)
        return len(self._joints) - 1

    def _joints_of(self, skin: FileSkin) -> Indices:
        """A joint that this skin binds in another pose than the first did gets a twin below it."""
        joints = np.array([self._joint_of[node] for node in skin.joints], np.int32)
        placement = self._placements[skin]
        points = skin.samples()[0]
        low, high = points.min(axis=0), points.max(axis=0)
        corners = np.where(
            np.array([(0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1), (0,) * 4]), high, low
        )
        placed = placement @ corners
        allowed = _SAME_BIND * np.ptp(placed, axis=1).max()
        for slot in np.flatnonzero(skin.loads):
            first, inverse_bind = self._joints[joints[slot]], skin.inverse_binds[slot]
            if np.abs(first.rest @ inverse_bind @ corners - placed).max() > allowed:
                rest = placement @ np.linalg.inv(inverse_bind)
                joints[slot] = self._add(_Joint(first.name, joints[slot], rest, np.eye(4), STILL))
        return joints

    def _weights(self, counts: list[int]) -> tuple[Indices, NDArray[Any]]:
        joints_of = {skin: self._joints_of(skin) for skin in self._skins}
        widths = (skin.influences[part].slots.shape[1] for part, skin in self._skin_of.items())
        shape = sum(counts), max(widths, default=1)
        if shape[0] * shape[1] > _MOST_WEIGHTS:
            raise LimitError(f"its skin is past the limit of {_MOST_WEIGHTS:,} weights")
        bones, weights, end = np.zeros(shape, np.int32), np.zeros(shape, np.float32), 0
        for part, count in zip(self._parts, counts, strict=True):
            rows = slice(end, end := end + count)
            if (skin := self._skin_of.get(part)) is None:
                bones[rows, 0], weights[rows, 0] = self._joint_of[part.node], 1
            else:
                each = skin.influences[part]
                place = rows, slice(each.slots.shape[1])
                bones[place], weights[place] = joints_of[skin][each.slots], each.weights
        if (is_still := bones < 0).any():
            bones[is_still] = self._add(_Joint("scene", -1, np.eye(4), np.eye(4), STILL))
        return bones, weights


def _unhidden(gltf: Gltf, nodes: Nodes, animations: list[Animation]) -> Doubles:
    """The nodes' poses. One that starts hidden gets its clip's scale, so that it can be sampled."""

    @cache
    def largest(accessor: int, interpolation: str) -> NDArray[Any]:
        keys = gltf.array(accessor, "scale", 3)
        keys = keys[1::3] if interpolation == "CUBICSPLINE" else keys
        return np.asarray(keys[np.abs(keys).min(axis=1).argmax()])

    poses = nodes.poses.copy()
    for channel in (channel for animation in animations for channel in animation.channels):
        if PROPERTIES[channel.property] == "scale":
            scale = largest(channel.values, INTERPOLATIONS[channel.interpolation])
            if np.abs(poses[channel.node, 7:]).min() < _HIDDEN * np.abs(scale).min():
                poses[channel.node, 7:] = scale
    return poses
