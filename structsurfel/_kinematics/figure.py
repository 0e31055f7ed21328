"""A model as the target of a motion: its floor, its soles and the bulk of its trunk."""

from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Doubles, Indices
from structsurfel._base.rotations import matrix_from_arc, normalized, rejected

from .anatomy import Anatomy
from .bone_frames import bone_frames, foot_frame, frame_of
from .limb_search import Limb

# SS_SOLE_POINTS in csrc/kinematics/retarget.h is twice the first.
_HULL_POINTS, _DIRECTIONS = 48, 400
_ENOUGH_POINTS = 30
# One point in so many of a foot may be a stray.
_STRAYS = 800
# A foot that rests this nearly as well on the floor as on its sole is taken to stand flat.
_RESTING = 1.12
_PITCHES, _ROLLS = np.radians(np.arange(-60, 61, 2)), np.radians(np.arange(-20, 21, 4))
# The tilts at which a floor is looked for, and by what factor more points must touch it.
_TILTS, _PLAINLY = np.radians(np.arange(-12, 12.1, 1)), 1.3
_LEVEL = np.cos(np.radians(1.5))
_ELONGATED = 1.4
# In lengths of a leg: a foot in the air, a point on the floor, and feet that are all on it.
_LIFTED, _TOUCHING, _EVEN = 0.03, 0.025, 0.006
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
        if floor is None:
            feet_joints = map(body.tree.branch, (limb.end for limb in body.legs))
            self.up = self._resting_up([surface.of(joints).points for joints in feet_joints])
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
        return np.asarray(np.array(heights) / self.leg)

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

    def _resting_up(self, each: list[Doubles]) -> Doubles:
        """The normal of the plane that its feet rest on, where they plainly do so at a tilt."""
        if min(map(len, each)) < _ENOUGH_POINTS:
            return self.up
        lows = [_depths(foot, self.up[None]) for foot in each]
        if np.abs(self.up).max() > _LEVEL and np.ptp(lows) < _EVEN * self.leg:
            return self.up
        feet = _thinned(np.vstack(each))
        ups = _tilted(frame_of(self.body.across, self.up), _TILTS, _TILTS)
        both = np.array([self.up, ups[_depths(feet, ups).argmin()]])
        heights = (feet @ both.T + _depths(feet, both)) / (_TOUCHING * self.leg)
        touching = (1 - heights).clip(0, 1).sum(axis=0)
        is_tilted = touching[1] > _PLAINLY * touching[0] and both[0] @ both[1] < _LEVEL
        return np.asarray(both[int(is_tilted)])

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
        points, halfway = _thinned(points), frame_of(shin[:, 0], shin[:, 1] + self.up)
        ups = np.vstack([self.up, _tilted(halfway, _PITCHES, _ROLLS)])
        depths = _depths(points, ups)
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


def _thinned(points: Doubles) -> Doubles:
    """Enough to show a shape, about their mean."""
    return np.asarray(points[:: len(points) // 1000 + 1] - points.mean(axis=0))


def _tilted(frame: Doubles, pitches: Doubles, rolls: Doubles) -> Doubles:
    """A grid of directions round the frame's up."""
    pitch, roll = (grid.ravel() for grid in np.meshgrid(pitches, rolls))
    own = np.sin(roll), np.cos(roll) * np.cos(pitch), np.cos(roll) * np.sin(pitch)
    return np.asarray(np.transpose(own) @ frame.T)


def _depths(points: Doubles, ups: Doubles) -> Doubles:
    """How far the points reach below the origin, with each direction as up."""
    return np.asarray(-np.einsum("ij,ij->i", points[_farthest(points, -ups)], ups))


def _farthest(points: Doubles, directions: Doubles) -> Indices:
    """The row of the point that lies farthest along each direction, but for strays."""
    reaches = directions @ points.T
    for _ in range(len(points) // _STRAYS):
        reaches[np.arange(len(reaches)), reaches.argmax(axis=1)] = -np.inf
    return np.asarray(reaches.argmax(axis=1), np.int32)


def _hull(foot: Surface, ankle: int, frame: Doubles) -> Surface:
    """Of the toes and of the rest apart, since toes that bend lay bare the ball of the foot."""
    rows = []
    for is_part in (foot.joints == ankle, foot.joints != ankle):
        own = np.flatnonzero(is_part if is_part.any() else ~is_part)
        rows += own[_outline(foot.points[own] @ frame)].tolist()
    return Surface(foot.points[rows], foot.joints[rows])


def _outline(points: Doubles) -> list[int]:
    """Rows of points that reach nearly as far as all do. Each mends the worst shortfall so far."""
    # A Fibonacci spiral from straight down, which is denser below, where the floor mostly is.
    steps = np.arange(_DIRECTIONS)
    polar, around = np.pi * (steps / _DIRECTIONS) ** 0.8, steps * np.pi * (3 - 5**0.5)
    aside = np.sin(polar)
    directions = np.stack([aside * np.sin(around), -np.cos(polar), aside * np.cos(around)], axis=1)
    farthest = _farthest(points, directions)
    reaches = points[farthest] @ directions.T
    chosen, shortfalls = [0], np.full(_DIRECTIONS, np.inf)
    while len(chosen) < _HULL_POINTS:
        shortfalls = np.minimum(shortfalls, reaches.diagonal() - reaches[chosen[-1]])
        chosen.append(int((shortfalls * (2 - directions[:, 1])).argmax()))
    return [int(row) for row in farthest[chosen]]
