# SPDX-License-Identifier: GPL-3.0-or-later
"""What the demo scenes share: objects, materials, light and a camera."""

from typing import Any

import bpy
from bpy.types import Context, Object, Scene
from mathutils import Vector

from ..nodes.builder import Tree
from ..nodes.material import empty_material
from ..surfaces import baked


def add(scene: Scene, name: str, data: Any, location: Any = (0, 0, 0)) -> Object:
    thing = bpy.data.objects.new(name, data)
    thing.location = location
    scene.collection.objects.link(thing)
    return thing


def give_material(thing: Object, name: str, inputs: dict[str, Any]) -> tuple[Tree, Any]:
    """Returns its nodes, and the Principled BSDF that has these `inputs`."""
    material, tree = empty_material(name)
    shader = tree.add("ShaderNodeBsdfPrincipled", inputs)
    tree.add("ShaderNodeOutputMaterial", {"Surface": shader.outputs[0]}).location.x += 100
    material.diffuse_color = inputs.get("Base Color", material.diffuse_color)
    thing.data.materials.append(material)
    return tree, shader


def bake(context: Context, source: Object, count: int) -> Object:
    """Bakes the source, and returns its surface with the mass-spring as the driver."""
    source.structsurfel.count = count
    bpy.ops.structsurfel.bake()
    surface = baked.surface_of(source)
    assert surface is not None
    surface.structsurfel_motion.driver = "MASS_SPRING"
    return surface


def add_camera(scene: Scene, frames: int, eye: Any, target: Any, lens: float) -> None:
    scene.camera = add(scene, "Demo Camera", bpy.data.cameras.new("Demo Camera"), eye)
    scene.camera.data.lens = lens
    _aim(scene.camera, target)
    scene.frame_end, scene.sync_mode = frames, "FRAME_DROP"
    scene.view_settings.view_transform = "Standard"
    scene.eevee.taa_render_samples = 32


def sun(scene: Scene, name: str, place: Any, strength: float, color: Any, angle: float) -> None:
    """Shines from `place` towards the origin."""
    light = bpy.data.lights.new(name, "SUN")
    light.energy, light.color, light.angle = strength, color, angle
    _aim(add(scene, name, light, place), (0, 0, 0))


def sky(scene: Scene, low: Any, high: Any, between: tuple[float, float]) -> None:
    """A vertical gradient from `low` to `high`, `between` two heights of the view direction."""
    scene.world = bpy.data.worlds.new(scene.name)
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    scene.world.node_tree.nodes.clear()
    tree = Tree(scene.world.node_tree)
    direction = tree.add("ShaderNodeTexCoord").outputs["Generated"]
    height = tree.add("ShaderNodeSeparateXYZ", {0: direction}).outputs["Z"]
    share = tree.add("ShaderNodeMapRange", dict(enumerate((height, *between)))).outputs[0]
    ramp = tree.add("ShaderNodeValToRGB", {0: share})
    for stop, color in zip(ramp.color_ramp.elements, (low, high), strict=True):
        stop.color = (*color, 1)
    light = tree.add("ShaderNodeBackground", {"Color": ramp.outputs[0]})
    tree.add("ShaderNodeOutputWorld", {"Surface": light.outputs[0]})


def _aim(thing: Object, target: Any) -> None:
    thing.rotation_euler = (Vector(target) - thing.location).to_track_quat("-Z", "Y").to_euler()
