"""Apply, Duplicate, Delete and Clear, on a bake and on what drives it."""

import itertools

import bpy
import movers
import numpy as np
import scan_stage as scans
import stage
from following import check_skin, halves
from lifecycle import assert_plays, baked_and_keyed
from mathutils import Matrix
from scan_motion import BENT, two_bones

ops = bpy.ops.structsurfel


def _rigged():
    source, armature = movers.rigged_sheet()
    bpy.context.scene.frame_set(1)
    rest = movers.vertices(source)
    return source, armature, movers.bake(source), rest


def _apply(*things, **parts):
    stage.select(*things)
    bpy.ops.object.transform_apply(**parts)


def _place(thing):
    thing.location, thing.rotation_euler, thing.scale = (2, -1, 3), (1.2, 0.3, 2), (0.4,) * 3


def story_applying_an_armatures_transform_moves_nothing(folder):
    only = dict.fromkeys(("location", "rotation", "scale"), False)
    for parts, others in (
        *((only | {name: True}, "") for name in only),
        *(({}, others) for others in ("reopened", "source", "surface", "source surface")),
    ):
        bpy.ops.wm.read_homefile(use_empty=True)
        source, armature, surface, rest = _rigged()
        if others == "reopened":
            surface = movers.reopen(folder)
            source = surface.structsurfel_bake.source
            armature = source.parent
        _place(armature)
        wanted = movers.in_world(surface, 10)
        source.hide_viewport = "source" not in others
        chosen = [source] * ("source" in others) + [surface] * ("surface" in others)
        _apply(*chosen, armature, **parts)
        assert np.allclose(movers.in_world(surface, 10), wanted, atol=1e-4), (parts, others)
        stage.select(surface)
        ops.bind()
        check_skin(surface, source, rest, 10, halves(surface, rest))
        owners = halves(surface, rest)
        bpy.context.scene.frame_set(1)
        rest = movers.vertices(source)
        movers.bake(surface)
        check_skin(surface, source, rest, 10, owners)


def story_a_rebake_after_apply_has_the_size_that_showed(_):
    """With controls, and a source that a keyed parent carries."""
    source, carrier = movers.grid(2), movers.empty()
    source.parent = carrier
    surface = movers.bake(source)
    surface.location.z = 1
    for thing in (source, carrier):
        source.hide_viewport, thing.scale = thing == carrier, (2, 2, 2)
        wanted = np.ptp(stage.shown(surface)["positions"], axis=0)
        _apply(thing)
        movers.bake(surface)
        assert np.allclose(np.ptp(stage.shown(surface)["positions"], axis=0), wanted, atol=0.3)


def story_bones_of_a_turned_armature_keep_their_sides(folder):
    _, surface = scans.baked(folder, "points")
    armature = two_bones()
    with stage.module("rigging.armatures").editing(bpy.context, armature) as bones:
        bones["Left"].head, bones["Left"].tail = (0, 0, 0), (-2, 0, 0)
    stage.select(surface)
    ops.use_armature(armature=armature.name)
    armature.rotation_euler.z = np.pi
    _apply(armature)
    for _ in range(2):
        tip = armature.pose.bones["Right"].tail
        assert np.allclose(scans.right_end(surface), tip, atol=1e-4) and abs(tip.y) > 1.9
        stage.select(surface)
        ops.bind()


def story_a_duplicate_follows_the_armature_that_came_with_it(folder):
    for is_parented in (True, False):
        bpy.ops.wm.read_homefile(use_empty=True)
        source, armature = movers.rigged_sheet()
        if not is_parented:
            source.parent = None
        surface = movers.bake(source)
        wanted, shift = movers.in_world(surface, 10), np.array(Matrix.Translation((5, 0, 0)))
        stage.select(armature, surface)
        bpy.ops.object.duplicate()
        copy = bpy.context.object
        (twin,) = set(bpy.context.selected_objects) - {copy}
        # As Blender's own move does, which leaves out what a selected parent carries.
        for thing in (twin, copy):
            thing.location.x += 5 * (not thing.parent or not thing.parent.select_get())
        assert np.allclose(movers.in_world(copy, 10), shift @ wanted, atol=1e-4)
        twin.animation_data_clear()
        twin.pose.bones["Right"].matrix_basis = Matrix()
        assert np.allclose(movers.in_world(copy, 10), shift, atol=1e-4)
        movers.bake(copy)
        assert np.allclose(movers.centers(copy, 10)[:, 0].mean(), 5.5, atol=0.05)
        assert np.allclose(movers.in_world(surface, 10), wanted, atol=1e-6)
        ops.clear()
        assert bpy.context.object.find_armature() == twin and not source.visible_get()


def story_a_duplicate_alone_keeps_the_armature_and_its_own_place(_):
    _, _, surface, _ = _rigged()
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location.z += 2
    assert np.allclose(movers.centers(copy, 10) - movers.centers(surface, 10), (0, 0, 2), atol=1e-4)


def story_an_armature_plays_on_once_the_source_is_deleted(folder):
    source, armature, surface, _ = _rigged()
    _place(armature)
    wanted = movers.in_world(surface, 10)
    bpy.data.objects.remove(source)
    surface = movers.reopen(folder)
    stage.select(surface)
    ops.bind()
    assert np.allclose(movers.in_world(surface, 10), wanted, atol=1e-5)
    armature = bpy.data.objects["Armature"]
    _apply(armature)
    armature.location.x += 1
    moved = np.array(Matrix.Translation((1, 0, 0))) @ wanted
    assert np.allclose(movers.in_world(surface, 10), moved, atol=1e-4)


def story_a_moved_bake_binds_to_the_proxy_that_lies_round_it(_):
    bend = np.array(Matrix.Rotation(-1, 4, "Y"))
    cases = "moved", "child", "shared parent", "left behind"
    for case, mode in itertools.product(cases, ("BLOCKS", "EXACT")):
        bpy.ops.wm.read_homefile(use_empty=True)
        surface, proxy = movers.bake(movers.grid()), movers.grid(cuts=2, size=2.4)
        movers.add_bend(proxy)
        if case == "shared parent":
            surface.parent = proxy.parent = movers.empty()
        elif case == "child":
            proxy.parent = surface
        elif case == "moved":
            _place(proxy)
        _place(surface.parent or surface)
        motion = surface.structsurfel_motion
        motion.follow, motion.mesh, motion.driver = mode, proxy, "MESH"
        for step in (ops.bind, ops.bake):
            stage.select(surface)
            step()
            assert np.allclose(movers.at(surface, 1), np.eye(4), atol=1e-4), case
            blocks = stage.bake_of(surface).blocks
            if mode == "EXACT":
                assert abs(stage.shown(surface, surface)["positions"][:, 2]).max() < 1e-3, case
                movers.at(surface, 10)
                assert 0.75 < stage.shown(surface, surface)["positions"][:, 2].max() < 0.9, case
                continue
            for block, matrix in zip(blocks, movers.at(surface, 10), strict=True):
                assert np.allclose(matrix, bend if block.rest.x > 0 else np.eye(4), atol=1e-4), case


def story_a_moved_capture_follows_the_bones_that_were_built_in_it(folder):
    _, surface = scans.baked(folder, "points")
    armature = two_bones()
    surface.location = armature.location = (3, 0, 1)
    stage.select(surface)
    ops.use_armature(armature=armature.name)
    assert np.allclose(scans.right_end(surface), np.add(BENT, (3, 0, 1)), atol=1e-4)


def story_a_block_named_as_a_bone_follows_it(_):
    source, armature, surface, _ = _rigged()
    left = min(surface.structsurfel_bake.blocks, key=lambda block: block.rest.x).name
    own = surface.structsurfel_motion.blocks[left]
    source.structsurfel_paint.blocks[left].label = "Right"
    ops.bind()
    assert own.bone == "Right"
    armature.data.bones["Right"].name = "Tip"
    armature.data.bones["Left"].name = "Right"
    ops.bind()
    assert own.bone == "Tip"


def story_the_next_bake_finds_the_keys_that_clear_put_away(folder):
    source = baked_and_keyed()
    names = [control.name for control in stage.controls(source)]
    stage.key(stage.surface_of(source), 1, location=(0, 4, 0))
    ops.clear()
    assert list(bpy.context.scene.objects) == [source] and source.visible_get()
    assert sum(len(mesh.vertices) for mesh in bpy.data.meshes) == 4
    bpy.ops.object.duplicate()
    other = movers.bake(bpy.context.object)
    assert not any(control.animation_data for control in stage.controls(other))
    ops.clear()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "a.blend"))
    surface = movers.bake(bpy.data.objects["Plane"])
    assert [control.name for control in stage.controls(surface)] == names
    assert all(thing.visible_get() for thing in (surface, *stage.controls(surface)))
    assert_plays(surface)
    assert stage.shown(surface)["positions"][:, 1].min() > 2.9


def story_the_next_bake_finds_a_set_up_that_has_no_keys(folder):
    for driver in ("CONTROLS", "MESH", "MASS_SPRING"):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.mesh.primitive_cube_add(size=2.5)
        proxy = bpy.context.object
        surface = movers.bake(stage.sheet(columns=3, count=500))
        motion = surface.structsurfel_motion
        motion.mesh, motion.driver = proxy, driver
        motion.springs.stiffness, motion.blocks[1].is_pinned = 42, True
        motion.muscles.add().name = "Smile"
        surface.parent, surface.location = proxy, (4, 1, 0)
        stage.controls(surface)[1].location.z = 0.5
        wanted = movers.in_world(surface, 3)
        stage.select(surface)
        ops.clear()
        assert len(bpy.context.scene.objects) == 2
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(folder / "a.blend"))
        surface = movers.bake(bpy.data.objects["Plane"])
        motion = surface.structsurfel_motion
        assert surface.parent == motion.mesh == bpy.data.objects["Cube"]
        assert (motion.driver, motion.springs.stiffness) == (driver, 42)
        assert motion.blocks[1].is_pinned and motion.muscles.keys() == ["Smile"]
        assert np.allclose(movers.in_world(surface, 3), wanted, atol=1e-4), driver


def story_a_bake_after_clear_follows_what_the_source_has_gained_or_lost(_):
    source = stage.sheet(count=300)
    movers.bake(source)
    ops.clear()
    stage.key(source, 1, location=(0, 0, 0))
    assert movers.bake(source).parent == source
    ops.clear()
    bpy.ops.object.armature_add()
    source.modifiers.new("Armature", "ARMATURE").object = bpy.context.object
    assert movers.bake(source).structsurfel_motion.driver == "ARMATURE"
    ops.clear()
    source.modifiers.clear()
    surface = movers.bake(source)
    assert surface.structsurfel_motion.driver == "CONTROLS" and not stage.problem(surface)
    assert surface.parent == source
