# SPDX-License-Identifier: GPL-3.0-or-later
"""What a bake made, kept on its surface as `Object.structsurfel_bake`, and how to find it."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Context, Mesh, Object, PropertyGroup, Scene

from ..base import bones, registry
from . import hidden_objects

FROZEN = "The model is frozen; press Unfreeze first"
PROXY = "structsurfel_proxy"
"""A custom property of a proxy that we made: its matrix at rest, in the space of the source."""


class StructsurfelBlock(bones.BoneLink, PropertyGroup):
    """One block of the bake, in the model's order. A skeleton's block is linked to its bone."""

    label: StringProperty(name="Label", description="The block's name in the Paint panel")
    control: PointerProperty(type=Object, name="Control", description="Moves this block")
    rest: FloatVectorProperty(
        name="Rest", description="Where in the world the control is at rest", subtype="XYZ"
    )
    color: FloatVectorProperty(
        name="Color", description="The block's paint", subtype="COLOR_GAMMA", min=0, max=1
    )
    size: IntProperty(name="Surfels", description="How many surfels the block has")


def _swap_with_source(bake: Any, context: Context) -> None:
    surface, source = bake.id_data, bake.source
    if source is None:
        return
    if bake.show_source and context.scene not in source.users_scene:
        context.scene.collection.objects.link(source)
    source.hide_viewport = not bake.show_source
    context.view_layer.update()
    present = set(context.view_layer.objects)
    for thing in present.intersection([surface, bake.frozen, *controls(surface)]):
        thing.hide_set(bake.show_source)
    if source in present:
        source.hide_set(False)
    select_only(context, source if bake.show_source else bake.frozen or surface)


def _active_block(bake: Any) -> int:
    active = bpy.context.view_layer.objects.active
    return next((i for i, block in enumerate(bake.blocks) if block.control == active), -1)


def _select_control(bake: Any, index: int) -> None:
    if 0 <= index < len(bake.blocks) and bake.blocks[index].control:
        if bake.show_source:
            bake.show_source = False
        select_only(bpy.context, bake.blocks[index].control)


def _redraw(bake: Any, _: Context) -> None:
    bake.id_data.update_tag()


def _show_discs(bake: Any, _: Context) -> None:
    for holder in hidden_objects.holders(bake):
        hidden_objects.show_discs(holder, bake.use_discs)


class StructsurfelBake(PropertyGroup):
    source: PointerProperty(type=Object, name="Source", description="The mesh that was baked")
    stored: PointerProperty(type=Mesh, name="Bake", description="Holds the bake in the file")
    soft: PointerProperty(type=Object, name="Soft", description="Holds this frame's soft surfels")
    hard: PointerProperty(type=Object, name="Hard", description="Holds the blocks' surfels at rest")
    triangles: PointerProperty(type=Object, name="Triangles", description="Holds the mesh at rest")
    carried: PointerProperty(
        type=Object, name="Carried", description="Holds its soft points, posed"
    )
    frozen: PointerProperty(
        type=Object, name="Frozen", description="The plain copy that is shown in this one's place"
    )
    cage: PointerProperty(type=Object, name="Cage", description="The mesh that carried the source")
    stand_in: PointerProperty(
        type=Object, name="Stand-In", description="Has the source's place and its armature"
    )
    armature: PointerProperty(
        type=Object,
        name="Armature",
        description="The source's. Duplicate points this at its copy, if it makes one",
    )
    collection: PointerProperty(
        type=Collection, name="Collection", description="Holds the objects of the bake"
    )
    origin: FloatVectorProperty(
        name="Origin", description="Where in the world the surface is at rest", subtype="XYZ"
    )
    bounds: FloatVectorProperty(
        name="Bounds", description="The mesh's box in the world when it was baked", size=6
    )
    is_open: BoolProperty(
        name="Open", description="The mesh had borders, so its back may show", options={"HIDDEN"}
    )
    blocks: CollectionProperty(type=StructsurfelBlock, name="Blocks", description="The rigid parts")
    active_block: IntProperty(
        name="Block",
        description="Select this block's control, to move, rotate or key it",
        get=_active_block,
        set=_select_control,
        options=set(),
    )
    summary: StringProperty(name="Summary", description="What the bake made, a sentence a line")
    warnings: StringProperty(name="Warnings", description="The bake's warnings, one on each line")
    disc_warnings: StringProperty(
        name="Disc Warnings", description="Those that hold only for discs"
    )
    paint_fingerprint: StringProperty(
        name="Paint Fingerprint", description="Tells whether the paint changed after the bake"
    )
    show_source: BoolProperty(
        name="Show Source Mesh",
        description="Show the mesh in place of the surfels in the viewport, to edit it",
        update=_swap_with_source,
        options=set(),
    )
    color_by: EnumProperty(
        name="Color By",
        description="What the surfels' colors show in the Solid viewport",
        items=[
            ("COLOR", "Color", "The model's own colors"),
            ("BLOCK", "Blocks", "Each rigid block in its paint, and the soft surface in white"),
            ("GENERATED", "New", "In orange, the new surfels that fill stretched gaps"),
        ],
        update=_redraw,
        options=set(),
    )
    look: EnumProperty(
        name="Render As",
        description="What renders and lit views show",
        items=[
            ("MESH", "Mesh", "Triangles, with all of the source's own materials", 1),
            ("DISCS", "Discs", "A disc of one color for each surfel", 0),
        ],
        default="DISCS",
        update=_redraw,
        options=set(),
    )
    use_discs: BoolProperty(
        name="Real Geometry",
        description="Build the geometry of a render in the viewport too, for viewport renders, "
        "exports and Convert to Mesh. Much slower",
        update=_show_discs,
        options=set(),
    )

    @property
    def has_triangles(self) -> bool:
        return bool(self.triangles and self.carried)


def is_surface(thing: Object) -> bool:
    # Merely reading the property would add it to every object.
    return thing.is_property_set("structsurfel_bake") and thing.structsurfel_bake.stored is not None


def all_surfaces() -> list[Object]:
    """Oldest first, so that an original comes before its duplicates."""
    found = [thing for thing in bpy.data.objects if thing.users and is_surface(thing)]
    return sorted(found, key=lambda surface: surface.session_uid)


def surfaces(scene: Scene) -> Iterator[Object]:
    return filter(is_surface, scene.objects)


def controls(surface: Object) -> list[Object]:
    return [block.control for block in surface.structsurfel_bake.blocks if block.control]


def source_or_stand_in(surface: Object) -> Object | None:
    return surface.structsurfel_bake.source or surface.structsurfel_bake.stand_in


def armature_of(surface: Object) -> Object | None:
    return bones.armature_of(source_or_stand_in(surface))


def surface_of(source: Object) -> Object | None:
    """The source's surface. Of several, the one that is showing the source, or else the oldest."""
    found = [each for each in all_surfaces() if each.structsurfel_bake.source == source]
    found = [each for each in found if each.users_collection]
    return max(found, key=lambda each: each.structsurfel_bake.show_source, default=None)


def active_surface(context: Context) -> Object | None:
    """The active surface, or the one whose source, control, cage or armature is active."""
    active = context.view_layer.objects.active
    if active is None or is_surface(active):
        return active
    if found := surface_of(active):
        return found
    for surface in surfaces(context.scene):
        bake = surface.structsurfel_bake
        armature = armature_of(surface) or (bake.source and bake.source.find_armature())
        motion = surface.structsurfel_motion
        proxy = motion.mesh if motion.mesh and PROXY in motion.mesh else None
        if active in (
            bake.frozen,
            bake.cage,
            armature,
            proxy,
            motion.sculpted,
        ) or active in controls(surface):
            return surface
    return None


def frozen_obstacle(context: Context) -> str | None:
    surface = active_surface(context)
    return FROZEN if surface and surface.structsurfel_bake.frozen else None


def shown_warnings(bake: Any) -> list[str]:
    """Those that hold for its look."""
    of_discs = bake.disc_warnings.splitlines() if bake.look == "DISCS" else []
    return [*bake.warnings.splitlines(), *of_discs]


def active_source(context: Context) -> Object | None:
    if surface := active_surface(context):
        return surface.structsurfel_bake.source
    active = context.view_layer.objects.active
    if active and active.type == "ARMATURE":
        deformed = bones.deformed_by(active)
        active = deformed[0] if len(deformed) == 1 else None
    return active if active and active.type == "MESH" else None


def select_only(context: Context, chosen: Object) -> None:
    layer = context.view_layer
    layer.update()
    if chosen in set(layer.objects):
        for selected in list(layer.objects.selected):
            selected.select_set(False)
        chosen.select_set(True)
        layer.objects.active = chosen


register, unregister = registry.of(
    StructsurfelBlock,
    registry.pointer(
        Object, "structsurfel_bake", StructsurfelBake, "Structsurfel Bake", "What a bake made"
    ),
)
