"""A bake that renders as its source's triangles, beside Blender's own picture of the source."""

import bpy
import gaussian_stage
import movers
import numpy as np
import pictures
import stage
from mathutils import Matrix, Vector

import structsurfel as ss

ops = bpy.ops.structsurfel


def _shader(source):
    material = bpy.data.materials.new("Own")
    if material.node_tree is None:
        material.use_nodes = True
    source.data.materials.append(material)
    return material.node_tree, material.node_tree.nodes["Principled BSDF"].inputs


def _painted(source):
    """Two blocks along z, by a UV map of their own."""
    heights = np.array([source.data.vertices[loop.vertex_index].co.z for loop in source.data.loops])
    u = 0.01 + 0.98 * (heights - heights.min()) / np.ptp(heights)
    layer = source.data.uv_layers.new(name="Paint")
    layer.uv.foreach_set("vector", np.column_stack([u, u]).astype(np.float32).ravel())
    stripes = np.repeat([(255, 0, 0), (255,) * 3, (0, 0, 255)], (6, 4, 6), axis=0)
    source.structsurfel.hardness = stage.image("Stripes", np.tile(stripes, (16, 1, 1)))
    source.structsurfel.uv_map, source.structsurfel.count = "Paint", 10_000
    return source


def _studio(width, size=96, samples=16):
    scene = pictures._studio((1, -5, 1.5), (0.9, 0.3, 0.7), (size, size))
    scene.camera.rotation_euler = scene.camera.location.to_track_quat("Z", "Y").to_euler()
    scene.camera.data.lens = 36 * scene.camera.location.length / width
    scene.cycles.samples, scene.cycles.use_adaptive_sampling = samples, False
    scene.render.film_transparent, scene.world = False, bpy.data.worlds.new("Sky")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    tree = scene.world.node_tree
    sky = tree.nodes.new("ShaderNodeTexChecker").outputs[0]
    tree.links.new(sky, tree.nodes["Background"].inputs["Color"])
    tree.nodes["Background"].inputs["Strength"].default_value = 0.4
    return scene


def _picture(folder):
    pictures._still(folder / "picture.png", 1)
    image = bpy.data.images.load(str(folder / "picture.png"))
    pixels = np.array(image.pixels[:]).reshape(image.size[1], image.size[0], 4)
    bpy.data.images.remove(image)
    return pixels


def _suzanne():
    """Flat, turned and stretched, with textures on Generated and Object coordinates."""
    bpy.ops.mesh.primitive_monkey_add(rotation=(0, 0.2, 0.3))
    source = bpy.context.object
    source.scale = 1.2, 0.9, 1
    tree, inputs = _shader(source)
    noise, cells, bump, place, info = (
        tree.nodes.new(f"ShaderNode{kind}")
        for kind in ("TexNoise", "TexVoronoi", "Bump", "TexCoord", "ObjectInfo")
    )
    bump.inputs["Distance"].default_value = 0.05
    tree.links.new(noise.outputs["Color"], inputs["Base Color"])
    tree.links.new(place.outputs["Object"], cells.inputs["Vector"])
    tree.links.new(cells.outputs[0], bump.inputs["Height"])
    tree.links.new(bump.outputs[0], inputs["Normal"])
    tree.links.new(info.outputs["Random"], inputs["Roughness"])
    return source


def _ball(**values):
    bpy.ops.mesh.primitive_uv_sphere_add()
    source = bpy.context.object
    source.data.shade_smooth()
    inputs = _shader(source)[1]
    for name, value in values.items():
        inputs[name].default_value = value
    return source


def _mirrored_cube():
    bpy.ops.mesh.primitive_cube_add(size=1.3, rotation=(0, 0, 0.6))
    source = bpy.context.object
    source.scale.x = -1
    _shader(source)[1]["Alpha"].default_value = 0.4
    glow = _shader(source)[1]
    glow["Emission Color"].default_value, glow["Emission Strength"].default_value = (0, 1, 0, 1), 1
    source.data.polygons[5].material_index = 1
    return source


def _assert_alike(folder, source, engine, most):
    scene = _studio(2.2)
    scene.render.engine = engine
    wanted = _picture(folder)
    movers.bake(_painted(source))
    assert source.hide_render and not stage.bake_of(source).warnings
    assert wanted[..., :3].std() > 0.05
    assert (error := np.abs(_picture(folder) - wanted)[..., :3].mean()) < most, error


def story_a_bake_renders_as_its_source_in_cycles(folder):
    glass = {"Transmission Weight": 1, "Roughness": 0.05}
    wax = {"Subsurface Weight": 1, "Subsurface Scale": 0.5}
    for make in (_suzanne, _mirrored_cube, lambda: _ball(**glass), lambda: _ball(**wax)):
        bpy.ops.wm.read_homefile(use_empty=True)
        _assert_alike(folder, make(), "CYCLES", 0.01)


def story_a_bake_has_the_modifiers_of_a_render(folder):
    source = _suzanne()
    smoothing = source.modifiers.new("Smooth", "SUBSURF")
    source.modifiers.new("Lean", "SIMPLE_DEFORM").show_viewport = False
    source.modifiers.new("Proxy", "WIREFRAME").show_render = False
    smoothing.levels, smoothing.render_levels = 0, 2
    _assert_alike(folder, source, "CYCLES", 0.01)
    assert smoothing.levels == 0
    assert [each.show_viewport for each in source.modifiers] == [True, False, True]


def story_box_projections_stick(folder):
    for blend in (0, 0.3, 1):
        bpy.ops.wm.read_homefile(use_empty=True)
        source = _ball()
        source.scale, source.rotation_euler = (-1, 0.8, 0.9), (0.2, 0, 0.9)
        tree, scene = source.active_material.node_tree, _studio(2.2, samples=4)
        box, place = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexImage", "TexCoord"))
        box.image = stage.image("Noise", np.random.default_rng(0).integers(256, size=(6, 6, 3)))
        box.projection, box.projection_blend, scene.render.film_transparent = "BOX", blend, True
        tree.links.new(place.outputs["Object"], box.inputs[0])
        tree.links.new(box.outputs[0], tree.nodes["Material Output"].inputs[0])
        wanted = _picture(folder)
        surface = movers.bake(_painted(source))
        bpy.context.view_layer.update()
        for thing in (*stage.controls(surface), scene.camera):
            thing.matrix_world = Matrix.Rotation(1, 4, (1, 2, 3)) @ thing.matrix_world
        assert wanted[30:60, 30:60, 0].std() > 0.05
        assert (error := np.abs(_picture(folder) - wanted).mean()) < 0.003, (blend, error)


def story_discs_get_the_soft_surfels_that_a_mesh_left_out(folder):
    source = _painted(_ball())
    source.structsurfel.count = 400_000
    surface = movers.bake(source)
    bake = surface.structsurfel_bake
    soft = 400_000 - sum(block.size for block in bake.blocks)
    assert 9000 < (stage.shown(surface)["block"] < 0).sum() < 0.6 * soft
    bake.look = "DISCS"
    assert abs((stage.shown(surface)["block"] < 0).sum() / soft - 1) < 0.05


def story_a_driver_that_fails_in_a_render_leaves_the_model_whole(folder):
    source = _painted(_ball())
    smoothing = source.modifiers.new("Smooth", "SUBSURF")
    smoothing.levels = smoothing.render_levels = 0
    surface, _ = movers.bake(source), _studio(2.2, 48, 4)
    surface.structsurfel_motion.driver = "MESH"
    wanted = _picture(folder)
    movers.bake(source)
    smoothing.render_levels = 1
    assert np.abs(_picture(folder) - wanted).mean() < 0.003


def story_a_bake_is_elastic_unless_that_is_turned_off(folder):
    source, places = _painted(_ball()), []
    for source.structsurfel.use_elastic in (True, False):
        surface = movers.bake(source)
        top = max(surface.structsurfel_bake.blocks, key=lambda block: block.rest.z).control
        top.rotation_euler.x = 0.8
        surfels = stage.shown(movers.reopen(folder))
        source = next(each for each in bpy.data.objects if each.structsurfel.hardness)
        places.append(surfels["positions"][surfels["block"] < 0][:1000])
    assert np.abs(places[0] - places[1]).max() > 0.01


def story_each_loose_part_has_one_random_number(folder):
    for x in (-0.6, 0.6):
        bpy.ops.mesh.primitive_cube_add(size=0.8, location=(x, 0, 0))
    stage.select(*bpy.data.objects)
    bpy.ops.object.join()
    source = bpy.context.object
    tree, scene = _shader(source)[0], _studio(2.4, samples=1)
    random = tree.nodes.new("ShaderNodeNewGeometry").outputs["Random Per Island"]
    tree.links.new(random, tree.nodes["Material Output"].inputs[0])
    scene.render.film_transparent, scene.render.dither_intensity = True, 0
    movers.bake(_painted(source))
    picture = _picture(folder)
    assert len(np.unique(picture[picture[..., 3] == 1, 0])) == 2


def story_a_bake_renders_as_its_source_in_eevee(folder):
    _assert_alike(folder, _suzanne(), pictures.EEVEE, 0.03)


def story_textures_stick_and_follow_later_edits(folder):
    source = _painted(_ball(Roughness=1))
    tree, scene = source.active_material.node_tree, _studio(2.2, samples=4)
    surface, materials = movers.bake(source), len(bpy.data.materials)
    inner = bpy.data.node_groups.new("Inner", "ShaderNodeTree")
    inner.interface.new_socket("Color", in_out="OUTPUT", socket_type="NodeSocketColor")
    checker = inner.nodes.new("ShaderNodeTexChecker")
    inner.links.new(checker.outputs[0], inner.nodes.new("NodeGroupOutput").inputs[0])
    group = tree.nodes.new("ShaderNodeGroup")
    group.node_tree = inner
    tree.links.new(group.outputs[0], tree.nodes["Material Output"].inputs[0])
    first = _picture(folder)
    assert first[30:60, 30:60, 1].std() > 0.15

    # The blocks go up, and the camera with them.
    for thing in (*stage.controls(surface), scene.camera):
        thing.location.z += 0.37
    assert np.abs(_picture(folder) - first).mean() < 0.003
    checker.inputs["Color1"].default_value = checker.inputs["Color2"].default_value = 1, 0, 0, 1
    assert np.abs(_picture(folder)[30:60, 30:60, :3] - (1, 0, 0)).max() < 0.02
    assert len(bpy.data.materials) == materials + 1 and len(inner.nodes) == 2

    surface = movers.reopen(folder)
    source, other = surface.structsurfel_bake.source, bpy.data.materials.new("Other")
    source.data.materials[0] = other
    assert _picture(folder)[30:60, 30:60, 1].mean() > 0.3
    stage.select(surface)
    ops.clear()
    assert not [
        each for each in (*bpy.data.materials, *bpy.data.node_groups) if "rest" in each.name
    ]


def story_a_pulled_mirror_shows_no_seam_at_its_rims(folder):
    source = _painted(_ball(Metallic=1, Roughness=0.3))
    tree = source.active_material.node_tree
    normal = tree.nodes.new("ShaderNodeNewGeometry").outputs["Normal"]
    shifted = tree.nodes.new("ShaderNodeVectorMath")
    shifted.operation = "MULTIPLY_ADD"
    shifted.inputs[1].default_value, shifted.inputs[2].default_value = (0.3,) * 3, (0.5,) * 3
    tree.links.new(normal, shifted.inputs[0])
    tree.links.new(shifted.outputs[0], tree.nodes["Material Output"].inputs[0])
    surface = movers.bake(source)
    for block in surface.structsurfel_bake.blocks:
        block.control.location.z = np.copysign(0.75, block.rest.z)
    _studio(3.6, 200, 4).render.dither_intensity = 0
    strip = _picture(folder)[20:180, 75:125, :3]
    assert np.ptp(strip[..., 2]) > 0.15 and np.abs(np.diff(strip, axis=0)).max() < 0.02


def story_a_cloud_is_smooth_and_keeps_its_wires(folder):
    ways = np.random.default_rng(0).normal(size=(6000, 3))
    ball = 0.6 * ways / np.linalg.norm(ways, axis=1, keepdims=True)
    wire = np.linspace((0.8, 0, -1), (0.8, 0, 1), 80)
    normals = np.vstack([ball, np.tile((0, -1, 0), (80, 1))])
    ss.export(ss.Points(np.vstack([ball, wire]), normals=normals, up="+z"), folder / "cloud.ply")
    ops.import_capture(filepath=str(folder / "cloud.ply"), up_axis="Z")
    bake, scene = movers.bake(bpy.context.object).structsurfel_bake, _studio(2.2, 200, 24)
    scene.render.film_transparent, scene.world, scene.render.dither_intensity = True, None, 0
    for bake.look in ("DISCS", "MESH"):
        pixels = _picture(folder)
        # The scales of flat discs give 0.0045.
        assert np.abs(np.diff(pixels[85:125, 90:130, 0], 2)).mean() < 0.003
        assert (pixels[30:170, 160:, 3].max(axis=1) > 0.2).mean() > 0.9


def story_a_lit_ground_is_bright_from_a_low_view_whichever_way_its_normals_point(folder):
    places = np.mgrid[-2:2:40j, -2:2:40j, 0:0:1j].reshape(3, -1).T
    places[:, 2] = np.random.default_rng(0).normal(0, 0.002, 1600)
    splats = ss.Splats(
        places,
        scales=np.tile((0.07, 0.07, 0.005), (1600, 1)),
        rotations=np.tile((1, 0, 0, 0), (1600, 1)),
        opacity=np.full(1600, 0.9),
        colors=np.full((1600, 3), 0.7),
    )
    surface = gaussian_stage.surface_for(ss.bake(splats, np.zeros(1600, int)))
    surface["structsurfel_relight"] = 1.0
    _studio(2, 32, 8)
    shades = []
    for surface.rotation_euler.x in (0, np.pi):
        shades.append(_picture(folder)[12:20, 8:24, 0].mean())
    assert min(shades) > 0.5 and np.ptp(shades) < 0.05, shades


def lit_gaussians(folder):
    """A ball of Gaussians, half of them soft, beside a ball of triangles. A bar shades each."""
    random, count = np.random.default_rng(0), 5000
    ways = random.normal(size=(count, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    splats = ss.Splats(
        0.5 * ways - (0.6, 0, 0),
        scales=np.tile((0.025, 0.02, 0.012), (count, 1)),
        rotations=random.normal(size=(count, 4)),
        opacity=np.full(count, 0.9),
        colors=np.full((count, 3), 0.735),
    )
    model = ss.bake(splats, np.where(np.abs(ways[:, 0]) < 0.3, -1, ways[:, 0] > 0))
    surface = gaussian_stage.surface_for(model)
    surface.structsurfel_motion.driver = "CONTROLS"
    ball = _ball(**{"Base Color": (0.5, 0.5, 0.5, 1), "Specular IOR Level": 0})
    ball.location.x, ball.scale = 0.6, (0.5,) * 3
    scene = _studio(2.4, 120)
    scene.camera.location, scene.camera.rotation_euler = (0, -50, 0), (np.pi / 2, 0, 0)
    scene.camera.data.lens, scene.render.film_transparent = 750, True
    sun = Vector((0, -1, 1))
    bpy.data.objects["Sun"].rotation_euler = sun.to_track_quat("Z", "Y").to_euler()
    bpy.ops.mesh.primitive_cube_add(location=(0, -2, 2), rotation=(np.pi / 4, 0, 0))
    bpy.context.object.scale = 2, 0.1, 0.01
    captured = _picture(folder)
    surface["structsurfel_relight"] = 1.0
    surface.update_tag()
    lit = _picture(folder)
    scene.cycles.seed = 1
    again = _picture(folder)
    stage.select(surface)
    for frame in (1, 0):
        surface["structsurfel_relight"] = float(frame)
        surface.keyframe_insert('["structsurfel_relight"]', frame=frame)
    scene.frame_set(0)
    ops.freeze(frame_start=0, frame_end=1)
    np.savez(folder / "lit.npz", captured=captured, lit=lit, again=again, frozen=_picture(folder))


def story_lit_gaussians_blend_as_they_were_captured(folder):
    """A sheet of wide, faint, black and white ones is grey. Under even light it stays so."""
    random, count = np.random.default_rng(1), 1200
    places = random.uniform(-1, 1, (count, 3)) * (1, 0.01, 1)
    splats = ss.Splats(
        places,
        scales=np.tile((0.1, 0.002, 0.1), (count, 1)),
        rotations=np.tile((1, 0, 0, 0), (count, 1)),
        opacity=np.full(count, 0.3),
        colors=random.choice((0.2, 0.9), (count, 1)).repeat(3, axis=1),
    )
    surface = gaussian_stage.surface_for(ss.bake(splats, np.where(places[:, 0] < 0, -1, 0)))
    surface.structsurfel_motion.driver = "CONTROLS"
    scene = _studio(1.2, 32)
    scene.camera.location, scene.camera.rotation_euler = (0, -50, 0), (np.pi / 2, 0, 0)
    scene.camera.data.lens, bpy.data.objects["Sun"].hide_render = 1500, True
    scene.world = bpy.data.worlds.new("Even")
    scene.world.use_nodes, scene.cycles.samples = True, 64
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (1, 1, 1, 1)
    captured = _picture(folder)
    surface["structsurfel_relight"] = 1.0
    surface.update_tag()
    error = np.abs(_picture(folder) - captured)[..., :3].mean()
    assert captured[..., 0].std() < 0.15 and error < 0.05, error


def story_discs_have_the_sources_uvs_and_smooth_normals(folder):
    source = _painted(_ball())
    source.scale, source.rotation_euler.z, source.structsurfel.count = (1, 0.8, 0.9), 2, 2000
    surface, scene = movers.bake(source), _studio(3, 128, 4)
    scene.render.film_transparent, scene.render.dither_intensity = True, 0
    top = max(surface.structsurfel_bake.blocks, key=lambda block: block.rest.z).control
    top.location.z += 0.4
    top.rotation_euler.z = 0.8

    def show(material, normal):
        """The UVs as a fine pattern in red, and the normal in green and blue."""
        tree = material.node_tree
        uv, wave, scaled, parts, color = (
            tree.nodes.new(f"ShaderNode{kind}")
            for kind in ("UVMap", "TexNoise", "VectorMath", "SeparateXYZ", "CombineXYZ")
        )
        uv.uv_map, wave.inputs["Scale"].default_value = "UVMap", 40
        wave.inputs["Detail"].default_value, scaled.operation = 0, "MULTIPLY_ADD"
        scaled.inputs[1].default_value, scaled.inputs[2].default_value = (0.4,) * 3, (0.5,) * 3
        output = next(node for node in tree.nodes if node.type == "OUTPUT_MATERIAL")
        for start, end in (
            (uv.outputs[0], wave.inputs["Vector"]),
            (wave.outputs[0], color.inputs[0]),
            (normal(tree).outputs["Normal"], scaled.inputs[0]),
            (scaled.outputs[0], parts.inputs[0]),
            (parts.outputs[0], color.inputs[1]),
            (parts.outputs[2], color.inputs[2]),
            (color.outputs[0], output.inputs[0]),
        ):
            tree.links.new(start, end)

    show(source.active_material, lambda tree: tree.nodes.new("ShaderNodeNewGeometry"))
    show(surface.active_material, lambda tree: tree.nodes["Group"])
    wanted, groups = _picture(folder), []
    inside = np.hypot(*np.indices((128, 128)) - 64) < 30
    assert wanted[inside, 0].std() > 0.05
    surface.structsurfel_bake.look = "DISCS"
    stage.select(surface)
    for step in (lambda: None, lambda: ops.freeze(frame_start=1, frame_end=1), ops.unfreeze):
        step()
        errors = np.abs(_picture(folder) - wanted)[inside].mean(axis=0)
        # With one normal for each disc and no UVs, these are 0.06 and 0.0055.
        assert errors[0] < 0.02 and errors[1] < 0.003, errors
        groups.append((len(bpy.data.node_groups), len(bpy.data.objects)))
    assert groups[0] == groups[2]


def story_real_geometry_and_modifiers_get_the_whole_model(folder):
    source = _painted(_ball())
    source.rotation_euler.z, source.structsurfel.count = 1, 3000
    surface, scene = movers.bake(source), _studio(3.5, 64, 8)
    bake = surface.structsurfel_bake
    top = max(bake.blocks, key=lambda block: block.rest.z).control
    top.location.z += 0.5
    top.rotation_euler.x = 0.5
    scene.render.film_transparent = True
    for bake.look in ("DISCS", "MESH"):
        wanted = _picture(folder)
        modifier = surface.modifiers.new("Taper", "SIMPLE_DEFORM")
        modifier.angle = 0
        bpy.context.view_layer.update()
        # Before 4.5, Blender drops a mesh's own normals as it realizes it.
        is_exact = bake.look == "DISCS" or bpy.app.version >= (4, 5)
        assert np.abs(_picture(folder) - wanted).mean() < (0.0001 if is_exact else 0.004)
        surface.modifiers.remove(modifier)
    bake.use_discs = True
    stage.select(surface)
    bpy.ops.object.convert(target="MESH", keep_original=True)
    made = bpy.context.object
    heights = [(made.matrix_world @ vertex.co).z for vertex in made.data.vertices]
    assert abs(min(heights) + 1) < 0.01 and max(heights) > 1.35


def story_a_bake_has_its_sources_object_settings_and_later_keys(folder):
    source = _painted(_ball())
    source.color, source["tint"], source.visible_shadow = (1, 0, 0, 1), (0.0, 1.0, 0.0), False
    tree = source.active_material.node_tree
    info, tint, checker = (
        tree.nodes.new(f"ShaderNode{kind}") for kind in ("ObjectInfo", "Attribute", "TexChecker")
    )
    tint.attribute_type, tint.attribute_name = "OBJECT", "tint"
    tree.links.new(info.outputs["Color"], checker.inputs["Color1"])
    tree.links.new(tint.outputs["Color"], checker.inputs["Color2"])
    tree.links.new(checker.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    _studio(2.2, 48, 4)
    wanted, surface = _picture(folder), movers.bake(source)
    assert np.abs(_picture(folder) - wanted).mean() < 0.003 and not surface.visible_shadow

    source.data.materials.append(None)
    finer = source.modifiers.new("Finer", "SUBSURF")
    finer.levels, finer.render_levels = 0, 10
    bpy.context.view_layer.objects.active = source
    ops.bake()
    assert '"Finer" keeps its viewport level' in surface.structsurfel_bake.warnings
    for frame, checker.inputs["Scale"].default_value in ((1, 0), (2, 5)):
        checker.inputs["Scale"].keyframe_insert("default_value", frame=frame)
    assert np.abs(_picture(folder) - wanted).mean() > 0.02
