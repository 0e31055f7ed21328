# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds and clears the objects of a bake: the surface, and a control for each block.

Surfels have the world's axes and units, and are relative to the source's origin. The surface and
the controls have their place at rest in the world as a delta, which a control's parent inverse
leaves whole. So clearing a transform returns to rest, and a new parent moves nothing.
"""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Context, Mesh, Object
from mathutils import Matrix, Vector
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import is_gaussian, sorted_by_block

from ..base import bones, points, poses
from ..nodes import material, primitives
from . import baked, embedded, hidden_objects, own_materials, storage

_CONTROL_SIZE = 0.45
"""As a share of the block's radius of gyration."""
_WAS_CARRIED = "was_carried"
_RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")
_RENDER_SETTINGS = (
    *("color", "pass_index", "lightgroup", "is_holdout", "is_shadow_catcher"),
    *(f"visible_{ray}" for ray in _RAYS),
)


@dataclass(frozen=True)
class Placement:
    """Where the source was when it was read: its location and bounding box in the world."""

    location: NDArray[np.float64]
    box: NDArray[np.float64]
    is_open: bool
    is_unmoved: bool = False
    """It is a capture with the matrix of the last bake, so a smaller box means deleted points."""


def build(
    context: Context,
    source: Object,
    surface: Object | None,
    model: ss.Model,
    placement: Placement,
    labels: dict[str, str],
    triangles: embedded.Triangles | None = None,
) -> Object:
    """Replaces any earlier bake. A block that keeps its name keeps its control."""
    # Whatever may run out of memory comes first, while the earlier bake is whole.
    stored, hard = storage.store(source.name, model), _hard_mesh(source.name, model)
    meshes = embedded.new_meshes(source.name, model, triangles) if triangles else ()
    if meshes:
        shading = triangles and triangles.shading
        keys = shading.material_names if shading else []
        own_materials.give(meshes[0], source, [key and bpy.data.materials.get(key) for key in keys])

    if surface is None:
        surface = _new_surface(source, primitives.of_mesh(hard, is_open=placement.is_open))
        surface.structsurfel_bake.look = "MESH" if meshes else "DISCS"
    bake = surface.structsurfel_bake
    bake.source = source
    _put_in_scene(context, surface, source)
    for owner in (source, *_sources_keeping(surface)):
        owner.structsurfel.cleared = None
    origin = Vector(placement.location + model.origin)
    surface.delta_location = bake.origin = origin
    growth = (placement.box - np.reshape(bake.bounds, (2, 3))) * [[-1], [1]]
    has_stayed = bool((growth if placement.is_unmoved else abs(growth)).max() <= model.spacing)
    bake.bounds, bake.is_open = placement.box.ravel(), placement.is_open
    _build_blocks(surface, model, labels, has_stayed)

    poses.keep_only_matrices(surface.data)
    soft = bpy.data.meshes.new(f".{source.name} soft")
    hidden_objects.replace(surface, hidden_objects.Contents(soft, hard, *meshes))
    earlier, bake.stored = bake.stored, stored
    hidden_objects.connect(surface, ())
    hidden_objects.discard([earlier])
    storage.drop_unused_players()
    hide_source(source)
    return surface


def parent_to_source(
    surface: Object, baked_at: Matrix, *, is_due: bool, is_driver_new: bool
) -> None:
    """Parents the surface to its source, whose keys, parent and constraints then move the model."""
    source = surface.structsurfel_bake.source
    can_move = source.parent or source.animation_data or source.constraints or source.rigid_body
    # After Clear, the surface keeps the parent that the artist gave it, or took from it.
    was_carried = surface.structsurfel_bake.get(_WAS_CARRIED) and not is_driver_new
    is_free = surface.parent is None and not was_carried
    if surface.parent == source or (is_due and can_move and is_free):
        surface.parent, surface.matrix_parent_inverse = source, baked_at.inverted_safe()
        surface.structsurfel_bake[_WAS_CARRIED] = True


def clear(surface: Object, belongings: list[Object]) -> None:
    """Removes a bake. A source's last surface is only emptied and unlinked, to keep its set-up."""
    bake = surface.structsurfel_bake
    source, collection, controls = bake.source, bake.collection, baked.controls(surface)
    unused = [*hidden_objects.parts_of(surface), bake.stored, *belongings]
    bake.stored = bake.source = None
    is_last = source is not None and baked.surface_of(source) is None
    if is_last and not source.library:
        bake.soft = bake.hard = bake.stand_in = bake.armature = bake.cage = bake.collection = None
        bake.triangles = bake.carried = None
        if modifier := hidden_objects.pose_modifier(surface):
            surface.modifiers.remove(modifier)
        surface.data.clear_geometry()
        source.structsurfel.cleared = surface
        put_away(surface)
    else:
        bpy.data.batch_remove([*controls, surface])
    hidden_objects.discard(unused)
    if collection is not None and not collection.objects and not collection.children:
        bpy.data.collections.remove(collection)
    storage.drop_unused_players()
    if is_last:
        give_back(source)


def put_away(surface: Object) -> None:
    hidden_objects.take_out_of_scenes([surface, *baked.controls(surface)])


def cleared_surface(source: Object) -> Object | None:
    """The surface that `clear` kept for this source. A duplicate of the source does not get it."""
    surface = source.structsurfel.cleared
    if surface is None or surface.library or baked.is_surface(surface):
        return None
    return surface if _sources_keeping(surface)[0] == source else None


def _sources_keeping(surface: Object) -> list[Object]:
    """The sources that refer to this cleared surface, oldest first."""
    sources = (each for each in bpy.data.objects if each.is_property_set("structsurfel"))
    found = [each for each in sources if each.structsurfel.cleared == surface]
    return sorted(found, key=lambda each: each.session_uid)


def thaw(surface: Object) -> None:
    """Removes the frozen copy, and shows the surface again."""
    bake = surface.structsurfel_bake
    frozen, bake.frozen = bake.frozen, None
    surface.hide_viewport, surface.hide_render = False, frozen.hide_render
    material.set_up(surface.active_material)
    unused = hidden_objects.parts_of(frozen)
    bpy.data.objects.remove(frozen)
    hidden_objects.discard(unused)


def hide_source(source: Object) -> None:
    settings = source.structsurfel
    if not settings.is_replaced:
        settings.is_replaced, settings.was_rendered = True, not source.hide_render
    source.hide_render = True


def give_back(source: Object) -> None:
    settings = source.structsurfel
    source.hide_viewport, source.hide_render = False, not settings.was_rendered
    settings.is_replaced = False


def _hard_mesh(name: str, model: ss.Model) -> Mesh:
    rows = slice(model.report.counts["soft"], None)
    attributes = points.of_surfels(model.surfels, rows)
    mesh = bpy.data.meshes.new(f".{name} hard")
    points.write(mesh, attributes | {points.BLOCK: model.surfels.block[rows]})
    if is_gaussian(model.surfels):
        mesh[points.TERMS] = model.surfels.attributes["harmonics"].shape[1]
    return mesh


def _new_surface(source: Object, primitive: primitives.Primitive) -> Object:
    name = f"{source.name} surfels"
    surface = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    surface.data.materials.append(None)
    # Only a slot of the object itself reaches the instances that its modifier makes.
    surface.material_slots[0].link = "OBJECT"
    surface.material_slots[0].material = primitive.material(name, source)
    for setting in _RENDER_SETTINGS:
        setattr(surface, setting, getattr(source, setting))
    # An Attribute node can read these.
    for key, value in source.items():
        if not key.startswith("structsurfel") and key not in source.bl_rna.properties:
            surface[key] = value
    return surface


def _put_in_scene(context: Context, surface: Object, source: Object) -> None:
    scene, bake = context.scene, surface.structsurfel_bake
    if scene not in surface.users_scene:
        bake.collection = bpy.data.collections.new(f"{source.name} structsurfel")
        within = set(scene.collection.children_recursive).intersection(source.users_collection)
        homes: list[Collection] = [each for each in within if not each.library]
        (homes[0] if homes else scene.collection).children.link(bake.collection)
        bake.collection.objects.link(surface)


def _build_blocks(
    surface: Object, model: ss.Model, labels: dict[str, str], has_stayed: bool
) -> None:
    bake, names = surface.structsurfel_bake, set(model.blocks.names)
    for deleted in set(baked.controls(surface)) - set(surface.users_scene[0].objects):
        surface.users_collection[0].objects.link(deleted)
    kept = {
        block.name: (block.control, block.rest.copy(), block.label)
        for block in bake.blocks
        if block.name in names and block.control
    }
    controls = {control for control, *_ in kept.values()}
    parents = {thing.parent for thing in bpy.data.objects}
    _remove_controls(set(baked.controls(surface)) - controls)
    bake.blocks.clear()
    surfels = sorted_by_block(model)
    starts = np.searchsorted(surfels.block, np.arange(len(names) + 1, dtype=np.int32))
    pivots = model.skeleton.joints if model.skeleton else model.blocks.centers
    armature = bones.armature_of(bake.source)
    for index, name in enumerate(model.blocks.names):
        block = bake.blocks.add()
        block.name, block.label = name, labels.get(name, name)
        block.color, block.size = model.blocks.colors[index] / 255, model.report.block_sizes[name]
        center = bake.origin + Vector(pivots[index])
        if model.skeleton and armature and name in armature.data.bones:
            bones.remember(block, armature, name)
        control, block.rest, label = kept.get(name) or (_new_control(surface), center, None)
        block.control = control
        if label is None or control.name == f"{bake.source.name} {label}":
            control.name = f"{bake.source.name} {block.label}"
        if label is None or not has_stayed or _is_untouched(control, surface, parents):
            block.rest = center
            own = surfels.positions[starts[index] : starts[index + 1]]
            size = _CONTROL_SIZE * float(np.linalg.norm(own.std(axis=0))) if len(own) else 0
            control.empty_display_size = max(size, 2 * model.spacing)
        _place_control(block, surface, controls if control in parents else set())


def _remove_controls(removed: set[Object]) -> None:
    """Their children pass to the nearest remaining ancestor, and keep their rest positions."""
    for child in [thing for thing in bpy.data.objects if thing.parent in removed]:
        inverse, parent = child.matrix_parent_inverse.copy(), child.parent
        while parent in removed:
            at_rest = Matrix.Translation(parent.delta_location)
            inverse, parent = parent.matrix_parent_inverse @ at_rest @ inverse, parent.parent
        child.parent, child.matrix_parent_inverse = parent, inverse
    bpy.data.batch_remove(removed)


def _new_control(surface: Object) -> Object:
    control = bpy.data.objects.new("Control", None)
    surface.users_collection[0].objects.link(control)
    control.empty_display_type, control.show_in_front = "SPHERE", True
    return control


def _place_control(block: Any, surface: Object, others: set[Object]) -> None:
    control = block.control
    # Other controls have rests of their own, and must not be carried along too.
    back = Matrix.Translation(control.delta_location - block.rest)
    for child in others:
        if child.parent == control:
            child.matrix_parent_inverse = back @ child.matrix_parent_inverse
    control.delta_location = block.rest
    if control.parent in (None, surface):
        control.parent = surface
        control.matrix_parent_inverse = Matrix.Translation(-surface.delta_location)


def _is_untouched(control: Object, surface: Object, parents: set[Object]) -> bool:
    """Whether nothing depends on where the control's pivot is."""
    in_use = control.animation_data or control.constraints or control in parents
    return control.parent == surface and not in_use and not any(control.rotation_euler)
