import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import structsurfel as ss


def random_skeleton(seed, count=12):
    """Its joints are shuffled, so that some come before their parents."""
    random = np.random.default_rng(seed)
    order = random.permutation(count)
    parents = np.full(count, -1)
    for rank in range(2, count):
        parents[order[rank]] = order[random.integers(rank)]
    axes = Rotation.random(count, rng=random).as_matrix() * random.uniform(0.5, 2, (count, 1, 1))
    return ss.Skeleton(random.normal(size=(count, 3)), parents, map(str, range(count)), axes)


def down_from_root(skeleton, local, joint):
    parent = skeleton.parents[joint]
    return local[joint] if parent < 0 else down_from_root(skeleton, local, parent) @ local[joint]


@pytest.mark.parametrize("seed", range(3))
def test_a_pose_is_the_product_of_local_changes(seed):
    skeleton, random = random_skeleton(seed), np.random.default_rng(seed)
    angles, moves = random.uniform(-180, 180, (12, 3)), random.normal(size=(12, 3))
    scales = random.uniform(0.5, 2, (12, 3))
    changes = np.tile(np.eye(4), (12, 1, 1))
    turns = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    changes[:, :3, :3], changes[:, :3, 3] = turns * scales[:, None], moves
    local = skeleton.local @ changes
    posed = [down_from_root(skeleton, local, joint) for joint in range(12)]
    expected = posed @ np.linalg.inv(skeleton.rest)
    np.testing.assert_allclose(skeleton.pose(angles, moves, scales), expected, atol=1e-8)
    np.testing.assert_allclose(skeleton.pose_local(local), expected, atol=1e-8)


def test_rest_is_exact_after_any_other_pose():
    skeleton = pickle.loads(pickle.dumps(random_skeleton(0)))
    skeleton.pose({"3": (10, 20, 30)})
    assert (skeleton.pose() == np.eye(4)).all()


def test_a_joint_turns_its_children_about_its_pivot():
    skeleton = ss.Skeleton([(0, 0, 0), (1, 0, 0), (2, 0, 0)], [-1, 0, 1], ["a", "b", "c"])
    a, b, c = skeleton.pose({"b": (0, 0, 90)})
    assert (a == np.eye(4)).all() and (b == c).all()
    np.testing.assert_allclose(c @ (2, 0, 0, 1), (1, 1, 0, 1), atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parents": [1, 0]}, "its own ancestor"),
        ({"parents": [0, 0]}, "its own ancestor"),
        ({"parents": [-1, 2]}, "parents"),
        ({"names": ["a", "a"]}, "2 joints have the name 'a'"),
        ({"names": "ab"}, "list of strings"),
        ({"names": ["a"]}, "1 names for 2 joints"),
        ({"axes": np.zeros((2, 3, 3))}, "'a' lie in a plane"),
        ({"floor": (0, 0, 0, 1)}, "direction that is up"),
        ({"floor": (0, 1, 0)}, "floor must have the shape"),
        ({"joints": np.zeros((0, 3))}, "needs a joint"),
        ({"joints": np.zeros((70_000, 3))}, "limit of 65,535"),
    ],
)
def test_a_bad_skeleton_is_refused(change, message):
    good = {"joints": np.eye(3)[:2], "parents": [-1, 0], "names": ["a", "b"]}
    with pytest.raises(ss.InputError, match=message):
        ss.Skeleton(**good | change)


@pytest.mark.parametrize("floor", [None, (0, -3, 4, 10)])
def test_a_floor_is_kept_in_files_and_pickles(floor, tmp_path):
    mesh = ss.Mesh(np.eye(3), [(0, 1, 2)])
    skeleton = ss.Skeleton([(0, 0, 0)], [-1], ["a"], floor=floor)
    model = ss.bake(mesh, ss.Skin(skeleton, np.zeros((3, 1)), np.ones((3, 1))), count=100)
    model.save(tmp_path / "a.ssf")
    for copy in (ss.load_model(tmp_path / "a.ssf"), pickle.loads(pickle.dumps(model))):
        if floor is None:
            assert copy.skeleton.floor is None
        else:
            np.testing.assert_array_equal(copy.skeleton.floor, np.float32([0, -0.6, 0.8, 2]))


def test_a_misspelt_joint_gets_suggestions():
    skeleton = ss.Skeleton(np.eye(3)[:2], [-1, 0], ["hips", "upper_arm.L"])
    with pytest.raises(ss.InputError, match=r"'upper_arm'.* are 'upper_arm.L'"):
        skeleton.pose({"upper_arm": (1, 0, 0)})
