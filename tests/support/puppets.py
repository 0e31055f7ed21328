"""Figures whose true joints and parts are known, in stances and with props. They face +z."""

from dataclasses import dataclass, replace

import creatures
import numpy as np
import shapes
import trimesh
from scipy.spatial.transform import Rotation

import structsurfel as ss

LIMBS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
JOINTS = (*(limb + side for side in (".L", ".R") for limb in LIMBS), "head")
TRUNK = len(JOINTS)
# The artists' names for the left limbs, the right ones and the head.
ARTISTS = {
    "pelvis": "upperarm_l lowerarm_l hand_l thigh_l calf_l foot_l "
    "upperarm_r lowerarm_r hand_r thigh_r calf_r foot_r head",
    "Hips": "Front_Leg_Upper_L Front_Leg_Lower_L Front_Leg_Ankle_L "
    "Back_Leg_Upper_L Back_Leg_Lower_L Back_Leg_Ankle_L "
    "Front_Leg_Upper_R Front_Leg_Lower_R Front_Leg_Ankle_R "
    "Back_Leg_Upper_R Back_Leg_Lower_R Back_Leg_Ankle_R Head",
    "b_Hip_01": "b_LeftUpperArm_09 b_LeftForeArm_010 b_LeftHand_011 "
    "b_LeftLeg01_015 b_LeftLeg02_016 b_LeftFoot01_017 "
    "b_RightUpperArm_06 b_RightForeArm_07 b_RightHand_08 "
    "b_RightLeg01_019 b_RightLeg02_020 b_RightFoot01_021 b_Head_05",
    "Skeleton_torso_joint_1": "Skeleton_arm_joint_L__4_ Skeleton_arm_joint_L__3_ "
    "Skeleton_arm_joint_L__2_ leg_joint_L_1 leg_joint_L_2 leg_joint_L_3 "
    "Skeleton_arm_joint_R Skeleton_arm_joint_R__2_ Skeleton_arm_joint_R__3_ "
    "leg_joint_R_1 leg_joint_R_2 leg_joint_R_3 Skeleton_neck_joint_2",
    "node_2": "node_16 node_17 node_18 node_7 node_8 node_9 "
    "node_13 node_14 node_15 node_3 node_4 node_5 node_20",
}


def _both(**bones):
    """The right side as the mirror image of the left."""
    sides = ((".L", 1), (".R", -1))
    return {
        name + side: (x * flip, y, z) for name, (x, y, z) in bones.items() for side, flip in sides
    }


_DOWN = _both(upper_arm=(0.19, -1, 0), forearm=(0.17, -1, 0.2))
# The way that each bone is to point. A parent comes before its child.
STANCES = {
    "as modelled": {},
    "A-pose": _both(upper_arm=(1, -1, 0), forearm=(1, -1, 0.1)),
    "arms down": _DOWN,
    "at attention": _both(
        upper_arm=(0.16, -1, 0), forearm=(0.05, -1, 0.1), thigh=(-0.02, -1, 0), shin=(0, -1, -0.05)
    ),
    "striding": {
        **{"upper_arm.L": (0.35, -1, -0.3), "forearm.L": (0.2, -1, 0.2)},
        **{"upper_arm.R": (-0.35, -1, 0.2), "forearm.R": (-0.1, -0.4, 1)},
        **{"thigh.L": (0.02, -1, 0.4), "shin.L": (0, -1, 0.05)},
        **{"thigh.R": (-0.02, -1, -0.2), "shin.R": (0, -1, -0.4)},
    },
    "carrying": {**_DOWN, "forearm.R": (-0.1, -0.1, 1)},
    "waving": {**_DOWN, "upper_arm.R": (-1, 0.1, 0.1), "forearm.R": (-0.1, 1, 0.2)},
    "hands on hips": _both(upper_arm=(0.8, -1, -0.2), forearm=(-0.55, -1, 0.3)),
    "trotting": {
        **{"upper_arm.L": (0, -1, 0.35), "upper_arm.R": (0, -1, -0.4)},
        **{"thigh.L": (0, -1, 0), "thigh.R": (0, -1, 0.8)},
    },
}
PROPS = ("tail", "shell", "ears", "hair", "staff", "bag")


@dataclass(frozen=True)
class Figure:
    vertices: np.ndarray
    faces: np.ndarray
    colors: np.ndarray
    weights: np.ndarray
    """For each vertex, of each of JOINTS and then the trunk."""
    joints: np.ndarray
    kind: str = "biped"

    @property
    def mesh(self):
        return ss.Mesh(self.vertices, self.faces, colors=self.colors)

    @property
    def size(self):
        return np.ptp(self.vertices, axis=0).max()

    def joint(self, name):
        return self.joints[JOINTS.index(name)]

    def moved(self, matrix, name):
        """With that joint, and all below it, skinned to follow the matrix."""
        first = JOINTS.index(name)
        below = np.arange(first, min(first // 3 * 3 + 3, TRUNK))
        share = self.weights[:, below].sum(axis=1, keepdims=True)
        joints = self.joints.copy()
        joints[below] = shapes.moved(matrix, joints[below])
        change = shapes.moved(matrix, self.vertices) - self.vertices
        return replace(self, vertices=self.vertices + share * change, joints=joints)

    def in_stance(self, stance, random=None, wobble=0.05):
        figure = self
        for name, way in STANCES[stance].items():
            at, end = figure.joints[JOINTS.index(name) :][:2]
            way = np.add(way, random.normal(0, wobble, 3) if random else 0)
            turn = Rotation.align_vectors(way, end - at)[0].as_rotvec()
            figure = figure.moved(shapes.motion(turn, about=at), name)
        return figure

    def reshaped(self, head=1.0, legs=1.0, girth=1.0):
        figure = self.moved(shapes.motion(about=self.joint("head"), scale=head), "head")
        hip = self.joint("thigh.L")[1]

        def stretched(places):
            return (places + np.minimum(places - hip, 0) * (0, legs - 1, 0)) * (1, 1, girth)

        return replace(figure, vertices=stretched(figure.vertices), joints=stretched(figure.joints))

    def with_capsules(self, capsules, part, color):
        more = creatures.capsules(capsules)
        vertices, faces = trimesh.remesh.subdivide(more.vertices, more.faces)
        return replace(
            self,
            vertices=np.vstack([self.vertices, vertices]),
            faces=np.vstack([self.faces, faces + len(self.vertices)]),
            colors=np.vstack([self.colors, np.tile(np.uint8(color), (len(vertices), 1))]),
            weights=np.vstack([self.weights, np.eye(TRUNK + 1)[[part] * len(vertices)]]),
        )

    def with_prop(self, prop):
        """Of a biped in its stance."""
        hips, chest = (self.joints[[k, k + 6]].mean(axis=0) for k in (3, 0))
        skull = self.vertices[self.weights[:, JOINTS.index("head")] > 0.5]
        head, width = (skull.min(axis=0) + skull.max(axis=0)) / 2, np.ptp(skull[:, 0]) / 2
        wrist, elbow = self.joint("hand.R"), self.joint("forearm.R")
        grip, unit = wrist + 0.25 * (wrist - elbow), np.linalg.norm(chest - hips)

        def at(origin, *offsets, scale=unit):
            return [origin + scale * np.array(offset) for offset in offsets]

        tail = at(hips, (0, 0.1, -0.1), (0, -0.2, -0.6), (0.1, -0.4, -1.1), (0.3, -0.2, -1.5))
        ears = [(*at(head, (0.6, 0.5, 0), (1.6, 2.6, 0), scale=width), 0.45 * width)]
        hair = at(head, (0, 0.5, -0.5), (0, -0.6, -1), scale=width)
        capsules, part = {
            "tail": (creatures.chain(tail, unit * np.array([0.12, 0.09, 0.06])), TRUNK),
            "shell": ([(*at(chest, (0, -0.3, -0.35), (0, -0.65, -0.35)), 0.42 * unit)], TRUNK),
            "ears": (creatures.both_sides(ears), JOINTS.index("head")),
            "hair": ([(*hair, 1.3 * width)], JOINTS.index("head")),
            "staff": ([(*at(grip, (0, -1.1, 0.1), (0, 1.2, 0.3)), 0.035 * unit)], 8),
            "bag": ([(*at(grip, (-0.08, -0.3, -0.12), (-0.08, -0.3, 0.12)), 0.2 * unit)], 8),
        }[prop]
        return self.with_capsules(capsules, part, (150, 110, 60))


def skinned(mesh, kind="biped"):
    """Of a character with its artist's skin."""
    skeleton = mesh.skin.skeleton
    theirs = next(names for root, names in ARTISTS.items() if root in skeleton.names).split()
    rows = [skeleton.names.index(name) for name in theirs]

    def part_of(joint):
        if joint < 0:
            return TRUNK
        return rows.index(joint) if joint in rows else part_of(skeleton.parents[joint])

    parts = np.array([part_of(joint) for joint in range(len(skeleton))])
    weights = np.zeros((len(mesh.vertices), TRUNK + 1))
    vertices = np.arange(len(weights))[:, None]
    np.add.at(weights, (vertices, parts[mesh.skin.joint_indices]), mesh.skin.weights)
    surfels = ss.stages.sample(mesh, count=50_000)
    colors = surfels.colors[_nearest(surfels.positions, mesh.vertices)]
    joints = skeleton.joints[rows].astype(float)
    return Figure(mesh.vertices.astype(float), mesh.faces, colors, weights, joints, kind)


def _nearest(places, queries):
    return trimesh.PointCloud(places).kdtree.query(queries)[1]


def puppet(random):
    """A biped of capsules in a T-pose, with proportions of its own."""
    arm, leg, back, girth, head = np.exp(random.normal(0, (0.08, 0.15, 0.08, 0.15, 0.2)))
    hip = 0.08 + 0.82 * leg
    top = hip + 0.52 * back
    arms = [np.array((0.17 * girth + reach * arm, top, 0)) for reach in (0, 0.29, 0.55, 0.7)]
    legs = np.array([(0.09, hip, 0), (0.1, 0.04 + hip / 2, 0), (0.1, 0.08, 0), (0.11, 0.045, 0.16)])
    legs[:, 0] *= girth
    nape = np.array((0, top + 0.13, 0))
    joints = [*arms[:3], *legs[:3]]
    figure = Figure(
        np.empty((0, 3)),
        np.empty((0, 3), int),
        np.empty((0, 3), np.uint8),
        np.empty((0, TRUNK + 1)),
        np.array([*joints, *np.multiply(joints, (-1, 1, 1)), nape]),
    )
    shirt, trousers, skin = random.integers(30, 230, (3, 3))
    flank = np.array([(0.05 * girth, hip + 0.08, 0), (0.055 * girth, top - 0.07, 0)])
    trunk = [*creatures.both_sides([(*flank, 0.105 * girth)]), (nape - (0, 0.15, 0), nape, 0.05)]
    figure = figure.with_capsules(trunk, TRUNK, shirt)
    skull = nape + head * np.array([(0, 0.07, 0.02), (0, 0.11, 0)])
    figure = figure.with_capsules([(*skull, 0.095 * head)], TRUNK - 1, skin)
    bones = [
        *creatures.chain(arms, girth * np.array([0.05, 0.04, 0.033])),
        *creatures.chain(legs, girth * np.array([0.075, 0.055, 0.045])),
    ]
    colors = [shirt, shirt, skin, trousers, trousers, trousers // 3] * 2
    for part, (bone, color) in enumerate(zip(creatures.both_sides(bones), colors, strict=True)):
        figure = figure.with_capsules([bone], part, color)
    return figure
