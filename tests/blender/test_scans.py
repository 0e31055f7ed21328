"""Captures, where a story in an empty file will not do."""

import re
import shutil

import numpy as np
from capture_files import named, read_ply, survey, write_las, write_ply
from scan_files import PCD_ENCODINGS, TURN, ptx_scan, room, write_e57, write_pcd

import structsurfel as ss


def test_a_capture_is_dropped_painted_baked_and_exported_in_a_window(windowed, tmp_path):
    windowed.run_in_window("scan_window.main", tmp_path)


def test_a_pose_is_mended_in_a_window_with_one_undo_step_for_each_stroke(windowed, tmp_path):
    windowed.run_in_window("mending_window.main", tmp_path)


def test_the_five_playbot_files_stand_up_as_one_scene(blender, data, tmp_path):
    for ending in (".compressed.ply", ".ply", ".splat", "_v3.spz", "_v4.spz"):
        shutil.copy(data / "splats" / f"playbot{ending}", tmp_path)
    blender.run("scanning.playbots", tmp_path)


def test_each_format_of_a_survey_goes_in_and_out(blender, tmp_path):
    for name in ("in.las", "in.laz"):
        write_las(tmp_path / name, survey())
    write_ply(tmp_path / "in.ply", named("x y z", survey()), text=True)
    np.savetxt(tmp_path / "in.csv", survey(), "%.3f", ",", header="x,y,z")
    blender.run("scanning.surveys", tmp_path)
    for suffix in ("las", "laz", "ply", "csv"):
        assert np.abs(read_ply(tmp_path / f"in.{suffix}.ply", *"xyz") - survey()).max() < 1e-3


def test_normals_face_the_scanner_after_an_import_a_turn_and_a_bake(blender, tmp_path):
    places, scanner = room().reshape(-1, 3), (4, 5, 6)
    fields = named("x y z", places + scanner)
    for encoding in PCD_ENCODINGS:
        write_pcd(tmp_path / f"room.{encoding}.pcd", fields, encoding, 1, "4 5 6 1 0 0 0")
    (tmp_path / "room.ptx").write_text(ptx_scan(room(), TURN, scanner))
    columns = named("cartesianX cartesianY cartesianZ", places)
    write_e57(tmp_path / "room.e57", columns | {"pose": (TURN, scanner)})
    blender.run("scanning.rooms", tmp_path)


def test_columns_outlast_an_edit_a_bake_and_an_ssf_and_a_lossy_export_says_so(blender, tmp_path):
    output = blender.run("round_trips.columns", tmp_path)
    assert len(re.findall("Warning: lossy.spz leaves out the columns .*'gps_time'", output)) == 2


def test_an_ssf_keeps_its_skeleton_and_clips(blender, data, tmp_path):
    mesh = ss.load_mesh(data / "rigged" / "Fox.glb")
    ss.bake(mesh, mesh.skin, count=4000).save(tmp_path / "model.ssf")
    blender.run("round_trips.character", tmp_path)


def test_a_real_survey_comes_back_to_the_millimetre(blender, data, tmp_path):
    given = shutil.copy(data / "points" / "b9_training.ply", tmp_path / "in.ply")
    blender.run("scan_motion.survey", tmp_path)
    wanted, found = (read_ply(path, *"xyz") for path in (given, tmp_path / "out.ply"))
    assert np.abs(wanted).max() > 100_000
    assert np.abs(np.sort(found, axis=0) - np.sort(wanted, axis=0)).max() < 1e-3
