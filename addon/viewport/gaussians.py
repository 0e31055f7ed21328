# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws the Gaussians of all objects in one order of depth.

They were trained to be blended as sRGB values, and Blender's picture blends light. So they are
blended in a picture of their own, against a copy of the scene's depths.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import gpu
import numpy as np
from bpy.types import Context, Object

from structsurfel._host import Bytes, DepthPart, Doubles, Floats, depth_order, gaussian_placements

from ..base.arrays import read_array
from . import gaussian_shaders, shaders, uploads

_WIDTH = 1024
"""Of the textures with a texel for each footprint. Each part starts a row."""
_LIFT = 2.0
"""In usual radii: how far a Gaussian may lie behind the scene's surface, and still show."""
_SOFT_PAINT, _NEW, _OLD_SOFT, _OLD_HARD = (243,) * 3, (255, 149, 39), (137, 179, 231), (203,) * 3
_KEPT_VIEWS = 4


class Part(NamedTuple):
    thing: Object
    upload: uploads.Gaussians
    transforms: Doubles = np.empty((0, 4, 4))
    """Of the blocks."""
    palette: Bytes | None = None


@dataclass
class _View:
    """What a region keeps from one picture to the next."""

    size: tuple[int, int]
    sums: Any
    selected: Any
    sorted_for: Any = None
    order: Any = None
    count: int = 0


def parts_of(surface: Object) -> list[Part]:
    bake, transforms = surface.structsurfel_bake, uploads.blocks(surface).pose.transforms
    palette: Any = None
    if bake.color_by == "BLOCK":
        palette = np.vstack([_SOFT_PAINT, _SOFT_PAINT, 255 * read_array(bake.blocks, "color", 3)])
    elif bake.color_by == "GENERATED":
        palette = np.array([_NEW, _OLD_SOFT] + [_OLD_HARD] * len(transforms))
    both = uploads.soft_gaussians(surface), uploads.hard_gaussians(surface)
    return [Part(surface, upload, transforms, palette) for upload in both if len(upload)]


class Painter:
    def __init__(self) -> None:
        self._project, self._blend = gaussian_shaders.project(), gaussian_shaders.blend()
        self._is_blind = not _can_read_depths()
        self._resolve = gaussian_shaders.resolve(with_depth=self._is_blind)
        self._square, self._squares = shaders.square(self._resolve), shaders.squares(self._blend)
        self._footprints: list[Any] = []
        self._views: dict[int, _View] = {}

    def draw(self, context: Context, parts: list[Part]) -> None:
        _, _, width, height = gpu.state.viewport_get()
        view = self._view(context.region.as_pointer(), (width, height))
        tables = list(map(_placements, parts))
        rows = np.cumsum([0, *(-(-len(part.upload) // _WIDTH) for part in parts)]).tolist()
        _sort(view, parts, tables, rows)
        if not view.count:
            return
        depths = gpu.types.GPUTexture(view.size, format="R32F", data=_scene_depths())
        gpu.state.depth_test_set("NONE")
        gpu.state.depth_mask_set(False)
        gpu.state.blend_set("NONE")

        if not self._footprints or not rows[-1] <= self._footprints[0].height <= 2 * rows[-1]:
            size, layouts = (
                (_WIDTH, min(rows[-1] * 9 // 8, 2**14)),
                ("RGBA32F", "RGBA32F", "RG32F", "RGBA16F"),
            )
            self._footprints = [gpu.types.GPUTexture(size, format=each) for each in layouts]
        buffer = gpu.types.GPUFrameBuffer(color_slots=self._footprints)
        with buffer.bind():
            for part, table, first, end in zip(parts, tables, rows, rows[1:], strict=False):
                gpu.state.viewport_set(0, first, _WIDTH, end - first)
                self._find_footprints(context, view, part, table, first)

        buffer = gpu.types.GPUFrameBuffer(color_slots=(view.sums, view.selected))
        with buffer.bind():
            buffer.clear(color=(0, 0, 0, 0))
            gpu.state.blend_set("ALPHA_PREMULT")
            self._blend.bind()
            names = "places", "shapes", "slopes", "colors", "order", "scene_depths"
            for name, texture in zip(names, (*self._footprints, view.order, depths), strict=True):
                self._blend.uniform_sampler(name, texture)
            self._blend.uniform_float("half_size", (width / 2, height / 2))
            self._blend.uniform_int("count", view.count)
            instances = -(-view.count // shaders.SQUARES)
            self._squares.draw_instanced(self._blend, instance_count=instances)
        shaders.use_resolve(context, self._resolve, sums=view.sums, selected=view.selected)
        gpu.state.depth_test_set("LESS_EQUAL" if self._is_blind else "NONE")
        self._square.draw(self._resolve)

    def _find_footprints(
        self, context: Context, view: _View, part: Part, table: Floats, first_row: int
    ) -> None:
        shader, upload = self._project, part.upload
        textures = {
            "shapes": upload.shapes,
            "turns": upload.turns if upload.is_posed else upload.shapes,
            "harmonics": upload.harmonics.texture,
            "tints": upload.tints.texture if upload.tints else upload.shapes,
            "placements": uploads.texture_of(table.reshape(-1, 4)),
        }
        shader.bind()
        for name, texture in textures.items():
            shader.uniform_sampler(name, texture)
        scale = np.median(np.abs(np.linalg.det(table[-max(len(part.transforms), 1) :, :3, :3])))
        shader.uniform_float("projection", gpu.matrix.get_projection_matrix())
        shader.uniform_float("half_size", np.divide(view.size, 2))
        shader.uniform_float("lift", _LIFT * upload.harmonics.usual_radius * float(np.cbrt(scale)))
        shader.uniform_int("span", (_WIDTH, first_row, len(upload)))
        shader.uniform_int("terms", upload.harmonics.terms)
        shader.uniform_int("first_source", upload.first)
        shader.uniform_int("selection", shaders.selection(context, part.thing))
        shader.uniform_bool("is_posed", upload.is_posed)
        shader.uniform_bool("is_tinted", upload.tints is not None)
        shader.uniform_bool("is_antialiased", upload.surfels.antialiased)
        self._square.draw(shader)

    def _view(self, region: int, size: tuple[int, int]) -> _View:
        view = self._views.pop(region, None)
        if view is None or view.size != size:
            layouts = "RGBA16F", "RGBA32F" if self._is_blind else "RG16F"
            view = _View(size, *(gpu.types.GPUTexture(size, format=each) for each in layouts))
        self._views = dict([*self._views.items(), (region, view)][-_KEPT_VIEWS:])
        return view


def _can_read_depths() -> bool:
    """Vulkan in Blender 4.3 reads all as 0. Whole pixels are then tested, by their mean depth."""
    return gpu.platform.backend_type_get() != "VULKAN" or bool(np.any(_scene_depths()))


def _scene_depths() -> Any:
    return gpu.state.active_framebuffer_get().read_depth(*gpu.state.viewport_get())


def _placements(part: Part) -> Floats:
    to_view = np.array(gpu.matrix.get_model_view_matrix() @ part.thing.matrix_world)[:3]
    transforms = np.concatenate([np.tile(np.eye(4), (2, 1, 1)), part.transforms])
    return gaussian_placements(to_view, transforms, np.zeros(3), part.palette)


def _sort(view: _View, parts: list[Part], tables: list[Floats], rows: list[int]) -> None:
    projection = gpu.matrix.get_projection_matrix()
    # An orthographic view also shows what lies behind its eye, so depths start at the near plane.
    near = (projection[2][3] + projection[3][3]) / (projection[2][2] + projection[3][2])
    planes = [-table[1:, 2] - np.array([0, 0, 0, near], np.float32) for table in tables]
    key = [(part.upload.serial, own.tobytes()) for part, own in zip(parts, planes, strict=True)]
    if view.sorted_for == key:
        return
    listed = tuple(
        DepthPart(
            each.surfels.positions[each.first :],
            each.surfels.block[each.first :],
            own,
            row * _WIDTH,
        )
        for (_, each, *_), own, row in zip(parts, planes, rows, strict=False)
    )
    order = np.empty(sum(len(part.upload) for part in parts), np.float32)
    view.count = depth_order(listed, order)
    view.order, view.sorted_for = uploads.texture_of(order[: view.count, None]), key
