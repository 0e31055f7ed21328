"""From a raw capture, with its ground and backdrop, to a figure that moves."""

import auto_rigging
import bpy
import movers
import numpy as np
import stage
from scan_stage import assert_same, in_world, painted

import structsurfel as ss
from structsurfel._drivers.following import nearest_vertices

ops = bpy.ops.structsurfel


def imported(folder):
    """The capture, and which of its points are truly the figure's."""
    assert ops.import_capture(filepath=str(folder / "raw.splat")) == {"FINISHED"}
    return bpy.context.view_layer.objects.active, np.load(folder / "truth.npz")["subject"]


def _apart(places, others):
    """How far each place is from the nearest other."""
    return np.linalg.norm(places - others[nearest_vertices(places, others)], axis=1)


def _posed(source):
    return stage.shown(source)["positions"]


def _raise_arm(source):
    """Returns how many Gaussians the pose adds, as it does to fill a web."""
    armature, count = source.find_armature(), len(_posed(source))
    bone = armature.pose.bones["upper_arm.R"]
    low = bone.tail.z
    for angle in (-1.4, 1.4):
        bone.rotation_euler.z = angle
        bpy.context.view_layer.update()
        if bone.tail.z > low + 0.5 * bone.length:
            break
    added = len(_posed(source)) - count
    bone.rotation_euler.z = 0
    return added


def three_clicks_give_what_python_does(folder):
    capture = ss.load_splats(folder / "raw.splat")
    wanted = ss.bake(capture, ss.auto_rig(capture))
    for is_levelled in (True, False):
        bpy.ops.wm.read_homefile(use_empty=True)
        source, _ = imported(folder)
        source.structsurfel_rig.level = is_levelled
        for click in (ops.auto_rig, ops.bake, lambda: ops.add_motion(source="WALK")):
            assert click() == {"FINISHED"}
        bake = stage.bake_of(source)
        sizes = {block.label: block.size for block in bake.blocks}
        assert sizes == {name: size for name, size in wanted.report.block_sizes.items() if size}
        assert len(stage.model_of(source).surfels) == len(wanted.surfels)
        assert wanted.report.left_out[0] in bake.summary

        to_world, walk = np.array(source.matrix_world), ss.Clip(wanted, "walk")
        up = to_world[:3, :3] @ wanted.skeleton.floor[:3]
        assert (up[2] > 0.99999) == is_levelled
        for frame in (1, 20):
            bpy.context.scene.frame_set(frame)
            posed = ss.Player(wanted).pose(walk.transforms((frame - 1) / 24)).surfels()
            found, theirs = _posed(source), movers.moved(to_world, posed.positions)
            assert abs(len(found) / len(theirs) - 1) < 0.005, (len(found), len(theirs))
            assert np.quantile(_apart(found, theirs), 0.99) < 0.005, np.quantile(
                _apart(found, theirs), 0.99
            )
            assert not is_levelled or abs(np.quantile(found[:, 2], 0.001)) < 0.02


def a_saved_rig_is_repainted_cropped_and_baked(folder):
    source, _ = imported(folder)
    auto_rigging.rig(source)
    count = len(stage.model_of(movers.bake(source)).surfels)
    added = _raise_arm(source)
    source = movers.reopen(folder).structsurfel_bake.source
    closures, labels = stage.module("sources.closures"), stage.module("paint.point_labels")
    captures, state = stage.module("sources.captures"), source.structsurfel_paint
    is_left_out, heights = closures.is_left_out(source.data), in_world(source)[:, 2]

    # The shins go, the crown is a new block, and some ground is taken in.
    ops.add_block()
    codes = captures.codes(source.data)
    codes[~is_left_out & (heights > 1.66)] = labels.active_code(source)
    foot = next(block for block in state.blocks if block.label == "foot.L")
    codes[np.flatnonzero(is_left_out)[:10]] = captures.code_of(foot.name)
    is_deleted = ~is_left_out & (abs(heights - 0.3) < 0.02)
    codes[is_deleted] = captures.DELETED_CODE
    labels.store(source, codes)
    surface = movers.bake(source)
    assert len(stage.model_of(surface).surfels) == count - is_deleted.sum() + 10
    assert surface.structsurfel_motion.blocks[state.blocks[-1].name].bone == "head"
    assert abs(_raise_arm(source) / added - 1) < 0.1

    ops.paint_pose()
    shown = stage.module("capture_paint.posed").shown(surface)
    places = shown.surfels.positions + surface.structsurfel_bake.origin
    assert np.abs(places - in_world(source)[shown.rows]).max() < 1e-4

    for name in ("structsurfel_tie_0", "structsurfel_tie_1"):
        source.data.attributes[name].data.foreach_set("value", np.zeros_like(shown.codes))
    state.gap = 0
    movers.bake(source)
    assert _raise_arm(source) > 1.2 * added


def a_new_rig_or_new_blocks_leave_the_file_s_points_alone(folder):
    source, truth = imported(folder)
    source.structsurfel_rig.level = False
    source.data.attributes.new("half", "INT", "POINT").data.foreach_set(
        "value", np.arange(len(truth), dtype=np.int32) % 2
    )
    auto_rigging.rig(source)
    first, labels = in_world(source), painted(source)
    assert len(first) > len(truth)
    auto_rigging.rig(source)
    assert np.array_equal(in_world(source), first) and np.array_equal(painted(source), labels)
    ops.export(filepath=str(folder / "out.ply"))
    assert_same(ss.load_splats(folder / "out.ply"), ss.load_splats(folder / "raw.splat"), 1e-4)
    display = stage.module("capture_paint.display")
    assert abs(len(display.of(source).surfels) / truth.sum() - 1) < 0.05
    source.structsurfel_paint.show_surroundings = True
    assert len(display.of(source).surfels) == len(first)
    ops.fill_rest()
    assert (painted(source)[: len(truth)][~truth] < 0).mean() > 0.97
    ops.blocks_from_column(column="half")
    assert np.array_equal(painted(source), np.arange(len(truth)) % 2)
    assert stage.module("sources.closures").ties(source.data) is None


def isolate_parts_the_subject_from_its_set(folder):
    source, truth = imported(folder)
    own = stage.module("sources.captures").positions
    places = own(source.data)
    assert ops.isolate() == {"FINISHED"}
    still = bpy.data.objects["raw set"]
    is_kept = _apart(places, own(source.data)) == 0
    assert (is_kept & truth).sum() / (is_kept | truth).sum() > 0.97
    # The capture has 500 floaters.
    assert not _apart(own(still.data), places[~is_kept]).any()
    assert 400 < (~is_kept).sum() - len(still.data.vertices) < 550
    assert np.allclose(still.matrix_world, source.matrix_world, atol=1e-6)
    x, y, z = (in_world(still) - (*in_world(source).mean(axis=0)[:2], 0)).T
    assert np.ptp(np.quantile(z[np.hypot(x, y) < 1], (0.1, 0.9))) < 0.03
    assert "hand.L" in auto_rigging.rig(source).data.bones
    ops.bake()
    ops.add_motion(source="WALK")
    bpy.context.scene.frame_set(100)
    assert abs(np.quantile(_posed(source)[:, 2], 0.001)) < 0.02
    assert len(stage.model_of(stage.module("surfaces.baked").surface_of(still)).surfels) == len(
        still.data.vertices
    )

    # After a rig, the patches stay with the figure.
    bpy.ops.wm.read_homefile(use_empty=True)
    source, _ = imported(folder)
    auto_rigging.rig(source)
    count = len(stage.model_of(movers.bake(source)).surfels)
    source.structsurfel_rig.keep_rest = False
    ops.isolate()
    assert abs(len(source.data.vertices) / count - 1) < 0.005 and "raw set" not in bpy.data.objects
    assert len(stage.model_of(movers.bake(source)).surfels) == len(source.data.vertices)


def isolate_takes_the_thing_at_a_place(folder):
    capture, truth = ss.load_splats(folder / "raw.splat"), np.load(folder / "truth.npz")["subject"]
    floor = ss.auto_rig(capture).skeleton.floor
    aside = np.cross(floor[:3], (0, 0, 0.9))
    twin = capture[np.flatnonzero(truth)[::2]]
    parts = {
        name: np.concatenate([capture.attributes[name], twin.attributes[name]])
        for name in ("scales", "rotations", "opacity", "harmonics")
    }
    both = ss.Splats(np.vstack([capture.positions, twin.positions + aside]), up="-y", **parts)
    ss.export(both, folder / "raw.splat")
    source, _ = imported(folder)
    source.location = 0, 0, 5
    wanted = in_world(source)[len(capture) :]
    assert ops.isolate(at=np.median(wanted, axis=0)) == {"FINISHED"}
    assert abs(len(source.data.vertices) / len(twin) - 1) < 0.05
    assert np.quantile(_apart(in_world(source), wanted), 0.95) < 1e-5


def no_figure_is_named_as_such(folder):
    capture, truth = ss.load_splats(folder / "raw.splat"), np.load(folder / "truth.npz")["subject"]
    ss.export(capture[~truth], folder / "raw.splat")
    source, _ = imported(folder)
    before = in_world(source)
    try:
        ss.auto_rig(capture[~truth])
    except ss.InputError as error:
        assert str(error)[1:] in stage.refusal(ops.auto_rig)
    else:
        raise AssertionError("the library rigged bare ground")
    assert np.array_equal(in_world(source), before) and not bpy.data.armatures
