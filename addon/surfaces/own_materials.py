# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a bake's triangles the source's materials, and keeps them up with later edits.

Its mesh lists the originals in a custom property, so that Blender reports their edits too.
"""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import ID, Material, Mesh, Object

from ..materials.shader_graphs import trees_of
from ..nodes import material as materials
from ..nodes import primitives, rest_coordinates
from . import hidden_objects

_ORIGINALS, _FOLLOWS = "structsurfel_materials", "structsurfel_follows"
_ACROSS_FACES = ("AMBIENT_OCCLUSION", "BEVEL", "SUBSURFACE_SCATTERING")


def _slots_of(source: Object) -> list[Material | None]:
    return [slot.material for slot in source.material_slots] or [None]


def _originals(mesh: Mesh) -> list[Material | None]:
    return [mesh[_ORIGINALS].get(str(slot)) for slot in range(len(mesh.materials) - 1)]


def give(mesh: Mesh, source: Object, originals: Sequence[Material | None]) -> None:
    """Materials that modifiers gave the source are not in its slots, and so stay."""
    mesh[_FOLLOWS] = list(originals) == _slots_of(source)
    for _ in range(len(originals) + 1):
        mesh.materials.append(None)
    _show(mesh, source, originals)


def _show(mesh: Mesh, source: Object, originals: Sequence[Material | None]) -> None:
    earlier = hidden_objects.made_for(mesh)
    mesh[_ORIGINALS] = {str(slot): each for slot, each in enumerate(originals) if each}
    for slot, original in enumerate(originals, 1):
        shown: Material | None = original
        made: list[ID] = []
        if original is None and mesh.color_attributes.default_color_name:
            shown = materials.for_vertex_colors(f".{source.name} colors")
        elif original is not None and rest_coordinates.would_slide(original):
            shown, made = rest_coordinates.stuck(original, source)
        for each in (shown, *made) if shown and shown != original else ():
            each[hidden_objects.IS_OURS] = True
        mesh.materials[slot] = shown
    mesh[hidden_objects.IS_WHOLE] = any(map(_needs_one_object, filter(None, originals)))
    hidden_objects.discard(earlier)


def _needs_one_object(material: Material) -> bool:
    """Cycles follows light under the surface, and finds its shape, only within one object."""
    for node in (node for tree in trees_of(material.node_tree) for node in tree.nodes):
        if node.type == "OUTPUT_MATERIAL":
            is_displaced = material.displacement_method != "BUMP"
            sockets = [node.inputs["Volume"], *[node.inputs["Displacement"]] * is_displaced]
        elif node.type == "NEW_GEOMETRY":
            sockets = [node.outputs["Pointiness"]]
        elif node.type == "BSDF_PRINCIPLED":
            sockets = [node.inputs["Subsurface Weight"]]
            if sockets[0].default_value > 0:
                return True
        else:
            sockets = node.outputs if node.type in _ACROSS_FACES else []
        if any(socket.is_linked for socket in sockets):
            return True
    return False


def tend(surface: Object, edited: set[Any]) -> bool:
    """True if anything has changed."""
    bake = surface.structsurfel_bake
    if not bake.triangles or _ORIGINALS not in bake.triangles.data or bake.triangles.data.library:
        return False
    mesh = bake.triangles.data
    now = before = _originals(mesh)
    # A slot that was added since has none of these faces.
    if bake.source and mesh[_FOLLOWS] and len(_slots_of(bake.source)) >= len(before):
        now = _slots_of(bake.source)[: len(before)]
    if now == before and edited.isdisjoint(before):
        return False
    shown = [*mesh.materials][1:]
    is_whole = any(map(_needs_one_object, filter(None, now)))
    is_plain = shown == now and not any(map(rest_coordinates.would_slide, filter(None, now)))
    if is_plain and is_whole == mesh[hidden_objects.IS_WHOLE]:
        return False
    _show(mesh, bake.source or surface, now)
    for holder in bpy.data.objects:
        if holder.data == mesh:
            hidden_objects.choose_parts(holder)
    return True


def keyed(surfaces: list[Object]) -> set[Material | None]:
    """The originals whose animation the bakes' triangles have already."""
    holders = filter(None, (each.structsurfel_bake.triangles for each in surfaces))
    return {
        original
        for mesh in (each.data for each in holders if _ORIGINALS in each.data)
        for original, shown in zip(_originals(mesh), mesh.materials[1:], strict=True)
        if shown and any(each.animation_data for each in (shown, *trees_of(shown.node_tree)))
    }


def are_shown(bake: Any) -> bool:
    """Whether renders have the source's materials, and not the surface's."""
    return primitives.of(bake).is_mesh and len(bake.triangles.data.materials) > 1
