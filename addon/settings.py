# SPDX-License-Identifier: GPL-3.0-or-later
"""What a bake is made from, kept on the source, and the viewport's detail, kept on the scene."""

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Image, Object, PropertyGroup, Scene


class StructsurfelSettings(PropertyGroup):
    basis: EnumProperty(
        name="From",
        description="What a bake makes the blocks of",
        items=[
            ("PAINT", "Paint", "A block for each color of the hardness map"),
            ("SKIN", "Skin", "A block for each deforming bone, with the mesh's own weights"),
            ("CAGE", "Cage", "A block for each vertex group of the cage"),
        ],
        options=set(),
    )
    hardness: PointerProperty(
        type=Image,
        name="Hardness",
        description="A map with one flat color for each rigid block. White or transparent is soft",
    )
    softness: PointerProperty(
        type=Image,
        name="Softness",
        description="An optional map of dots on white, which make the cage that bends the soft "
        "surface smoothly. A dot's red is its column and its green is its row",
    )
    uv_map: StringProperty(
        name="UV Map", description="The UV map of both maps. If empty, the one that renders use"
    )
    count: IntProperty(
        name="Surfels",
        description="About how many surfels, the small discs of the surface, to bake. "
        "More show finer detail, and play slower",
        default=100_000,
        min=100,
        soft_max=2_000_000,
        max=20_000_000,
        options=set(),
    )
    cleared: PointerProperty(
        type=Object, name="Cleared", description="The emptied surface that keeps the set-up"
    )
    is_replaced: BoolProperty(
        name="Replaced", description="A bake has hidden this mesh", options={"HIDDEN"}
    )
    was_rendered: BoolProperty(
        name="Was Rendered",
        description="What Clear sets the mesh back to",
        default=True,
        options={"HIDDEN"},
    )


class StructsurfelDetail(PropertyGroup):
    use: BoolProperty(
        name="Level of Detail",
        description="In Solid shading, draw fewer and larger surfels where a model is small on "
        "screen. Renders always use every surfel",
        default=True,
        options=set(),
    )
    tolerance: FloatProperty(
        name="Tolerance",
        description="How many pixels apart merged surfels may lie. More is faster, and blurrier",
        default=2,
        min=0.25,
        soft_max=8,
        max=64,
        precision=1,
        step=10,
        subtype="PIXEL",
        options=set(),
    )
    budget: IntProperty(
        name="Budget",
        description="The most surfels that a viewport draws, of all models together. "
        "Zero sets no limit",
        min=0,
        soft_max=20_000_000,
        options=set(),
    )
    use_frame_rate: BoolProperty(
        name="Hold Frame Rate",
        description="While anything moves, draw as coarsely as it takes to keep up with the "
        "scene's frame rate. The detail returns once all is still",
        default=True,
        options=set(),
    )


def register() -> None:
    bpy.utils.register_class(StructsurfelDetail)
    Scene.structsurfel_detail = PointerProperty(
        type=StructsurfelDetail, name="Structsurfel Detail", description="How finely surfels show"
    )
    bpy.utils.register_class(StructsurfelSettings)
    Object.structsurfel = PointerProperty(
        type=StructsurfelSettings, name="Structsurfel", description="What a bake is made from"
    )


def unregister() -> None:
    del Object.structsurfel, Scene.structsurfel_detail
    bpy.utils.unregister_class(StructsurfelDetail)
    bpy.utils.unregister_class(StructsurfelSettings)
