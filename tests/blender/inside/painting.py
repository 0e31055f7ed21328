"""Painting by hand: what it borrows and gives back, the block list, and telling new paint."""

import addon_utils
import bpy
import numpy as np
import stage
from stage import module, refusal

import structsurfel as ss

ops = bpy.ops.structsurfel


def pixels(image):
    return module("base.arrays").read_image(image)[..., :3]


def names_in(image):
    codes = np.unique(pixels(image).astype(int) @ (1 << 16, 1 << 8, 1))
    return {f"#{code:06x}" for code in codes} - {"#ffffff"}


def grid(cells=4):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=cells, y_subdivisions=cells)
    source = bpy.context.object
    source.structsurfel.count, source.structsurfel_paint.map_size = 3000, "512"
    return source


def select_faces(source, test):
    """Leaves the source in Edit Mode."""
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_mode(type="FACE")
    bpy.ops.mesh.select_all(action="DESELECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    for face in source.data.polygons:
        face.select = test(face.center)
    bpy.ops.object.mode_set(mode="EDIT")


def settings_of(owner):
    found = {}
    for each in owner.bl_rna.properties:
        if each.type not in ("POINTER", "COLLECTION") and not each.is_readonly:
            value = getattr(owner, each.identifier)
            found[each.identifier] = value[:] if getattr(each, "is_array", False) else value
    # Its name depends on the mode.
    found.pop("direction", None)
    return found


def artists_things(source):
    tools = bpy.context.scene.tool_settings
    paint, layers = tools.image_paint, source.data.uv_layers
    unified = getattr(paint, "unified_paint_settings", None) or tools.unified_paint_settings
    return {
        "paint": settings_of(paint),
        "unified": settings_of(unified),
        "brush": paint.brush and settings_of(paint.brush),
        "canvas": paint.canvas and paint.canvas.name,
        "nodes": [len(material.node_tree.nodes) for material in source.data.materials],
        "uvs": [layers.active.name, *(layer.name for layer in layers if layer.active_render)],
    }


def assert_as_before(source, before):
    for part, now in artists_things(source).items():
        was = before[part]
        assert now == was, (part, now.items() ^ was.items() if isinstance(now, dict) else now)


def artists_scene():
    """A textured sheet with mirrored UVs, which its artist has been painting."""
    source = grid()
    skin = stage.image("Skin", np.full((8, 8, 3), 99))
    stage.textured(source, skin)
    for corner in source.data.uv_layers[0].uv:
        corner.vector.x = abs(corner.vector.x - 0.5)
    bpy.ops.object.mode_set(mode="TEXTURE_PAINT")
    paint = bpy.context.scene.tool_settings.image_paint
    paint.canvas, paint.dither, paint.seam_bleed = skin, 0.5, 1
    if paint.brush:
        paint.brush.strength, paint.brush.blend, paint.brush.color = 0.25, "ADD", (0.1, 0.2, 0.3)
    bpy.ops.object.mode_set(mode="OBJECT")
    return source


def assert_ready(source):
    bpy.context.view_layer.update()
    paint = bpy.context.scene.tool_settings.image_paint
    assert source.mode == "TEXTURE_PAINT"
    assert (paint.mode, paint.canvas, paint.dither) == ("IMAGE", source.structsurfel.hardness, 0)
    assert (paint.brush.strength, paint.brush.blend) == (1, "MIX")
    assert source.data.uv_layers.active.name == source.structsurfel.uv_map == "Structsurfel"


def story_every_way_out_of_painting_gives_the_artists_settings_back(folder):
    source = artists_scene()
    before = artists_things(source)
    ways = (
        ops.finish_painting,
        lambda: bpy.ops.object.mode_set(mode="OBJECT"),
        lambda: bpy.ops.object.mode_set(mode="SCULPT"),
        lambda: bpy.ops.object.mode_set(mode="EDIT", toggle=True),
        lambda: addon_utils.disable(stage.ADDON),
    )
    for leave in ways:
        ops.start_painting()
        assert_ready(source)
        leave()
        bpy.context.view_layer.update()
        assert_as_before(source, before)
    assert not bpy.data.images["Skin"].is_dirty


def story_undo_and_redo_follow_the_start_of_painting(folder):
    before = artists_things(artists_scene())
    bpy.ops.ed.undo_push()
    ops.start_painting("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    source = bpy.data.objects["Grid"]
    assert source.structsurfel.hardness is None
    assert_as_before(source, before)
    bpy.ops.ed.redo()
    assert_ready(bpy.data.objects["Grid"])
    ops.finish_painting("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert_ready(bpy.data.objects["Grid"])
    ops.finish_painting()
    assert_as_before(bpy.data.objects["Grid"], before)


def story_a_save_while_painting_keeps_the_paint_and_the_artists_settings(folder):
    source = artists_scene()
    before = artists_things(source)
    ops.start_painting()
    source.data.use_paint_mask = True
    source.data.polygons.foreach_set("select", [True] * 4 + [False] * 12)
    ops.fill_faces()
    painted = pixels(source.structsurfel.hardness)
    assert painted.min() < 255
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "painting.blend"))
    assert_ready(source)

    bpy.ops.wm.open_mainfile(filepath=str(folder / "painting.blend"))
    source = bpy.data.objects["Grid"]
    assert bpy.context.scene.tool_settings.image_paint.canvas == source.structsurfel.hardness
    assert np.array_equal(pixels(source.structsurfel.hardness), painted)
    ops.finish_painting()
    # With no window, only this makes Blender load the file's brush.
    bpy.ops.object.mode_set(mode="TEXTURE_PAINT")
    assert_as_before(source, before)

    addon_utils.disable(stage.ADDON)
    bpy.ops.wm.open_mainfile(filepath=str(folder / "painting.blend"))
    for mode in ("OBJECT", "TEXTURE_PAINT"):
        bpy.ops.object.mode_set(mode=mode)
    assert_as_before(bpy.data.objects["Grid"], before)


def map_file(folder, columns):
    made = stage.image("Made", ss.paint.cloth_grid(columns, 1, dots=0)[0])
    made.save(filepath=str(folder / "map.png"))
    bpy.data.images.remove(made)
    return folder / "map.png"


def story_a_map_from_a_file_is_listed_and_painted_but_not_overwritten(folder):
    source, file = grid(), map_file(folder, 3)
    original = file.read_bytes()
    source.structsurfel.hardness = bpy.data.images.load(str(file))
    ops.start_painting()
    state = source.structsurfel_paint
    assert set(state.blocks.keys()) == names_in(source.structsurfel.hardness)
    assert all(abs(block.size / (3000 * 0.36 / 3) - 1) < 0.15 for block in state.blocks)
    ops.remove_block()
    assert len(state.blocks) == 2
    assert set(state.blocks.keys()) == names_in(source.structsurfel.hardness)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "file.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "file.blend"))
    assert len(names_in(bpy.data.objects["Grid"].structsurfel.hardness)) == 2
    assert file.read_bytes() == original


def story_filled_faces_become_named_blocks(folder):
    source = grid()
    source.data.uv_layers.remove(source.data.uv_layers[0])
    assert "Edit Mode" in refusal(ops.fill_faces)
    select_faces(source, lambda center: False)
    assert "no face" in refusal(ops.fill_faces).lower()
    select_faces(source, lambda center: center.x < 0)
    ops.fill_faces()
    assert source.mode == "EDIT"
    select_faces(source, lambda center: center.x > 0)
    ops.add_block()
    ops.fill_faces()
    select_faces(source, lambda center: 0 < center.x < 0.5)
    ops.paint_soft()
    ops.fill_faces()
    left, right = source.structsurfel_paint.blocks
    left.label = 'Left "half"'
    ops.bake()

    model, bake = stage.model_of(source), stage.bake_of(source)
    assert bake.warnings == ""
    assert bake.blocks[left.name].label == 'Left "half"'
    for block, x, share in ((left, -0.5, 0.5), (right, 0.75, 0.25)):
        assert np.allclose(bake.blocks[block.name].rest, (x, 0, 0), atol=0.02)
        assert block.size == model.report.block_sizes[block.name]
        assert abs(block.size / len(model.surfels) - share) < 0.03


def story_new_colours_stay_apart_from_all_others(folder):
    source = grid()
    for _ in range(12):
        ops.add_block()
    source.structsurfel_paint.active_block = 3
    ops.remove_block()
    ops.add_block()
    blocks = source.structsurfel_paint.blocks
    colors = np.array([list(bytes.fromhex(block.name[1:])) for block in blocks] + [[255] * 3])
    distances = np.linalg.norm(colors - colors[:, None], axis=2)
    assert distances[np.triu_indices(13, 1)].min() > 70
    assert len({block.label for block in blocks}) == 12


def is_newer():
    bpy.context.view_layer.update()
    source = bpy.data.objects["Grid"]
    return module("paint.canvases").of(source).is_newer(stage.bake_of(source).paint_fingerprint)


def story_paint_is_newer_after_a_fill_until_that_is_undone(folder):
    source = grid()
    ops.cloth_grid(columns=2, rows=2)
    ops.bake()
    bpy.ops.ed.undo_push()
    assert not is_newer()
    ops.start_painting("EXEC_DEFAULT", True)
    assert source.visible_get() and not is_newer()
    source.data.use_paint_mask = True
    for step in (ops.fill_faces, ops.remove_block):
        step("EXEC_DEFAULT", True)
        assert is_newer()
        changed = pixels(bpy.data.objects["Grid"].structsurfel.hardness)
        bpy.ops.ed.undo()
        assert not is_newer()
        assert len(bpy.data.objects["Grid"].structsurfel_paint.blocks) == 4
        bpy.ops.ed.redo()
        assert is_newer()
        assert np.array_equal(pixels(bpy.data.objects["Grid"].structsurfel.hardness), changed)
        bpy.ops.ed.undo()
    ops.finish_painting()
    assert not bpy.data.objects["Grid"].visible_get()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "baked.blend"))
    assert not is_newer()
    bpy.ops.wm.open_mainfile(filepath=str(folder / "baked.blend"))
    assert not is_newer()


def story_paint_is_newer_after_a_reload_or_with_another_image(folder):
    source = grid()
    image = source.structsurfel.hardness = bpy.data.images.load(str(map_file(folder, 2)))
    ops.bake()
    image.reload()
    assert not is_newer()
    source.structsurfel.hardness = stage.image("Other", ss.paint.cloth_grid(2, 2)[0])
    assert is_newer()
    source.structsurfel.hardness = image
    map_file(folder, 3)
    assert not is_newer()
    image.reload()
    assert is_newer()


def story_scripted_feature_points_come_out_of_the_bake(folder):
    source = grid()
    source.location, source.scale, source.rotation_euler.x = (5, 0, 1), (2, 1, 1), 1
    ops.cloth_grid(columns=3, rows=2, gap=0.3, dots="NONE")
    world = np.array(source.matrix_world)
    wanted = {
        (column, row, 0): (world @ (2 * (column - 1) / 3, row - 0.5, 0, 1))[:3]
        for column, row in np.ndindex(3, 2)
    }
    points = [
        {"name": "", "location": tuple(at), "column": c, "row": r, "grid": 0}
        for (c, r, _), at in wanted.items()
    ]
    assert "own column" in refusal(lambda: ops.place_feature_points(points=points * 2))
    ops.place_feature_points(points=points)
    assert len(module("paint.cage").read(bpy.context, source).edges()) == 7
    ops.bake()
    model, bake = stage.model_of(source), stage.bake_of(source)
    assert model.report.counts["cage faces"] == 2
    for place, position in zip(model.features.grid, model.features.positions, strict=True):
        assert np.allclose(position + bake.origin, wanted[tuple(place)], atol=0.01)
    ops.clear_feature_points()
    assert is_newer() and not names_in(source.structsurfel.softness)


def story_paint_is_saved_after_undo_has_taken_its_packing_back(folder):
    source = grid()
    bpy.ops.ed.undo_push()
    ops.start_painting("EXEC_DEFAULT", True)
    source.data.use_paint_mask = True
    ops.fill_faces("EXEC_DEFAULT", True)
    ops.finish_painting("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "undone.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "undone.blend"))
    assert names_in(bpy.data.objects["Grid"].structsurfel.hardness) == {"#e6194b"}


def story_choosing_another_map_while_painting_lists_its_blocks(folder):
    source = grid()
    assert "hardness map first" in refusal(ops.find_blocks)
    ops.start_painting()
    ops.add_block()
    other = np.full((64, 64, 3), 255)
    other[:16], other[32:] = (10, 20, 30), (200, 100, 0)
    source.structsurfel.hardness = stage.image("Other", other)
    ops.find_blocks()
    sizes = {block.name: block.size for block in source.structsurfel_paint.blocks}
    assert sizes.keys() == {"#0a141e", "#c86400"}
    assert np.allclose([sizes["#0a141e"], sizes["#c86400"]], (750, 1500), rtol=0.1)
    assert bpy.context.scene.tool_settings.image_paint.canvas.name == "Other"
