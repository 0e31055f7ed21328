"""The Mass-Spring driver: its inputs at other frames, its pins and its muscles."""

import random

import addon_utils
import bpy
import movers
import numpy as np
import stage
from mathutils import Matrix

import structsurfel as ss

FRAMES = (1, 2.25, 7, 13.5, 20)


def story_tracks_agree_with_blender_at_any_frame(folder):
    dice, parent, things = random.Random(1), None, []

    def some(count):
        return [dice.uniform(0.3, 1.5) * dice.choice((-1, 1)) for _ in range(count)]

    for mode in ("XYZ", "QUATERNION", "ZXY", "AXIS_ANGLE"):
        parent = movers.empty(mode, parent)
        parent.rotation_mode = mode
        parent.matrix_parent_inverse = Matrix.Rotation(1, 4, some(3))
        for frame in (1, 6, 15):
            for name in ("location", "scale", "rotation_euler"):
                stage.key(parent, frame, **{name: some(3), f"delta_{name}": some(3)})
            turns = ("rotation_quaternion", "delta_rotation_quaternion", "rotation_axis_angle")
            stage.key(parent, frame, **{name: some(4) for name in turns})
        things.append(parent)
    movers.curves(things[0])[0].modifiers.new("NOISE")
    movers.curves(things[1])[1].mute = True
    movers.curves(things[2])[2].extrapolation = "LINEAR"
    if hasattr(parent.animation_data, "action_slot"):
        # A second slot of one action.
        sharer = movers.empty("Sharer", parent)
        animation = sharer.animation_data_create()
        animation.action = parent.animation_data.action
        animation.action_slot = animation.action.slots.new("OBJECT", "Second")
        stage.key(sharer, 1, location=(1, 0, 0))
        stage.key(sharer, 9, location=(0, 4, 0))
        things.append(sharer)

    bpy.context.scene.frame_set(3)
    track = stage.module("motion.tracks").Timeline().world(things[-1])
    ours = [track.at(frame) for frame in FRAMES]
    for frame, matrix in zip(FRAMES, ours, strict=True):
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        assert np.allclose(matrix, things[-1].matrix_world, rtol=1e-4, atol=1e-4), frame
        assert stage.module("motion.tracks").Timeline().world(things[-1]).key == track.key


def story_a_flag_flies_at_once_as_the_library_has_it(folder):
    surface = movers.flag()
    pins, model = movers.pins(surface), stage.model_of(surface)
    assert set(pins) == set(stage.controls(surface)[:3])
    assert [control.visible_get() for control in stage.controls(surface)] == [True] * 3 + [
        False
    ] * 9
    hanging = movers.centers(surface, 80)
    wind = movers.add_wind()
    assert bpy.context.object == surface
    flying = movers.centers(surface, 80)
    assert hanging[:, 2].min() < 1.8 < flying[:, 2].min() and flying[:, 0].max() > 1.9

    wind.rotation_euler, wind.field.strength = (0, np.pi / 2, 0.5), 3
    bpy.context.scene.gravity, bpy.context.scene.render.fps = (0, 0, -5), 30
    held = stage.module("motion.spring_inputs").pinned_blocks(surface)
    reference = ss.MassSpring(
        model,
        held,
        stiffness=300,
        shear=15,
        bending=2.5e-3,
        gravity=(0, 0, -5),
        wind=(3 * np.cos(0.5), 3 * np.sin(0.5), 0),
    )
    assert np.allclose(movers.at(surface, 16), reference.transforms(0.5), atol=1e-3)


def story_a_share_of_gravity_leaves_the_springs_as_they_are(folder):
    surface = movers.flag()
    springs = surface.structsurfel_motion.springs
    springs.stiffness, springs.shear, springs.bending = 1000, 100, 100
    springs.damping, springs.wind = 5, 0
    rest, sags = movers.centers(surface, 1)[:, 2].mean(), []
    for springs.gravity in (1, 0.25):
        sags.append(rest - movers.centers(surface, 60)[:, 2].mean())
    assert sags[0] > 1e-3
    assert abs(sags[1] / sags[0] - 0.25) < 0.02


def save_scrubbed(folder):
    surface, *_ = movers.carried_flag()
    played = {frame: movers.at(surface, frame) for frame in sorted({*range(1, 21), *FRAMES})}
    stage.module("motion.springs").forget()
    for frame in (13.5, 2.25, 20, 1, 7):
        assert np.array_equal(movers.at(surface, frame), played[frame]), frame
    np.save(folder / "played.npy", [played[frame] for frame in FRAMES])
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "flag.blend"))


def check_scrubbed(folder):
    addon_utils.enable(stage.ADDON, default_set=True)
    bpy.ops.wm.open_mainfile(filepath=str(folder / "flag.blend"))
    (surface,) = stage.module("surfaces.baked").all_surfaces()
    for frame, wanted in zip(FRAMES[::-1], np.load(folder / "played.npy")[::-1], strict=True):
        assert np.array_equal(movers.at(surface, frame), wanted), frame


def story_any_change_starts_afresh_and_playing_does_not(folder):
    surface, wind, hand = movers.carried_flag()
    scene, springs = bpy.context.scene, surface.structsurfel_motion.springs
    known = stage.module("motion.springs")._simulations

    def simulation():
        return known[surface.session_uid, "VIEWPORT"]

    movers.at(surface, 2)
    first, before = simulation(), movers.at(surface, 12)
    assert simulation() is first
    changes = [
        lambda: setattr(movers.curves(hand)[1].keyframe_points[0], "interpolation", "LINEAR"),
        lambda: setattr(movers.curves(wind)[0].keyframe_points[0].co, "y", 9),
        lambda: movers.curves(movers.pins(surface)[0])[2].modifiers.new("NOISE"),
        lambda: setattr(movers.curves(movers.pins(surface)[0])[2].modifiers[0], "phase", 5),
        lambda: setattr(movers.pins(surface)[1].location, "x", 0.1),
        lambda: setattr(wind.rotation_euler, "x", 0.5),
        lambda: setattr(wind, "hide_render", True),
        lambda: setattr(scene, "use_gravity", False),
        lambda: setattr(scene.render, "fps", 50),
        lambda: setattr(springs, "bending", 0.1),
        lambda: setattr(springs, "preroll", 5),
    ]
    for number, change in enumerate(changes):
        change()
        after = movers.at(surface, 12)
        assert np.abs(after - before).max() > 1e-4, number
        known.clear()
        before = movers.at(surface, 12)
        assert np.array_equal(after, before), number


def story_a_turned_or_carried_flag_keeps_the_worlds_gravity(folder):
    surface = movers.flag()
    springs = surface.structsurfel_motion.springs
    for block in surface.structsurfel_motion.blocks:
        block.is_pinned = False
    springs.wind = springs.damping = 0
    surface.rotation_euler, surface.scale = (1, 2, 0.5), (-2, 2, 2)
    drop = movers.centers(surface, 13) - movers.centers(surface, 1)
    assert np.allclose(drop, (0, 0, -9.81 / 2 * 0.5**2), atol=0.01)
    stage.key(surface, 1, location=(0, 0, 0), rotation_euler=(1, 2, 0.5))
    stage.key(surface, 13, location=(5, 0, 0), rotation_euler=(0, 0, 0))
    assert np.allclose(movers.centers(surface, 13) - movers.centers(surface, 1), drop, atol=1e-3)

    springs.use_floor, springs.floor_height = True, -1
    movers.at(surface, 80)
    assert abs(stage.shown(surface)["positions"][:, 2].min() + 1) < 0.2


def story_a_rebake_keeps_the_pins_that_are_left_and_a_deleted_one_holds(folder):
    surface = movers.flag()
    motion, before = surface.structsurfel_motion, movers.at(surface, 10)
    pinned = {block.name for block in motion.blocks if block.is_pinned}
    bpy.data.objects.remove(movers.pins(surface)[0])
    assert np.allclose(stage.matrices(surface), before, atol=1e-4)
    fewer = ss.paint.cloth_grid(4, 2, dots=0)[0]
    surface.structsurfel_bake.source.structsurfel.hardness = stage.image("Fewer", fewer)
    movers.bake(surface)
    assert motion.blocks.keys() == list(stage.model_of(surface).blocks.names)
    left = {block.name for block in motion.blocks if block.is_pinned}
    assert len(left) == 2 and left < pinned and len(movers.at(surface, 10)) == 8


def _add_muscle(surface, name, control, shift):
    surface.structsurfel_motion.is_editing = True
    control.location = shift
    bpy.ops.structsurfel.add_muscle(name=name)
    return surface.structsurfel_motion.muscles[-1]


def story_muscles_pull_blocks_to_a_pose(folder):
    surface = movers.flag()
    motion, controls = surface.structsurfel_motion, stage.controls(surface)
    bpy.ops.structsurfel.spring_preset(preset="FACE")
    assert "No control is posed" in stage.refusal(bpy.ops.structsurfel.add_muscle)
    numbers = [block.control for block in surface.structsurfel_bake.blocks]
    rest, last = movers.centers(surface, 1), numbers.index(controls[-1])

    def lift(frame):
        return (movers.centers(surface, frame) - rest)[last, 1]

    _add_muscle(surface, "First", controls[5], (0, -0.2, 0)).value = 0
    stage.key(motion.muscles[0], 1, value=0)
    muscle = _add_muscle(surface, 'Sm"ile', controls[-1], (0, 0.3, 0))
    assert not motion.is_editing and not any(controls[-1].location)
    assert abs(lift(1) - 0.3) < 0.01
    stage.key(muscle, 10, value=1)
    stage.key(muscle, 1, value=0)
    assert abs(lift(1)) < 1e-4 and abs(lift(30) - 0.3) < 0.01
    muscle.value = 0.5
    assert abs(stage.matrices(surface)[last, 1, 3] - 0.15) < 0.01

    motion.active_muscle = 0
    bpy.ops.structsurfel.remove_muscle()
    movers.bake(surface)
    assert abs(lift(1)) < 1e-4 and abs(lift(30) - 0.3) < 0.01
    bpy.ops.structsurfel.edit_muscle()
    assert np.allclose(controls[-1].location, (0, 0.3, 0), atol=1e-5)
    controls[-1].location.y = -0.1
    bpy.ops.structsurfel.update_muscle()
    assert abs(lift(29) + 0.1) < 0.01

    controls[0].location.y, motion.is_editing = 0.2, True
    assert np.allclose(stage.matrices(surface), np.eye(4), atol=1e-6)
    stage.select(controls[-1])
    bpy.ops.structsurfel.pin()
    motion.is_editing = False
    assert abs(lift(30)) < 1e-5 and controls[-1].visible_get()


def story_a_frame_past_the_limit_is_refused(folder):
    surface = movers.flag()
    bpy.context.scene.frame_set(500_000)
    assert "at most 20,000 frames" in stage.problem(surface)


def story_a_duplicate_has_springs_of_its_own(folder):
    surface = movers.flag()
    wanted = movers.at(surface, 10)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    assert np.array_equal(movers.at(copy, 10), wanted)
    movers.pins(copy)[0].location.y = 0.5
    copy.structsurfel_motion.springs.gravity = 0
    assert not np.allclose(movers.at(copy, 10), wanted, atol=0.1)
    assert np.array_equal(movers.at(surface, 10), wanted)
