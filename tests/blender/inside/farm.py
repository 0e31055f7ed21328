"""A render farm's Blender, which has no add-on."""

import importlib.util

import bpy


def render(folder):
    assert importlib.util.find_spec("structsurfel") is None
    bpy.ops.wm.open_mainfile(filepath=str(folder / "farm.blend"))
    bpy.context.scene.render.filepath = str(folder / "farm-#")
    bpy.ops.render.render(animation=True)
