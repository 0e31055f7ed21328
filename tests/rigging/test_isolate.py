"""Finding a capture's subject, against the truth of imitated captures."""

import numpy as np
import pytest
from puppets import puppet
from raw_captures import GIVEN, SETTINGS, capture_of, given_capture

import structsurfel as ss

pytestmark = pytest.mark.usefixtures("data")


def overlap(found, truth):
    return (found & truth).sum() / (found | truth).sum()


@pytest.mark.parametrize("name", GIVEN)
def test_the_subject_of_a_given_capture_is_found_with_its_soles(name):
    splats, truth = given_capture(name)
    found = ss.isolate(splats)
    assert overlap(found, truth["subject"]) > 0.99
    floor = ss.auto_rig(splats).skeleton.floor
    heights = splats.positions @ floor[:3] - floor[3]
    assert abs(np.quantile(heights[truth["subject"]], 0.001)) < 0.01 * truth["size"]
    soles = truth["subject"] & (heights < heights[truth["subject"]].min() + 0.015 * truth["size"])
    assert found[soles].mean() > 0.9
    assert len(splats[found]) == found.sum()


@pytest.mark.parametrize("seed", range(len(SETTINGS)), ids=SETTINGS)
def test_the_subject_is_found_in_any_setting_as_splats_or_as_points(seed):
    figure = puppet(np.random.default_rng(seed)).in_stance("striding")
    capture = capture_of(figure, seed, SETTINGS[seed], count=30_000)
    for source in (capture.splats, ss.Points(capture.splats.positions)):
        assert overlap(ss.isolate(source), capture.parts >= 0) > 0.97


def test_a_place_chooses_between_two_things(configure):
    splats, truth = given_capture("dog")
    dog = splats.positions[truth["subject"]]
    small = (dog[::3] - dog.mean(axis=0)) / 2 + dog.mean(axis=0) + (0, -truth["size"], 0)
    both = ss.Points(np.vstack([splats.positions, small]))
    is_small = np.arange(len(both)) >= len(splats)
    found = ss.isolate(both, at=small[0])
    assert overlap(found, is_small) > 0.97
    assert overlap(ss.isolate(both, at=dog[0])[~is_small], truth["subject"]) > 0.97
    configure(1, simd=False)
    assert np.array_equal(ss.isolate(both, at=small[0]), found)


def test_what_cannot_be_isolated_is_told_why():
    with pytest.raises(ss.InputError, match="load_splats"):
        ss.isolate("me.splat")
    with pytest.raises(ss.InputError, match="at"):
        ss.isolate(ss.Points(np.eye(3)), at=(0, np.nan, 0))
