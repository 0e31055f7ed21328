"""Says in words what an auto-rig is unsure of."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from structsurfel._base.arrays import Floats, Indices
from structsurfel._model.skeleton import Skeleton

# The length of the mean normal, which is 0.5 for half a ball, and a share of the surface.
_ONE_SIDED, _LOOSE = 0.35, 0.02
_UNEXPLAINED, _FAINT, _CLOSE, _UNSURE = 0.2, 0.02, 0.07, 1.5
_ODD = {"biped": 15.8, "quadruped": 25}
_NEARLY_FIGURE, _LOPSIDED = 42, 0.25
_UNEVEN, _LADEN = 1.45, 1.8
"""How many times its twin's a bone's length may be, and the surface of a forearm with its hand."""
_REGIONS = {
    "biped": ("trunk", "arms", "legs", "head"),
    "quadruped": ("trunk", "front legs", "hind legs", "head"),
}
"""As csrc/figure/stick_figure.h has them."""
_ADVICE = "check the joints, and mark those that are off"


class Doubts(NamedTuple):
    """As `ss_doubts` and `ss_autorig` in csrc/autorig/autorig.h."""

    oddness: float
    unexplained: float
    faintest: float
    lead: float
    rival: str
    facing: float
    oddest: int
    one_sidedness: float
    loose: float

    def of_figure(self, kind: str, *, is_marked: bool, has_sides: bool) -> Iterator[str]:
        """One that `is_marked` all over has only its own shape left to doubt."""
        if self.unexplained > _UNEXPLAINED:
            yield (
                f"{self.unexplained:.0%} of the surface is far from any bone, and moves with the "
                f"part that it hangs on; {_ADVICE}"
            )
        if has_sides and self.facing < -_UNSURE:
            yield "by its marks it faces backward; .L is the figure's own left, not the viewer's"
        if is_marked:
            return
        if self.lead < _CLOSE and self.rival != kind:
            yield f"it could also be a {self.rival}; if so, give that kind"
        elif self.lead < _CLOSE:
            yield "its head could also be at another end; if so, mark the head"
        if self.facing < _UNSURE and not has_sides:
            yield "it is unclear which way it faces; if left and right are swapped, mark a hand"
        if self.faintest < _FAINT:
            yield f"a limb or the head hardly stands out from the body; {_ADVICE}"
        elif self.oddness + 30 * self.unexplained - 8 * min(self.lead, 0.5) > _ODD[kind]:
            region = _REGIONS[kind][self.oddest]
            yield f"it is unusual for a {kind}, most of all in its {region}; {_ADVICE}"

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
    for bones in (("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot")):
        for upper, lower in pairwise(bones):
            lengths = [math.dist(at[upper + side], at[lower + side]) for side in (".L", ".R")]
            if max(lengths) > _UNEVEN * min(lengths):
                yield f"{upper}.L and {upper}.R differ much in length; {_ADVICE}"
                break


def laden(skeleton: Skeleton, places: Floats, labels: Indices, pitch: float) -> Iterator[str]:
    """Of a biped. The surface is measured in the cells of a grid that it passes through."""

    def area(*bones: str) -> int:
        is_own = np.isin(labels, [skeleton.names.index(bone) for bone in bones])
        return len(np.unique((places[is_own] // pitch).astype(np.int64) @ (1 << 40, 1 << 20, 1)))

    if area("neck") > area("head"):
        yield "the head is smaller than the neck, and may be an ear or a hat; mark the chin"
    areas = {"hand" + side: area("forearm" + side, "hand" + side) for side in (".L", ".R")}
    lesser, greater = sorted(areas, key=areas.__getitem__)
    if areas[greater] > _LADEN * areas[lesser]:
        yield (
            f"{greater} takes far more with it than {lesser}; check the wrists, and whether it "
            "holds something or a hand has stayed on the body"
        )
