"""The Paint section, where a story in an empty file will not do."""

import pytest


def test_strokes_and_feature_points_in_a_window(windowed, tmp_path):
    windowed.run_in_window("painting_window.main", tmp_path)


@pytest.mark.parametrize("name", ["Fox", "RiggedFigure"])
def test_a_rigged_models_blocks_lie_where_their_bones_weigh_most(blender, data, tmp_path, name):
    (tmp_path / "model.glb").write_bytes((data / "rigged" / f"{name}.glb").read_bytes())
    blender.run("starting_points.rigged", tmp_path)
