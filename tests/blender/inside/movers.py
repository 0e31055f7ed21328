"""Models for each driver, and ways to read their poses back."""

import bpy
import numpy as np
import stage
from mathutils import Matrix

import structsurfel as ss


def bake(source):
    stage.select(source)
    assert bpy.ops.structsurfel.bake() == {"FINISHED"}
    return stage.surface_of(source)


def grid(columns=4, rows=1, cuts=16, count=2000, **place):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=cuts, y_subdivisions=cuts, **place)
    source = bpy.context.object
    source.structsurfel.hardness = stage.image("Map", ss.paint.cloth_grid(columns, rows, dots=0)[0])
    source.structsurfel.count = count
    return source


def flag():
    """Upright in the xz plane, 3 wide and 2 high, on springs."""
    source = grid(4, 3, cuts=2, rotation=(np.pi / 2, 0, 0), location=(1, 2, 3))
    source.scale.x = 1.5
    surface = bake(source)
    surface.structsurfel_motion.driver = "MASS_SPRING"
    return surface


def pins(surface):
    pairs = zip(surface.structsurfel_bake.blocks, surface.structsurfel_motion.blocks, strict=True)
    return [block.control for block, own in pairs if own.is_pinned]


def empty(name="Empty", parent=None):
    thing = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(thing)
    thing.parent = parent
    return thing


def curves(thing):
    return stage.module("motion.fcurves").keyed(thing)


def add_wind():
    bpy.ops.structsurfel.add_wind()
    return next(thing for thing in bpy.data.objects if thing.field and thing.field.type == "WIND")


def carried_flag():
    surface = flag()
    wind, hand = add_wind(), empty("Hand")
    surface.parent = hand
    for frame, amount in ((1, 0), (15, 1)):
        stage.key(hand, frame, location=(0, 2 * amount, 0), rotation_euler=(0, 0, amount))
        stage.key(wind.field, frame, strength=2 + 6 * amount)
        stage.key(pins(surface)[0], frame, location=(0, 0.2 * amount, 0))
    return surface, wind, hand


def rigged_sheet():
    """Its left half is on the bone "Left", and its right on "Right", which is keyed to rise."""
    source = grid(2, location=(0.5, 0, 1))
    bpy.ops.object.armature_add(location=(0, 1, 1), rotation=(0.2, 0, 0.3), enter_editmode=True)
    armature = bpy.context.object
    left = armature.data.edit_bones[0]
    right = armature.data.edit_bones.new("Right")
    left.name, right.head, right.tail, right.parent = "Left", (0.5, -1, 0), (1.5, -1, 0), left
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, side in (("Left", -1), ("Right", 1)):
        own = [vertex.index for vertex in source.data.vertices if side * vertex.co.x > 0]
        source.vertex_groups.new(name=name).add(own, 0.6, "REPLACE")
    source.modifiers.new("Armature", "ARMATURE").object = armature
    source.parent, source.matrix_parent_inverse = armature, armature.matrix_world.inverted()
    stage.key(armature.pose.bones["Right"], 1, rotation_quaternion=(1, 0, 0, 0))
    stage.key(armature.pose.bones["Right"], 10, rotation_quaternion=(0.9, 0.43, 0, 0))
    return source, armature


def add_bend(thing, keyed=True):
    """A shape key that folds the right half up about the y axis, fully at frame 10."""
    thing.shape_key_add(name="Basis")
    bend = thing.shape_key_add(name="Bend")
    for point in bend.data:
        point.co = Matrix.Rotation(-1 if point.co.x > 0 else 0, 3, "Y") @ point.co
    bend.value = 0
    if keyed:
        stage.key(bend, 10, value=1)
        stage.key(bend, 1, value=0)
    return bend


def cloth():
    source = grid(4, 4, cuts=12, count=4000, location=(0, 0, 2))
    held = [vertex.index for vertex in source.data.vertices if vertex.co.x < -0.99]
    source.vertex_groups.new(name="Held").add(held, 1, "REPLACE")
    source.modifiers.new("Cloth", "CLOTH").settings.vertex_group_mass = "Held"
    return source


def at(surface, frame):
    """The blocks' matrices."""
    bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
    assert not stage.problem(surface), stage.problem(surface)
    return stage.matrices(surface)


def in_world(surface, frame):
    """Each block's motion from where it was baked to where it is in the world."""
    matrices, origin = at(surface, frame), surface.structsurfel_bake.origin
    return np.array(surface.matrix_world) @ matrices @ np.array(Matrix.Translation(-origin))


def centers(surface, frame):
    rest = np.array([(*block.rest, 1) for block in surface.structsurfel_bake.blocks])
    return np.einsum("bij,bj->bi", in_world(surface, frame), rest)[:, :3]


def vertices(thing):
    """As Blender deforms them, in the world."""
    was_hidden, thing.hide_viewport = thing.hide_viewport, False
    evaluated = thing.evaluated_get(bpy.context.evaluated_depsgraph_get())
    found = moved(evaluated.matrix_world, stage.values(evaluated.data, "position", "vector", 3))
    thing.hide_viewport = was_hidden
    return found


def moved(matrix, points):
    matrix = np.array(matrix)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def reopen(folder):
    path = str(folder / "saved.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    return stage.module("surfaces.baked").all_surfaces()[0]
