# SPDX-License-Identifier: GPL-3.0-or-later
"""The objects of a bake.

surface: the soft surfels, written anew for each pose
  control: an empty for each block
    part: the block's surfels, written once and moved by Blender

Surfels have the world's axes and units, and are relative to the source's origin. The surface and
the controls have their place at rest in the world as a delta, which a control's parent inverse
leaves whole. So clearing a transform returns to rest, and a new parent moves nothing.
"""

import itertools
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Context, Mesh, Object
from mathutils import Matrix, Vector
from numpy.typing import ArrayLike

import structsurfel as ss

from . import nodes, points, storage
from .settings import owns_its_bake

_CONTROL_SIZE = 0.45
"""As a share of the block's radius of gyration."""


def holders(source: Object) -> list[Object]:
    """The objects that hold the surfels of a bake."""
    settings = source.structsurfel
    found = [settings.surface, *(block.part for block in settings.blocks)]
    return [holder for holder in found if holder is not None and holder.type == "MESH"]


def build(context: Context, source: Object, model: ss.Model, bounds: ArrayLike) -> None:
    """Replaces any earlier bake. A block that keeps its name keeps its control.

    `bounds` is the box of the baked mesh, about the source's origin.
    """
    # Whatever may run out of memory comes first, while the earlier bake is whole.
    stored = storage.store(source.name, model)
    starts = np.searchsorted(model.surfels.block, np.arange(-1, len(model.blocks) + 1))
    rows = [slice(*ends) for ends in itertools.pairwise(starts)]
    meshes = [
        bpy.data.meshes.new(f"{source.name} {name}") for name in ("soft", *model.blocks.names)
    ]
    for mesh, own in zip(meshes, rows, strict=True):
        points.write(mesh, model.surfels, stored["token"], own)

    settings = source.structsurfel
    _forget_if_copied(source)
    location = np.array(source.matrix_world.translation)
    origin = Vector(location + model.origin)
    box = (location + bounds).astype(np.float32).ravel()
    has_stayed = np.allclose(box, settings.bounds, rtol=0, atol=model.spacing)
    _prepare_surface(context, source, meshes[0], origin)
    kept = {
        block.name: (block.control, block.rest.copy())
        for block in settings.blocks
        if block.name in model.blocks.names and block.control and block.control.users_scene
    }
    _remove_blocks(settings, keep=set(kept))
    controls = {control for control, _ in kept.values()}
    for index, name in enumerate(model.blocks.names):
        block = settings.blocks.add()
        block.name, block.color = name, model.blocks.colors[index] / 255
        center = origin + Vector(model.blocks.centers[index])
        block.control, block.rest = kept.get(name) or (_new_control(source, name), center)
        if name not in kept or not has_stayed or _is_untouched(block.control, settings.surface):
            block.rest = center
            spread = model.surfels.positions[rows[index + 1]].std(axis=0)
            size = _CONTROL_SIZE * float(np.linalg.norm(spread))
            block.control.empty_display_size = max(size, 2 * model.spacing)
        _place_control(block, settings.surface, controls)
        block.part = _new_holder(
            f"{source.name} {name} surfels", meshes[index + 1], settings.collection
        )
        block.part.parent = block.control
        block.part.matrix_parent_inverse = Matrix.Translation(origin - block.rest)
        block.part.hide_select = True
    settings.origin, settings.bounds = origin, box
    _replace_stored(settings, stored)
    settings.show_source = False
    # Renders call the playback's handler from their own thread.
    context.scene.render.use_lock_interface = True


def clear(source: Object) -> None:
    settings = source.structsurfel
    _forget_if_copied(source)
    _remove_blocks(settings, keep=set())
    _remove(settings.surface)
    collection = settings.collection
    if collection is not None:
        collection.hide_viewport = False
        if not collection.objects and not collection.children:
            bpy.data.collections.remove(collection)
    settings.collection, settings.summary, settings.warnings = None, "", ""
    _replace_stored(settings, None)
    source.hide_render = not settings.source_was_rendered


def repair(source: Object) -> bool:
    """Mends what applying a transform or deleting a control breaks. True if anything changed."""
    settings, changed = source.structsurfel, False
    rests = [(block.control, block.rest) for block in settings.blocks]
    for thing, rest in [(settings.surface, settings.origin), *rests]:
        # Applying a location clears the delta too, but leaves the children counting on it.
        if thing is not None and any(rest) and not any(thing.delta_location):
            thing.delta_location, changed = rest, True
    for block in settings.blocks:
        if block.control is None and block.part is not None and block.part.parent is None:
            block.part.parent, changed = settings.surface, True
            block.part.matrix_parent_inverse = block.part.matrix_basis = Matrix()
    if changed:
        # Applying the surface's transform also moves its vertices.
        settings.surface.data[points.STAMP] = ""
    return changed


def _forget_if_copied(source: Object) -> None:
    """A duplicate of a baked source points at the original's objects, and must leave them be."""
    settings = source.structsurfel
    if settings.surface and not owns_its_bake(source):
        settings.surface = settings.collection = None
        settings.blocks.clear()


def _prepare_surface(context: Context, source: Object, mesh: Mesh, origin: Vector) -> None:
    settings = source.structsurfel
    if settings.stored is None:
        settings.source_was_rendered = not source.hide_render
    source.hide_render = True
    if settings.collection is None or not context.scene.user_of_id(settings.collection):
        home = settings.collection or bpy.data.collections.new(f"{source.name} structsurfel")
        if home not in context.scene.collection.children_recursive:
            next(iter(source.users_collection), context.scene.collection).children.link(home)
        settings.collection = home
    if settings.surface is None:
        settings.surface = _new_holder(f"{source.name} surfels", mesh, settings.collection)
    else:
        earlier, settings.surface.data = settings.surface.data, mesh
        _remove_unused(earlier)
        if not settings.surface.users_scene:
            settings.collection.objects.link(settings.surface)
    settings.surface.structsurfel.source = source
    settings.surface.delta_location = origin


def _new_holder(name: str, mesh: Mesh, collection: Collection) -> Object:
    holder = bpy.data.objects.new(name, mesh)
    collection.objects.link(holder)
    nodes.add_modifiers(holder)
    return holder


def _new_control(source: Object, name: str) -> Object:
    control = bpy.data.objects.new(f"{source.name} {name}", None)
    source.structsurfel.collection.objects.link(control)
    control.empty_display_type, control.show_in_front = "SPHERE", True
    return control


def _place_control(block: Any, surface: Object, controls: set[Object]) -> None:
    control = block.control
    # Other controls have rests of their own, and must not be carried along too.
    if control in controls:
        back = Matrix.Translation(control.delta_location - block.rest)
        for child in controls.intersection(control.children):
            child.matrix_parent_inverse = back @ child.matrix_parent_inverse
    control.delta_location = block.rest
    if control.parent in (None, surface):
        control.parent = surface
        control.matrix_parent_inverse = Matrix.Translation(-surface.delta_location)


def _is_untouched(control: Object, surface: Object) -> bool:
    """Whether nothing depends on where the control's pivot is."""
    in_use = control.animation_data or control.constraints or control.children
    return control.parent == surface and not in_use and not any(control.rotation_euler)


def _remove_blocks(settings: Any, keep: set[str]) -> None:
    for block in settings.blocks:
        _remove(block.part)
        if block.name not in keep:
            _remove(block.control)
    settings.blocks.clear()


def _remove(doomed: Object | None) -> None:
    if doomed is not None:
        mesh = doomed.data
        bpy.data.objects.remove(doomed)
        _remove_unused(mesh)


def _remove_unused(mesh: Mesh | None) -> None:
    if isinstance(mesh, Mesh) and mesh.users == 0:
        bpy.data.meshes.remove(mesh)


def _replace_stored(settings: Any, stored: Mesh | None) -> None:
    earlier, settings.stored = settings.stored, stored
    _remove_unused(earlier)
    storage.drop_unused_players()
