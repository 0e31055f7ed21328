"""Renders, most of them from above, of a sheet whose gap is pulled wide."""

import bpy
import numpy as np
import stage
from mathutils import Vector

EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5,) else "BLENDER_EEVEE_NEXT"


def look_in(folder):
    """The one that the test asks for."""
    return (folder / "look").read_text()


def pulled_sheet(look="MESH"):
    """Reaches x = ±1 at frame 1, and ±1.8 at frame 3. Its left end is hard, and its right soft."""
    source = stage.sheet(count=1500)
    stripes = np.repeat([(255, 0, 0), (255,) * 3, (0, 0, 255), (255,) * 3], (6, 4, 3, 3), axis=0)
    source.structsurfel.hardness = stage.image("Stripes", np.tile(stripes, (16, 1, 1)))
    bpy.ops.structsurfel.bake()
    stage.bake_of(source).look = look
    for control, side in zip(stage.controls(source), (-1, 1), strict=True):
        for frame in range(-1, 6):
            stage.key(control, frame, location=(0.4 * side * max(frame - 1, -0.5), 0, 0))
    return stage.surface_of(source)


def _studio(camera_at, sun_turn, size):
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=camera_at, rotation=(0, 0, 0))
    scene.camera = bpy.context.object
    bpy.ops.object.light_add(type="SUN", rotation=sun_turn)
    bpy.context.object.data.energy = np.pi
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.film_transparent = True
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = 32, False
    scene.eevee.taa_render_samples = 2
    return scene


def from_above():
    """Shows x from -2.5 to 2.5 and y from -0.25 to 0.25, with the sun 45 degrees towards +y."""
    scene = _studio((0, 0, 5), (-np.pi / 4, 0, 0), (200, 20))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 5
    return scene


def _still(path, frame):
    scene = bpy.context.scene
    scene.frame_set(frame)
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def _frames(path):
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end, scene.frame_step = 1, 3, 2
    scene.render.filepath = f"{path}-#"
    bpy.ops.render.render(animation=True)


def _add_floor():
    """A floor in place of the sheet in the picture, which then shows only its shadow."""
    bpy.ops.mesh.primitive_plane_add(size=20, location=(0, -2, -2))
    bpy.context.scene.camera.location.y = -2


def _engine_features(folder, engine):
    surface, scene = pulled_sheet(look_in(folder)), from_above()
    for control in stage.controls(surface):
        control.hide_render = True
    scene.render.engine, scene.render.use_motion_blur = engine, False
    _frames(folder / "frame")
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    _still(folder / "blur", 3)
    scene.render.use_motion_blur = False
    # The shadow is judged by its red, of which a green sheet throws none back at the floor.
    _paint_green(surface)
    _add_floor()
    _still(folder / "shadow", 3)


def in_cycles(folder):
    _engine_features(folder, "CYCLES")


def in_eevee(folder):
    _engine_features(folder, EEVEE)


def _paint_green(surface):
    bake = surface.structsurfel_bake
    tree = (surface if bake.look == "DISCS" else bake.source).active_material.node_tree
    color = tree.nodes["Principled BSDF"].inputs["Base Color"]
    tree.links.remove(color.links[0])
    color.default_value = (0, 1, 0, 1)


def edited(folder):
    surface = pulled_sheet(look_in(folder))
    bpy.context.view_layer.update()
    _paint_green(surface)
    from_above()
    _still(folder / "edited", 3)


def both_sides(folder):
    """A sheet with stripes three surfels wide."""
    source = stage.sheet(count=4000)
    from_above()
    stripes = np.tile(np.repeat([(255, 255, 255), (0, 0, 0)], 16, axis=0), (8, 10, 1))
    stage.textured(source, stage.image("Stripes", stripes))
    stage.select(source)
    bpy.ops.structsurfel.bake()
    stage.bake_of(source).look = "DISCS"
    _still(folder / "front", 1)
    stage.surface_of(source).rotation_euler.x = np.pi
    _still(folder / "back", 1)


def freeze(folder):
    """Renders with motion blur, and saves the same scene frozen as farm.blend."""
    surface, scene = pulled_sheet(look_in(folder)), from_above()
    stage.key(surface, 1, location=(0, 0, 0))
    stage.key(surface, 3, location=(0.2, 0, 0))
    scene.render.use_motion_blur, scene.render.motion_blur_position = True, "START"
    _frames(folder / "live")
    stage.select(surface)
    assert bpy.ops.structsurfel.freeze() == {"FINISHED"}
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "farm.blend"))


def spot(folder):
    source = stage.imported(folder / "spot_triangulated.obj", folder / "hardness.png")
    source.data.shade_smooth()
    stage.textured(source, bpy.data.images.load(str(folder / "spot_texture.png")))
    source.structsurfel.count = 200_000
    scene = _studio((1.7, 1.9, 0.8), (0.2, 0.9, -0.4), (240, 240))
    towards = Vector((0, 0, 0.1)) - scene.camera.location
    scene.camera.rotation_euler = towards.to_track_quat("-Z", "Y").to_euler()
    scene.world = bpy.data.worlds.new("Sky")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.15, 0.15, 0.15, 1)
    _still(folder / "mesh", 1)
    stage.select(source)
    bpy.ops.structsurfel.bake()
    stage.bake_of(source).look = "DISCS"
    _still(folder / "surfels", 1)
