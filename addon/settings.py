# SPDX-License-Identifier: GPL-3.0-or-later
"""What is kept on a source object, as `Object.structsurfel`."""

from collections.abc import Iterator

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Context, Image, Mesh, Object, PropertyGroup, Scene


class StructsurfelBlock(PropertyGroup):
    """One block of the bake, under the block's name and in the model's order."""

    control: PointerProperty(type=Object, name="Control", description="Moves this block")
    part: PointerProperty(type=Object, name="Surfels", description="Holds this block's surfels")
    rest: FloatVectorProperty(
        name="Rest", description="Where in the world the control is at rest", subtype="XYZ"
    )
    color: FloatVectorProperty(
        name="Color", description="The block's paint", subtype="COLOR_GAMMA", min=0, max=1
    )


def owns_its_bake(source: Object) -> bool:
    """A duplicate of a baked source points at the original's objects."""
    surface = source.structsurfel.surface
    return surface is not None and surface.structsurfel.source in (source, None)


def _swap_with_source(settings: "StructsurfelSettings", context: Context) -> None:
    source = settings.id_data
    if not owns_its_bake(source):
        return
    if source.name in context.view_layer.objects:
        source.hide_set(not settings.show_source)
    if settings.collection is not None:
        settings.collection.hide_viewport = settings.show_source
    select_only(context, source if settings.show_source else settings.surface)


def _active_block(settings: "StructsurfelSettings") -> int:
    active = bpy.context.view_layer.objects.active
    return next((i for i, block in enumerate(settings.blocks) if block.control == active), -1)


def _select_control(settings: "StructsurfelSettings", index: int) -> None:
    if 0 <= index < len(settings.blocks) and settings.blocks[index].control:
        settings.show_source = False
        select_only(bpy.context, settings.blocks[index].control)


class StructsurfelSettings(PropertyGroup):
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
        description="About how many surfels to bake. More show finer detail, and play slower",
        default=100_000,
        min=100,
        soft_max=2_000_000,
        max=100_000_000,
        options=set(),
    )
    show_source: BoolProperty(
        name="Show Source Mesh",
        description="Show the mesh in place of the surfels in the viewport, to paint or edit it",
        update=_swap_with_source,
        options=set(),
    )

    stored: PointerProperty(type=Mesh, name="Bake", description="Holds the bake in the file")
    surface: PointerProperty(
        type=Object, name="Surface", description="Holds the soft surfels, and carries the controls"
    )
    source: PointerProperty(
        type=Object, name="Source", description="On a surface, the mesh that it was baked from"
    )
    origin: FloatVectorProperty(
        name="Origin", description="Where in the world the surface is at rest", subtype="XYZ"
    )
    bounds: FloatVectorProperty(
        name="Bounds", description="The mesh's box in the world when it was baked", size=6
    )
    collection: PointerProperty(
        type=Collection, name="Collection", description="Holds the objects of the bake"
    )
    blocks: CollectionProperty(type=StructsurfelBlock, name="Blocks", description="The rigid parts")
    active_block: IntProperty(
        name="Block",
        description="Select this block's control, to move, rotate or key it",
        get=_active_block,
        set=_select_control,
        options=set(),
    )
    summary: StringProperty(name="Summary", description="What the bake made")
    warnings: StringProperty(name="Warnings", description="The bake's doubts, one on each line")
    source_was_rendered: BoolProperty(
        name="Source Was Rendered", description="What Clear sets the mesh back to", default=True
    )


def baked_sources(scene: Scene) -> Iterator[Object]:
    """The source of each surface in the scene. An appended one is in no scene itself."""
    surfaces = set()
    for candidate in bpy.data.objects:
        # Merely reading the property would add it to every object.
        if candidate.type == "MESH" and candidate.is_property_set("structsurfel"):
            surface = candidate.structsurfel.surface
            if (
                owns_its_bake(candidate)
                and surface not in surfaces
                and scene in surface.users_scene
            ):
                surfaces.add(surface)
                yield candidate


def active_source(context: Context) -> Object | None:
    """The mesh that the active object is, or that it is a part or a control of."""
    active = context.view_layer.objects.active
    if active is None:
        return None
    for source in baked_sources(context.scene):
        settings = source.structsurfel
        if active == settings.surface or any(
            active in (block.control, block.part) for block in settings.blocks
        ):
            return source
    return active if active.type == "MESH" else None


def select_only(context: Context, chosen: Object) -> None:
    layer = context.view_layer
    layer.update()
    if chosen.name in layer.objects:
        for selected in list(layer.objects.selected):
            selected.select_set(False)
        chosen.select_set(True)
        layer.objects.active = chosen


def register() -> None:
    bpy.utils.register_class(StructsurfelBlock)
    bpy.utils.register_class(StructsurfelSettings)
    Object.structsurfel = PointerProperty(
        type=StructsurfelSettings, name="Structsurfel", description="The maps and the bake"
    )


def unregister() -> None:
    del Object.structsurfel
    bpy.utils.unregister_class(StructsurfelSettings)
    bpy.utils.unregister_class(StructsurfelBlock)
