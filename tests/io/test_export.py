import contextlib
import dataclasses
import gzip
import zlib

import numpy as np
import plyfile
import pytest
import shapes
from capture_files import (
    PRECISION,
    SURVEY,
    assert_alike,
    in_spz_axes,
    random_splats,
    read_ply,
    read_with_gaussforge,
    turn_of,
)

import structsurfel as ss
from structsurfel._io.signatures import is_own

pytestmark = pytest.mark.filterwarnings("error")
# From y up to the axes of a 3DGS PLY.
HALF_TURN = np.array([1, -1, -1])


def read(path):
    found = read_with_gaussforge(path)
    return in_spz_axes(found) if path.suffix == ".spz" else found


@pytest.fixture(scope="module")
def frame():
    model = ss.bake(shapes.capsule((0.3, 0.5, 0.2)), shapes.two_blocks(0.2), count=4000)
    return ss.Player(model, "cpu").pose([np.eye(4), shapes.motion((0, 0, 0.4), (0.5, 0.2, 0))])


@pytest.mark.parametrize("suffix", PRECISION)
@pytest.mark.parametrize("degree", [0, 1, 3])
def test_gaussians_come_back_through_gaussforge_and_through_us(tmp_path, suffix, degree):
    splats, path = random_splats(degree=degree), tmp_path / f"a.{suffix}"
    loses = suffix == "splat" and degree > 0
    with pytest.warns(UserWarning, match="the harmonics") if loses else contextlib.nullcontext():
        ss.export(splats, path)
    for found in (read(path), ss.load_splats(path)):
        assert found.harmonics.shape[1] == (1 if suffix == "splat" else (degree + 1) ** 2)
        assert_alike(found, splats, PRECISION[suffix])


def test_a_sigma_of_a_hundredth_is_stored_as_its_logarithm_and_nothing_as_infinity(tmp_path):
    splats = random_splats(2, 0, scales=[(0.01, 0.01, 0), (0, 0, 0)], opacity=[0, 1])
    ss.export(splats, tmp_path / "a.ply")
    stored = read_ply(tmp_path / "a.ply", "scale_0", "scale_2", "opacity")
    assert stored[0, 0] == pytest.approx(-4.605, abs=5e-4)
    assert stored[0, 1] < -10
    assert np.isfinite(stored).all()
    assert np.allclose(read(tmp_path / "a.ply").opacity, (0, 1), atol=1e-6)


@pytest.mark.parametrize("suffix", PRECISION)
def test_discs_become_flat_gaussians(frame, tmp_path, suffix):
    path, discs = tmp_path / f"a.{suffix}", frame.surfels()
    ss.export(frame, path, format="3dgs" if suffix == "ply" else None)
    found = read(path)
    assert np.allclose(found.positions, discs.positions * HALF_TURN, atol=2e-4)
    assert np.abs(found.colors.astype(int) - discs.colors).max() <= 1
    assert np.allclose(turn_of(found).apply((0, 0, 1)), discs.normals * HALF_TURN, atol=0.03)
    thinnest_in_spz = np.exp(-9.99)
    assert (found.scales[:, 2] < np.maximum(0.01 * found.scales[:, 0], thinnest_in_spz)).all()


def test_one_layer_of_such_gaussians_is_closed(tmp_path):
    model = ss.bake(shapes.sheet(), shapes.two_blocks(0.2), count=1500)
    frame = ss.Player(model, "cpu").pose([np.eye(4), shapes.motion(move=(0.6, 0, 0))])
    ss.export(frame, tmp_path / "a.spz")
    middle = frame.soft.positions.mean(axis=0) * HALF_TURN
    camera = ss.Camera(middle - (0, 0, 2.5), middle)
    assert (
        ss.render(ss.load_splats(tmp_path / "a.spz"), camera=camera, size=(160, 160))[..., 3].min()
        >= 249
    )


def test_a_posed_gaussian_frame(tmp_path):
    splats = random_splats(degree=2)
    model = ss.bake(splats, np.digitize(splats.positions[:, 0], (-0.5, 0.5)) * 2 % 3 - 1)
    frame = ss.Player(model, "cpu").pose([np.eye(4), shapes.motion((0, 0.5, 0), (1, 0, 0))])
    ss.export(frame, tmp_path / "a.ply")
    wanted = ss.Splats(frame.surfels().positions, **frame.surfels().attributes)
    assert_alike(read(tmp_path / "a.ply"), wanted, (0, 1e-5, 1e-5, 1e-6, 0))
    with pytest.warns(UserWarning, match="leaves out the scales, rotations and harmonics"):
        ss.export(frame, tmp_path / "a.ply", format="ply")
    assert np.array_equal(ss.load_points(tmp_path / "a.ply").attributes["opacity"], wanted.opacity)


def test_bare_points_get_discs_first(frame, tmp_path):
    discs = frame.model.surfels
    ss.export(ss.Points(discs.positions), tmp_path / "a.splat")
    normals = turn_of(read(tmp_path / "a.splat")).apply((0, 0, 1))
    assert np.median(np.abs((normals * discs.normals * HALF_TURN).sum(axis=1))) > 0.99


def test_other_readers_find_attributes_in_plain_properties(tmp_path):
    rows = np.arange(3)
    attributes = {
        **{"label": rows, "time": rows * 2**40, "höhe m": rows / 3, "flag": rows > 0},
        **{"uv": np.ones((3, 2), "f2"), "x": rows + 9, "matrix": np.ones((3, 3, 3))},
    }
    ss.export(ss.Points(np.eye(3), attributes=attributes), tmp_path / "a.ply")
    stored = plyfile.PlyData.read(tmp_path / "a.ply")["vertex"].data
    assert stored.dtype.names == (
        *("x", "y", "z", "label", "time", "h_he_m", "flag", "uv_0", "uv_1", "attribute_x"),
        *(f"matrix_{index}" for index in range(9)),
    )
    assert stored[2].tolist() == (0, 0, 1, 2, 2**41, 2 / 3, 1, 1, 1, 11, *[1] * 9)


@pytest.mark.parametrize("suffix", PRECISION)
def test_splat_formats_hold_a_survey_relative_to_its_origin(frame, tmp_path, suffix):
    model = dataclasses.replace(frame.model, origin=SURVEY, up="-y")
    path = tmp_path / f"a.{suffix}"
    with pytest.warns(UserWarning, match=r"relative to \(412000.0, 500000.0, 80.0\)"):
        ss.export(model, path, format="3dgs" if suffix == "ply" else None)
    assert np.allclose(read(path).positions, model.surfels.positions, atol=2e-4)
    if suffix == "ply":
        found = ss.load_splats(path)
        assert (
            np.abs(found.positions + found.origin - SURVEY - model.surfels.positions).max() < 1e-6
        )


@pytest.mark.parametrize(("size", "bits"), [(1, 12), (0.02, 14), (2000, 11)])
def test_spz_fits_its_steps_to_the_scene(tmp_path, size, bits):
    usual = random_splats()
    splats = random_splats(positions=usual.positions * size, scales=usual.scales * size)
    ss.export(splats, tmp_path / "a.spz")
    assert gzip.decompress((tmp_path / "a.spz").read_bytes())[13] == bits
    assert np.abs(read(tmp_path / "a.spz").positions - splats.positions).max() <= 2.0 ** -(bits + 1)


def test_values_past_the_range_of_spz_are_clamped_and_never_wrap(tmp_path):
    path = tmp_path / "a.spz"
    with pytest.warns(UserWarning, match="clamps"):
        ss.export(random_splats(1, scales=[(1e4, 1, 1)], harmonics=np.full((1, 4, 3), 9)), path)
    found = read(path)
    assert found.scales.max() == pytest.approx(379, abs=1)
    assert found.harmonics.min() > 0.99
    with pytest.warns(UserWarning, match="very far out"):
        ss.export(random_splats(3, positions=np.eye(3) * (1, 1, 8e6)), path)
    before = path.read_bytes()
    with pytest.raises(ss.LimitError, match="3DGS PLY"):
        ss.export(random_splats(3, positions=np.eye(3) * (1, 1, 9e6)), path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.spz", {"format": "ply"}, "can be 'spz'"),
        ("a.ply", {"format": "2dgs"}, "'ply' or '3dgs'"),
        ("a.ply", {"frames": range(2)}, "needs an animation"),
        ("a.ssf", {}, "call the model's"),
    ],
)
def test_wrong_arguments(tmp_path, name, options, message):
    with pytest.raises(ss.InputError, match=message):
        ss.export(random_splats(3), tmp_path / name, **options)


def test_surfels_made_by_hand_are_converted_and_checked(tmp_path):
    positions = np.eye(3, dtype=np.float32)
    given = [positions, np.eye(3, dtype=int), [1, 2, 3], np.eye(3), [0, 0, -1], [0, 0, 1]]
    ss.export(ss.Surfels(*given), tmp_path / "a.ply")
    loaded = ss.load_points(tmp_path / "a.ply")
    assert np.array_equal(loaded.colors, 255 * np.eye(3))
    assert loaded.attributes["radius"].tolist() == [1, 2, 3]
    assert positions.flags.writeable
    with pytest.raises(ss.InputError, match=r"radii must have the shape \(3,\)"):
        ss.Surfels(*given[:2], [1, 2], *given[3:])
    with pytest.raises(ss.InputError, match="'heat' must have 3 rows"):
        ss.Surfels(*given, {"heat": [1]})


def test_spz_says_when_it_clamps_much_of_the_colour(tmp_path):
    harmonics = np.full((1000, 4, 3), 0.5)
    harmonics[0, 1] = 2
    ss.export(random_splats(1000, harmonics=harmonics), tmp_path / "a.spz")
    harmonics[:500, 1] = 2
    with pytest.warns(UserWarning, match="leaves out the strongest colours"):
        ss.export(random_splats(1000, harmonics=harmonics), tmp_path / "a.spz")


def test_spz_is_one_signed_gzip_stream_whatever_the_thread_count(tmp_path, configure):
    splats, files = random_splats(70_000, 1), []
    for threads in (1, 3):
        configure(threads)
        ss.export(splats, tmp_path / "a.spz")
        files.append((tmp_path / "a.spz").read_bytes())
    assert files[0] == files[1]
    # Some viewers stop at the end of the first stream.
    stream = zlib.decompressobj(16 + zlib.MAX_WBITS)
    assert len(stream.decompress(files[0])) == 16 + 70_000 * 29
    assert stream.eof and not stream.unused_data
    assert is_own(tmp_path / "a.spz")
    assert_alike(read(tmp_path / "a.spz"), splats, PRECISION["spz"])
