"""The Rig section, where a story in an empty file will not do."""

import shutil

import pytest


@pytest.fixture
def with_capture(tmp_path, data):
    """A folder with a raw capture of a figure whose arms are down."""
    shutil.copy(data / "captures" / "sintel_arms_down.splat", tmp_path / "raw.splat")
    shutil.copy(data / "captures" / "sintel_arms_down.npz", tmp_path / "truth.npz")
    return tmp_path


@pytest.mark.parametrize(
    "story",
    [
        "three_clicks_give_what_python_does",
        "a_saved_rig_is_repainted_cropped_and_baked",
        "a_new_rig_or_new_blocks_leave_the_file_s_points_alone",
        "isolate_parts_the_subject_from_its_set",
        "isolate_takes_the_thing_at_a_place",
        "no_figure_is_named_as_such",
    ],
)
def test_a_raw_capture(blender, with_capture, story):
    blender.run(f"raw_rigging.{story}", with_capture)


def test_real_characters_are_baked_with_their_weights(blender, tmp_path, data):
    for name in ("CesiumMan.glb", "Fox.glb"):
        shutil.copy(data / "rigged" / name, tmp_path)
    blender.run("weighting.characters", tmp_path)


def test_an_imported_armature_gives_blocks_with_no_weights(blender, tmp_path, data):
    shutil.copy(data / "rigged" / "CesiumMan.glb", tmp_path)
    blender.run("auto_rigging.imported_bones", tmp_path)


def test_the_rig_section_in_a_window(windowed, tmp_path):
    windowed.run_in_window("rigging_window.main", tmp_path)


def test_a_raw_capture_is_isolated_rigged_and_marked_in_a_window(windowed, with_capture):
    windowed.run_in_window("rigging_window.raw_capture", with_capture)
