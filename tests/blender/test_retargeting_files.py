"""Real motions, judged against what Blender's own importers make of them."""

import shutil

import numpy as np
import pytest
from figures import BVH, model_of
from motion_measures import carried, errors

import structsurfel as ss


@pytest.fixture(scope="module")
def folder(blender, data, tmp_path_factory):
    made = tmp_path_factory.mktemp("motions")
    characters = data / "characters" / "mannequin.glb", data / "rigged" / "Fox.glb"
    for path in (*(data / "motion").iterdir(), *characters):
        shutil.copyfile(path, made / path.name)
    blender.run("retargeting.save_references", made)
    return made


@pytest.mark.parametrize("name", BVH)
def test_a_bvh_file_plays_as_in_blender_and_keeps_its_bends_on_a_model(folder, name):
    reference, motion = np.load(folder / f"{name}.npz"), ss.load_motion(folder / f"{name}.bvh")
    # One file's first frame is a T-pose, which is passed over.
    names, wanted = reference["names"].tolist(), reference["places"][1:]
    times = np.arange(1, len(wanted) + 1) / motion.fps
    assert times[-1] == pytest.approx(motion.duration)
    places = carried(np.array([motion.transforms(t) for t in times]), motion.skeleton.joints)
    rows = list(map(motion.skeleton.names.index, names))
    assert np.abs(places[:, rows] - wanted).max() < 1e-3 * np.ptp(wanted[0], axis=0).max()

    clip = ss.Clip(model := model_of("sintel"), motion)
    found = errors(model, np.array([clip.transforms(t) for t in times]), wanted, names, motion.fps)
    assert found.footholds and found.bend < 8 and found.slide < 0.01 and found.sinking < 0.004


def test_add_motion_takes_each_kind_of_file(blender, folder):
    blender.run("retargeting.play_files", folder)
    reference, poses = np.load(folder / "cmu_91_50.npz"), np.load(folder / "poses.npy")
    assert abs(len(poses) - len(reference["places"])) <= 1
    source = reference["places"][: len(poses)], reference["names"].tolist(), reference["fps"]
    found = errors(ss.load_model(folder / "mannequin.ssf"), poses, *source, up=(0, 0, 1))
    assert found.footholds and found.bend < 8 and found.slide < 0.01 and found.sinking < 0.004


def test_the_motion_section_in_a_window(windowed, tmp_path):
    windowed.run_in_window("retargeting_window.main", tmp_path)
