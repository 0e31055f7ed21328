"""The Rig section, where a story in an empty file will not do."""

import shutil


def test_real_characters_are_baked_with_their_weights(blender, tmp_path, data):
    for name in ("CesiumMan.glb", "Fox.glb"):
        shutil.copy(data / "rigged" / name, tmp_path)
    blender.run("weighting.characters", tmp_path)


def test_the_rig_section_in_a_window(windowed, tmp_path):
    windowed.run_in_window("rigging_window.main", tmp_path)
