# SPDX-License-Identifier: GPL-3.0-or-later
"""Holds a mesh in its rest shape for a bake or a binding, whatever the current frame and pose."""

import contextlib
from collections.abc import Iterator
from typing import Any

from bpy.types import Context, Mesh, Object

import structsurfel as ss
from structsurfel._host import Doubles, Indices

from ..base.arrays import positions_of, triangle_table
from ..base.matrices import doubles, transformed, translation, world_of
from ..base.temporary import Change, changed, evaluated
from ..surfaces.baked import PROXY
from . import fcurves
from .tracks import Timeline

_SIMULATIONS = ("CLOTH", "SOFT_BODY")
_TIME_DEPENDENT_MODIFIERS = (*_SIMULATIONS, "MESH_SEQUENCE_CACHE", "MESH_CACHE", "WAVE")
_POSERS = "ARMATURE", "LATTICE", "CURVE", "HOOK", "MESH_DEFORM", "SURFACE_DEFORM", "SIMPLE_DEFORM"
_REMESHERS = "DECIMATE", "WELD", "BEVEL", "REMESH", "BOOLEAN"


@contextlib.contextmanager
def as_baked(
    context: Context, surface: Object, thing: Object, *, at_baked_frame: bool
) -> Iterator[Doubles]:
    """Holds the source or another mesh as at the bake. Gives its matrix into the model's space."""
    bake, motion = surface.structsurfel_bake, surface.structsurfel_motion
    frame = motion.baked_frame if at_baked_frame else None
    with evaluated(context, thing), at_frame(context, frame):
        keys = shape_key_changes(thing, motion, keyed_too=thing == bake.source)
        with changed([*armatures_off(thing), *keys]):
            if thing == bake.source:
                yield place_of(surface)
            else:
                yield translation(-bake.origin) @ world_of(thing, context.evaluated_depsgraph_get())


def place_of(surface: Object) -> Doubles:
    """From the source's own space to the model's."""
    rest = doubles(surface.structsurfel_motion.rest_matrix)
    return translation(-surface.structsurfel_bake.origin) @ rest


@contextlib.contextmanager
def at_frame(context: Context, frame: int | None) -> Iterator[None]:
    """Goes to `frame` temporarily. None stays at the current one, which keeps an unkeyed pose."""
    scene = context.scene
    earlier = scene.frame_current, scene.frame_subframe
    if frame is not None:
        scene.frame_set(frame)
    try:
        yield
    finally:
        if (scene.frame_current, scene.frame_subframe) != earlier:
            scene.frame_set(earlier[0], subframe=earlier[1])


def triangles_of(mesh: Mesh, matrix: Doubles) -> tuple[Doubles, Indices]:
    return transformed(matrix, positions_of(mesh)), triangle_table(mesh, "vertices")


def deforms_over_time(thing: Object) -> bool:
    keys = thing.data.shape_keys
    is_keyed = keys and (len(fcurves.keyed(keys)) or any(fcurves.beyond_keys(keys)))
    return bool(is_keyed) or has_timed_modifier(thing)


def has_timed_modifier(thing: Object) -> bool:
    return any(each.type in _TIME_DEPENDENT_MODIFIERS for each in thing.modifiers)


def remeshers(thing: Object) -> list[Any]:
    """The modifiers that come after what deforms the mesh, and choose vertices by its shape."""
    found, is_deformed = [], bool(shape_keys(thing))
    for each in (each for each in thing.modifiers if each.show_viewport or each.show_render):
        is_deformed |= each.type in (*_TIME_DEPENDENT_MODIFIERS, *_POSERS)
        if is_deformed and each.type in _REMESHERS:
            found += [each] * (getattr(each, "decimate_type", "") != "UNSUBDIV")
    return found


def remeshed(thing: Object, modifier: Any) -> ss.InputError:
    return ss.InputError(
        f'the modifier "{modifier.name}" gives "{thing.name}" other vertices as it deforms, so it '
        "cannot be followed; apply or remove that modifier, and press Bake"
    )


def frames_to_simulate(thing: Object | None, last: int) -> range:
    """Blender's cloth is right only if it has been through all these, in order."""
    caches = _caches(thing) if thing else []
    starts = [cache.frame_start for cache in caches if not cache.is_baked]
    return (
        range(min(starts), min(last, max(it.frame_end for it in caches)) + 1)
        if starts
        else range(0)
    )


def _caches(thing: Object) -> list[Any]:
    return [each.point_cache for each in thing.modifiers if each.type in _SIMULATIONS]


def changes_over_time(thing: Object) -> bool:
    world = Timeline().world(thing)
    return deforms_over_time(thing) or world.is_fallback or not world.is_still


def first_frame(context: Context, source: Object) -> int:
    return int(
        min((cache.frame_start for cache in _caches(source)), default=context.scene.frame_start)
    )


def armatures_off(thing: Object) -> Iterator[Change]:
    """A proxy that we made fits its model only with no lattice or the like either."""
    for modifier in thing.modifiers:
        if modifier.type == "ARMATURE" or (PROXY in thing and modifier.type in _POSERS):
            yield from ((modifier, name, False) for name in ("show_viewport", "show_render"))


def shape_keys(thing: Object) -> list[Any]:
    return list(thing.data.shape_keys.key_blocks[1:]) if thing.data.shape_keys else []


def shape_key_changes(thing: Object, motion: Any, *, keyed_too: bool) -> Iterator[Change]:
    """The changes that put shape keys back as they were baked. A newer one is set to 0."""
    baked = {key.name: key.value for key in motion.rest_shape_keys}
    for key in shape_keys(thing):
        path = key.path_from_id("value")
        if keyed_too or not any(curve.data_path == path for curve in fcurves.keyed(key.id_data)):
            yield key, "value", baked.get(key.name, 0.0)


def changed_count(thing: Object, count: int, bound: int) -> ss.InputError:
    named = "".join(f', as by its modifier "{each.name}",' for each in remeshers(thing)[:1])
    return ss.InputError(
        f'"{thing.name}" has {count:,} vertices now, and had {bound:,} when it was bound. If you '
        f"changed it, press Bind. A mesh whose vertex count varies over time{named} cannot be "
        "followed"
    )
