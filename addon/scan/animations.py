# SPDX-License-Identifier: GPL-3.0-or-later
"""Imports an .ssf file: its model as a bake, and its tracks as keys on the controls."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

import structsurfel as ss
from structsurfel._animation import load_either
from structsurfel._arrays import Doubles
from structsurfel._clips import Clips
from structsurfel._gaussians import GAUSSIAN_ATTRIBUTES, is_gaussian

from .. import axes, baking, captures, motion, paint
from ..motion import keyframes
from ..motion.spaces import translation
from ..paint import assigned, blocks
from . import making


def load(context: Context, path: Path, up: str | None) -> Object:
    """The surfels at rest become the source, so the model can be painted and baked again."""
    loaded = load_either(path)
    model = loaded.model if isinstance(loaded, ss.Animation) else loaded
    up = up or axes.usual(is_gaussian=is_gaussian(model.surfels))
    turn = axes.to_blender(up)
    names = blocks.fresh_names([], len(model.blocks))
    if all(re.fullmatch("#(?!0{6})[0-9a-f]{6}", name) for name in model.blocks.names):
        names = list(model.blocks.names)
    labels = [
        f"Block {number}" if name.startswith("#") else name
        for number, name in enumerate(model.blocks.names, 1)
    ]
    origin, model = turn @ model.origin, _renamed(model, names)

    source = making.new(context, path.stem, _capture_of(model.surfels), "Z")
    survey = axes.survey_for(context.scene, origin, origin + turn @ model.surfels.positions[0])
    axes.remember(source, up, survey)
    source.location = origin - survey
    blocks.start_over(source, names, labels, [""] * len(names))
    codes = np.array([*map(captures.code_of, names), captures.SOFT_CODE], np.int32)
    assigned.store(source, codes[model.surfels.block])
    source.structsurfel_paint.own_gap = 0

    # The rest keeps the model's own axes, and the keys stand it up.
    with motion.resting(context, source, None) as rest:
        reading = baking.reading_of(rest, model.origin, model.surfels.positions, is_open=True)
    made = baking.Made(model, reading, rest, paint.fingerprint(source), [])
    surface = baking.finish(context, source, None, made)
    if isinstance(loaded, ss.Animation):
        _key(context, surface, loaded, turn)
    else:
        surface.rotation_euler = Matrix(turn.tolist()).to_euler()
    return surface


def _renamed(model: ss.Model, names: list[str]) -> ss.Model:
    """Blender names blocks by their colours, and has the origin in the object's place."""
    sizes = dict(
        zip(names, map(model.report.block_sizes.__getitem__, model.blocks.names), strict=True)
    )
    return replace(
        model,
        blocks=ss.Blocks(tuple(names), blocks.colors(names), model.blocks.centers),
        report=replace(model.report, block_sizes=sizes, merges=(), warnings=()),
        origin=np.zeros(3),
        skeleton=None,
        clips=Clips(),
    )


def _capture_of(surfels: ss.Surfels) -> ss.Points:
    if is_gaussian(surfels):
        own: dict[str, Any] = {name: surfels.attributes[name] for name in GAUSSIAN_ATTRIBUTES}
        return ss.Splats(surfels.positions, **own)
    return ss.Points(surfels.positions, normals=surfels.normals, colors=surfels.colors)


def _key(context: Context, surface: Object, animation: ss.Animation, turn: Doubles) -> None:
    """A key on each of the scene's frames that the animation lasts for."""
    render, upright = context.scene.render, translation((0, 0, 0))
    fps, upright[:3, :3] = render.fps / render.fps_base, turn
    first, last = (round(animation.frames[end] / animation.fps * fps) for end in (0, -1))
    frames = range(first, last + 1)
    poses = upright @ np.array([animation.transforms(frame / fps) for frame in frames])
    for index, block in enumerate(surface.structsurfel_bake.blocks):
        keyframes.key(block, frames, poses[:, index])
    context.scene.frame_set(context.scene.frame_current)
