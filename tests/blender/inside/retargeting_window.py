"""Adds a motion and IK controls in a real window, with the panel open, and undoes both."""

import bpy
import retargeting
import rigging_window
import stage
import window


def _press(operator, **options):
    with bpy.context.temp_override(**window.view()):
        assert operator("INVOKE_DEFAULT", True, **options) == {"FINISHED"}
    return (yield from window.pixels())


def _steps():
    stage.empty_scene()
    drawn = []
    bpy.types.STRUCTSURFEL_PT_motion.append(lambda *_: drawn.append(bpy.context.mode))
    bpy.types.STRUCTSURFEL_MT_motions.append(lambda *_: drawn.append("menu"))
    with bpy.context.temp_override(**window.view()):
        name = retargeting.rigged()[1].name
    yield from window.open_panel()
    yield from rigging_window.look_from_the_front((0.3, 0, 0.9), 3.5)
    yield from rigging_window.in_view(bpy.ops.ed.undo_push)
    bpy.context.scene.frame_set(30)
    rest = yield from window.pixels()
    waving = yield from _press(bpy.ops.structsurfel.add_motion, source="WAVE")
    assert (rest != waving).any(axis=2).sum() > 3000

    armature = bpy.data.objects[name]
    stage.select(armature)
    armature.data.bones.active = armature.data.bones["forearm.R"]
    yield from rigging_window.in_view(bpy.ops.object.mode_set, mode="POSE")
    yield from _press(bpy.ops.structsurfel.add_ik_controls)
    assert bpy.context.mode == "POSE" and "hand_ik.R" in armature.pose.bones
    with bpy.context.temp_override(**window.view()):
        bpy.ops.wm.call_menu(name="STRUCTSURFEL_MT_motions")
    yield from window.until(lambda: {"OBJECT", "POSE", "menu"} <= set(drawn))
    yield from window.press("ESC")
    yield from rigging_window.in_view(bpy.ops.ed.undo)
    assert "hand_ik.R" not in bpy.data.objects[name].pose.bones and bpy.data.actions
    yield from rigging_window.in_view(bpy.ops.ed.undo)
    assert not bpy.data.actions


def main(_):
    window.drive(_steps())
