"""A recording in the space of csrc/kinematics/retarget.h, with what its frames tell of it."""

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Doubles, Floats, Indices, spread_rows
from structsurfel._base.errors import InputError
from structsurfel._base.rotations import normalized, rejected

from . import cycles
from .anatomy import Anatomy, nearest_axis
from .bone_frames import bone_frames, flexion, foot_frame, frame_of
from .contacts import belt_velocity, find_contacts, standing_levels
from .keyframes import core_rotations
from .recording import Recording

_STUDIED_FRAMES = 200
# It starts out facing as it does on average over this many seconds.
_FIRST_SECONDS = 1.5
_UPRIGHT = 0.75
# The sine of the least bend that shows a hinge, and the cosine of the most that a sole is off.
_BENT, _SOLE_ERROR = 0.35, 0.9
# In lengths of a leg: how near its lowest an ankle is when its foot is flat, and the most travel.
_FLAT, _FARTHEST = 0.015, 1e5


class SourceMotion:
    """The tracks of some joints. A cycle is laid out three times, of which `kept` is the middle."""

    def __init__(self, recording: Recording, body: Anatomy, joints: set[int], loop: bool) -> None:
        self._body = body
        feet = [[limb.end, *(body.toes(limb) or [limb.end])[:1]] for limb in body.legs]
        feet = [[*foot, body.tree.chain(foot[0])[-1]] for foot in feet]
        telling = [*body.roles[:12], *body.spine, *np.ravel(feet).tolist()]
        self.joints = sorted({*joints, *telling})
        self.track_of = {joint: track for track, joint in enumerate(self.joints)}
        self._feet = self._tracks(feet)
        sockets = self._tracks([limb.upper for limb in body.legs])

        times, self.rate = recording.times()
        self.turns, self.places = recording.sample(times, self.joints)
        self._rest_up = body.up(recording.up)
        self._frames = bone_frames(body, self._rest_up)
        self._align(recording.up, sockets)

        at_rest = body.tree.places[feet] @ self._rest_up / body.length(body.legs)
        at_rest -= at_rest.min(axis=1, keepdims=True)
        self.levels = standing_levels(self.places[:, self._feet], at_rest)
        tracks = cycles.Tracks(self.turns, self.places)
        cycle = loop and cycles.closed(tracks, sockets, self._tracks(telling), recording.steps)
        self.is_cycle = bool(cycle)
        if cycle:
            self.turns, self.places = cycle
        count, path = len(self.places), self.places[:, sockets].mean(axis=1)
        belt = belt_velocity(self.places[:, self._feet], self.levels, path, self.rate)
        self.places += (np.arange(count)[:, None, None] / self.rate * belt).astype(np.float32)
        self.travel: Doubles = (path[-1] - path[0] + belt * (count - 1) / self.rate) * (1, 0, 1)
        self.kept = slice(count - 1, 2 * count - 1) if self.is_cycle else slice(0, count)
        if self.is_cycle:
            thrice = cycles.tripled(cycles.Tracks(self.turns, self.places), self.travel)
            self.turns, self.places = thrice
        self.path: Floats = self.places[:, sockets].mean(axis=1)
        points = self.places[:, self._feet]
        self.contacts = find_contacts(points, self.levels, self.path, belt, self.rate)
        heights = points[..., 1] - self.levels
        self._lifts: Doubles = heights[:, :, 0]
        slopes = self._lifts - heights[:, :, 1:].min(axis=2).clip(0)
        has_toes = (self._feet[:, 0] != self._feet[:, 1]) & (body.kind == "biped")
        self.rolls = np.where(has_toes, np.abs(slopes), self._lifts.clip(0))
        """(F, feet) the most that a foot's tilt may raise its ankle."""
        self.flexions = [1] * len(body.limbs)
        """-1 for a leg that bends the other way than is usual, as a bird's seems to."""
        self._find_hinges()
        if body.kind == "biped":
            self._find_soles()

    @property
    def frames(self) -> Doubles:
        return np.asarray(self._frames[self.joints])

    def heading(self) -> Doubles:
        """The way that it faces on the whole, or at its start if it turns all round."""
        left = normalized(self._across(self.places[self.kept]) * (1, 0, 1)).mean(axis=0)
        return np.cross(normalized(left), (0, 1, 0)) if left @ left > 0.25 else np.eye(3)[2]

    def _tracks(self, joints: ArrayLike) -> Indices:
        return np.searchsorted(self.joints, joints).astype(np.int32)

    def _across(self, places: Floats) -> Doubles:
        sockets = self._tracks([limb.upper for limb in self._body.limbs])
        return np.asarray((1.0, -1, 1, -1) @ places[:, sockets])

    def _align(self, up: Doubles | None, sockets: Indices) -> None:
        """Stands it up, facing along z above the origin, with legs of length one."""
        some = self.places[spread_rows(len(self.places), _STUDIED_FRAMES)].astype(np.float64)
        with np.errstate(all="ignore"):
            bones = np.diff(some[:, self._tracks(self._body.legs)], axis=2)
            leg = np.median(np.linalg.norm(bones, axis=3).sum(axis=2).mean(axis=1))
            if not np.abs(self.places).max() < _FARTHEST * leg < np.inf:
                raise InputError("the motion's joints go too far for its size, or it has none")
        up = self._world_up() if up is None else up
        across = self._across(self.places[: int(_FIRST_SECONDS * self.rate) + 1]).sum(axis=0)
        if not rejected(across, up).any():
            across = np.roll(up, 1)
        self.alignment = frame_of(across, up).T
        origin = rejected(self.places[0, sockets].mean(axis=0), up).astype(np.float32)
        turned = (self.places - origin).reshape(-1, 3) @ (self.alignment.T / leg).astype(np.float32)
        self.places = turned.reshape(self.places.shape)

    def _world_up(self) -> Doubles:
        """That of its rest pose if it is ever upright so. Some files turn the root instead."""
        rows = spread_rows(len(self.turns), _STUDIED_FRAMES)
        ups = core_rotations(self.turns[rows, self.track_of[self._body.spine[0]]]) @ self._rest_up
        axis = nearest_axis(self._rest_up)
        is_kept = np.quantile(ups @ axis, 0.9) > _UPRIGHT
        return axis if is_kept else nearest_axis(ups.mean(axis=0))

    def _in_bone(self, joint: int, rows: Indices, vectors: Doubles) -> Doubles:
        """Vectors of some frames, turned back as the joint is to its rest."""
        turns = self.alignment @ core_rotations(self.turns[rows, self.track_of[joint]])
        return np.asarray((vectors[..., None, :] @ turns)[:, 0])

    def _find_hinges(self) -> None:
        """A straight limb at rest does not show about which axis it bends, and its motion does."""
        rows = spread_rows(len(self.places), _STUDIED_FRAMES).astype(np.int32)
        for number, limb in enumerate(self._body.limbs):
            bones = normalized(np.diff(self.places[rows][:, self._tracks(limb)], axis=1))
            axes = self._in_bone(
                limb.upper, rows, flexion(number) * np.cross(*bones.swapaxes(0, 1))
            )
            frame, axes = self._frames[limb.upper], axes[np.linalg.norm(axes, axis=1) > _BENT]
            if limb in self._body.legs:
                signs = np.sign(axes @ frame[:, :1])
                self.flexions[number] = -1 if signs.sum() < 0 else 1
                axes *= signs
            if axes.sum(axis=0).any():
                self._frames[limb.upper] = frame_of(axes.sum(axis=0), frame[:, 1])

    def _find_soles(self) -> None:
        """Motion capture's feet are seldom flat at rest, but they are when they bear the body."""
        body = self._body
        for number, limb in enumerate(body.legs):
            is_flat = self.contacts[:, number] & (self._lifts[:, number] < _FLAT)
            rows = np.flatnonzero(is_flat).astype(np.int32)
            rows = rows[spread_rows(len(rows), _STUDIED_FRAMES)]
            for joint in [limb.end, *body.toes(limb)[:1]] if len(rows) else []:
                up = normalized(np.median(self._in_bone(joint, rows, np.eye(3)[1]), axis=0))
                if up @ self._frames[joint, :, 1] > _SOLE_ERROR:
                    frame = foot_frame(body, limb, self._frames[joint, :, 0], up)
                    self._frames[body.tree.branch(joint)] = frame
