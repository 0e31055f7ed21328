# SPDX-License-Identifier: GPL-3.0-or-later
"""Imports an .ssf file: its model as a bake, and its motion as actions or keys on the controls."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Context, Object

import structsurfel as ss
from structsurfel._host import (
    GAUSSIAN_ATTRIBUTES,
    is_gaussian,
    load_either,
    painted_labels,
    turned_model,
)

from ..bake import baking
from ..base import axes, bones
from ..motion import binding, bone_actions, keyframes
from ..paint import blocks, canvases, point_labels
from ..paint.state import link
from . import new_captures, skeletons, warp_tracks


def load(context: Context, path: Path, up: str | None) -> Object:
    """The surfels at rest become the source, so the model can be painted and baked again."""
    loaded = load_either(path)
    model = loaded.model if isinstance(loaded, ss.Animation) else loaded
    # Only glTF gave clips to a file that does not say which way is up.
    usual = "Y" if model.clips else axes.usual(is_gaussian=is_gaussian(model.surfels))
    up = up or axes.from_library(model.up) or usual
    turn, render = np.eye(4), context.scene.render
    turn[:3, :3], fps = axes.to_blender(up), render.fps / render.fps_base
    motions = skeletons.motions_of(model, fps)
    if isinstance(loaded, ss.Animation):
        motions.insert(0, _tracks(loaded, fps))
    motions = [each._replace(poses=turn @ each.poses @ turn.T) for each in motions]
    names = blocks.fresh_names([], len(model.blocks))
    if all(re.fullmatch("#(?!0{6})[0-9a-f]{6}", name) for name in model.blocks.names):
        names = list(model.blocks.names)
    labels = [
        f"Block {number}" if name.startswith("#") else name
        for number, name in enumerate(model.blocks.names, 1)
    ]
    capture = _capture_of(model.surfels)
    model = turned_model(model, turn[:3, :3])
    origin, model = model.origin, _for_blender(model, names)

    source = new_captures.new(context, path.stem, capture, up)
    survey = axes.survey_for(context.scene, origin, origin + model.surfels.positions[0])
    axes.remember(source, up, survey)
    source.location = origin - survey
    blocks.start_over(source, names, labels, [""] * len(names))
    point_labels.store_labels(source, names, painted_labels(model))
    source.structsurfel_paint.own_gap = 0

    context.view_layer.update()
    if model.skeleton:
        armature, bone_names = skeletons.build(context, source, model)
        for block, name in zip(source.structsurfel_paint.blocks, bone_names, strict=True):
            link(block, armature, name)

    with binding.resting(context, source, None) as rest:
        placement = baking.placement_of(rest, model.origin, model.surfels.positions, is_open=True)
    made = baking.BakeResult(model, placement, rest, canvases.of(source).fingerprint(), [])
    surface = baking.finish(context, source, None, made)
    own = surface.structsurfel_bake.blocks
    if model.skeleton:
        # Blender shortens a long name.
        for each in (own, surface.structsurfel_motion.blocks):
            for block, name in zip(each, bone_names, strict=True):
                bones.remember(block, armature, name)
        bone_actions.add_actions(armature, bone_names, motions)
    elif motions:
        for index, block in enumerate(own):
            keyframes.key(block, motions[0].frames, motions[0].poses[:, index])
    warp_tracks.key_shapes(surface, loaded, motions, fps)
    warp_tracks.add_proxy(surface, loaded, turn, fps)
    context.scene.frame_set(context.scene.frame_current)
    return surface


def _for_blender(model: ss.Model, names: list[str]) -> ss.Model:
    """Blender names painted blocks by their colours, and has the origin in the object's place."""
    colors = blocks.colors(names)
    names = list(model.skeleton.names) if model.skeleton else names
    model = skeletons.with_block_names(model, names)
    return replace(
        model,
        blocks=replace(model.blocks, colors=colors),
        report=replace(model.report, merges=(), warnings=()),
        origin=np.zeros(3),
        up="+z",
    )


def _capture_of(surfels: ss.Surfels) -> ss.Points:
    further = dict(surfels.attributes)
    if is_gaussian(surfels):
        own: dict[str, Any] = {name: further.pop(name) for name in GAUSSIAN_ATTRIBUTES}
        return ss.Splats(
            surfels.positions, attributes=further, antialiased=surfels.antialiased, **own
        )
    return ss.Points(
        surfels.positions, normals=surfels.normals, colors=surfels.colors, attributes=further
    )


def _tracks(animation: ss.Animation, fps: float) -> bone_actions.Motion:
    """At each of the scene's frames that the animation lasts for."""
    first, last = (round(animation.frames[end] / animation.fps * fps) for end in (0, -1))
    frames = np.arange(first, last + 1, dtype=np.float64)
    return bone_actions.Motion(
        None, frames, np.array([animation.transforms(n / fps) for n in frames])
    )
