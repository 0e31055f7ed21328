"""Fits a recording to a model, as keys for the model's own joints."""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Doubles, Indices
from structsurfel._base.errors import InputError
from structsurfel._base.rotations import homogeneous

from .anatomy import Anatomy, find_anatomy
from .bone_frames import hinge_of
from .built_in import built_in
from .figure import Figure, Surface
from .keyframes import Keyframes, core_quaternions, evenly_keyed
from .matching import Drive, checked_choices, match, paired_bodies
from .packing import packed
from .recording import Recording
from .source_motion import SourceMotion
from .tree import JointTree

# A camera follows the hips as averaged over about this many seconds, if they roam so many legs.
_STEADYING, _ROAMING = 0.5, 0.75


@dataclass(frozen=True, eq=False)
class Target:
    """A model, as far as a motion needs it."""

    tree: JointTree
    surface: Surface
    floor: Doubles | None = None
    up: Doubles | None = None

    def anatomy(self) -> Anatomy | None:
        return find_anatomy(self.tree, self.surface.centers(self.tree.places))


@dataclass(frozen=True, eq=False)
class Retargeted:
    """Vectors are in the model's space."""

    keys: Keyframes
    rows: Indices
    """For each joint of the model, the one of `keys` that moves it, or -1."""
    names: dict[str, str]
    """The motion's joint that each of the model's follows."""
    is_cycle: bool
    track: Doubles
    """(N, 3) how far it has steadily come over the floor, at even times from start to end."""
    up: Doubles
    heading: Doubles

    def progress(self, seconds: float) -> Doubles:
        times = np.linspace(0, self.keys._durations[0], len(self.track))
        return np.array([np.interp(seconds, times, column) for column in self.track.T])


def retarget(target: Target, motion: Recording | str, joints: object, loop: bool) -> Retargeted:
    """`motion` may name a built-in one. `joints` are the user's own pairs of names."""
    own = target.anatomy()
    if isinstance(motion, str):
        motion = built_in(motion, own.kind if own else "biped")
    recording, other = motion.with_anatomy()
    choices = checked_choices(joints, target.tree, recording.tree)
    own, other = paired_bodies((target.tree, recording.tree), (own, other), choices)
    drives = match(own, other, choices)
    if not all(joint in drives for limb in own.legs for joint in limb):
        raise InputError("joints cannot leave out a leg, since the model stands on it")
    followed = {joint for drive in drives.values() for joint in drive[:2]}
    source = SourceMotion(recording, other, followed, loop)
    figure = Figure(own, target.surface, target.floor, target.up)

    tree, from_stage = target.tree, figure.from_stage
    needed = {each for joint in drives for each in tree.lineage(joint)}
    moved = [joint for joint in tree.branch(own.root) if joint in needed]
    rows, parents = tree.renumbered(moved)
    for joint in tree.branch(own.root):
        rows[joint] = rows[joint if joint in needed else tree.parents[joint]]
    staged = _staged_target(figure, moved, rows, parents, drives, source)
    turns = np.empty((len(moved), len(source.path), 4), np.float32)
    places = np.empty((len(source.path), 3), np.float32)
    request = SimpleNamespace(target=staged, source=_staged_source(source, figure))
    _core.retarget(request, turns, places)
    if not (np.isfinite(places).all() and np.isfinite(turns).all()):
        raise InputError("the motion cannot be fitted: one of the two skeletons has no extent")

    name, rest = recording.keys._names[recording.number], staged.rest.astype(np.float64)
    kept = dict(enumerate(turns[:, source.kept]))
    keys = evenly_keyed(name, source.rate, parents, rest, kept, {0: places[source.kept]})
    bases = np.concatenate([from_stage[None, :3], keys._bases[1:]])
    unbind = np.ascontiguousarray((homogeneous(keys._unbind) @ np.linalg.inv(from_stage))[:, :3])
    return Retargeted(
        replace(keys, _bases=bases, _unbind=unbind),
        rows[:-1],
        {
            tree.names[joint]: recording.tree.names[drive.end if drive.share > 0.5 else drive.start]
            for joint, drive in sorted(drives.items())
        },
        source.is_cycle,
        _steady_track(source) @ from_stage[:3, :3].T,
        figure.up,
        from_stage[:3, :3] @ source.heading() / figure.leg,
    )


def _staged_target(
    figure: Figure,
    moved: list[int],
    rows: Indices,
    parents: Indices,
    drives: dict[int, Drive],
    source: SourceMotion,
) -> Any:
    """The fields of `ss_target`."""
    body, from_stage = figure.body, figure.from_stage
    turn = from_stage[:3, :3] / figure.leg

    def staged(points: Doubles) -> Doubles:
        return np.asarray((points - from_stage[:3, 3]) @ turn / figure.leg)

    limbs = [number for number, limb in enumerate(body.limbs) if drives.keys() >= set(limb)]
    blends = [drives.get(joint, Drive(-1, -1)) for joint in moved]
    soles, trunk = Surface(*map(np.concatenate, zip(*figure.soles, strict=True))), figure.trunk()
    is_biped, neck = body.kind == "biped", [*body.neck, -1][0]
    toes = [[*body.toes(limb), -1][0] for limb in body.legs]
    return SimpleNamespace(
        parents=parents,
        rest=staged(body.tree.places[moved]).astype(np.float32),
        frames=core_quaternions(turn.T @ figure.frames[moved]),
        drives=packed(
            [[source.track_of.get(joint, -1) for joint in each[:2]] for each in blends],
            [each.share for each in blends],
        ),
        waist=-1 if is_biped else int(rows[body.waist]),
        steady=int(rows[body.waist if is_biped else neck if neck in drives else -1]),
        limbs=rows[np.array(body.limbs)[limbs]],
        hinges=np.array(
            [source.flexions[k] * hinge_of(body, figure.frames, k) @ turn for k in limbs],
            np.float32,
        ),
        toes=rows[[toe if is_biped and toe in drives else -1 for toe in toes]],
        soles=packed(rows[soles.joints], staged(soles.points)),
        trunk=packed(
            [rows[each.joint] for each in trunk],
            [[staged(each.center), *each.axes @ from_stage[:3, :3]] for each in trunk],
        ),
    )


def _staged_source(source: SourceMotion, figure: Figure) -> Any:
    """The fields of `ss_source_motion`."""
    ankles = figure.ankle_heights
    return SimpleNamespace(
        fps=source.rate,
        alignment=core_quaternions(source.alignment),
        frames=core_quaternions(source.frames),
        turns=source.turns,
        places=source.places,
        path=(source.path + (0, (ankles - source.levels[:, 0]).mean(), 0)).astype(np.float32),
        ankle_heights=np.ascontiguousarray(ankles + source.rolls, np.float32),
        contacts=np.ascontiguousarray(source.contacts),
    )


def _steady_track(source: SourceMotion) -> Doubles:
    if source.is_cycle:
        return np.array([np.zeros(3), source.travel])
    path = source.path * np.array([1.0, 0, 1])
    if np.ptp(path, axis=0).max() < _ROAMING:
        return np.zeros((1, 3))
    reach = int(3 * _STEADYING * source.rate) + 1
    kernel = np.exp(-0.5 * np.linspace(-3, 3, 2 * reach + 1) ** 2)
    padded = np.pad(path, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return np.transpose([np.convolve(row, kernel / kernel.sum(), "valid") for row in padded.T])
