"""How well a clip keeps a motion's bends and footholds. Limbs are named here, not searched for."""

from typing import NamedTuple

import numpy as np


def _both(left, *swaps):
    """A leg with its toe, and an arm; then the same on the right."""
    right = left
    for old, new in swaps:
        right = right.replace(old, new)
    (leg, arm), (other_leg, other_arm) = (side.split("|") for side in (left, right))
    return [limb.split() for limb in (leg, other_leg, arm, other_arm)]


_RIGS = [
    _both("thigh.L shin.L foot.L|upper_arm.L forearm.L hand.L", (".L", ".R")),
    _both("thigh_l calf_l foot_l ball_l|upperarm_l lowerarm_l hand_l", ("_l", "_r")),
    _both("LeftUpLeg LeftLeg LeftFoot LeftToeBase|LeftArm LeftForeArm LeftHand", ("Left", "Right")),
    _both("LeftHip LeftKnee LeftAnkle LeftToe|LeftShoulder LeftElbow LeftWrist", ("Left", "Right")),
    _both(
        "lThigh lShin lFoot|lShldr lForeArm lHand",
        ("lT", "rT"),
        ("lS", "rS"),
        ("lF", "rF"),
        ("lH", "rH"),
    ),
    _both("UpLeg_L LoLeg_L Foot_L Toe_L|UpArm_L LoArm_L Hand_L", ("_L", "_R")),
    _both(
        "Back_Leg_Upper_L Back_Leg_Lower_L Back_Leg_Ankle_L Back_Leg_Foot_1_L|"
        "Front_Leg_Upper_L Front_Leg_Lower_L Front_Leg_Ankle_L Front_Leg_Foot_L",
        ("_L ", "_R "),
        ("_L|", "_R|"),
        ("Foot_L", "Foot_R"),
    ),
    [
        ["b_LeftLeg01_015", "b_LeftLeg02_016", "b_LeftFoot01_017"],
        ["b_RightLeg01_019", "b_RightLeg02_020", "b_RightFoot01_021"],
        ["b_LeftUpperArm_09", "b_LeftForeArm_010", "b_LeftHand_011"],
        ["b_RightUpperArm_06", "b_RightForeArm_07", "b_RightHand_08"],
    ],
    [
        *([f"leg_joint_{side}_{number}" for number in (1, 2, 3)] for side in "LR"),
        [f"Skeleton_arm_joint_L__{number}_" for number in (4, 3, 2)],
        [f"Skeleton_arm_joint_R{suffix}" for suffix in ("", "__2_", "__3_")],
    ],
]


def limbs_of(names):
    """The joints of the left and the right leg, and of the left and the right arm."""
    rig = next(rig for rig in _RIGS if all(name in names for limb in rig for name in limb))
    return [[list(names).index(name) for name in limb] for limb in rig]


def carried(poses, points):
    """(F, N, 3) for (F, N, 4, 4) matrices."""
    return np.einsum("fnab,nb->fna", poses[..., :3, :3], points) + poses[..., :3, 3]


def angles(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


def bends(places, limbs):
    """(F, 4) degrees at the knees and elbows."""
    bones = np.diff(places[:, [limb[:3] for limb in limbs]], axis=2)
    return angles(bones[:, :, 0], bones[:, :, 1])


def strongest_blocks(model):
    blocks = model.surfels.block.copy()
    blocks[blocks < 0] = model._structure.blend.blocks[:, 0]
    return blocks


def branch(skeleton, joint):
    below = np.flatnonzero(skeleton.parents == joint)
    return [joint, *(each for child in below for each in branch(skeleton, child))]


def runs(flags, shortest):
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(a, b) for a, b in edges.reshape(-1, 2) if b - a >= shortest]


def footholds(places, legs, fps):
    """For each leg, the runs of frames in which the source's ankle or toe is low and still."""
    points = places[:, [[leg[2], leg[-1]] for leg in legs]]
    up = (places[:, [leg[0] for leg in legs]] - points[:, :, 0]).mean(axis=(0, 1))
    up = np.round(up / np.abs(up).max() * 0.51)
    length = np.linalg.norm(np.diff(places[0, legs[0][:3]], axis=0), axis=1).sum()
    heights, speeds = points @ up, np.gradient(points, axis=0) * fps
    is_low = heights < np.quantile(heights, 0.05, axis=(0, 1)) + 0.03 * length
    is_on_treadmill = np.ptp(places[:, legs[0][0]], axis=0).max() < 0.3 * length
    belt = np.median(speeds[is_low], axis=0) * is_on_treadmill
    is_still = np.linalg.norm(speeds - belt, axis=3) < 0.15 * length + 0.4 * np.linalg.norm(belt)
    return [runs(foot, 0.08 * fps) for foot in (is_low & is_still).any(axis=2).T]


class Errors(NamedTuple):
    bend: float
    """The most degrees by which a knee or an elbow differs."""
    slide: float
    """The farthest that the stillest part of a planted sole moves, as a share of the height."""
    ankle_slide: float
    """The same for the ankle, in footholds through which the foot does not turn."""
    sinking: float
    hovering: float
    """Of a planted foot."""
    footholds: int


def errors(model, poses, source_places, source_names, fps, feet=2, up=(0, 1, 0), floor=None):
    """`poses` are the model's, and `source_places` the motion's joints in the same frames."""
    skeleton, positions = model.skeleton, model.surfels.positions.astype(float)
    own, other = limbs_of(skeleton.names), limbs_of(source_names)
    places, blocks = carried(poses, skeleton.joints), strongest_blocks(model)
    bend = np.abs(bends(places, own) - bends(source_places, other)).max()
    height = np.ptp(positions @ up)
    floor = (positions @ up).min() if floor is None else floor
    slides, ankles, hovers, lowest = [], [0], [], np.inf
    for limb, holds in zip(own, footholds(source_places, other[:feet], fps), strict=False):
        rows = np.flatnonzero(np.isin(blocks, branch(skeleton, limb[2])))
        rows = rows[:: len(rows) // 400 + 1]
        foot = np.empty((len(poses), len(rows), 3))
        for block in np.unique(blocks[rows]):
            mine, matrix = blocks[rows] == block, poses[:, block, :3]
            foot[:, mine] = (
                positions[rows[mine]] @ matrix[..., :3].swapaxes(1, 2) + matrix[:, None, :, 3]
            )
        heights = foot @ up - floor
        lowest = min(lowest, heights.min())
        for hold in holds:
            # A foot that rolls from heel to toe changes the part that it stands on.
            touches = heights[hold] < heights[hold].min(axis=1, keepdims=True) + 0.004 * height
            moves = np.diff(foot[hold], axis=0)
            speeds = np.where(touches[1:], np.linalg.norm(moves, axis=2), np.inf)
            way = np.cumsum(moves[np.arange(len(moves)), speeds.argmin(axis=1)], axis=0)
            slides.append(np.linalg.norm(way - np.outer(way @ up, up), axis=1).max())
            hovers.append(heights[hold].min(axis=1).max())
            turns = poses[hold, limb[2], :3, :3]
            if np.abs(turns - turns[0]).max() < 0.05:
                ankle = places[hold, limb[2]]
                ankles.append(np.linalg.norm(ankle - ankle[0], axis=1).max())
    shares = (
        np.array([max(slides, default=0), max(ankles), -lowest, max(hovers, default=0)]) / height
    )
    return Errors(bend, *shares, len(slides))


def clip_errors(model, clip, motion, fps=50, **options):
    """At times that mostly fall between the keys."""
    times = np.arange(1 / motion.fps, motion.duration, 1 / fps)
    source = carried(np.array([motion.transforms(t) for t in times]), motion.skeleton.joints)
    poses = np.array([clip.transforms(t) for t in times])
    return errors(model, poses, source, motion.skeleton.names, fps, **options)
