"""The auto-rig on real models, as they are and in turned and rescaled copies."""

import numpy as np
import pytest
import shapes
from creatures import inside, joints_of

import structsurfel as ss

COPIES = [
    np.eye(4),
    shapes.motion(shapes.euler(90, 0, 180), (3, 0, 0), scale=100),
    shapes.motion(shapes.euler(25, 140, -70), scale=0.01),
    shapes.motion(shapes.euler(-110, 35, 50), (0, -20, 5), scale=3),
]
# The kind, and the ways that the model faces and that its left is.
UNRIGGED = {
    "human_man": ("biped", (0, 0, 1), (1, 0, 0)),
    "human_neutral": ("biped", (0, 0, 1), (1, 0, 0)),
    "cat-low-resolution": ("quadruped", (-1, 0, 0), (0, 0, 1)),
    "koala_low_resolution": ("quadruped", (0, 0, 1), (1, 0, 0)),
}
LIMBS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
# The artists' names for those, on the left and on the right.
ARTISTS = {
    "CesiumMan": (
        "Skeleton_arm_joint_L__4_ Skeleton_arm_joint_L__3_ Skeleton_arm_joint_L__2_ "
        "leg_joint_L_1 leg_joint_L_2 leg_joint_L_3 "
        "Skeleton_arm_joint_R Skeleton_arm_joint_R__2_ Skeleton_arm_joint_R__3_ "
        "leg_joint_R_1 leg_joint_R_2 leg_joint_R_3"
    ),
    "Fox": (
        "b_LeftUpperArm_09 b_LeftForeArm_010 b_LeftHand_011 "
        "b_LeftLeg01_015 b_LeftLeg02_016 b_LeftFoot01_017 "
        "b_RightUpperArm_06 b_RightForeArm_07 b_RightHand_08 "
        "b_RightLeg01_019 b_RightLeg02_020 b_RightFoot01_021"
    ),
}


def rigs_of(mesh):
    for matrix in COPIES:
        rig = ss.auto_rig(ss.Mesh(shapes.moved(matrix, mesh.vertices), mesh.faces))
        yield rig, joints_of(rig, matrix)


@pytest.mark.parametrize("name", UNRIGGED)
def test_parts_are_named_and_joints_are_inside(data, name):
    kind, forward, left = UNRIGGED[name]
    mesh = ss.load_mesh(data / "unrigged" / f"{name}.obj")
    for rig, joints in rigs_of(mesh):
        assert rig.kind == kind
        assert inside(mesh, list(joints.values())).all()
        assert all((joints[f"{limb}.L"] - joints[f"{limb}.R"]) @ left > 0 for limb in LIMBS)
        ahead = (0, 1, 0) if kind == "biped" else forward
        assert joints["head"] @ ahead > joints["chest"] @ ahead > joints["hips"] @ ahead
        assert ("tail.003" in joints) == name.startswith("cat")


@pytest.mark.parametrize("name", ARTISTS)
def test_limb_joints_are_near_those_of_the_same_name_that_artists_placed(data, name):
    mesh = ss.load_mesh(data / "rigged" / f"{name}.glb")
    theirs = joints_of(mesh.skin)
    places = [theirs[joint] for joint in ARTISTS[name].split()]
    for _, joints in rigs_of(mesh):
        ours = [joints[limb + side] for side in (".L", ".R") for limb in LIMBS]
        misses = np.linalg.norm(np.subtract(ours, places), axis=1)
        assert misses.mean() < 0.05 * np.ptp(mesh.vertices, axis=0).max()
        assert inside(mesh, list(joints.values())).all()


@pytest.fixture(scope="module")
def cat(data):
    mesh = ss.load_mesh(data / "unrigged" / "cat-low-resolution.obj")
    return mesh, ss.auto_rig(mesh)


def test_fused_legs_each_have_an_end_and_are_parted(cat):
    mesh, rig = cat
    paws = rig.tips[[rig.skeleton.names.index(name) for name in ("hand.L", "hand.R")]]
    assert len(rig.extremities) == 5
    assert np.linalg.norm(rig.extremities - paws[:, None], axis=2).min(axis=1).max() < 0.01
    assert paws[0, 2] - paws[1, 2] > 0.1
    model = ss.bake(mesh, hardness=rig, count=20_000)
    lifted = model.skeleton.pose({"forearm.L": (-60, 0, 0)})
    posed = ss.Player(model, device="cpu").pose(lifted).surfels()
    assert posed.generated.mean() < 0.03


def test_an_added_end_gets_bones_or_a_warning_and_moves_no_joint(cat):
    mesh, rig = cat
    count = len(rig.skeleton)
    paws = [(-1.5, 0.25, 0.2), (-1.18, 0.25, 0.17), (-1.34, 0.2, -0.06)]
    for place in (*paws, *np.random.default_rng(0).choice(mesh.vertices, 5)):
        more = ss.auto_rig(mesh, add=place)
        assert np.array_equal(more.head, rig.head)
        assert more.skeleton.names[:count] == rig.skeleton.names
        assert np.array_equal(more.skeleton.joints[:count], rig.skeleton.joints)
        assert (len(more.skeleton) == count) == more.warnings[0].startswith("add[0]")


def test_a_removed_end_leaves_the_head_where_it_was(cat):
    mesh, rig = cat
    for place in rig.extremities:
        fewer = ss.auto_rig(mesh, remove=place)
        assert np.array_equal(fewer.head, rig.head)
        assert fewer.kind == ("quadruped" if place[1] > 3 else "plain")


@pytest.mark.parametrize(
    ("path", "is_shoulder"),
    [
        ("unrigged/human_man.obj", lambda x, y, z: (abs(x) > 0.1) & (y < 1.56)),
        ("spot/spot_triangulated.obj", lambda x, y, z: (z > 0.1) & (y < 0.4)),
    ],
    ids=["man", "Spot"],
)
def test_the_necks_block_leaves_the_shoulders_alone(data, path, is_shoulder):
    mesh = ss.load_mesh(data / path)
    rig = ss.auto_rig(mesh)
    assert not rig.warnings
    assert rig.skeleton.names.index("neck") not in rig.labels[is_shoulder(*mesh.vertices.T)]


def test_a_partial_scan_in_pieces_is_reported(data):
    one_sided, loose = ss.auto_rig(ss.load_points(data / "points" / "hippo1.ply")).warnings
    assert "partial scan" in one_sided
    assert "loose pieces" in loose
