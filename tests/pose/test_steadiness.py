"""Long use, a lack of memory and several threads must leave nothing behind and mix nothing up."""

import ctypes
import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hostile_models import KINDS, baked, parted
from shapes import sheet, two_blocks

import structsurfel as ss

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class MallocInfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def allocated_kilobytes():
    """What glibc has handed out: `hblkhd` and `uordblks` of its struct mallinfo2."""
    ask = ctypes.CDLL(None).mallinfo2
    ask.restype = MallocInfo
    counts = ask().counts
    return (counts[4] + counts[7]) // 1024


def holdings():
    """Kilobytes allocated and mapped, threads, open files, and Python's allocations.

    Not resident memory, which also rises when a page that was freed long ago is first written to.
    """
    gc.collect()
    sys._clear_type_cache()  # It keeps up to 4,096 names that C code looked up.
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    files = len(list(Path("/proc/self/fd").iterdir()))
    memory = allocated_kilobytes(), int(status["VmData"].split()[0])
    return np.array([*memory, int(status["Threads"]), files, sys.getallocatedblocks()])


def growth(step, times):
    before = holdings()
    for number in range(times):
        step(number)
    return holdings() - before


def assert_flat(step, times):
    growth(step, times // 10)
    allocated, mapped, threads, files, objects = growth(step, times)
    if allocated >= 200 or mapped >= 2000:
        # Some time after a draw, Mesa keeps one more buffer of 1 MiB. Only a leak grows again.
        allocated, mapped, *_ = growth(step, times)
    assert allocated < 200
    assert mapped < 2000
    assert threads <= 0
    assert files <= 0
    assert objects < times // 2


@pytest.mark.linux
def test_a_leak_of_one_small_allocation_a_step_would_show():
    malloc = ctypes.CDLL(None).malloc
    with pytest.raises(AssertionError):
        assert_flat(lambda _: malloc(32), 10_000)


@pytest.mark.parametrize(
    ("kind", "device", "times"),
    [
        ("cage", "cpu", 10_000),
        ("gaussians", "cpu", 500),
        ("cage", "gpu", 200),
        pytest.param("cloth", "gpu", 10_000, marks=pytest.mark.slow),
        pytest.param("gaussians", "gpu", 10_000, marks=pytest.mark.slow),
    ],
    indirect=["device"],
)
@pytest.mark.linux
@pytest.mark.long
def test_poses_leave_nothing_behind(tmp_path, kind, device, times):
    model = baked(kind, tmp_path)
    player, poses = ss.Player(model, device), [parted(model, step / 10) for step in range(7)]
    assert_flat(lambda number: player.pose(poses[number % 7]).surfels(), times)


@pytest.mark.linux
def test_bakes_leave_nothing_behind():
    mesh, hardness, pose = sheet(), two_blocks(0.2, 30), np.tile(np.eye(4), (2, 1, 1))
    assert_flat(lambda _: ss.Player(ss.bake(mesh, hardness, count=1000)).pose(pose).surfels(), 200)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("kind", ["cage", "gaussians"])
@pytest.mark.slow
@pytest.mark.linux
def test_models_that_were_drawn_leave_nothing_behind(tmp_path, kind):
    baked(kind, tmp_path).save(tmp_path / "a.ssf")

    def draw(_):
        model = ss.load_model(tmp_path / "a.ssf")
        ss.render(ss.Player(model, "gpu").pose(parted(model)), size=16)

    assert_flat(draw, 200)


@pytest.mark.long
def test_a_binding_that_runs_out_of_memory_raises_and_then_works(gpu):
    pytest.importorskip("_testcapi")
    program = [sys.executable, Path(__file__).parents[1] / "support" / "failing_bindings.py"]
    digest, *failed = subprocess.check_output(program, text=True).split()
    assert set(failed) >= {"job_run", "player_open", "coarser_levels", "render", "render_gaussians"}
    assert set(failed) >= {"sample_joints", "retarget"}
    assert subprocess.check_output([*program, "sound"], text=True).split() == [digest]


@pytest.mark.parametrize("kind", KINDS)
def test_threads_that_pose_one_model_get_their_own_frames(tmp_path, kind, device):
    model = baked(kind, tmp_path)
    shared, poses = ss.Player(model, device), [parted(model, step / 10) for step in range(6)]

    def posed(number):
        player = shared if number % 5 else ss.Player(model, device)
        frame = player.pose(poses[number % 6])
        moving = frame.velocities(poses[0], 1)
        return [part.tobytes() for part in (frame.soft.radii, frame.surfels().positions, moving)]

    alone = [posed(number) for number in range(6)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(posed, range(24))) == alone * 4
