"""Importing captures, painting on their points, and baking them."""

import bmesh
import bpy
import numpy as np
import scan_stage as scans
import stage
from mathutils import Matrix
from scan_stage import each_kind, ops, path

import structsurfel as ss
from structsurfel._io.load import load_capture
from structsurfel._sources.placing import placed


def read(source):
    return stage.module("sources.captures").read(source)


def is_stale(source):
    return (
        stage.module("paint.canvases").of(source).is_newer(stage.bake_of(source).paint_fingerprint)
    )


def story_a_file_stands_up_by_its_kind_or_as_chosen(folder):
    for kind, options, up in (
        ("points", {}, (0, 0, 1)),
        ("splats", {}, (0, -1, 0)),
        ("splats", {"up_axis": "Z"}, (0, 0, 1)),
        ("points", {"up_axis": "Y"}, (0, 1, 0)),
        ("points", {"up_axis": "NEGATIVE_X"}, (-1, 0, 0)),
    ):
        source = scans.imported(folder, kind, **options)
        assert np.allclose(scans.in_world(source)[:, 2], scans.rod(kind).positions @ up, atol=1e-5)
        scans.assert_same(read(source), scans.rod(kind))


def story_several_files_load_and_a_bad_one_is_named(folder):
    ss.export(scans.rod("splats"), folder / "a.spz")
    ss.export(scans.rod("splats"), folder / "b.splat")
    (folder / "c.xyz").write_text("0 0 0\n1 0 0\n0 1 0\n")
    (folder / "d.obj").write_text("v 0 0 0 1 0 0\nv 1 0 0 0 1 0\n")
    (folder / "cut.splat").write_bytes((folder / "b.splat").read_bytes()[:1000])
    files = [{"name": name} for name in ("a.spz", "cut.splat", "b.splat", "c.xyz", "d.obj")]
    assert "cut.splat" in stage.refusal(
        lambda: ops.import_capture(directory=str(folder), files=files)
    )
    found = {each.name: len(each.data.vertices) for each in bpy.context.selected_objects}
    assert found == {"a": scans.COUNT, "b": scans.COUNT, "c": 3, "d": 2}
    assert len(bpy.data.meshes) == 4


def surveys(folder):
    for file in sorted(folder.glob("in.*")):
        ops.import_capture(filepath=str(file))
        ops.export(filepath=f"{file}.ply")


def rooms(folder):
    """Each file is a room round (4, 5, 6), which was scanned from there."""
    for file in sorted(folder.glob("room.*")):
        assert ops.import_capture(filepath=str(file)) == {"FINISHED"}
        source = bpy.context.view_layer.objects.active
        source.rotation_euler.x = 2
        bpy.ops.object.transform_apply()
        ops.bake()
        surfels = stage.model_of(source).surfels
        inward = surfels.positions.mean(axis=0) - surfels.positions
        assert ((surfels.normals * inward).sum(axis=1) > 0).mean() > 0.99, file.name


def story_columns_that_have_reserved_names_are_kept_apart(folder):
    names = "surfel_opacity", "structsurfel_block", "position", "material_index", "id"
    places = scans.rod("points").positions[::10]
    rows = np.column_stack([places, np.full((len(places), len(names)), 0.5)])
    np.savetxt(folder / "a.csv", rows, "%.4f", ",", header=",".join([*"xyz", *names]), comments="")
    ops.import_capture(filepath=str(folder / "a.csv"))
    source = bpy.context.view_layer.objects.active
    assert len(stage.module("sources.columns").plain(source.data)) == len(names)
    ops.bake()
    assert len(stage.model_of(source).surfels) == len(places)


def playbots(folder):
    ops.import_capture(directory=str(folder), files=[{"name": f.name} for f in folder.iterdir()])
    first, *others = (np.sort(scans.in_world(each), axis=0) for each in bpy.data.objects)
    assert len(others) == 4 and all(np.abs(each - first).max() < 0.005 for each in others)
    # Most of it is the ground, and the robot hovers above that.
    assert abs(np.median(first[:, 2])) < 0.1 and first[-1, 2] > 1


@each_kind
def story_with_no_paint_a_capture_bakes_as_one_block(folder, kind):
    source = scans.imported(folder, kind)
    ops.bake()
    (block,) = stage.bake_of(source).blocks
    assert (block.label, block.size) == ("Whole", scans.COUNT)
    scans.paint_halves()
    ops.bake()
    assert [each.name for each in stage.controls(source)] == ["rod Block 1", "rod Block 2"]


@each_kind
def story_points_that_are_deleted_in_edit_mode_leave_the_rest_as_they_were(folder, kind):
    source = scans.imported(folder, kind)
    scans.paint_halves()
    rod, paint = scans.rod(kind), scans.painted(source)
    is_kept = rod.positions[:, 0] < 1.5
    source.data.vertices.foreach_set("select", ~is_kept)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.delete()
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.update()
    assert (scans.painted(source) == paint[is_kept]).all()
    assert [block.size for block in source.structsurfel_paint.blocks] == [
        (paint[is_kept] == row).sum() for row in (0, 1)
    ]
    assert len(stage.module("capture_paint.display").of(source).surfels) == is_kept.sum()
    assert np.abs(read(source).colors.astype(int) - rod.colors[is_kept]).max() <= 1
    ops.bake()
    assert len(stage.model_of(source).surfels) == is_kept.sum()


@each_kind
def story_a_duplicate_of_a_bake_moves_and_rebakes_alone(folder, kind):
    source, first = scans.baked(folder, kind)
    bpy.ops.object.duplicate()
    second = bpy.context.view_layer.objects.active
    bpy.context.view_layer.update()
    stage.controls(second)[1].location.z = 1
    source.structsurfel_paint.gap = 1.2
    ops.bake()
    softs = [stage.model_of(each).report.counts["soft"] for each in (first, second)]
    assert softs[1] > 1.7 * softs[0]
    assert np.allclose(scans.right_end(first), (2, 0, 0), atol=1e-4)
    assert np.allclose(scans.right_end(second), (2, 0, 1), atol=1e-4)


@each_kind
def story_brush_box_and_lasso_paint_through_or_the_visible_side(folder, kind):
    source = scans.imported(folder, kind)
    scans.look_down()
    x, y, z = scans.in_world(source).T
    ops.paint_box(path=path((-1.01, 1), (-3, -1)))
    assert ((scans.painted(source) == 0) == (x < -1.01)).all()
    ops.add_block()
    ops.paint_lasso(path=path((0.5, -1), (3, -1), (3, 1), (1.5, 1)))
    assert ((scans.painted(source) == 1) == (x > 1 + y / 2)).all()
    ops.add_block()
    source.structsurfel_paint.paint_through = False
    ops.paint_brush(path=path((0, -1), (0, 1)), radius=10)
    is_brushed = scans.painted(source) == 2
    assert is_brushed[(abs(x) < 0.39) & (z > 0)].all()
    assert not is_brushed[(abs(x) > 0.41) | (z < -0.15)].any()
    assert source.structsurfel_paint.blocks[2].size == is_brushed.sum()
    ops.paint_brush(path=path((0, 0)), radius=20, soft=True)
    assert not (scans.painted(source) == 2).any()
    source.structsurfel_paint.active_block = 0
    ops.remove_block()
    assert (stage.module("sources.captures").codes(source.data) != 0).sum() == (x > 1 + y / 2).sum()


def story_blocks_come_from_a_column_of_labels(folder):
    source = scans.imported(folder, "points")
    assert "holds no labels" in stage.refusal(lambda: ops.blocks_from_column(column="height"))
    ops.blocks_from_column(column="label")
    assert [block.label for block in source.structsurfel_paint.blocks] == ["label 3", "label 7"]
    x = scans.in_world(source)[:, 0]
    assert (scans.painted(source) == np.select([x > 1, x < -1], [0, 1], -1)).all()


@each_kind
def story_a_new_gap_keeps_the_paint_the_controls_and_their_keys(folder, kind):
    source, surface = scans.baked(folder, kind)
    before, control = scans.painted(source), stage.controls(surface)[1]
    stage.key(control, 1, location=(1, 0, 0))
    for gap in (1.2, 0.3):
        assert not is_stale(source)
        source.structsurfel_paint.gap = gap
        assert is_stale(source)
        ops.bake()
        surfels = stage.model_of(surface).surfels
        assert abs(np.ptp(surfels.positions[surfels.block < 0, 0]) - gap) < 0.15
        assert np.allclose(scans.right_end(surface), (3, 0, 0), atol=1e-4)
    assert (scans.painted(source) == before).all() and stage.controls(surface)[1] == control
    ops.paint_brush(path=path((1, 0)), radius=3, soft=True)
    assert is_stale(source) and not source.hide_viewport
    source.structsurfel_paint.gap = 50
    assert "narrow" in stage.refusal(ops.bake)


@each_kind
def story_blocks_that_are_not_joined_part_cleanly(folder, kind):
    source, surface = scans.baked(folder, kind)
    ops.set_apart(first="Block 1", second="Block 2")
    assert is_stale(source)
    ops.bake()
    stage.controls(surface)[1].location.x = 1
    ops.export(filepath=str(folder / "out.ply"))
    x = load_capture(folder / "out.ply").positions[:, 0]
    assert len(x) == scans.COUNT and not ((x > 0.01) & (x < 0.99)).any()
    ops.remove_block()
    assert not source.structsurfel_paint.apart


@each_kind
def story_a_capture_survives_undo_duplicate_save_and_append(folder, kind):
    source = scans.imported(folder, kind)
    bpy.ops.ed.undo_push(message="Import")
    scans.paint_halves()
    wanted = scans.painted(source)
    bpy.ops.ed.undo_push(message="Paint")
    bpy.ops.ed.undo()
    assert not stage.module("capture_paint.display").of(bpy.data.objects["rod"]).codes.any()
    bpy.ops.ed.redo()
    assert stage.module("capture_paint.display").of(bpy.data.objects["rod"]).codes.all()
    bpy.ops.object.duplicate()
    ops.paint_box(path=path((-4, -1), (4, 1)), soft=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=str(folder / "a.blend" / "Object"), filename="rod")
    source = bpy.data.objects["rod"]
    assert (scans.painted(source) == wanted).all()
    scans.assert_same(read(source), scans.rod(kind))
    stage.select(source)
    ops.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "b.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "b.blend"))
    source = bpy.data.objects["rod"]
    assert not is_stale(source)
    stage.controls(source)[1].location.z = 1
    assert np.allclose(scans.right_end(stage.surface_of(source)), (2, 0, 1), atol=1e-4)
    ops.clear()
    assert not source.hide_viewport


@each_kind
def story_applying_a_transform_turns_the_gaussians_too(folder, kind):
    source = scans.imported(folder, kind)
    source.rotation_euler, source.scale = (0.3, 1, 2), (2, 2, 2)
    bpy.context.view_layer.update()
    wanted = placed(scans.rod(kind), np.array(source.matrix_world)[:3, :3])
    gap = source.structsurfel_paint.gap
    bpy.ops.object.transform_apply()
    bpy.context.view_layer.update()
    assert np.isclose(source.structsurfel_paint.gap, gap)
    scans.assert_same(read(source), wanted)
    normals = stage.module("capture_paint.display").of(source).surfels.normals
    along = (wanted.positions[1] - wanted.positions[0]) / (8 / 119)
    assert np.percentile(np.abs(normals @ along), 95) < 0.05


def story_points_that_are_turned_in_edit_mode_turn_their_gaussians(folder):
    source, rod = scans.imported(folder, "splats", up_axis="Z"), scans.rod("splats")
    is_turned, turn = rod.positions[:, 0] > 0, Matrix.Rotation(1, 3, "Z")
    bpy.ops.object.mode_set(mode="EDIT")
    mesh = bmesh.from_edit_mesh(source.data)
    bmesh.ops.rotate(mesh, matrix=turn, verts=[each for each in mesh.verts if each.co.x > 0])
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.update()
    scans.assert_same(read(source)[is_turned], placed(rod[is_turned], np.array(turn)))
    scans.assert_same(read(source)[~is_turned], rod[~is_turned])


@each_kind
def story_what_blender_imported_becomes_a_capture(folder, kind):
    ss.export(scans.rod(kind), folder / "rod.ply")
    bpy.ops.wm.ply_import(filepath=str(folder / "rod.ply"))
    ops.use_as_capture()
    scans.assert_same(read(bpy.context.view_layer.objects.active), scans.rod(kind))
    scans.paint_halves()
    assert ops.bake() == {"FINISHED"}


def story_a_point_cloud_object_gets_a_capture_in_its_place(folder):
    if bpy.app.version < (5,):
        return  # It has no way to make one.
    ss.export(scans.rod("points"), folder / "rod.ply")
    bpy.ops.wm.ply_import(filepath=str(folder / "rod.ply"))
    cloud = bpy.context.view_layer.objects.active
    bpy.ops.object.convert(target="POINTCLOUD")
    assert cloud.type == "POINTCLOUD"
    cloud.location.z = 3
    bpy.context.view_layer.update()
    ops.use_as_capture()
    source = bpy.context.view_layer.objects.active
    scans.assert_same(read(source), scans.rod("points"))
    assert np.allclose(scans.in_world(source).mean(axis=0), (0, 0, 3), atol=1e-4)
    assert not cloud.visible_get()
