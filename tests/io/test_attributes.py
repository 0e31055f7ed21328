"""A source's own columns and its origin reach every frame and file, or the export says not."""

import pickle

import laspy
import numpy as np
import plyfile
import pytest
import shapes
from capture_files import (
    SURVEY,
    columns_of,
    named,
    random_splats,
    read_ply,
    read_with_gaussforge,
    survey,
    write_las,
    write_ply,
)

import structsurfel as ss
from structsurfel import _core
from structsurfel._io.load import load_capture
from structsurfel._pose.pose import Pose

pytestmark = pytest.mark.filterwarnings("error")

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
NAMES = [
    *("höhe", "hühe", "h_he", "高さ", "a b", "a_b", "a\nb", "", " ", "%41", "\udcff", "é" * 600),
    *("x", "X", "nx", "red", "r", "g", "b", "normal_x", "normal_y", "normal_z", "end_header"),
    *("radius", "block", "generated", "surfel_radius", "attribute_x", "packed_position"),
    *("scale", "rot", "scale_0", "rot_0", "f_rest_99", "f_dc_0", "w", "w_0", "w_low", "w_0_low"),
]


def noise(random, shape, dtype):
    """Any bits at all, but for signalling NaNs, which no conversion keeps."""
    if dtype == "?":
        return random.random(shape) < 0.5
    size = np.dtype(dtype).itemsize * int(np.prod(shape))
    values = np.frombuffer(random.bytes(size), dtype).reshape(shape)
    if dtype[0] == "f":
        return np.where(np.isnan(values), np.nan, values).astype(dtype)
    return values >> random.choice([0, 0, 4 * values.itemsize + 1, 12]).astype(dtype)


def odd_attributes(count, seed):
    random, rows = np.random.default_rng(seed), [(), (), (), (1,), (3,), (8,), (2, 3), (0,)]
    return {
        NAMES[index]: noise(random, (count, *rows[random.integers(8)]), str(random.choice(TYPES)))
        for index in random.permutation(len(NAMES))
    }


def assert_has(found, wanted):
    for name, values in wanted.items():
        np.testing.assert_array_equal(found[name], values, ascii(name), strict=True)


def strip(**attributes):
    """A cloud 3 long with a gap in its middle, and its labels."""
    places = shapes.patch(lambda u, v: (3 * u, v, 0.0), 45, 15)[0]
    places = places + np.random.default_rng(0).normal(size=places.shape) * (0.01, 0.01, 0.002)
    labels = np.select([places[:, 0] < 1, places[:, 0] > 2], [0, 1], -1)
    return places, labels, {"row": np.arange(len(places)), **attributes}


def pulled(model, device="cpu"):
    return ss.Player(model, device).pose([np.eye(4), shapes.motion(move=(3, 0, 0))])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("kind", ["points", "splats", "surfels"])
def test_any_attributes_come_back_from_a_ply_that_others_can_read(tmp_path, kind, seed):
    splats, path = (
        random_splats(40, 1, attributes=(wanted := odd_attributes(40, seed))),
        tmp_path / "a.ply",
    )
    points = ss.Points(splats.positions, attributes=wanted)
    subject = {"points": points, "splats": splats, "surfels": ss.stages.sample(points)}[kind]
    load = ss.load_splats if kind == "splats" else ss.load_points
    ss.export(subject, path)
    found = load(path)
    assert_has(found.attributes, wanted)
    assert len(found.attributes) == len(wanted) + {"points": 0, "splats": 4, "surfels": 3}[kind]
    assert (found.normals is None) == (kind != "surfels")
    assert np.array_equal(read_ply(path, *"xyz"), splats.positions)
    assert max(map(len, path.read_bytes().partition(b"\nend_header\n")[0].split(b"\n"))) < 1000
    ss.export(found, path)
    assert_has(load(path).attributes, found.attributes)


def test_the_ends_of_64_bit_integers_and_what_others_see_of_them(tmp_path):
    wanted = {
        "signed": np.array([-(2**63), 2**63 - 1, -(2**53) - 1]),
        "unsigned": np.array([0, 2**64 - 1, 2**53 + 1], np.uint64),
    }
    ss.export(ss.Points(np.eye(3), attributes=wanted), tmp_path / "a.ply")
    assert_has(ss.load_points(tmp_path / "a.ply").attributes, wanted)
    stored = plyfile.PlyData.read(tmp_path / "a.ply")["vertex"]
    for name, values in wanted.items():
        parts = zip(stored[name], stored[f"{name}_low"], strict=True)
        assert [int(high) + int(low) for high, low in parts] == values.tolist()


def test_a_note_that_an_editor_has_outdated_is_passed_over(tmp_path):
    given = {"flag": np.ones(3, bool), "uv": np.ones((3, 2)), "höhe": np.arange(3.0)}
    ss.export(ss.Points(np.eye(3), attributes=given), path := tmp_path / "a.ply")
    comments = plyfile.PlyData.read(path, mmap=False).comments
    comments += ["structsurfel attribute uv int8[999999999,999999999] vast"]
    edited = {"flag": np.full(3, 0.5), "uv_0": np.ones(3), "h_he": given["höhe"]}
    write_ply(path, named("x y z", np.eye(3)) | edited, comments=comments, text=True)
    found = ss.load_points(path).attributes
    assert list(found) == ["flag", "uv_0", "höhe"]
    assert found["flag"].tolist() == [0.5] * 3


def test_attributes_too_wide_for_a_header_are_refused(tmp_path):
    with pytest.raises(ss.LimitError, match="widest"):
        ss.export(ss.Points(np.eye(3), attributes={"a": np.ones((3, 60_000))}), tmp_path / "a.ply")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", ["csv", "untidy csv", "ply"])
def test_long_integers_in_text_keep_every_digit(tmp_path, form):
    random, count = np.random.default_rng(0), 5000
    wanted = {
        "time": 1_700_000_000_000_000_000 + np.arange(count),
        "signed": np.r_[-(2**63), 2**63 - 1, 2**53 + 1, noise(random, (count - 3,), "i8")],
        "unsigned": np.append(np.full(1, 2**64 - 1, "u8"), noise(random, (count - 1,), "u8")),
        "late": np.where(np.arange(count) < 4900, 7, 2**60 + 1),
        "real": random.normal(size=count) * 1e18,
    }
    cells = zip(*(values.tolist() for values in wanted.values()), strict=True)
    rows = [
        f"0.123456789012345678 {row} 0 {' '.join(map(str, each))}" for row, each in enumerate(cells)
    ]
    heading = [" ".join(["x y z", *wanted])]
    if form == "ply":
        heading = ["ply", "format ascii 1.0", f"element vertex {count}"]
        heading += [f"property float {axis}" for axis in "xyz"]
        heading += [f"property {values.dtype} {name}" for name, values in wanted.items()]
        heading += ["end_header"]
    if form == "untidy csv":
        rows.insert(400, "# a remark")
    (path := tmp_path / f"a.{form[-3:]}").write_text("\n".join([*heading, *rows, ""]))
    assert_has(ss.load_points(path).attributes, wanted)


@pytest.mark.parametrize("cell", ["18446744073709551616", "1.7e18", "17000000000000000.5"])
def test_what_no_integer_holds_stays_a_double(tmp_path, cell):
    (tmp_path / "a.csv").write_text(f"x,y,z,a\n1,2,3,{cell}\n4,5,6,1\n")
    assert_has(ss.load_points(tmp_path / "a.csv").attributes, {"a": np.array([float(cell), 1])})


@pytest.mark.parametrize(("suffix", "point_format"), [*(("las", n) for n in range(11)), ("laz", 8)])
def test_every_field_of_las_is_loaded_and_comes_back(tmp_path, suffix, point_format):
    random, las = np.random.default_rng(0), laspy.create(point_format=point_format)
    las.add_extra_dims(
        [
            laspy.ExtraBytesParams("stamp", "u8"),
            laspy.ExtraBytesParams("echo width", "3f4"),
            laspy.ExtraBytesParams("gain", "i2", scales=np.array([0.01]), offsets=np.array([5.0])),
        ]
    )
    las.x, las.y, las.z = survey().T
    rows = las.points.array
    for name in rows.dtype.names[3:]:
        rows[name] = noise(random, rows[name].shape, rows[name].dtype.str[1:]) + 1
    las.withheld[:] = 0
    las.write(path := tmp_path / f"a.{suffix}")
    stored = laspy.read(path)
    names = set(stored.point_format.dimension_names) - {*"XYZ", "red", "green", "blue"}
    wanted = {name: np.array(stored[name]) for name in names if np.any(stored[name])}
    assert {"stamp", "echo width", "gain", "return_number"} <= wanted.keys()
    if "red" in stored.point_format.dimension_names:
        wanted["color16"] = np.column_stack([stored.red, stored.green, stored.blue])
    points = ss.load_points(path)
    ss.export(points, tmp_path / "a.ply")
    for found in (points, ss.load_points(tmp_path / "a.ply")):
        assert found.attributes.keys() == wanted.keys()
        assert_has(found.attributes, wanted)


@pytest.mark.parametrize("flat", [False, True])
def test_a_splat_ply_comes_back_to_the_last_bit(tmp_path, flat):
    random, count = np.random.default_rng(0), 20_000
    columns = columns_of(random_splats(count, 1)) | named(
        "nx ny nz", random.random((count, 3), "f")
    )
    columns |= named("scale_0 scale_1 scale_2", random.normal(-2, 4, (count, 3)).astype("f"))
    columns |= {
        "opacity": (random.normal(size=count) * 10 ** random.uniform(-3, 2, count)).astype("f")
    }
    columns |= {"label": np.arange(count, dtype="u2"), "scales": np.ones(count, "u1")}
    if flat:
        del columns["scale_2"]
    given = ss.load_splats(write_ply(tmp_path / "a.ply", columns))
    assert_has(given.attributes, {"label": columns["label"], "attribute_scales": columns["scales"]})
    ss.export(given, path := tmp_path / "b.ply")
    assert_has(ss.load_splats(path).attributes, given.attributes)
    # A float32 opacity or scale cannot tell every logit or logarithm from the next.
    logits, logarithms = read_ply(path, "opacity", "scale_0").astype(float).T
    assert np.abs(np.tanh(logits / 2) - np.tanh(columns["opacity"].astype(float) / 2)).max() < 2e-7
    assert np.abs(logarithms - columns["scale_0"]).max() < 2e-7
    kept = ("label", "nx", "ny", "nz")
    assert np.array_equal(read_ply(path, *kept), read_ply(tmp_path / "a.ply", *kept))


@pytest.mark.parametrize("seed", range(5))
def test_discs_as_gaussians_keep_any_attributes_in_floats_which_gaussforge_needs(tmp_path, seed):
    points = ss.Points(random_splats(40).positions, attributes=odd_attributes(40, seed), up="-y")
    ss.export(points, path := tmp_path / "a.ply", format="3dgs")
    assert_has(ss.load_splats(path).attributes, points.attributes)
    assert np.array_equal(read_with_gaussforge(path).positions, points.positions)


def test_gaussforge_reads_splats_that_have_further_columns(tmp_path):
    splats = random_splats(attributes={"heat": np.ones((600, 2), "f")})
    ss.export(splats, tmp_path / "a.ply")
    assert np.array_equal(read_with_gaussforge(tmp_path / "a.ply").harmonics, splats.harmonics)


@pytest.mark.parametrize("kind", ["points", "splats"])
def test_frames_carry_attributes_and_the_origin(tmp_path, kind, device):
    places, labels, given = strip(**odd_attributes(len(strip()[0]), 0))
    source = ss.Points(places + SURVEY, attributes=given)
    if kind == "splats":
        scales = np.full(places.shape, 0.04)
        source = random_splats(
            len(places), positions=places + SURVEY, scales=scales, attributes=given
        )
    ss.bake(source, labels).save(tmp_path / "a.ssf")
    model = ss.load_model(tmp_path / "a.ssf")
    frame = pulled(model, device)
    whole, soft = frame.surfels(), frame.soft
    frame._poser.engine.whole(Pose.rest(2))  # A later pose must not disturb them.
    assert whole.generated.sum() > 100
    for surfels in (
        whole,
        soft,
        model.surfels,
        whole[whole.generated],
        pickle.loads(pickle.dumps(soft)),
    ):
        rows = surfels.attributes["row"]
        assert_has(surfels.attributes, {name: values[rows] for name, values in given.items()})
        # The pull is along x, and takes the gap from 1 to 4 long.
        offsets = surfels.positions + surfels.origin - SURVEY - places[rows]
        assert np.abs(offsets[:, 1:]).max() < 0.12
        if surfels is not model.surfels:
            eased = np.interp(places[rows, 0], (1, 2), (0, 3))
            assert np.abs(offsets[:, 0] - eased).max() < 0.7
    baked = whole.attributes["row"][~whole.generated]
    assert np.array_equal(np.sort(baked), given["row"])


def test_new_discs_take_nothing_from_a_surface_that_the_pose_brings_near():
    places, labels, _ = strip()
    both = np.vstack([places, places + (0, 0, 1)])
    sheet = np.repeat([0, 1], len(places))
    points = ss.Points(both, attributes={"sheet": sheet}, colors=np.outer(sheet, (255, 255, 255)))
    model = ss.bake(points, np.r_[labels, np.where(labels < 0, -1, labels + 2)])
    moves = [(0, 0, 0), (4, 0, 0), (0.1, 0, -1), (4.1, 0, -1)]
    surfels = ss.Player(model, "cpu").pose([shapes.motion(move=each) for each in moves]).soft
    assert np.array_equal(255 * surfels.attributes["sheet"], surfels.colors[:, 0])


def test_new_discs_take_nothing_from_the_other_side_of_a_thin_part():
    places, labels, _ = strip()
    places[:, 2], side = 0, np.repeat([0, 1], len(places))
    points = ss.Points(
        np.vstack([places, places + (0.03, 0.03, 0.01)]),
        normals=np.outer(2 * side - 1, (0, 0, 1)),
        attributes={"side": side},
    )
    surfels = pulled(ss.bake(points, np.tile(labels, 2))).soft
    assert surfels.generated.sum() > 100
    assert np.array_equal(surfels.attributes["side"], surfels.normals[:, 2] > 0)


def test_attributes_cost_a_frame_nothing_until_they_are_read(monkeypatch):
    places, labels, given = strip()
    frame = pulled(ss.bake(ss.Points(places, attributes=given), labels))
    monkeypatch.setattr(_core, "nearest_points", None)
    assert list(frame.soft.attributes) == list(frame.surfels().attributes) == ["row"]
    with pytest.raises(TypeError):
        frame.soft.attributes["row"]


def test_every_plain_export_of_a_survey_is_in_its_coordinates(tmp_path):
    places, labels, given = strip(radius=np.arange(len(strip()[0])) / 7)
    points = ss.Points(places + SURVEY, attributes=given)
    model = ss.bake(points, labels)
    frame = ss.Player(model, "cpu").pose([np.eye(4)] * 2)
    for subject in (
        *(points, points[places[:, 1] > 0.5], ss.stages.sample(points), model, model.surfels),
        *(model.surfels[5::3], frame, frame.soft, frame.surfels(), frame.surfels()[[4, -1]]),
    ):
        ss.export(subject, path := tmp_path / "a.ply")
        rows = read_ply(path, "row")[:, 0]
        assert np.abs(read_ply(path, *"xyz") - SURVEY - places[rows]).max() < 1e-5
        assert np.array_equal(read_ply(path, "radius")[:, 0], given["radius"][rows])
    assert np.array_equal(read_ply(path, "surfel_radius")[:, 0], subject.radii)


def test_rows_are_chosen_as_in_numpy():
    splats = random_splats(9)
    for rows in (slice(None, None, -2), [0, -1, 0], np.arange(9) % 2 == 0):
        part = splats[rows]
        assert np.array_equal(part.harmonics, splats.harmonics[rows])
        assert np.array_equal(part.colors, splats.colors[rows])
    for rows in (0, [9], [0.5], [True], (slice(None), 0), "x", slice(0)):
        with pytest.raises(ss.InputError):
            splats[rows]
    assert not len(ss.stages.sample(splats)[:0])


def test_sampling_with_a_map_keeps_the_sources_own_labels():
    places, labels, given = strip()
    points = ss.Points(places, attributes={"label": given["row"]})
    found = ss.stages.sample(points, hardness=labels).attributes
    assert np.array_equal(found["label"], labels)
    assert np.array_equal(found["attribute_label"], given["row"])


@pytest.mark.parametrize("name", ["a.ply", "a.spz", "a.splat"])
def test_a_frame_with_no_soft_surfels_is_exported_as_no_rows(tmp_path, name):
    splats = random_splats(degree=0, up="+y")
    soft = ss.Player(ss.bake(splats, np.zeros(600, int)), "cpu").pose([np.eye(4)]).soft
    ss.export(soft, tmp_path / name)
    with pytest.raises(ss.InputError, match=r"holds no|is empty"):
        load_capture(tmp_path / name)


def test_points_cannot_pass_for_gaussians():
    splats = random_splats(30)
    with pytest.raises(ss.InputError, match=r"make ss\.Splats"):
        ss.bake(ss.Points(splats.positions, attributes=splats.attributes), np.zeros(30, int))


@pytest.mark.parametrize("suffix", ["spz", "splat"])
def test_an_animation_says_once_which_columns_are_left_out(tmp_path, suffix):
    places, labels, given = strip(höhe=np.zeros(len(strip()[0])))
    model = ss.bake(ss.Points(places, attributes=given), labels)
    with pytest.warns(UserWarning, match="leaves out the columns 'row', 'höhe'") as caught:
        ss.export(ss.Animation(model, [[np.eye(4)] * 2] * 3), tmp_path / f"#.{suffix}")
    assert [each.filename for each in caught] == [__file__]


def test_an_export_names_what_else_the_file_held(tmp_path):
    faces = np.array([([0, 1, 2],)], [("vertex_indices", "i4", 3)])
    camera = np.zeros(1, [("focal", "f4")])
    after = [plyfile.PlyElement.describe(*each) for each in ((faces, "face"), (camera, "camera"))]
    mesh = ss.load_points(write_ply(tmp_path / "a.ply", named("x y z", np.eye(3)), after=after))
    with pytest.warns(UserWarning, match="the mesh's faces; the element 'camera'"):
        ss.export(mesh, tmp_path / "b.ply")
    las = laspy.read(write_las(tmp_path / "a.las", survey()))
    las.vlrs.append(laspy.VLR("LASF_Projection", 2112, record_data=b'LOCAL_CS["site"]\0'))
    las.write(tmp_path / "a.las")
    with pytest.warns(UserWarning, match="coordinate reference system"):
        ss.export(ss.load_points(tmp_path / "a.las"), tmp_path / "b.ply")


def _survey(path, length=10.0, colors=None):
    header = laspy.LasHeader(point_format=7, version="1.4")
    header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr('PROJCS["UTM 32N"]'))
    header.offsets, header.scales = (512e3, 5412e3, 0), (1e-3,) * 3
    survey = laspy.LasData(header)
    places = np.random.default_rng(0).random((500, 3)) * (length, 10, 0.01) + header.offsets
    survey.x, survey.y, survey.z = places.T
    if colors is not None:
        survey.red, survey.green, survey.blue = colors.T
    survey.write(path)
    return ss.load_points(path)


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_colours_show_rightly_and_keep_every_bit(tmp_path, bits):
    colors = np.random.default_rng(0).integers(1 << bits, size=(500, 3), dtype=np.uint16)
    points = _survey(tmp_path / "a.las", colors=colors)
    assert (points.colors == colors >> (bits - 8)).all()
    with pytest.warns(UserWarning, match=r"leaves out the coordinate reference system$"):
        ss.export(points, tmp_path / "a.ply")
    again = ss.load_points(tmp_path / "a.ply")
    assert (again.attributes["color16"] == colors).all()
    assert (again.colors == points.colors).all()
    widened = _survey(tmp_path / "b.las", colors=(colors & 255) * 257)
    assert "color16" not in widened.attributes


def test_a_surveys_bake_still_names_what_its_file_held(tmp_path):
    ss.bake(_survey(tmp_path / "a.las", 1e5), np.zeros(500, int)).save(tmp_path / "a.ssf")
    frame = ss.Player(ss.load_model(tmp_path / "a.ssf")).pose([np.eye(4)])
    with pytest.warns(UserWarning, match=r"last digits of positions.*coordinate reference system"):
        ss.export(frame, tmp_path / "a.ply")
