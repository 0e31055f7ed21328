"""Cages: a bone for each vertex group, against Blender's own Armature and Subdivision modifiers."""

import bmesh
import bpy
import movers
import numpy as np
import scan_stage
import stage
import weighting
from mathutils import Vector

ops = bpy.ops.structsurfel


def bar(names=("1", "11", "111")):
    """A box along x from -3 to 3, of 6 rings. Each group has two, from left to right."""
    points = [(x, y, z) for x in np.linspace(-3, 3, 6) for y, z in np.array(_SQUARE) / 2]
    faces = [(3, 2, 1, 0), (20, 21, 22, 23)]
    for first, side in np.ndindex(5, 4):
        a, b = 4 * first + side, 4 * first + (side + 1) % 4
        faces.append((a, b, b + 4, a + 4))
    cage = bpy.data.objects.new("Bar", bpy.data.meshes.new("Bar"))
    cage.data.from_pydata(points, [], faces)
    bpy.context.scene.collection.objects.link(cage)
    for number, name in enumerate(names):
        cage.vertex_groups.new(name=name).add(range(8 * number, 8 * number + 8), 0.7, "REPLACE")
    cage.structsurfel.count = 5000
    stage.select(cage)
    return cage


_SQUARE = ((-1, -1), (1, -1), (1, 1), (-1, 1))


def bake(thing):
    stage.select(thing)
    assert ops.bake_cage() == {"FINISHED"}
    surface = bpy.context.view_layer.objects.active
    return surface, surface.structsurfel_bake.source.find_armature()


def _smooth(cage, rounds):
    modifier = cage.modifiers.new("Smooth", "SUBSURF")
    modifier.levels, modifier.use_limit_surface = rounds, False


def _parents(armature):
    return {bone.name: bone.parent and bone.parent.name for bone in armature.data.bones}


def _bend(armature):
    for name, turn in (("11", (0.7, 0.3, 0.2)), ("111", (0, 0.5, 0.8))):
        armature.pose.bones[name].rotation_euler = turn


def story_a_cage_stands_alone_as_a_smooth_surface(folder):
    cage = bar()
    cage.location, cage.rotation_euler, cage.scale = (4, 1, 2), (0.3, 0.2, 1), (1, -1.5, 1)
    _smooth(cage, 3)
    cage.data.materials.append(None)
    cage.data.materials.append(bpy.data.materials.new("Red"))
    red = cage.data.materials[1]
    red.diffuse_color = (1, 0, 0, 1)
    if red.node_tree:
        red.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (1, 0, 0, 1)
    cage.data.polygons[1].material_index = 1
    surface, armature = bake(cage)
    assert not surface.structsurfel_bake.warnings
    assert _parents(armature) == {"1": None, "11": "1", "111": "11"}
    assert {bone.rotation_mode for bone in armature.pose.bones} == {"XYZ"}
    own = stage.shown(surface, cage)
    is_red = own["colors"][:, 1] < 0.1
    assert is_red.sum() > 50 and own["positions"][is_red, 0].min() > 2.5
    outward = own["positions"] * (0, 1, 1)
    assert np.mean((own["normals"] * outward).sum(axis=1) > 0) > 0.95
    head = (
        cage.matrix_world.inverted() @ armature.matrix_world @ armature.data.bones["11"].head_local
    )
    assert np.allclose(head, (-1.2, 0, 0), atol=1e-4)
    _bend(armature)
    weighting.check(surface, cage, [1])

    cage.structsurfel_rig.rounds = cage.modifiers["Smooth"].levels = 1
    assert weighting.misses(surface, cage, 1)[0] > 0.6
    assert ops.bake() == {"FINISHED"}
    surface = movers.reopen(folder)
    weighting.check(surface, surface.structsurfel_bake.source, [1], most=0.6)
    before = stage.shown(surface)["positions"]
    surface.structsurfel_bake.source.structsurfel_rig.scheme = "LOOP"
    after = stage.shown(bake(surface)[0])["positions"]
    assert len(before) != len(after) and np.allclose(
        before.max(axis=0), after.max(axis=0), atol=0.3
    )


def story_groups_keep_their_parents_and_pivots(folder):
    cage = bar(("1", "111"))
    _smooth(cage, 3)
    surface, armature = bake(cage)
    assert _parents(armature) == {"1": None, "111": "1"}
    assert surface.structsurfel_motion.blocks["ungrouped"].bone == ""
    for name in ("11", "hand"):
        cage.vertex_groups.new(name=name)
    cage.vertex_groups["hand"].add(range(16, 24), 1, "REPLACE")
    armature.location.y = 4
    bake(surface)
    assert np.allclose(armature.data.bones["hand"].head_local, (2.4, 0, 0), atol=1e-4)
    armature.location.y = 0
    bake(surface)
    assert _parents(armature) == {"1": None, "11": "1", "111": "11", "hand": None}

    armature.hide_set(True)
    cage.vertex_groups.active_index = cage.vertex_groups["hand"].index
    ops.set_group_parent(parent="111")
    bpy.context.scene.cursor.location = pivot = Vector((0, 0, 5))
    ops.pivot_to_cursor()
    assert armature.hide_get() and bpy.context.view_layer.objects.active == surface
    armature.pose.bones["hand"].rotation_euler = (0.3, 0.2, 0.1)
    matrix = movers.in_world(surface, 1)[surface.structsurfel_bake.blocks.find("hand")]
    assert np.allclose(movers.moved(matrix, np.array(pivot)), pivot, atol=1e-4)
    assert not np.allclose(matrix, np.eye(4), atol=0.1)
    cage.vertex_groups.active_index = 0
    assert "can be the parent" in stage.refusal(lambda: ops.set_group_parent(parent="hand"))

    _bend(armature)
    edited = bmesh.new()
    edited.from_mesh(cage.data)
    bmesh.ops.poke(edited, faces=[list(edited.faces)[12]], offset=0.8)
    edited.to_mesh(cage.data)
    cage.vertex_groups.remove(cage.vertex_groups["11"])
    bake(surface)
    assert _parents(armature) == {"1": None, "111": "1", "hand": "111"}
    skeleton = stage.model_of(surface).skeleton
    assert np.allclose(skeleton.joints[skeleton.names.index("hand")], pivot, atol=1e-5)
    assert skeleton.names[skeleton.parents[skeleton.names.index("hand")]] == "111"
    assert len(stage.model_of(surface)._structure.cage.carrier.points) == 25
    weighting.check(surface, cage, [1])


def _check_carrying(source, cage):
    source.structsurfel_rig.cage = cage
    surface, armature = bake(source)
    assert cage.find_armature() == armature and cage.hide_render
    rest = stage.shown(surface)
    armature.pose.bones["1"].rotation_euler = (0.4, 0.5, 0.6)
    bpy.context.view_layer.update()
    bone = armature.pose.bones["1"]
    motion = (
        armature.matrix_world
        @ bone.matrix
        @ (armature.matrix_world @ bone.bone.matrix_local).inverted()
    )
    moved = stage.shown(surface)["positions"]
    assert np.abs(moved - movers.moved(motion, rest["positions"])).max() < 1e-3
    bone.rotation_euler = (0, 0, 0)
    armature.pose.bones["111"].rotation_euler.x = 1
    assert not stage.problem(surface)
    bent = stage.shown(surface)["positions"]
    assert bent[bent[:, 0] < -1.3, 2].max() < 0.5 and bent[:, 2].max() > 0.7
    stage.select(cage)
    assert ops.bake() == {"FINISHED"} and bpy.context.view_layer.objects.active == surface


def story_a_cage_carries_a_dense_mesh(folder):
    cage = bar()
    bpy.ops.mesh.primitive_uv_sphere_add(scale=(2.7, 0.4, 0.4), location=(0.1, 0, 0))
    bpy.context.object.structsurfel.count = 4000
    _check_carrying(bpy.context.object, cage)


@scan_stage.each_kind
def story_a_cage_carries_a_capture(folder, kind):
    cage = bar()
    cage.scale = (0.75, 0.6, 0.6)
    source = scan_stage.imported(folder, kind)
    assert "Choose a low-polygon mesh" in stage.refusal(ops.bake_cage)
    _check_carrying(source, cage)


def story_a_smooth_surface_has_procedural_colors(folder):
    cage = bar()
    tree = stage.textured(cage, None).node_tree
    place = tree.nodes.new("ShaderNodeTexCoord")
    tree.links.new(place.outputs["Generated"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    cage.structsurfel_rig.scheme, cage.location = "LOOP", (1, 2, 3)
    own = stage.shown(bake(cage)[0], cage)
    assert np.abs(own["colors"] - (own["positions"] / (6, 1, 1) + 0.5)).max() < 0.03


def story_a_cage_says_what_is_wrong(folder):
    cage = bar(())
    assert "has no vertex groups" in stage.refusal(ops.bake_cage)
    cage.vertex_groups.new(name="1")
    assert "are empty" in stage.refusal(ops.bake_cage)
    cage.vertex_groups["1"].add(range(24), 1, "REPLACE")
    bpy.ops.mesh.primitive_uv_sphere_add(location=(0, 50, 0))
    bpy.context.object.structsurfel_rig.cage = cage
    assert "away from the cage" in stage.refusal(ops.bake_cage)
    assert not bpy.data.armatures and not cage.modifiers
    weighting.arm()
    assert "remove that Armature modifier" in stage.refusal(ops.bake_cage)
