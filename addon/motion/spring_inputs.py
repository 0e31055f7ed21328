# SPDX-License-Identifier: GPL-3.0-or-later
"""What a surface's mass-spring takes from the scene, as tracks in the space that it runs in.

That space is the surface's own at the start frame. It stays behind when the surface moves, so the
pins are carried through still air, and gravity keeps its direction.
"""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene, ViewLayer

from structsurfel._host import Doubles, nearest_rotations

from ..base.matrices import doubles, inverse, rigid, translation
from .tracks import IndirectInput, Timeline, Track, combined, still

_GROWING_FRAMES = 100
"""A model that scales up from nothing is simulated at its size after this many frames."""
_LEAST_SCALE = 1e-6
_LEAST_WEIGHT = 1e-4
_AMBIENT_WIND = np.array([0.012, 0.018, 0.006])
"""The wind in calm air, per unit of gravity. With none, a flat flag would stand like a board."""


@dataclass
class Inputs:
    surface_motion: Track
    """The surface's motion since the start."""
    pins: dict[int, Track]
    """By block, largest first. Muscles pull relative to the first."""
    sliders: list[Track]
    wind: Track | None
    gravity: Doubles
    stiffness_scale: float
    """Cancels the panel's gravity factor, since the library's stiffness is relative to weight."""
    floor: float | None
    indirect_inputs: list[IndirectInput]


def winds(view_layer: ViewLayer) -> list[Object]:
    return [thing for thing in view_layer.objects if thing.field and thing.field.type == "WIND"]


def pinned_blocks(surface: Object) -> list[int]:
    sizes = [block.size for block in surface.structsurfel_bake.blocks]
    blocks = surface.structsurfel_motion.blocks
    pinned = [index for index, block in enumerate(blocks) if block.is_pinned]
    return sorted(pinned, key=lambda index: -sizes[index])


def read(surface: Object, scene: Scene, view_layer: ViewLayer) -> Inputs:
    motion = surface.structsurfel_motion
    springs, timeline = motion.springs, Timeline(motion.recordings)
    start = springs.frame_start - springs.preroll
    world = timeline.world(surface)
    volume = max((np.linalg.det(world.at(start + wait)) for wait in (0, _GROWING_FRAMES)), key=abs)
    scale = np.cbrt(volume) if abs(volume) > _LEAST_SCALE**3 else 1.0
    to_start = inverse(_evenly_scaled(world.at(start), scale))
    surface_motion = still(np.eye(4))
    if not world.is_still:
        surface_motion = combined(
            lambda to, now, by: to @ _evenly_scaled(now, by), still(to_start), world, still(scale)
        )

    gravity, is_on = (
        Timeline().value(scene, path, default).at(springs.frame_start)
        for path, default in (("gravity", (0, 0, -9.81)), ("use_gravity", 1))
    )
    up = -gravity / np.linalg.norm(gravity) if gravity.any() else np.array([0, 0, 1.0])
    gravity, floor = gravity * is_on * springs.gravity, None
    stiffness_scale = 1 / max(springs.gravity, _LEAST_WEIGHT) if gravity.any() else 1.0
    if springs.use_floor:
        floor = float((springs.floor_height - up @ world.at(start)[:3, 3]) / abs(scale))
        # The core finds its floor by the direction of gravity, however faint.
        gravity -= up * 1e-20
    wind = None
    if springs.wind:
        ambient = _AMBIENT_WIND * np.linalg.norm(gravity)
        wind = _wind(timeline, view_layer, to_start[:3, :3] * springs.wind, ambient)
    return Inputs(
        surface_motion,
        {index: _pin(timeline, surface, index, surface_motion) for index in pinned_blocks(surface)},
        [_slider(timeline, surface, muscle) for muscle in motion.muscles],
        wind,
        to_start[:3, :3] @ gravity,
        stiffness_scale,
        floor,
        timeline.indirect_inputs,
    )


def _evenly_scaled(matrix: Doubles, scale: Any) -> Doubles:
    """The matrix's rotation and translation, with a uniform `scale`. A negative one mirrors."""
    result = translation(matrix[:3, 3])
    result[:3, :3] = nearest_rotations(matrix[:3, :3] / scale) * scale
    return result


def _pin(timeline: Timeline, surface: Object, index: int, surface_motion: Track) -> Track:
    bake = surface.structsurfel_bake
    block = bake.blocks[index]
    if block.control is None:
        return surface_motion
    control = timeline.relative(block.control, surface)
    if control.is_fallback:
        return replace(surface_motion, is_fallback=True)
    pivot = still(doubles(block.rest) - bake.origin)
    own = combined(lambda now, at: rigid(now @ translation(-at), at), control, pivot)
    return combined(np.matmul, surface_motion, own)


def _slider(timeline: Timeline, surface: Object, muscle: Any) -> Track:
    by_name = f'structsurfel_motion.muscles["{bpy.utils.escape_identifier(muscle.name)}"].value'
    return timeline.value(surface, muscle.path_from_id("value"), 0, by_name)


def _wind(timeline: Timeline, view_layer: ViewLayer, to_start: Doubles, ambient: Doubles) -> Track:
    # By name, because a sum's rounding depends on its order.
    fields = [
        combined(
            _velocity,
            timeline.world(thing),
            timeline.value(thing, "field.strength", 0),
            timeline.value(thing, "hide_render", 0),
        )
        for thing in sorted(winds(view_layer), key=lambda thing: thing.name_full)
    ]
    return combined(_total_wind, still(to_start), still(ambient), *fields)


def _total_wind(to_start: Doubles, ambient: Doubles, *velocities: Doubles) -> Doubles:
    total = sum(velocities, np.zeros(3))
    return to_start @ (total if total.any() else ambient)


def _velocity(world: Doubles, strength: Doubles, is_off: Doubles) -> Doubles:
    axis = world[:3, 2]
    return np.asarray(axis / (np.linalg.norm(axis) or 1) * strength * (is_off < 1))
