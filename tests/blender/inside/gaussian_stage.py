"""Puts Gaussian models and cameras into a scene, inside Blender."""

import bpy
import numpy as np
import stage
from mathutils import Matrix

import structsurfel as ss

EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5,) else "BLENDER_EEVEE_NEXT"


def surface_for(model):
    source = bpy.data.objects.new("Capture", bpy.data.meshes.new("Capture"))
    bpy.context.scene.collection.objects.link(source)
    scene_objects = stage.module("surfaces.scene_objects")
    reading = scene_objects.Placement(np.zeros(3), np.zeros((2, 3)), is_open=True)
    surface = scene_objects.build(bpy.context, source, None, model, reading, {})
    stage.select(surface)
    return surface


def film(camera, size, samples=16):
    """Looks through an `ss.Camera`."""
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    turn = Matrix((camera._axes.T * (1, -1, -1)).tolist()).to_4x4()
    scene.camera.matrix_world = Matrix.Translation(camera.eye) @ turn
    scene.camera.data.sensor_fit, scene.camera.data.angle_y = "VERTICAL", np.radians(camera.fov)
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.view_settings.view_transform = "Standard"
    scene.render.film_transparent, scene.render.dither_intensity = True, 0
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = samples, False
    scene.eevee.taa_render_samples = samples
    return scene


def still(path):
    bpy.context.scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def frame_of(surface):
    return ss.Player(stage.model_of(surface)).pose(stage.matrices(surface))
