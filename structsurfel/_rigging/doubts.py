"""Says in words what an auto-rig is unsure of."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Floats, Indices
from structsurfel._model.skeleton import Skeleton

# The length of the mean normal, which is 0.5 for half a ball, and a share of the surface.
_ONE_SIDED, _LOOSE = 0.35, 0.02
_UNEXPLAINED, _FAINT, _CLOSE, _UNSURE = 0.2, 0.02, 0.07, 1.5
_ODD = {"biped": 15.8, "quadruped": 25}
_NEARLY_FIGURE, _SHORT, _LOPSIDED = 42, 0.1, 0.25
_ADVICE = "check the joints, and mark those that are off"


class Doubts(NamedTuple):
    """As `ss_doubts` and `ss_autorig` in csrc/autorig/autorig.h."""

    oddness: float
    unexplained: float
    faintest: float
    lead: float
    rival: str
    facing: float
    one_sidedness: float
    loose: float

    def of_figure(self, kind: str, *, is_marked: bool) -> Iterator[str]:
        """One that `is_marked` all over has only its own shape left to doubt."""
        if self.unexplained > _UNEXPLAINED:
            yield (
                f"{self.unexplained:.0%} of the surface is far from any bone, and moves with the "
                f"part that it hangs on; {_ADVICE}"
            )
        if is_marked:
            return
        if self.lead < _CLOSE and self.rival != kind:
            yield f"it could also be a {self.rival}; if so, give that kind"
        elif self.lead < _CLOSE:
            yield "its head could also be at another end; if so, mark the head"
        if self.facing < _UNSURE:
            yield "it is unclear which way it faces; if left and right are swapped, mark a hand"
        if self.faintest < _FAINT:
            yield f"a limb or the head hardly stands out from the body; {_ADVICE}"
        elif self.oddness + 30 * self.unexplained - 8 * min(self.lead, 0.5) > _ODD[kind]:
            yield f"its proportions or its stance are unusual for a {kind}; {_ADVICE}"

    def of_plain_shape(self) -> Iterator[str]:
        if 0 < self.oddness < _NEARLY_FIGURE and self.faintest > _FAINT:
            yield (
                "it is not enough like a biped or a quadruped, so its bones have plain names; if "
                "it is one, give its kind"
            )
        if self.one_sidedness > _ONE_SIDED:
            yield (
                "the model is mostly one-sided, as a partial scan or the ground is, so joints may "
                "lie near the surface and a guessed head may be wrong; give the head, or use a "
                "whole scan with no ground"
            )
        if self.loose > _LOOSE:
            yield (
                f"{self.loose:.0%} of the surface is in loose pieces, which can come away from "
                "the rest in a pose; close the gaps, or paint each piece as a part of one block"
            )


def lopsided(skeleton: Skeleton) -> Iterator[str]:
    at = dict(zip(skeleton.names, skeleton.joints.astype(float), strict=True))
    spine = at["neck"] - at["hips"]
    if abs((at["upper_arm.L"] - at["upper_arm.R"]) @ spine) > _LOPSIDED * spine @ spine:
        yield f"upper_arm.L and upper_arm.R start at different places along the spine; {_ADVICE}"


def fused_limbs(
    kind: str, skeleton: Skeleton, vertices: Floats, faces: Indices, ties: Indices
) -> Iterator[str]:
    """Of a figure's mesh, whose faces a bake never cuts. `ties` are those of its vertices."""
    limbs = np.zeros(len(skeleton), np.uint8)
    for joint, name in enumerate(skeleton.names[1:], 1):
        is_root = name.startswith(("upper_arm", "thigh"))
        limbs[joint] = joint if is_root else limbs[skeleton.parents[joint]]
    nearest = ties.min(axis=1)
    ours = limbs[nearest][faces]
    mixed = np.flatnonzero((ours[:, 0] != ours[:, 1]) | (ours[:, 0] != ours[:, 2]))
    low, high = ours[mixed].min(axis=1), ours[mixed].max(axis=1)
    # A limb's first bone lies against the trunk, and so does a quadruped's second.
    is_fused = nearest[faces[mixed]].max(axis=1) > high + (kind == "quadruped")
    # A long face can go all along a limb's first bone.
    is_fused &= (
        np.ptp(vertices[faces[mixed]], axis=1).max(axis=1)
        < _SHORT * np.ptp(skeleton.joints, axis=0).max()
    )
    for pair in np.unique(np.column_stack([low, high])[is_fused], axis=0):
        one, other = (f"the limb of {skeleton.names[k]}" if k else "the trunk" for k in pair)
        yield (
            f"{one} and {other} are fused, so a web stretches between them when they part; "
            "separate them in the mesh"
        )
