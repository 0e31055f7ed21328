import gzip
import re
import struct
import tracemalloc
import warnings

import numpy as np
import plyfile
import pytest
from capture_files import columns_of, forged, named, random_splats, survey, write_las, write_ply

import structsurfel as ss
from structsurfel._base.suffixes import SOURCE_SUFFIXES
from structsurfel._io.formats import FORMATS
from structsurfel._io.load import load_capture

NAMES = (
    *("points.ply", "text.ply", "mesh.ply", "3dgs.ply", "compressed.ply"),
    *("a.splat", "3.spz", "4.spz", "a.las", "a.laz"),
)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """300 points or Gaussians in each."""
    folder, places = tmp_path_factory.mktemp("files"), named("x y z", survey(300))
    faces = np.array([((0, 1, 2),)] * 99, [("vertex_indices", "i4", 3)])
    write_ply(folder / "points.ply", places)
    write_ply(folder / "text.ply", places, text=True)
    write_ply(folder / "mesh.ply", places, after=[plyfile.PlyElement.describe(faces, "face")])
    ply = write_ply(folder / "3dgs.ply", columns_of(random_splats(300, 1)))
    forged(ply, folder / "compressed.ply", "compressed.ply")
    forged(ply, folder / "a.splat", "splat")
    for version in (3, 4):
        forged(ply, folder / f"{version}.spz", "spz", spz_version=version)
    for name in ("a.las", "a.laz"):
        write_las(folder / name, survey(300))
    (folder / "a.xyz").write_text("1 2 3\n")
    (folder / "a.obj").write_text("v 1 2 3\n")
    return folder


def refusal(path, contents):
    """The error's text, having checked that little memory was asked for."""
    path.write_bytes(contents)
    tracemalloc.start()
    try:
        with pytest.raises(ss.InputError, match=path.name) as caught:
            load_capture(path)
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()
    return str(caught.value)


@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_is_cut_short_says_so(files, tmp_path, name):
    contents = (files / name).read_bytes()
    assert len(load_capture(files / name)) == 300
    # A .splat has no count, and a text file's last number may have had fewer digits.
    ends = np.linspace(5, len(contents) - (40 if name == "text.ply" else 1), 12).astype(int)
    for end in [*(ends | 1 if name == "a.splat" else ends), 17, 33, 101]:
        assert "cut short" in refusal(tmp_path / name, contents[:end])


@pytest.mark.parametrize("name", NAMES[:5])
@pytest.mark.parametrize("count", [400, 10**8, 10**30])
def test_a_ply_that_claims_too_much(files, tmp_path, name, count):
    contents = (files / name).read_bytes().replace(b"vertex 300", b"vertex %d" % count)
    assert "cut short" in refusal(tmp_path / name, contents)


@pytest.mark.parametrize("count", [400, 60_000, 2**32 - 1])
def test_other_files_that_claim_too_much(files, tmp_path, count):
    for name, place in (("3.spz", 8), ("4.spz", 8), ("a.las", 107), ("a.laz", 107), ("a.las", 100)):
        contents = (files / name).read_bytes()
        contents = bytearray(gzip.decompress(contents) if name == "3.spz" else contents)
        struct.pack_into("<I", contents, place, count)
        message = refusal(tmp_path / name, gzip.compress(contents) if name == "3.spz" else contents)
        assert "cut short" in message or "damaged" in message


def test_decompression_bombs(files, tmp_path):
    zeros = gzip.compress(bytes(20_000_000)) * 20
    header = struct.pack("<4sIIBBBB", b"NGSP", 3, 20_000_000, 0, 12, 0, 0)
    assert "cannot hold" in refusal(tmp_path / "a.spz", gzip.compress(header) + zeros)
    assert "goes on past" in refusal(tmp_path / "a.spz", (files / "3.spz").read_bytes() + zeros)
    laz = write_las(tmp_path / "a.laz", np.tile(survey(1), (2**21 + 1, 1)), 0)
    assert "the limit is 8 for each byte" in refusal(laz, laz.read_bytes())


def test_a_failed_download_is_no_splat(tmp_path):
    assert "it is text" in refusal(tmp_path / "a.splat", b"<html>Not found</html>\n".ljust(320))


@pytest.mark.parametrize("name", NAMES)
def test_flipped_bytes_give_an_error_or_finite_values(files, tmp_path, name):
    contents, random = (files / name).read_bytes(), np.random.default_rng(0)
    for place in [*random.integers(400, size=25), *random.integers(len(contents), size=10)]:
        damaged = bytearray(contents)
        damaged[place] ^= 1 << random.integers(8)
        (tmp_path / name).write_bytes(damaged)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            try:
                assert np.isfinite(load_capture(tmp_path / name).positions).all()
            except ss.InputError as error:
                assert name in str(error)


@pytest.mark.parametrize(
    ("loader", "name", "right"),
    [
        ("load_mesh", "points.ply", "load_points"),
        ("load_mesh", "compressed.ply", "load_splats"),
        ("load_mesh", "a.las", "load_points"),
        ("load_points", "3dgs.ply", "load_splats"),
        ("load_points", "4.spz", "load_splats"),
        ("load_mesh", "a.obj", "load_points"),
        ("load_splats", "points.ply", "load_points"),
        ("load_splats", "a.xyz", "load_points"),
        ("load_model", "a.splat", "load_splats"),
        ("load_animation", "a.obj", "load_points"),
    ],
)
def test_the_wrong_loader_names_the_right_one(files, loader, name, right):
    with pytest.raises(ss.InputError, match=f"read it with ss.{right}"):
        getattr(ss, loader)(files / name)


LOADERS = "load_mesh", "load_points", "load_splats", "load_model"
AS_SAVED = (
    *("gltf/instances.glb", "gltf/avatar.vrm", "obj/kd.obj", "obj/padded.stl", "ply/rgb_mesh.ply"),
    *("points/cloud.glb", "points/cloud.obj", "points/ascii.pcd", "points/ball.e57"),
    *("points/scan.ptx", "points/points3D.txt", "ply/pcl_rgb.ply", "ply/card.png"),
    *("splats/khr.glb", "splats/z_up.ply", "splats/antialiased.spz", "../sog/playbot/meta.json"),
)


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("name", AS_SAVED)
def test_no_message_names_a_loader_that_refuses_the_file_too(data, name):
    refusals = {}
    for loader in LOADERS:
        try:
            getattr(ss, loader)(data / "as_saved" / name)
        except ss.InputError as error:
            refusals[loader] = set(re.findall(r"ss\.(load_\w+)", str(error)))
    assert len(refusals) < len(LOADERS) or name.endswith(".png")
    for advised in refusals.values():
        assert not advised & refusals.keys()
        assert advised or name.endswith((".png", ".json"))


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize(
    ("name", "way"), [("a.FBX", "Blender"), ("a.usdz", "Blender"), ("a.ksplat", "splat-transform")]
)
def test_a_format_that_is_not_read_gets_a_way_to_convert_it(tmp_path, loader, name, way):
    (tmp_path / name).write_bytes(b"contents")
    with pytest.raises(ss.InputError, match=way) as refusal:
        getattr(ss, loader)(tmp_path / name)
    assert "ss.load" not in str(refusal.value)


def test_every_suffix_that_is_kept_from_being_overwritten_has_a_reader():
    assert set(SOURCE_SUFFIXES) <= FORMATS.keys()
