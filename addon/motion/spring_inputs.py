# SPDX-License-Identifier: GPL-3.0-or-later
"""What a surface's mass-spring takes from the scene, as tracks in the space that it runs in.

That space is the surface's own at the start frame. It stays behind when the surface moves, so the
pins are carried through still air, and gravity keeps its direction.
"""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene, ViewLayer

from structsurfel._host import Doubles, nearest_rotations

from ..base.matrices import doubles, inverse, rigid, translation
from .tracks import Hidden, Timeline, Track, combined, still

_GROWING_FRAMES = 100
"""A model that pops into being is simulated at the size that it has by then."""
_LEAST_SCALE = 1e-6
_LEAST_WEIGHT = 1e-4
_DRAFT = np.array([0.012, 0.018, 0.006])
"""For each unit of gravity. In air that is quite still, a flat flag would stand like a board."""


@dataclass
class Inputs:
    carrier: Track
    """The surface's motion since the start."""
    pins: dict[int, Track]
    """By block. The largest comes first, and carries the muscles."""
    sliders: list[Track]
    wind: Track | None
    gravity: Doubles
    firmness: float
    """The library rates springs by weight. This undoes that for the panel's share of gravity."""
    floor: float | None
    hidden: list[Hidden]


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
    carrier = still(np.eye(4))
    if not world.is_still:
        carrier = combined(
            lambda to, now, by: to @ _evenly_scaled(now, by), still(to_start), world, still(scale)
        )

    gravity, is_on = (
        Timeline().value(scene, path, default).at(springs.frame_start)
        for path, default in (("gravity", (0, 0, -9.81)), ("use_gravity", 1))
    )
    up = -gravity / np.linalg.norm(gravity) if gravity.any() else np.array([0, 0, 1.0])
    gravity, floor = gravity * is_on * springs.gravity, None
    firmness = 1 / max(springs.gravity, _LEAST_WEIGHT) if gravity.any() else 1.0
    if springs.use_floor:
        floor = float((springs.floor_height - up @ world.at(start)[:3, 3]) / abs(scale))
        # The core finds its floor by the direction of gravity, however faint.
        gravity -= up * 1e-20
    wind = None
    if springs.wind:
        draft = _DRAFT * np.linalg.norm(gravity)
        wind = _wind(timeline, view_layer, to_start[:3, :3] * springs.wind, draft)
    return Inputs(
        carrier,
        {index: _pin(timeline, surface, index, carrier) for index in pinned_blocks(surface)},
        [_slider(timeline, surface, muscle) for muscle in motion.muscles],
        wind,
        to_start[:3, :3] @ gravity,
        firmness,
        floor,
        timeline.hidden,
    )


def _evenly_scaled(matrix: Doubles, scale: Any) -> Doubles:
    """A negative scale is a mirroring."""
    result = translation(matrix[:3, 3])
    result[:3, :3] = nearest_rotations(matrix[:3, :3] / scale) * scale
    return result


def _pin(timeline: Timeline, surface: Object, index: int, carrier: Track) -> Track:
    bake = surface.structsurfel_bake
    block = bake.blocks[index]
    if block.control is None:
        return carrier
    control = timeline.relative(block.control, surface)
    if control.is_lost:
        return Track(carrier.at, carrier.key, carrier.is_still, is_lost=True)
    pivot = still(doubles(block.rest) - bake.origin)
    own = combined(lambda now, at: rigid(now @ translation(-at), at), control, pivot)
    return combined(np.matmul, carrier, own)


def _slider(timeline: Timeline, surface: Object, muscle: Any) -> Track:
    by_name = f'structsurfel_motion.muscles["{bpy.utils.escape_identifier(muscle.name)}"].value'
    return timeline.value(surface, muscle.path_from_id("value"), 0, by_name)


def _wind(timeline: Timeline, view_layer: ViewLayer, to_start: Doubles, draft: Doubles) -> Track:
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
    return combined(_blended, still(to_start), still(draft), *fields)


def _blended(to_start: Doubles, draft: Doubles, *velocities: Doubles) -> Doubles:
    total = sum(velocities, np.zeros(3))
    return to_start @ (total if total.any() else draft)


def _velocity(world: Doubles, strength: Doubles, is_off: Doubles) -> Doubles:
    axis = world[:3, 2]
    return np.asarray(axis / (np.linalg.norm(axis) or 1) * strength * (is_off < 1))
