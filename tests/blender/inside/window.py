"""Drives Blender's real window from a generator, which yields whenever Blender should catch up."""

import os
import time
import traceback

import bpy
import gpu
import numpy as np


def drive(steps):
    """Runs the generator from a timer, and quits: with status 1 if it raises."""

    def advance():
        try:
            next(steps)
        except StopIteration:
            bpy.ops.wm.quit_blender()
            return None
        except Exception:
            traceback.print_exc()
            os._exit(1)
        return 0.05

    bpy.context.preferences.view.show_splash = False
    bpy.context.preferences.use_preferences_save = False
    bpy.app.timers.register(advance, first_interval=0.5, persistent=True)


def view():
    """The window, the 3D view's area and its main region, as `temp_override` takes them."""
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "WINDOW")
    return {"window": window, "area": area, "region": region}


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        yield


def press(key, unicode=None, **where):
    view()["window"].event_simulate(
        key, "PRESS", **where, **({"unicode": unicode} if unicode else {})
    )
    yield
    view()["window"].event_simulate(key, "RELEASE", **where)
    yield


def pixels():
    """What the add-on and the overlays drew in the 3D view: RGBA, with the top row first."""
    found = []

    def grab():
        _, _, width, height = gpu.state.viewport_get()
        read = gpu.state.active_framebuffer_get().read_color(0, 0, width, height, 4, 0, "UBYTE")
        read.dimensions = width * height * 4
        found.append(np.array(read, np.uint8).reshape(height, width, 4)[::-1])

    handle = bpy.types.SpaceView3D.draw_handler_add(grab, (), "WINDOW", "POST_VIEW")
    view()["area"].tag_redraw()
    yield from until(lambda: found)
    bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")
    return found[-1].astype(int)


def open_panel():
    area = view()["area"]
    area.spaces.active.show_region_ui = True
    yield from pixels()
    sidebar = next(region for region in area.regions if region.type == "UI")
    sidebar.active_panel_category = "Structsurfel"
    yield from pixels()
