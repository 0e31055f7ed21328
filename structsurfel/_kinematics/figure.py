"""A model as the target of a motion: its floor, its soles and the bulk of its trunk."""

from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles, Indices
from structsurfel._base.rotations import matrix_from_arc, normalized, rejected

from .anatomy import Anatomy
from .bone_frames import bone_frames, foot_frame, frame_of
from .limb_search import Limb

# Degrees from straight down, and how many directions go round there.
# SS_SOLE_POINTS in csrc/kinematics/retarget.h is twice their sum.
_SOLE_RINGS = (0, 1), (6, 8), (20, 10), (42, 10), (72, 8), (110, 8), (150, 3)
_ENOUGH_POINTS = 30
# One point in so many of a foot may be a stray.
_STRAYS = 400
# A foot that rests this nearly as well on the floor as on its sole is taken to stand flat.
_RESTING = 1.12
_PITCHES, _ROLLS = np.radians(np.arange(-60, 61, 2)), np.radians(np.arange(-20, 21, 4))
_ELONGATED = 1.4
# In lengths of a leg.
_LIFTED = 0.03
# The trunk's ellipsoids are longer than its blocks, so that they leave no waist between them.
_OVERLAP = 1.7


class Surface(NamedTuple):
    """Some points of a model at rest."""

    points: Doubles
    joints: Indices
    """The one that moves each point most."""

    def of(self, joints: list[int]) -> "Surface":
        rows = np.isin(self.joints, joints)
        return Surface(self.points[rows], self.joints[rows])

    def centers(self, pivots: Doubles) -> Doubles:
        """For each joint. One with no points has its pivot."""
        counts = np.bincount(self.joints, minlength=len(pivots))[:, None]
        sums = [np.bincount(self.joints, column, len(pivots)) for column in self.points.T]
        return np.where(counts > 0, np.transpose(sums) / counts.clip(1), pivots)


class Ellipsoid(NamedTuple):
    joint: int
    center: Doubles
    axes: Doubles
    """As rows, each divided by its radius."""


class Figure:
    """All is in the model's own space. `floor` is a plane, and `up` only a hint."""

    def __init__(
        self, body: Anatomy, surface: Surface, floor: Doubles | None, up: Doubles | None
    ) -> None:
        self.body, self._surface, self.leg = body, surface, body.length(body.legs)
        self.up = body.up(up) if floor is None else normalized(floor[:3])
        self.frames = bone_frames(body, self.up)
        feet = [self._foot(limb) for limb in body.legs]
        heights = [_farthest(foot.points, -self.up[None])[0] for foot in feet]
        lows = [foot.points[row] @ self.up for foot, row in zip(feet, heights, strict=True)]
        self.height = float(min(lows) if floor is None else floor[3])
        """Of the floor, along `up`."""
        self.soles = []
        """Points of each foot's hull."""
        for number, (limb, foot) in enumerate(zip(body.legs, feet, strict=True)):
            frame = self.frames[limb.end]
            if body.kind == "biped" and len(foot.points) >= _ENOUGH_POINTS:
                frame = self._fitted_foot(limb, foot.points)
            elif lows[number] - lows[number ^ 1] > _LIFTED * self.leg:
                frame = self._like_twin(number, feet)
            self.frames[body.tree.branch(limb.end)] = frame
            self.soles.append(_hull(foot, limb.end, frame))

    @property
    def from_stage(self) -> Doubles:
        """(4, 4) from the space of csrc/kinematics/retarget.h, which starts under the figure."""
        middle, matrix = self.body.sockets[: len(self.body.legs)].mean(axis=0), np.eye(4)
        matrix[:3, :3] = self.leg * frame_of(self.body.across, self.up)
        matrix[:3, 3] = middle + (self.height - middle @ self.up) * self.up
        return matrix

    @property
    def ankle_heights(self) -> Doubles:
        """Of each foot when it stands flat, in lengths of a leg."""
        places = self.body.tree.places
        heights = [
            ((places[limb.end] - sole.points) @ self.frames[limb.end, :, 1]).max()
            for limb, sole in zip(self.body.legs, self.soles, strict=True)
        ]
        return np.array(heights) / self.leg

    def trunk(self) -> list[Ellipsoid]:
        """Where the middle of a biped's forearm should not go."""
        body, found = self.body, []
        if body.kind != "biped":
            return []
        thickness = min(map(self._thickness, body.limbs[2:]))
        for joint in body.spine:
            points, frame = self._surface.of([joint]).points, self.frames[joint]
            if len(points) >= _ENOUGH_POINTS:
                low, high = np.quantile(points @ frame, (0.01, 0.99), axis=0)
                radii = (high - low) / 2 * (1, _OVERLAP, 1) + thickness + 1e-3 * self.leg
                found.append(Ellipsoid(joint, frame @ (low + high) / 2, (frame / radii).T))
        return found

    def _thickness(self, arm: Limb) -> float:
        tree, points = self.body.tree, self._surface.of([arm.lower]).points
        aside = rejected(points - tree.places[arm.lower], normalized(tree.bone(arm.lower, arm.end)))
        return float(np.median(np.linalg.norm(aside, axis=1))) if len(points) else 0.0

    def _foot(self, limb: Limb) -> Surface:
        """With no surface, its joints, and a heel that is level with the lowest."""
        tree = self.body.tree
        joints = tree.branch(limb.end)
        points, owners = self._surface.of(joints)
        if len(points) >= _ENOUGH_POINTS:
            distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
            is_near = distances <= 2 * np.quantile(distances, 0.9)
            return Surface(points[is_near], owners[is_near])
        points, up = np.vstack([points, tree.places[joints]]), self.frames[limb.end, :, 1]
        heel = tree.places[limb.end] + ((points - tree.places[limb.end]) @ up).min() * up
        return Surface(np.vstack([points, heel]), np.array([*owners, *joints, limb.end], np.int32))

    def _fitted_foot(self, limb: Limb, points: Doubles) -> Doubles:
        """A sole is the side on which a foot lies lowest, and it points along its length."""
        shin = self.frames[limb.lower]
        points = points[:: len(points) // 1000 + 1] - points.mean(axis=0)
        pitch, roll = (grid.ravel() for grid in np.meshgrid(_PITCHES, _ROLLS))
        tilts = np.stack([np.sin(roll), np.cos(roll) * np.cos(pitch), np.cos(roll) * np.sin(pitch)])
        ups = np.vstack([self.up, tilts.T @ frame_of(shin[:, 0], shin[:, 1] + self.up).T])
        depths = -np.einsum("ij,ij->i", points[_farthest(points, -ups)], ups)
        depths[0] /= _RESTING
        up = ups[depths.argmin()]
        variances, axes = np.linalg.eigh(np.cov(rejected(points, up).T))
        if variances[2] < _ELONGATED**2 * variances[1] or abs(axes[:, 2] @ shin[:, 0]) > 0.8:
            return np.asarray(self.frames[limb.end])
        left = np.cross(up, axes[:, 2])
        return foot_frame(self.body, limb, np.copysign(1, left @ shin[:, 0]) * left, up)

    def _like_twin(self, number: int, feet: list[Surface]) -> Doubles:
        """A lifted paw is pitched by as much as it points otherwise than its twin."""
        ends = [self.body.legs[each].end for each in (number ^ 1, number)]
        left = self.frames[ends[1], :, 0]
        twin, own = (
            rejected(feet[each].points.mean(axis=0) - self.body.tree.places[end], left)
            for each, end in zip((number ^ 1, number), ends, strict=True)
        )
        return frame_of(left, matrix_from_arc(twin, own) @ self.frames[ends[0], :, 1])


def _farthest(points: Doubles, directions: Doubles) -> Indices:
    """The row of the point that lies farthest along each direction, but for strays."""
    rank = len(points) // _STRAYS
    rows: Indices = np.argpartition(directions @ -points.T, rank, axis=1)[:, rank].astype(np.int32)
    return rows


def _hull(foot: Surface, ankle: int, frame: Doubles) -> Surface:
    """Of the toes and of the rest apart, since toes that bend lay bare the ball of the foot."""
    directions, chosen = _sole_directions() @ frame.T, []
    for is_part in (foot.joints == ankle, foot.joints != ankle):
        rows = np.flatnonzero(is_part if is_part.any() else ~is_part)
        chosen.append(rows[_farthest(foot.points[rows], directions)])
    return Surface(*(each[np.concatenate(chosen)] for each in foot))


def _sole_directions() -> Doubles:
    polar, around = np.array(
        [(np.radians(tilt), 2 * np.pi * k / n) for tilt, n in _SOLE_RINGS for k in range(n)]
    ).T
    aside = np.sin(polar)
    return np.stack([aside * np.sin(around), -np.cos(polar), aside * np.cos(around)], axis=1)
