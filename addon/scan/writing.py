# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of an export. `to_file` turns Blender's axes into the file's."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

import structsurfel as ss
from structsurfel._arrays import Doubles
from structsurfel._files import numbered
from structsurfel._placing import placed

from .. import axes, captures, playback, storage, temporary
from ..motion.spaces import doubles, translation, world_of
from ..problems import noted_warnings
from ..stepping import Progress, Steps, find


def of_capture(source: Object, to_file: Doubles, path: Path, format: Any) -> Steps:
    world = doubles(source.matrix_world)
    shift = to_file @ (world[:3, 3] + axes.survey_of(source))
    capture = placed(captures.read(source), to_file @ world[:3, :3], shift)
    yield "Writing", 0.5
    with noted_warnings() as warnings:
        ss.export(capture, path, format=format)
    return warnings, f"Wrote {path.name}"


def of_model(
    surface: Object, to_file: Doubles, path: Path, format: Any, frames: range | None
) -> Steps:
    """The object's place and the file's axes go into the blocks' matrices."""
    bake, scene = surface.structsurfel_bake, bpy.context.scene
    survey, fps = axes.survey_of(surface), scene.render.fps / scene.render.fps_base
    # A survey's matrices are relative to its origin, which keeps their numbers small.
    kept = doubles(bake.origin) if survey.any() else np.zeros(3)
    origin, from_world = to_file @ (survey + kept), translation(-to_file @ kept)
    from_world[:3, :3] = to_file
    model = dataclasses.replace(storage.player_of(bake.stored).model, origin=origin)

    if frames and format == "ssf":
        poses: list[Doubles] = []
        yield from _each_pose(surface, frames, lambda _, pose: poses.append(from_world @ pose))
        ss.Animation(model, np.array(poses), fps, frames.start).save(path)
        return [], f"Wrote {len(frames):,} frames into {path.name}"

    player, warnings = ss.Player(model), list[str]()

    def write(frame: int, pose: Doubles) -> None:
        with noted_warnings() as noted:
            name = numbered(path, frame) if frames else path
            ss.export(player.pose(from_world @ pose), name, format=format)
        warnings[:] = warnings or noted

    yield from _each_pose(surface, frames, write)
    return warnings, f"Wrote {len(frames):,} files" if frames else f"Wrote {path.name}"


def _each_pose(
    surface: Object, frames: range | None, use: Callable[[int, Doubles], None]
) -> Progress[None]:
    """Gives `use` the blocks' matrices into the world. With no `frames`, in the pose that shows."""
    scene, uid = bpy.context.scene, surface.session_uid
    state = scene.session_uid, surface.structsurfel_bake.stored["token"]
    earlier = scene.frame_current, scene.frame_subframe
    numbers = frames or [scene.frame_current]
    try:
        for done, frame in enumerate(numbers):
            yield f"Frame {frame}", done / len(numbers)
            surface, scene = find(uid), bpy.context.scene
            stored = surface.structsurfel_bake.stored
            if (scene.session_uid, stored and stored["token"]) != state:
                raise ss.InputError("the bake or the scene changed meanwhile; export again")
            if frames or scene.frame_current != frame:
                scene.frame_set(frame)
            with temporary.evaluated(bpy.context, surface):
                depsgraph = bpy.context.evaluated_depsgraph_get()
                pose = world_of(surface, depsgraph) @ playback.transforms_of(surface, depsgraph)
            use(frame, pose)
    finally:
        scene = bpy.context.scene
        if scene.session_uid == state[0] and (frames or scene.frame_current != earlier[0]):
            scene.frame_set(earlier[0], subframe=earlier[1])
