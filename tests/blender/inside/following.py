"""The Armature and Deforming Mesh drivers, against what Blender does to the mesh itself."""

import json

import bpy
import movers
import numpy as np
import stage
from mathutils import Matrix

import structsurfel as ss


def check_skin(surface, source, rest, frame, owners):
    """`owners` has a block's index for the vertices that must move with it."""
    matrices = movers.in_world(surface, frame)
    skinned, size = movers.vertices(source), np.ptp(rest, axis=0).max()
    for block in set(owners) - {-1}:
        ours = movers.moved(matrices[block], rest[owners == block])
        assert np.abs(ours - skinned[owners == block]).max() < 1e-4 * size, (frame, block)


def halves(surface, rest):
    left, right = np.argsort([block.rest.x for block in surface.structsurfel_bake.blocks])
    x = rest[:, 0] - rest[:, 0].mean()
    return np.select([x < -0.01, x > 0.01], [left, right], -1)


def _bones(surface):
    pairs = zip(surface.structsurfel_bake.blocks, surface.structsurfel_motion.blocks, strict=True)
    return [own.bone for _, own in sorted(pairs, key=lambda pair: pair[0].rest.x)]


def story_blocks_follow_their_bones(folder):
    source, armature = movers.rigged_sheet()
    stage.key(armature, 10, location=(1, 2, 0), scale=(2, 1, -1.5), rotation_euler=(1, 0, 2))
    stage.key(armature, 1, location=(0, 1, 1), scale=(1, 1, 1), rotation_euler=(0.2, 0, 0.3))
    bpy.context.scene.frame_set(1)
    rest = movers.vertices(source)
    bpy.context.scene.frame_set(8)
    surface = movers.bake(source)
    assert surface.structsurfel_motion.driver == "ARMATURE"
    assert _bones(surface) == ["Left", "Right"]
    assert bpy.context.scene.frame_current == 8 and source.modifiers[0].show_viewport
    assert np.abs(stage.model_of(surface).surfels.positions[:, 2]).max() < 1e-5
    assert not any(control.visible_get() for control in stage.controls(surface))
    for frame in (1, 4.5, 10):
        check_skin(surface, source, rest, frame, halves(surface, rest))

    before = stage.matrices(surface)
    armature.pose.bones["Left"].location.x = 0.5
    assert np.abs(stage.matrices(surface) - before).max() > 0.2
    stage.key(source, 1, location=source.location.copy())
    stage.key(source, 10, location=(0, 0, 3))
    movers.bake(surface)
    check_skin(surface, source, rest, 7, halves(surface, rest))


def story_bones_are_kept_through_renames_and_rebakes(folder):
    source, armature = movers.rigged_sheet()
    surface = movers.bake(source)
    wanted, bones = movers.at(surface, 10), armature.data.bones
    bones["Left"].name = "Other"
    bones["Right"].name = "Left"
    bones["Other"].name = 'Ri"ght'
    assert _bones(surface) == ['Ri"ght', "Left"]
    assert np.array_equal(movers.at(surface, 10), wanted)

    for block in surface.structsurfel_motion.blocks:
        if block.bone != "Left":
            block.bone = "Left"
    assert np.allclose(*stage.matrices(surface))
    movers.bake(surface)
    surface = movers.reopen(folder)
    assert _bones(surface) == ["Left", "Left"]
    bpy.ops.structsurfel.bind(reset_bones=True)
    assert np.allclose(movers.at(surface, 10), wanted, atol=1e-6)

    source = surface.structsurfel_bake.source
    other = source.modifiers[0].object = source.parent.copy()
    other.animation_data_clear()
    other.pose.bones["Left"].matrix_basis = Matrix()
    assert np.allclose(movers.at(surface, 10), np.eye(4), atol=1e-5)
    source.modifiers.clear()
    surface.update_tag()
    assert "has no Armature modifier" in stage.problem(surface)
    bpy.ops.structsurfel.clear()
    assert not [thing for thing in bpy.data.objects if thing.name.startswith(".")]


def _paint_by_bone(source):
    """Gives each triangle a texel, painted if one bone alone owns it. Returns the colours."""
    mesh = source.data
    owners = np.full(len(mesh.vertices), -1)
    for vertex in mesh.vertices:
        weights = {each.group: each.weight for each in vertex.groups if each.weight > 0}
        owners[vertex.index] = next(iter(weights)) if len(weights) == 1 else -1
    corners = owners[np.array([polygon.vertices for polygon in mesh.polygons])]
    labels = np.where((corners == corners[:, :1]).all(axis=1), corners[:, 0], -1)
    colors = np.vstack([ss.paint.palette(len(source.vertex_groups)), (255, 255, 255)])
    source.structsurfel.hardness = stage.image("Bones", colors[None])
    uvs = np.column_stack([labels % len(colors) + 0.5, np.full(len(labels), 0.5)]) / (
        len(colors),
        1,
    )
    layer = mesh.uv_layers.active or mesh.uv_layers.new()
    layer.uv.foreach_set("vector", uvs.repeat(3, axis=0).astype(np.float32).ravel())
    return owners, [f"#{bytes(color.tolist()).hex()}" for color in colors]


def characters(folder):
    for path in sorted(folder.glob("*.glb")):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=str(path))
        (source,) = (thing for thing in bpy.data.objects if thing.modifiers)
        source.data.materials.clear()
        groups, names = _paint_by_bone(source)
        source.structsurfel.count = 8000
        source.modifiers[0].show_viewport = False
        rest = movers.vertices(source)
        source.modifiers[0].show_viewport = True
        bpy.context.scene.frame_set(9)
        surface = movers.bake(source)

        blocks = surface.structsurfel_motion.blocks
        for block in blocks:
            assert block.bone == source.vertex_groups[names.index(block.name)].name, path
        owners = np.array([blocks.find(name) for name in names])[groups]
        for frame in (1, 9, 17.25, 28):
            check_skin(surface, source, rest, frame, owners)
        assert np.ptp(stage.matrices(surface), axis=0).max() > 0.1, path


def _check_bend(surface, frame, tolerance=1e-4):
    bend = np.array(Matrix.Rotation(-1, 4, "Y"))
    for block, matrix in zip(
        surface.structsurfel_bake.blocks, movers.in_world(surface, frame), strict=True
    ):
        assert np.abs(matrix - (bend if block.rest.x > 0 else np.eye(4))).max() < tolerance


def story_blocks_follow_shape_keys_from_the_rest_shape(folder):
    source = movers.grid()
    movers.add_bend(source)
    bpy.context.scene.frame_set(7)
    surface = movers.bake(source)
    assert surface.structsurfel_motion.driver == "MESH"
    surface.structsurfel_motion.follow = "BLOCKS"
    _check_bend(surface, 10)
    movers.bake(surface)
    assert bpy.context.scene.frame_current == 10
    _check_bend(surface, 10)
    surface = movers.reopen(folder)
    assert np.allclose(movers.at(surface, 1), np.eye(4), atol=1e-5)
    _check_bend(surface, 10)


def story_a_shape_key_without_keys_is_a_pose_too(folder):
    source = movers.grid()
    surface = movers.bake(source)
    bend = movers.add_bend(source, keyed=False)
    bend.value = 1
    surface.structsurfel_motion.follow, surface.structsurfel_motion.driver = "BLOCKS", "MESH"
    _check_bend(surface, 1)
    movers.bake(surface)
    _check_bend(surface, 1)
    bend.value = 0
    assert np.allclose(stage.matrices(surface), np.eye(4), atol=1e-5)


def story_a_hidden_proxy_drives_a_dense_mesh(folder):
    surface = movers.bake(movers.grid(cuts=100))
    proxy = movers.grid(cuts=2, size=1.6)
    movers.add_bend(proxy)
    proxy.hide_viewport = proxy.hide_render = True
    bpy.context.scene.frame_set(6)
    motion = surface.structsurfel_motion
    motion.follow, motion.driver, motion.mesh = "BLOCKS", "MESH", proxy
    _check_bend(surface, 10)
    assert proxy.hide_viewport

    proxy.modifiers.new("Subdivision", "SUBSURF").subdivision_type = "SIMPLE"
    assert "25 vertices now, and had 9" in stage.problem(surface)
    stage.select(surface)
    bpy.ops.structsurfel.bind()
    _check_bend(surface, 10)
    proxy.modifiers[0].render_levels = 3
    assert "press Bind" in stage.module("motion.deforming").render_warning(bpy.context, surface)

    motion.mesh = bpy.data.objects.new("Nothing", bpy.data.meshes.new("Nothing"))
    assert "no faces to follow" in stage.problem(surface)
    motion.mesh = surface
    assert "no mesh to follow" in stage.problem(surface)
    motion.driver = "CONTROLS"
    assert not stage.problem(surface)
    assert all(control.visible_get() for control in stage.controls(surface))


def _save_for_scipy(folder, surface, source):
    """Plays 17 frames. The test fits the mesh under each block's surfels itself."""
    surface.structsurfel_motion.follow = "BLOCKS"
    movers.bake(surface)
    bpy.context.scene.frame_set(1)
    rest, surfels = movers.vertices(source), stage.shown(surface)
    for frame in range(2, 18):
        matrices = movers.in_world(surface, frame)
    evaluated = source.evaluated_get(bpy.context.evaluated_depsgraph_get())
    triangles = [triangle.vertices[:] for triangle in evaluated.data.loop_triangles]
    arrays = {"rest": rest, "posed": movers.vertices(source), "triangles": triangles}
    np.savez(folder / "fit.npz", matrices=matrices, **arrays, **surfels)


def cloth(folder):
    source = movers.cloth()
    for frame in range(1, 6):
        bpy.context.scene.frame_set(frame)
    _save_for_scipy(folder, movers.bake(source), source)


def alembic(folder):
    (folder / "built.json").write_text(json.dumps(bpy.app.build_options.alembic))
    if bpy.app.build_options.alembic:
        hardness, path = movers.cloth().structsurfel.hardness, str(folder / "cloth.abc")
        bpy.ops.wm.alembic_export(filepath=path, start=1, end=18, as_background_job=False)
        stage.empty_scene()
        bpy.ops.wm.alembic_import(filepath=path, as_background_job=False)
        (source,) = bpy.data.objects
        assert source.modifiers[0].type == "MESH_SEQUENCE_CACHE"
        source.structsurfel.hardness, source.structsurfel.count = hardness, 4000
        bpy.context.scene.frame_set(9)
        _save_for_scipy(folder, movers.bake(source), source)
