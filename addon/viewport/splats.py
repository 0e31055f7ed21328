# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws surfaces as blended splats, since Solid shading has no colour for points or instances."""

import math
from dataclasses import dataclass, field
from typing import Any

import gpu
import numpy as np
from bpy.types import Context, Object
from numpy.typing import NDArray

from ..surfaces import baked
from . import shaders, uploads
from .detail import Batch

_COLORINGS = ("COLOR", "BLOCK", "GENERATED")
_GLOSS = 0.12
_KEPT_TARGETS = 4


@dataclass
class Painter:
    depth: Any = field(default_factory=lambda: shaders.splat(blend=False))
    blend: Any = field(default_factory=lambda: shaders.splat(blend=True))
    targets: dict[tuple[int, int], tuple[Any, Any, Any]] = field(default_factory=dict)
    """By a region's size."""

    def __post_init__(self) -> None:
        self.squares, self.square = shaders.squares(self.depth), None
        if shaders.can_write_depth():
            self.resolve = shaders.resolve_discs()
            self.square = shaders.square(self.resolve)
        else:
            self.resolve = shaders.resolve_discs_as_points()

    def draw(self, context: Context, surfaces: dict[Object, list[Batch]]) -> None:
        lights = _lights(context)
        view, projection = gpu.matrix.get_model_view_matrix(), gpu.matrix.get_projection_matrix()
        params = [
            gpu.types.GPUUniformBuf(
                np.concatenate(
                    [np.transpose(view @ each.matrix_world), np.transpose(projection), lights]
                )
                .astype(np.float32)
                .tobytes()
            )
            for each in surfaces
        ]
        depth, nearest, sums = self._target(tuple(gpu.state.viewport_get()[2:]))
        gpu.state.depth_test_set("LESS_EQUAL")
        for shader, target in ((self.depth, nearest), (self.blend, sums)):
            is_first = shader == self.depth
            buffer = gpu.types.GPUFrameBuffer(depth_slot=depth, color_slots=target)
            with buffer.bind():
                gpu.state.depth_mask_set(is_first)
                gpu.state.blend_set("NONE" if is_first else "ADDITIVE_PREMULT")
                buffer.clear(color=(0, 0, 0, 0), **({"depth": 1.0} if is_first else {}))
                for (surface, batches), own in zip(surfaces.items(), params, strict=True):
                    self._splat(context, shader, surface, own, batches)

        gpu.state.depth_mask_set(True)
        shaders.use_resolve(context, self.resolve, sums=sums, depths=nearest)
        if self.square is not None:
            self.square.draw(self.resolve)
        else:
            gpu.state.point_size_set(1)
            row = shaders.row_of_points(self.resolve, sums.width)
            row.draw_instanced(self.resolve, instance_count=sums.height)

    def _splat(
        self, context: Context, shader: Any, surface: Object, params: Any, batches: list[Batch]
    ) -> None:
        shader.bind()
        shader.uniform_block("params", params)
        is_baked = baked.is_surface(surface)
        unused = uploads.texture_of(np.zeros((1, 1), np.float32))
        shader.uniform_sampler("blocks", uploads.blocks(surface).texture if is_baked else unused)
        if shader == self.blend:
            shader.uniform_int(
                "view", _COLORINGS.index(surface.structsurfel_bake.color_by) if is_baked else 0
            )
        else:
            shader.uniform_int("selection", shaders.selection(context, surface))
        for batch in batches:
            discs = batch.discs
            shader.uniform_bool("is_hard", discs.owners is not None)
            shader.uniform_sampler("surfels", discs.texture)
            shader.uniform_sampler("owners", discs.owners or unused)
            shader.uniform_float("fade", batch.fade)
            if shader == self.blend:
                shader.uniform_int("first_new", discs.soft_count)
                shader.uniform_bool("is_tinted", discs.tints is not None)
                shader.uniform_sampler("tints", discs.tints.texture if discs.tints else unused)
            else:
                shader.uniform_float("spacing", discs.spacing)
            for first, end in batch.runs.tolist():
                shader.uniform_int("rows", (first, end))
                count = math.ceil((end - first) / shaders.SQUARES)
                self.squares.draw_instanced(shader, instance_count=count)

    def _target(self, size: Any) -> tuple[Any, Any, Any]:
        if size not in self.targets:
            if len(self.targets) >= _KEPT_TARGETS:
                del self.targets[next(iter(self.targets))]
            layouts = ("DEPTH_COMPONENT32F", "RG32F", "RGBA16F")
            depth, nearest, sums = (gpu.types.GPUTexture(size, format=each) for each in layouts)
            self.targets[size] = depth, nearest, sums
        return self.targets[size]


def _lights(context: Context) -> NDArray[np.float64]:
    """The viewport's own studio light: the ambient light and gloss, 4 directions and 4 colours."""
    shading, rows = context.space_data.shading, np.zeros((9, 4))
    rows[1:5, 2] = 1
    if shading.light == "FLAT":
        rows[0, :3] = 1
        return rows
    studio = shading.selected_studio_light
    if studio is None or studio.type != "STUDIO":
        studio = next(each for each in context.preferences.studio_lights if each.type == "STUDIO")
    rows[0] = *studio.light_ambient, _GLOSS * shading.show_specular_highlight
    for index, light in enumerate(studio.solid_lights):
        if light.use:
            rows[1 + index] = *light.direction, light.smooth
            rows[5 + index, :3] = light.diffuse_color
    return rows
