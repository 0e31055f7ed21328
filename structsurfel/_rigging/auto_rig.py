"""Finds a skeleton, and rigid limbs with soft joints, from a shape alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel._base.arrays import Floats, Indices, floats, numeric, read_only
from structsurfel._base.errors import InputError
from structsurfel._base.jobs import Job, Progress, Steps
from structsurfel._model.carrier import Blend
from structsurfel._model.skeleton import Skeleton
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Splats
from structsurfel._sources.source import Source, check_source

from .binding import Binding, Landmarks, Rig

Kind = Literal["plain", "biped", "quadruped"]

# As csrc/autorig/autorig.h has them.
_KINDS: tuple[Kind, ...] = ("plain", "biped", "quadruped")
_PARTS = (
    *("root", "bone", "hips", "spine", "chest", "neck", "head", "tail"),
    *("upper_arm", "forearm", "hand", "thigh", "shin", "foot"),
)
_NUMBERED = ("bone", "tail")
_SIDES = {0: "", 1: ".L", -1: ".R"}
# Of the usual opacity. Fainter Gaussians are mostly haze.
_FAINT = 0.3
# The length of the mean normal, which is 0.5 for half a ball, and a share of the surface.
_ONE_SIDED = 0.35
_LOOSE = 0.02


@dataclass(frozen=True, eq=False, repr=False)
class AutoRig(Rig):
    """What `auto_rig` found. `bake` takes it as `hardness`."""

    skeleton: Skeleton
    kind: Kind
    head: Floats
    """(3,) the place on the surface from which distances were measured."""
    extremities: Floats
    """(E, 3) the ends of the limbs."""
    tips: Floats
    """(J, 3) where each joint's bone ends."""
    labels: Indices
    """A joint, or -1 for soft, for each vertex or point."""
    warnings: tuple[str, ...]
    """What to know before posing it. The bake's report repeats them."""
    _landmarks: Landmarks
    """The coarse surfels that it was found on."""

    def _bind(self, source: Source, blend: Blend | None) -> Binding:
        if len(source._places) != len(self.labels):
            raise InputError(
                "this auto-rig was found for another model; call ss.auto_rig on the one to bake"
            )
        return Binding(
            self.skeleton, labels=self.labels, landmarks=self._landmarks, warnings=self.warnings
        )

    def __repr__(self) -> str:
        return f"<AutoRig: {self.kind}, {len(self.skeleton)} joints>"


def auto_rig(
    source: Source,
    *,
    head: ArrayLike | None = None,
    add: ArrayLike = (),
    remove: ArrayLike = (),
    progress: Progress | None = None,
) -> AutoRig:
    """Finds a skeleton inside a mesh or a capture, with named joints for a biped or a quadruped.

    `head` is a place on the head, which is guessed if left out. `add` has places of extremities
    that were missed, such as ears or fingers, and `remove` places near those that are not wanted.
    `progress(stage, fraction)` is called as the work goes on, and may raise to cancel it.
    """
    return Job("auto-rig", _request(source, head, add, remove), _rig).run(progress)


def auto_rig_aside(
    source: Source, *, head: ArrayLike | None = None, add: ArrayLike = (), remove: ArrayLike = ()
) -> Steps[AutoRig]:
    return Job("auto-rig", _request(source, head, add, remove), _rig).steps()


class _Request(NamedTuple):
    head: Floats | None
    add: Floats
    remove: Floats
    places: Floats
    triangles: Indices = np.empty((0, 3), np.int32)
    normals: Floats | None = None
    is_faint: NDArray[np.bool_] | None = None


def _several(places: ArrayLike, name: str) -> Floats:
    if numeric(places, name).size == 0:
        return np.empty((0, 3), np.float32)
    return floats(places, name, (None, 3), (3,)).reshape(-1, 3)


def _request(source: Source, head: ArrayLike | None, add: ArrayLike, remove: ArrayLike) -> _Request:
    check_source(source)
    start = None if head is None else floats(head, "head", (3,))
    given = start, _several(add, "add"), _several(remove, "remove"), source._places
    if isinstance(source, Mesh):
        return _Request(*given, triangles=source.faces)
    if isinstance(source, Splats):
        return _Request(
            *given, is_faint=source.opacity <= _FAINT * np.quantile(source.opacity, 0.75)
        )
    return _Request(*given, normals=source.normals)


def _names(parts: Indices, sides: Indices) -> list[str]:
    names = []
    counts: Counter[str] = Counter()
    for part, side in zip(parts, sides.tolist(), strict=True):
        name = _PARTS[part]
        counts[name] += 1
        names.append(f"{name}.{counts[name]:03}" if name in _NUMBERED else name + _SIDES[side])
    return names


def _warnings(found: dict[str, Any], names: list[str]) -> Iterator[str]:
    for index in np.flatnonzero(found["arrays"]["is_known"]):
        yield f"add[{index}] is at an extremity that has bones already, so it adds none"
    fused = enumerate(found["arrays"]["fused_to"].tolist())
    webs = {tuple(sorted(pair)) for pair in fused if pair[1] >= 0}
    for pair in sorted(webs):
        one, other = (
            "the trunk" if names[joint] == "hips" else f"the limb of {names[joint]}"
            for joint in pair
        )
        yield (
            f"{one} and {other} are fused, so a web stretches between them when they part; "
            "pose them together, or separate them in the model"
        )
    if found["one_sidedness"] > _ONE_SIDED:
        yield (
            "the model is mostly one-sided, as a partial scan or the ground is, so joints may lie "
            "near the surface and a guessed head may be wrong; give the head, or use a whole scan "
            "with no ground"
        )
    if found["loose"] > _LOOSE:
        yield (
            f"{found['loose']:.0%} of the surface is in loose pieces, which can come away from "
            "the rest in a pose; close the gaps, or paint each piece as a part of one block"
        )


def _rig(found: dict[str, Any]) -> AutoRig:
    arrays = found["arrays"]
    axes = arrays["axes"].reshape(-1, 3, 3).transpose(0, 2, 1)
    names = _names(arrays["parts"], arrays["sides"])
    return AutoRig(
        Skeleton(arrays["joints"], arrays["parents"], names, axes),
        _KINDS[found["kind"]],
        read_only(np.array(found["head"], np.float32)),
        arrays["extremities"],
        arrays["tips"],
        arrays["labels"],
        tuple(_warnings(found, names)),
        Landmarks(**found["landmarks"], spacing=found["spacing"]),
    )
