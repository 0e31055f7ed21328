"""PCD, PTX, E57 and COLMAP's points, and the scanners' places that they give."""

import pickle
import struct
import sys
from contextlib import nullcontext

import numpy as np
import pye57
import pytest
from capture_files import SURVEY, named, survey, write_las
from clouds import ball
from scan_files import (
    CAMERAS,
    PCD_ENCODINGS,
    TURN,
    ptx_scan,
    rays,
    room,
    write_colmap,
    write_e57,
    write_pcd,
)

import structsurfel as ss
from structsurfel._host import placed

pytestmark = pytest.mark.filterwarnings("error")

BALL = ball(1500).astype(np.float32)
COLORS = np.random.default_rng(0).integers(0, 256, (1500, 3), np.uint8)
WORDS = COLORS.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32)
ROOM = room().reshape(-1, 3)
CARTESIAN, RGB = "cartesianX cartesianY cartesianZ", "colorRed colorGreen colorBlue"


def share_facing(points, directions):
    return ((ss.stages.sample(points).normals * directions).sum(axis=1) > 0).mean()


@pytest.mark.parametrize("name", ["ascii.pcd", "ball.e57", "scan.ptx", "points3D.txt"])
def test_the_saved_balls(data, name):
    wanted = np.loadtxt(data / "as_saved/points/rgb_two_labels.txt")
    if name == "scan.ptx":
        wanted = np.delete(wanted, np.s_[::10], axis=0)
    with pytest.warns(match="left out 150 of 1,500") if name == "scan.ptx" else nullcontext():
        points = ss.load_points(data / "as_saved/points" / name)
    assert points.positions == pytest.approx(wanted[:, :3], abs=2e-6)
    assert name == "ball.e57" or np.array_equal(points.colors, wanted[:, 3:6])
    if name == "scan.ptx":
        assert share_facing(points, (5, 0, 0) - points.positions) > 0.97
    else:
        assert share_facing(points, points.positions) == 1


@pytest.mark.parametrize("encoding", PCD_ENCODINGS)
@pytest.mark.parametrize(
    "packed",
    [{"rgb": WORDS.view("f4")}, {"rgba": WORDS | 0xFF000000}, {"rgb": WORDS.view("i4")}],
    ids=["float", "alpha", "signed"],
)
def test_pcd_fields_keep_their_types_and_shapes(tmp_path, encoding, packed):
    further = {"histogram": BALL[:, ::-1] * 2, "time": np.arange(1500, dtype="u8") + 2**63 + 1}
    fields = named("x y z", BALL) | {"_": np.ones((1500, 3), "u1")} | packed | further
    fields |= named("normal_x normal_y normal_z", -BALL)
    points = ss.load_points(write_pcd(tmp_path / "a.pcd", fields, encoding))
    assert np.array_equal(points.positions, BALL)
    assert np.array_equal(points.normals, -BALL)
    assert np.array_equal(points.colors, COLORS)
    assert list(points.attributes) == list(further)
    for name, values in further.items():
        assert points.attributes[name].dtype == values.dtype
        assert np.array_equal(points.attributes[name], values)


def test_an_old_pcd_with_the_colour_as_a_number_and_a_survey_in_floats(tmp_path):
    (path := tmp_path / "a.pcd").write_bytes(
        b"FIELDS x y z rgb\r\nPOINTS 2\r\nDATA ascii\r\n"
        b"500000.001 5000000.002 3 4.2108e+06\r\n500001.001 5000001.002 4 4294901760\r\n"
    )
    points = ss.load_points(path)
    assert points.colors.tolist() == [[0x40, 0x40, 0x70], [255, 0, 0]]
    assert points.positions[0] + points.origin == pytest.approx((500000.001, 5000000.002, 3), 1e-12)


def test_lzf_matches_may_be_long_and_overlap(tmp_path):
    packed = b"\x03" + struct.pack("<f", 1.5) + b"\xe0\xff\x03" + b"\xe0\x53\x03"
    head = b"FIELDS x y z\nPOINTS 30\nDATA binary_compressed\n" + struct.pack("<II", 11, 360)
    (path := tmp_path / "a.pcd").write_bytes(head + packed)
    assert np.array_equal(ss.load_points(path).positions, np.full((30, 3), 1.5))
    path.write_bytes(head + packed[:7] + b"\x04" + packed[8:])
    with pytest.raises(ss.InputError, match="do not decompress"):
        ss.load_points(path)


@pytest.mark.parametrize("encoding", PCD_ENCODINGS)
def test_an_organised_pcd_was_seen_from_its_default_viewpoint(tmp_path, encoding):
    places = ROOM.copy()
    places[::7] = np.nan
    path = write_pcd(tmp_path / "a.pcd", named("x y z", places), encoding, height=40)
    with pytest.warns(match="left out 515 of 3,600"):
        points = ss.load_points(path)
    assert share_facing(points, -points.positions) > 0.995


@pytest.mark.parametrize("centre", [(0, 0, 0), (0, 3, 0)])
def test_a_default_viewpoint_leaves_a_whole_ball_facing_out(tmp_path, centre):
    cases = [(BALL, 1), (BALL, 30)] + [(rays().reshape(-1, 3), 40)] * any(centre)
    for true, height in cases:
        path = write_pcd(tmp_path / "a.pcd", named("x y z", true + centre), "binary", height)
        assert share_facing(ss.load_points(path), true) == 1


def test_the_scanner_outlasts_selection_pickling_placing_and_thinning(tmp_path):
    fields = named("x y z", ROOM + 9)
    points = ss.load_points(write_pcd(tmp_path / "a.pcd", fields, "binary", 1, "9 9 9 1 0 0 0"))
    assert points.positions == pytest.approx(ROOM + 9)
    assert share_facing(pickle.loads(pickle.dumps(points[::-1])), -ROOM[::-1]) > 0.995
    mirror = TURN.as_matrix() * (1, -2, 1)
    assert share_facing(placed(points, mirror), -ROOM @ mirror.T) > 0.995
    few = ss.stages.sample(points, count=900)
    assert ((few.normals * (9 - few.positions)).sum(axis=1) > 0).mean() > 0.99
    with pytest.warns(match="leaves out the scanner's place"):
        ss.export(points, tmp_path / "a.ply")


def test_each_scan_of_a_ptx_is_registered_and_faces_its_own_scanner(tmp_path):
    first = room()
    first[0] = 0
    text = ptx_scan(first).replace("0.000000 0.000000 0.000000 0.5 10 20 30", "0 0 0 0.5")
    text += ptx_scan(room(), TURN, (9, 1, 2), tail="0.25", place=(500, 500, 500))
    (path := tmp_path / "a.ptx").write_text(text, newline="\r\n")
    with pytest.warns(match="left out 90 of 7,200"):
        points = ss.load_points(path)
    offsets = np.vstack([ROOM[90:], TURN.apply(ROOM)])
    scan = np.repeat([0, 1], [3510, 3600])
    assert points.positions == pytest.approx(offsets + np.outer(scan, (9, 1, 2)), abs=1e-5)
    assert np.array_equal(points.attributes["scan"], scan)
    assert np.array_equal(points.attributes["intensity"], 0.5 - scan / 4)
    assert (points.colors[0].tolist(), points.up) == ([10, 20, 30], "+z")
    assert share_facing(points, -offsets) > 0.995


def test_two_scanners_see_the_two_sides_of_a_sheet():
    places = np.random.default_rng(0).uniform(-1, 1, (4000, 3)) * (1, 1, 0.001)
    directions = np.outer(np.arange(4000) % 2 * 2 - 1, (0, 0, 3)) - places
    assert share_facing(ss.Points(places, to_scanner=directions), directions) == 1


def test_an_e57_as_pye57_writes_and_reads_it(tmp_path):
    columns = named(CARTESIAN, ROOM[:1500]) | named(RGB, COLORS) | {"intensity": BALL[:, 0]}
    with pye57.E57(str(tmp_path / "a.e57"), "w") as file:
        for shift in (SURVEY, np.add(SURVEY, 20)):
            file.write_scan_raw(
                columns, rotation=np.roll(TURN.as_quat(), 1), translation=np.array(shift, float)
            )
    with pye57.E57(str(tmp_path / "a.e57")) as file:
        scans = [file.read_scan(index, ignore_missing_fields=True) for index in (0, 1)]
    wanted = np.vstack([np.column_stack(list(scan.values())) for scan in scans])
    points = ss.load_points(tmp_path / "a.e57")
    assert np.abs(points.positions + points.origin - wanted).max() < 1e-5
    assert np.array_equal(points.colors[1500:], COLORS)
    assert np.array_equal(points.attributes["intensity"][:1500], BALL[:, 0])
    assert share_facing(points, np.tile(-TURN.apply(ROOM[:1500]), (2, 1))) > 0.995


def test_an_e57_of_spherical_and_invalid_points_with_normals(tmp_path):
    distance = np.linalg.norm(ROOM, axis=1)
    spherical = {
        "sphericalRange": distance,
        "sphericalAzimuth": np.arctan2(ROOM[:, 1], ROOM[:, 0]),
        "sphericalElevation": np.arcsin(ROOM[:, 2] / distance),
        "sphericalInvalidState": np.repeat([1, 2, 0], [5, 5, 3590]).astype("u1"),
    }
    with_normals = named(CARTESIAN, BALL) | named("nor:normalX nor:normalY nor:normalZ", BALL)
    path = write_e57(tmp_path / "a.e57", spherical, with_normals | {"pose": (TURN, (9, 0, 0))})
    with pytest.warns(match="left out 10 of 5,100"):
        points = ss.load_points(path)
    turned = TURN.apply(BALL.astype(float))
    wanted = np.vstack([ROOM[10:], turned + (9, 0, 0)])
    assert points.positions == pytest.approx(wanted, abs=1e-5)
    assert points.normals[3590:] == pytest.approx(turned, abs=1e-6)
    assert share_facing(points, np.vstack([-ROOM[10:], turned])) > 0.995


def test_an_e57_with_no_pose_was_seen_from_the_origin_if_it_is_a_grid_of_rays(tmp_path):
    cells = named("rowIndex columnIndex", np.mgrid[:40, :90].reshape(2, -1).T.astype("u2"))
    points = ss.load_points(write_e57(tmp_path / "a.e57", named(CARTESIAN, ROOM) | cells))
    assert share_facing(points, -ROOM) > 0.995


@pytest.mark.parametrize(
    ("values", "limits"),
    [
        (COLORS / 255, (0, 1)),
        (COLORS / 255, None),
        (COLORS.astype("u2") * 257, None),
        (COLORS.astype("u2") << 8, (0, 65535)),
        (COLORS.astype("u2"), (0, 255)),
        (COLORS.astype("u2"), None),
        (COLORS.astype("u2") * 2 + 100, (100, 610)),
        (COLORS, (0, 0)),
    ],
)
def test_e57_colours_go_by_their_limits(tmp_path, values, limits):
    scan = named(CARTESIAN, BALL) | named(RGB, values) | {"color_limits": limits}
    assert np.array_equal(ss.load_points(write_e57(tmp_path / "a.e57", scan)).colors, COLORS)


def test_a_missing_pye57_is_named(tmp_path, monkeypatch):
    path = write_e57(tmp_path / "a.e57", named(CARTESIAN, BALL))
    monkeypatch.setitem(sys.modules, "pye57.libe57", None)
    with pytest.raises(ImportError, match="pip install pye57"):
        ss.load_points(path)


@pytest.mark.parametrize("suffix", [".txt", ".bin"])
def test_colmap_points_face_a_camera_that_saw_them(tmp_path, suffix):
    seen_by = (BALL[:, 0] < 0).astype(int)
    tracks = [[camera] * (1 + row % 3) for row, camera in enumerate(seen_by)][:-1] + [[]]
    path = write_colmap(tmp_path, suffix, BALL.astype(float), COLORS, tracks)
    points = ss.load_points(path)
    assert np.array_equal(points.positions, BALL)
    assert np.array_equal(points.colors, COLORS)
    assert points.attributes["track_length"].tolist() == list(map(len, tracks))
    assert points.to_scanner[:-1] == pytest.approx((CAMERAS[seen_by] - BALL)[:-1], abs=1e-5)
    assert not points.to_scanner[-1].any()
    (images := path.with_stem("images")).write_bytes(images.read_bytes()[:50])
    with pytest.warns(match="the cameras' places are left out"):
        assert ss.load_points(path).to_scanner is None


def test_other_files_are_not_taken_for_colmaps(tmp_path):
    np.savetxt(tmp_path / "points3D.txt", np.hstack([BALL, COLORS]), "%.9g")
    assert np.array_equal(ss.load_points(tmp_path / "points3D.txt").positions, BALL)
    BALL.tofile(tmp_path / "lidar.bin")
    with pytest.raises(ss.InputError, match="not COLMAP's"):
        ss.load_points(tmp_path / "lidar.bin")


def sound_files(folder):
    for encoding in PCD_ENCODINGS:
        yield write_pcd(folder / f"{encoding}.pcd", named("x y z", BALL), encoding)
    for suffix in (".txt", ".bin"):
        yield write_colmap(folder, suffix, BALL, COLORS, [[0]] * 1500)
    yield write_e57(folder / "a.e57", named(CARTESIAN, BALL))
    (folder / "a.ptx").write_text(ptx_scan(room()))
    yield folder / "a.ptx"


@pytest.mark.parametrize("share", [0.01, 0.5, 0.99])
def test_cut_files_are_refused(tmp_path, share):
    for path in sound_files(tmp_path):
        contents = path.read_bytes()
        path.write_bytes(contents[: int(share * len(contents))])
        with pytest.raises(ss.InputError, match="cut short"):
            ss.load_points(path)


def test_counts_that_lie_are_refused(tmp_path):
    lies = {
        b" 1500": b" 900000000",
        b"40\n90\n": b"40000\n9000\n",
        b"\xdc\5\0\0\0": b"\0\0\0\x30\0",
    }
    for path in sound_files(tmp_path):
        contents = path.read_bytes().replace(b'Count="1500', b'Count="9500')
        for true, false in lies.items():
            contents = contents[:300].replace(true, false) + contents[300:]
        path.write_bytes(contents)
        with pytest.raises(ss.InputError, match=r"cut short|damaged"):
            ss.load_points(path)


@pytest.mark.parametrize("name", ["ascii.pcd", "a.ptx", "points3D.txt"])
def test_utf16_is_named(tmp_path, name):
    list(sound_files(tmp_path))
    (path := tmp_path / name).write_text(path.read_text("latin-1"), "utf-16")
    with pytest.raises(ss.InputError, match="UTF-16"):
        ss.load_points(path)


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize("point_format", range(11))
def test_withheld_points_are_left_out(tmp_path, point_format, suffix):
    places = survey()
    withheld = np.arange(len(places)) % 3 == 1
    columns = {"withheld": withheld, "intensity": np.arange(len(places))}
    if has_colors := point_format in (2, 3, 5, 7, 8, 10):
        # A withheld point's colour must not make the others pass for 16 bits.
        levels = np.where(withheld[:, None], 65535, COLORS[: len(places)].astype("u2"))
        columns |= named("red green blue", levels)
    path = write_las(tmp_path / f"a{suffix}", places, point_format, **columns)
    with pytest.warns(match=f"left out {withheld.sum()} of .* withheld"):
        points = ss.load_points(path)
    assert np.array_equal(points.attributes["intensity"], np.flatnonzero(~withheld))
    assert not has_colors or np.array_equal(points.colors, COLORS[: len(places)][~withheld])


@pytest.mark.parametrize("suffix", [".txt", ".bin"])
def test_colmap_opens_by_its_folder_and_not_by_its_images(tmp_path, suffix):
    write_colmap(tmp_path, suffix, np.eye(3), np.eye(3, dtype=int), [[0], [], [1, 0]])
    assert np.array_equal(ss.load_points(tmp_path).positions, np.eye(3))
    with pytest.raises(ss.InputError, match=f"open points3D{suffix}"):
        ss.load_points(tmp_path / f"images{suffix}")
