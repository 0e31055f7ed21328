# SPDX-License-Identifier: GPL-3.0-or-later
"""The level-of-detail settings, kept on the scene as `Scene.structsurfel_detail`."""

from bpy.props import BoolProperty, FloatProperty, IntProperty
from bpy.types import PropertyGroup, Scene

from ..base import registry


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


register, unregister = registry.pointer(
    Scene,
    "structsurfel_detail",
    StructsurfelDetail,
    "Structsurfel Detail",
    "How finely surfels show",
)
