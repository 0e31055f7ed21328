# SPDX-License-Identifier: GPL-3.0-or-later
"""Starting points, which make the maps with no painting."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import Context, Mesh, Object, OperatorProperties
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import (
    BLEED,
    Bytes,
    Floats,
    dilate,
    flat_colors,
    label_map,
    loose_parts,
    square_uvs,
    strongest_groups,
)

from ..base import bones, registry
from ..base.arrays import corner_vertices, read_array, triangle_table
from . import blocks, maps, meshes, session, vertex_groups
from .operators import PaintCommand
from .state import link_namesake

_USUAL_GAP = 0.02


class _StartingPoint(PaintCommand):
    bl_options = {"REGISTER", "UNDO"}
    # The redo panel needs whole undo steps.
    needs_object_mode = True

    def apply(self, source: Object, shape: ss.Mesh, hardness: Bytes) -> None:
        """Sets a hardness map of the listed blocks, and warns of those too small for a surfel."""
        blocks.replace_map(source, shape, hardness)
        state = source.structsurfel_paint
        if tiny := sum(block.size <= 0 for block in state.blocks):
            self.report(
                {"WARNING"},
                f"{tiny:,} of {len(state.blocks):,} blocks are too small to get a surfel; "
                "narrow the gap, or bake more surfels",
            )


class STRUCTSURFEL_OT_cloth_grid(_StartingPoint):
    bl_idname = "structsurfel.cloth_grid"
    bl_label = "Cloth Grid"
    bl_description = (
        "Replace the paint with a grid of small blocks and their feature points, "
        "which makes a sheet bend like cloth"
    )

    columns: IntProperty(
        name="Columns", description="Blocks from side to side", default=8, min=1, max=52
    )
    rows: IntProperty(
        name="Rows", description="Blocks from bottom to top", default=6, min=1, max=52
    )
    gap: FloatProperty(
        name="Gap",
        description="The soft share of each cell's width. Small blocks make the smoothest cloth",
        default=0.8,
        min=0,
        max=0.9,
        subtype="FACTOR",
    )
    dots: EnumProperty(
        name="Feature Points",
        description="Where each block carries the cage",
        items=[
            ("CENTER", "Center", "One in the middle, for small blocks", 1),
            ("CORNERS", "Corners", "One in each corner, for large blocks. At most 26 by 26", 4),
            ("NONE", "None", "No cage: the surface bends only in the gaps", 0),
        ],
        default="CENTER",
    )

    def run(self, context: Context, subject: Object) -> None:
        dots = {"CENTER": 1, "CORNERS": 4, "NONE": 0}[self.dots]
        share = min(self.gap, 0.9)
        hardness, softness = ss.paint.cloth_grid(self.columns, self.rows, dots=dots, gap=share)
        cells = [(row + 1, column + 1) for row, column in np.ndindex(self.rows, self.columns)]
        labels = [f"Row {row} Col {column}" for row, column in cells]
        origins = [f"CLOTH {label}" for label in labels]
        names = blocks.names_for(subject, origins)
        side = len(hardness) // self.rows
        colors = blocks.colors(names).reshape(self.rows, self.columns, 3)[::-1]
        is_soft = (hardness == 255).all(axis=2, keepdims=True)
        hardness = np.where(is_soft, hardness, colors.repeat(side, axis=0).repeat(side, axis=1))

        _spread_uvs(subject)
        session.finish(context, subject)
        session.reveal(context, subject)
        shape = meshes.evaluated_shape(context, subject)
        blocks.start_over(subject, names, labels, origins)
        self.apply(subject, shape, hardness)
        maps.replace(subject, "softness", softness)


def _spread_uvs(source: Object) -> None:
    mesh = source.data
    layer, spread = meshes.uv_layer(source, mesh), square_uvs(meshes.shape(source, mesh))
    if spread is None:
        raise ss.InputError(
            f'"{source.name}" is not flat, so the grid must follow its UVs; unwrap it in one piece'
        )
    present, uvs = layer and read_array(layer.uv, "vector", 2), np.empty((len(mesh.loops), 2))
    uvs[triangle_table(mesh, "loops")] = spread
    if layer is None or not np.allclose(uvs, present, atol=1e-4):
        meshes.set_own_uvs(source, uvs)


@dataclass
class _Partition:
    labels: NDArray[Any]
    """As `label_map` takes them: indices into `titles`, or -1 for soft."""
    titles: list[str]
    weights: Floats | None = None
    names: list[str] | None = None
    """The blocks' colours, if they come with any."""

    def used_labels(self) -> NDArray[Any]:
        """The labels that hold some vertex or face."""
        labels = self.labels
        if self.weights is not None:
            labels = np.take_along_axis(labels, self.weights.argmax(axis=1)[:, None], axis=1)
        return np.flatnonzero(np.bincount(labels.ravel() + 1)[1:])


def _by_materials(source: Object, mesh: Mesh) -> _Partition:
    slots = [material.name if material else "No Material" for material in mesh.materials]
    titles = list(dict.fromkeys(slots))
    chosen = meshes.face_values(mesh, "material_index", np.int32).clip(0, len(slots) - 1)
    return _Partition(np.array([titles.index(slot) for slot in slots])[chosen, None], titles)


def _by_colors(source: Object, mesh: Mesh) -> _Partition:
    layer = mesh.color_attributes[source.data.color_attributes.active_color_name]
    rgba = np.rint(read_array(layer.data, "color_srgb", 4).clip(0, 1) * 255).astype(np.uint8)
    labels, colors = flat_colors(rgba)
    if layer.domain == "POINT":
        labels = labels[corner_vertices(mesh)]
    titles = [f"{layer.name} {number + 1}" for number in range(len(colors))]
    names = [blocks.name_of(color) for color in colors]
    return _Partition(labels[triangle_table(mesh, "loops")], titles, names=names)


def _obstacle(source: Object, by: str) -> str | None:
    if by == "VERTEX_GROUPS" and not source.vertex_groups:
        return f'"{source.name}" has no vertex groups; add one for each block'
    if by == "MATERIALS" and not source.material_slots:
        return f'"{source.name}" has no materials; assign one for each block'
    if by == "COLOR_ATTRIBUTE" and source.data.color_attributes.active_color is None:
        return f'"{source.name}" has no color attribute; paint one in Vertex Paint'
    return None


_METHODS = [
    (
        "VERTEX_GROUPS",
        "Vertex Groups",
        "A block for each vertex group, where it is the strongest. Unweighted surface is soft",
        "GROUP_VERTEX",
        0,
    ),
    ("MATERIALS", "Materials", "A block for each material", "MATERIAL", 1),
    (
        "LOOSE_PARTS",
        "Loose Parts",
        "A block for each piece that is joined to no other",
        "STICKY_UVS_DISABLE",
        2,
    ),
    (
        "COLOR_ATTRIBUTE",
        "Color Attribute",
        "A block for each color of the active color attribute. White is soft",
        "GROUP_VCOL",
        3,
    ),
]


class STRUCTSURFEL_OT_blocks_from_mesh(_StartingPoint):
    bl_idname = "structsurfel.blocks_from_mesh"
    bl_label = "Blocks from Mesh"
    bl_description = "Replace the painted blocks with ones that the mesh already marks out"

    by: EnumProperty(name="From", description="What marks the blocks out", items=_METHODS)
    gap: FloatProperty(
        name="Gap",
        description="The width of the soft band where two blocks meet, along the surface. "
        "Unless it is set, 2% of the object's size",
        min=0,
        step=1,
        precision=3,
        subtype="DISTANCE",
        options={"SKIP_SAVE"},
    )
    bones_only: BoolProperty(
        name="Bones Only",
        description="If an armature deforms the mesh, use only the groups of its deforming bones",
        default=True,
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return next(
            f"{method[2]}. Replaces the painted blocks"
            for method in _METHODS
            if method[0] == properties.by
        )

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "by")
        if self.by != "LOOSE_PARTS":
            self.layout.prop(self, "gap")
        if self.by == "VERTEX_GROUPS":
            self.layout.prop(self, "bones_only")

    def partition(self, context: Context, source: Object, shape: ss.Mesh) -> _Partition:
        if self.by == "VERTEX_GROUPS":
            titles = vertex_groups.usable(source, bones_only=self.bones_only)
            found = vertex_groups.weights(context, source, titles)
            labels, weights = strongest_groups(found, len(shape.vertices))
            return _Partition(labels, titles, weights)
        if self.by == "LOOSE_PARTS":
            parts = loose_parts(shape)
            return _Partition(parts[:, None], [f"Part {n + 1}" for n in range(parts.max() + 1)])
        with meshes.evaluated(context, source) as mesh:
            return (_by_materials if self.by == "MATERIALS" else _by_colors)(source, mesh)

    def run(self, context: Context, subject: Object) -> None:
        if reason := _obstacle(subject, self.by):
            raise ss.InputError(reason)
        session.finish(context, subject)
        session.reveal(context, subject)
        with meshes.trial_uvs(context, subject) as has_new_uvs:
            shape = meshes.evaluated_shape(context, subject)
            partition = self.partition(context, subject, shape)
            if not self.properties.is_property_set("gap"):
                self.gap = float(f"{_USUAL_GAP * np.ptp(shape.vertices, axis=0).max():.2g}")
            image = label_map(
                shape,
                partition.labels,
                partition.weights,
                gap=0 if self.by == "LOOSE_PARTS" else self.gap,
                size=maps.size_for(subject),
            )
            image = dilate(image, BLEED)
            kept = np.flatnonzero(np.bincount(image.ravel() + 1)[1:])
            if not 0 < len(kept) <= blocks.MOST_BLOCKS:
                raise ss.InputError(
                    f"that would make {len(kept):,} blocks, "
                    f"past the limit of {blocks.MOST_BLOCKS:,}"
                    if len(kept)
                    else "that leaves the whole mesh soft; mark some blocks out, or narrow the gap"
                )

        titles = [partition.titles[label] for label in kept]
        if partition.names is None:
            origins = [f"{self.by} {title}" for title in titles]
            names = blocks.names_for(subject, origins)
        else:
            names = [partition.names[label] for label in kept]
            origins = [f"{self.by} {name}" for name in names]
        table = np.full((len(partition.titles) + 1, 3), 255, np.uint8)
        table[kept] = blocks.colors(names)
        blocks.start_over(subject, names, titles, origins)
        if armature := bones.armature_of(subject):
            for block in subject.structsurfel_paint.blocks:
                link_namesake(block, armature)
        self.apply(subject, shape, table[image])
        if has_new_uvs or subject.structsurfel.softness is None:
            maps.replace(subject, "softness")
        marked = partition.used_labels()
        if lost := [partition.titles[label] for label in np.setdiff1d(marked, kept)]:
            listed = textwrap.shorten(", ".join(lost), 80, placeholder=" and more")
            self.report({"WARNING"}, f"The gaps leave no room for {listed}")
        self.warn_of_modifiers(context, subject)


register, unregister = registry.of(STRUCTSURFEL_OT_cloth_grid, STRUCTSURFEL_OT_blocks_from_mesh)
