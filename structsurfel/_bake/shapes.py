"""Gives a model its mesh's morph targets as shapes, and their tracks as clips."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, Indices, floats, in_range, read_only
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.jobs import Jobs
from structsurfel._kinematics.keyframes import INTERPOLATIONS, STILL, Keyframes
from structsurfel._model.model import Model
from structsurfel._model.warp import Targets
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.morphs import MorphTarget

from .riding import on_own_points, with_warp

_STILL = 0.01
"""In spacings. Exporters write offsets this small for vertices that do not move."""


def checked_targets(mesh: Mesh) -> tuple[MorphTarget, ...]:
    targets = []
    for target in mesh.morph_targets:
        if not (isinstance(target, MorphTarget) and isinstance(target.name, str)):
            raise InputTypeError("morph_targets must hold ss.MorphTarget, each with a name")
        name = f"the morph target {target.name!r:.60}"
        rows = in_range(target.vertices, f"the vertices of {name}", 0, len(mesh.vertices), (None,))
        offsets = floats(target.offsets, f"the offsets of {name}", (len(rows), 3))
        weight = float(floats(target.weight, f"the weight of {name}", ()))
        targets.append(replace(target, weight=weight, vertices=rows, offsets=offsets))
    if len({target.name for target in targets}) < len(targets):
        raise InputError("two morph targets have one name")
    return tuple(targets)


def with_shapes(
    model: Model, targets: Sequence[MorphTarget], owners: NDArray[np.intp] | None, start: float
) -> Jobs[Model]:
    """`owners` are the given vertices that those of the model's mesh stand for, if it was cut."""
    assert model._source
    targets = targets if owners is None else [target._for_rows(owners) for target in targets]
    parts = [_moves(target, _STILL * model.spacing) for target in targets]
    is_moved = np.zeros(len(model._source.vertices), np.bool_)
    for rows, _ in parts:
        is_moved[rows] = True
    if model._structure.warp is None:
        model = yield from on_own_points(model, is_moved, start)
    assert model._structure.warp
    weights = read_only(np.array([target.weight for target in targets], np.float32))
    names = tuple(target.name for target in targets)
    warp = replace(model._structure.warp, shape_names=names, shape_weights=weights)
    model = with_tracks(model, targets)
    return with_warp(model, replace(warp, targets=Targets.of(parts)))


def _moves(target: MorphTarget, least: float) -> tuple[Indices, Floats]:
    is_moved = np.abs(target.offsets).max(axis=1, initial=0) > least
    return target.vertices[is_moved], target.offsets[is_moved]


def with_tracks(model: Model, targets: Sequence[MorphTarget]) -> Model:
    """A track of no clip that the model has gets a new one, in which the blocks stay still."""
    ends: dict[str, float] = {}
    for target in targets:
        for name, track in target.tracks.items():
            ends[name] = max(ends.get(name, 0), float(np.max(track.times, initial=0)))
    if not ends:
        return model
    clips = model.clips or replace(model.clips, **_roots(len(model.blocks)))
    added = {name: end for name, end in ends.items() if name not in clips}
    clips = replace(
        clips,
        _names=(*clips, *added),
        _durations=np.append(clips._durations, [*added.values()]).astype(np.float32),
        _ends=np.append(clips._ends, [len(clips._channels)] * len(added)).astype(np.int32),
    )
    channels, times, values, counts = [], [], [], []
    first_time = first_value = 0
    for name in clips:
        for number, target in enumerate(targets):
            if name in target.tracks:
                track = target.tracks[name]
                kind, keys = INTERPOLATIONS.index(track.interpolation), len(track.times)
                channels.append((number, 0, kind, keys, first_time, first_value))
                times.append(track.times)
                values.append(np.outer(track.weights, (1, 0, 0)).ravel())
                first_time, first_value = first_time + keys, first_value + values[-1].size
        counts.append(len(channels))
    joints = _roots(len(targets))
    joints["_defaults"][:, 0] = [target.weight for target in targets]
    keys_of_shapes = Keyframes(
        clips._names,
        clips._durations,
        np.array(counts, np.int32),
        np.array(channels, np.int32).reshape(-1, 6),
        np.concatenate([[], *times], dtype=np.float32),
        np.concatenate([[], *values], dtype=np.float32),
        **joints,
    )
    return replace(model, clips=replace(clips, _shapes=keys_of_shapes))


def _roots(count: int) -> dict[str, Any]:
    """The fields of `Keyframes` for joints that stand alone, at the origin."""
    rows = np.tile(np.eye(4)[:3], (count, 1, 1))
    defaults = np.tile(np.array(STILL, np.float64), (count, 1))
    return {
        "_parents": np.full(count, -1, np.int32),
        "_bases": rows,
        "_defaults": defaults,
        "_unbind": rows,
    }
