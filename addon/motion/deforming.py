# SPDX-License-Identifier: GPL-3.0-or-later
"""The driver that follows a deforming mesh: exactly, or by the rigid motions that fit it best.

The binding is kept on the surface, as the bytes of NumPy arrays. Where a render's mesh differs
from the viewport's, the viewport's vertices are bound to it, so that both give one pose.
"""

import dataclasses
import functools
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Context, Depsgraph, Object, UILayout

import structsurfel as ss
from structsurfel._host import (
    Doubles,
    Floats,
    Pose,
    Riders,
    best_rigid,
    block_samples,
    followed_at_rest,
    nearest_on_mesh,
    nearest_vertices,
)

from ..base import temporary
from ..base.arrays import positions_of
from ..base.matrices import doubles, inverse, transformed, translation, world_of
from ..sources import captures, render_settings
from ..surfaces import baked
from ..ui.widgets import paragraph
from . import exact, parenting, rest_shape, shapes
from .driver_base import Driver

_BINDING, _BOUND_FOR, _OFFSET, _FOLLOWED = "binding", "bound_for", "offset", "followed_name"
MODE = "follow_mode"


@dataclasses.dataclass(frozen=True)
class _Binding:
    samples: Doubles
    on_viewport: Riders
    on_render: Riders | None
    counts: tuple[int, int]
    """The vertex counts in the viewport and in renders."""
    offset: Doubles
    """How far the surface had been moved from where it was baked, to lie in the mesh."""


class DeformingMesh(Driver):
    label, icon = "Mesh", "MOD_MESHDEFORM"
    description = "A mesh that shape keys, cloth, a lattice or a cache deform"
    has_binding = True

    def transforms(self, surface: Object, model: ss.Model, depsgraph: Depsgraph) -> Doubles:
        thing, motion = _mesh(surface), surface.structsurfel_motion
        if _BINDING not in motion:
            raise ss.InputError(f'the blocks are not bound to "{thing.name}"; press Bind')
        binding = _decoded(motion[_BINDING])
        with temporary.mesh_of(thing, depsgraph) as mesh:
            vertices = positions_of(mesh)
        if len(vertices) not in binding.counts:
            raise rest_shape.changed_count(thing, len(vertices), binding.counts[0])
        to_model = _to_model(surface, thing, binding.offset, depsgraph)
        if binding.on_render and len(vertices) != binding.counts[0]:
            under = binding.on_render.carried(
                transformed(to_model, vertices[binding.on_render.vertices])
            )
        else:
            under = transformed(to_model, vertices[binding.on_viewport.vertices])
        posed = binding.on_viewport.carried(under)
        return best_rigid(binding.samples, posed.reshape(binding.samples.shape))

    def pose(self, surface: Object, model: ss.Model, depsgraph: Depsgraph) -> Pose:
        thing, motion = _mesh(surface), surface.structsurfel_motion
        if motion.get(_FOLLOWED) and not motion.mesh:
            raise ss.InputError(
                f'"{motion[_FOLLOWED]}", which it followed, is deleted; undo, choose another mesh, '
                "or press Make Proxy"
            )
        if exact.KEY in motion and _BINDING in motion:
            to_model = _to_model(surface, thing, _decoded(motion[_BINDING]).offset, depsgraph)
            return exact.pose(motion[exact.KEY], thing, model, to_model, depsgraph)
        pose = super().pose(surface, model, depsgraph)
        # The source's shape keys are in the fit already.
        return Pose(pose.transforms) if thing == surface.structsurfel_bake.source else pose

    def suits(self, source: Object) -> bool:
        if shapes.keys_of(source) and rest_shape.remeshers(source):
            return rest_shape.has_timed_modifier(source)
        return rest_shape.deforms_over_time(source)

    def uses_rest_frame(self, source: Object) -> bool:
        return True

    def rest_changes(self, source: Object, motion: Any) -> Iterable[temporary.Change]:
        return rest_shape.shape_key_changes(source, motion, keyed_too=False)

    def followed_mesh(self, surface: Object) -> Object | None:
        return mesh_of(surface)

    def set_parent(self, surface: Object) -> None:
        if parenting.is_child_of_source(surface):
            world, surface.parent = surface.matrix_world.copy(), None
            if mesh_of(surface) != surface.structsurfel_bake.source:
                surface.matrix_world = world
        parenting.release(surface)

    def bind(self, context: Context, surface: Object, model: ss.Model) -> None:
        motion = surface.structsurfel_motion
        thing, samples = _mesh(surface), block_samples(model).astype(np.float32)
        motion[MODE], motion[_FOLLOWED] = mode_of(motion), motion.mesh.name if motion.mesh else ""
        for modifier in rest_shape.remeshers(thing):
            # It can keep the count, and so go unnoticed.
            if modifier.type == "DECIMATE":
                raise rest_shape.remeshed(thing, modifier)
        baked_on = followed_at_rest(model)
        is_own_cloud = captures.is_capture(thing) or (
            baked_on is not None and len(baked_on) == len(thing.data.vertices)
        )
        if captures.is_capture(thing):
            captures.show_markers(thing, wanted=False)
        with rest_shape.as_baked(context, surface, thing, at_baked_frame=True) as to_model:
            depsgraph, offset = context.evaluated_depsgraph_get(), np.eye(4)
            if thing != surface.structsurfel_bake.source:
                offset = _offset(surface, thing, samples, depsgraph)
                to_model = _to_model(surface, thing, offset, depsgraph)
            with temporary.mesh_of(thing, depsgraph) as mesh:
                vertices, triangles = rest_shape.triangles_of(mesh, to_model)
            if len(triangles):
                riders = Riders.on(samples.reshape(-1, 3).astype(np.float64), vertices, triangles)
            elif is_own_cloud and 0 < len(vertices) == len(thing.data.vertices):
                stored = transformed(to_model, positions_of(thing.data))
                rows = nearest_vertices(samples.reshape(-1, 3), stored)
                riders = Riders.at(rows)
                samples = stored[rows].reshape(samples.shape).astype(np.float32)
            else:
                raise ss.InputError(f'"{thing.name}" has no faces to follow')
            arrays, counts = {"samples": samples, **riders.named("viewport")}, [len(vertices)] * 2
            with (
                temporary.changed(render_settings.exactly(thing, context.scene)),
                temporary.mesh_of(thing, context.evaluated_depsgraph_get()) as mesh,
            ):
                counts[1] = len(mesh.vertices)
                if counts[1] != counts[0]:
                    on_render = Riders.on(
                        vertices[riders.vertices], *rest_shape.triangles_of(mesh, to_model)
                    )
                    arrays |= on_render.named("render")
            if motion.follow == "EXACT":
                shape = exact.shape_of(context, thing, to_model, rest_shape.place_of(surface))
                motion[exact.KEY] = exact.bind(context, thing, model, shape)
        contents = io.BytesIO()
        np.savez(contents, counts=counts, offset=offset, **arrays)
        motion[_BINDING], motion[_BOUND_FOR] = contents.getvalue(), _render_settings(thing, context)

    def unbind(self, surface: Object) -> None:
        motion = surface.structsurfel_motion
        if _BINDING in motion:
            motion[MODE] = mode_of(motion)
        for key in (_BINDING, exact.KEY, _FOLLOWED):
            motion.pop(key, None)

    def draw(self, context: Context, layout: UILayout, surface: Object) -> None:
        motion = surface.structsurfel_motion
        layout.prop(motion, "mesh", text="", placeholder="The source mesh")
        layout.row().prop(motion, "follow", expand=True)
        row = layout.row(align=True)
        row.prop(motion, "rest_frame")
        row.operator("structsurfel.bind")
        if motion.rest_frame != motion.baked_frame:
            paragraph(context, layout, "Press Bake to take the new rest frame", "INFO")
        if warning := render_warning(context, surface):
            paragraph(context, layout, warning, "INFO")


def mode_of(motion: Any) -> int:
    """The number of `motion.follow`. A binding that a file has with no mode is one of blocks."""
    return int(motion.get(MODE, _BINDING in motion))


def rest_for_bake(
    context: Context, thing: Object, source: Object, surface: Object | None, rest_matrix: Doubles
) -> exact.Shape:
    """While a source is held at rest for a bake. It is relative to that source's location."""
    motion, place = surface and surface.structsurfel_motion, translation(rest_matrix[:3, 3])
    of_source = inverse(place) @ rest_matrix
    keys = rest_shape.shape_key_changes(thing, motion, keyed_too=False) if motion else ()
    with (
        temporary.evaluated(context, thing),
        temporary.changed([*rest_shape.armatures_off(thing), *keys]),
    ):
        depsgraph = context.evaluated_depsgraph_get()
        if surface and motion and baked.is_surface(surface) and thing != source:
            offset = doubles(motion.get(_OFFSET, np.eye(4))).reshape(4, 4)
            place = parenting.motion_of(surface, depsgraph, thing) @ offset @ place
        shape = exact.shape_of(
            context, thing, inverse(place) @ world_of(thing, depsgraph), of_source
        )
    if not len(shape.triangles):
        raise ss.InputError(f'"{thing.name}" has no faces to follow')
    return shape


def mesh_of(surface: Object) -> Object | None:
    thing = surface.structsurfel_motion.mesh or surface.structsurfel_bake.source
    return thing if thing and can_be_followed(thing) else None


def can_be_followed(thing: Object) -> bool:
    return bool(thing.type == "MESH" and not baked.is_surface(thing))


def _to_model(surface: Object, thing: Object, offset: Doubles, depsgraph: Depsgraph) -> Doubles:
    place = offset @ translation(surface.structsurfel_bake.origin)
    place = parenting.motion_of(surface, depsgraph, thing) @ place
    return inverse(place) @ world_of(thing, depsgraph)


def _offset(surface: Object, thing: Object, samples: Floats, depsgraph: Depsgraph) -> Doubles:
    """Picks the placement that best fits the mesh: as shown, as last bound, or as baked."""
    motion, bake = surface.structsurfel_motion, surface.structsurfel_bake
    if baked.PROXY in thing:
        motion.pop(_OFFSET, None)
        return np.eye(4)
    shown = world_of(surface, depsgraph) @ translation(-bake.origin)
    shown = inverse(parenting.motion_of(surface, depsgraph, thing)) @ shown
    choices = [shown, doubles(motion.get(_OFFSET, np.eye(4))).reshape(4, 4), np.eye(4)]
    with temporary.mesh_of(thing, depsgraph) as mesh:
        vertices, triangles = rest_shape.triangles_of(mesh, np.eye(4))
    if not len(triangles):
        return shown
    points, gaps = samples.reshape(-1, 3)[:: samples.shape[1] // 4], []
    for choice in choices:
        placed = transformed(_to_model(surface, thing, choice, depsgraph), vertices)
        corners, weights = nearest_on_mesh(points, placed, triangles)
        nearest = np.einsum("nk,nki->ni", weights, placed[corners])
        gaps.append(np.linalg.norm(nearest - points, axis=1).mean())
    good_enough = 2 * min(gaps) + 1e-4 * np.ptp(points, axis=0).max()
    offset = next(each for each, gap in zip(choices, gaps, strict=True) if gap <= good_enough)
    motion[_OFFSET] = offset.ravel().tolist()
    return offset


def render_warning(context: Context, surface: Object) -> str | None:
    """What would go wrong in a render only, where the artist would find it too late."""
    thing, motion = mesh_of(surface), surface.structsurfel_motion
    if thing is None or _BINDING not in motion:
        return None
    if motion[_BOUND_FOR] != _render_settings(thing, context):
        return f'The modifiers of "{thing.name}" have changed for renders; press Bind'
    caches = [each.point_cache for each in thing.modifiers if each.type in ("CLOTH", "SOFT_BODY")]
    if not all(cache.is_baked for cache in caches):
        return f'Before you render, bake the physics cache of "{thing.name}"'
    return None


def _mesh(surface: Object) -> Object:
    thing = mesh_of(surface)
    if thing is None:
        raise ss.InputError("there is no mesh to follow; choose one in the Animate panel")
    return thing


def _render_settings(thing: Object, context: Context) -> str:
    changes = render_settings.exactly(thing, context.scene)
    return repr([(name, value) for owner, name, value in changes if getattr(owner, name) != value])


@functools.lru_cache(16)
def _decoded(contents: bytes) -> _Binding:
    arrays = np.load(io.BytesIO(contents), allow_pickle=False)

    shown, rendered = arrays["counts"].tolist()
    on_render = Riders.of_named(arrays, "render") if rendered != shown else None
    samples, offset = arrays["samples"].astype(np.float64), arrays.get("offset", np.eye(4))
    return _Binding(
        samples, Riders.of_named(arrays, "viewport"), on_render, (shown, rendered), offset
    )
