import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import shapes
from capture_files import read_ply
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

import structsurfel as ss
from structsurfel._model.chunks import decode, encode


@pytest.fixture(scope="module")
def model():
    return ss.bake(shapes.capsule(), shapes.two_blocks(0.2), count=500)


def swing(seconds):
    return [np.eye(4), shapes.motion((0, 0, seconds), about=(0.2, 0.5, 0))]


@pytest.fixture(scope="module")
def animation(model):
    return ss.Animation.record(model, SimpleNamespace(transforms=swing), range(8, 14), fps=10)


def test_frames_are_the_drivers_own_and_the_ends_hold(animation):
    assert animation.frames == range(8, 14)
    for frame in animation.frames:
        assert np.array_equal(animation.transforms(frame / 10), np.float32(swing(frame / 10)))
    assert np.array_equal(animation.transforms(-np.inf), animation.transforms(0.8))
    assert np.array_equal(animation.transforms(99), animation.transforms(1.3))


def test_between_frames_a_block_follows_its_screw(model):
    random = np.random.default_rng(0)
    for angle in (0, 1e-9, 1e-3, 1, 3.1):
        twist = np.zeros((4, 4))
        twist[:3, :3] = np.cross(
            np.eye(3), angle * Rotation.random(random_state=1).apply((1, 0, 0))
        )
        twist[:3, 3] = random.normal(size=3)
        first = shapes.motion(random.normal(size=3), random.normal(size=3))
        starts = np.array([first, first @ np.diag((-2, 1, 3, 1))])
        animation = ss.Animation(model, [starts, expm(twist) @ starts], fps=1)
        for share in (0.1, 0.5, 0.8):
            assert np.allclose(animation.transforms(share), expm(share * twist) @ starts, atol=1e-5)


def test_stretch_is_linear_and_a_mirror_never_flattens(model):
    grown, mirrored = np.diag((3, 1, 1, 1)), np.diag((-1, 1, 1, 1))
    animation = ss.Animation(model, [[np.eye(4)] * 2, [grown, mirrored]], fps=1)
    assert np.allclose(animation.transforms(0.5), [np.diag((2, 1, 1, 1)), mirrored])
    assert np.allclose(animation.transforms(0.4)[1], np.eye(4))


def test_a_frame_adds_48_bytes_for_each_block(model, tmp_path):
    sizes, counts = [], np.array([1, 2, 9, 10, 100, 1000, 10_000, 100_000])
    for count in counts:
        ss.Animation(model, np.tile(np.eye(4), (count, 2, 1, 1))).save(tmp_path / "a.ssf")
        sizes.append((tmp_path / "a.ssf").stat().st_size)
    assert np.array_equal(np.diff(sizes), 48 * 2 * np.diff(counts))


def test_the_file_plays_the_same_and_opens_as_a_model(animation, tmp_path):
    animation.save(tmp_path / "a.ssf")
    for loaded in (ss.load_animation(tmp_path / "a.ssf"), pickle.loads(pickle.dumps(animation))):
        assert np.array_equal(loaded.transforms(1.03), animation.transforms(1.03))
    assert ss.load_animation(tmp_path / "a.ssf").frames == animation.frames
    model = ss.load_model(tmp_path / "a.ssf")
    assert np.array_equal(model.surfels.positions, animation.model.surfels.positions)
    model.save(tmp_path / "a.ssf")
    with pytest.raises(ss.InputError, match="load_model"):
        ss.load_animation(tmp_path / "a.ssf")


def test_wrong_tracks_under_a_right_checksum_are_refused(animation, tmp_path):
    animation.save(path := tmp_path / "a.ssf")
    chunks = decode(path.read_bytes())
    tracks = chunks["animation.tracks"]
    wrongs = {
        "tracks": (tracks[:, :1], tracks[:0], tracks * np.nan, "a"),
        "fps": (0, None),
        "start": (0.5, 1e300),
    }
    for name, values in wrongs.items():
        for value in values:
            path.write_bytes(b"".join(encode(chunks | {f"animation.{name}": value})))
            with pytest.raises(ss.InputError, match=r"a\.ssf"):
                ss.load_animation(path)


@pytest.mark.parametrize("suffix", ["ply", "spz"])
def test_machines_that_share_a_sequence_write_the_same_files(animation, tmp_path, suffix):
    ss.export(animation, tmp_path / f"all-###.{suffix}")
    for share in (range(13, 7, -2), range(8, 14, 2)):
        ss.export(animation, tmp_path / f"shared.{suffix}", frames=share)
    assert len(list(tmp_path.iterdir())) == 12
    for frame in animation.frames:
        whole = tmp_path / f"all-{frame:03}.{suffix}"
        assert whole.read_bytes() == (tmp_path / f"shared_{frame:04}.{suffix}").read_bytes()
    if suffix == "ply":
        posed = ss.Player(animation.model).pose(swing(1.3)).surfels()
        assert np.allclose(read_ply(whole, *"xyz"), posed.positions, atol=1e-5)


def test_wrong_arguments(model, animation, tmp_path):
    for call, message in (
        (lambda: ss.Animation(model, swing(0)), "shape"),
        (lambda: ss.Animation(model, [np.transpose(swing(1), (0, 2, 1))]), "last row"),
        (lambda: ss.Animation(None, [swing(0)]), "ss.bake"),
        (lambda: ss.Animation.record(model, swing, 3), r"transforms\(seconds\)"),
        (lambda: ss.Animation.record(model, animation, range(0, 9, 2)), "a run"),
        (lambda: ss.Animation.record(model, animation, 10**12), "limit"),
        (lambda: animation.transforms(np.nan), "NaN"),
        (lambda: ss.export(animation, tmp_path / "a.ply", frames=range(9)), "8 to 13"),
        (lambda: ss.export(animation, tmp_path / "a.ply", frames=3), "asked for are 0 to 2"),
    ):
        with pytest.raises(ss.InputError, match=message):
            call()
    assert not list(tmp_path.iterdir())
