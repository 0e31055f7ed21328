"""Blender as the reference for glTF files: it imports, skins and exports, with no add-on."""

import json

import bpy
import numpy as np


def _meshes():
    shapes = {bone.custom_shape for rig in _armatures() for bone in rig.pose.bones}
    return [
        each for each in bpy.context.scene.objects if each.type == "MESH" and each not in shapes
    ]


def _armatures():
    return [each for each in bpy.context.scene.objects if each.type == "ARMATURE"]


def _triangles(seconds):
    """(T, 3, 3) of the whole scene, in glTF's axes."""
    scene, triangles = bpy.context.scene, []
    frame, subframe = divmod(seconds * scene.render.fps, 1)
    scene.frame_set(int(frame), subframe=subframe)
    for each in _meshes():
        posed = each.evaluated_get(bpy.context.evaluated_depsgraph_get())
        points = np.array([posed.matrix_world @ vertex.co for vertex in posed.data.vertices])
        triangles.append(points[[tuple(face.vertices) for face in posed.data.loop_triangles]])
    return np.concatenate(triangles)[..., (0, 2, 1)] * (1, 1, -1)


def _play(clip):
    """The importer puts each clip in a track of each object that it moves."""
    for each in bpy.context.scene.objects:
        if tracks := each.animation_data and each.animation_data.nla_tracks:
            strip = tracks[clip if clip in tracks else 0].strips[0]
            each.animation_data.action = strip.action
            if hasattr(strip, "action_slot"):
                each.animation_data.action_slot = strip.action_slot


def imported(folder):
    """wanted.json has the times for each clip. The meshes at those times go into posed.npz."""
    bpy.ops.import_scene.gltf(filepath=str(folder / "character.glb"))
    posed = {}
    for clip, times in json.loads((folder / "wanted.json").read_text()).items():
        _play(clip)
        for blend in ("linear", "dual-quaternion"):
            for modifier in (modifier for each in _meshes() for modifier in each.modifiers):
                modifier.use_deform_preserve_volume = blend != "linear"
            posed[f"{clip} {blend}"] = [_triangles(seconds) for seconds in times]
    np.savez(folder / "posed.npz", **posed)


def _key(owner, frames, **values):
    for path, keys in values.items():
        for frame, value in zip(frames, keys, strict=True):
            setattr(owner, path, value)
            owner.keyframe_insert(path, frame=frame)


def exported(folder):
    """A ball on six bones of a scaled, moving armature, with a cube on a bone and a still cone."""
    bpy.ops.object.armature_add(location=(1, 2, 0), rotation=(0.3, 0, 0.5), enter_editmode=True)
    rig = bpy.context.object
    rig.scale, bones = (0.5, 0.5, 0.5), rig.data.edit_bones
    for number in range(1, 6):
        bone = bones.new(f"Bone {number}")
        bone.head, bone.tail, bone.parent = (0, 0, number), (0.2, 0, number + 1), bones[number - 1]
    bpy.ops.object.mode_set(mode="OBJECT")

    bpy.ops.mesh.primitive_uv_sphere_add(segments=12, ring_count=12, radius=3, location=(0, 0, 3))
    ball = bpy.context.object
    ball.parent, ball.modifiers.new("Armature", "ARMATURE").object = rig, rig
    for number, bone in enumerate(rig.data.bones):
        group = ball.vertex_groups.new(name=bone.name)
        for vertex in ball.data.vertices:
            group.add([vertex.index], 0.1 + np.exp(-((vertex.co.z + 3 - number) ** 2)), "REPLACE")
    bpy.ops.mesh.primitive_cube_add(location=(0, 2, 0))
    cube = bpy.context.object
    cube.parent, cube.parent_type, cube.parent_bone = rig, "BONE", "Bone 5"
    bpy.ops.mesh.primitive_cone_add(location=(-3, 0, 0))

    _key(rig, (0, 24), location=[(1, 2, 0), (3, 2, 1)])
    for bone in rig.pose.bones[1:]:
        bone.rotation_mode = "XYZ"
        _key(bone, (0, 24), rotation_euler=[(0, 0, 0), (0.4, 0, 0)])
    _key(rig.pose.bones[3], (0, 24), scale=[(1, 1, 1), (1.3, 1.3, 1.3)])
    np.save(folder / "posed.npy", [_triangles(seconds) for seconds in (0, 1, 0.5)])
    choices = {
        "sampled": {},
        "curves": {"export_force_sampling": False},
        "posed": {"export_rest_position_armature": False},
    }
    for name, options in choices.items():
        path = str(folder / f"{name}.glb")
        bpy.ops.export_scene.gltf(filepath=path, export_all_influences=True, **options)
