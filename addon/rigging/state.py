# SPDX-License-Identifier: GPL-3.0-or-later
"""What rigging keeps on a source, as `Object.structsurfel_rig`."""

from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Object, PropertyGroup

from ..base import registry
from ..surfaces import baked


def state_of(thing: Object | None) -> "StructsurfelRig | None":
    # Merely reading the property would add it to the object.
    if thing is None or not thing.is_property_set("structsurfel_rig"):
        return None
    state: StructsurfelRig = thing.structsurfel_rig
    return state


def _can_be_cage(state: Any, thing: Object) -> bool:
    is_mesh = thing.type == "MESH" and not baked.is_surface(thing) and bool(thing.data.polygons)
    return is_mesh and thing != state.id_data and not thing.name.startswith(".")


class StructsurfelMark(PropertyGroup):
    """Its `name` is its kind: HEAD or END as found, or CHOSEN_HEAD, ADDED, REMOVED or PRUNED.

    The rig is found without a REMOVED extremity, and a PRUNED one is then taken off it.
    """

    location: FloatVectorProperty(
        name="Location", description="In the source's own space", subtype="XYZ"
    )


class StructsurfelJointMark(PropertyGroup):
    """Its `name` is one of those in `ss.AutoRig.marks`."""

    location: FloatVectorProperty(
        name="Location", description="In the source's own space", subtype="XYZ"
    )
    is_given: BoolProperty(name="Given", description="The artist put it there")


class StructsurfelRig(PropertyGroup):
    kind: EnumProperty(
        name="Kind",
        description="What Auto-Rig takes the model for",
        items=[
            ("AUTO", "Auto", "Tell from its shape"),
            ("BIPED", "Biped", "It has two legs, two arms and a head"),
            ("QUADRUPED", "Quadruped", "It has four legs and a head"),
            ("PLAIN", "Plain", "Any other shape, which gets numbered bones along its limbs"),
        ],
        options=set(),
    )
    found_kind: StringProperty(name="Found Kind", description="That of the last auto-rig")
    warnings: StringProperty(name="Warnings", description="The auto-rig's, one on each line")
    keep_rest: BoolProperty(
        name="Keep Rest",
        description="Have Isolate keep the surroundings as a capture of their own, a still set",
        default=True,
        options=set(),
    )
    level: BoolProperty(
        name="Level",
        description="Have Isolate and Auto-Rig turn a capture so that its ground lies at Z = 0, "
        "unless you have moved or baked it",
        default=True,
        options=set(),
    )
    joint_marks: CollectionProperty(
        type=StructsurfelJointMark, name="Joint Marks", description="Of a biped or a quadruped"
    )
    marks: CollectionProperty(
        type=StructsurfelMark, name="Marks", description="The auto-rig's head and extremities"
    )
    show_marks: BoolProperty(
        name="Show Marks",
        description="Show the marks to drag, the head in orange and the other extremities in blue",
        default=True,
        options=set(),
    )
    cage: PointerProperty(
        type=Object,
        name="Cage",
        description="The low-polygon mesh with vertex groups that carries this one. "
        "If empty, this mesh is the cage, and is baked as a smooth surface",
        poll=_can_be_cage,
    )
    scheme: EnumProperty(
        name="Scheme",
        description="How the cage is smoothed",
        items=[
            ("CATMULL_CLARK", "Catmull-Clark", "For any faces, and best for quads"),
            ("LOOP", "Loop", "For triangles. Other faces are split first"),
        ],
        options=set(),
    )
    rounds: IntProperty(
        name="Rounds",
        description="How often the cage is subdivided. Each round makes four times the faces",
        default=3,
        min=1,
        soft_max=5,
        max=8,
        options=set(),
    )


register, unregister = registry.of(
    StructsurfelMark,
    StructsurfelJointMark,
    registry.pointer(
        Object, "structsurfel_rig", StructsurfelRig, "Structsurfel Rig", "The auto-rig and the cage"
    ),
)
