# SPDX-License-Identifier: GPL-3.0-or-later
"""What drives a surface, kept on it as `Object.structsurfel_motion`."""

from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Mesh, Object, PropertyGroup

from ..base import bones, registry
from ..surfaces import baked
from . import deforming, drivers
from .spring_settings import StructsurfelMuscle, StructsurfelPull, StructsurfelSprings


def _switch(motion: Any, context: Context) -> None:
    if motion.is_editing:
        motion.is_editing = False
    drivers.switch(context, motion.id_data)


def _set_mode(motion: Any, mode: int) -> None:
    motion[deforming.MODE] = mode


def _redraw(owner: Any, _: Context) -> None:
    owner.id_data.update_tag()


def _show_controls(owner: Any, context: Context) -> None:
    drivers.show_controls(context, owner.id_data)


def _edit(motion: Any, context: Context) -> None:
    # A box that is dragged round some controls would take the surface too.
    surface = motion.id_data
    surface.hide_select = motion.is_editing
    _show_controls(motion, context)
    # The timeline shows the sliders' keys only while it is selected.
    if not motion.is_editing and context.view_layer.objects.active == surface:
        baked.select_only(context, surface)


def _can_be_followed(_: Any, thing: Object) -> bool:
    return deforming.can_be_followed(thing) and not thing.name.startswith(".")


def _armature(block: Any) -> Object | None:
    return baked.armature_of(block.id_data)


def _bone(block: Any) -> str:
    armature = _armature(block)
    bone = bones.find(block, armature) if armature else None
    return str(bone.name if bone else block.bone_name)


def _choose_bone(block: Any, name: str) -> None:
    bones.remember(block, _armature(block), name)
    block.is_bone_chosen = True
    block.id_data.update_tag()


class StructsurfelMotionBlock(bones.BoneLink, PropertyGroup):
    """One block, under the block's name and in the model's order."""

    is_pinned: BoolProperty(
        name="Pinned",
        description="Hold this block with its control, which can be moved, keyed or parented",
        update=_show_controls,
        options=set(),
    )
    bone: StringProperty(
        name="Bone",
        description="The bone that this block follows. With none, it stays with the source object",
        get=_bone,
        set=_choose_bone,
    )
    is_bone_chosen: BoolProperty(
        name="Bone Is Chosen", description="The bone was set by hand, and a rebake keeps it"
    )
    is_keyframed: BoolProperty(
        name="Keyframed", description="The control has its keys from Bake to Keyframes"
    )
    earlier: PointerProperty(
        type=Object, name="Earlier", description="The control as it was before Bake to Keyframes"
    )


class StructsurfelShapeKey(PropertyGroup):
    value: FloatProperty(name="Value", description="The shape key's value at the bake")


class StructsurfelShape(PropertyGroup):
    value: FloatProperty(
        name="Value",
        description="The shape's weight",
        soft_min=0,
        soft_max=1,
        min=-10,
        max=10,
        update=_redraw,
    )


class StructsurfelCorrection(PropertyGroup):
    """Its mesh also holds its pose. corrections.py reads that."""

    mesh: PointerProperty(type=Mesh, name="Mesh", description="What was sculpted")


class StructsurfelRecording(PropertyGroup):
    """A property's value on each frame, as the bytes of floats under "values"."""

    owner: PointerProperty(type=Object, name="Owner", description="The object that was recorded")
    is_own: BoolProperty(name="Own", description="The surface itself was recorded")
    path: StringProperty(name="Path", description="The property that was recorded")
    frame_start: IntProperty(name="Start", description="The first frame that was recorded")


class StructsurfelMotion(PropertyGroup):
    driver: EnumProperty(
        name="Driver",
        description="What moves the blocks",
        items=[
            (name, each.label, each.description, each.icon, number)
            for number, (name, each) in enumerate(drivers.DRIVERS.items())
        ],
        update=_switch,
        options=set(),
    )
    blocks: CollectionProperty(
        type=StructsurfelMotionBlock, name="Blocks", description="Each block's pin and bone"
    )
    active_block: IntProperty(name="Block", description="One of the rigid blocks", options=set())
    mesh: PointerProperty(
        type=Object,
        name="Mesh",
        description="The mesh to follow, such as a low-polygon copy in the same place. "
        "If empty, the source itself",
        poll=_can_be_followed,
        update=_switch,
    )
    follow: EnumProperty(
        name="Follow",
        description="How the model follows the mesh",
        items=[
            ("EXACT", "Exact", "Every surfel rides on the mesh. This needs no paint", 0),
            ("BLOCKS", "Blocks", "Each block takes the rigid motion that fits the mesh best", 1),
        ],
        get=deforming.mode_of,
        set=_set_mode,
        update=_switch,
        options=set(),
    )
    shapes: CollectionProperty(
        type=StructsurfelShape, name="Shapes", description="The shape keys that were baked"
    )
    active_shape: IntProperty(name="Shape", description="A baked shape key", options=set())
    corrections: CollectionProperty(
        type=StructsurfelCorrection, name="Corrections", description="Shapes for given poses"
    )
    active_correction: IntProperty(
        name="Correction", description="A sculpted shape for one pose", options=set()
    )
    sculpted: PointerProperty(
        type=Object, name="Sculpted", description="The correction that is being sculpted"
    )
    rest_frame: IntProperty(
        name="Rest Frame",
        description="The frame whose shape the next Bake takes, whatever the current frame is",
        default=1,
        options=set(),
    )
    baked_frame: IntProperty(name="Baked Frame", description="The frame that the bake was made at")
    rest_matrix: FloatVectorProperty(
        name="Rest Matrix",
        description="The source's place in the world at the bake",
        size=(4, 4),
        subtype="MATRIX",
    )
    rest_shape_keys: CollectionProperty(
        type=StructsurfelShapeKey, name="Rest Shape Keys", description="Their values at the bake"
    )
    springs: PointerProperty(
        type=StructsurfelSprings, name="Springs", description="The mass-spring's settings"
    )
    muscles: CollectionProperty(
        type=StructsurfelMuscle, name="Muscles", description="Sliders that pull blocks to a pose"
    )
    active_muscle: IntProperty(
        name="Muscle", description="A slider that pulls blocks to a pose", options=set()
    )
    is_editing: BoolProperty(
        name="Edit Pins and Muscles",
        description="Pause the simulation and show all controls, to pin some or to pose a muscle",
        update=_edit,
        options=set(),
    )
    recordings: CollectionProperty(
        type=StructsurfelRecording,
        name="Recordings",
        description="The motion that reaches the mass-spring by other ways than keys",
    )
    keyframed_driver: StringProperty(
        name="Keyframed Driver", description="The driver that Bake to Keyframes took its keys from"
    )


register, unregister = registry.of(
    StructsurfelMotionBlock,
    StructsurfelShapeKey,
    StructsurfelShape,
    StructsurfelCorrection,
    StructsurfelRecording,
    StructsurfelPull,
    StructsurfelMuscle,
    StructsurfelSprings,
    registry.pointer(
        Object,
        "structsurfel_motion",
        StructsurfelMotion,
        "Structsurfel Motion",
        "What moves the blocks",
    ),
)
