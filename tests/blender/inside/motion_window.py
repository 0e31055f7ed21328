"""Drags a bone in a real window, and draws the Animate section in each of its states."""

import bpy
import movers
import numpy as np
import stage
import window


def _steps():
    stage.empty_scene()
    source, armature = movers.rigged_sheet()
    bpy.context.scene.frame_set(1)
    surface = movers.bake(source)
    motion, drawn = surface.structsurfel_motion, []
    bpy.types.STRUCTSURFEL_PT_animate.append(lambda *_: drawn.append(motion.driver))
    yield from window.open_panel()

    stage.select(armature)
    with bpy.context.temp_override(**window.view()):
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="SELECT")
    region = window.view()["region"]
    x, y = region.x + region.width // 3, region.y + region.height // 2
    window.view()["window"].event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield from window.press("G", x=x, y=y)
    window.view()["window"].event_simulate("MOUSEMOVE", "NOTHING", x=x + 80, y=y)
    yield from window.until(lambda: np.abs(stage.matrices(surface)[:, :3, 3]).max() > 0.3)
    assert window.view()["window"].modal_operators
    yield from window.press("ESC", x=x, y=y)
    yield from window.until(lambda: np.allclose(stage.matrices(surface), np.eye(4), atol=1e-5))

    with bpy.context.temp_override(**window.view()):
        bpy.ops.object.mode_set(mode="OBJECT")
    stage.select(surface)
    surface.constraints.new("LIMIT_SCALE")
    motion.muscles.add().name = "Muscle"
    for driver in ("MESH", "CONTROLS", "MASS_SPRING"):
        motion.driver = driver
        motion.is_editing = driver == "MASS_SPRING"
        yield from window.pixels()
        yield from window.until(lambda: drawn[-1] == motion.driver)
    assert "ARMATURE" in drawn


def drag(folder):
    window.drive(_steps())
