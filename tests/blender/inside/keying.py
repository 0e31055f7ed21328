"""Record Motion and Bake to Keyframes, which step through the frames."""

import bpy
import movers
import numpy as np
import stage


def _check_keyframes(surface, frames=range(1, 13)):
    wanted = [movers.in_world(surface, frame) for frame in frames]
    driver = surface.structsurfel_motion.driver
    stage.select(surface)
    bpy.ops.structsurfel.bake_keyframes(frame_end=frames[-1])
    assert surface.structsurfel_motion.driver == "CONTROLS"
    assert np.allclose([movers.in_world(surface, frame) for frame in frames], wanted, atol=1e-4)
    yield
    bpy.ops.structsurfel.remove_keyframes()
    assert surface.structsurfel_motion.driver == driver
    assert np.allclose([movers.in_world(surface, frame) for frame in frames], wanted, atol=1e-4)


def story_keyframes_replace_the_springs_and_lose_nothing(folder):
    surface, _, hand = movers.carried_flag()
    pin, free = movers.pins(surface)[0], stage.controls(surface)[-1]
    pin_action, name, count = pin.animation_data.action, free.name, len(bpy.data.objects)
    stage.key(free, 3, location=(1, 2, 3))
    free.constraints.new("COPY_ROTATION").target = hand
    for _ in _check_keyframes(surface):
        assert (
            pin.animation_data.action == pin_action
            and len(movers.curves(pin)[0].keyframe_points) == 2
        )
        assert "Remove Baked Keys first" in stage.refusal(bpy.ops.structsurfel.bake_keyframes)
    free = stage.controls(surface)[-1]
    assert free.name == name and free.constraints[0].target == hand and free.users_collection
    assert free.location[:] == (1, 2, 3) and len(bpy.data.objects) == count


def story_keyframes_of_bones_and_meshes_do_not_flip(folder):
    source, armature = movers.rigged_sheet()
    stage.key(armature, 1, rotation_euler=(0.2, 0, 0.3), scale=(1, 1, 1))
    stage.key(armature, 12, rotation_euler=(0.2, 0, 9), scale=(2, 2, 2))
    surface = movers.bake(source)
    for _ in _check_keyframes(surface):
        for curve in movers.curves(stage.controls(surface)[0]):
            values = [key.co.y for key in curve.keyframe_points]
            assert len(values) == 12
            assert curve.data_path != "rotation_euler" or np.abs(np.diff(values)).max() < 2
        assert stage.controls(surface)[0].rotation_euler.z > 8
    source = movers.grid()
    movers.add_bend(source)
    surface = movers.bake(source)
    surface.structsurfel_motion.follow = "BLOCKS"
    list(_check_keyframes(surface))


def story_a_constraint_is_followed_once_it_is_recorded(folder):
    surface = movers.flag()
    hand, bpy.context.scene.frame_end = movers.empty("Hand"), 12
    stage.key(hand, 1, location=(0, 0, 0))
    stage.key(hand, 12, location=(0, 3, 0))
    for curve in movers.curves(hand):
        curve.keyframe_points[0].interpolation = "LINEAR"
    unmoved = movers.centers(surface, 10)
    surface.parent = hand
    wanted = movers.centers(surface, 10)
    surface.parent = None
    constraint = surface.constraints.new("COPY_LOCATION")
    constraint.target, constraint.use_offset = hand, True

    recording = stage.module("motion.recording")
    (hidden,) = recording.indirect_inputs(bpy.context, surface)
    assert (hidden.owner, hidden.cause, hidden.recording) == (surface, "a constraint", None)
    assert np.allclose(movers.centers(surface, 10), unmoved + hand.location, atol=1e-4)
    bpy.ops.structsurfel.record_motion()
    surface = movers.reopen(folder)
    assert np.allclose(movers.centers(surface, 10), wanted, atol=1e-2)
    assert not recording.is_stale(bpy.context, *recording.indirect_inputs(bpy.context, surface))
    surface.constraints[0].influence = 0.5
    bpy.context.view_layer.update()
    assert recording.is_stale(bpy.context, *recording.indirect_inputs(bpy.context, surface))


def story_a_cape_swings_from_a_bone_once_that_is_recorded(folder):
    _, armature = movers.rigged_sheet()
    surface, bpy.context.scene.frame_end = movers.flag(), 12
    bpy.context.scene.frame_set(1)
    armature.data.bones.active = armature.data.bones["Right"]
    stage.select(*movers.pins(surface), armature)
    bpy.ops.object.parent_set(type="BONE")
    stiff = movers.centers(surface, 10)
    stage.select(surface)
    bpy.ops.structsurfel.record_motion()
    swung = movers.centers(surface, 10)
    for index, block in enumerate(surface.structsurfel_bake.blocks):
        if block.control in movers.pins(surface):
            assert np.allclose([stiff[index], swung[index]], block.control.matrix_world.translation)
            assert (block.control.matrix_world.translation - block.rest).length > 0.5
    assert np.abs(swung - stiff).max() > 0.2
    list(_check_keyframes(surface))
