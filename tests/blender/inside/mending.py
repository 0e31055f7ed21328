"""Paints, floods and deletes a capture's points, at rest and in its model's pose."""

import bpy
import numpy as np
import scan_stage as scans
import stage
from scan_stage import each_kind, ops, path

import structsurfel as ss

LIFT = 0.8
ON_SHARD = -1.3, LIFT


def is_shard(source):
    return abs(scans.in_world(source)[:, 0] + 1.3) < 0.2


def with_shard(folder, kind):
    """A ring of the left half is painted as the right half, and has flown off with it."""
    source = scans.imported(folder, kind)
    scans.paint_halves()
    ops.paint_box(path=path((-1.5, -1), (-1.1, 1)))
    ops.set_apart(first="Block 1", second="Block 2")
    ops.bake()
    bpy.context.scene.render.resolution_y = 100
    stage.key(stage.controls(source)[1], 1, location=(0, LIFT, 0))
    return source


def at(*places):
    """As `path`, for the taller picture."""
    return path(*((x, y + 1) for x, y in places))


def flown(source):
    """How many surfels are above the left half."""
    x, y, _ = stage.shown(source)["positions"].T
    return np.count_nonzero((x < -0.5) & (y > 0.4))


@each_kind
def story_each_tool_gives_a_shard_back_where_it_is_in_the_pose(folder, kind):
    source = with_shard(folder, kind)
    state, wrong = source.structsurfel_paint, scans.painted(source)
    right, control = np.where(is_shard(source), 0, wrong), stage.controls(source)[1]
    strokes = (
        lambda: ops.paint_box(path=at((-2, 0.4), (-0.5, 1.5))),
        lambda: ops.paint_lasso(path=at((-2, 0.4), (-0.5, 0.4), (-0.5, 1.5), (-2, 1.5))),
        lambda: ops.paint_brush(path=at(ON_SHARD), radius=10),
        lambda: ops.paint_flood(path=at(ON_SHARD)),
    )
    ops.paint_pose()
    for stroke in strokes:
        assert flown(source) == is_shard(source).sum() > 0
        for place, row in ((ON_SHARD, 1), ((-0.5, 0), 0), ((3, 0), 0)):
            ops.pick_block(location=at(place)[0]["loc"])
            assert state.active_block == row
        stroke()
        assert (scans.painted(source) == right).all() and flown(source) == 0
        assert np.allclose(scans.right_end(stage.surface_of(source)), (2, LIFT, 0), atol=1e-5)
        assert stage.controls(source)[1] == control and control.animation_data.action
        state.active_block = 1
        ops.paint_box(path=at((-1.5, -0.4), (-1.1, 0.4)))
        assert (scans.painted(source) == wrong).all()

    ops.paint_flood(path=at(ON_SHARD), soft=True)
    assert (scans.painted(source) == np.where(is_shard(source), -1, wrong)).all()
    ops.finish_painting()
    ops.paint_box(path=at((-2, 0.4), (2, 1.5)))
    assert stage.bake_of(source).show_source


@each_kind
def story_deleting_in_a_pose_keeps_the_file_the_columns_and_the_pose_and_is_undone(folder, kind):
    source = with_shard(folder, kind)
    contents, kept = (folder / "rod.ply").read_bytes(), ~is_shard(source)
    places, paint = scans.in_world(source), scans.painted(source)
    source.vertex_groups.new(name="Last").add([scans.COUNT - 1], 0.5, "REPLACE")
    stage.controls(source)[0].rotation_euler.x = 0.3
    ops.paint_pose()
    ops.paint_delete()
    before = stage.matrices(source)
    bpy.ops.ed.undo_push(message="Pose")
    ops.paint_flood(path=at(ON_SHARD))
    bpy.ops.ed.undo_push(message="Delete")
    assert flown(source) == 0 and len(stage.model_of(source).surfels) == kept.sum()
    assert (scans.in_world(source) == places[kept]).all()
    assert (scans.painted(source) == paint[kept]).all()
    assert source.data.vertices[-1].groups[0].weight == 0.5
    assert "would delete all" in stage.refusal(lambda: ops.paint_box(path=at((-4, -2), (4, 2))))

    bpy.ops.ed.undo()
    source = bpy.data.objects["rod"]
    assert flown(source) == (~kept).sum() and (scans.in_world(source) == places).all()
    # This shrinks the model's box, and moves the middle of the turned block.
    ops.paint_box(path=at((-4, -0.5), (0, 0)))
    ops.paint_box(path=at((-4, -2), (-1.8, 2)))
    assert np.allclose(stage.matrices(source), before, atol=1e-5)
    assert (folder / "rod.ply").read_bytes() == contents
    ops.finish_painting()
    assert source.structsurfel_paint.active_block == 0

    ops.export(filepath=str(folder / "out.ssf"), frame_start=1, frame_end=1)
    columns = set(ss.load_animation(folder / "out.ssf").model.surfels.attributes)
    assert columns == set(scans.rod(kind).attributes)


@each_kind
def story_strokes_find_their_points_after_edits_and_a_reload_with_no_bake_between(folder, kind):
    source = with_shard(folder, kind)
    state, token = source.structsurfel_paint, stage.bake_of(source).stored["token"]
    stage.surface_of(source).location.x = 1
    ops.paint_pose()
    state.auto_bake = False
    ops.paint_delete()
    for _ in range(2):
        ops.paint_box(path=at((-4, -2), (-0.8, 2)))
        assert len(source.data.vertices) == (scans.rod(kind).positions[:, 0] > -1.8).sum()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "half.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "half.blend"))

    source = bpy.data.objects["rod"]
    source.structsurfel_paint.active_block = 0
    ops.paint_flood(path=at((-0.3, LIFT)))
    assert (scans.painted(source) == (scans.in_world(source)[:, 0] > 0)).all()
    assert stage.bake_of(source).stored["token"] == token
    ops.bake()
    assert source.structsurfel_paint.on_pose and stage.bake_of(source).stored["token"] != token

    source.data.vertices.add(1)
    assert "edited after the bake" in stage.refusal(lambda: ops.paint_flood(path=at((0, 0))))


@each_kind
def story_new_surfels_stand_for_the_points_that_they_grew_from(folder, kind):
    source, surface = scans.baked(folder, kind)
    stage.controls(source)[1].location.x = 1.5
    ops.paint_pose()
    ops.paint_delete()
    source.structsurfel_paint.auto_bake = False
    bpy.context.view_layer.update()
    shown = stage.module("capture_paint.posed").shown(surface)
    is_hit = (abs(shown.surfels.positions[:, 0] - 0.75) < 0.2) & shown.surfels.generated
    x = scans.in_world(source)[:, 0]
    grown_from = x[shown.rows[is_hit]]
    assert is_hit.sum() > 100 and abs(grown_from).max() < 0.15
    ops.paint_box(path=path((0.55, -1), (0.95, 1)))
    left = scans.in_world(source)[:, 0]
    assert len(x) - len(left) >= len(np.unique(shown.rows[is_hit]))
    assert (abs(left) > 0.15).sum() == (abs(x) > 0.15).sum()


@each_kind
def story_a_flood_at_rest_stops_at_paint_colours_and_gaps(folder, kind):
    source = scans.imported(folder, kind)
    scans.paint_halves()
    state, (x, y, z) = source.structsurfel_paint, scans.in_world(source).T
    is_red = scans.rod(kind).colors[:, 0] > 100
    is_like = is_red == is_red[np.argmax(y + 2 * z)]
    ops.add_block()
    ops.paint_flood(path=path((3, 0)))
    assert (scans.painted(source) == (x > 0)).all()
    state.flood_by_color = True
    ops.paint_flood(path=path((1, 0.1)))
    assert ((scans.painted(source) == 2) == ((x > 0) & is_like)).all()
    state.flood_across = True
    ops.paint_flood(path=path((1, 0.1)))
    assert ((scans.painted(source) == 2) == is_like).all()

    state.flood_by_color = False
    ops.paint_delete()
    ops.paint_box(path=path((-1, -1), (-0.8, 1)))
    ops.paint_flood(path=path((1, 0)))
    assert (scans.in_world(source)[:, 0] == x[x < -1]).all()
    assert sum(block.size for block in state.blocks) == (x < -1).sum()


def story_a_block_that_is_apart_and_down_to_one_point_stays_a_block(folder):
    source = with_shard(folder, "points")
    names, labels = source.structsurfel_paint.blocks.keys(), np.arange(scans.COUNT) == 100
    stage.module("paint.point_labels").store_labels(source, names, labels.astype(int))
    assert ops.bake() == {"FINISHED"}
    sizes = {block.name: block.size for block in stage.bake_of(source).blocks}
    assert sizes.keys() == set(names) and sizes[names[1]] == 1


def story_a_pose_cannot_be_painted_before_a_bake_or_while_frozen(folder):
    scans.imported(folder, "points")
    assert "Bake the capture first" in stage.refusal(ops.paint_pose)
    ops.bake()
    ops.export(filepath=str(folder / "whole.ssf"), frame_start=1, frame_end=1)
    ops.freeze(frame_start=1, frame_end=1)
    assert "frozen" in stage.refusal(ops.paint_pose)
    ops.import_capture(filepath=str(folder / "whole.ssf"))
    assert "Bake it again" in stage.refusal(ops.paint_pose)
    ops.bake()
    assert ops.paint_pose() == {"FINISHED"}


@each_kind
def story_a_mended_pose_keeps_its_armature_and_keys(folder, kind):
    source = with_shard(folder, kind)
    bpy.ops.object.armature_add(enter_editmode=True)
    armature = bpy.context.object
    bones = armature.data.edit_bones
    bones[0].head, bones[0].tail = (-2, 0, 0), (0, 0, 0)
    arm = bones.new("Arm")
    arm.head, arm.tail = (0, 0, 0), (2, 0, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    stage.select(stage.surface_of(source))
    ops.use_armature(armature=armature.name)
    stage.select(armature)
    bpy.ops.object.mode_set(mode="POSE")
    for frame, lift in ((1, 0), (9, LIFT)):
        stage.key(armature.pose.bones["Arm"], frame, location=(-lift, 0, 0))
    bpy.context.scene.frame_set(9)
    assert flown(source) > 0

    ops.paint_pose()
    source.structsurfel_paint.active_block = 0
    ops.paint_flood(path=at(ON_SHARD))
    assert flown(source) == 0 and bpy.context.object == armature
    for frame, lift in ((9, LIFT), (1, 0)):
        assert np.allclose(scans.right_end(stage.surface_of(source)), (2, lift, 0), atol=1e-5)
        assert bpy.context.scene.frame_current == frame
        bpy.context.scene.frame_set(1)
