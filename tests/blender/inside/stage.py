"""Sets scenes up and reads them back, inside Blender."""

import sys

import bpy
import numpy as np
from mathutils import Matrix

import structsurfel as ss

ADDON = "bl_ext.user_default.structsurfel"


def empty_scene():
    for thing in list(bpy.data.objects):
        bpy.data.objects.remove(thing)
    for mesh in list(bpy.data.meshes):
        bpy.data.meshes.remove(mesh)


def image(name, pixels):
    """A packed image, from RGB bytes with the top row first."""
    made = bpy.data.images.new(name, pixels.shape[1], pixels.shape[0])
    rgba = np.dstack([pixels[::-1] / 255, np.ones(pixels.shape[:2])])
    made.pixels.foreach_set(rgba.astype(np.float32).ravel())
    made.pack()
    return made


def textured(source, picture):
    material = bpy.data.materials.new("Skin")
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = picture
    tree.links.new(texture.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    source.data.materials.clear()
    source.data.materials.append(material)
    return material


def sheet(columns=2, count=3000):
    """A 2 x 2 sheet, red on its left and blue on its right, with blocks in a row along x."""
    bpy.ops.mesh.primitive_plane_add()
    source = bpy.context.object
    halves = np.array([[(255, 0, 0), (0, 0, 255)]]).repeat(32, axis=1).repeat(64, axis=0)
    textured(source, image("Halves", halves))
    source.structsurfel.hardness = image("Hardness", ss.paint.cloth_grid(columns, 1, dots=0)[0])
    source.structsurfel.count = count
    return source


def imported(path, hardness, softness=None):
    bpy.ops.wm.obj_import(filepath=str(path))
    source = bpy.context.selected_objects[0]
    source.structsurfel.hardness = bpy.data.images.load(str(hardness))
    source.structsurfel.softness = softness and bpy.data.images.load(str(softness))
    return source


def controls(source):
    """From left to right."""
    return [block.control for block in sorted(source.structsurfel.blocks, key=lambda b: b.rest.x)]


def key(control, frame, **values):
    for name, value in values.items():
        setattr(control, name, value)
        control.keyframe_insert(name, frame=frame)


def key_transform(block, frame, transform):
    """Keys a control so that its block has a rest-to-posed matrix."""
    posed = Matrix(transform.tolist()) @ Matrix.Translation(block.rest)
    location = posed.translation - block.control.delta_location
    key(block.control, frame, location=location, rotation_euler=posed.to_euler())


def select(*things):
    """The last one becomes active."""
    layer = bpy.context.view_layer
    layer.update()
    for thing in layer.objects:
        thing.select_set(thing in things)
    layer.objects.active = things[-1]


def problem(source):
    """What the panel says is wrong."""
    bpy.context.view_layer.update()
    return sys.modules[f"{ADDON}.playback"].problems[source.session_uid]


def values(mesh, name, field, width):
    found = np.empty(len(mesh.vertices) * width, np.float32)
    if len(found):
        mesh.attributes[name].data.foreach_get(field, found)
    return found.reshape(-1, width)


def shown(source, space=None):
    """The surfels that Blender holds, soft ones first, in the world or in an object's `space`."""
    depsgraph, settings = bpy.context.evaluated_depsgraph_get(), source.structsurfel
    parts = {"positions": [], "normals": [], "radii": [], "colors": [], "block": []}
    for block, holder in enumerate([settings.surface, *(b.part for b in settings.blocks)], -1):
        world = holder.evaluated_get(depsgraph).matrix_world
        world = space.matrix_world.inverted() @ world if space else world
        matrix, mesh = np.array(world, float), holder.data
        parts["positions"].append(
            values(mesh, "position", "vector", 3) @ matrix[:3, :3].T + matrix[:3, 3]
        )
        parts["normals"].append(values(mesh, "surfel_normal", "vector", 3) @ matrix[:3, :3].T)
        parts["radii"].append(values(mesh, "surfel_radius", "value", 1)[:, 0])
        parts["colors"].append(values(mesh, "surfel_color", "color", 4)[:, :3])
        parts["block"].append(np.full(len(mesh.vertices), block))
    return {name: np.concatenate(arrays) for name, arrays in parts.items()}


def soft_height(source, space=None):
    surfels = shown(source, space)
    return surfels["positions"][surfels["block"] < 0, 2].max()


def refusal(operator):
    """What the artist is told when an operator does not run."""
    try:
        result = operator()
    except RuntimeError as error:
        return str(error)
    raise AssertionError(f"the operator gave {result}")
