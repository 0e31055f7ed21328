# SPDX-License-Identifier: GPL-3.0-or-later
"""A flag on a pole, in a breeze with a lull."""

import math

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from structsurfel._host import cloth_demo

from ..motion.operators import add_wind
from ..surfaces import baked
from . import studio

_MIDDLE, _POLE_RADIUS = 2.5, 0.022
_FRAMES, _PREROLL = 240, 40
_WIND_KEYS = {1: 5.5, 90: 6.5, 125: 2.2, 150: 2.2, 185: 7.0, 240: 5.5}


def build(context: Context) -> Object:
    scene = context.scene
    source = _cloth(context)
    baked.select_only(context, source)
    bpy.ops.structsurfel.cloth_grid(columns=9, rows=6, gap=0.9)
    surface = studio.bake(context, source, 60_000)
    surface.structsurfel_motion.springs.preroll = _PREROLL
    surface.parent = _pole(context)

    wind = add_wind(context, (-1.2, 0, _MIDDLE), (1, 0.08, 0))
    wind.empty_display_size = 0.15
    for frame, strength in _WIND_KEYS.items():
        wind.field.strength = strength
        wind.field.keyframe_insert("strength", frame=frame)
    studio.add_camera(scene, _FRAMES, (1.7, -4.4, 1.5), (0.75, 0, _MIDDLE - 0.1), 52)
    studio.sun(scene, "Demo Sun", (-5, -4, 5), 3.0, (1, 0.95, 0.86), 0.15)
    studio.sky(scene, (0.62, 0.76, 0.9), (0.1, 0.28, 0.66), (0, 0.45))
    scene.frame_set(1)
    return surface


def _cloth(context: Context) -> Object:
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    mesh = bpy.data.meshes.new("Flag")
    points = [((u - 0.5) * cloth_demo.WIDTH, 0, (v - 0.5) * cloth_demo.HEIGHT) for u, v in corners]
    mesh.from_pydata(points, [], [(0, 1, 2, 3)])
    mesh.uv_layers.new().uv.foreach_set("vector", corners.ravel())
    source = studio.add(
        context.scene, "Flag", mesh, (cloth_demo.WIDTH / 2 + _POLE_RADIUS / 2, 0, _MIDDLE)
    )

    colors = cloth_demo.texture(900)[::-1]
    image = bpy.data.images.new("Flag", *colors.shape[1::-1])
    image.pixels.foreach_set(np.dstack([colors, np.ones(colors.shape[:2])]).astype("f").ravel())
    image.pack()
    tree, shader = studio.give_material(
        source, "Flag", {"Roughness": 0.75, "Specular IOR Level": 0.15}
    )
    picture = tree.add("ShaderNodeTexImage", image=image)
    picture.location = -300, 0
    tree.feed(shader, {"Base Color": picture.outputs["Color"]})
    return source


def _pole(context: Context) -> Object:
    """Its origin is at the world's, so that a child stays where it is."""
    top = _MIDDLE + cloth_demo.HEIGHT / 2 + 0.04
    place = {"align": "WORLD", "enter_editmode": False}
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.05, location=(0, 0, top + 0.04), **place)
    knob = context.view_layer.objects.active
    bpy.ops.mesh.primitive_cylinder_add(
        radius=_POLE_RADIUS, depth=top, location=(0, 0, top / 2), **place
    )
    pole = context.view_layer.objects.active
    knob.select_set(True)
    knob_mesh = knob.data
    bpy.ops.object.join()
    bpy.data.meshes.remove(knob_mesh)
    pole.data.transform(Matrix.Translation(pole.location))
    pole.name, pole.data.name, pole.location = "Pole", "Pole", (0, 0, 0)
    pole.data.shade_smooth()
    pole.data.set_sharp_from_angle(angle=math.radians(45))
    brass = {"Base Color": (0.85, 0.66, 0.34, 1), "Metallic": 0.7, "Roughness": 0.35}
    studio.give_material(pole, "Pole", brass)
    return pole
