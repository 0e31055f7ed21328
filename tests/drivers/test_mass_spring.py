"""Seeking, threads and bad arguments of the mass-spring driver."""

import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from records import with_field
from spring_models import assemble, sheet, tile

import structsurfel as ss
from structsurfel._drivers import mass_spring

TIMES = [0, 0.004, 0.25, 0.2541, 1 / 3, 0.9, 1.7, 2.5, 3.01]


def sway(seconds):
    return (0, 0, 0.2 * np.sin(3 * seconds))


def busy_driver():
    return ss.MassSpring(
        sheet(3, 2),
        {0: sway, 2: None},
        wind=(1, 0, 3),
        floor=-0.4,
        spheres=[((0.3, -0.3, 0.3), 0.2)],
        muscles=[ss.Muscle(4, (0.3, 0, 0), np.sin, strength=1)],
    )


@pytest.fixture(scope="module")
def expected():
    return {time: busy_driver().transforms(time).tobytes() for time in TIMES}


def test_the_result_is_a_fresh_float32_array():
    driver = busy_driver()
    transforms = driver.transforms(0.5)
    assert (transforms.shape, transforms.dtype) == ((6, 4, 4), np.float32)
    transforms[:] = 0
    assert (driver.transforms(0.5)[:, 3] == (0, 0, 0, 1)).all()


@pytest.mark.parametrize("capacity", [4, 2048])
def test_any_order_of_seeks_gives_the_same_bytes(expected, capacity, monkeypatch):
    monkeypatch.setattr(mass_spring, "_MOST_CHECKPOINTS", capacity)
    driver = busy_driver()
    for time in [*TIMES, *TIMES[::-1], *np.random.default_rng(0).permutation(TIMES)]:
        assert driver.transforms(time).tobytes() == expected[time]
    assert len(driver._checkpoints._grid) <= capacity


def test_the_scalar_kernels_give_the_same_bytes(expected, configure):
    configure(simd=False)
    assert busy_driver().transforms(1.7).tobytes() == expected[1.7]


def test_threads_share_a_driver(expected, monkeypatch):
    monkeypatch.setattr(mass_spring, "_MOST_CHECKPOINTS", 4)
    times = np.random.default_rng(1).permutation(TIMES * 4)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(busy_driver().transforms, times))
    assert [result.tobytes() for result in results] == [expected[time] for time in times]


def test_a_pickled_driver_gives_the_same_bytes(expected):
    assert pickle.loads(pickle.dumps(busy_driver())).transforms(1.7).tobytes() == expected[1.7]


def test_playback_does_not_simulate_the_past_again():
    asked = []
    driver = ss.MassSpring(sheet(2, 1), [0], wind=lambda time: asked.append(time) or (0, 0, 1))
    for frame in range(400):
        driver.transforms(frame / 200)
    assert len(asked) <= 2 * 240 + 1


def test_times_between_steps_are_interpolated():
    driver = ss.MassSpring(sheet(), damping=0)
    heights = [driver.transforms(1 + part / 1200)[0, 1, 3] for part in range(11)]
    assert np.allclose(np.diff(heights), -9.81 / 1200, rtol=0.01)


def test_a_long_seek_lets_threads_run_and_answers_ctrl_c():
    # One batch of steps for a model this small would take minutes.
    driver = ss.MassSpring(sheet(16, 16, width=2e-7), [0])
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        driver.transforms(3600)
    assert (driver.transforms(0) == np.eye(4)).all()


def test_a_failing_function_leaves_the_driver_usable():
    driver = ss.MassSpring(sheet(), [0], wind=lambda time: (0, 0, 1 if time < 1 else np.nan))
    before = driver.transforms(0.9)
    with pytest.raises(ss.InputError, match="wind at 1 s"):
        driver.transforms(2)
    assert (driver.transforms(0.9) == before).all()


def test_a_model_of_one_surfel_falls():
    positions, normals = tile((0, 0, 0))
    model = assemble([(positions[:1], normals[:1])])
    assert ss.MassSpring(model, damping=0).transforms(1)[0, 1, 3] == pytest.approx(-4.905, rel=0.01)


@pytest.mark.parametrize(
    ("seconds", "message"),
    [(-1, "at least 0"), (np.nan, "NaN"), (np.inf, "finite"), (1e9, "limit"), ("1", "numbers")],
)
def test_bad_times(seconds, message):
    with pytest.raises(ss.InputError, match=f"seconds.*{message}"):
        ss.MassSpring(sheet()).transforms(seconds)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pinned": [12]}, "no block 12; they run from 0 to 11"),
        ({"pinned": [-1]}, "no block -1"),
        ({"pinned": ["top"]}, "no block is named 'top'; the model has 'b0'"),
        ({"pinned": [0.5]}, "index or name"),
        ({"pinned": [True, False]}, "index or name"),
        ({"pinned": "b0"}, "list of blocks"),
        ({"pinned": 0}, "list of blocks"),
        ({"pinned": {0: None, "b0": None}}, "twice"),
        ({"pinned": {0: (1, 2)}}, r"pinned\[0\] must have the shape"),
        ({"pinned": {0: np.diag([2, 2, 2, 1])}}, "no scale"),
        ({"pinned": {0: np.diag([1, 1, -1, 1])}}, "mirroring"),
        ({"pinned": {0: np.eye(4) + np.eye(4, k=-3)}}, "last column"),
        ({"pinned": {0: lambda seconds: None}}, r"pinned\[0\] at 0 s"),
        ({"stiffness": -1}, "stiffness must be at least 0"),
        ({"bending": np.nan}, "bending"),
        ({"damping": "high"}, "damping"),
        ({"gravity": 9.81}, "gravity must have the shape"),
        ({"gravity": (0, -1e12, 0)}, "gravity is 1e"),
        ({"wind": (1, 2)}, "wind"),
        ({"floor": np.inf}, "floor"),
        ({"spheres": [(0, 0, 0, 1)]}, r"spheres\[0\] must be a pair"),
        ({"spheres": [((0, 0, 0), 0)]}, "radius"),
        ({"muscles": [(0, (0, 0, 0))]}, "ss.Muscle"),
        ({"muscles": [ss.Muscle(0, (0, 0))]}, r"muscles\[0\].target"),
        ({"muscles": [ss.Muscle(0, (0, 0, 0), np.nan)]}, "activation"),
        ({"muscles": [ss.Muscle(0, (0, 0, 0))], "pinned": [0]}, "pinned; unpin it"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ss.InputError, match=message):
        ss.MassSpring(sheet(), **arguments)


def test_overflow_is_an_error_and_not_nan():
    driver = ss.MassSpring(sheet(), [0], wind=(0, 0, 1e38))
    with pytest.raises(ss.LimitError, match="overflowed"):
        driver.transforms(1)


def test_bad_models():
    with pytest.raises(TypeError, match=r"ss\.bake"):
        ss.MassSpring("cloth.ssf")
    model = sheet()
    damaged = with_field(model, "_structure.neighbors", np.array([[0, 99]], np.int32))
    with pytest.raises(ss.InputError, match="missing block"):
        ss.MassSpring(damaged)
