"""Bake with Skin, against the mesh as Blender's Armature modifier deforms it."""

import bpy
import movers
import numpy as np
import stage
from mathutils.bvhtree import BVHTree

from structsurfel._drivers.following import nearest_vertices

ops = bpy.ops.structsurfel


def misses(surface, mesh, frame):
    """In spacings, for 99% of each: from surfels to the mesh, and from its vertices to a surfel."""
    movers.at(surface, frame)
    surfels = stage.shown(surface)["positions"]
    with stage.module("base.temporary").evaluated(bpy.context, mesh):
        vertices, depsgraph = movers.vertices(mesh), bpy.context.evaluated_depsgraph_get()
        faces = [face.vertices[:] for face in mesh.evaluated_get(depsgraph).data.loop_triangles]
    tree = BVHTree.FromPolygons(vertices.tolist(), faces)
    off = [tree.find_nearest(place)[3] for place in surfels[:: len(surfels) // 2000 + 1].tolist()]
    bare = np.linalg.norm(surfels[nearest_vertices(vertices, surfels)] - vertices, axis=1)
    return (
        np.array([np.percentile(each, 99) for each in (off, bare)])
        / stage.model_of(surface).spacing
    )


def check(surface, mesh, frames=(1, 6.5, 10), most=0.3):
    for frame in frames:
        off, bare = misses(surface, mesh, frame)
        assert off < most and bare < 1.5, (frame, off, bare)


def arm(sides=12, rings=16):
    """An open tube with no UVs along x from 0.5 to 3.5, on three bones that are keyed."""
    x, angle = np.meshgrid(np.linspace(0.5, 3.5, rings), np.arange(sides) * 2 * np.pi / sides)
    points = np.stack([x, 0.3 * np.cos(angle), 0.3 * np.sin(angle)], axis=2).reshape(-1, 3)
    rows = np.arange(len(points)).reshape(sides, rings)
    above = np.roll(rows, -1, axis=0)
    faces = np.stack([rows[:, :-1], above[:, :-1], above[:, 1:], rows[:, 1:]], axis=2)
    source = bpy.data.objects.new("Arm", bpy.data.meshes.new("Arm"))
    source.data.from_pydata(points.tolist(), [], faces.reshape(-1, 4).tolist())
    source.data.shade_smooth()
    bpy.context.scene.collection.objects.link(source)
    source.structsurfel.count = 5000

    bpy.ops.object.armature_add(enter_editmode=True)
    armature, parent = bpy.context.object, None
    for number, name in enumerate(("upper", "fore", "hand")):
        for side, sign in ((".R", -1), (".L", 1)):
            bone = armature.data.edit_bones.new(name + side)
            bone.head, bone.tail = ((sign * (number + end), 0, 0) for end in (0.5, 1.5))
        bone.parent, parent = parent, bone
        group = source.vertex_groups.new(name=f"{name}.L")
        for index, place in enumerate(points):
            weight = np.clip((0.9 - abs(place[0] - number - 1)) / 0.6, 0, 1)
            group.add([index], 0.8 * weight, "REPLACE")
    bpy.ops.object.mode_set(mode="OBJECT")
    source.modifiers.new("Armature", "ARMATURE").object = armature
    for name, turn in (("fore.L", (1.1, 1.2, 0)), ("hand.L", (0, 0, 0.9)), ("hand.R", (1, 0, 0))):
        bone = armature.pose.bones[name]
        bone.rotation_mode = "XYZ"
        stage.key(bone, 10, rotation_euler=turn)
        stage.key(bone, 1, rotation_euler=(0, 0, 0))
    stage.select(source)
    return source, armature


def bake(thing):
    stage.select(thing)
    assert ops.bake_skin() == {"FINISHED"}
    return bpy.context.view_layer.objects.active


def story_weights_are_baked_as_artists_have_them(folder):
    source, armature = arm()
    source.vertex_groups.new(name="Dirt").add(range(100), 1, "REPLACE")
    source.vertex_groups.new(name="Bone").add(range(100), 1, "REPLACE")
    armature.data.bones["Bone"].use_deform = False
    armature.pose.bones["Bone"].location = (1, 2, 3)
    for group in source.vertex_groups:
        group.remove(range(0, 192, 16))
    armature.pose.bones["upper.L"].location = (0.1, 0.2, 0)
    armature.location, armature.rotation_euler, armature.scale = (3, 1, 2), (1, 2, 3), (2, 2.5, -2)
    source.parent, source.location, source.scale = armature, (0.1, 0, 0), (1, 1.2, 1)
    bpy.context.scene.frame_set(8)
    surface = bake(armature)
    assert "No bone moves 12 of the vertices" in surface.structsurfel_bake.warnings
    bones = {block.name: block.bone for block in surface.structsurfel_motion.blocks}
    deforming = [bone.name for bone in armature.data.bones if bone.use_deform]
    assert bones == {name: name for name in deforming} | {"No Bone": ""}
    check(surface, source)

    armature.data.bones["fore.L"].name = "elbow"
    armature.location.x += 2
    check(surface, source, [10])
    surface = movers.reopen(folder)
    check(surface, surface.structsurfel_bake.source, [9])
    block = surface.structsurfel_motion.blocks["fore.L"]
    block.bone = "hand.R"
    ops.bind(reset_bones=True)
    assert block.bone == "elbow"
    assert ops.bake() == {"FINISHED"} and "elbow" in surface.structsurfel_bake.blocks
    check(surface, surface.structsurfel_bake.source, [9])


def story_preserve_volume_chooses_the_blend(folder):
    source, _ = arm()
    surface, modifier = bake(source), source.modifiers[0]
    check(surface, source)
    modifier.use_deform_preserve_volume = True
    assert misses(surface, source, 10)[0] > 1
    check(bake(surface), source)
    modifier.use_deform_preserve_volume, modifier.vertex_group = False, "hand.L"
    modifier.invert_vertex_group = True
    check(bake(surface), source)


def story_weights_pass_through_mirror_and_subdivision(folder):
    source, _ = arm(sides=6, rings=10)
    for name in ("upper.R", "fore.R", "hand.R"):
        source.vertex_groups.new(name=name)
    source.modifiers.new("Mirror", "MIRROR")
    source.modifiers.new("Smooth", "SUBSURF").levels = 2
    source.modifiers.move(0, 2)
    surface = bake(source)
    assert not surface.structsurfel_bake.warnings
    check(surface, source)
    source.modifiers.move(2, 1)
    source.modifiers.new("Triangles", "TRIANGULATE")
    assert not bake(surface).structsurfel_bake.warnings
    check(surface, source)
    source.modifiers.move(1, 0)
    assert '"Mirror" comes after the Armature' in bake(surface).structsurfel_bake.warnings


def story_weights_say_what_they_cannot_do(folder):
    source, armature = arm()
    modifier = source.modifiers[0]
    modifier.use_vertex_groups, modifier.use_bone_envelopes = False, True
    assert "Envelopes cannot be baked" in stage.refusal(ops.bake_skin)
    modifier.use_vertex_groups, armature.data.bones["hand.L"].bbone_segments = True, 4
    surface = bake(source)
    for words in ('Bendy bones, such as "hand.L"', "envelopes are left out"):
        assert words in surface.structsurfel_bake.warnings
    assert "deforms it already" in stage.refusal(ops.auto_rig)

    stored = surface.structsurfel_bake.stored
    for group in source.vertex_groups:
        group.remove(range(192))
    assert "has a bone's weight" in stage.refusal(ops.bake)
    source.vertex_groups.clear()
    assert "has a vertex group" in stage.refusal(ops.bake)
    source.modifiers.clear()
    assert "has no Armature modifier" in stage.refusal(ops.bake)
    assert surface.structsurfel_bake.stored == stored


def all_soft():
    source, _ = arm()
    for group in source.vertex_groups:
        group.add(range(192), 0.05, "ADD")
    surface = bake(source)
    assert not stage.model_of(surface).report.counts["hard"]
    return source, surface


def covered(folder, frame):
    """The share of a small render from above that has something in it, in each row."""
    scene = bpy.context.scene
    if scene.camera is None:
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.location, scene.camera.rotation_euler = (2, -9, 0.5), (np.pi / 2, 0, 0)
        scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 4.5
    scene.render.resolution_x = scene.render.resolution_y = 64
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.samples, scene.cycles.use_denoising = 4, False
    scene.render.filepath = str(folder / "render.png")
    scene.frame_set(frame)
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    return np.array(image.pixels[:])[3::4] > 0.5


def story_a_model_with_no_hard_surfel_does_all_that_others_do(folder):
    source, surface = all_soft()
    check(surface, source)
    ours, posed = covered(folder, 10), movers.at(surface, 10)
    ops.freeze(frame_start=10, frame_end=10)
    assert (covered(folder, 10) != ours).sum() < 0.02 * ours.sum()
    ops.unfreeze()
    surface.hide_render, source.hide_render = True, False
    assert (covered(folder, 10) != ours).sum() < 0.1 * ours.sum()

    ops.export(filepath=str(folder / "arm.ssf"), frame_start=1, frame_end=10)
    ops.export(filepath=str(folder / "arm.ply"))
    wanted = stage.shown(surface)["positions"]
    ops.bake_keyframes(frame_start=9, frame_end=10)
    assert np.allclose(movers.at(surface, 10), posed, atol=1e-4)
    ops.remove_keyframes()
    for driver in ("MESH", "MASS_SPRING", "CONTROLS"):
        surface.structsurfel_motion.driver = driver
        assert np.isfinite(movers.at(surface, 5)).all()
    ops.clear()
    ops.import_capture(filepath=str(folder / "arm.ssf"))
    surface = bpy.context.view_layer.objects.active
    movers.at(surface, 10)
    found = stage.shown(surface)["positions"]
    assert np.abs(found[nearest_vertices(wanted, found)] - wanted).max() < 0.03


def characters(folder):
    for path in sorted(folder.glob("*.glb")):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=str(path))
        (source,) = (thing for thing in bpy.data.objects if thing.modifiers)
        source.structsurfel.count = 30_000
        bpy.context.scene.frame_set(9)
        surface = bake(source)
        check(surface, source, (1, 9, 17.25, 28), most=1)
        assert np.ptp(stage.matrices(surface), axis=0).max() > 0.1, path
