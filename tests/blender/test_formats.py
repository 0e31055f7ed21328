import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import shapes
from capture_files import (
    PRECISION,
    assert_alike,
    columns_of,
    forged,
    named,
    random_splats,
    read_ply,
    survey,
    write_las,
    write_ply,
)
from PIL import Image

import structsurfel as ss
from structsurfel._io.load import load_capture


def test_every_format_is_read_and_written_inside_blender(blender, tmp_path):
    (given := tmp_path / "in").mkdir()
    ply = write_ply(given / "3dgs.ply", columns_of(random_splats()))
    forged(ply, given / "compressed.ply", "compressed.ply")
    forged(ply, given / "a.splat", "splat")
    for version in (2, 3, 4):
        forged(ply, given / f"{version}.spz", "spz", spz_version=version)
    splat_files = list(given.iterdir())
    write_ply(given / "binary.ply", named("x y z", survey()), byte_order=">")
    write_ply(given / "text.ply", named("x y z", survey()), text=True)
    np.savetxt(given / "a.csv", survey(), "%.3f", ",", header="x,y,z")
    np.savetxt(given / "a.obj", survey(), "v %.3f %.3f %.3f")
    for name in ("a.las", "a.laz"):
        write_las(given / name, survey())
    model = ss.bake(shapes.capsule(), shapes.two_blocks(0.2), count=500)
    animation = ss.Animation(model, [shapes.at_rest(model), [shapes.motion((0, 1, 0))] * 2])
    animation.save(tmp_path / "lift.ssf")

    assert "Warning" not in blender.run("file_formats.convert_all", tmp_path)
    for path in splat_files:
        for suffix, precision in PRECISION.items():
            found = ss.load_splats(tmp_path / f"{path.name}.{suffix}")
            assert_alike(found, ss.load_splats(path), precision)
    for name in ("binary.ply", "text.ply", "a.csv", "a.obj", "a.las", "a.laz"):
        assert np.abs(read_ply(tmp_path / f"{name}.ply", *"xyz") - survey()).max() < 1e-4
    assert np.load(tmp_path / "between.npy") == pytest.approx(animation.transforms(0.02))
    assert len(ss.load_splats(tmp_path / "lift-1.spz")) == len(model.surfels)


CAPTURES = (
    *("points/cloud.glb", "points/cloud.obj", "points/ascii.pcd", "points/ball.e57"),
    *("points/scan.ptx", "points/points3D.txt", "points/rgb_two_labels.txt", "ply/pcl_rgb.ply"),
    *("points/note_two_lines.csv", "points/withheld_8bit.las", "splats/khr.glb"),
    *(
        "splats/z_up.ply",
        "splats/antialiased.spz",
        "splats/no_normals_aa.ply",
        "splats/axes_RFD.spz",
    ),
)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_captures_of_other_programs_come_in_as_they_do_in_python(any_blender, data, tmp_path):
    copies = [shutil.copy(data / "as_saved" / name, tmp_path) for name in CAPTURES]
    (tmp_path / "names.json").write_text(json.dumps([Path(each).name for each in copies]))
    any_blender.run("other_programs.captures", tmp_path)
    for number, path in enumerate(copies):
        expected, found = load_capture(path), np.load(tmp_path / f"{number}.npz")
        assert np.array_equal(found["positions"], expected.positions), path
        assert np.array_equal(found["colors"], () if expected.colors is None else expected.colors)


def test_near_labels_of_8_and_16_bits_stay_apart(blender, tmp_path):
    labels = np.array([[1, 2, -1, 3, 4]]).repeat(20, axis=1).repeat(100, axis=0)
    Image.fromarray(labels.astype(np.uint8)).save(tmp_path / "8.png")
    Image.fromarray(np.where(labels < 0, -1, 300 + labels).astype(np.uint16)).save(
        tmp_path / "16.png"
    )
    blender.run("other_programs.label_images", tmp_path)
