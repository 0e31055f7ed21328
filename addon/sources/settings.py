# SPDX-License-Identifier: GPL-3.0-or-later
"""What a bake is made from, kept on the source as `Object.structsurfel`."""

from bpy.props import (
    BoolProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Image, Object, PropertyGroup

from ..base import registry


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
    use_elastic: BoolProperty(
        name="Elastic",
        description="Have the next bake's soft surface keep its volume and its detail as it bends. "
        "Otherwise it only blends the blocks' motions",
        default=True,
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


register, unregister = registry.pointer(
    Object, "structsurfel", StructsurfelSettings, "Structsurfel", "What a bake is made from"
)
