"""Pictures, from above, of a sheet whose gap is pulled wide at frame 2."""

import os
import sys
import traceback

import bpy
import gpu
import numpy as np
import stage
from mathutils import Quaternion


def _pulled_sheet():
    stage.empty_scene()
    source = stage.sheet(count=1500)
    bpy.ops.structsurfel.bake()
    for control, side in zip(stage.controls(source), (-1, 1), strict=True):
        stage.key(control, 1, location=(0, 0, 0))
        stage.key(control, 2, location=(0.8 * side, 0, 0))


def render(folder):
    """Writes ENGINE-1.png and ENGINE-2.png, which show x from -2 to 2 and y from -0.5 to 0.5."""
    _pulled_sheet()
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, 0, 5))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 4
    bpy.ops.object.light_add(type="SUN")
    bpy.context.object.data.energy = np.pi
    scene.frame_start, scene.frame_end = 1, 2
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = 160, 40
    scene.render.film_transparent = True
    scene.cycles.samples, scene.cycles.use_denoising = 8, False
    scene.eevee.taa_render_samples = 2
    eevee = "BLENDER_EEVEE" if bpy.app.version >= (5,) else "BLENDER_EEVEE_NEXT"
    for name, engine in (("cycles", "CYCLES"), ("eevee", eevee)):
        scene.render.engine, scene.render.filepath = engine, str(folder / f"{name}-#")
        bpy.ops.render.render(animation=True)


def viewport(folder):
    """Saves the pixels of the Solid viewport as viewport.npy, with the panel open, and quits."""

    def grab():
        _, _, width, height = gpu.state.viewport_get()
        pixels = gpu.state.active_framebuffer_get().read_color(0, 0, width, height, 4, 0, "UBYTE")
        pixels.dimensions = width * height * 4
        np.save(folder / "viewport.npy", np.array(pixels, np.uint8).reshape(height, width, 4))

    def steps():
        _pulled_sheet()
        bpy.context.scene.frame_set(2)
        screen = bpy.context.window_manager.windows[0].screen
        area = next(area for area in screen.areas if area.type == "VIEW_3D")
        space = area.spaces.active
        space.show_region_ui = True
        space.region_3d.view_rotation, space.region_3d.view_distance = Quaternion(), 4
        bpy.types.SpaceView3D.draw_handler_add(grab, (), "WINDOW", "POST_VIEW")
        while not (folder / "viewport.npy").exists():
            yield
        sidebar = next(region for region in area.regions if region.type == "UI")
        sidebar.active_panel_category = "Structsurfel"
        area.tag_redraw()
        for _ in range(3):
            yield
        assert not any(sys.modules[f"{stage.ADDON}.playback"].problems.values())
        space.overlay.show_overlays = False
        (folder / "viewport.npy").unlink()
        while not (folder / "viewport.npy").exists():
            yield

    running = steps()

    def advance():
        try:
            next(running)
        except StopIteration:
            bpy.ops.wm.quit_blender()
            return None
        except Exception:
            traceback.print_exc()
            os._exit(1)
        return 0.2

    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.use_preferences_save = False
    bpy.app.timers.register(advance, first_interval=0.5)
