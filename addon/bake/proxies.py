# SPDX-License-Identifier: GPL-3.0-or-later
"""Follow Mesh and Make Proxy: bakes that ride on a mesh, and need no paint."""

import bpy
import numpy as np
from bpy.props import IntProperty
from bpy.types import Context, Mesh, Object

import structsurfel as ss
from structsurfel._host import Doubles, linear_from_srgb, simplify_aside

from ..base import points, registry, temporary
from ..base.arrays import positions_of
from ..base.matrices import inverse, translation
from ..motion import binding, exact
from ..sources import captures, closures
from ..sources.mesh_reading import read_mesh
from ..surfaces import baked, hidden_objects
from ..ui import jobs
from . import baking
from .operators import Baking

USUAL_FACES = 3000
_SIMPLIFYING = 0.4
"""Its share of the progress."""


def light_mesh(
    source: Object, surface: Object | None, faces: int
) -> jobs.Progress[tuple[ss.Mesh, Doubles]]:
    """Of the source at rest, and the source's matrix there. It has the world's axes."""
    context = bpy.context
    with (
        temporary.evaluated(context, source),
        binding.resting(context, source, surface, source) as rest,
    ):
        dense: ss.Mesh | ss.Points
        if captures.is_capture(source):
            dense = captures.in_axes(source, rest.matrix[:3, :3])[
                ~closures.is_left_out(source.data)
            ]
        else:
            dense = read_mesh(source, context.evaluated_depsgraph_get(), is_painted=False)[0]
    light = yield from jobs.within(
        simplify_aside(dense, faces), 0, _SIMPLIFYING, "Making the proxy"
    )
    return light, rest.matrix


def new_mesh(name: str, light: ss.Mesh) -> Mesh:
    mesh = bpy.data.meshes.new(name)
    points.write_triangles(mesh, light.vertices, light.faces)
    if light.colors is not None:
        colors = np.column_stack([linear_from_srgb(light.colors / 255), np.ones(len(light.colors))])
        layer = mesh.color_attributes.new("Color", "FLOAT_COLOR", "POINT")
        layer.data.foreach_set("color", colors.astype(np.float32).ravel())
        mesh.color_attributes.active_color_name = layer.name
    return mesh


def new_proxy(source: Object, mesh: Mesh, rest_matrix: Doubles, origin: Doubles) -> Object:
    """The mesh has the world's axes, and starts at `origin` from the source's place at rest."""
    proxy = bpy.data.objects.new(mesh.name, mesh)
    at_rest = mesh.attributes.new(exact.AT_REST, "FLOAT_VECTOR", "POINT")
    at_rest.data.foreach_set("vector", positions_of(mesh).ravel())
    proxy.location = location = rest_matrix[:3, 3] + origin
    proxy[baked.PROXY] = (inverse(rest_matrix) @ translation(location)).ravel()
    proxy.hide_render, proxy.display_type = True, "WIRE"
    homes = [each for each in source.users_collection if not each.library]
    (homes[0] if homes else bpy.context.scene.collection).objects.link(proxy)
    return proxy


class STRUCTSURFEL_OT_bake_follow(Baking):
    bl_idname = "structsurfel.bake_follow"
    bl_label = "Follow Mesh"
    bl_description = (
        "Make surfels that ride on the mesh itself, whatever deforms it: shape keys, cloth, "
        "lattices or bendy bones. Needs no paint"
    )
    needs_no_paint = True

    def steps(self, context: Context, source: Object) -> jobs.Steps:
        return baking.steps(
            source, self.surface(context, source), source.structsurfel.basis, source
        )


class STRUCTSURFEL_OT_make_proxy(Baking):
    bl_idname = "structsurfel.make_proxy"
    bl_label = "Make Proxy"
    bl_description = (
        "Make a light mesh of the model, and a bake that rides on it. Give that mesh cloth, a soft "
        "body, a lattice or shape keys, or sculpt it. Needs no paint"
    )
    needs_no_paint = True

    faces: IntProperty(
        name="Faces",
        description="The most triangles that the proxy may have",
        default=USUAL_FACES,
        min=20,
        soft_max=20_000,
        max=1_000_000,
    )

    def steps(self, context: Context, source: Object) -> jobs.Steps:
        return _proxy_steps(source, self.surface(context, source), self.faces)


def _proxy_steps(source: Object, surface: Object | None, faces: int) -> jobs.Steps:
    source_uid, surface_uid = source.session_uid, surface and surface.session_uid
    light, rest_matrix = yield from light_mesh(source, surface, faces)
    yield from jobs.wait_until_editable("Making the proxy", _SIMPLIFYING)
    source, surface = jobs.find(source_uid), surface_uid and jobs.find(surface_uid)
    proxy = new_proxy(source, new_mesh(f"{source.name} proxy", light), rest_matrix, light.origin)
    uid, work = proxy.session_uid, baking.steps(source, surface, source.structsurfel.basis, proxy)
    try:
        warnings, _ = yield from jobs.within(work, _SIMPLIFYING, 1)
    except BaseException:
        for left in [each for each in bpy.data.objects if each.session_uid == uid]:
            mesh = left.data
            bpy.data.objects.remove(left)
            hidden_objects.discard([mesh])
        raise
    proxy = jobs.find(uid)
    baked.select_only(bpy.context, proxy)
    return warnings, f'The model rides on "{proxy.name}", which has {len(light.faces):,} faces'


register, unregister = registry.of(STRUCTSURFEL_OT_bake_follow, STRUCTSURFEL_OT_make_proxy)
