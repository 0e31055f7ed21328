# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of an export."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

import structsurfel as ss
from structsurfel._host import (
    SPLAT_UP,
    Doubles,
    Pose,
    animation_of,
    draw_list,
    numbered,
    turned_model,
)

from ..base import axes, temporary
from ..base.matrices import doubles, translation, world_of
from ..base.problems import noted_warnings
from ..motion import drivers
from ..playback import posing
from ..sources import captures, closures
from ..surfaces import storage
from ..ui.jobs import Progress, Steps, surface_finder
from . import clip_export


@dataclasses.dataclass(frozen=True)
class Target:
    path: Path
    format: Any
    up: str
    """The axis that Blender's Z becomes."""
    is_chosen: bool
    """Whether the artist chose `up`. If not, splats are written in their format's usual axes."""

    @property
    def from_blender(self) -> Doubles:
        return axes.to_blender(self.up).T

    def write(self, subject: ss.Points | ss.Frame, path: Path) -> list[str]:
        """Writes the file, and returns warnings of what the format left out."""
        can_say = self.format == "ply" or (
            self.format == "3dgs" and self.up in ("X", "Z") and draw_list(subject).are_gaussians
        )
        as_it_is = SPLAT_UP if self.is_chosen and not can_say else None
        with noted_warnings() as warnings:
            ss.export(subject, path, format=self.format, up=as_it_is)
        return warnings


def of_capture(source: Object, target: Target) -> Steps:
    world, to_file = doubles(source.matrix_world), target.from_blender
    shift = to_file @ (world[:3, 3] + axes.survey_of(source))
    capture = captures.in_axes(source, to_file @ world[:3, :3], shift)
    if (is_patch := closures.is_patch(source.data)).any():
        capture = capture[~is_patch]
    capture.up = axes.to_library(target.up)
    yield "Writing", 0.5
    return target.write(capture, target.path), f"Wrote {target.path.name}"


def of_model(surface: Object, target: Target, frames: range | None) -> Steps:
    """The model takes the file's axes, and the object's place goes into the blocks' matrices."""
    bake, scene, path = surface.structsurfel_bake, bpy.context.scene, target.path
    survey, fps = axes.survey_of(surface), scene.render.fps / scene.render.fps_base
    # A survey's matrices are relative to its origin, which keeps their numbers small.
    kept, to_file = doubles(bake.origin) if survey.any() else np.zeros(3), np.eye(4)
    to_file[:3, :3] = target.from_blender
    model = turned_model(storage.player_of(bake.stored).model, target.from_blender)
    origin, up = target.from_blender @ (survey + kept), axes.to_library(target.up)
    model = dataclasses.replace(model, origin=origin, up=up)

    from_world = to_file @ translation(-kept)

    def in_file(pose: Pose) -> Pose:
        turn = target.from_blender.T.astype(np.float32)
        vertices = None if pose.vertices is None else pose.vertices @ turn
        return Pose(from_world @ pose.transforms @ to_file.T, pose.shapes, vertices)

    if frames and target.format == "ssf":
        poses: list[Pose] = []
        model = clip_export.with_armature(model, surface, to_file, from_world)
        yield from _each_pose(surface, frames, lambda _, pose: poses.append(in_file(pose)))
        animation_of(model, poses, fps, frames.start).save(path)
        return [], f"Wrote {len(frames):,} frames into {path.name}"

    player, warnings = ss.Player(model), list[str]()

    def write(frame: int, pose: Pose) -> None:
        pose = in_file(pose)
        noted = target.write(
            player.pose(pose.transforms, shapes=pose.shapes, vertices=pose.vertices),
            numbered(path, frame) if frames else path,
        )
        warnings[:] = warnings or noted

    yield from _each_pose(surface, frames, write)
    return warnings, f"Wrote {len(frames):,} files" if frames else f"Wrote {path.name}"


def _each_pose(
    surface: Object, frames: range | None, use: Callable[[int, Pose], None]
) -> Progress[None]:
    """Gives `use` each pose, with matrices into the world. With no `frames`, the one that shows."""
    scene, find_surface = bpy.context.scene, surface_finder(surface, "export")
    scene_uid = scene.session_uid
    earlier = scene.frame_current, scene.frame_subframe
    numbers = frames or [scene.frame_current]
    try:
        if frames:
            yield from drivers.simulate(surface, frames[0] - 1)
        for done, frame in enumerate(numbers):
            yield f"Frame {frame}", done / len(numbers)
            surface, scene = find_surface(), bpy.context.scene
            if frames or scene.frame_current != frame:
                scene.frame_set(frame)
            with temporary.evaluated(bpy.context, surface):
                depsgraph = bpy.context.evaluated_depsgraph_get()
                pose, world = posing.pose_of(surface, depsgraph), world_of(surface, depsgraph)
            use(frame, dataclasses.replace(pose, transforms=world @ pose.transforms))
    finally:
        scene = bpy.context.scene
        if scene.session_uid == scene_uid and (frames or scene.frame_current != earlier[0]):
            scene.frame_set(earlier[0], subframe=earlier[1])
