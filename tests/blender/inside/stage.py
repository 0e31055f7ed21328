"""Sets scenes up and reads them back, inside Blender."""

import sys

import bpy
import numpy as np
from mathutils import Matrix

import structsurfel as ss
from structsurfel._base.colors import linear_from_srgb

ADDON = "bl_ext.user_default.structsurfel"


def module(name):
    return sys.modules[f"{ADDON}.{name}"]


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


def surface_of(thing):
    """`thing` is a surface or its source, here and below."""
    return (
        thing
        if module("surfaces.baked").is_surface(thing)
        else module("surfaces.baked").surface_of(thing)
    )


def bake_of(thing):
    return surface_of(thing).structsurfel_bake


def model_of(thing):
    return module("surfaces.storage").player_of(bake_of(thing).stored).model


def controls(thing):
    """From left to right."""
    return [block.control for block in sorted(bake_of(thing).blocks, key=lambda b: b.rest.x)]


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


def problem(thing):
    """What the panel says is wrong."""
    bpy.context.view_layer.update()
    return module("motion.panel").problem_of(bpy.context, surface_of(thing))


def values(mesh, name, field, width):
    found = np.empty(len(mesh.vertices) * width, np.float32)
    if len(found):
        mesh.attributes[name].data.foreach_get(field, found)
    return found.reshape(-1, width)[: mesh.get("structsurfel_count")]


def matrices(thing):
    """(B, 4, 4) what Blender holds for the blocks, in the surface's space."""
    bpy.context.view_layer.update()
    mesh = surface_of(thing).data
    found = np.tile(np.eye(4), (len(mesh.vertices), 1, 1))
    for column, name in enumerate(("axis_x", "axis_y", "axis_z", "position")):
        found[:, :3, column] = values(mesh, name, "vector", 3)
    return found


def shown(thing, space=None):
    """The surfels that Blender holds, soft ones first, in the world or in an object's `space`."""
    depsgraph, bake = bpy.context.evaluated_depsgraph_get(), bake_of(thing)
    world = surface_of(thing).evaluated_get(depsgraph).matrix_world
    world = np.array(space.matrix_world.inverted() @ world if space else world, float)
    meshes = bake.soft.data, bake.hard.data

    def both(name, field, width):
        return np.concatenate([values(mesh, name, field, width) for mesh in meshes])

    hard_blocks = values(meshes[1], "surfel_block", "value", 1)[:, 0].astype(int)
    block = np.concatenate([np.full(meshes[0]["structsurfel_count"], -1), hard_blocks])
    moves = (world @ np.concatenate([matrices(thing), [np.eye(4)]]))[block]
    turned = np.einsum("nij,nj->ni", moves[:, :3, :3], both("position", "vector", 3))
    if module("base.points").terms_of(meshes[1]):
        return {"positions": turned + moves[:, :3, 3], "block": block}
    rgb = both("surfel_rgb", "value", 1).astype(int) >> np.array([0, 8, 16]) & 255
    return {
        "positions": turned + moves[:, :3, 3],
        "normals": np.einsum("nij,nj->ni", moves[:, :3, :3], both("surfel_normal", "vector", 3)),
        "radii": both("surfel_radius", "value", 1)[:, 0],
        "colors": linear_from_srgb(rgb / 255),
        "block": block,
    }


def soft_height(thing, space=None):
    surfels = shown(thing, space)
    return surfels["positions"][surfels["block"] < 0, 2].max()


def refusal(operator):
    """What the artist is told when an operator does not run."""
    try:
        result = operator()
    except RuntimeError as error:
        return str(error)
    raise AssertionError(f"the operator gave {result}")
