"""How each bone at rest is turned from a neutral stance, so that rest poses need not agree.

In that stance x is the body's left, y is up and z is ahead. The limbs hang straight, with the
knees and toes ahead, the elbows back and the palms inwards.
"""

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.rotations import matrix_from_arc, normalized, rejected

from .anatomy import Anatomy
from .limb_search import Limb

# Riggers put joints at different depths, so a smaller lean, in degrees, says nothing of the pose.
_TRUNK_LEEWAY = {"biped": 14, "quadruped": 25}
_SHIN_LEEWAY = {"biped": 25, "quadruped": 70}
# Between these bends, in degrees, a limb's plane takes over as the sign of where its hinge lies.
_TELLING_BENDS = 14, 30
# The cosines within which a joint's own axis is taken for its left: in the trunk, and in the head.
_TRUNK_AXIS, _HEAD_AXIS = np.cos(np.radians((20, 80)))
# In lengths of a leg.
_SHORTEST_FOOT = 0.04


def frame_of(left: Doubles, up: Doubles) -> Doubles:
    """Its columns are left, up and ahead. `up` is kept."""
    up = normalized(up)
    left = normalized(rejected(left, up))
    return np.stack([left, up, np.cross(left, up)], axis=1)


def flexion(number: int) -> int:
    """Whether the limb of that number flexes by a positive turn about x, as a knee does."""
    return 1 if number < 2 else -1


def hinge_of(body: Anatomy, frames: Doubles, number: int) -> Doubles:
    return np.asarray(flexion(number) * frames[body.limbs[number].upper, :, 0])


def bone_frames(body: Anatomy, up: Doubles) -> Doubles:
    """(J, 3, 3). A joint with no part in the anatomy has its parent's."""
    tree, upright = body.tree, frame_of(body.across, up)
    lean = _beyond(
        upright[:, 1 if body.kind == "biped" else 2], body.trunk, _TRUNK_LEEWAY[body.kind]
    )
    lefts = _own_lefts(body, upright[:, 0])
    known = {
        joint: frame_of(lefts.get(joint, upright[:, 0]), lean @ up)
        for joint in (*body.spine, *body.neck)
    }
    for number, limb in enumerate(body.limbs):
        known |= _limb_frames(body, number, known[body.spine[0 if number < 2 else -1]])
        if limb in body.legs:
            level = _beyond(up, tree.bone(limb.end, limb.lower), _SHIN_LEEWAY[body.kind]) @ up
            known[limb.end] = foot_frame(body, limb, known[limb.lower][:, 0], level)
    frames = np.empty((len(tree), 3, 3))
    for joint in tree.order:
        parent = tree.parents[joint]
        frames[joint] = known.get(joint, upright if parent < 0 else frames[parent])
    return frames


def foot_frame(body: Anatomy, limb: Limb, left: Doubles, up: Doubles) -> Doubles:
    """Its sole faces away from `up`. A biped's toes show where it points, if it has any."""
    if body.kind == "biped" and (toes := body.toes(limb)):
        ahead = rejected(body.tree.bone(limb.end, toes[-1]), up)
        if np.linalg.norm(ahead) > _SHORTEST_FOOT * body.length(body.legs):
            left = np.cross(up, ahead)
    return frame_of(left, up)


def _beyond(usual: Doubles, actual: Doubles, leeway: float) -> Doubles:
    """The turn from one direction to another: none of it within `leeway`, and all at twice that."""
    angle = np.degrees(np.arccos(np.clip(usual @ normalized(actual), -1, 1)))
    return matrix_from_arc(usual, actual, float(np.clip(angle / leeway - 1, 0, 1)))


def _own_lefts(body: Anatomy, left: Doubles) -> dict[int, Doubles]:
    """Where the joints' axes show that the trunk is twisted, or the head turned."""
    joints = [*body.spine, *body.neck]
    if body.tree.axes is None:
        return {}
    axes = normalized(body.tree.axes[joints].astype(np.float64).swapaxes(1, 2))
    column = np.abs(axes[len(body.spine) - 1] @ left).argmax()
    cosines = axes[:, column] @ left
    # Axes that are all alike are those of the file, and say nothing of the body.
    if np.ptp(axes, axis=0).max() < 1e-4 or np.abs(cosines[: len(body.spine)]).min() < _TRUNK_AXIS:
        return {}
    rows = zip(joints, axes[:, column], cosines, strict=True)
    return {
        joint: np.sign(cosine) * axis for joint, axis, cosine in rows if abs(cosine) > _HEAD_AXIS
    }


def _limb_frames(body: Anatomy, number: int, trunk: Doubles) -> dict[int, Doubles]:
    """A straight limb is taken to have swung out with no twist, which gives a T-pose palms down."""
    limb = body.limbs[number]
    upper, lower = (normalized(body.tree.bone(*limb[k : k + 2])) for k in (0, 1))
    usual = matrix_from_arc(-trunk[:, 1], upper) @ trunk[:, 0]
    plane = flexion(number) * normalized(np.cross(upper, lower))
    # An arm can be turned far about its own axis. A leg that seems to be is bent the other way.
    if plane @ usual < (0 if limb in body.legs else -0.5):
        plane = -plane
    bend = np.degrees(np.arccos(np.clip(upper @ lower, -1, 1)))
    share = np.interp(bend, _TELLING_BENDS, (0, 1))
    frame = frame_of(usual + share * (plane - usual), -upper)
    return {limb.upper: frame, limb.lower: matrix_from_arc(upper, lower) @ frame}
