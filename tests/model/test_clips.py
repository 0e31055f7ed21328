"""Clips as drivers, and in saved models."""

import pickle

import numpy as np
import pytest
from gltf_files import arm, turn
from shapes import cube, one_block

import structsurfel as ss
from structsurfel._io import ssf
from structsurfel._model.chunks import decode, encode


def baked(file, folder, **options):
    mesh = ss.load_mesh(file.save(folder / "arm.glb"))
    return ss.bake(mesh, mesh.skin, count=3000, **options)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    file, frames = arm(), np.arange(18)
    file.clip("count", (0, "translation", "STEP", frames / 24, frames[:, None] * (1, 0, 0)))
    file.clip("pose", (1, "rotation", "LINEAR", (0,), [turn("y", 30)]))
    return baked(file, tmp_path_factory.mktemp("clips"))


def test_a_clip_loops_or_holds(model):
    clip, once = ss.Clip(model, "bend"), ss.Clip(model, "bend", loop=False)
    assert (clip.name, clip.duration) == ("bend", 2)

    def degrees(driver, seconds):
        matrix = driver.transforms(seconds)[1]
        return np.degrees(np.arctan2(matrix[1, 0], matrix[0, 0]))

    times = (0, 0.5, 2, 2.5, -0.5, 200.5)
    assert [degrees(clip, t) for t in times] == pytest.approx(
        [0, 22.5, 90, 22.5, 67.5, 22.5], abs=0.01
    )
    assert [degrees(once, t) for t in times] == pytest.approx([0, 22.5, 90, 90, 0, 90], abs=0.01)


def test_a_clip_of_one_key_is_a_pose(model):
    clip = ss.Clip(model, "pose")
    assert clip.duration == 0
    assert np.allclose(clip.transforms(3), model.skeleton.pose({"lower": (0, 30, 0)}), atol=1e-6)


def test_recorded_frames_land_on_their_keys(model):
    animation = ss.Animation.record(model, ss.Clip(model, "count"), frames=34, fps=24)
    moves = [animation.transforms(frame / 24)[0, 0, 3] for frame in animation.frames]
    assert moves == [*range(18), *range(1, 17)]


def test_clips_outlive_saving_and_pickling(model, tmp_path):
    clip = ss.Clip(model, "bend")
    ss.Animation.record(model, clip, 2).save(tmp_path / "a.ssf")
    copies = ss.load_model(tmp_path / "a.ssf"), pickle.loads(pickle.dumps(model))
    assert [list(copy.clips) for copy in copies] == [["bend", "count", "pose"]] * 2
    for again in (*(ss.Clip(copy, "bend") for copy in copies), pickle.loads(pickle.dumps(clip))):
        assert np.array_equal(again.transforms(0.7), clip.transforms(0.7))


@pytest.mark.parametrize("blend", ["linear", "dual-quaternion"])
@pytest.mark.parametrize("scale", [(0, 0, 0), (1, 0, 1), (1e-5, 1e-5, 1e-5)])
@pytest.mark.parametrize("nodes", [(1,), (0, 1)])
def test_bones_that_a_clip_scales_to_nothing_can_be_posed(tmp_path, device, blend, scale, nodes):
    file = arm(*((node, "scale", "LINEAR", (0, 1), [(1, 1, 1), scale]) for node in nodes))
    file.tree["nodes"][0]["rotation"] = turn("z", 33)
    model = baked(file, tmp_path, blend=blend)
    animation = ss.Animation.record(model, ss.Clip(model), 2, fps=1)
    surfels = ss.Player(model, device).pose(animation.transforms(1)).surfels()
    wanted = file.posed(0, 1)
    assert np.isfinite(surfels.normals).all()
    assert surfels.generated.sum() < 3 * len(model.surfels)
    for bound in (np.min, np.max):
        assert np.allclose(bound(surfels.positions, 0), bound(wanted, 0), atol=model.spacing)


def test_mistakes_are_named(model):
    with pytest.raises(ss.InputError, match="no clip named 'Bend'; the model has 'bend', 'count'"):
        ss.Clip(model, "Bend")
    with pytest.raises(ss.InputError, match="name a clip"):
        ss.Clip(model)
    with pytest.raises(ss.InputError, match=r"no clips.*mesh\.skin"):
        ss.Clip(ss.bake(cube(), one_block(cube()), count=500))
    with pytest.raises(TypeError, match=r"ss\.bake"):
        ss.Clip(cube())
    for seconds in (np.nan, np.inf, "1"):
        with pytest.raises(ss.InputError, match="seconds"):
            ss.Clip(model, "bend").transforms(seconds)


def test_a_clip_that_overflows_is_refused(tmp_path):
    file = arm(*((node, "scale", "STEP", (0,), [(1e30,) * 3]) for node in (0, 1)))
    with pytest.raises(ss.InputError, match="too far"):
        ss.Clip(baked(file, tmp_path)).transforms(0)


def test_new_weights_on_a_files_skeleton_keep_its_clips(tmp_path):
    mesh = ss.load_mesh(arm().save(tmp_path / "arm.glb"))
    bones, weights = np.ones((16, 1)), np.ones((16, 1))
    skin = ss.Skin(mesh.skin.skeleton, bones, weights, clips=mesh.skin.clips)
    assert list(ss.bake(mesh, skin, count=500).clips) == ["bend"]
    with pytest.raises(ss.InputError, match="another skeleton"):
        ss.Skin(ss.Skeleton(np.eye(3), [-1, 0, 1], [*"abc"]), bones, weights, clips=skin.clips)
    with pytest.raises(TypeError, match="clips"):
        ss.Skin(skin.skeleton, bones, weights, clips=["bend"])


def column(number, value):
    return lambda rows: np.where(np.arange(6) == number, value, rows).astype(np.int32)


@pytest.mark.parametrize(
    ("chunk", "damage"),
    [
        *(("channels", column(number, value)) for number in range(6) for value in (-1, 2**31 - 1)),
        ("channels", column(3, 0)),
        ("channels", np.ravel),
        ("times", np.flip),
        ("times", lambda times: times[:-1]),
        ("values", lambda values: values[:-1]),
        ("values", lambda values: values * np.float32("nan")),
        ("ends", np.flip),
        ("ends", lambda ends: ends + 1),
        ("durations", np.negative),
        ("parents", np.flip),
        ("bases", lambda bases: bases[:1]),
        ("unbind", np.float32),
        ("names", lambda names: names[:1]),
        ("names", lambda names: ["a"] * 3),
    ],
)
def test_damaged_clips_in_a_model_are_refused(model, chunk, damage):
    chunks = decode(ssf.model_to_bytes(model))
    chunks[f"clips.{chunk}"] = damage(chunks[f"clips.{chunk}"])
    with pytest.raises(ss.InputError, match=r"damaged.*clip"):
        ssf.model_from_bytes(b"".join(encode(chunks)), "a.ssf")
