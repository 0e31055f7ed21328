# SPDX-License-Identifier: GPL-3.0-or-later
"""Holds a mesh in its rest shape for a bake or a binding, whatever the current frame and pose."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Context, Mesh, Object
from mathutils import Matrix

from structsurfel._host import Doubles, Floats, Indices

from ..base import bones
from ..base.arrays import read_array, triangle_table
from ..base.matrices import doubles, moved, translation, world_of
from ..base.temporary import Change, changed, evaluated
from ..surfaces import baked
from . import fcurves
from .tracks import Timeline

_SIMULATIONS = ("CLOTH", "SOFT_BODY")
_PLAYERS = (*_SIMULATIONS, "MESH_SEQUENCE_CACHE", "MESH_CACHE", "WAVE")
_NATURAL = "natural_driver"


@dataclass(frozen=True)
class Rest:
    """The state in which a source was baked."""

    driver: str
    frame: int
    matrix: Doubles
    shape_keys: dict[str, float]
    is_driver_new: bool


@contextlib.contextmanager
def for_bake(context: Context, source: Object, surface: Object | None) -> Iterator[Rest]:
    frame, changes = None, list(unposing(source))
    is_driver_new = surface is None or _is_outdated(surface, source)
    if surface is None or is_driver_new:
        driver = follows = _natural_driver(source)
        wanted = _first_frame(context, source)
    else:
        motion = surface.structsurfel_motion
        driver, wanted = motion.driver, motion.rest_frame
        follows = motion.keyframed_driver or driver
        if follows == "MESH":
            changes += _shape_key_changes(source, motion, keyed_too=False)
    if follows == "MESH" or (follows == "ARMATURE" and _changes_over_time(source)):
        frame = wanted
    with at_frame(context, frame), changed(changes):
        matrix = world_of(source, context.evaluated_depsgraph_get())
        keys = {key.name: key.value for key in _shape_keys(source)}
        yield Rest(driver, context.scene.frame_current, matrix, keys, is_driver_new)


def keep_natural_driver(surface: Object) -> None:
    surface.structsurfel_motion[_NATURAL] = _natural_driver(surface.structsurfel_bake.source)


def _is_outdated(surface: Object, source: Object) -> bool:
    """Whether a cleared surface's driver came from a rig or a simulation that has changed since."""
    if baked.is_surface(surface):
        return False
    motion, natural = surface.structsurfel_motion, _natural_driver(source)
    return bool(motion.driver != natural and motion.driver in (motion.get(_NATURAL), "ARMATURE"))


def keep(surface: Object, state: Rest) -> None:
    motion = surface.structsurfel_motion
    motion.rest_frame = motion.baked_frame = state.frame
    motion.rest_matrix = Matrix(state.matrix.tolist())
    motion.rest_shape_keys.clear()
    for name, value in state.shape_keys.items():
        key = motion.rest_shape_keys.add()
        key.name, key.value = name, value


@contextlib.contextmanager
def as_baked(context: Context, surface: Object, thing: Object) -> Iterator[Doubles]:
    """Holds the source or another mesh as at the bake. Gives its matrix into the model's space."""
    bake, motion = surface.structsurfel_bake, surface.structsurfel_motion
    is_timed = motion.driver == "MESH" or _changes_over_time(thing)
    frame = motion.baked_frame if is_timed else None
    with evaluated(context, thing), at_frame(context, frame):
        keys = _shape_key_changes(thing, motion, keyed_too=thing == bake.source)
        with changed([*unposing(thing), *keys]):
            world = doubles(motion.rest_matrix)
            if thing != bake.source:
                world = world_of(thing, context.evaluated_depsgraph_get())
            yield translation(-bake.origin) @ world


@contextlib.contextmanager
def at_frame(context: Context, frame: int | None) -> Iterator[None]:
    """None stays at the current frame, and so keeps any pose that has no keys yet."""
    scene = context.scene
    earlier = scene.frame_current, scene.frame_subframe
    if frame is not None:
        scene.frame_set(frame)
    try:
        yield
    finally:
        if (scene.frame_current, scene.frame_subframe) != earlier:
            scene.frame_set(earlier[0], subframe=earlier[1])


def positions_of(mesh: Mesh) -> Floats:
    positions = mesh.attributes.get("position")
    return read_array(positions.data, "vector", 3) if positions else np.empty((0, 3), np.float32)


def triangles_of(mesh: Mesh, matrix: Doubles) -> tuple[Doubles, Indices]:
    return moved(matrix, positions_of(mesh)), triangle_table(mesh, "vertices")


def _natural_driver(source: Object) -> str:
    if bones.armature_of(source):
        return "ARMATURE"
    return "MESH" if _deforms_over_time(source) else "CONTROLS"


def _deforms_over_time(thing: Object) -> bool:
    keys = thing.data.shape_keys
    is_keyed = keys and (len(fcurves.keyed(keys)) or any(fcurves.beyond_keys(keys)))
    return bool(is_keyed) or any(each.type in _PLAYERS for each in thing.modifiers)


def _changes_over_time(thing: Object) -> bool:
    world = Timeline().world(thing)
    return _deforms_over_time(thing) or world.is_lost or not world.is_still


def _first_frame(context: Context, source: Object) -> int:
    caches = [each.point_cache for each in source.modifiers if each.type in _SIMULATIONS]
    return int(min((cache.frame_start for cache in caches), default=context.scene.frame_start))


def unposing(thing: Object) -> Iterator[Change]:
    for modifier in thing.modifiers:
        if modifier.type == "ARMATURE":
            yield from ((modifier, name, False) for name in ("show_viewport", "show_render"))


def _shape_keys(thing: Object) -> list[Any]:
    return list(thing.data.shape_keys.key_blocks[1:]) if thing.data.shape_keys else []


def _shape_key_changes(thing: Object, motion: Any, *, keyed_too: bool) -> Iterator[Change]:
    """Back to their values at the bake. One that is newer than the bake is off."""
    baked = {key.name: key.value for key in motion.rest_shape_keys}
    for key in _shape_keys(thing):
        path = key.path_from_id("value")
        if keyed_too or not any(curve.data_path == path for curve in fcurves.keyed(key.id_data)):
            yield key, "value", baked.get(key.name, 0.0)
