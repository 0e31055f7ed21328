import gzip
import struct

import numpy as np
import plyfile
import pytest
from capture_files import (
    PRECISION,
    assert_alike,
    columns_of,
    forged,
    in_spz_axes,
    named,
    random_splats,
    read_with_gaussforge,
    rows_of,
    turn_of,
    write_ply,
)
from gaussian_pictures import colors_seen
from scipy.spatial import cKDTree

import structsurfel as ss

pytestmark = pytest.mark.filterwarnings("error")

SPLATS = random_splats()
# Others' writers keep 4 bits of the higher harmonics, rounding twice.
COARSE_SPZ = (*PRECISION["spz"][:4], 0.067)


@pytest.fixture
def ply(tmp_path):
    return write_ply(tmp_path / "a.ply", columns_of(SPLATS))


def matched(found, wanted):
    """Compressed files are sorted along a curve."""

    def key(splats):
        return np.hstack([splats.positions, np.log(splats.scales) / 10])

    return rows_of(wanted, cKDTree(key(wanted)).query(key(found))[1])


@pytest.mark.parametrize("degree", range(4))
@pytest.mark.parametrize("encoding", [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}])
def test_3dgs_ply_of_each_degree_in_any_order(tmp_path, degree, encoding):
    splats = random_splats(50, degree)
    columns = dict(sorted(columns_of(splats).items())) | {"label": np.arange(50, dtype="u1")}
    found = ss.load_splats(write_ply(tmp_path / "a.ply", columns, **encoding))
    assert found.harmonics.shape == splats.harmonics.shape
    assert_alike(found, splats, PRECISION["ply"])
    assert found.attributes.keys() - splats.attributes.keys() == {"label"}


def test_a_ply_with_no_third_scale_has_flat_discs(tmp_path):
    columns = columns_of(SPLATS)
    del columns["scale_2"]
    found = ss.load_splats(write_ply(tmp_path / "a.ply", columns))
    assert np.allclose(found.scales, SPLATS.scales * (1, 1, 0), atol=0)


def test_plain_colours_stand_in_for_harmonics(tmp_path):
    columns = {name: it for name, it in columns_of(SPLATS).items() if not name.startswith("f_")}
    path = write_ply(tmp_path / "a.ply", columns | named("red green blue", SPLATS.colors))
    assert np.array_equal(ss.load_splats(path).colors, SPLATS.colors)


def test_an_infinite_scale_and_a_nan_position_are_reported_and_left_out(tmp_path):
    columns = {name: values.copy() for name, values in columns_of(SPLATS).items()}
    columns["scale_1"][2], columns["y"][5], columns["f_rest_44"][9] = np.inf, np.nan, np.nan
    for part in range(4):
        columns[f"rot_{part}"][11] = 0
    # These are what converters write for an opacity of 1 and a scale of 0.
    columns["opacity"][0], columns["scale_0"][1] = np.inf, -np.inf
    with pytest.warns(UserWarning, match=r"a\.ply: left out 4 of 600 Gaussians"):
        found = ss.load_splats(write_ply(tmp_path / "a.ply", columns))
    assert np.array_equal(found.positions, np.delete(SPLATS.positions, [2, 5, 9, 11], axis=0))
    assert (found.opacity[0], found.scales[1, 0]) == (1, 0)
    assert np.isfinite(found.scales).all()


def test_harmonics_of_degree_4_are_cut_to_3(tmp_path):
    rest = np.pad(SPLATS.harmonics[:, 1:], ((0, 0), (0, 9), (0, 0)), constant_values=5)
    columns = {f"f_rest_{n}": it for n, it in enumerate(rest.swapaxes(1, 2).reshape(-1, 72).T)}
    with pytest.warns(UserWarning, match="past degree 3"):
        found = ss.load_splats(write_ply(tmp_path / "a.ply", columns_of(SPLATS) | columns))
    assert np.array_equal(found.harmonics, SPLATS.harmonics)


@pytest.mark.parametrize("version", [2, 3, 4])
@pytest.mark.parametrize("degree", [0, 3])
def test_spz_is_as_gaussforge_reads_it_but_for_the_axes(tmp_path, version, degree):
    ply = write_ply(tmp_path / "a.ply", columns_of(random_splats(degree=degree)))
    path = forged(ply, tmp_path / "a.spz", "spz", spz_version=version)
    wanted = in_spz_axes(read_with_gaussforge(path))
    assert_alike(ss.load_splats(path), wanted, (0, 1e-6, 1e-3, 1e-6, 1e-6))


def test_spz_1_has_half_floats(ply, tmp_path):
    path = forged(ply, tmp_path / "a.spz", "spz", spz_version=2)
    wanted, body = ss.load_splats(path), gzip.decompress(path.read_bytes())
    halves = (SPLATS.positions * np.logspace(-7, 4, 600)[:, None]).astype("<f2")
    path.write_bytes(gzip.compress(b"NGSP\1" + body[5:16] + halves.tobytes() + body[16 + 5400 :]))
    found = ss.load_splats(path)
    assert np.array_equal(found.positions, halves * (1, -1, -1))
    assert np.array_equal(found.harmonics, wanted.harmonics)


def test_spz_that_names_its_own_axes(ply, tmp_path):
    path = forged(ply, tmp_path / "a.spz", "spz", spz_version=4)
    contents = bytearray(path.read_bytes())
    right_down_forward = struct.pack("<II3sIII", 0x12340001, 3, b"abc", 0xADBE0003, 4, 6)
    contents[14] |= 2
    contents[16] += len(right_down_forward)
    path.write_bytes(contents[:32] + right_down_forward + contents[32:])
    assert_alike(ss.load_splats(path), SPLATS, COARSE_SPZ)


SPZ_CODES = "LDB RDB LUB RUB LDF RDF LUF RUF LFD RFD LFU RFU LBD RBD LBU RBU"


@pytest.mark.parametrize(("code", "letters"), list(enumerate(SPZ_CODES.split(), 1)))
def test_spz_in_any_axes_is_the_same_scene_and_not_its_mirror_image(ply, tmp_path, code, letters):
    path = forged(ply, tmp_path / "a.spz", "spz", spz_version=3)
    stored, body = read_with_gaussforge(path), bytearray(gzip.decompress(path.read_bytes()))
    body[14] |= 2
    path.write_bytes(gzip.compress(body + struct.pack("<III", 0xADBE0003, 4, code)))
    found = ss.load_splats(path)
    # A row for each of the file's axes: how far it points right, down and forward.
    axes = np.array([[(it == a) - (it == b) for a, b in ("RL", "DU", "FB")] for it in letters])
    assert np.array_equal(found.positions, stored.positions @ axes)
    assert found.up == "-y"
    ours, theirs = (turn_of(it).as_matrix() * it.scales[:, None] for it in (found, stored))
    theirs = axes.T @ theirs
    assert np.allclose(ours @ ours.mT, theirs @ theirs.mT, atol=2e-3 * stored.scales.max() ** 2)
    rays = np.random.default_rng(0).normal(size=(len(found), 3))
    seen = colors_seen(found.harmonics, rays @ axes)
    assert np.allclose(seen, colors_seen(stored.harmonics, rays), atol=1e-4)


def test_the_saved_spz_with_z_down(data):
    found = ss.load_splats(data / "as_saved" / "splats" / "axes_RFD.spz")
    assert (found.positions.tolist(), found.up) == ([[1, 3, 2]], "-y")


@pytest.mark.parametrize(("vector", "up"), [("0 -0.99 0.1", "-y"), ("[0.0, 1e-3, 1.0]", "+z")])
def test_brush_gives_its_vertical_axis_as_a_vector(ply, vector, up):
    comment = f"comment Vertical axis: {vector}\nelement".encode()
    ply.write_bytes(ply.read_bytes().replace(b"element", comment, 1))
    assert ss.load_splats(ply).up == up


def test_the_saved_cone_still_has_z_up_after_an_export(data, tmp_path):
    cone = ss.load_splats(data / "as_saved" / "splats" / "z_up.ply")
    ss.export(cone, tmp_path / "a.ply")
    again = ss.load_splats(tmp_path / "a.ply")
    assert (cone.up, again.up) == ("+z", "+z")
    assert np.array_equal(again.positions, cone.positions)
    ss.export(cone, tmp_path / "a.spz")
    heights = -ss.load_splats(tmp_path / "a.spz").positions[:, 1]
    assert np.allclose(heights, cone.positions[:, 2], atol=1e-3)


def test_compressed_ply_and_splat_from_gaussforge(ply, tmp_path):
    found = ss.load_splats(forged(ply, tmp_path / "b.ply", "compressed.ply"))
    assert found.harmonics.shape[1] == 16
    # It orders the further harmonics as the format's makers do not, so Playbot checks those.
    found = ss.Splats(found.positions, **found.attributes | {"harmonics": found.harmonics[:, :1]})
    assert_alike(found, matched(found, SPLATS), (0.002, 0.0015, 0.005, 0.002, 0.016))
    found = ss.load_splats(forged(ply, tmp_path / "a.splat", "splat"))
    assert_alike(found, matched(found, SPLATS), PRECISION["splat"])


def test_an_early_compressed_ply_has_no_colour_bounds(tmp_path):
    ends = [
        f"{end}_{of}{axis}" for of in ("", "scale_") for end in ("min", "max") for axis in "xyz"
    ]
    chunk = np.array([(0, 0, 0, 1, 2, 3, -2, -2, -2, 0, 0, 0)], [(name, "f4") for name in ends])
    words = np.array([[0xFFFFFFFF, 0x20080200, 0, 0xFF3300FF]], "u4")
    columns = named("packed_position packed_rotation packed_scale packed_color", words)
    before = [plyfile.PlyElement.describe(chunk, "chunk")]
    found = ss.load_splats(write_ply(tmp_path / "a.ply", columns, before))
    assert (found.positions.tolist(), found.colors.tolist()) == ([[1, 2, 3]], [[255, 51, 0]])
    assert np.allclose(found.rotations, (1, 0, 0, 0), atol=1e-3)


@pytest.mark.parametrize(
    ("name", "precision"),
    [
        # The base colours span 15.8, in 255 steps.
        (".compressed.ply", (0.001, 0.005, 0.005, 0.002, 0.031)),
        (".splat", PRECISION["splat"]),
        ("_v3.spz", COARSE_SPZ),
        ("_v4.spz", COARSE_SPZ),
    ],
)
def test_the_playbot_files_are_one_scene(data, name, precision):
    scene = ss.load_splats(data / "splats" / "playbot.ply")
    found = ss.load_splats(data / "splats" / f"playbot{name}")
    assert found.harmonics.shape == (31_000, 1 if name == ".splat" else 9, 3)
    wanted = matched(found, scene) if "compressed" in name else scene
    harmonics = wanted.harmonics.copy()
    # What lies past a format's range is clamped.
    base, rest = {".splat": (0.5 / 0.28209479, 0), ".compressed.ply": (np.inf, 4)}.get(
        name, (10 / 3, 1)
    )
    harmonics[:, 0], harmonics[:, 1:] = (
        harmonics[:, 0].clip(-base, base),
        harmonics[:, 1:].clip(-rest, rest),
    )
    clamped = ss.Splats(wanted.positions, **wanted.attributes | {"harmonics": harmonics})
    assert_alike(found, clamped, precision)


def test_the_thread_count_changes_no_byte(tmp_path, configure):
    ss.export(random_splats(40_000, 1), tmp_path / "a.spz")
    loads = []
    for threads in (1, 3):
        configure(threads)
        loads.append(ss.load_splats(tmp_path / "a.spz"))
    assert_alike(*loads, (0, 0, 1e-15, 0, 0))
