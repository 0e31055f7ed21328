"""Bipeds and quadrupeds to play motions on: real characters, and a figure made of boxes."""

import warnings
from functools import cache

import numpy as np
from motion_measures import limbs_of
from real_data import DATA
from scipy.spatial.transform import Rotation

import structsurfel as ss

FILES = {
    "mannequin": "characters/mannequin.glb",
    "sintel": "characters/sintel.glb",
    "cesium": "rigged/CesiumMan.glb",
    "man": "unrigged/human_man.obj",
    "dog": "characters/dog.glb",
    "fox": "rigged/Fox.glb",
}
BIPEDS, QUADRUPEDS = list(FILES)[:4], list(FILES)[4:]
BVH = ("cmu_01_01", "jumping_jacks", "makehuman_walk", "wave_hello", "zombie")

# Each bone's parent, head, tail and half-width, in a T-pose. The right side is the left's mirror.
_BONES = {
    "hips": ("", (0, 0.9, 0), (0, 1.05, 0), 0.12),
    "spine": ("hips", (0, 1.05, 0), (0, 1.2, 0), 0.11),
    "chest": ("spine", (0, 1.2, 0), (0, 1.45, 0), 0.12),
    "neck": ("chest", (0, 1.45, 0), (0, 1.55, 0), 0.04),
    "head": ("neck", (0, 1.55, 0), (0, 1.78, 0), 0.09),
    "upper_arm.L": ("chest", (0.19, 1.4, 0), (0.46, 1.4, 0), 0.04),
    "forearm.L": ("upper_arm.L", (0.46, 1.4, 0), (0.71, 1.4, 0), 0.03),
    "hand.L": ("forearm.L", (0.71, 1.4, 0), (0.87, 1.4, 0), 0.025),
    "thigh.L": ("hips", (0.09, 0.88, 0), (0.09, 0.48, 0), 0.06),
    "shin.L": ("thigh.L", (0.09, 0.48, 0), (0.09, 0.08, 0), 0.04),
    "foot.L": ("shin.L", (0.09, 0.08, 0), (0.09, 0.04, 0.18), 0.04),
}
_CORNERS = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)])
_SIDES = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)


def box_figure(girth=1.0):
    """A skinned biped with the auto-rig's joints. `girth` widens its trunk."""
    bones = dict(_BONES)
    for name, (parent, head, tail, width) in _BONES.items():
        mirrored = (np.multiply(end, (-1, 1, 1)) for end in (head, tail))
        bones.setdefault(name.replace(".L", ".R"), (parent.replace(".L", ".R"), *mirrored, width))
    names, boxes = list(bones), []
    for name, (_, head, tail, width) in bones.items():
        low, high = np.minimum(head, tail), np.maximum(head, tail)
        margin = (low == high) * width * (girth if name in ("hips", "spine") else 1)
        if name.startswith("foot"):
            low = low - (0, 0.04, 0.06)
        boxes.append(np.where(_CORNERS, high + margin, low - margin))
    triangles = np.array([side[k:] + side[:k] for side in _SIDES for k in (0, 2)])[:, :3]
    mesh = ss.Mesh(np.vstack(boxes), np.vstack([triangles + 8 * k for k in range(len(boxes))]))
    parents = [names.index(bone[0]) if bone[0] else -1 for bone in bones.values()]
    skeleton = ss.Skeleton([bone[1] for bone in bones.values()], parents, names)
    owners = np.arange(len(names)).repeat(8)[:, None]
    mesh.skin = ss.Skin(skeleton, owners, np.ones(owners.shape))
    return mesh


def baked(mesh, count=20_000):
    return ss.bake(mesh, mesh.skin or ss.auto_rig(mesh), count=count)


@cache
def mesh_of(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return box_figure() if name == "boxes" else ss.load_mesh(DATA / FILES[name])


@cache
def model_of(name):
    return baked(mesh_of(name))


@cache
def motion_of(name):
    if name in BVH:
        return ss.load_motion(DATA / "motion" / f"{name}.bvh")
    return ss.load_motion(DATA / "motion" / "fox_clips.glb", name)


def turned_at(skeleton, turns):
    """A pose from degrees about the model's own x, y and z, for some joints by number."""
    local = skeleton.local
    for joint, degrees in turns.items():
        turn, axes = Rotation.from_euler("xyz", degrees, degrees=True), skeleton.axes[joint]
        local[joint, :3, :3] = local[joint, :3, :3] @ np.linalg.inv(axes) @ turn.as_matrix() @ axes
    return skeleton.pose_local(local)


def stance(skeleton, name):
    """From a T-pose that faces +z: "a_pose", "arms_down", or "stride" with a turned head."""
    left_leg, right_leg, left_arm, right_arm = limbs_of(skeleton.names)
    lowered = {"a_pose": 45, "arms_down": 80, "stride": 78}[name]
    turns = {left_arm[0]: (0, 0, -lowered), right_arm[0]: (0, 0, lowered)}
    if name == "stride":
        turns |= {left_arm[0]: (0, 20, -lowered), right_arm[0]: (0, 25, lowered)}
        turns |= {left_arm[1]: (0, -35, 0), right_arm[1]: (0, 60, 0)}
        turns |= {left_leg[0]: (-25, 0, 0), left_leg[1]: (15, 0, 0), left_leg[2]: (10, 0, 0)}
        turns |= {right_leg[0]: (8, 0, 0), right_leg[1]: (30, 0, 0), right_leg[2]: (-21, 0, 0)}
        turns |= {skeleton.names.index("head"): (0, 35, 0)}
    return turned_at(skeleton, turns)


def restated(mesh, pose, placement, *, names=None, floor=None):
    """The mesh with `pose` as its rest, and then moved by a (4, 4) matrix."""
    skin, matrices = mesh.skin, placement @ pose
    blended = np.einsum("vk,vkab->vab", skin.weights, matrices[skin.joint_indices])
    vertices = np.einsum("vab,vb->va", blended[:, :3, :3], mesh.vertices) + blended[:, :3, 3]
    rest, old = matrices @ skin.skeleton.rest, skin.skeleton
    skeleton = ss.Skeleton(rest[:, :3, 3], old.parents, names or old.names, rest[:, :3, :3], floor)
    moved = ss.Mesh(vertices, mesh.faces)
    moved.skin = ss.Skin(skeleton, skin.joint_indices, skin.weights)
    return moved


def as_captured(seed):
    """(4, 4): -y up, turned any way about that, tilted by a few degrees, at any scale and place."""
    random = np.random.default_rng(seed)
    angles = random.uniform(0, 360), 180 + random.uniform(-5, 5), random.uniform(-5, 5)
    scale, matrix = 10 ** random.uniform(-2, 2), np.eye(4)
    matrix[:3, :3] = scale * Rotation.from_euler("yxz", angles, degrees=True).as_matrix()
    matrix[:3, 3] = scale * random.normal(size=3)
    return matrix
