# SPDX-License-Identifier: GPL-3.0-or-later
"""Remembers a block's bone. Blender does not rename bones in an add-on's properties, so a bone is
also known by its place and its number."""

from typing import Any

from bpy.types import Bone, Object


def armature_of(source: Object | None) -> Object | None:
    modifiers = source.modifiers if source else ()
    return next(
        (each.object for each in modifiers if each.type == "ARMATURE" and each.object), None
    )


def remember(block: Any, armature: Object | None, name: str) -> None:
    block.bone_name = name
    if armature and (bone := armature.data.bones.get(name)):
        bones = armature.data.bones
        block.bone_place, block.bone_number = _place(bone), (bones.find(name), len(bones))


def find(block: Any, armature: Object) -> Bone | None:
    if not block.bone_name:
        return None
    bones, place = armature.data.bones, block.bone_place[:]
    named = bones.get(block.bone_name)
    if named and _place(named) == place:
        return named
    index, count = block.bone_number
    numbered = bones[index] if count == len(bones) else None
    in_place = [bone for bone in bones if _place(bone) == place]
    if numbered in in_place:
        return numbered
    # Rigs stack helper bones on the ones that deform.
    return next((bone for bone in in_place if bone.use_deform), named or numbered)


def _place(bone: Bone) -> tuple[float, ...]:
    return (*bone.head_local, *bone.tail_local)
