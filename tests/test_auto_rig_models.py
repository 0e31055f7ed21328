"""The auto-rig on real models, as they are and in turned and rescaled copies."""

import numpy as np
import pytest
import shapes
from creatures import inside, joints_of

import structsurfel as ss

COPIES = [
    np.eye(4),
    shapes.motion((90, 0, 180), (3, 0, 0), scale=100),
    shapes.motion((25, 140, -70), scale=0.01),
    shapes.motion((-110, 35, 50), (0, -20, 5), scale=3),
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
