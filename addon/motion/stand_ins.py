# SPDX-License-Identifier: GPL-3.0-or-later
"""A hidden, empty mesh with the source's place and armature, which takes over if that is deleted.

It also has Blender evaluate the hidden source's transform, without its mesh, and the pose of a
hidden armature. Apply Transform on a parent would otherwise give the source a stale matrix.
"""

import bpy
from bpy.types import Object

from ..base import bones
from ..surfaces import hidden_objects
from . import fcurves
from .tracks import indirect_cause

_PARENTING = ("parent", "parent_type", "parent_bone", "matrix_parent_inverse")
_VECTORS = ("location", "rotation_euler", "rotation_quaternion", "scale")
_TRANSFORM = ("rotation_mode", *_VECTORS, *(f"delta_{name}" for name in _VECTORS))


def update(surface: Object) -> Object | None:
    """Makes the stand-in if one is needed, and copies only what has changed."""
    bake = surface.structsurfel_bake
    source, stand_in, armature = bake.source, bake.stand_in, bones.armature_of(bake.source)
    if source is None or not (stand_in or armature or source.parent):
        return stand_in
    is_still = stand_in is None or not (len(fcurves.keyed(source)) or indirect_cause(source))
    if stand_in is None:
        stand_in = bake.stand_in = _new(f"{surface.name} stand-in")
    wanted = [
        (bake, "armature", armature),
        (stand_in.modifiers[0], "object", armature),
        (stand_in.constraints[0], "target", source),
        *((stand_in, name, getattr(source, name)) for name in _PARENTING + _TRANSFORM * is_still),
    ]
    for owner, name, value in wanted:
        if getattr(owner, name) != value:
            setattr(owner, name, value)
    return stand_in


def _new(name: str) -> Object:
    stand_in = hidden_objects.new_hidden(name, bpy.data.meshes.new(f".{name}"))
    # Without envelopes, it would ask only for the bones that it has weights for.
    stand_in.modifiers.new("Armature", "ARMATURE").use_bone_envelopes = True
    stand_in.constraints.new("COPY_TRANSFORMS")
    return stand_in
