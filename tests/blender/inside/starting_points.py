"""Blocks with no painting."""

import bpy
import numpy as np
import stage
from painting import grid, names_in, ops, pixels
from stage import refusal


def baked_rests(source):
    ops.bake()
    assert stage.bake_of(source).warnings == ""
    return {block.label: np.array(block.rest) for block in stage.bake_of(source).blocks}


def soft_places(source):
    surfels = stage.shown(source)
    return surfels["positions"][surfels["block"] < 0]


def story_a_cloth_grid_is_upright_whatever_the_uvs(folder):
    for layout in ("plain", "none", "stacked"):
        source = grid(3)
        source.scale.x, source.rotation_euler.x = 1.5, np.pi / 2
        source.structsurfel.count = 8000
        if layout == "none":
            source.data.uv_layers.remove(source.data.uv_layers[0])
        elif layout == "stacked":
            bpy.ops.object.mode_set(mode="EDIT")
            bpy.ops.uv.reset()
        ops.cloth_grid(columns=3, rows=2)
        assert source.structsurfel.uv_map == ("" if layout == "plain" else "Structsurfel")
        rests = baked_rests(source)
        assert len(rests) == 6 and stage.model_of(source).report.counts["cage faces"] == 2
        for row, column in np.ndindex(2, 3):
            rest = rests[f"Row {row + 1} Col {column + 1}"]
            assert np.allclose(rest, (column - 1, 0, row - 0.5), atol=0.03), layout


def story_a_cloth_grid_fills_a_sheet_of_any_outline(_):
    def cape(u, v):
        return (1 - 0.7 * v) * (2 * u - 1), 0.2 * np.cos(3 * u), 2 * v

    def fan(u, v):
        return (2 - 1.4 * v) * np.sin(2 * u - 1), 0 * u, (1.4 * v - 2) * np.cos(2 * u - 1)

    random = np.random.default_rng(0)
    for outline, layout in ((cape, "turned"), (fan, "none")):
        source = grid(12)
        mesh, source.structsurfel.count = source.data, 20_000
        u, v, _ = (stage.values(mesh, "position", "vector", 3).T + 1) / 2
        places = np.column_stack(outline(u, v)) + random.normal(0, 0.002, (len(u), 3))
        mesh.vertices.foreach_set("co", places.ravel())
        for corner in mesh.uv_layers[0].uv if layout == "turned" else ():
            corner.vector = corner.vector.y, 1 - corner.vector.x
        if layout == "none":
            mesh.uv_layers.remove(mesh.uv_layers[0])
        ops.cloth_grid(columns=10, rows=14, gap=0.6)
        rests = baked_rests(source)
        assert len(rests) == 140 and stage.model_of(source).report.counts["cage faces"] == 9 * 13
        for row, column in ((0, 0), (0, 9), (13, 0), (13, 9)):
            wanted = outline((column + 0.5) / 10, (row + 0.5) / 14)
            assert np.allclose(rests[f"Row {row + 1} Col {column + 1}"], wanted, atol=0.06), layout


def story_a_cloth_grid_goes_round_a_tube_by_its_uvs(folder):
    bpy.ops.mesh.primitive_cylinder_add(end_fill_type="NOTHING")
    source = bpy.context.object
    source.structsurfel.count = 8000
    ops.cloth_grid(columns=6, rows=3, gap=0.6)
    assert len(baked_rests(source)) == 18
    assert stage.model_of(source).report.counts["cage faces"] == 12
    assert len(stage.module("paint.cage").read(bpy.context, source).edges()) == 30


def story_vertex_groups_meet_inside_a_face_and_keep_their_controls(folder):
    source = grid(1)
    source.scale = (2, 2, 2)
    source.structsurfel.count = 20_000
    assert "no vertex groups" in refusal(lambda: ops.blocks_from_mesh(by="VERTEX_GROUPS"))
    unused = source.vertex_groups.new(name="Unused")
    for name, weights in (("Left", (1, 0.25)), ("Right", (0, 0.75))):
        group = source.vertex_groups.new(name=name)
        for vertex in source.data.vertices:
            group.add([vertex.index], weights[vertex.co.x > 0], "REPLACE")
    ops.blocks_from_mesh(by="VERTEX_GROUPS", gap=0.6)
    assert baked_rests(source).keys() == {"Left", "Right"}
    # The weights tie two thirds of the way across.
    soft = soft_places(source)[:, 0]
    assert np.allclose((soft.min(), soft.max()), (2 / 3 - 0.3, 2 / 3 + 0.3), atol=0.04)

    controls = {block.label: block.control for block in stage.bake_of(source).blocks}
    unused.add([0], 1, "REPLACE")
    source.vertex_groups["Left"].remove([0])
    ops.blocks_from_mesh(by="LOOSE_PARTS")
    ops.blocks_from_mesh(by="VERTEX_GROUPS", gap=0.2)
    assert baked_rests(source).keys() == {"Unused", "Left", "Right"}
    blocks = stage.bake_of(source).blocks
    assert controls.items() <= {block.label: block.control for block in blocks}.items()


def story_materials_make_blocks_that_undo_takes_back(folder):
    source = grid()
    for name in ("Wood", "Steel", "Wood"):
        source.data.materials.append(bpy.data.materials.get(name) or bpy.data.materials.new(name))
    source.data.polygons.foreach_set("material_index", [0, 2, 1, 1] * 4)
    bpy.ops.ed.undo_push()
    ops.blocks_from_mesh("EXEC_DEFAULT", True, by="MATERIALS", gap=0.5)
    wide = pixels(source.structsurfel.hardness)
    assert np.isclose((wide == 255).all(axis=2).mean(), 0.25, atol=0.01)
    ops.blocks_from_mesh("EXEC_DEFAULT", True, by="MATERIALS", gap=0)
    assert pixels(source.structsurfel.hardness).min(axis=2).max() < 255
    bpy.ops.ed.undo()
    source = bpy.data.objects["Grid"]
    assert np.array_equal(pixels(source.structsurfel.hardness), wide)
    assert "whole mesh soft" in refusal(lambda: ops.blocks_from_mesh(by="MATERIALS", gap=5))
    rests = baked_rests(source)
    assert np.allclose([rests["Wood"][0], rests["Steel"][0]], (-0.625, 0.625), atol=0.03)


def story_loose_parts_with_one_set_of_uvs_get_their_own(folder):
    bpy.ops.mesh.primitive_cube_add()
    source = bpy.context.object
    source.structsurfel.count = 3000
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.primitive_cube_add(location=(2.01, 0, 0))
    ops.blocks_from_mesh(by="LOOSE_PARTS")
    layers = source.data.uv_layers
    assert layers.keys() == ["UVMap", "Structsurfel"]
    assert layers.active.name == "UVMap" and layers["UVMap"].active_render
    assert [vertex.select for vertex in source.data.vertices] == [False] * 8 + [True] * 8
    rests = baked_rests(source)
    assert np.allclose([rests["Part 1"][0], rests["Part 2"][0]], (0, 2.01), atol=0.05)
    assert len(soft_places(source)) == 0


def story_a_colour_attribute_gives_its_colours(folder):
    source = grid(8)
    for domain, kind in (("POINT", "FLOAT_COLOR"), ("CORNER", "BYTE_COLOR")):
        layers = source.data.color_attributes
        layer = layers.active_color = layers.new(domain, kind, domain)
        vertices = source.data.vertices
        owners = (
            vertices if domain == "POINT" else [vertices[c.vertex_index] for c in source.data.loops]
        )
        for item, vertex in zip(layer.data, owners, strict=True):
            x = vertex.co.x
            item.color_srgb = (
                (1, 0, 0, 1) if x < -0.1 else (0, 0, 1, 1) if x < 0.6 else (1, 1, 1, 1)
            )
        ops.blocks_from_mesh(by="COLOR_ATTRIBUTE", gap=0.25)
        hardness = source.structsurfel.hardness
        assert names_in(hardness) == set(source.structsurfel_paint.blocks.keys())
        assert names_in(hardness) == {"#ff0000", "#0000ff"}
        shares = (
            (pixels(hardness) == 255).all(axis=2).mean(),
            (pixels(hardness)[..., 2] == 0).mean(),
        )
        assert np.allclose(shares, (0.625 / 2, 0.75 / 2), atol=0.01)


def rigged(folder):
    bpy.ops.import_scene.gltf(filepath=str(folder / "model.glb"))
    source = next(thing for thing in bpy.data.objects if thing.vertex_groups)
    stage.select(source)
    ops.blocks_from_mesh(by="VERTEX_GROUPS")
    mesh, image = source.data, pixels(source.structsurfel.hardness)[::-1]
    uvs = stage.module("paint.meshes").uv_layer(source, mesh).uv
    labels = stage.module("paint.blocks").labels(source)
    right = wrong = 0
    for triangle in mesh.loop_triangles:
        weights = np.zeros(len(source.vertex_groups))
        for vertex in triangle.vertices:
            for each in mesh.vertices[vertex].groups:
                weights[each.group] += each.weight
        u, v = np.mean([uvs[corner].vector for corner in triangle.loops], axis=0) % 1 * len(image)
        label = labels.get(f"#{bytes(image[int(v), int(u)]).hex()}")
        is_right = label == source.vertex_groups[int(weights.argmax())].name
        right += triangle.area * is_right
        wrong += triangle.area * (label is not None and not is_right)
    assert right > 0.6 * sum(triangle.area for triangle in mesh.loop_triangles)
    assert wrong < 0.005 * right, wrong / right


def story_a_refused_starting_point_leaves_the_maps_and_their_uvs(folder):
    source = grid()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.uv.reset()
    old = source.structsurfel.hardness = stage.image("Old", np.zeros((8, 8, 3)))
    source.vertex_groups.new(name="Empty")
    assert "whole mesh soft" in refusal(lambda: ops.blocks_from_mesh(by="VERTEX_GROUPS"))
    assert "no color attribute" in refusal(lambda: ops.blocks_from_mesh(by="COLOR_ATTRIBUTE"))
    assert "fewer dots" in refusal(lambda: ops.cloth_grid(columns=30, dots="CORNERS"))
    assert (source.structsurfel.hardness, source.structsurfel.uv_map) == (old, "")
    assert source.data.uv_layers.keys() == ["UVMap"]
    assert (len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.node_groups)) == (1, 1, 0)
    source.data.clear_geometry()
    for start in (ops.cloth_grid, lambda: ops.blocks_from_mesh(by="LOOSE_PARTS")):
        assert "no faces" in refusal(start)
