"""Where a bake's colours come from."""

import bpy
import numpy as np
import stage
from stage import shown


def plain(name, color):
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*color, 1)
    return material


def feed(material, kind, output, **settings):
    """Gives the base colour from a new node."""
    tree = material.node_tree
    node = tree.nodes.new(kind)
    for name, value in settings.items():
        setattr(node, name, value)
    tree.links.new(node.outputs[output], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return node


def baked(source, space=None):
    stage.select(stage.surface_of(source) or source)
    bpy.ops.structsurfel.bake()
    surfels = shown(source, space)
    return surfels["positions"], surfels["colors"]


def story_a_value_or_an_attribute_under_modifiers(_):
    source = stage.sheet()
    source.modifiers.new("Twice", "ARRAY").count = 2
    source.data.materials[0] = material = plain("Plain", (0.2, 0.4, 0.6))
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.structsurfel.bake()
    assert shown(source)["positions"][:, 0].max() > 2.9
    assert np.allclose(shown(source)["colors"], (0.2, 0.4, 0.6), atol=0.005)

    layer = source.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", (0.5, 0.1, 0, 1) * 4)
    feed(material, "ShaderNodeVertexColor", "Color", layer_name="Paint")
    assert np.allclose(baked(source)[1], (0.5, 0.1, 0), atol=0.005)


def story_unsaved_paint_and_a_slot_of_the_object(_):
    source = stage.sheet()
    image = bpy.data.images.new("Unsaved", 4, 4)
    image.pixels.foreach_set(np.tile(np.float32([0, 1, 0, 1]), 16))
    source.material_slots[0].link = "OBJECT"
    source.material_slots[0].material = plain("Own", (1, 1, 1))
    feed(source.active_material, "ShaderNodeTexImage", "Color", image=image)
    assert np.allclose(baked(source)[1], (0, 1, 0))
    assert image.is_dirty


def story_procedural_metal_beside_a_plain_material(_):
    source = stage.sheet()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.subdivide()
    bpy.ops.object.mode_set(mode="OBJECT")
    source.location, source.rotation_euler, source.scale = (4, 5, 6), (1, 2, 3), (-1, 2, 3)
    metal = plain("Metal", (1, 1, 1))
    metal.node_tree.nodes["Principled BSDF"].inputs["Metallic"].default_value = 1
    feed(metal, "ShaderNodeTexCoord", "Object")
    source.data.materials.append(metal)
    for face in source.data.polygons:
        face.material_index = face.center.y > 0
    before = [set(getattr(bpy.data, kind)) for kind in ("scenes", "images")]
    positions, colors = baked(source, space=source)
    x, y, _ = positions.T
    assert np.abs(colors - positions.clip(0))[y > 0.05].max() < 0.02
    assert np.allclose(colors[(y < -0.05) & (x < -0.2)], (1, 0, 0))
    assert before == [set(getattr(bpy.data, kind)) for kind in ("scenes", "images")]
    assert (len(bpy.data.materials), len(bpy.data.meshes)) == (4, 7)


def story_generated_coordinates_stick_to_a_bent_mesh(_):
    source = stage.sheet()
    feed(source.active_material, "ShaderNodeTexCoord", "Generated")
    source.shape_key_add(name="Basis")
    key = source.shape_key_add(name="Wide")
    key.value = 1
    for point in key.data:
        point.co.x *= 3
    positions, colors = baked(source)
    assert np.abs(colors[:, :2] - (positions[:, :2] / (6, 2) + 0.5)).max() < 0.02


def story_shaders_mixed_inside_a_group(_):
    source = stage.sheet()
    group = bpy.data.node_groups.new("Both", "ShaderNodeTree")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    mix = group.nodes.new("ShaderNodeMixShader")
    mix.inputs[0].default_value = 0.25
    for index, color in ((1, (0.8, 0, 0, 1)), (2, (0, 0, 0.8, 1))):
        shader = group.nodes.new("ShaderNodeBsdfDiffuse")
        shader.inputs["Color"].default_value = color
        group.links.new(shader.outputs[0], mix.inputs[index])
    group.links.new(mix.outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
    tree = source.active_material.node_tree
    node = tree.nodes.new("ShaderNodeGroup")
    node.node_tree = group
    tree.links.new(node.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    assert np.allclose(baked(source)[1], (0.6, 0, 0.2), atol=0.01)
    assert len(group.nodes) == 4


def story_a_texture_on_another_uv_map_than_the_paint(_):
    source = stage.sheet()
    turned = source.data.uv_layers.new(name="Turned")
    for corner in turned.uv:
        corner.vector = corner.vector.yx
    source.structsurfel.uv_map = "Turned"
    positions, colors = baked(source)
    assert np.allclose(colors[np.abs(positions[:, 0] + 0.5) < 0.4], (1, 0, 0), atol=0.01)
    assert np.allclose(colors[np.abs(positions[:, 0] - 0.5) < 0.4], (0, 0, 1), atol=0.01)
    assert all(abs(block.rest.y) > 0.4 for block in stage.bake_of(source).blocks)


def story_a_missing_texture_is_named(_):
    source = stage.sheet()
    gone = bpy.data.images.new("Gone", 1, 1)
    feed(source.active_material, "ShaderNodeTexImage", "Color", image=gone)
    gone.source, gone.filepath = "FILE", "//gone.png"
    assert np.allclose(baked(source)[1], 0.8, atol=0.01)
    assert '"Gone" is missing' in stage.bake_of(source).warnings


def story_surfels_glow_only_as_the_whole_source_does(_):
    for kind in ("texture", "base color", "plain", "one of two"):
        source = stage.sheet(count=200)
        tree = source.active_material.node_tree
        inputs, texture = tree.nodes["Principled BSDF"].inputs, tree.nodes["Image Texture"]
        inputs["Emission Strength"].default_value = 3
        if kind == "texture":
            texture = tree.nodes.new("ShaderNodeTexChecker")
        if kind in ("texture", "base color"):
            tree.links.new(texture.outputs["Color"], inputs["Emission Color"])
        elif kind == "one of two":
            source.data.materials.append(plain("Dull", (1, 1, 1)))
        baked(source)
        ours = stage.surface_of(source).active_material.node_tree.nodes["Principled BSDF"].inputs
        is_kept = kind in ("base color", "plain")
        assert ours["Emission Strength"].default_value == 3 * is_kept, kind
        assert ours["Emission Color"].is_linked == (kind == "base color")
        assert ("glow" in stage.bake_of(source).disc_warnings) != is_kept


def _wire(material, build):
    """`build(node, texture)` gives the new surface, where `node(kind, *inputs)` adds a node."""
    tree = material.node_tree

    def node(kind, *inputs):
        made = tree.nodes.new(f"ShaderNode{kind}")
        for socket, value in zip(made.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, socket)
            else:
                socket.default_value = value
        return made.outputs[0]

    surface = build(node, tree.nodes["Image Texture"].outputs[0])
    tree.links.new(surface, tree.nodes["Material Output"].inputs["Surface"])


def _rendered(folder):
    """(2, 3) the linear colours of a sheet's halves."""
    bpy.context.scene.render.filepath = str(folder / "a.exr")
    bpy.ops.render.render(write_still=True)
    pixels = np.reshape(bpy.data.images.load(str(folder / "a.exr")).pixels, (8, 8, 4))
    return np.array([pixels[:, :3, :3].mean(axis=(0, 1)), pixels[:, 5:, :3].mean(axis=(0, 1))])


def story_emission_shaders_render_as_on_the_mesh(folder):
    green = (0, 0.5, 0, 1)
    bpy.ops.object.light_add(type="SUN")
    bpy.ops.object.camera_add(location=(0, 0, 2))
    scene = bpy.context.scene
    scene.camera, scene.render.engine = bpy.context.object, "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = 8, False
    scene.render.resolution_x = scene.render.resolution_y = 8
    scene.render.image_settings.file_format = "OPEN_EXR"
    source = stage.sheet(count=1000)
    for number, build in enumerate(
        (
            lambda n, t: n("Emission", t, 2),
            lambda n, t: n("Emission", green),
            lambda n, t: t,
            lambda n, t: n("MixShader", n("LightPath"), n("BsdfTransparent"), n("Emission", t)),
            lambda n, t: n("MixShader", 0.25, n("Emission", green), t),
            lambda n, t: n("AddShader", n("BsdfPrincipled", t), n("Emission", green, 2)),
            lambda n, t: n("AddShader", n("Emission", t, 0.5), n("BsdfPrincipled", t)),
            lambda n, t: n("BsdfPrincipled", t),
        )
    ):
        _wire(source.active_material, build)
        wanted = _rendered(folder)
        baked(source)
        assert np.allclose(_rendered(folder), wanted, atol=0.05), number
        assert not stage.bake_of(source).warnings, number
        bpy.ops.structsurfel.clear()


def story_a_procedural_glow_adds_to_the_colours_and_procedural_alpha_is_named(_):
    def added(n, t):
        return n("AddShader", n("BsdfDiffuse", t), n("Emission", n("TexChecker")))

    def twice(n, t):
        both = n("MixShader", 0.5, n("BsdfDiffuse", t), n("BsdfDiffuse", t))
        return n("AddShader", both, n("TexChecker"))

    def cut_out(n, t):
        both = n("MixShader", 0.5, n("Emission", t), n("Emission", t))
        return n("MixShader", n("TexChecker"), n("BsdfTransparent"), both)

    for build, words in ((added, "glow"), (twice, "glow"), (cut_out, "transparency")):
        source = stage.sheet(count=500)
        _wire(source.active_material, build)
        positions, colors = baked(source)
        red, green, _ = colors[np.abs(positions[:, 0] + 0.5) < 0.4].T
        # The checker's greys are 0.2 and 0.8.
        wanted = (0.2, 0.8) if words == "glow" else (0, 0)
        assert np.allclose((red.min(), green.min(), green.max()), (1, *wanted), atol=0.01)
        assert f"The {words} of" in stage.bake_of(source).disc_warnings
        ours = stage.surface_of(source).active_material.node_tree.nodes["Principled BSDF"].inputs
        assert ours["Emission Strength"].default_value == (words != "glow")


def story_a_glow_is_found_inside_a_group_and_not_made_of_a_missing_image(_):
    source = stage.sheet(count=300)
    group = bpy.data.node_groups.new("Lamp", "ShaderNodeTree")
    group.interface.new_socket("Color", in_out="INPUT", socket_type="NodeSocketColor")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    given, lamp, out = map(
        group.nodes.new, ("NodeGroupInput", "ShaderNodeEmission", "NodeGroupOutput")
    )
    group.links.new(given.outputs[0], lamp.inputs[0])
    group.links.new(lamp.outputs[0], out.inputs[0])
    tree = source.active_material.node_tree
    node, texture = tree.nodes.new("ShaderNodeGroup"), tree.nodes["Image Texture"]
    node.node_tree = group
    tree.links.new(texture.outputs[0], node.inputs[0])
    tree.links.new(node.outputs[0], tree.nodes["Material Output"].inputs["Surface"])
    assert baked(source)[1][:, 1].max() == 0
    ours = stage.surface_of(source).active_material.node_tree.nodes["Principled BSDF"].inputs
    assert ours["Emission Strength"].default_value == 1 and ours["Emission Color"].is_linked
    ours["Emission Strength"].default_value = 7
    baked(source)
    assert ours["Emission Strength"].default_value == 7
    texture.image = bpy.data.images.new("Gone", 1, 1)
    texture.image.source, texture.image.filepath = "FILE", "//gone.png"
    baked(source)
    assert ours["Emission Strength"].default_value == 0 and ours["Base Color"].is_linked
    assert "The glow of" in stage.bake_of(source).disc_warnings


def story_what_is_left_out_is_named(_):
    source = stage.sheet(count=500)
    baked(source)
    assert not stage.bake_of(source).warnings
    source.data.materials.append(glass := plain("Glass", (1, 1, 1)))
    inputs = glass.node_tree.nodes["Principled BSDF"].inputs
    inputs["Alpha"].default_value, inputs["Emission Strength"].default_value = 0.5, 2
    source.instance_type = "VERTS"
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.parent = source
    baked(source)
    for words in ('transparency of "Glass"', 'glow of "Glass"', "Instances"):
        bake = stage.bake_of(source)
        assert words in bake.warnings + bake.disc_warnings, words

    bpy.ops.mesh.primitive_monkey_add()
    monkey = bpy.context.object
    monkey.data.shade_smooth()
    monkey.structsurfel.hardness, monkey.structsurfel.count = source.structsurfel.hardness, 500
    for is_coarse in (True, False):
        baked(monkey)
        assert ("too coarse" in stage.bake_of(monkey).disc_warnings) == is_coarse
        monkey.modifiers.new("Smooth", "SUBSURF")
