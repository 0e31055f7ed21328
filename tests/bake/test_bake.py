"""Bad input, progress and cancelling."""

import dataclasses
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import shapes
from records import arrays_in

import structsurfel as ss
from structsurfel._bake.bake import bake_aside
from structsurfel._io.ssf import model_to_bytes

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"faces": [(0, 1, 3)]}, "out of the range"),
        ({"faces": [(0, 1, -1)]}, "out of the range"),
        ({"faces": [(0, 1, 1.5)]}, "whole numbers"),
        ({"faces": [(0, 1)]}, "shape"),
        ({"faces": []}, "empty"),
        ({"faces": [(0, 1, 2), (0, 1)]}, "all triangles or all quads"),
        ({"vertices": [(0, 0, 0), (1, np.nan, 0), (0, 1, 0)]}, r"vertices\[1\]\[1\] is NaN"),
        ({"vertices": np.zeros((3, 2))}, "shape"),
        ({"vertices": "spot.obj"}, "numbers"),
        ({"uvs": np.zeros((5, 2))}, "uvs must have the shape"),
        ({"uvs": np.full((3, 2), np.inf)}, "finite"),
        ({"colors": np.full((3, 3), 300)}, "out of the range"),
        ({"texture": shapes.checkers(2, 2)}, "no UVs"),
    ],
)
def test_bad_meshes(arguments, cause):
    with pytest.raises(ss.InputError, match=cause):
        ss.Mesh(**{"vertices": TRIANGLE, "faces": [(0, 1, 2)], **arguments})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"source": ss.Mesh(TRIANGLE, [(0, 1, 2)])}, "no UVs"),
        ({"source": ss.Mesh(TRIANGLE, [(0, 1, 1)]), "hardness": [0, 0, 0]}, "no area"),
        ({"source": "spot.obj"}, "load_mesh"),
        ({"hardness": np.full((8, 8, 3), 255)}, "all white"),
        ({"hardness": np.zeros((8, 8, 4))}, "all white"),
        ({"hardness": np.zeros((0, 0, 3))}, "empty"),
        ({"hardness": [-1, -1, -1, -1]}, "no block"),
        ({"hardness": [0, 1]}, "2 labels for 4 vertices"),
        ({"hardness": np.zeros((9, 3))}, "9 colours for 4 vertices"),
        ({"hardness": np.full((8, 8, 3), np.nan)}, "NaN"),
        ({"hardness": None}, "hardness is None"),
        ({"softness": [0, 1, 2, 3]}, "not labels"),
        ({"count": 100, "spacing": 0.1}, "not both"),
        ({"count": 0}, "count"),
        ({"count": "many"}, "count"),
        ({"spacing": np.nan}, "spacing"),
        ({"spacing": -1}, "spacing"),
        ({"spacing": 1e-5}, "limit of 250 million"),
        ({"spacing": 1e-300}, "limit of 250 million"),
        ({"count": 10**12}, "limit of 250 million"),
        ({"blocks": 0}, "blocks"),
        ({"progress": 3}, "progress"),
    ],
)
def test_bad_bakes(arguments, cause):
    with pytest.raises(ss.InputError, match=cause):
        ss.bake(**{"source": shapes.sheet(), "hardness": shapes.two_blocks(0.2), **arguments})


def test_a_photograph_is_no_hardness_map():
    noise = np.random.default_rng(0).integers(0, 230, (400, 400, 3))
    with pytest.raises(ss.LimitError, match="one flat colour"):
        ss.bake(shapes.sheet(), noise, count=150_000)


@pytest.mark.parametrize("arguments", [{"count": 1}, {"spacing": 1e6}, {"spacing": 1e300}])
def test_a_spacing_larger_than_the_model(arguments):
    model = ss.bake(shapes.cube(), shapes.one_block(shapes.cube()), **arguments)
    assert len(model.surfels) == 1
    assert np.isfinite(ss.Player(model, "cpu").pose(shapes.at_rest(model)).surfels().radii).all()


@pytest.mark.parametrize(("scale", "advice"), [(1e-30, "source up"), (1e30, "source down")])
def test_a_source_too_small_or_large_for_float32_is_refused(scale, advice):
    mesh = shapes.sheet(cells=4)
    vertices = scale * mesh.vertices.astype(float)
    for source in (ss.Mesh(vertices, mesh.faces), ss.Points(vertices)):
        with pytest.raises(ss.LimitError, match=advice):
            ss.bake(source, np.zeros(len(vertices), int), count=20)


def test_arrays_of_any_type_and_layout():
    mesh = shapes.sheet(cells=4)
    odd = ss.Mesh(
        np.asfortranarray(mesh.vertices.astype(">f8")),
        mesh.faces.astype(np.uint8)[::-1][::-1],
        uvs=mesh.uvs.astype(np.float16)[mesh.faces],
    )
    plain = ss.bake(mesh, shapes.two_blocks(0.2), count=2000).surfels
    other = ss.bake(odd, np.asfortranarray(shapes.two_blocks(0.2) / 255), count=2000).surfels
    assert np.array_equal(plain.positions, other.positions)
    assert np.array_equal(plain.block, other.block)


def test_progress_rises_to_one_and_may_cancel_at_any_call():
    arguments = (shapes.sheet(), *ss.paint.cloth_grid(3, 2))
    calls = []
    model = ss.bake(*arguments, count=2000, progress=lambda *call: calls.append(call))
    fractions = [fraction for _, fraction in calls]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert {"sampling", "blocks", "weights"} < {stage for stage, _ in calls}
    assert f"{len(model.surfels):,} surfels" in str(model.report)
    for allowed in range(len(calls)):
        left = iter(range(allowed))
        with pytest.raises(StopIteration):
            ss.bake(*arguments, count=2000, progress=lambda *_, left=left: next(left))


@pytest.mark.linux
def test_ctrl_c_stops_a_long_bake():
    script = """if True:
        import sys, structsurfel as ss
        sheet = ss.Mesh([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [(0, 1, 2, 3)])
        ss.bake(sheet, [0, -1, -1, 1], count=8_000_000, progress=print)
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-u", "-c", script], **pipes) as process:
        assert process.stdout.readline().startswith("sampling")
        process.send_signal(signal.SIGINT)
        stages, errors = process.communicate()
    assert "KeyboardInterrupt" in errors
    assert "weights" not in stages


def test_baking_and_posing_need_numpy_alone():
    script = """if True:
        import sys
        sys.modules.update(PIL=None, trimesh=None, scipy=None, tqdm=None)
        import numpy as np, structsurfel as ss
        corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
        sheet = ss.Mesh(corners, [(0, 1, 2, 3)], uvs=corners[:, :2])
        model = ss.bake(sheet, *ss.paint.cloth_grid(2, 2), count=1000)
        print(ss.Player(model).pose(ss.MassSpring(model, pinned=[0]).transforms(0.1)))
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.startswith("<Frame"), result.stderr


def finished(running):
    while True:
        try:
            next(running)
        except StopIteration as end:
            return end.value


def test_a_bake_aside_gives_the_same_model_and_the_same_errors():
    sheet = ss.Mesh([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [(0, 1, 2, 3)])
    labels = [0, -1, -1, 1]
    aside = finished(bake_aside(sheet, labels, None, 5000))
    assert model_to_bytes(aside) == model_to_bytes(ss.bake(sheet, labels, count=5000))
    with pytest.raises(ss.InputError, match="no block"):
        finished(bake_aside(sheet, [-1] * 4, None, 5000))


@pytest.mark.linux
def test_closing_a_bake_aside_ends_its_thread():
    sheet = ss.Mesh([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [(0, 1, 2, 3)])
    ss.bake(sheet, [0, -1, -1, 1], count=100_000)  # Starts the pool's threads, which stay.
    before = set(Path("/proc/self/task").iterdir())
    running = bake_aside(sheet, [0, -1, -1, 1], None, 8_000_000)
    next(running)
    (thread,) = set(Path("/proc/self/task").iterdir()) - before
    running.close()
    # The kernel lists a thread for a moment after it has been joined.
    assert any(not thread.exists() or time.sleep(0.001) for _ in range(100))


def test_painted_spot_keeps_under_64_bytes_a_surfel(spot):
    """Its source's mesh and textures come on top, and do not grow with the count."""
    own = dataclasses.replace(spot, _source=None)
    kept = sum(array.nbytes for array in (*arrays_in(own), spot._source.surfel_faces))
    assert 36 < kept / len(spot.surfels) < 64


def test_surfels_that_follow_each_other_lie_together(spot):
    """Posing and culling depend on it."""
    assert (np.diff(spot.surfels.block) >= 0).all()
    for part, run, widest in ((spot.surfels.block < 0, 64, 16), (spot.surfels.block >= 0, 512, 50)):
        positions = spot.surfels.positions[part] / spot.spacing
        runs = positions[: len(positions) // run * run].reshape(-1, run, 3)
        assert np.median(np.ptp(runs, axis=1).max(axis=1)) < widest
