"""A default camera passes over a scan's stray points, and holds all of its real parts."""

import numpy as np
import pytest
import shapes
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import structsurfel as ss
from structsurfel._model.strays import _components

STRAYS = {
    "one": lambda random: [(12, 3, 1)],
    "one beside it": lambda random: [(0, 0, 3.5)],
    "one past reason": lambda random: [(1e15, 0, 0)],
    "scattered": lambda random: random.normal(size=(30, 3)) * 100,
    "a clump": lambda random: random.normal(size=(30, 3)) * 0.02 + 60,
    "a large clump": lambda random: random.normal(size=(300, 3)) * 0.05 + 60,
    "a haze": lambda random: random.uniform(-12, 12, (200, 3)),
    "missed rays": lambda random: np.full((5000, 3), -70),
}


def egg(count=4000, seed=0):
    directions = np.random.default_rng(seed).normal(size=(count, 3))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True) * (1.3, 1, 0.8)


def subjects(places):
    points = ss.Points(places)
    model = ss.bake(points, np.select([places[:, 0] < -0.2, places[:, 0] > 0.2], [0, 1], -1))
    frame = ss.Player(model, "cpu").pose([np.eye(4), shapes.motion(move=(0.7, 0, 0))])
    return points, model, model.surfels, frame, frame.surfels()


def distance(subject):
    camera = ss.Camera.framing(subject)
    return np.linalg.norm(camera.eye - camera.target)


def holds(subject, places):
    camera = ss.Camera.framing(subject)
    ahead = (camera.target - camera.eye) / np.linalg.norm(camera.target - camera.eye)
    right = np.cross(ahead, camera.up) / np.linalg.norm(np.cross(ahead, camera.up))
    seen = (places - camera.eye) @ np.transpose([right, np.cross(right, ahead), ahead])
    return (np.abs(seen[:, :2]) < np.tan(np.radians(camera.fov / 2)) * seen[:, 2:]).all()


@pytest.mark.parametrize("kind", STRAYS)
def test_strays_do_not_push_the_camera_back(kind):
    littered = np.vstack([egg(), STRAYS[kind](np.random.default_rng(1))])
    for clean, subject in zip(subjects(egg()), subjects(littered), strict=True):
        assert distance(subject) == pytest.approx(distance(clean), rel=0.2)


@pytest.mark.parametrize("missed", [1, 3000])
def test_missed_rays_change_neither_a_surveys_centres_nor_its_picture(missed):
    ground = np.random.default_rng(0).random((5000, 2)) * 20
    survey = np.column_stack([ground, np.sin(ground[:, 0] / 3)]) + np.array([512e3, 5412e3, 321])
    labels = np.pad(ground[:, 0] > 10, (0, missed)).astype(int)
    clean = ss.bake(ss.Points(survey), labels[:5000])
    littered = ss.bake(ss.Points(np.pad(survey, ((0, missed), (0, 0)))), labels)
    centers = [model.blocks.centers + model.origin for model in (clean, littered)]
    assert np.abs(centers[0] - centers[1]).max() < 0.1
    assert np.abs(littered.surfels.positions[littered._structure.links.triangles]).max() < 20
    wanted, covered = (ss.render(model, size=256)[..., 3].sum() for model in (clean, littered))
    assert covered == pytest.approx(wanted, rel=0.02)


@pytest.mark.parametrize("count", [1, 30])
def test_the_hippo_keeps_its_size(data, count):
    hippo = ss.load_points(data / "points/hippo1.ply").positions
    strays = np.random.default_rng(count).normal(size=(count, 3)) * 20 * np.ptp(hippo)
    littered = ss.Points(np.vstack([hippo, strays]))
    model = ss.bake(littered, np.zeros(len(littered), int))
    wanted = np.count_nonzero(ss.render(ss.Points(hippo), size=128)[..., 3])
    for subject, detail in ((littered, None), (model, None), (model, ss.Detail())):
        covered = np.count_nonzero(ss.render(subject, size=128, detail=detail)[..., 3])
        assert covered == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize("seed", range(6))
def test_a_long_thin_part_is_held_among_strays(seed):
    random = np.random.default_rng(seed)
    along = np.linspace(0, 1, 70)[:, None]
    way, bend = np.linalg.qr(random.normal(size=(3, 3)))[0][:2]
    wire = (0.8 + 12 * along) * way + 4 * along**2 * bend + random.normal(size=(70, 3)) * 0.01
    real = np.vstack([egg(20_000, seed), wire]) * 10.0 ** (seed - 3)
    littered = ss.Points(np.vstack([real, random.normal(size=(20, 3)) * 10.0**seed]))
    assert holds(littered, real)
    assert distance(littered) == pytest.approx(distance(real), rel=0.1)


@pytest.mark.parametrize(("count", "away"), [(20, 3), (60, 15), (1000, 30)])
def test_a_second_object_is_held(count, away):
    places = np.vstack([egg(), egg(count) * 0.1 + (away, 0, 0)])
    assert holds(ss.Points(places), places)


def test_a_small_block_is_held_wherever_it_flies():
    places = np.vstack([egg(), egg(20) * 0.05 + (1.5, 0, 0), [(0, 500, 0)]])
    model = ss.bake(ss.Points(places), 1 * (places[:, 0] > 1.4), apart=[(0, 1)])
    frame = ss.Player(model, "cpu").pose([np.eye(4), shapes.motion(move=(30, 0, 0))])
    for subject in (frame, frame.surfels()):
        assert holds(subject, np.array([(31.5, 0, 0), (-1.3, 0, 0)]))
        assert not holds(subject, places[-1:])


def test_all_of_a_mesh_an_array_or_a_handful_is_held():
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    mesh = ss.Mesh(np.vstack([square, square / 20 + 20]), [range(4), range(4, 8)])
    assert holds(ss.bake(mesh, np.zeros(8, int), count=4000), mesh.vertices)
    places = np.vstack([egg(), [(90, 0, 0)]])
    assert holds(places, places)
    assert holds(ss.Points(places[-5:]), places[-5:])


@pytest.mark.parametrize("seed", range(4))
def test_components_are_as_scipy_finds_them(seed):
    places = np.random.default_rng(seed).uniform(-8, 8, (200 * (seed + 1), 3))
    touching = cdist(np.floor(places), np.floor(places), "chebyshev") <= 1
    wanted, found = connected_components(touching)[1], _components(places)
    assert np.array_equal(wanted == wanted[:, None], found == found[:, None])
