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

import structsurfel as ss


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
    for name in ("binary.ply", "text.ply", "a.csv", "a.las", "a.laz"):
        assert np.abs(read_ply(tmp_path / f"{name}.ply", *"xyz") - survey()).max() < 1e-4
    assert np.load(tmp_path / "between.npy") == pytest.approx(animation.transforms(0.02))
    assert len(ss.load_splats(tmp_path / "lift-1.spz")) == len(model.surfels)
