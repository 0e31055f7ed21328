import gc
import os
import pickle
import subprocess
import sys
from operator import attrgetter

import numpy as np
import pytest
import shapes
from records import with_field
from shapes import ASKEW, motion, moved

import structsurfel as ss

PULL = np.array([np.eye(4), motion((0, 0, 0.4), (1, 0, 0))])


@pytest.fixture(scope="module")
def model():
    return ss.bake(shapes.capsule(), shapes.two_blocks(0.2), count=15_000)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (motion(scale=np.array([1, 0, 1])), r"transforms\[1\] is singular"),
        (np.diag([0, 0, 0, 1]), "singular"),
        (np.full((4, 4), np.nan), "NaN"),
        (motion(move=(1, 0, 0)).T, "last column"),
        (motion(move=(1e30, 0, 0)), "limit"),
        (motion(scale=1e12), "limit"),
    ],
)
def test_bad_matrices_are_refused_and_the_player_goes_on(model, device, second, cause):
    player = ss.Player(model, device)
    with pytest.raises(ss.InputError, match=cause):
        player.pose([np.eye(4), second])
    assert player.pose(PULL).soft.generated.any()


def test_bad_arguments(model):
    with pytest.raises(ss.InputError, match=r"\(2, 4, 4\)"):
        ss.Player(model).pose(np.eye(4))
    with pytest.raises(ss.InputError, match="device"):
        ss.Player(model, "cuda")
    with pytest.raises(TypeError, match="load_model"):
        ss.Player("spot.ssf")
    with pytest.raises(ss.LimitError, match="budget"):
        ss.Player(model, budget=10**10)


@pytest.mark.parametrize("name", ["links.triangles", "links.chords", "blend.blocks", "neighbors"])
@pytest.mark.parametrize("index", [-1, 10**8])
def test_no_index_of_a_model_is_trusted(model, name, index):
    array = attrgetter(name)(model._structure).copy()
    array[-1, -1] = index
    damaged = with_field(model, f"_structure.{name}", array)
    with pytest.raises(ss.InputError, match="damaged"):
        ss.Player(damaged, "cpu")


def test_a_frame_is_immutable_and_outlives_its_player(model, device):
    player, pose = ss.Player(model, device), PULL.copy()
    frame = player.pose(pose)
    whole, view = frame.surfels().positions.copy(), player.pose(pose).soft.positions[::2]
    kept = view.copy()
    pose[1] = np.eye(4)
    for step in range(8):
        player.pose([motion(move=(0, step * 0.01, 0)), PULL[1]]).surfels()
    del player
    gc.collect()
    assert np.array_equal(view, kept)
    assert np.array_equal(frame.surfels().positions, whole)
    assert np.array_equal(pickle.loads(pickle.dumps(frame)).surfels().positions, whole)
    for array in (frame.soft.positions, frame.soft.block, frame.transforms, model.surfels.radii):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_model_with_no_soft_surface(device):
    model = ss.bake(shapes.cube(), shapes.one_block(shapes.cube()), count=2000)
    frame = ss.Player(model, device).pose(PULL[1:])
    assert len(frame.soft) == 0
    assert np.allclose(
        frame.surfels().positions, moved(PULL[1], model.surfels.positions), atol=1e-6
    )


def test_velocities_follow_the_frames_own_surfels(model, device):
    frame = ss.Player(model, device).pose(PULL)
    surfels, spin = frame.surfels(), motion(np.multiply(ASKEW, 0.1), (0.1, 0, 0))
    expected = (moved(spin, surfels.positions) - surfels.positions) / 0.5
    assert np.abs(frame.velocities(spin @ PULL, 0.5) - expected).max() < 1e-4

    # The next frame has more surfels, and this one's each lie on its surface.
    further = np.array([np.eye(4), motion(move=(0.5, 0, 0)) @ PULL[1]])
    speeds = frame.velocities(further, 2)
    assert np.abs(speeds[:, 1:]).max() < 0.05
    for block, speed in enumerate((0, 0.25)):
        assert np.allclose(speeds[surfels.block == block], (speed, 0, 0), atol=1e-6)
    new = surfels.generated
    assert np.corrcoef(surfels.positions[new, 0], speeds[new, 0])[0, 1] > 0.95


def test_normals_follow_a_sheared_surface(device):
    model = ss.bake(
        shapes.sheet(turn=ASKEW), shapes.two_blocks(0.4), spacing=0.02, blend="dual-quaternion"
    )
    axes = motion(ASKEW)
    soft = ss.Player(model, device).pose([np.eye(4), motion(move=moved(axes, (0, 0, 1.5)))]).soft
    along = np.clip((moved(axes.T, soft.positions)[:, 0] - 1.5) / 1.21 + 0.5, 0, 1)
    slope = 1.5 * 6 * along * (1 - along) / 1.21
    angles = np.arctan2(-moved(axes.T, soft.normals)[:, 0], moved(axes.T, soft.normals)[:, 2])
    assert np.quantile(np.abs(angles - np.arctan(slope)), 0.99) < np.radians(3)


def test_a_bent_hairline_gap_is_filled_by_an_arc(device):
    model = ss.bake(shapes.sheet(), shapes.two_blocks(0), spacing=0.01)
    hinge = np.array([1.5, 0, -0.5])
    soft = ss.Player(model, device).pose([np.eye(4), motion((0, 0.8, 0), about=hinge)]).soft
    # The straight way across would sink by 0.04.
    assert np.abs(np.linalg.norm((soft.positions - hinge)[:, ::2], axis=1) - 0.5).max() < 0.005


def test_new_surfels_blend_the_colours_of_their_link(device):
    mesh = shapes.sheet(texture=shapes.two_blocks(0))
    model = ss.bake(mesh, shapes.two_blocks(0), spacing=0.05)
    soft = ss.Player(model, device).pose([np.eye(4), motion(move=(1, 0, 0))]).soft
    middle = np.abs(soft.positions[:, 1] - 1) < 0.8
    assert np.corrcoef(soft.positions[middle, 0], soft.colors[middle, 0])[0, 1] > 0.999
    assert (soft.colors[:, 1] == 30).all()


@pytest.mark.linux
def test_with_no_opengl_all_but_the_gpu_works(tmp_path):
    script = f"""if True:
        import numpy as np, structsurfel as ss
        model = ss.bake(ss.Mesh(np.eye(3), [(0, 1, 2)]), [0, -1, 1], count=500)
        player = ss.Player(model)
        ss.export(player.pose([np.eye(4)] * 2), {str(tmp_path / "frame.ply")!r})
        try:
            ss.Player(model, "gpu")
        except ss.DeviceError:
            print(player.device)
    """
    no_drivers = {**os.environ, "__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    result = subprocess.run(
        [sys.executable, "-c", script], env=no_drivers, capture_output=True, text=True
    )
    assert result.stdout == "cpu\n", result.stderr
    assert (tmp_path / "frame.ply").stat().st_size > 10_000


def test_links_that_lie_far_apart_are_all_filled():
    """Eight edges share a packet, even where 32,768 surfels with no links come between them."""
    model = ss.bake(shapes.capsule(), shapes.two_blocks(0.8), count=150_000)
    links, soft = model._structure.links.triangles, model._structure.soft_count
    assert soft > 50_000

    def new_count(triangles):
        player = ss.Player(with_field(model, "_structure.links.triangles", triangles), "cpu")
        return player.pose(np.array([np.eye(4), motion(move=(6, 0, 0))])).soft.generated.sum()

    first, last = links[links.max(axis=1) < 4000], links[links.min(axis=1) > 40_000]
    for drop in range(8):
        counts = new_count(first[drop:]), new_count(last)
        assert min(counts) > 1000
        assert new_count(np.vstack([first[drop:], last])) == sum(counts)
