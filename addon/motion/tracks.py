# SPDX-License-Identifier: GPL-3.0-or-later
"""Properties and objects' places at any frame, read without changing the scene's frame.

Keys and plain parents are worked out here. What only Blender can work out, such as a constraint,
comes from a recording. Tracks hold Blender's data, so none outlives the call that made it.
"""

import functools
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import ID, Object
from mathutils import Euler, Matrix, Quaternion

from structsurfel._host import Doubles

from ..base.matrices import doubles, inverse
from . import fcurves

WORLD = "matrix_world"
_ROTATIONS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
_TRANSFORM_PATHS = ("location", "rotation_", "scale", "delta_")
_CACHED_FRAMES = 64


@dataclass(frozen=True)
class Track:
    at: Callable[[float], Doubles]
    key: Hashable
    """Two tracks with one key have the same values."""
    is_still: bool = False
    is_fallback: bool = False
    """Whether it replaces motion that must be recorded to be followed."""


@dataclass(frozen=True)
class IndirectInput:
    """A property that must be recorded, since more than keys moves it, such as a constraint."""

    owner: Object
    path: str
    cause: str
    recording: Track | None


def still(value: Any, is_fallback: bool = False) -> Track:
    values = doubles(value)
    return Track(lambda _: values, values.tobytes(), True, is_fallback)


def combined(formula: Callable[..., Any], *tracks: Track) -> Track:
    """`formula` of the tracks' values. It must depend on nothing else."""
    is_fallback = any(track.is_fallback for track in tracks)

    def at(frame: float) -> Any:
        return formula(*(track.at(frame) for track in tracks))

    if all(track.is_still for track in tracks):
        return still(at(0), is_fallback)
    key = tuple(track.key for track in tracks)
    return Track(functools.lru_cache(_CACHED_FRAMES)(at), key, False, is_fallback)


def indirect_cause(thing: Object) -> str | None:
    """What, beyond its keys and a plain parent, moves the object."""
    if any(constraint.enabled for constraint in thing.constraints):
        return "a constraint"
    if thing.rigid_body and thing.rigid_body.type == "ACTIVE":
        return "a rigid body"
    if thing.parent and thing.parent_type in ("BONE", "VERTEX", "VERTEX_3"):
        return "a parent bone" if thing.parent_type == "BONE" else "a parent vertex"
    if thing.parent and thing.parent.type == "CURVE" and thing.parent.data.use_path:
        return "a path"
    causes = fcurves.beyond_keys(thing)
    return next((cause for path, cause in causes if path.startswith(_TRANSFORM_PATHS)), None)


class Timeline:
    """Makes tracks, and lists in `indirect_inputs` the properties that must be recorded."""

    def __init__(self, recordings: Iterable[Any] = ()) -> None:
        self.indirect_inputs: list[IndirectInput] = []
        self._recordings = {
            (each.id_data if each.is_own else each.owner, each.path): each for each in recordings
        }
        self._worlds: dict[Object, Track] = {}
        self._curves: dict[ID, list[Any]] = {}

    def value(self, owner: ID, path: str, default: Any, *aliases: str) -> Track:
        """A number or a vector, as an array. `default` stands in while it cannot be followed."""
        paths = (path, *aliases)
        cause = next((why for found, why in fcurves.beyond_keys(owner) if found in paths), None)
        if cause is None:
            return self._keyed(owner, *paths)
        return self._recorded(owner, path, cause) or still(np.atleast_1d(default), is_fallback=True)

    def world(self, thing: Object) -> Track:
        if thing not in self._worlds:
            self._worlds[thing] = self._world(thing)
        return self._worlds[thing]

    def relative(self, thing: Object, space: Object) -> Track:
        """The object's matrix in another's space; for a descendant, whatever that other does."""
        steps, link = [], thing
        while link and link != space and not indirect_cause(link):
            steps.append(self.local(link))
            link = link.parent
        if link == space:
            return combined(lambda *each: functools.reduce(np.matmul, each[::-1]), *steps)
        return combined(lambda to, own: inverse(to) @ own, self.world(space), self.world(thing))

    def local(self, thing: Object) -> Track:
        """The object's matrix in its parent's space, from its keys alone."""
        offset = doubles(thing.matrix_parent_inverse) if thing.parent else np.eye(4)
        if thing.animation_data is None:
            return still(offset @ doubles(thing.matrix_basis))
        mode = thing.rotation_mode
        rotation = _ROTATIONS.get(mode, "rotation_euler")
        paths = ["location", "delta_location", "scale", "delta_scale", rotation]
        paths += [] if mode == "AXIS_ANGLE" else [f"delta_{rotation}"]
        unknown = {path for path, _ in fcurves.beyond_keys(thing)}
        parts = [
            still(thing.bl_rna.properties[path].default_array)
            if path in unknown
            else self._keyed(thing, path)
            for path in paths
        ]
        track = combined(functools.partial(_compose, mode), still(offset), *parts)
        return Track(track.at, (mode, track.key), track.is_still)

    def _world(self, thing: Object) -> Track:
        cause = indirect_cause(thing)
        if cause and (recording := self._recorded(thing, WORLD, cause)):
            return recording
        own = self.local(thing)
        if thing.parent:
            own = combined(np.matmul, self.world(thing.parent), own)
        return Track(own.at, own.key, own.is_still, own.is_fallback or cause is not None)

    def _keyed(self, owner: ID, *paths: str) -> Track:
        if owner not in self._curves:
            self._curves[owner] = [(curve.data_path, curve) for curve in fcurves.keyed(owner)]
        values = np.atleast_1d(doubles(owner.path_resolve(paths[0])))
        live = {
            curve.array_index: curve
            for path, curve in self._curves[owner]
            if path in paths and curve.array_index < len(values) and fcurves.is_live(curve)
        }
        if not live:
            return still(values)
        # What a keyed property holds now depends on the last frame that was shown.
        values[list(live)] = 0

        def at(frame: float) -> Doubles:
            now = values.copy()
            for index, curve in live.items():
                now[index] = curve.evaluate(frame)
            return now

        keys = [(index, fcurves.fingerprint(curve)) for index, curve in live.items()]
        return Track(at, (values.tobytes(), *keys))

    def _recorded(self, owner: Object, path: str, cause: str) -> Track | None:
        track = None
        if recording := self._recordings.get((owner, path)):
            data, first = recording["values"], recording.frame_start
            rows = np.frombuffer(data, "<f4").reshape((-1, 4, 4) if path == WORLD else (-1, 1))
            track = Track(functools.partial(_interpolated, rows, first), (first, data))
        self.indirect_inputs.append(IndirectInput(owner, path, cause, track))
        return track


def _interpolated(rows: Any, first: int, frame: float) -> Doubles:
    row, share = divmod(min(max(frame - first, 0), len(rows) - 1), 1)
    before, after = doubles(rows[int(row)]), rows[min(int(row) + 1, len(rows) - 1)]
    return np.asarray(before + share * (after - before))


def _compose(mode: str, offset: Doubles, *parts: Doubles) -> Doubles:
    location, delta_location, scale, delta_scale, *rotations = parts
    turn = Matrix.Identity(3)
    for values in rotations:
        if mode == "AXIS_ANGLE":
            turn = Quaternion(values[1:], values[0]).to_matrix()
        elif mode == "QUATERNION":
            turn = Quaternion(values).normalized().to_matrix() @ turn
        else:
            turn = Euler(values, mode).to_matrix() @ turn
    matrix = np.eye(4)
    matrix[:3, :3] = doubles(turn) * (scale * delta_scale)
    matrix[:3, 3] = location + delta_location
    return offset @ matrix
