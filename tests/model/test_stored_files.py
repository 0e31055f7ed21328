"""The .ssf files and pickled models of every format version open whole."""

import copy
import pickle

import numpy as np
import pytest
from stored_files import STORED, posed

import structsurfel as ss
from structsurfel._io.ssf import model_to_bytes
from structsurfel._model import chunks

NAMES = {1: ("animation", "cage", "painted", "points", "skin", "splats")}
FILES = [STORED / f"ssf-{version}/{name}.ssf" for version in NAMES for name in NAMES[version]]


def test_each_version_has_its_files():
    assert list(NAMES) == list(range(1, chunks.VERSION + 1))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_poses_as_it_did_and_loses_no_chunk(path, tmp_path):
    subject = (ss.load_animation if path.stem == "animation" else ss.load_model)(path)
    expected = np.load(path.with_name("posed.npz"))[path.stem]
    np.testing.assert_allclose(posed(subject), expected, atol=1e-4)
    subject.save(tmp_path / "again.ssf")
    old, new = (chunks.decode(each.read_bytes()) for each in (path, tmp_path / "again.ssf"))
    for name, value in old.items():
        np.testing.assert_equal(new[name], value, name)


@pytest.mark.parametrize("name", ["points", "splats", "skin", "painted", "cage"])
def test_a_pickle_of_version_1_is_the_model_that_it_was_made_of(name):
    model = pickle.loads((STORED / f"pickle-1/{name}.pickle").read_bytes())
    np.testing.assert_allclose(posed(model), np.load(STORED / "ssf-1/posed.npz")[name], atol=1e-4)
    assert model_to_bytes(model) == model_to_bytes(ss.load_model(STORED / f"ssf-1/{name}.ssf"))
    assert model.up is model.surfels.up is None
    assert np.array_equal(model.surfels.origin, model.origin)
    assert model.origin.any() == (name == "points")


def test_a_pickled_survey_keeps_its_up_axis_and_what_its_file_also_held(tmp_path):
    model = pickle.loads((STORED / "pickle-1/survey.pickle").read_bytes())
    assert model.up == model.surfels.up == "+z"
    np.testing.assert_allclose(
        posed(model), np.load(STORED / "ssf-1/posed.npz")["points"], atol=1e-4
    )
    with pytest.warns(UserWarning, match="leaves out the faces"):
        ss.export(model, tmp_path / "survey.ply")


def test_the_other_objects_that_were_pickled_with_version_1_still_work():
    old = pickle.loads((STORED / "pickle-1/others.pickle").read_bytes())
    animation, expected = old["animation"], np.load(STORED / "ssf-1/posed.npz")["animation"]
    for frame in (old["frame"], old["player"].pose(animation.transforms(0.3))):
        surfels = frame.surfels()
        np.testing.assert_allclose(surfels.positions[~surfels.generated], expected, atol=1e-4)
    fresh = ss.MassSpring(animation.model, [0])
    np.testing.assert_array_equal(old["springs"].transforms(0.2), fresh.transforms(0.2))
    assert len(ss.bake(old["cage"].surface(), old["cage"], count=150).blocks) == 2
    assert len(ss.stages.sample(old["mesh"], count=100)) > 50
    assert len(old["splats"][:2]) == 2
    assert old["camera"].eye.tolist() == [0, 0, 3]


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_new_pickle_holds_the_ssf_bytes_and_names_no_inner_module(path):
    model = ss.load_model(path)
    pickled = pickle.dumps(model)
    assert model_to_bytes(model) in pickled
    assert b"structsurfel." not in pickled.replace(model_to_bytes(model), b"")
    assert model_to_bytes(pickle.loads(pickled)) == model_to_bytes(model)


def test_a_pickle_keeps_an_attribute_that_no_file_holds():
    places = np.random.default_rng(0).random((200, 3)) * (1, 1, 0.01)
    fine = np.arange(200, dtype=np.longdouble) / 3
    model = ss.bake(
        ss.Points(places, attributes={"fine": fine, "last": places}), np.zeros(200, int)
    )
    attributes = pickle.loads(pickle.dumps(model)).surfels.attributes
    assert list(attributes) == ["fine", "last"]
    kept = attributes["fine"]
    assert kept.dtype == np.longdouble
    assert np.array_equal(kept, model.surfels.attributes["fine"])


def test_a_pickled_detail_of_version_1_keeps_its_settings():
    detail = pickle.loads((STORED / "pickle-1/detail.pickle").read_bytes())
    assert (detail.tolerance, detail.budget, detail.fps) == (3, 5000, 30)


def test_copies_and_out_of_band_pickles_copy_no_more_than_they_must():
    model = ss.load_model(STORED / "ssf-1/skin.ssf")
    assert copy.copy(model).surfels is model.surfels
    twin, surfels = copy.deepcopy((model, model.surfels))
    assert twin.surfels is surfels
    assert not np.shares_memory(surfels.positions, model.surfels.positions)
    buffers = []
    pickled = pickle.dumps(model, 5, buffer_callback=buffers.append)
    assert len(pickled) < 200
    askew = [memoryview(b"?" + each.raw())[1:] for each in buffers]
    for other in (twin, pickle.loads(pickled, buffers=askew)):
        assert model_to_bytes(other) == model_to_bytes(model)
        assert np.array_equal(posed(other), posed(model))
