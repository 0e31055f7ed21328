"""The ready scenes."""

import bpy
import movers
import numpy as np
import stage
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector


def _add(kind):
    home, source = bpy.context.scene, movers.grid()
    bpy.ops.object.mode_set(mode="EDIT")
    before = home.frame_end, home.world, home.render.use_lock_interface
    assert bpy.ops.structsurfel.add_demo(kind=kind) == {"FINISHED"}
    assert bpy.context.scene != home and list(home.objects) == [source]
    assert (home.frame_end, home.world, home.render.use_lock_interface) == before
    surface = bpy.context.object
    assert not surface.structsurfel_bake.warnings
    return surface


def _check_framing(surface, frames):
    scene = bpy.context.scene
    for frame in frames:
        for center in movers.centers(surface, frame):
            seen = world_to_camera_view(scene, scene.camera, Vector(center))
            assert 0 < seen.x < 1 and 0 < seen.y < 1, frame


def story_the_flag_flies_in_view(folder):
    surface = _add("FLAG")
    first = movers.centers(surface, 1)
    assert first[:, 0].max() > 1.1 and np.ptp(first[:, 1]) > 0.05
    assert np.abs(movers.centers(surface, 20) - first).max() > 0.05
    assert np.ptp(stage.shown(surface)["colors"], axis=0).min() > 0.5
    _check_framing(surface, range(1, 241, 20))


def story_the_face_opens_its_mouth_and_no_web_joins_the_lips(folder):
    surface = _add("FACE")
    names = [muscle.name for muscle in surface.structsurfel_motion.muscles]
    assert names == ["Smile", "Surprise", "Frown", "Sad", "Blink"]
    labels = [block.label for block in surface.structsurfel_bake.blocks]
    upper, lower = labels.index("Upper Lip"), labels.index("Lower Lip")
    calm, surprised = movers.centers(surface, 1), movers.centers(surface, 70)
    gaps = [np.linalg.norm(each[upper] - each[lower]) for each in (calm, surprised)]
    assert gaps[1] > gaps[0] + 0.15
    model = stage.model_of(surface)
    joined = model.surfels.block[model._structure.links.triangles]
    assert not ((joined == upper).any(axis=1) & (joined == lower).any(axis=1)).any()
    _check_framing(surface, (1, 70))
