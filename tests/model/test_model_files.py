import dataclasses
import json
import os
import struct
import zlib

import numpy as np
import plyfile
import pytest

import structsurfel as ss
from structsurfel._model import chunks

GAUSSIAN_CHUNKS = "rig.rims", "rig.rim_blocks", "rig.levels", "rig.slopes"


@pytest.fixture(scope="module")
def model():
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    mesh = ss.Mesh(np.pad(square, ((0, 0), (0, 1))), [(0, 1, 2, 3)], uvs=square)
    model = ss.bake(mesh, *ss.paint.cloth_grid(2, 2), count=400)
    heights = np.arange(2 * len(model.surfels), dtype=">u2").reshape(-1, 2)
    surfels = dataclasses.replace(model.surfels, attributes={"höhe.x": heights})
    return dataclasses.replace(model, surfels=surfels)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "a.ssf")
    return tmp_path / "a.ssf"


def assert_same(first, second):
    if dataclasses.is_dataclass(first):
        for field in dataclasses.fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, ss.Mesh):
        for name in ("vertices", "faces", "uvs", "normals", "colors", "materials"):
            assert_same(getattr(first, name), getattr(second, name))
    elif isinstance(first, dict):
        assert list(first) == list(second)
        for key in first:
            assert_same(first[key], second[key])
    elif isinstance(first, np.ndarray):
        assert first.dtype.name == second.dtype.name
        assert np.array_equal(first, second)
        assert second.flags.aligned
        assert not second.flags.writeable
    else:
        assert first == second


def sealed(body):
    return body + struct.pack("<QI4s", len(body), zlib.crc32(body), b"END.")


def test_round_trip(model, saved):
    assert_same(model, ss.load_model(saved))
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_without_the_chunks_of_gaussians_loads(model, saved):
    values = chunks.decode(saved.read_bytes())
    for name in GAUSSIAN_CHUNKS:
        del values[name]
    saved.write_bytes(b"".join(chunks.encode(values)))
    assert np.array_equal(ss.load_model(saved).surfels.positions, model.surfels.positions)


def test_layout_is_as_documented(model, saved):
    contents, position, found = saved.read_bytes(), 16, {}
    assert contents[:16] == b"\x89SSF\r\n\x1a\n\x01" + bytes(7)
    assert contents == sealed(contents[:-16])
    while position < len(contents) - 16:
        label_size, size = struct.unpack_from("<QQ", contents, position)
        start = position + 16 + label_size
        found[json.loads(contents[position + 16 : start])["name"]] = contents[start : start + size]
        position = start + (size + 15) // 16 * 16
    assert found["surfels.positions"] == model.surfels.positions.astype("<f4").tobytes()
    assert found["surfels.attributes.höhe.x"][:4] == b"\0\0\1\0"
    assert json.loads(found["blocks.names"]) == list(model.blocks.names)


@pytest.mark.parametrize("kind", ["uint8", "zstd"])
def test_unknown_chunks_are_skipped(model, saved, kind):
    label = json.dumps({"name": "later", "type": kind, "shape": [3]}).encode().ljust(64)
    chunk = struct.pack("<QQ", 64, 3) + label + bytes(16)
    contents = saved.read_bytes()
    saved.write_bytes(sealed(contents[:16] + chunk + contents[16:-16]))
    assert_same(model, ss.load_model(saved))


def test_a_newer_version_asks_for_an_upgrade(saved):
    contents = saved.read_bytes()
    saved.write_bytes(sealed(contents[:8] + b"\x02" + contents[9:-16]))
    with pytest.raises(ss.InputError, match=r"version 2.*upgrade"):
        ss.load_model(saved)


def test_any_cut_or_flipped_bit_is_refused(saved):
    contents = saved.read_bytes()
    inside = np.random.default_rng(0).integers(len(contents), size=100).tolist()
    for place in [*range(40), *inside, *range(len(contents) - 20, len(contents))]:
        flipped = bytearray(contents)
        flipped[place] ^= 1 << place % 8
        for damaged in (contents[:place], flipped):
            saved.write_bytes(damaged)
            with pytest.raises(ss.InputError, match=r"a\.ssf"):
                ss.load_model(saved)


def test_wrong_contents_under_a_right_checksum_are_refused(saved):
    values = chunks.decode(saved.read_bytes())
    for name, value in values.items():
        if "attributes" in name:
            wrong = [value[1:]]
        elif isinstance(value, np.ndarray):
            wrong = [value[..., None], value.astype(np.int16), None]
            # A mesh's bake has no rows in the chunks of Gaussians, so any is one too many.
            value = value if len(value) else np.zeros((1, *value.shape[1:]), value.dtype)
            wrong.append(value if name in GAUSSIAN_CHUNKS else value[..., 1:])
            if value.dtype.kind == "f":
                wrong.append(value * np.nan)
            if value.dtype == np.int32 and name != "features.grid":
                wrong += [np.full_like(value, -2), np.full_like(value, 2**30)]
        else:
            wrong = [None, [1.5], {"a": "b"}, -1, float("nan"), np.zeros(2)]
        # A mesh need not have UVs.
        for replacement in (it for it in wrong if it is not None or name != "source.uvs"):
            saved.write_bytes(b"".join(chunks.encode(values | {name: replacement})))
            with pytest.raises(ss.InputError, match="damaged"):
                ss.load_model(saved)
        if "attributes" not in name and name not in (*GAUSSIAN_CHUNKS, "source.uvs", "given.count"):
            rest = {key: value for key, value in values.items() if key != name}
            saved.write_bytes(b"".join(chunks.encode(rest)))
            with pytest.raises(ss.InputError, match=f"no {name}"):
                ss.load_model(saved)


def test_a_failed_save_keeps_the_old_file(model, saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    saved.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ss.FileError, match=r"a\.ssf: No space"):
        model.save(saved)
    assert saved.read_bytes() == b"old"
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.linux
def test_saving_keeps_a_link_and_permissions(model, saved):
    saved.chmod(0o640)
    link = saved.with_name("link.ssf")
    link.symlink_to(saved)
    model.save(link)
    assert link.is_symlink()
    assert saved.stat().st_mode & 0o777 == 0o640


def test_bad_paths(model, tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder"):
        model.save(tmp_path / "gone" / "a.ssf")
    with pytest.raises(ss.FileError, match="folder"):
        model.save(tmp_path)
    with pytest.raises(ss.InputError, match="not a structsurfel model"):
        ss.load_model(__file__)
    with pytest.raises(ss.InputError, match=r"\.ply"):
        ss.export(model, tmp_path / "a.obj")
    with pytest.raises(TypeError, match="frame, a model or surfels"):
        ss.export([1], tmp_path / "a.ply")


def read_ply(path, *names):
    points = plyfile.PlyData.read(path)["vertex"]
    return np.column_stack([points[name] for name in names])


def test_export_is_read_by_plyfile(model, tmp_path):
    path, surfels = tmp_path / "a.ply", model.surfels
    ss.export(surfels, path)
    assert read_ply(path, *"xyz").dtype == np.float32
    assert np.array_equal(read_ply(path, *"xyz"), surfels.positions)
    assert np.array_equal(read_ply(path, "nx", "ny", "nz"), surfels.normals)
    assert np.array_equal(read_ply(path, "red", "green", "blue"), surfels.colors)
    assert np.array_equal(read_ply(path, "radius")[:, 0], surfels.radii)
    assert np.array_equal(read_ply(path, "block")[:, 0], surfels.block)


def test_export_restores_survey_coordinates(model, tmp_path):
    origin = np.array([512345.678, 5412345.678, 100])
    ss.export(dataclasses.replace(model, origin=origin), tmp_path / "a.ply")
    assert np.array_equal(read_ply(tmp_path / "a.ply", *"xyz"), model.surfels.positions + origin)


def test_a_loaded_model_gives_the_same_frames_and_exports_them(model, saved, tmp_path):
    transforms = np.tile(np.eye(4), (4, 1, 1))
    transforms[0, 2, 3] = 1
    expected = ss.Player(model, "cpu").pose(transforms).surfels()
    ss.export(ss.Player(ss.load_model(saved), "cpu").pose(transforms), tmp_path / "a.ply")
    assert np.array_equal(read_ply(tmp_path / "a.ply", *"xyz"), expected.positions)
    assert read_ply(tmp_path / "a.ply", "generated").sum() == expected.generated.sum() > 0


def test_a_model_is_not_saved_under_another_formats_name(model, tmp_path):
    with pytest.raises(ss.InputError, match=r"ss\.export"):
        model.save(tmp_path / "a.PLY")
    assert not list(tmp_path.iterdir())
