"""What goes into Blender comes out again: skeletons, clips, columns and axes."""

import bpy
import movers
import numpy as np
import scan_stage as scans
import stage
import weighting
from scan_stage import each_kind, ops

import structsurfel as ss
from structsurfel._drivers.following import nearest_vertices
from structsurfel._io.load import load_capture

Y_UP = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])


def _imported(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    assert ops.import_capture(filepath=str(path)) == {"FINISHED"}
    return bpy.context.view_layer.objects.active


def _assert_close(found, wanted, tolerance):
    for one, other in ((found, wanted), (wanted, found)):
        assert np.linalg.norm(one - other[nearest_vertices(one, other)], axis=1).max() < tolerance


def _posed(model, transforms):
    return ss.Player(model).pose(transforms).surfels().positions


def character(folder):
    """model.ssf has a skeleton and clips, and +y is up."""
    model = ss.load_model(folder / "model.ssf")
    surface = _imported(folder / "model.ssf")
    armature = stage.bake_of(surface).source.find_armature()
    size, animation = np.ptp(model.surfels.positions), armature.animation_data
    for name, parent in zip(model.skeleton.names, model.skeleton.parents, strict=True):
        above = armature.data.bones[name].parent
        assert (above and above.name) == (model.skeleton.names[parent] if parent >= 0 else None)
    assert animation.nla_tracks.keys() == list(model.clips)
    turn, some = np.eye(4), model.surfels.positions[::50]
    rest = np.column_stack([some, np.ones(len(some))]).T
    turn[:3, :3] = Y_UP

    def error(found, wanted):
        return np.abs((found - wanted) @ rest).max() / size

    for track in animation.nla_tracks:
        strip, clip = track.strips[0], ss.Clip(model, track.name, loop=False)
        stage.module("motion.fcurves").play(
            animation, strip.action, getattr(strip, "action_slot", None)
        )
        for frame in (0, 7, 16):
            found = turn.T @ movers.in_world(surface, frame) @ turn
            assert error(found, clip.transforms(frame / 24)) < 1e-4, (track.name, frame)
    _assert_close(
        stage.shown(surface)["positions"] @ Y_UP,
        _posed(model, clip.transforms(16 / 24)),
        model.spacing,
    )

    ops.export(filepath=str(folder / "out.ssf"), frame_end=3)
    again = ss.load_model(folder / "out.ssf")
    assert again.up == "+y" and again.skeleton.names == model.skeleton.names
    assert np.array_equal(again.skeleton.rest, model.skeleton.rest)
    assert np.array_equal(again.surfels.positions, model.surfels.positions)
    assert list(again.clips) == list(model.clips)
    for name, clip in model.clips.items():
        assert abs(again.clips[name].duration - clip.duration) < 1e-4
        for seconds in np.linspace(0, clip.duration - 1e-4, 9):
            assert error(again.clips[name].transforms(seconds), clip.transforms(seconds)) < 2e-3

    # The recorded frames play, and do not become one more clip.
    wanted, surface = movers.in_world(surface, 2), _imported(folder / "out.ssf")
    assert error(movers.in_world(surface, 2), wanted) < 1e-4
    movers.bake(surface)
    ops.export(filepath=str(folder / "rebaked.ssf"), frame_end=1)
    rebaked = ss.load_model(folder / "rebaked.ssf")
    assert list(rebaked.clips) == list(model.clips)
    assert set(rebaked.skeleton.names) <= set(model.skeleton.names)


def story_an_action_with_constraints_and_stretch_becomes_a_clip_and_comes_back(folder):
    source, armature = weighting.arm(sides=6, rings=8)
    source.structsurfel.count = 1500
    first, second = armature.pose.bones[:2]
    second.bone.inherit_scale = "NONE"
    second.constraints.new("LIMIT_SCALE").use_min_x = True
    second.constraints[0].min_x = 1.2
    stage.key(first, 1, scale=(1, 1, 1))
    stage.key(first, 10, scale=(1, 2, 1))
    weighting.bake(source)
    bpy.context.scene.frame_set(10)
    wanted, spacing = stage.shown(source)["positions"], stage.model_of(source).spacing
    ops.export(filepath=str(folder / "a.ssf"), frame_end=10, up_axis="Y")
    animation = ss.load_animation(folder / "a.ssf")
    model = animation.model
    _assert_close(_posed(model, animation.transforms(10 / 24)) @ Y_UP.T, wanted, spacing)
    clip = ss.Clip(model, armature.animation_data.action.name, loop=False)
    _assert_close(_posed(model, clip.transforms(9 / 24)) @ Y_UP.T, wanted, spacing)
    surface = _imported(folder / "a.ssf")
    bpy.context.scene.frame_set(10)
    _assert_close(stage.shown(surface)["positions"], wanted, spacing)


def story_a_clip_plays_where_the_recorded_frames_do(folder):
    for kind in ("skin", "paint", "unparented"):
        bpy.ops.wm.read_homefile(use_empty=True)
        source, armature = weighting.arm(sides=6, rings=8)
        source.structsurfel.count, source.structsurfel_paint.map_size = 1000, "512"
        if kind == "unparented":
            source.parent = None
        else:
            source.parent, armature.location = armature, (1, 2, 3)
        stage.key(armature.pose.bones[1], 1, location=(0, 0, 0))
        stage.key(armature.pose.bones[1], 5, location=(0.3, 0, 0), scale=(1.2, 1.2, 1.2))
        if kind == "paint":
            stage.select(source)
            ops.blocks_from_mesh(by="VERTEX_GROUPS")
        (movers.bake if kind == "paint" else weighting.bake)(source)
        surface = stage.surface_of(source)
        armature.rotation_euler, armature.scale = (1, 0.2, 0), (0.5, 0.5, 0.5)
        surface.location.y = 2
        stage.key(armature, 1, location=(5, 0, 0))
        stage.key(armature, 5, location=(5, 0, 4))
        bpy.context.scene.frame_set(2)
        stage.select(surface)
        ops.export(filepath=str(folder / "a.ssf"), frame_end=5, up_axis="Y")
        animation = ss.load_animation(folder / "a.ssf")
        clip = ss.Clip(animation.model, armature.animation_data.action.name, loop=False)
        for frame in (1, 3, 5):
            wanted = animation.transforms(frame / 24)
            assert np.allclose(clip.transforms((frame - 1) / 24), wanted, atol=1e-3), (kind, frame)


def story_a_turned_model_poses_as_it_did(_):
    labels, turn = scans.rod("points").attributes["label"], np.eye(4)
    turn[:3, :3] = Y_UP[[2, 0, 1]]
    pose = np.array(
        [np.eye(4), [(0.8, -0.6, 0, 0.5), (0.6, 0.8, 0, 0), (0, 0, 1, 0.3), (0, 0, 0, 1)]]
    )
    model = ss.bake(scans.rod("splats"), labels)
    turned = stage.module("files.ssf_import").turned_model(model, turn[:3, :3])
    wanted, found = ss.Player(model).pose(turn @ pose), ss.Player(turned).pose(turn @ pose @ turn.T)
    wanted, found = wanted.surfels(), found.surfels()
    assert np.allclose(found.positions, wanted.positions, atol=1e-4)
    assert np.allclose(found.attributes["harmonics"], wanted.attributes["harmonics"], atol=1e-3)


def _columns():
    random, rows = np.random.default_rng(1), np.arange(scans.COUNT)
    return {
        "row": rows.astype(np.uint16),
        "time": 1_700_000_000_000_000_000 + rows,
        "gps_time": 3e8 + random.random(scans.COUNT),
        "höhe": random.integers(0, 2**32, scans.COUNT, np.uint32),
        "radius": np.where(rows % 7, random.random(scans.COUNT), np.nan).astype(np.float32),
        "is_wet": rows % 3 == 0,
        "features": random.integers(-9, 9, (scans.COUNT, 3, 3), np.int8),
        "position" + "s" * 70: rows.astype(np.int8),
    }


@each_kind
def columns(folder, kind):
    given, wanted = scans.rod(kind), _columns()
    given.attributes |= wanted
    ss.export(given, folder / "in.ply")
    source = _imported(folder / "in.ply")
    is_kept = given.positions[:, 0] < 1.5
    source.data.vertices.foreach_set("select", ~is_kept)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.delete()
    ops.export(filepath=str(folder / "capture.ply"))
    scans.paint_halves()
    ops.bake()
    ops.export(filepath=str(folder / "baked.ply"))
    ops.export(filepath=str(folder / "baked.ssf"), frame_end=1)
    _imported(folder / "baked.ssf")
    ops.bake()
    ops.export(filepath=str(folder / "again.ply"))
    for name in ("capture", "baked", "again"):
        found = load_capture(folder / f"{name}.ply")
        order = np.argsort(found.attributes["row"])
        assert np.array_equal(found.positions[order], given.positions[is_kept]), name
        for column, values in wanted.items():
            assert found.attributes[column].dtype == values.dtype, (name, column)
            assert found.attributes[column][order].tobytes() == values[is_kept].tobytes()
    ops.export(filepath=str(folder / "lossy.spz"))


def story_a_file_stands_up_as_it_says_and_leaves_upright(folder):
    for kind, up, axis in (("points", "+y", (0, 1, 0)), ("splats", "+z", (0, 0, 1))):
        given = scans.rod(kind)
        given.up, given.positions = up, given.positions + np.float32((0, 0.5, 1))
        heights = given.positions @ axis
        ss.export(given, folder / "in.ply")
        source = _imported(folder / "in.ply")
        assert np.allclose(scans.in_world(source)[:, 2], heights, atol=1e-6)
        for is_baked in (False, True):
            assert not is_baked or ops.bake() == {"FINISHED"}
            ops.export(filepath=str(folder / "out.ply"))
            ops.export(filepath=str(folder / "out.splat"))
            assert load_capture(folder / "out.ply").up == up
            scans.assert_same(load_capture(folder / "out.ply"), given)
            upright = ss.load_splats(folder / "out.splat")
            assert np.allclose(np.sort(-upright.positions[:, 1]), np.sort(heights), atol=1e-5)


def story_only_the_last_run_of_hashes_takes_the_frames_number(folder):
    movers.bake(stage.sheet(count=200))
    ops.export(filepath=str(folder / "take#7 f-##.ply"), use_range=True, frame_end=2)
    ops.export(filepath=str(folder / "still#1.ply"))
    names = sorted(path.name for path in folder.glob("*.ply"))
    assert names == ["still#1.ply", "take#7 f-01.ply", "take#7 f-02.ply"]
