"""Finds a skeleton, and rigid limbs with soft joints, from a shape alone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel._base.arrays import Bytes, Floats, Indices, floats, numeric, read_only
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.jobs import Job, Progress, Steps
from structsurfel._base.up import up_vector
from structsurfel._model.carrier import Blend
from structsurfel._model.skeleton import Skeleton
from structsurfel._sources.isolating import Isolated, isolating
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points
from structsurfel._sources.source import Source, check_source

from .binding import Binding, Landmarks, Rig
from .contacts import Contacts, find_contacts
from .despeckling import despeckled_rows
from .doubts import Doubts, laden, lopsided
from .marks import NAMES, Marks, mark_rows
from .parting import parted
from .patches import Patches

Kind = Literal["plain", "biped", "quadruped"]

# As csrc/solid/skeleton.h has them.
KINDS: tuple[Kind, ...] = ("plain", "biped", "quadruped")
_PARTS = (
    *("root", "bone", "hips", "spine", "chest", "neck", "head", "tail"),
    *("upper_arm", "forearm", "hand", "thigh", "shin", "foot"),
)
_NUMBERED = ("bone", "tail")
_SIDES = {0: "", 1: ".L", -1: ".R"}
_ISOLATING = 0.2
"""Its share of the work."""
_CROPPED = 0.99
"""With no ground, a capture of which this share is the subject has been cropped already."""
_ENOUGH_MARKS = 6
_TIP = re.compile(r"(?:[\W_](?:leaf|Leaf|end|End)|Nub)(?:[\W_]|$)")
"""Exporters name a joint so that only shows where its parent ends."""


@dataclass(frozen=True, eq=False, repr=False)
class AutoRig(Rig):
    """What `auto_rig` found. `bake` takes it as `hardness`."""

    skeleton: Skeleton
    kind: Kind
    head: Floats
    """(3,) a place on the head."""
    extremities: Floats
    """(E, 3) the ends of the limbs."""
    tips: Floats
    """(J, 3) where each joint's bone ends."""
    labels: Indices
    """A joint, or -1 for soft, for each vertex or point."""
    warnings: tuple[str, ...]
    """What it is unsure of. The bake's report repeats them."""
    _landmarks: Landmarks | None
    """Of a mesh."""
    marks: Mapping[str, Floats] = field(default_factory=dict)
    """Of a biped or a quadruped: where it has each of the places that can be marked."""
    subject: NDArray[np.bool_] | None = None
    """Of a capture: the points that a bake keeps."""
    _ties: Indices | None = None
    """The two joints that each vertex or point is tied to."""
    _patches: Patches | None = None
    _probes: Floats | None = None
    """Some of the source's places, which tell it from another with as many."""

    def _bind(self, source: Source, blend: Blend | None) -> Binding:
        if len(source._places) != len(self.labels) or not self._lies_in(source):
            raise InputError(
                "this auto-rig was found for another model; call ss.auto_rig on the one to bake"
            )
        bind = partial(Binding, self.skeleton, warnings=self.warnings)
        if isinstance(source, Mesh) and (contacts := self._contacts(source.vertices, source.faces)):
            # Only the vertices tell the two sides of a cut apart, so it takes no landmarks.
            cut = parted(source, contacts)
            return bind(
                self.labels[cut.owners],
                source=cut.mesh,
                rows=cut.owners,
                counts={"caps": len(cut.cap_corners)},
            )
        if self._patches is None or self._ties is None or not isinstance(source, Points):
            return bind(self.labels, landmarks=self._landmarks)
        patches = self._patches
        kept = np.arange(len(source)) if self.subject is None else np.flatnonzero(self.subject)
        labels = np.concatenate([self.labels[kept], patches.labels])
        ties = np.concatenate([self._ties[kept], patches.ties])
        counts = {"surroundings": len(source) - len(kept), "patches": len(patches.rows)}
        return bind(
            labels,
            ties=_as_labelled(ties, labels),
            source=patches.after(source, kept) if any(counts.values()) else source,
            rows=np.append(kept, len(source) + np.arange(len(patches.rows))),
            counts={name: count for name, count in counts.items() if count},
        )

    def _contacts(
        self, vertices: Floats, faces: Indices, rows: Indices | slice = slice(None)
    ) -> Contacts | None:
        """`rows` are the vertices that were rigged, if these are only some of them."""
        if self.kind == "plain" or self._ties is None:
            return None
        return find_contacts(self.kind, self.skeleton, vertices, faces, self._ties[rows])

    def _lies_in(self, source: Source) -> bool:
        if self._probes is None:
            return True
        moves = np.abs(_probes_of(source._places) - self._probes).max(axis=1)
        return bool(np.median(moves) <= 0.05 * np.ptp(self.tips, axis=0).max())

    def __repr__(self) -> str:
        return f"<AutoRig: {self.kind}, {len(self.skeleton)} joints>"


def _probes_of(places: Floats) -> Floats:
    return read_only(places[:: len(places) // 64 + 1].copy())


def _as_labelled(ties: Indices, labels: Indices) -> Indices:
    """For labels that were changed since. A point that was made soft is tied to all around it."""
    is_changed = (labels >= 0) | (ties[:, 0] == ties[:, 1])
    return np.where(is_changed[:, None], labels[:, None], ties).astype(np.int32)


def auto_rig(
    source: Source,
    *,
    kind: Kind | None = None,
    marks: Marks | None = None,
    head: ArrayLike | None = None,
    add: ArrayLike = (),
    remove: ArrayLike = (),
    skeleton: Skeleton | None = None,
    progress: Progress | None = None,
) -> AutoRig:
    """Finds a skeleton inside a mesh or a capture, with named joints for a biped or a quadruped.

    A raw capture's subject is isolated first. `kind` and `marks` settle what the shape leaves in
    doubt: a mark is a joint's name, "chin" or "groin", and a place there. `head` is any place on
    the head. `add` has places of further extremities, such as ears or fingers, and `remove` places
    near those that are not wanted. With a `skeleton` of your own, only the blocks are found.
    `progress(stage, fraction)` is called as the work goes on, and may raise to cancel it.
    """
    wish = _wish(source, kind, marks, head, add, remove, skeleton)
    if not isinstance(source, Points):
        return _job(source, wish, None, skeleton).run(progress)
    isolated = isolating(source, wish.place).run(progress, 0, _ISOLATING)
    return _job(source, wish, isolated, skeleton).run(progress, _ISOLATING, 1)


def auto_rig_aside(
    source: Source,
    *,
    kind: Kind | None = None,
    marks: Marks | None = None,
    head: ArrayLike | None = None,
    add: ArrayLike = (),
    remove: ArrayLike = (),
    skeleton: Skeleton | None = None,
    tips: ArrayLike | None = None,
) -> Steps[AutoRig]:
    """`tips` are where the bones of `skeleton` end."""
    wish = _wish(source, kind, marks, head, add, remove, skeleton, tips)
    if not isinstance(source, Points):
        return (yield from _job(source, wish, None, skeleton).steps())
    isolated = yield from isolating(source, wish.place).steps(0, _ISOLATING)
    return (yield from _job(source, wish, isolated, skeleton).steps(_ISOLATING, 1))


class _Bones(NamedTuple):
    """A skeleton's, with each joint after its parent."""

    joints: Floats
    tips: Floats
    parents: Indices
    rows: Indices
    """In the skeleton."""


class _Request(NamedTuple):
    """As csrc/python/autorig.c reads it."""

    kind: int
    marks: Floats
    head: Floats | None
    add: Floats
    remove: Floats
    bones: _Bones | None
    places: Floats
    up: Floats | None
    triangles: Indices = np.empty((0, 3), np.int32)
    normals: Floats | None = None
    colors: Bytes | None = None
    is_left_out: NDArray[np.bool_] | None = None
    has_floor: bool = False
    needs_figure: bool = False

    @property
    def marked(self) -> Floats:
        return self.marks[~np.isnan(self.marks[:, 0])]

    @property
    def place(self) -> Floats | None:
        """One on the subject, if any was given."""
        places = self.bones.joints if self.bones else self.marked
        return np.median(places, axis=0) if len(places) else self.head


def _several(places: ArrayLike, name: str) -> Floats:
    if numeric(places, name).size == 0:
        return np.empty((0, 3), np.float32)
    return floats(places, name, (None, 3), (3,)).reshape(-1, 3)


def _wish(
    source: Source,
    kind: Kind | None,
    marks: Marks | None,
    head: ArrayLike | None,
    add: ArrayLike,
    remove: ArrayLike,
    skeleton: Skeleton | None,
    tips: ArrayLike | None = None,
) -> _Request:
    check_source(source)
    if kind is not None and (not isinstance(kind, str) or kind not in KINDS):
        raise InputError(f'kind must be "biped", "quadruped" or "plain", not {kind!r}')
    wish = _Request(
        KINDS.index(kind) if kind else len(KINDS),
        mark_rows(marks),
        None if head is None else floats(head, "head", (3,)),
        _several(add, "add"),
        _several(remove, "remove"),
        None if skeleton is None else _bones_of(skeleton, tips),
        source._places,
        up_vector(source.up).astype(np.float32) if source.up else None,
    )
    if kind == "plain" and marks:
        raise InputError("a plain shape has no joints to mark; give head, add or remove")
    if wish.bones and (kind or marks or head is not None or len(wish.add) or len(wish.remove)):
        raise InputError("a skeleton has its joints already, so give nothing else with it")
    return wish


def _bones_of(skeleton: Skeleton, tips: ArrayLike | None) -> _Bones:
    if not isinstance(skeleton, Skeleton):
        raise InputTypeError(f"skeleton must be an ss.Skeleton, not {type(skeleton).__name__}")
    depths, above = np.zeros(len(skeleton)), skeleton.parents
    while (above >= 0).any():
        depths += above >= 0
        above = np.append(skeleton.parents, -1)[above]
    rows = depths.argsort(kind="stable").astype(np.int32)
    ends = np.full_like(skeleton.joints, np.nan) if tips is None else floats(tips, "tips").copy()
    is_tip = np.array([bool(_TIP.search(name)) for name in skeleton.names]) & (depths > 0)
    is_tip[skeleton.parents[depths > 0]] = False
    if tips is None:
        ends[skeleton.parents[is_tip]] = skeleton.joints[is_tip]
    rows = rows[~is_tip[rows]]
    numbers = np.full(len(skeleton) + 1, -1, np.int32)
    numbers[rows] = np.arange(len(rows))
    parents = numbers[skeleton.parents[rows]]
    return _Bones(skeleton.joints[rows], ends[rows], parents, rows)


def _job(
    source: Source, wish: _Request, isolated: Isolated | None, skeleton: Skeleton | None
) -> Job[AutoRig]:
    if isinstance(source, Mesh):
        wish = wish._replace(triangles=source.faces)
    elif isolated:
        haze, floor = isolated.haze, isolated.floor
        is_guessed = wish.kind == len(KINDS) and wish.head is None and not len(wish.add)
        wish = wish._replace(
            normals=source._surface_normals,
            colors=source.colors,
            is_left_out=~isolated.subject if haze is None else ~isolated.subject | haze,
            up=wish.up if floor is None else floor[:3].astype(np.float32),
            has_floor=floor is not None,
            needs_figure=floor is not None and is_guessed,
        )
    return Job("auto-rig", wish, partial(_rig, wish, isolated, skeleton))


def _names(parts: Indices, sides: Indices) -> list[str]:
    names = []
    counts: Counter[str] = Counter()
    for part, side in zip(parts, sides.tolist(), strict=True):
        name = _PARTS[part]
        counts[name] += 1
        names.append(f"{name}.{counts[name]:03}" if name in _NUMBERED else name + _SIDES[side])
    return names


def _warnings(wish: _Request, found: dict[str, Any]) -> Iterator[str]:
    for index in np.flatnonzero(found["arrays"]["is_known"]):
        yield f"add[{index}] is at an extremity that has bones already, so it adds none"
    doubts = Doubts(**{**found["doubts"], "rival": KINDS[found["doubts"]["rival"]]})
    if found["kind"]:
        is_marked = len(wish.marked) >= _ENOUGH_MARKS
        has_sides = not np.isnan(wish.marks[: NAMES.index("hips")]).all()
        yield from doubts.of_figure(KINDS[found["kind"]], is_marked=is_marked, has_sides=has_sides)
    else:
        yield from doubts.of_plain_shape()


def _skeleton(found: dict[str, Any], isolated: Isolated | None) -> Skeleton:
    arrays, floor = found["arrays"], np.array(found["floor"])
    if isolated and isolated.floor is not None and isolated.floor[:3] @ floor[:3] > 1 - 1e-5:
        floor = isolated.floor
    axes = arrays["axes"].reshape(-1, 3, 3).transpose(0, 2, 1)
    names = _names(arrays["parts"], arrays["sides"])
    return Skeleton(
        arrays["joints"], arrays["parents"], names, axes, floor if found["kind"] else None
    )


def _rig(
    wish: _Request, isolated: Isolated | None, skeleton: Skeleton | None, found: dict[str, Any]
) -> AutoRig:
    arrays, landmarks, patches = found["arrays"], found["landmarks"], found["patches"]
    if wish.bones and skeleton:
        tips = skeleton.joints.copy()
        tips[wish.bones.rows] = arrays["tips"]
        arrays["tips"] = read_only(tips)
        rows = np.append(wish.bones.rows, np.int32(-1))
        for part in (arrays, landmarks, patches):
            for name in part.keys() & {"labels", "ties"}:
                part[name] = read_only(rows[part[name]])
    subject = None
    if isolated:
        is_whole = isolated.floor is None and (
            isolated.subject.mean() > _CROPPED or not (found["kind"] or skeleton)
        )
        subject = read_only(isolated.subject | is_whole)
        arrays["labels"] = read_only(np.where(subject, arrays["labels"], np.int32(-1)))
    skeleton, warnings = skeleton or _skeleton(found, isolated), [*_warnings(wish, found)]
    if isolated and isolated.has_rival and subject is not None and not subject.all():
        warnings.append("another large thing is left out; if that is the figure, mark its head")
    if found["kind"]:
        warnings += lopsided(skeleton)
    if KINDS[found["kind"]] == "biped":
        places = wish.places if isolated else landmarks["positions"]
        labels = (arrays if isolated else landmarks)["labels"]
        warnings += laden(skeleton, places, labels, 2 * found["voxel_size"])
    tied = skeleton, wish.places, wish.triangles, arrays["ties"]
    if found["kind"] and not isolated and find_contacts(KINDS[found["kind"]], *tied):
        donors = despeckled_rows(*tied)
        arrays |= {name: read_only(arrays[name][donors]) for name in ("labels", "ties")}
    return AutoRig(
        skeleton,
        KINDS[found["kind"]],
        read_only(np.array(found["head"], np.float32)),
        arrays["extremities"],
        arrays["tips"],
        arrays["labels"],
        tuple(warnings),
        None if isolated else Landmarks(**landmarks, spacing=found["spacing"]),
        dict(zip(NAMES, arrays["marks"], strict=True)) if found["kind"] else {},
        subject,
        arrays["ties"],
        Patches(**patches, pitch=found["voxel_size"]) if isolated else None,
        _probes_of(wish.places),
    )
