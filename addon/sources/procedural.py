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
from bpy.types import ID, Context, Material, Mesh, Node, NodeTree, Object, Scene
from mathutils import Matrix
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel._host import nearest_others, probe_triangles, srgb_from_linear

from ..base.arrays import positions_of, read_array
from ..base.points import write_triangles
from ..materials.base_colors import materials_of
from ..materials.emission import adds_glow, shared_glow, shown_colors
from ..materials.shader_graphs import color_input, shaders_of, traced
from ..materials.textures import has_pixels, rendered_uv_layer
from ..nodes.builder import Tree
from ..nodes.material import empty_material
from .mesh_reading import baked_uv_layer

_SURFELS_PER_STEP = 20_000
_RAY_LENGTH = 0.3
"""How far a probe looks to either side, in spacings. Longer rays would pass through thin parts."""
# A miss reads as 0, a plain material as _PLAIN, and a procedural one as its colour plus _LIFT.
_PLAIN, _OFFSET = 0.5, 1.0
_DEFORMERS = {
    *("ARMATURE", "CAST", "CLOTH", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK", "LATTICE"),
    *("LAPLACIANDEFORM", "LAPLACIANSMOOTH", "MESH_CACHE", "MESH_DEFORM", "SHRINKWRAP", "SMOOTH"),
    *("SIMPLE_DEFORM", "SOFT_BODY", "SURFACE_DEFORM", "WARP", "WAVE"),
}

Temporary = Callable[[Any], Any]
"""Marks a new data-block for removal, and returns it."""


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """The source as it was read. Nothing uses its mesh, which is thus never saved."""

    mesh_uid: int
    procedural: list[bool]
    """Whether each material needs a render."""
    is_glow_shared: bool
    """If not, each material's emission adds to its colour."""
    world: Matrix
    generated: NDArray[np.float32] | None

    def mesh(self) -> Mesh | None:
        return next((each for each in bpy.data.meshes if each.session_uid == self.mesh_uid), None)

    def discard(self) -> None:
        if mesh := self.mesh():
            bpy.data.meshes.remove(mesh)


def snapshot(context: Context, source: Object, *, is_painted: bool = True) -> Snapshot | None:
    """None if no material needs a render."""
    depsgraph = context.evaluated_depsgraph_get()
    evaluated = source.evaluated_get(depsgraph)
    materials = materials_of(source, evaluated.data)
    layer = baked_uv_layer(source, evaluated.data, is_painted=is_painted)
    uv_map = layer and layer.name
    procedural = [each.is_procedural for each in shown_colors(materials, evaluated.data, uv_map)]
    if not any(procedural):
        return None
    if "cycles" not in context.preferences.addons:
        raise ss.InputError("procedural colors need Cycles; enable it in Preferences > Add-ons")
    world, generated = evaluated.matrix_world.copy(), undeformed(context, source)
    depsgraph = context.evaluated_depsgraph_get()
    mesh = bpy.data.meshes.new_from_object(source.evaluated_get(depsgraph))
    for index, material in enumerate(materials):
        mesh.materials[index] = material
    location, size = source.data.texspace_location.copy(), source.data.texspace_size.copy()
    mesh.use_auto_texspace, mesh.texspace_location, mesh.texspace_size = False, location, size
    fits = generated is not None and len(generated) == len(mesh.vertices)
    is_shared = shared_glow(materials) is not None
    return Snapshot(mesh.session_uid, procedural, is_shared, world, generated if fits else None)


def reshaped(taken: Snapshot, shape: ss.Mesh, slots: NDArray[np.int32]) -> Snapshot:
    """Replaces the snapshot of a cage with its subdivided surface. `slots` maps its materials."""
    mesh, to_own = taken.mesh(), np.array(taken.world.to_3x3().inverted_safe())
    assert mesh is not None and shape.face_materials is not None
    layer = rendered_uv_layer(mesh)
    name = layer and layer.name
    mesh.clear_geometry()
    _fill(mesh, ((shape.vertices + shape.origin) @ to_own.T).astype(np.float32)[shape.faces])
    mesh.polygons.foreach_set("material_index", slots[shape.face_materials])
    if shape.uvs is not None:
        mesh.uv_layers.new(name=name).uv.foreach_set("vector", shape.uvs.ravel())
    return dataclasses.replace(taken, generated=None)


def recolored(model: ss.Model, taken: Snapshot) -> Generator[tuple[str, float], None, ss.Model]:
    """Bakes the surfels' colours in steps. No temporary data is in the file between steps."""
    colors, start = model.surfels.colors.copy(), 0
    has_missed = np.zeros(len(colors), np.bool_)
    while start < len(colors):
        yield "Rendering procedural colors", start / len(colors)
        if (mesh := taken.mesh()) is None:
            raise ss.InputError("Undo interrupted the bake; bake again")
        # Each step hands Cycles the whole mesh anew.
        end = min(start + max(_SURFELS_PER_STEP, len(mesh.polygons) // 2), len(colors))
        rows, start = np.arange(start, end), end
        colors_hit = _bake_probes(mesh, taken, model, probe_triangles(model.surfels, rows))
        is_hit = colors_hit[..., 0] > (_PLAIN + _OFFSET) / 2
        hits = is_hit.sum(axis=1)
        total = (np.clip(colors_hit - _OFFSET, 0, 1) * is_hit[..., None]).sum(axis=1)
        mean = total[hits > 0] / hits[hits > 0, None]
        colors[rows[hits > 0]] = np.rint(255 * srgb_from_linear(mean))
        has_missed[rows] = colors_hit[..., 0].max(axis=1) < _PLAIN / 2
    # A probe on a sharp corner of the mesh may have all three of its own outside.
    colors[has_missed] = colors[nearest_others(model.surfels, has_missed)]
    return dataclasses.replace(model, surfels=dataclasses.replace(model.surfels, colors=colors))


@contextlib.contextmanager
def _scratch() -> Iterator[Temporary]:
    made: list[ID] = []

    def temporary(thing: ID) -> ID:
        made.append(thing)
        return thing

    try:
        yield temporary
    finally:
        bpy.data.batch_remove(made)


def undeformed(context: Context, source: Object) -> NDArray[np.float32] | None:
    """The positions that Blender's Generated coordinates come from, where they differ."""
    if not source.data.shape_keys and not any(each.type in _DEFORMERS for each in source.modifiers):
        return None
    with _scratch() as temporary:
        copy = temporary(source.copy())
        copy.show_only_shape_key, copy.active_shape_key_index = True, 0
        for modifier in [each for each in copy.modifiers if each.type in _DEFORMERS]:
            copy.modifiers.remove(modifier)
        context.scene.collection.objects.link(copy)
        mesh = copy.evaluated_get(context.evaluated_depsgraph_get()).data
        return positions_of(mesh)


def _bake_probes(
    mesh: Mesh, taken: Snapshot, model: ss.Model, corners: NDArray[np.float32]
) -> NDArray[np.float32]:
    """(N, 3, 3) what the mesh emits beneath each corner."""
    with _scratch() as temporary:
        scene = temporary(_baking_scene())
        emitter = temporary(bpy.data.objects.new("Emitter", temporary(mesh.copy())))
        emitter.matrix_world = taken.world
        if taken.generated is not None:
            _set_generated(emitter, taken.generated)
        for index, is_procedural in enumerate(taken.procedural):
            material = mesh.materials[index] if is_procedural else None
            with_glow = not taken.is_glow_shared and adds_glow(material)
            emitter.data.materials[index] = _emitting(material, with_glow, temporary)
        probes = temporary(bpy.data.objects.new("Probes", temporary(bpy.data.meshes.new("Probes"))))
        _fill(probes.data, corners)
        probes.location = np.add(taken.world.translation, model.origin)
        colors_hit = probes.data.color_attributes.new("Caught", "FLOAT_COLOR", "CORNER")
        probes.data.color_attributes.active_color = colors_hit
        both = [emitter, probes]
        for thing in both:
            scene.collection.objects.link(thing)
        with bpy.context.temp_override(
            scene=scene,
            view_layer=scene.view_layers[0],
            object=probes,
            active_object=probes,
            selected_objects=both,
            selected_editable_objects=both,
        ):
            scene.view_layers[0].objects.active = probes
            bpy.ops.object.bake(
                type="EMIT",
                target="VERTEX_COLORS",
                use_selected_to_active=True,
                cage_extrusion=_RAY_LENGTH * model.spacing,
                max_ray_distance=2 * _RAY_LENGTH * model.spacing,
            )
        colors = read_array(probes.data.color_attributes["Caught"].data, "color", 4)
        return colors[:, :3].reshape(-1, 3, 3)


def _set_generated(emitter: Object, generated: NDArray[np.float32]) -> None:
    """Blender takes Generated coordinates from before the shape keys, so one gives the shape."""
    positions = emitter.data.attributes["position"].data
    shape = read_array(positions, "vector", 3)
    positions.foreach_set("vector", generated.ravel())
    emitter.shape_key_add(name="Basis")
    key = emitter.shape_key_add(name="Shape")
    key.points.foreach_set("co", shape.ravel())
    key.value = 1


def _baking_scene() -> Scene:
    scene = bpy.data.scenes.new("Structsurfel colors")
    scene.render.engine = "CYCLES"
    scene.frame_current = bpy.context.scene.frame_current
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 1, 0, False
    return scene


def _fill(mesh: Mesh, corners: NDArray[np.float32]) -> None:
    """Fills an empty mesh with disconnected triangles."""
    order = np.arange(3 * len(corners), dtype=np.int32).reshape(-1, 3)
    write_triangles(mesh, corners.reshape(-1, 3), order)


def _emitting(material: Material | None, with_glow: bool, temporary: Temporary) -> Material:
    """A copy that emits its base colour, which Cycles's diffuse pass lacks for metals."""
    if material is None:
        copy, tree = empty_material("Plain")
        temporary(copy)
        output = tree.add("ShaderNodeOutputMaterial")
    else:
        copy = temporary(material.copy())
        trees = list(_copied_trees(copy.node_tree, temporary))
        added = [shader for shader in shaders_of(copy) if shader.is_added_glow]
        lamps = [shader.output.socket.node for shader in added] if with_glow else None
        for shader in () if with_glow else added:
            for link in shader.target.links:
                shader.target.id_data.links.remove(link)
        for each in trees:
            _replace_shaders(each, lamps)
        tree, output = Tree(copy.node_tree), copy.node_tree.get_output_node("CYCLES")
    # Or else Cycles would first make a light of each triangle.
    copy.cycles.emission_sampling = "NONE"
    offset = {"Color": (1, 1, 1, 1), "Strength": _OFFSET if material else _PLAIN}
    shaders = [tree.add("ShaderNodeEmission", offset).outputs[0]]
    shaders += [link.from_socket for link in output.inputs["Surface"].links]
    for link in [link for socket in output.inputs for link in socket.links]:
        tree.tree.links.remove(link)
    tree.feed(
        output, {"Surface": tree.add("ShaderNodeAddShader", dict(enumerate(shaders))).outputs[0]}
    )
    return copy


def _copied_trees(nodes: NodeTree, temporary: Temporary) -> Iterator[NodeTree]:
    """Yields the tree and its nested groups, each of which is first replaced by a copy."""
    yield nodes
    for node in list(nodes.nodes):
        if node.type == "GROUP" and node.node_tree:
            node.node_tree = temporary(node.node_tree.copy())
            yield from _copied_trees(node.node_tree, temporary)


def _replace_shaders(nodes: NodeTree, lamps: list[Node] | None) -> None:
    """With `lamps`, those stay as they are, and a Principled BSDF keeps its emission too."""
    tree = Tree(nodes)
    for node in list(nodes.nodes):
        if node.type == "TEX_IMAGE" and not has_pixels(node.image):
            # Cycles would paint it magenta.
            for link in node.outputs["Color"].links:
                nodes.links.remove(link)
        elif node.type in ("MIX_SHADER", "ADD_SHADER"):
            _bypass_transparent(node)
    for node in list(nodes.nodes):
        if (
            not node.mute
            and node not in (lamps or ())
            and (socket := color_input(node)) is not None
        ):
            color = tree.add(
                "ShaderNodeVectorMath", {0: _given(socket, 3)}, operation="MAXIMUM"
            ).outputs[0]
            emission = tree.add("ShaderNodeEmission", {"Color": color}).outputs[0]
            if lamps is not None and node.type == "BSDF_PRINCIPLED" and socket.name == "Base Color":
                own = {key: _given(node.inputs[f"Emission {key}"]) for key in ("Color", "Strength")}
                glow = tree.add("ShaderNodeEmission", own).outputs[0]
                emission = tree.add("ShaderNodeAddShader", {0: emission, 1: glow}).outputs[0]
            for target in [link.to_socket for link in node.outputs[0].links]:
                nodes.links.new(emission, target)


def _given(socket: Any, width: int | None = None) -> Any:
    """The output that feeds an input, or else its value."""
    if socket.is_linked:
        return socket.links[0].from_socket
    return socket.default_value if socket.type == "VALUE" else socket.default_value[:width]


def _bypass_transparent(node: Node) -> None:
    """Surfels are solid, and a Transparent BSDF's white is no colour of theirs."""
    first, second = node.inputs[-2:]
    for clear, other in ((first, second), (second, first)):
        if traced(clear).socket.node.type == "BSDF_TRANSPARENT" and other.is_linked:
            for target in [link.to_socket for link in node.outputs[0].links]:
                node.id_data.links.new(other.links[0].from_socket, target)
