# SPDX-License-Identifier: GPL-3.0-or-later
"""What painting keeps on a source, as `Object.structsurfel_paint`."""

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import Context, Object, PropertyGroup

from ..base import axes, bones, registry
from . import brush

SOFT = -1
"""The `active_block` that paints soft surface."""
DELETE = -2
"""The `active_block` that deletes a capture's points."""
_DELETING_COLOR = 1.0, 0.1, 0.1


def color_of(name: str) -> tuple[float, ...]:
    """The sRGB values, from 0 to 1, of a block named "#rrggbb"."""
    return tuple(level / 255 for level in bytes.fromhex(name[1:]))


def active_color(source: Object) -> tuple[float, ...]:
    state = source.structsurfel_paint
    if state.active_block == DELETE:
        return _DELETING_COLOR
    is_block = 0 <= state.active_block < len(state.blocks)
    return color_of(state.blocks[state.active_block].name) if is_block else (1.0, 1.0, 1.0)


def state_of(thing: Object | None) -> "StructsurfelPaint | None":
    # Merely reading the property would add it to the object.
    if thing is None or not thing.is_property_set("structsurfel_paint"):
        return None
    state: StructsurfelPaint = thing.structsurfel_paint
    return state


def link(block: "StructsurfelPaintBlock", armature: Object, name: str) -> None:
    bones.remember(block, armature, name)
    block.linked_label = block.label


def link_namesake(block: "StructsurfelPaintBlock", armature: Object) -> None:
    """Once for each name that the block is given, so that bones can trade their names later."""
    has_link = block.label == (block.linked_label or block.bone_name)
    if block.label in armature.data.bones and not has_link:
        link(block, armature, block.label)


def _load_brush(state: "StructsurfelPaint", context: Context) -> None:
    if state.is_painting and state.id_data.mode == "TEXTURE_PAINT":
        brush.load(context.scene, active_color(state.id_data), state.paint_through)


def _scale(state: "StructsurfelPaint") -> float:
    return float(abs(state.id_data.matrix_world.determinant()) ** (1 / 3) or 1)


def _gap(state: "StructsurfelPaint") -> float:
    return float(state.own_gap * _scale(state))


def _set_gap(state: "StructsurfelPaint", width: float) -> None:
    state.own_gap = width / _scale(state)


def _up_axis(state: "StructsurfelPaint") -> int:
    return [name for name, *_ in axes.NAMED].index(axes.up_of(state.id_data) or "Z")


def _set_up_axis(state: "StructsurfelPaint", number: int) -> None:
    axes.set_up_axis(state.id_data, axes.NAMED[number][0])


def _show_gaps(state: "StructsurfelPaint", _: Context) -> None:
    state.show_paint |= state.show_gaps


class StructsurfelPaintPair(PropertyGroup):
    """Its `name` is those of two blocks, in order, with a space between."""


class StructsurfelPaintBlock(bones.BoneLink, PropertyGroup):
    """Its `name` is its colour, as "#rrggbb". It is linked to the bone it is made or named for."""

    label: StringProperty(name="Name", description="What this block and its control are called")
    size: IntProperty(
        name="Surfels", description="How many surfels the block has, or -1 if unknown", default=-1
    )
    is_estimate: BoolProperty(name="Estimated", description="The count is not that of a bake")
    linked_label: StringProperty(name="Linked Name", description="Its name when it got its bone")
    origin: StringProperty(
        name="Origin", description="The vertex group, material or part that it was made from"
    )


class StructsurfelPaint(PropertyGroup):
    blocks: CollectionProperty(
        type=StructsurfelPaintBlock, name="Blocks", description="The hardness map's rigid parts"
    )
    former_blocks: CollectionProperty(
        type=StructsurfelPaintBlock,
        name="Former Blocks",
        description="Blocks of earlier starting points, whose colors are kept for their return",
    )
    active_block: IntProperty(
        name="Block",
        description="Click a block to paint or fill with it. Double-click to rename it",
        min=DELETE,
        update=_load_brush,
        options=set(),
    )
    paint_through: BoolProperty(
        name="Paint Through",
        description="Paint the far side and hidden parts too, to get all the way round a limb",
        default=True,
        update=_load_brush,
        options=set(),
    )
    flood_by_color: BoolProperty(
        name="By Color",
        description="Flood only over colors like that of the clicked point",
        options=set(),
    )
    flood_tolerance: FloatProperty(
        name="Tolerance",
        description="How far red, green and blue may each be from those of the clicked point",
        default=0.15,
        min=0,
        max=1,
        subtype="FACTOR",
        options=set(),
    )
    flood_across: BoolProperty(
        name="Across Blocks",
        description="Flood into points whose paint differs from that of the clicked one",
        options=set(),
    )
    auto_bake: BoolProperty(
        name="Bake After Each Stroke",
        description="Show the mended pose at once. For a large capture, turn this off and "
        "press Bake after several strokes",
        default=True,
        options=set(),
    )
    show_paint: BoolProperty(
        name="Show Paint",
        description="Show the blocks, and a mesh's feature points and cage while it is active",
        options=set(),
    )
    show_surroundings: BoolProperty(
        name="Show Surroundings",
        description="Show the ground and backdrop that the auto-rig left out. "
        "A bake takes those of their points that you paint",
        options=set(),
    )
    map_size: EnumProperty(
        name="New Maps",
        description="The width and height of the maps that are made for this mesh",
        items=[
            (str(size), f"{size} px", f"Make maps of {size} by {size} pixels", size)
            for size in (512, 1024, 2048, 4096)
        ],
        default="1024",
        options=set(),
    )

    up_axis: EnumProperty(
        name="Up Axis",
        description="The axis that points up in the capture's file. Exports use it too",
        items=axes.NAMED,
        get=_up_axis,
        set=_set_up_axis,
        options=set(),
    )
    gap: FloatProperty(
        name="Gap",
        description="The width of the soft band that a bake grows where two blocks of a capture "
        "meet. The paint stays as it is",
        min=0,
        step=1,
        precision=3,
        subtype="DISTANCE",
        get=_gap,
        set=_set_gap,
        options=set(),
    )
    own_gap: FloatProperty(name="Own Gap", description="In the object's units, to scale with it")
    show_gaps: BoolProperty(
        name="Show Gaps",
        description="Show the gaps in white. They grow again after each change, which "
        "takes a moment on a large capture",
        update=_show_gaps,
        options=set(),
    )
    apart: CollectionProperty(
        type=StructsurfelPaintPair, name="Apart", description="Blocks that part cleanly"
    )

    is_painting: BoolProperty(name="Painting", description="Texture Paint works on the blocks")
    on_pose: BoolProperty(name="On Pose", description="A capture is painted on its posed model")
    listed_map: StringProperty(name="Listed Map", description="The image that the list is of")
    artist_uv_map: StringProperty(
        name="Former UV Map", description="The UV map to make active again after painting"
    )
    revealed: BoolProperty(
        name="Revealed", description="The mesh took the place of its surfels for painting"
    )
    last_edit: IntProperty(name="Last Edit", description="Lets undo find the fills to take back")


register, unregister = registry.of(
    StructsurfelPaintPair,
    StructsurfelPaintBlock,
    registry.pointer(
        Object, "structsurfel_paint", StructsurfelPaint, "Structsurfel Paint", "The list of blocks"
    ),
)
