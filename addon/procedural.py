# SPDX-License-Identifier: GPL-3.0-or-later
"""Colours surfels from any shader nodes, with Cycles's own baking.

A small triangle at each surfel catches the colour of the mesh beneath it, selected to active. So no
texture limits the detail, and overlapping UVs do no harm.
"""

import contextlib
import dataclasses
from collections.abc import Callable, Generator, Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Context, Material, Mesh, NodeTree, Object, Scene
from mathutils import Matrix
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._colors import srgb_from_linear
from structsurfel._probes import probe_triangles

from .base_colors import base_color, color_input, has_pixels, materials_of
from .nodes.kit import Tree
from .nodes.material import empty_material
from .source import painted_uv_layer, read_array

_SURFELS_A_STEP = 20_000
# Each probe's radius in its surfel's, and its reach in spacings. Those that miss go on to the next.
_TRIES = ((0.4, 0.25), (0.02, 1.0))
# A miss reads as 0, a plain material as _PLAIN, and a procedural one as its colour plus _LIFT.
_PLAIN, _LIFT = 0.5, 1.0
_DEFORMERS = {
    *("ARMATURE", "CAST", "CLOTH", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK", "LATTICE"),
    *("LAPLACIANDEFORM", "LAPLACIANSMOOTH", "MESH_CACHE", "MESH_DEFORM", "SHRINKWRAP", "SMOOTH"),
    *("SIMPLE_DEFORM", "SOFT_BODY", "SURFACE_DEFORM", "WARP", "WAVE"),
}

Own = Callable[[Any], Any]
"""Takes a new data-block, and gives it back, marked for removal."""


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """The source as it was read. Nothing uses its mesh, which is thus never saved."""

    mesh_uid: int
    procedural: list[bool]
    """For each material."""
    world: Matrix
    generated: NDArray[np.float32] | None

    def mesh(self) -> Mesh | None:
        return next((each for each in bpy.data.meshes if each.session_uid == self.mesh_uid), None)

    def discard(self) -> None:
        if mesh := self.mesh():
            bpy.data.meshes.remove(mesh)


def snapshot(context: Context, source: Object) -> Snapshot | None:
    """None if no material needs a render."""
    depsgraph = context.evaluated_depsgraph_get()
    evaluated = source.evaluated_get(depsgraph)
    materials = materials_of(source, evaluated.data)
    uv_map = painted_uv_layer(source, evaluated.data).name
    procedural = [base_color(each, evaluated.data, uv_map).is_procedural for each in materials]
    if not any(procedural):
        return None
    if "cycles" not in context.preferences.addons:
        raise ss.InputError("procedural colors need Cycles; enable it in Preferences > Add-ons")
    world, generated = evaluated.matrix_world.copy(), _undeformed(context, source)
    depsgraph = context.evaluated_depsgraph_get()
    mesh = bpy.data.meshes.new_from_object(
        source.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
    )
    for index, material in enumerate(materials):
        mesh.materials[index] = material
    location, size = source.data.texspace_location.copy(), source.data.texspace_size.copy()
    mesh.use_auto_texspace, mesh.texspace_location, mesh.texspace_size = False, location, size
    fits = generated is not None and len(generated) == len(mesh.vertices)
    return Snapshot(mesh.session_uid, procedural, world, generated if fits else None)


def recolored(model: ss.Model, taken: Snapshot) -> Generator[tuple[str, float], None, ss.Model]:
    """Yields the share that is done. Between steps, the file holds nothing of the work."""
    colors, pending = model.surfels.colors.copy(), np.arange(len(model.surfels))
    for size, reach in _TRIES:
        missed, start = [pending[:0]], 0
        while start < len(pending):
            yield "Rendering procedural colors", 1 - (len(pending) - start) / len(colors)
            if (mesh := taken.mesh()) is None:
                raise ss.InputError("Undo interrupted the bake; bake again")
            # Each step hands Cycles the whole mesh anew.
            rows = pending[start : start + max(_SURFELS_A_STEP, len(mesh.polygons) // 2)]
            start += len(rows)
            caught = _catch(mesh, taken, model, probe_triangles(model.surfels, rows, size), reach)
            is_hit = caught[..., 0] > (_PLAIN + _LIFT) / 2
            hits = is_hit.sum(axis=1)
            total = (np.clip(caught - _LIFT, 0, 1) * is_hit[..., None]).sum(axis=1)
            mean = total[hits > 0] / hits[hits > 0, None]
            colors[rows[hits > 0]] = np.rint(255 * srgb_from_linear(mean))
            missed.append(rows[caught[..., 0].max(axis=1) < _PLAIN / 2])
        pending = np.concatenate(missed)
    return dataclasses.replace(model, surfels=dataclasses.replace(model.surfels, colors=colors))


@contextlib.contextmanager
def _scratch() -> Iterator[Own]:
    made: list[ID] = []

    def own(thing: ID) -> ID:
        made.append(thing)
        return thing

    try:
        yield own
    finally:
        bpy.data.batch_remove(made)


def _undeformed(context: Context, source: Object) -> NDArray[np.float32] | None:
    """The positions that Blender's Generated coordinates come from, where they differ."""
    if not source.data.shape_keys and not any(each.type in _DEFORMERS for each in source.modifiers):
        return None
    with _scratch() as own:
        copy = own(source.copy())
        copy.show_only_shape_key, copy.active_shape_key_index = True, 0
        for modifier in [each for each in copy.modifiers if each.type in _DEFORMERS]:
            copy.modifiers.remove(modifier)
        context.scene.collection.objects.link(copy)
        mesh = copy.evaluated_get(context.evaluated_depsgraph_get()).data
        return read_array(mesh.attributes["position"].data, "vector", 3)


def _catch(
    mesh: Mesh, taken: Snapshot, model: ss.Model, corners: NDArray[np.float32], reach: float
) -> NDArray[np.float32]:
    """(N, 3, 3) what the mesh emits beneath each corner."""
    with _scratch() as own:
        scene = own(_baking_scene())
        emitter = own(bpy.data.objects.new("Emitter", own(mesh.copy())))
        emitter.matrix_world = taken.world
        if taken.generated is not None:
            basis, shape = (emitter.shape_key_add(name=name) for name in ("Basis", "Shape"))
            basis.data.foreach_set("co", taken.generated.ravel())
            shape.value = 1
        for index, is_procedural in enumerate(taken.procedural):
            material = mesh.materials[index] if is_procedural else None
            emitter.data.materials[index] = _emitting(material, own)
        probes = own(bpy.data.objects.new("Probes", own(_triangles(corners))))
        probes.location = np.add(taken.world.translation, model.origin)
        caught = probes.data.color_attributes.new("Caught", "FLOAT_COLOR", "CORNER")
        probes.data.color_attributes.active_color = caught
        both = [emitter, probes]
        for thing in both:
            scene.collection.objects.link(thing)
        with bpy.context.temp_override(
            scene=scene,
            view_layer=scene.view_layers[0],
            active_object=probes,
            selected_objects=both,
            selected_editable_objects=both,
        ):
            scene.view_layers[0].objects.active = probes
            bpy.ops.object.bake(
                type="EMIT",
                target="VERTEX_COLORS",
                use_selected_to_active=True,
                cage_extrusion=reach * model.spacing,
                max_ray_distance=2 * reach * model.spacing,
            )
        colors = read_array(probes.data.color_attributes["Caught"].data, "color", 4)
        return colors[:, :3].reshape(-1, 3, 3)


def _baking_scene() -> Scene:
    scene = bpy.data.scenes.new("Structsurfel colors")
    scene.render.engine = "CYCLES"
    scene.frame_current = bpy.context.scene.frame_current
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 1, 0, False
    return scene


def _triangles(corners: NDArray[np.float32]) -> Mesh:
    mesh, order = bpy.data.meshes.new("Probes"), np.arange(3 * len(corners), dtype=np.int32)
    mesh.vertices.add(len(order))
    mesh.loops.add(len(order))
    mesh.polygons.add(len(corners))
    mesh.attributes["position"].data.foreach_set("vector", corners.ravel())
    mesh.attributes[".corner_vert"].data.foreach_set("value", order)
    mesh.polygons.foreach_set("loop_start", order[::3].copy())
    mesh.update(calc_edges=True)
    return mesh


def _emitting(material: Material | None, own: Own) -> Material:
    """A copy that shines in its base colour, which Cycles's diffuse pass lacks for metals."""
    if material is None:
        copy, tree = empty_material("Plain")
        own(copy)
        output = tree.add("ShaderNodeOutputMaterial")
    else:
        copy = own(material.copy())
        _replace_shaders(copy.node_tree, own)
        tree, output = Tree(copy.node_tree), copy.node_tree.get_output_node("CYCLES")
    # Or else Cycles would first make a light of each triangle.
    copy.cycles.emission_sampling = "NONE"
    lift = {"Color": (1, 1, 1, 1), "Strength": _LIFT if material else _PLAIN}
    shaders = [tree.add("ShaderNodeEmission", lift).outputs[0]]
    shaders += [link.from_socket for link in output.inputs["Surface"].links]
    for link in [link for socket in output.inputs for link in socket.links]:
        tree.tree.links.remove(link)
    tree.feed(
        output, {"Surface": tree.add("ShaderNodeAddShader", dict(enumerate(shaders))).outputs[0]}
    )
    return copy


def _replace_shaders(nodes: NodeTree, own: Own) -> None:
    tree = Tree(nodes)
    for node in list(nodes.nodes):
        if node.type == "GROUP" and node.node_tree:
            node.node_tree = own(node.node_tree.copy())
            _replace_shaders(node.node_tree, own)
        elif node.type == "TEX_IMAGE" and not has_pixels(node.image):
            # Cycles would paint it magenta.
            for link in node.outputs["Color"].links:
                nodes.links.remove(link)
    for node in list(nodes.nodes):
        if (socket := color_input(node)) is not None:
            color = socket.links[0].from_socket if socket.is_linked else socket.default_value
            shining = tree.add("ShaderNodeEmission", {"Color": color}).outputs[0]
            for target in [link.to_socket for link in node.outputs[0].links]:
                nodes.links.new(shining, target)
