"""Add Motion and the IK controls, and motions as Blender's own importers play them."""

import auto_rigging
import bpy
import numpy as np
import stage
from mathutils import Matrix, Vector

ops = bpy.ops.structsurfel


def rigged():
    source = auto_rigging.figure()
    armature = auto_rigging.rig(source)
    assert ops.bake() == {"FINISHED"}
    return source, armature


def heads(armature, frames=None, names=None):
    """(F, J, 3) in the world."""
    scene, rows = bpy.context.scene, []
    for frame in [scene.frame_current] if frames is None else frames:
        scene.frame_set(int(frame))
        bones = map(armature.pose.bones.get, names) if names else armature.pose.bones
        rows.append([armature.matrix_world @ bone.head for bone in bones])
    return np.array(rows)


def story_a_walk_is_ordinary_keys_that_move_the_surfels(folder):
    source, armature = rigged()
    scene, rest = bpy.context.scene, stage.shown(source)["positions"]
    scene.frame_end = 60
    assert ops.add_motion(source="WALK") == {"FINISHED"}
    action = armature.animation_data.action
    assert action.name == "walk" and tuple(action.frame_range) == (1, 60)
    assert not any(bone.constraints or bone.rotation_mode != "XYZ" for bone in armature.pose.bones)
    for frame in (1, 17, 38, 60):
        scene.frame_set(frame)
        shown = stage.shown(source)["positions"]
        assert abs(shown[:, 2].min() - rest[:, 2].min()) < 0.012 and not stage.problem(source)
    assert -3 < shown[:, 1].mean() < -1.8

    armature.pose.bones["upper_arm.L"].structsurfel_follows = "none"
    assert ops.add_motion(source="WALK", in_place=True) == {"FINISHED"}
    assert action.users and armature.animation_data.action != action
    assert np.ptp(heads(armature, range(1, 60, 4), ["hips"]), axis=0).max() < 0.1
    assert np.allclose(armature.pose.bones["forearm.L"].rotation_euler, 0, atol=1e-4)


def story_another_armature_lends_its_action(folder):
    (source, first), scene = rigged(), bpy.context.scene
    scene.frame_end = 10
    ops.add_motion(source="WAVE")
    assert scene.frame_end == 77
    names, frames = [bone.name for bone in first.pose.bones], range(1, 77, 9)
    wanted = heads(first, frames, names)
    placement = Matrix.Translation((3, 1, 0.5)) @ Matrix.Rotation(2, 4, "Z") @ Matrix.Scale(0.5, 4)
    second = bpy.data.objects.new("Second", first.data.copy())
    scene.collection.objects.link(second)
    second.matrix_world = placement @ first.matrix_world
    stage.select(second)
    assert ops.add_motion(source="ARMATURE", armature=first.name) == {"FINISHED"}
    back = (heads(second, frames, names) - (3, 1, 0.5)) @ np.array(placement.inverted())[:3, :3].T
    assert np.abs(back - wanted).max() < 0.05
    assert "plays no action" in stage.refusal(lambda: ops.add_motion(armature=source.name))


def story_controls_move_hands_and_feet_and_poles_aim_them(folder):
    source, armature = rigged()
    bones, names = armature.pose.bones, [bone.name for bone in armature.pose.bones]
    rest = heads(armature)
    assert ops.add_ik_controls() == {"FINISHED"}
    assert np.abs(heads(armature, None, names) - rest).max() < 0.005

    def move(name, shift):
        bones[name].matrix = Matrix.Translation(shift) @ bones[name].matrix
        bpy.context.view_layer.update()

    for side, sign in (("L", 1), ("R", -1)):
        move(f"foot_ik.{side}", (0, 0, 0.3))
        move(f"hand_ik.{side}", (-0.25 * sign, 0, 0))
        for parts, way in ((("thigh", "shin", "foot"), -1), (("upper_arm", "forearm", "hand"), 1)):
            upper, lower, end = (bones[f"{part}.{side}"].head for part in parts)
            assert (end - bones[f"{parts[2]}_ik.{side}"].head).length < 0.002
            assert way * (lower - (upper + end) / 2).y > 0.1
    assert stage.shown(source)["positions"][:, 2].min() > 0.25
    move("knee_pole.L", Vector((2, 0, 0.6)) - bones["knee_pole.L"].head)
    assert bones["shin.L"].head.x > 0.35
    assert ops.remove_ik_controls() == {"FINISHED"}
    assert [bone.name for bone in armature.pose.bones] == names
    assert np.abs(heads(armature) - rest).max() < 1e-5


def _check_limbs(errors, names):
    """Under the controls a knee is a pure hinge, so a leg that is bowed at rest stays bowed."""
    is_middle = [name.startswith(("shin", "forearm")) for name in names]
    assert (np.abs(errors).max(axis=(0, 2)) < np.where(is_middle, 0.025, 0.002)).all()


def story_controls_take_over_a_motion_before_or_after_it_is_added(folder):
    _, armature = rigged()
    names, frames = [bone.name for bone in armature.pose.bones], range(1, 30, 2)
    bpy.context.scene.frame_end = 30
    ops.add_motion(source="WALK")
    wanted = heads(armature, frames, names)
    ops.add_ik_controls()
    _check_limbs(heads(armature, frames, names) - wanted, names)
    ops.add_motion(source="WAVE")
    waving = heads(armature, frames, names)
    ops.remove_ik_controls()
    _check_limbs(heads(armature, frames, names) - waving, names)


def story_add_motion_says_what_is_wrong(folder):
    assert "Select a rigged model" in stage.refusal(ops.add_motion)
    bpy.ops.object.armature_add()
    assert "plain skeleton" in stage.refusal(ops.add_motion)
    assert "no biped or quadruped" in stage.refusal(ops.add_ik_controls)
    for name, message in (("a.bvh", "HIERARCHY"), ("a.fbx", "cannot import it")):
        (folder / name).write_text("not a motion")
        assert message in stage.refusal(lambda: ops.add_motion(filepath=str(folder / name)))  # noqa: B023
    assert len(bpy.data.objects) == 1 and not bpy.data.actions


def _import(path):
    """The armature, its frames and their rate, as Blender's importer has them."""
    before, render = set(bpy.data.objects), bpy.context.scene.render
    if path.suffix == ".bvh":
        bpy.ops.import_anim.bvh(filepath=str(path), axis_forward="Y", axis_up="Z")
    else:
        bpy.ops.import_scene.fbx(filepath=str(path))
    (armature,) = (thing for thing in set(bpy.data.objects) - before if thing.type == "ARMATURE")
    first, last = map(round, armature.animation_data.action.frame_range)
    return armature, range(first, last + 1), render.fps / render.fps_base


def save_references(folder):
    """Each motion's joints in each of its frames."""
    for path in [*folder.glob("*.bvh"), *folder.glob("*.fbx")]:
        bpy.ops.wm.read_homefile(use_empty=True)
        armature, frames, fps = _import(path)
        names = [bone.name for bone in armature.pose.bones]
        np.savez(path.with_suffix(".npz"), names=names, places=heads(armature, frames), fps=fps)


def _character(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(path))
    source = max(
        (it for it in bpy.data.objects if it.modifiers), key=lambda it: len(it.data.vertices)
    )
    source.structsurfel.count = 20_000
    stage.select(source)
    assert ops.bake_skin() == {"FINISHED"}
    return source, source.find_armature()


def play_files(folder):
    """Saves the mannequin's bake, and its poses in the FBX file's motion."""
    source, armature = _character(folder / "mannequin.glb")
    scene, things = bpy.context.scene, set(bpy.data.objects)
    scene.render.fps, scene.frame_end = 60, 1
    fps = int(np.load(folder / "cmu_91_50.npz")["fps"])
    assert ops.add_motion(source="FILE", filepath=str(folder / "cmu_91_50.fbx")) == {"FINISHED"}
    assert set(bpy.data.objects) == things and scene.render.fps == 60
    assert [action.name for action in bpy.data.actions] == ["cmu_91_50"]
    poses = []
    for frame in np.arange(1, scene.frame_end, 60 / fps):
        scene.frame_set(int(frame), subframe=frame % 1)
        poses.append(stage.matrices(source))
    np.save(folder / "poses.npy", poses)
    stage.model_of(source).save(folder / "mannequin.ssf")

    names = [bone.name for bone in armature.pose.bones]
    assert ops.add_motion(source="FILE", filepath=str(folder / "jumping_jacks.bvh")) == {"FINISHED"}
    wanted = heads(armature, range(1, 240, 20), names)
    assert np.ptp(wanted[:, names.index("hand_l"), 2]) > 0.8
    ops.add_ik_controls()
    limbs = [names.index(f"{part}_l") for part in ("calf", "foot", "lowerarm", "hand")]
    assert np.abs(heads(armature, range(1, 240, 20), names) - wanted)[:, limbs].max() < 0.02

    _character(folder / "Fox.glb")
    assert "is a quadruped" in stage.refusal(
        lambda: ops.add_motion(filepath=str(folder / "zombie.bvh"))
    )
    bpy.context.scene.frame_end, before = 20, len(bpy.data.actions)
    assert ops.add_motion(source="FILE", filepath=str(folder / "fox_clips.glb")) == {"FINISHED"}
    assert len(bpy.data.actions) == before + 14
