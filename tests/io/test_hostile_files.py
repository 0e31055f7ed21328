"""Files that are made to do harm. tests/fuzz searches for more of them."""

import contextlib
import random
import time

import numpy as np
import odd_sources
import pytest
from hostile_models import KINDS, chunks_of, damaged, load_and_use, parted, write

import structsurfel as ss
from structsurfel._io import polygons


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return {kind: chunks_of(kind, tmp_path_factory.mktemp(kind)) for kind in KINDS}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.ssf"


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rounds", [1, pytest.param(12, marks=pytest.mark.slow)])
def test_a_fault_in_any_chunk_gives_an_error_or_a_model_that_can_be_used(sound, path, kind, rounds):
    chunks, pick, loaded = sound[kind], random.Random(kind).randrange, []
    for name in [*chunks] * rounds:
        write(chunks | {name: damaged(chunks[name], pick)}, path)
        loaded.append(load_and_use(path, draw=pick(4) < rounds))
    assert any(loaded)
    assert not all(loaded)


@pytest.mark.parametrize("kind", ["cloth", "gaussians"])
def test_attributes_of_any_name_and_shape(sound, path, kind):
    count = len(sound[kind]["surfels.radii"])
    odd = {"x": np.ones(count, "f2"), "": np.ones((count, 0)), "a\nb": np.ones((count, 2, 2), bool)}
    write(sound[kind] | {f"surfels.attributes.{name}": odd[name] for name in odd}, path)
    assert load_and_use(path, draw=False)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("bake_one", [odd_sources.meshes, odd_sources.captures])
def test_an_odd_source_gives_an_error_or_finite_frames(bake_one):
    baked = 0
    for seed in range(30):
        with contextlib.suppress(ss.Error):
            bake_one(random.Random(seed).randrange)
            baked += 1
    assert baked >= 10


def test_a_cage_that_would_take_gigabytes_is_refused(sound, path):
    grid = {"rig.cage_faces": np.tile(sound["cloth"]["rig.cage_faces"], (80, 1))}
    polygon = {
        "rig.carrier.corners": np.arange(15_000, dtype=np.int32) % 40,
        "rig.carrier.face_starts": np.array([0, 15_000], np.int32),
    }
    for chunks in (sound["cloth"] | grid | {"rig.cage_rounds": 8}, sound["cage"] | polygon):
        write(chunks, path)
        with pytest.raises(ss.LimitError, match=r"a\.ssf.*cage"):
            ss.load_model(path)
    obj = path.with_suffix(".obj")
    obj.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\ng 1\nf" + " 1 2 3" * 5000)
    with pytest.raises(ss.LimitError, match="15,000 corners"):
        ss.load_cage(obj)


def test_a_count_that_no_float_holds_is_refused(sound, path):
    counts = sound["cloud"]["report.counts"] | {"soft": 10**400}
    write(sound["cloud"] | {"report.counts": counts}, path)
    with pytest.raises(ss.InputError, match=r"report\.counts"):
        ss.load_model(path)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        ("cloud", "surfels.normals", -3e38),
        ("skin", "rig.weights", 1e19),
        ("cloth", "rig.cage_weights", 1e19),
        ("gaussians", "surfels.attributes.rotations", 3e38),
        ("gaussians", "surfels.attributes.scales", -1),
        ("gaussians", "surfels.attributes.opacity", 1.5),
    ],
)
def test_a_value_that_no_bake_makes_is_refused(sound, path, kind, name, value):
    array = sound[kind][name].copy()
    array[-1] = value
    write(sound[kind] | {name: array}, path)
    with pytest.raises(ss.InputError, match=f"damaged.*{name.split('.')[-1].rstrip('s')}"):
        ss.load_model(path)


@pytest.mark.parametrize("spacing", [1e-29, 1e29])
def test_a_spacing_that_no_bake_makes_is_refused(sound, path, spacing):
    write(sound["gaussians"] | {"spacing": spacing}, path)
    with pytest.raises(ss.InputError, match="spacing is outside"):
        ss.load_model(path)


def test_links_whose_area_overflows_are_refused(sound, path, device):
    write(sound["cloth"] | {"surfels.positions": sound["cloth"]["surfels.positions"] * 1e10}, path)
    model = ss.load_model(path)
    with pytest.raises(ss.InputError, match="gaps cannot be filled"):
        ss.Player(model, device).pose(parted(model))


def test_more_blocks_than_the_limit_are_refused(sound, path):
    many = {
        "blocks.names": [str(block) for block in range(65_536)],
        "blocks.colors": np.zeros((65_536, 3), np.uint8),
        "blocks.centers": np.zeros((65_536, 3), np.float32),
    }
    write(sound["cloud"] | many, path)
    with pytest.raises(ss.InputError, match="65,535 blocks"):
        ss.load_model(path)


# Work that grew with the square of these three runs would take far too long.


def test_a_title_with_a_long_run_of_spaces(tmp_path):
    (tmp_path / "a.csv").write_text("scan" + " " * 200_000 + "one\n1,2,3\n")
    assert ss.load_points(tmp_path / "a.csv").positions.tolist() == [[1, 2, 3]]


def test_a_material_file_of_blank_lines_that_is_named_again_and_again(tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl red\n" + "\n" * 300_000 + "Kd 1 0 0\n")
    triangle = "usemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3"
    (tmp_path / "a.obj").write_text(f"mtllib{' a.mtl' * 100_000}\n{triangle}")
    assert ss.load_mesh(tmp_path / "a.obj").materials[0].color.tolist() == [255, 0, 0]


def test_a_column_name_of_open_brackets(tmp_path):
    names = ["x", "y", "z", "(" * 50_000]
    columns = "".join(f"property float {name}\n" for name in names)
    header = f"ply\nformat ascii 1.0\nelement vertex 1\n{columns}end_header\n"
    (tmp_path / "a.ply").write_text(header + "1 2 3 4\n")
    assert list(ss.load_points(tmp_path / "a.ply").attributes) == names[3:]


def test_the_largest_discs_export_as_spz(sound, path):
    radii = np.full_like(sound["cloud"]["surfels.radii"], 3e38)
    write(sound["cloud"] | {"surfels.radii": radii}, path)
    with pytest.warns(UserWarning, match="clamps"):
        ss.export(ss.load_model(path), path.with_suffix(".spz"))


@pytest.mark.parametrize("shape", ["tangle", "spiral"])
def test_a_polygon_is_split_in_a_few_tries_for_each_corner(shape):
    along = np.linspace(3, 20, 1000)
    flat = np.r_[(along + 2) * np.exp(1j * along), (along * np.exp(1j * along))[::-1]]
    if shape == "tangle":
        flat = np.random.default_rng(0).permutation(flat)
    points = np.column_stack([flat.real, flat.imag, np.zeros(2000)])
    start = time.thread_time()
    a, b, c = flat[polygons.triangulate(points, np.arange(2000), np.int32([2000])).faces].T
    assert time.thread_time() - start < 1
    assert len(a) == 1998
    assert shape == "tangle" or ((b - a).conj() * (c - a)).imag.min() >= 0
