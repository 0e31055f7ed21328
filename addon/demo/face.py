# SPDX-License-Identifier: GPL-3.0-or-later
"""A head whose expressions are muscle sliders."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from structsurfel._host import Doubles, FaceBlock, SculptedPart, face_demo

from ..base.matrices import doubles, transformed
from ..motion import controls, muscles
from ..surfaces import baked, storage
from . import studio

_UPRIGHT = math.pi / 2
"""The head is made with y up."""


def _title(label: int) -> str:
    if label < FaceBlock.CORNER:
        return FaceBlock(label).name.replace("_", " ").title()
    return f"{FaceBlock(label - label % 2).name.title()}.{'LR'[label % 2]}"


def build(context: Context) -> Object:
    scene = context.scene
    source = _head(context)
    baked.select_only(context, source)
    bpy.ops.structsurfel.blocks_from_mesh(by="VERTEX_GROUPS", gap=0)
    surface = studio.bake(context, source, 200_000)
    _animate(surface, scene.render.fps)

    studio.add_camera(
        scene, round(face_demo.SECONDS * scene.render.fps), (1.6, -11, 0.5), (0, 0, 0.12), 68
    )
    studio.sun(scene, "Demo Key Light", (-4, -7, 5), 1.9, (1, 0.95, 0.88), 0.6)
    studio.sun(scene, "Demo Rim Light", (6, 4, 3), 2.5, (0.8, 0.9, 1), 0.3)
    studio.sky(scene, (0.5, 0.44, 0.42), (0.3, 0.42, 0.56), (-0.2, 0.15))
    scene.frame_set(round(scene.render.fps * sum(face_demo.SCHEDULE["smile"]) / 2))
    return surface


def _head(context: Context) -> Object:
    parts = face_demo.parts()
    starts = np.cumsum([0, *(len(part.points) for part in parts)])
    points, colors, labels = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("points", "colors", "labels")
    )
    quads = np.concatenate([part.quads + start for part, start in zip(parts, starts, strict=False)])
    used, quads = np.unique(quads, return_inverse=True)
    mesh = bpy.data.meshes.new("Face")
    mesh.from_pydata(points[used].tolist(), [], quads.reshape(-1, 4).tolist(), shade_flat=False)
    mesh.uv_layers.new().uv.foreach_set("vector", _atlas(parts).astype(np.float32).ravel())
    rgba = np.column_stack([colors[used].clip(0, 255) / 255, np.ones(len(used))])
    layer = mesh.color_attributes.new("Color", "BYTE_COLOR", "POINT")
    layer.data.foreach_set("color_srgb", rgba.astype(np.float32).ravel())
    mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0

    source = studio.add(context.scene, "Face", mesh)
    source.rotation_euler.x = _UPRIGHT
    for label in range(labels.max() + 1):
        own = np.flatnonzero(labels[used] == label).tolist()
        source.vertex_groups.new(name=_title(label)).add(own, 1, "REPLACE")
    tree, shader = studio.give_material(
        source, "Face", {"Roughness": 0.55, "Specular IOR Level": 0.25}
    )
    paint = tree.add("ShaderNodeVertexColor", layer_name="Color")
    paint.location = -300, 0
    tree.feed(shader, {"Base Color": paint.outputs["Color"]})
    return source


def _atlas(parts: list[SculptedPart]) -> Doubles:
    """The head, which comes first, above a row of the other parts."""
    head, *others = (0.05 + 0.9 * part.uvs for part in parts)
    row = [(uvs + (number, 0)) / (len(others), 5) for number, uvs in enumerate(others)]
    return np.vstack([head * (1, 0.8) + (0, 0.2), *row])


def _animate(surface: Object, rate: int) -> None:
    motion, model = surface.structsurfel_motion, storage.model_of(surface)
    blocks, upright = surface.structsurfel_bake.blocks, doubles(Matrix.Rotation(_UPRIGHT, 4, "X"))
    numbers = {block.label: index for index, block in enumerate(blocks)}

    def center_of(label: int) -> Any:
        return transformed(upright.T, model.blocks.centers[numbers[_title(label)]])

    for block, own in zip(blocks, motion.blocks, strict=True):
        own.is_pinned = block.label in ("Skull", "Body")
    for expression in face_demo.EXPRESSIONS:
        muscle = motion.muscles.add()
        muscle.name, muscle.strength = expression.title(), face_demo.STRENGTH
        for label, target in face_demo.targets(expression, center_of):
            muscles.set_pull(muscle, model, numbers[_title(label)], upright @ target @ upright.T)
        for seconds in face_demo.key_times(expression):
            muscle.value = face_demo.activation(expression, seconds)
            muscle.keyframe_insert("value", frame=round(1 + seconds * rate), group=muscle.name)

    skull = blocks[numbers["Skull"]]
    for seconds in [
        seconds for name in face_demo.SCHEDULE for seconds in face_demo.key_times(name)
    ]:
        controls.place(skull, upright @ face_demo.head_pose(seconds) @ upright.T)
        for path in ("location", "rotation_euler"):
            skull.control.keyframe_insert(path, frame=round(1 + seconds * rate))
