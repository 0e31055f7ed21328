# SPDX-License-Identifier: GPL-3.0-or-later
"""Remembers a block's bone. Blender does not rename bones in an add-on's properties, so a bone is
also known by its place and its number."""

from typing import Any

import bpy
from bpy.props import FloatVectorProperty, IntVectorProperty, StringProperty
from bpy.types import Bone, Modifier, Object

MADE_BY = "structsurfel_made_by"
"""A custom property of the armatures and bones that the add-on made."""


class BoneLink:
    """Mixed into a `PropertyGroup`, for `remember` and `find`."""

    bone_name: StringProperty(name="Bone Name", description="The bone's name when it was set")
    bone_place: FloatVectorProperty(
        name="Bone Place", description="The bone's head and tail when it was set", size=6
    )
    bone_number: IntVectorProperty(
        name="Bone Number", description="The bone's index, and the count of bones", size=2
    )


def modifier_of(source: Object | None) -> Modifier | None:
    modifiers = source.modifiers if source else ()
    return next((each for each in modifiers if each.type == "ARMATURE" and each.object), None)


def armature_of(source: Object | None) -> Object | None:
    modifier = modifier_of(source)
    return modifier and modifier.object


def deformed_by(armature: Object) -> list[Object]:
    return [each for each in bpy.context.scene.objects if armature_of(each) == armature]


def remember(block: Any, armature: Object | None, name: str) -> None:
    block.bone_name = name
    if armature and (bone := armature.data.bones.get(name)):
        bones = armature.data.bones
        block.bone_place, block.bone_number = place_of(bone), (bones.find(name), len(bones))


def find(block: Any, armature: Object) -> Bone | None:
    if not block.bone_name:
        return None
    bones, place = armature.data.bones, block.bone_place[:]
    named = bones.get(block.bone_name)
    index, count = block.bone_number
    numbered = bones[index] if count == len(bones) else None
    if named and (named == numbered or place_of(named) == place):
        return named
    in_place = [bone for bone in bones if place_of(bone) == place]
    if numbered in in_place:
        return numbered
    # Rigs stack helper bones on the ones that deform.
    return next((bone for bone in in_place if bone.use_deform), named or numbered)


def place_of(bone: Bone) -> tuple[float, ...]:
    return (*bone.head_local, *bone.tail_local)


def parent_row(bone: Bone, rows: dict[str, int]) -> int:
    """The row of the bone's nearest ancestor among `rows`, or -1."""
    return next((rows[each.name] for each in bone.parent_recursive if each.name in rows), -1)
