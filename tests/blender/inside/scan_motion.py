"""Baked captures under each driver, in renders and in exported files."""

import bpy
import movers
import numpy as np
import scan_stage as scans
import stage
from mathutils import Matrix
from scan_stage import each_kind, ops

import structsurfel as ss
from structsurfel._io.load import load_capture

BENT = (0, 2, 0)
"""Where the right end goes when its half turns a quarter about z."""


def two_bones():
    bpy.ops.object.armature_add()
    armature = bpy.context.object
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    bones.remove(bones[0])
    for name, start in (("Left", -2), ("Right", 0)):
        bone = bones.new(name)
        bone.head, bone.tail = (start, 0, 0), (start + 2, 0, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    right = armature.pose.bones["Right"]
    right.matrix = Matrix.Rotation(np.pi / 2, 4, "Z") @ right.matrix
    return armature


@each_kind
def story_blocks_follow_the_nearest_bones_or_their_weights(folder, kind):
    source = scans.imported(folder, kind)
    scans.paint_halves()
    stage.select(source, two_bones())
    bpy.ops.object.parent_set(type="ARMATURE")
    surface = movers.bake(source)
    assert surface.structsurfel_motion.driver == "ARMATURE"
    assert np.allclose(scans.right_end(surface), BENT, atol=1e-4)
    source.vertex_groups.new(name="Left").add(range(scans.COUNT), 1, "REPLACE")
    ops.bind()
    assert np.allclose(scans.right_end(surface), (2, 0, 0), atol=1e-4)


def story_a_baked_capture_gets_an_armature_and_then_keys(folder):
    _, surface = scans.baked(folder, "splats")
    surface.structsurfel_motion.driver = "ARMATURE"
    assert "Use Armature" in stage.problem(surface)
    armature = two_bones()
    stage.select(surface)
    assert "no armature" in stage.refusal(lambda: ops.use_armature(armature="Camera"))
    ops.use_armature(armature=armature.name)
    assert np.allclose(scans.right_end(surface), BENT, atol=1e-4)
    armature.location.z = 1
    assert np.allclose(scans.right_end(surface), (0, 2, 1), atol=1e-4)
    bpy.context.scene.frame_end = 2
    ops.bake_keyframes()
    assert surface.structsurfel_motion.driver == "CONTROLS"
    assert np.allclose(scans.right_end(surface), (0, 2, 1), atol=1e-4)


def bend_with_a_shape_key(thing):
    thing.shape_key_add()
    key, places = thing.shape_key_add(), scans.in_world(thing)
    is_right = places[:, 0] > 0
    places[is_right] = places[is_right] @ np.array(Matrix.Rotation(np.pi / 2, 3, "Z")).T
    key.data.foreach_set("co", (places @ np.array(thing.matrix_world)[:3, :3]).ravel())
    for frame, value in ((1, 0), (5, 1)):
        stage.key(key, frame, value=value)


@each_kind
def story_blocks_follow_another_mesh_or_the_captures_own_points(folder, kind):
    source, surface = scans.baked(folder, kind)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=41, y_subdivisions=2, size=4.2)
    guide, motion = bpy.context.object, surface.structsurfel_motion
    bend_with_a_shape_key(guide)
    motion.follow, motion.mesh, motion.driver = "BLOCKS", guide, "MESH"
    bpy.context.scene.frame_set(5)
    assert np.allclose(scans.right_end(surface), BENT, atol=0.01)

    bpy.context.scene.frame_set(1)
    bend_with_a_shape_key(source)
    motion.mesh = None
    bpy.context.scene.frame_set(5)
    assert np.allclose(scans.right_end(surface), BENT, atol=0.01)
    movers.bake(surface)
    assert np.allclose(scans.right_end(surface), BENT, atol=0.01)
    motion.driver = "CONTROLS"
    assert source.modifiers[0].show_viewport


@each_kind
def story_a_block_hangs_on_springs(folder, kind):
    _, surface = scans.baked(folder, kind)
    motion = surface.structsurfel_motion
    motion.driver = "MASS_SPRING"
    ops.spring_preset(preset="RUBBER")
    for block, own in zip(surface.structsurfel_bake.blocks, motion.blocks, strict=True):
        own.is_pinned = block.rest.x < 0
    bpy.context.scene.frame_set(20)
    x, y, z = scans.right_end(surface)
    assert z < -0.02 and abs(y) < 0.1 and np.hypot(x, z) < 2.6
    motion.is_editing = True
    stage.controls(surface)[1].location.y = 0.5
    ops.add_muscle()
    assert scans.right_end(surface)[1] > 0.2


@each_kind
def story_a_pulled_capture_renders_whole(folder, kind):
    _, surface = scans.baked(folder, kind)
    stage.controls(surface)[1].location.x = 1
    scene = bpy.context.scene
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.samples, scene.cycles.use_denoising = 8, False
    scene.render.filepath = str(folder / f"{kind}.png")
    bpy.ops.render.render(write_still=True)
    alpha = np.array(bpy.data.images.load(scene.render.filepath).pixels).reshape(50, 200, 4)[..., 3]
    assert alpha[22:28, 53:172].min() > 0.8
    assert alpha[:, :45].max() == alpha[:, 181:].max() == 0


@each_kind
def story_import_then_export_gives_the_files_own_axes_back(folder, kind):
    for options in ({}, {"up_axis": "Y" if kind == "points" else "Z"}):
        bpy.ops.wm.read_homefile(use_empty=True)
        scans.imported(folder, kind, **options)
        ops.export(filepath=str(folder / "capture.ply"))
        scans.paint_halves()
        ops.bake()
        ops.export(filepath=str(folder / "baked.ply"))
        for name in ("capture", "baked"):
            scans.assert_same(load_capture(folder / f"{name}.ply"), scans.rod(kind))


def story_survey_tiles_line_up_and_get_their_origin_back(folder):
    first = np.array((596_700.123, 5_243_600.456, 80.789))
    tiles = [
        scans.imported(folder, "points", origin, name)
        for name, origin in (("a", first), ("b", first + (304.321, -7.5, 0.25)))
    ]
    near, far = map(scans.in_world, tiles)
    assert np.abs(near).max() < 10
    assert np.allclose(far - near, (304.321, -7.5, 0.25), atol=1e-4)
    tiles[1].structsurfel_paint.up_axis = "Y"
    assert np.allclose(scans.in_world(tiles[1])[:, 2], far[:, 1], atol=1e-4)
    ops.blocks_from_column(column="label")
    ops.bake()
    ops.export(filepath=str(folder / "out.ply"))
    scans.assert_same(ss.load_points(folder / "out.ply"), ss.load_points(folder / "b.ply"))
    ops.export(filepath=str(folder / "out.ssf"), frame_end=2)
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.import_capture(filepath=str(folder / "out.ssf"))
    ops.export(filepath=str(folder / "again.ply"))
    scans.assert_same(ss.load_points(folder / "again.ply"), ss.load_points(folder / "b.ply"), 1e-4)


def survey(folder):
    ops.import_capture(filepath=str(folder / "in.ply"))
    ops.blocks_from_column(column="label")
    bpy.context.view_layer.objects.active.structsurfel_paint.gap = 0
    ops.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "a.blend"))
    ops.export(filepath=str(folder / "out.ply"))


@each_kind
def story_a_range_goes_into_files_or_into_one_that_comes_back(folder, kind):
    _, surface = scans.baked(folder, kind)
    scene = bpy.context.scene
    for frame in (1, 2, 3, 4):
        stage.key(stage.controls(surface)[1], frame, location=(0.3 * frame, 0, 0.1 * frame))
    stage.key(surface, 1, location=(0, 0, 0))
    stage.key(surface, 3, location=(5, 0, 0))
    scene.frame_start, scene.frame_end = 2, 4
    ops.export(filepath=str(folder / f"{kind}_##.spz"), use_range=True, frame_end=3)
    assert sorted(each.name for each in folder.glob(f"{kind}_*")) == [
        f"{kind}_0{n}.spz" for n in (2, 3)
    ]
    assert abs(ss.load_splats(folder / f"{kind}_03.spz").positions[:, 0].max() - 7.9) < 0.01
    assert scene.frame_current == 1
    # A move with no key is no part of the animation, also on the frame that shows.
    scene.frame_set(2)
    stage.controls(surface)[1].location.x += 50
    ops.export(filepath=str(folder / "all.ssf"))
    animation = ss.load_animation(folder / "all.ssf")
    assert animation.frames == range(2, 5)
    assert np.abs(animation.transforms(2 / animation.fps)).max() < 10

    bpy.ops.wm.read_homefile(use_empty=True)
    ops.import_capture(filepath=str(folder / "all.ssf"))
    surface = bpy.context.view_layer.objects.active
    bpy.context.scene.frame_set(3)
    assert np.allclose(scans.right_end(surface), (7.9, 0, 0.3), atol=1e-4)
    ops.bake()
    assert np.allclose(scans.right_end(surface), (7.9, 0, 0.3), atol=1e-4)


def story_a_model_that_python_baked_comes_in_with_controls(folder):
    rod = scans.rod("splats")
    ss.bake(rod, scans.rod("points").attributes["label"]).save(folder / "rod.ssf")
    ops.import_capture(filepath=str(folder / "rod.ssf"))
    surface = bpy.context.view_layer.objects.active
    assert [each.name for each in stage.controls(surface)] == ["rod 7", "rod 3"]
    ops.export(filepath=str(folder / "out.ply"))
    scans.assert_same(ss.load_splats(folder / "out.ply"), rod)


def story_a_mesh_bake_exports_as_points_and_as_splats(folder):
    surface = movers.bake(stage.sheet())
    stage.controls(surface)[1].location.z = 1
    for name, options, up in (
        ("a.ply", {}, (0, 0, 1)),
        ("b.ply", {"format": "GAUSSIAN_PLY"}, (0, -1, 0)),
        ("c.splat", {"up_axis": "Y"}, (0, 1, 0)),
    ):
        ops.export(filepath=str(folder / name), **options)
        found = load_capture(folder / name)
        assert isinstance(found, ss.Splats) == (name != "a.ply")
        assert abs((found.positions @ up).max() - 1) < 0.02
    assert "must end in" in stage.refusal(lambda: ops.export(filepath=str(folder / "a.obj")))
    assert "folder" in stage.refusal(lambda: ops.export(filepath=str(folder / "no" / "a.ply")))
