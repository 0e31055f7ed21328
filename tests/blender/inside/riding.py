"""Bakes that ride on a mesh or play its shape keys, against the mesh as Blender deforms it."""

import bmesh
import bpy
import looks
import movers
import numpy as np
import scan_stage as scans
import stage
from mathutils.bvhtree import BVHTree
from scan_stage import each_kind, ops

import structsurfel as ss


def off_mesh(surface, thing):
    """In spacings: how far the surfels get from the mesh, and its vertices from the surfels."""
    assert not stage.problem(surface), stage.problem(surface)
    places, vertices = stage.shown(surface)["positions"], movers.vertices(thing)
    was_hidden, thing.hide_viewport = thing.hide_viewport, False
    mesh = thing.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    tree = BVHTree.FromPolygons(vertices.tolist(), [face.vertices[:] for face in mesh.polygons])
    thing.hide_viewport = was_hidden
    away = max(tree.find_nearest(place)[3] for place in places[::7].tolist())
    bare = max(np.linalg.norm(places - vertex, axis=1).min() for vertex in vertices[::5])
    return np.array([away, bare]) / stage.model_of(surface).spacing


def assert_on_mesh(surface, thing, *frames):
    for frame in frames or [bpy.context.scene.frame_current]:
        bpy.context.scene.frame_set(frame)
        assert (off_mesh(surface, thing) < (0.5, 1.5)).all(), (frame, off_mesh(surface, thing))


def triangulated(thing):
    """A quad that is bent has no one surface."""
    mesh = bmesh.new()
    mesh.from_mesh(thing.data)
    bmesh.ops.triangulate(mesh, faces=mesh.faces)
    mesh.to_mesh(thing.data)
    return thing


def smiling_monkey(*, keyed=True):
    bpy.ops.mesh.primitive_monkey_add(location=(1, 2, 3), rotation=(0.2, 0, 0.4))
    source = triangulated(bpy.context.object)
    source.scale, source.structsurfel.count = (1.5, 1, 1.2), 20_000
    source.shape_key_add(name="Basis")
    for name, move in (("Jaw", (0, -0.2, -0.5)), ("Ear", (0, 0, 0.6))):
        key = source.shape_key_add(name=name, from_mix=False)
        key.value = 0
        for point in key.data:
            if (point.co.z < -0.6) if name == "Jaw" else (point.co.x > 0.9):
                point.co = np.add(point.co, move)
        for frame, value in ((1, 0), (10, 1)) if keyed else ():
            stage.key(key, frame, value=value)
    return source


def story_a_mesh_with_keyed_shapes_is_followed_exactly_with_no_paint(folder):
    source = smiling_monkey()
    stage.key(source, 1, location=(1, 2, 3))
    stage.key(source, 10, location=(5, 0, 3))
    bpy.context.scene.frame_set(6)
    surface = movers.bake(source)
    motion = surface.structsurfel_motion
    assert (motion.driver, motion.follow) == ("MESH", "EXACT")
    assert_on_mesh(surface, source, 6, 1, 10)
    surface = movers.reopen(folder)
    assert_on_mesh(surface, surface.structsurfel_bake.source, 10, 4)


def story_it_renders_as_the_mesh_does_at_any_subdivision(folder):
    source = smiling_monkey()
    source.location = (0, 0, 0.2)
    source.data.shade_smooth()
    smoothing = source.modifiers.new("Smooth", "SUBSURF")
    smoothing.levels, smoothing.render_levels = 1, 2
    scene = looks._studio(5, 96, 8)
    scene.frame_start = -9
    for key in source.data.shape_keys.key_blocks[1:]:
        stage.key(key, 1, value=1)
        stage.key(key, -9, value=0)
    wanted = looks._picture(folder)
    surface = movers.bake(source)
    assert np.abs(looks._picture(folder) - wanted).mean() < 0.003
    scene.frame_start = scene.frame_end = 1
    ops.freeze()
    assert np.abs(looks._picture(folder) - wanted).mean() < 0.003
    ops.unfreeze()
    assert not stage.problem(surface)


def story_choosing_the_mesh_driver_binds_exactly_and_keeps_the_controls(folder):
    source = triangulated(movers.cloth())
    surface = movers.bake(source)
    motion = surface.structsurfel_motion
    motion.driver, motion.follow = "CONTROLS", "BLOCKS"
    movers.bake(surface)
    stage.key(stage.controls(surface)[-1], 1, location=(0, 0, 1))
    lifted = stage.soft_height(surface)
    motion.follow, motion.driver = "EXACT", "MESH"
    for frame in range(1, 16):
        bpy.context.scene.frame_set(frame)
    assert np.ptp(stage.shown(surface)["positions"][:, 2]) > 0.5
    assert_on_mesh(surface, source)
    motion.driver = "CONTROLS"
    bpy.context.scene.frame_set(1)
    assert stage.soft_height(surface) >= lifted - 0.05


def story_a_binding_from_before_there_were_modes_is_one_of_blocks(folder):
    source = movers.grid()
    movers.add_bend(source)
    surface = movers.bake(source)
    motion = surface.structsurfel_motion
    motion.follow = "BLOCKS"
    del motion["follow_mode"]
    assert motion.follow == "BLOCKS"
    movers.bake(surface)
    assert motion.follow == "BLOCKS" and stage.model_of(surface).report.counts["hard"]


def story_follow_mesh_takes_a_lattice(folder):
    bpy.ops.mesh.primitive_monkey_add()
    source = triangulated(bpy.context.object)
    source.structsurfel.count = 10_000
    lattice = bpy.data.objects.new("Lattice", bpy.data.lattices.new("Lattice"))
    bpy.context.scene.collection.objects.link(lattice)
    lattice.scale, source.modifiers.new("Lattice", "LATTICE").object = (3, 3, 3), lattice
    assert "no hardness map" in stage.refusal(ops.bake)
    ops.bake_follow()
    surface = stage.surface_of(source)
    lattice.data.points[7].co_deform = (1.5, 1, 1.5)
    assert_on_mesh(surface, source)
    assert stage.shown(surface)["positions"][:, 0].max() > 1.6


def story_shape_keys_play_beside_the_bones(folder):
    source = triangulated(movers.rigged_sheet()[0])
    source.shape_key_add(name="Basis")
    key = source.shape_key_add(name="Hill")
    for point in key.data:
        point.co.z += 0.5 * max(1 - 2 * point.co.length**2, 0) ** 2
    key.slider_min, key.slider_max = -2, 0
    stage.key(key, 1, value=0)
    stage.key(key, 10, value=-1.5)
    bpy.context.scene.frame_set(4)
    stage.select(source)
    ops.bake_skin()
    surface = stage.surface_of(source)
    assert list(stage.model_of(surface).shapes) == ["Hill"] and source.hide_viewport
    for frame in (10, 1):
        # Read before the source is, which must not be needed for its keys to play.
        bpy.context.scene.frame_set(frame)
        shown = stage.shown(surface)["positions"]
        assert_on_mesh(surface, source)
        assert np.array_equal(shown, stage.shown(surface)["positions"])
    key.mute = True
    assert_on_mesh(surface, source, 10)


def story_a_render_has_the_keyed_shape_of_its_own_frame(folder):
    source = smiling_monkey(keyed=False)
    source.location = (0, 0, 0.2)
    surface, scene = movers.bake(source), looks._studio(5, 64, 8)
    assert surface.structsurfel_motion.driver == "CONTROLS"
    jaw = source.data.shape_keys.key_blocks["Jaw"]
    jaw.value = 1
    assert_on_mesh(surface, source)
    wanted = looks._picture(folder)
    stage.key(jaw, 2, value=1)
    stage.key(jaw, 1, value=0)
    assert np.abs(looks._picture(folder) - wanted).mean() > 0.003
    scene.frame_start, scene.frame_end, scene.render.filepath = 1, 2, str(folder / "frame#")
    bpy.ops.render.render(animation=True)
    found = np.array(bpy.data.images.load(str(folder / "frame2.png")).pixels[:])
    assert np.abs(found - wanted.ravel()).mean() < 0.002


def story_shapes_and_followed_meshes_go_through_a_file(folder):
    for is_followed in (False, True):
        bpy.ops.wm.read_homefile(use_empty=True)
        source = smiling_monkey(keyed=is_followed)
        surface = movers.bake(source)
        for frame, value in ((1, 0), (4, 1)):
            stage.key(source.data.shape_keys.key_blocks["Ear"], frame, value=value)
        path = str(folder / f"{is_followed}.ssf")
        ops.export(filepath=path, use_range=True, frame_start=1, frame_end=4)
        assert bool(ss.load_model(path).shapes) != is_followed
        ops.clear()
        ops.import_capture(filepath=path)
        surface = stage.module("surfaces.baked").all_surfaces()[0]
        assert_on_mesh(surface, source, 4, 2)


@each_kind
def story_a_capture_rides_on_its_proxy(folder, kind):
    source = scans.imported(folder, kind)
    source.location, source.rotation_euler = (0, 0, 2), (0, 0, 0.5)
    rest = scans.in_world(source)
    ops.make_proxy(faces=600)
    proxy, surface = bpy.context.object, stage.surface_of(source)
    assert proxy.name == "rod proxy" and proxy.hide_render and 400 < len(proxy.data.polygons) <= 600
    assert stage.module("surfaces.baked").active_surface(bpy.context) == surface

    def highest():
        assert not stage.problem(surface), stage.problem(surface)
        return stage.shown(surface)["positions"][:, 2].max()

    assert abs(highest() - rest[:, 2].max()) < 1e-4
    for vertex in proxy.data.vertices:
        vertex.co.z += 0.25 * max(vertex.co.x, 0) ** 2
    proxy.data.update()
    top = movers.vertices(proxy)[:, 2].max()
    assert top > 2.9 and abs(highest() - top) < 0.1
    ops.bake()
    assert abs(highest() - top) < 0.1

    held = [vertex.index for vertex in proxy.data.vertices if vertex.co.x < -1.4]
    proxy.vertex_groups.new(name="Held").add(held, 1, "REPLACE")
    proxy.modifiers.new("Cloth", "CLOTH").settings.vertex_group_mass = "Held"
    for frame in range(1, 15):
        bpy.context.scene.frame_set(frame)
    lowest = movers.vertices(proxy)[:, 2].min()
    assert lowest < 1.5 and abs(stage.shown(surface)["positions"][:, 2].min() - lowest) < 0.15


@each_kind
def story_a_capture_follows_its_own_points(folder, kind):
    source, surface = scans.baked(folder, kind)
    source.shape_key_add()
    key = source.shape_key_add()
    for point in key.data:
        point.co *= 1.3
    key.value = 0
    surface.structsurfel_motion.driver = "MESH"
    key.value = 1
    assert not stage.problem(surface), stage.problem(surface)
    assert abs(stage.shown(surface)["positions"][:, 0].max() - 2.6) < 0.05


def story_shape_keys_play_under_modifiers_that_choose_other_vertices(folder):
    for kind in ("DECIMATE", "BEVEL"):
        bpy.ops.wm.read_homefile(use_empty=True)
        source = smiling_monkey()
        modifier = source.modifiers.new("Late", kind)
        setattr(modifier, *{"DECIMATE": ("ratio", 0.9), "BEVEL": ("width", 0.005)}[kind])
        surface = movers.bake(source)
        assert not stage.bake_of(surface).warnings
        if kind == "DECIMATE":
            surface.structsurfel_motion.driver = "MESH"
            bpy.context.view_layer.update()
            assert '"Late"' in stage.problem(surface)
            surface.structsurfel_motion.driver = "CONTROLS"
        source.modifiers.remove(modifier)
        bpy.context.scene.frame_set(10)
        assert (off_mesh(surface, source) < (1.5, 3)).all(), off_mesh(surface, source)


def story_a_clip_keeps_its_shapes_through_an_export_and_an_import(folder):
    source, armature = movers.rigged_sheet()
    source.shape_key_add(name="Basis")
    key = source.shape_key_add(name="Hill")
    key.data[0].co.z += 0.5
    for frame, value in ((1, 0), (5, 0.8), (10, 0)):
        stage.key(key, frame, value=value)
    name = armature.animation_data.action.name
    bpy.context.scene.frame_set(1)
    stage.select(source)
    ops.bake_skin()
    for path in (str(folder / "first.ssf"), str(folder / "second.ssf")):
        ops.export(filepath=path, use_range=True, frame_start=1, frame_end=2)
        assert np.allclose(ss.Clip(ss.load_model(path), name).shapes(4 / 24), 0.8, atol=1e-4)
        bpy.ops.wm.read_homefile(use_empty=True)
        ops.import_capture(filepath=path)


def story_cloth_that_has_not_played_is_simulated_before_it_is_frozen_or_exported(folder):
    def hanging():
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=8, y_subdivisions=8)
        source = triangulated(bpy.context.object)
        source.vertex_groups.new(name="Held").add([0, 8], 1, "REPLACE")
        source.modifiers.new("Cloth", "CLOTH").settings.vertex_group_mass = "Held"
        source.structsurfel.count, bpy.context.scene.render.use_motion_blur = 3000, True
        ops.bake_follow()
        return source, bpy.context.object

    def last(source):
        mesh = source.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        return np.array([vertex.co for vertex in mesh.vertices])

    source, surface = hanging()
    for frame in range(1, 13):
        bpy.context.scene.frame_set(frame)
    wanted = last(source)
    assert wanted[:, 2].min() < -0.3
    assert np.allclose(stage.shown(surface)["positions"].min(axis=0), wanted.min(axis=0), atol=0.02)
    hanging()
    ops.export(filepath=str(folder / "late.ssf"), use_range=True, frame_start=12, frame_end=12)
    late = ss.load_animation(folder / "late.ssf")
    places = ss.Player(late.model).at(late, 0.5).surfels().positions + late.model.origin
    assert np.allclose(places.min(axis=0), wanted.min(axis=0), atol=0.02)
    (source, _), seen = hanging(), {}
    handlers = bpy.app.handlers.frame_change_post
    handlers.append(lambda scene, _: seen.update({scene.frame_float: last(source)}))
    ops.freeze(frame_start=1, frame_end=12)
    handlers.pop()
    assert 12.25 in seen and np.allclose(seen[12], wanted, atol=1e-4)


def story_a_proxy_is_bound_again_without_its_lattice_and_is_missed_by_name(folder):
    source = scans.imported(folder, "points")
    ops.make_proxy(faces=300)
    proxy, surface = bpy.context.object, stage.surface_of(source)
    proxy.modifiers.new("Bend", "SIMPLE_DEFORM").deform_method = "STRETCH"
    bpy.context.view_layer.update()
    stretched = np.ptp(stage.shown(surface)["positions"], axis=0)
    proxy.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    ops.bind()
    assert np.allclose(np.ptp(stage.shown(surface)["positions"], axis=0), stretched, atol=0.1)
    bpy.data.objects.remove(proxy)
    bpy.context.scene.frame_set(2)
    assert '"rod proxy", which it followed, is deleted' in stage.problem(surface)


def story_keyed_shapes_go_on_playing_under_another_driver(folder):
    source = smiling_monkey()
    surface = movers.bake(source)
    assert surface.structsurfel_motion.driver == "MESH"
    surface.structsurfel_motion.driver = "CONTROLS"
    assert surface.structsurfel_motion.shapes.keys() == ["Jaw", "Ear"]
    assert_on_mesh(surface, source, 10, 4)


def story_an_unpainted_bake_is_up_to_date_and_gives_way_to_a_skin(folder):
    source, armature = smiling_monkey(keyed=False), movers.rigged_sheet()[1]
    surface = movers.bake(source)
    assert not stage.module("bake.panel")._has_newer_paint(source, surface)
    source.modifiers.new("Armature", "ARMATURE").object = armature
    source.vertex_groups.new(name=armature.data.bones[0].name).add(range(500), 1, "REPLACE")
    ops.bake_skin()
    assert surface.structsurfel_motion.driver == "ARMATURE"
