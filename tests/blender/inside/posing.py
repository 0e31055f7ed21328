"""What an artist does to controls and to the source's transform. Each story fails by raising."""

import bpy
import numpy as np
import stage
from mathutils import Matrix
from stage import controls, problem, select, shown, soft_height


def baked(**placement):
    stage.empty_scene()
    source = stage.sheet(count=1000)
    for name, value in placement.items():
        setattr(source, name, value)
    bpy.ops.structsurfel.bake()
    return source


def positions(source, control=...):
    """In the world: of all surfels, or of one control's block."""
    surfels = shown(source)
    if control is ...:
        return surfels["positions"]
    index = [block.control for block in stage.bake_of(source).blocks].index(control)
    return surfels["positions"][surfels["block"] == index]


def assert_on_the_sheet(source, tolerance=1e-4):
    local = shown(source, space=source)["positions"]
    assert np.abs(local[:, 2]).max() < tolerance
    assert np.allclose([local.min(axis=0)[:2], -local.max(axis=0)[:2]], -1, atol=0.1)


def story_a_parented_control_stays_and_follows(_):
    for keep_transform in (False, True):
        source = baked(location=(3, 4, 5), rotation_euler=(np.pi / 2, 0, 0), scale=(1, 2, 3))
        child, parent = controls(source)
        rest = positions(source)
        select(child, parent)
        bpy.ops.object.parent_set(keep_transform=keep_transform)
        assert np.allclose(positions(source), rest, atol=1e-4)
        parent.location.z += 0.5
        assert np.allclose(positions(source), np.add(rest, (0, 0, 0.5)), atol=1e-4)
        child.location.x, child.rotation_euler.y = 1, 1
        select(child, parent)
        bpy.ops.object.location_clear()
        bpy.ops.object.rotation_clear()
        assert np.allclose(positions(source), rest, atol=1e-4)


def story_a_rebake_follows_the_source_and_keeps_keys(_):
    source = baked()
    child, parent = controls(source)
    select(child, parent)
    bpy.ops.object.parent_set()
    stage.key(parent, 1, location=(0, 0, 0))
    stage.key(parent, 2, location=(0, 0, 1))
    rests = [block.rest.copy() for block in stage.bake_of(source).blocks]
    source.structsurfel.count = 1500
    bpy.ops.structsurfel.bake()
    assert [block.rest for block in stage.bake_of(source).blocks] == rests

    stage.bake_of(source).show_source = True
    source.location, source.scale = (10, 0, 0), (2, 2, 2)
    for applied in (False, True):
        if applied:
            stage.bake_of(source).show_source = True
            bpy.ops.object.transform_apply()
        bpy.ops.structsurfel.bake()
        assert (controls(source), child.parent) == ([child, parent], parent)
        for frame in (1, 2):
            bpy.context.scene.frame_set(frame)
            low, high = positions(source).min(axis=0), positions(source).max(axis=0)
            assert np.allclose([low, high], [(8, -2, frame - 1), (12, 2, frame - 1)], atol=0.15)
            center = positions(source, child).mean(axis=0)
            assert np.allclose(child.matrix_world.translation, center, atol=0.05)


def story_blocks_of_a_stretched_source_stay_rigid(_):
    source = baked(scale=(0.3, 3, 1))
    assert_on_the_sheet(source)
    control = controls(source)[0]
    pivot = control.matrix_world.translation.copy()
    rest = positions(source, control) - pivot
    control.rotation_euler.z = 1
    turned = rest @ np.array(Matrix.Rotation(1, 3, "Z")).T
    assert np.allclose(positions(source, control) - pivot, turned, atol=1e-5)


def story_normals_of_a_stretched_or_mirrored_source_point_out(_):
    for scale in ((1, 0.5, 2), (-1, 0.5, 2)):
        stage.empty_scene()
        hardness = stage.sheet().structsurfel.hardness
        bpy.ops.mesh.primitive_uv_sphere_add(rotation=(1, 2, 3))
        source = bpy.context.object
        source.data.shade_smooth()
        source.scale = scale
        source.structsurfel.hardness, source.structsurfel.count = hardness, 1000
        bpy.ops.structsurfel.bake()
        surfels, inverse = shown(source), np.array(source.matrix_world.inverted())[:3, :3]
        outward = surfels["positions"] @ inverse.T @ inverse
        outward /= np.linalg.norm(outward, axis=1, keepdims=True)
        assert (surfels["normals"] * outward).sum(axis=1).min() > 0.98


def story_a_far_source_keeps_its_precision(_):
    tilt = (0.3, 0.2, 0.1)
    near = positions(baked(rotation_euler=tilt))
    place = (100_000, -200_000, 50_000)
    source = baked(rotation_euler=tilt, location=place)
    assert np.allclose(positions(source) - place, near, rtol=0, atol=1e-5)


def story_a_flat_control_stops_nothing(_):
    source = baked()
    left, right = controls(source)
    for height, scale in enumerate(((0, 0, 0), (0, 1, 1), (1, 1, 0)), 1):
        left.scale, right.location.z = scale, height
        assert abs(soft_height(source) - height) < 0.1
        assert not problem(source)
    left.scale = (1e7,) * 3
    assert 'The block "Block 2" scales' in problem(source)


def story_a_far_pull_says_that_its_discs_grew(_):
    source = baked()
    controls(source)[1].location.x = 10_000
    assert "larger discs" in problem(source)
    controls(source)[1].location.x = 0
    assert not problem(source)
    assert len(stage.bake_of(source).soft.data.vertices) < 1000


def story_a_deleted_control_stops_nothing(_):
    for by_hand in (True, False):
        source = baked(location=(5, 0, 0))
        left, right = controls(source)
        block = next(block for block in stage.bake_of(source).blocks if block.control == left)
        rest = positions(source, left)
        if by_hand:
            select(left)
            bpy.ops.object.delete()
        else:
            bpy.data.objects.remove(left)
        right.location.z = 2
        assert block.label in problem(source)
        assert abs(soft_height(source) - 2) < 0.1
        assert np.allclose(positions(source, block.control), rest, atol=1e-5)
        select(right)
        bpy.ops.structsurfel.bake()
        assert not problem(source)
        assert not by_hand or left.visible_get()


def story_applying_the_surfaces_transform_is_taken_back(_):
    source = baked(location=(5, 0, 0))
    surface, left = stage.surface_of(source), controls(source)[0]
    stage.key(left, 1, location=(0, 0, 0))
    stage.key(left, 2, location=(0, 0, 1))
    surface.location, surface.rotation_euler, surface.scale = (1, 2, 3), (0, 0, 1), (2, 2, 2)
    before = {}
    for frame in (2, 1):
        bpy.context.scene.frame_set(frame)
        before[frame] = shown(source)
    bpy.ops.object.transform_apply()
    for frame, expected in before.items():
        bpy.context.scene.frame_set(frame)
        for control in controls(source):
            index = [block.control for block in stage.bake_of(source).blocks].index(control)
            own = expected["positions"][expected["block"] == index]
            assert np.allclose(positions(source, control), own, atol=1e-4)
    assert "keep their transform" in stage.bake_of(source).warnings


def story_applying_a_controls_transform_puts_it_at_rest(_):
    for with_the_rest in (False, True):
        source = baked(location=(5, 0, 0))
        left, right = controls(source)
        left.location.z = 0.5
        select(*([right, stage.surface_of(source)] if with_the_rest else []), left)
        bpy.ops.object.transform_apply()
        assert_on_the_sheet(source)


def story_an_edit_of_the_surface_is_dropped(_):
    source = baked()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(0, 0, 0.5))
    assert "cannot be edited" in problem(source)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_on_the_sheet(source)


def story_a_keyed_source_goes_on_carrying_the_model(_):
    source = stage.sheet(count=1000)
    stage.key(source, 1, location=(1, 0, 0), rotation_euler=(0.3, 0, 0))
    stage.key(source, 9, location=(4, 5, 6), rotation_euler=(1, 2, 3))
    for baked_at in (1, 5):
        bpy.context.scene.frame_set(baked_at)
        bpy.ops.structsurfel.bake()
        bpy.context.scene.frame_set(9)
        turn = np.array(source.rotation_euler.to_matrix())
        assert np.abs((positions(source) - (4, 5, 6)) @ turn)[:, 2].max() < 1e-4


def story_a_duplicated_source_bakes_where_it_is(_):
    source = baked()
    stage.bake_of(source).show_source = True
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location.y = 5
    bpy.ops.structsurfel.bake()
    stage.bake_of(source).show_source = False
    assert_on_the_sheet(copy)
    assert_on_the_sheet(source)
    controls(copy)[0].location.z = 1
    assert soft_height(copy) > 0.9 > soft_height(source)
