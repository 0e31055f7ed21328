"""What a material shows: its alpha, its sides, its emission and its UDIM tiles."""

import bpy
import numpy as np
import stage
from colors import _wire, baked, feed, plain

HALVES = np.tile(np.repeat([(1, 0, 0, 1), (0, 0, 1, 0)], 32, axis=0), (4, 1)).astype(np.float32)
"""Opaque red, and then clear blue."""


def story_alpha_cuts_through_any_simple_nodes(_):
    def clear(n):
        return n("BsdfTransparent")

    def math(n, operation, *inputs):
        output = n("Math", *inputs)
        output.node.operation = operation
        return output

    def principled(n, texture, name, value):
        output = n("BsdfPrincipled", texture)
        output.id_data.links.new(value, output.node.inputs[name])
        return output

    def alpha(texture):
        return texture.node.outputs["Alpha"]

    for side, build in (
        (-1, lambda n, t: principled(n, t, "Alpha", alpha(t))),
        (1, lambda n, t: principled(n, t, "Transmission Weight", alpha(t))),
        (-1, lambda n, t: n("MixShader", alpha(t), clear(n), n("BsdfDiffuse", t))),
        (1, lambda n, t: principled(n, t, "Alpha", n("Invert", 1, alpha(t)))),
        (1, lambda n, t: principled(n, t, "Alpha", math(n, "LESS_THAN", alpha(t), 0.5))),
        (-1, lambda n, t: principled(n, t, "Alpha", n("ValToRGB", n("SeparateColor", t)))),
    ):
        source = stage.sheet(count=1000)
        image = bpy.data.images.new("Leaf", 64, 4, alpha=True)
        image.pixels.foreach_set(HALVES.ravel())
        source.active_material.node_tree.nodes["Image Texture"].image = image
        _wire(source.active_material, build)
        positions, colors = baked(source)
        assert abs((side * positions[:, 0]).min()) < 0.02, positions[:, 0].min()
        assert np.allclose(colors, (side < 0, 0, side > 0), atol=0.02)
        assert "Left out what an alpha texture cuts" in stage.bake_of(source).disc_warnings
        assert "transparency" not in stage.bake_of(source).warnings


def story_glass_and_an_outline_hide_nothing(_):
    for kind in ("glass", "culled", "backfacing"):
        bpy.ops.mesh.primitive_uv_sphere_add()
        source, shell = bpy.context.object, plain("Shell", (0, 0, 0))
        source.structsurfel.hardness = stage.image("Red", np.full((4, 4, 3), (255, 0, 0)))
        source.structsurfel.count = 2000
        source.data.materials.append(plain("Red", (1, 0, 0)))
        source.data.materials.append(shell)
        hull = source.modifiers.new("Hull", "SOLIDIFY")
        hull.thickness, hull.offset, hull.material_offset = 0.05, 1, 1
        hull.use_flip_normals = True
        if kind == "glass":
            shell.node_tree.nodes["Principled BSDF"].inputs["Transmission Weight"].default_value = 1
        shell.use_backface_culling = kind == "culled"
        if kind == "backfacing":
            tree = shell.node_tree
            mix, side = (
                tree.nodes.new("ShaderNodeMixShader"),
                tree.nodes.new("ShaderNodeNewGeometry"),
            )
            tree.links.new(side.outputs["Backfacing"], mix.inputs[0])
            tree.links.new(tree.nodes["Principled BSDF"].outputs[0], mix.inputs[1])
            tree.links.new(tree.nodes.new("ShaderNodeBsdfTransparent").outputs[0], mix.inputs[2])
            tree.links.new(mix.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
        assert np.allclose(baked(source)[1], (1, 0, 0)), kind


def story_an_emission_that_is_not_shared_adds_to_the_colour(_):
    for kind in ("value", "image", "procedural base"):
        source = stage.sheet(count=500)
        source.data.materials.append(plain("Dull", (1, 1, 1)))
        tree = source.active_material.node_tree
        inputs = tree.nodes["Principled BSDF"].inputs
        inputs["Emission Color"].default_value = (0, 1, 0, 1)
        inputs["Emission Strength"].default_value = 0.25
        if kind == "image":
            glow = tree.nodes.new("ShaderNodeTexImage")
            glow.image = stage.image("Green", np.full((4, 4, 3), (0, 255, 0)))
            tree.links.new(glow.outputs[0], inputs["Emission Color"])
        if kind == "procedural base":
            feed(source.active_material, "ShaderNodeInvert", "Color").inputs[1].default_value = (
                0,
                1,
                1,
                1,
            )
        positions, colors = baked(source)
        assert np.allclose(colors[positions[:, 0] < -0.1], (1, 0.25, 0), atol=0.01), kind


def _tiled(name, first, second):
    image = bpy.data.images.new(name, 8, 8, tiled=True)
    image.generated_color = (*first, 1)
    with bpy.context.temp_override(edit_image=image):
        bpy.ops.image.tile_add(number=1002, color=(*second, 1), width=16, height=16)
    return image


def story_textures_and_maps_may_be_udim_images(folder):
    for kind in ("generated", "painted", "saved"):
        source = stage.sheet(count=2000)
        for corner in source.data.uv_layers[0].uv:
            corner.vector.x *= 2
        image = _tiled("Tiles", (0, 1, 0) if kind == "painted" else (1, 0, 0), (0, 0, 1))
        if kind == "painted":
            image.pixels.foreach_set(np.tile(np.float32([1, 0, 0, 1]), 64))
        if kind == "saved":
            image.save(filepath=str(folder / "t.<UDIM>.png"))
            image = bpy.data.images.load(str(folder / "t.1001.png"))
            image.source = "TILED"
            image.reload()
        source.active_material.node_tree.nodes["Image Texture"].image = image
        source.structsurfel.hardness, before = image, set(bpy.data.images)
        positions, colors = baked(source)
        assert np.allclose(colors[positions[:, 0] < -0.1], (1, 0, 0)), kind
        assert np.allclose(colors[positions[:, 0] > 0.1], (0, 0, 1)), kind
        assert stage.model_of(source).blocks.names == ("#0000ff", "#ff0000"), kind
        assert set(bpy.data.images) == before


def imported_materials(path):
    """Blender's own importers make the nodes."""
    is_obj = path.suffix == ".obj"
    (bpy.ops.wm.obj_import if is_obj else bpy.ops.import_scene.gltf)(filepath=str(path))
    source = next(each for each in bpy.context.selected_objects if each.type == "MESH")
    if not source.data.uv_layers:
        source.data.uv_layers.new()
    source.structsurfel.hardness = stage.image("Red", np.full((4, 4, 3), (255, 0, 0)))
    source.structsurfel.count = 3000
    baked(source)
    np.save(path.with_name("colors.npy"), stage.model_of(source).surfels.colors)
