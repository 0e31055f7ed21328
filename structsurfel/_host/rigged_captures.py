"""An auto-rig in pieces that a host can store and repaint, and the bake that takes them back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._bake.bake import _model
from structsurfel._bake.reporting import Asked
from structsurfel._bake.requests import request
from structsurfel._base.arrays import Doubles, Indices
from structsurfel._base.jobs import Job, Steps
from structsurfel._model.carrier import Blend
from structsurfel._model.model import Model
from structsurfel._rigging.auto_rig import AutoRig, _as_labelled
from structsurfel._rigging.marks import NAMES, mark_rows
from structsurfel._sources.points import Points, Splats
from structsurfel._sources.source import Source

from .pruning import Pruned, pruned

_WITH_GROUND = 0.97


class Closure(NamedTuple):
    """What an auto-rig has for a capture besides labels."""

    subject: NDArray[np.bool_]
    ties: Indices
    """(N + P, 2) for the capture's points, and then the patches."""
    patches: Points | None
    rows: Indices
    """The capture's point that each patch takes its columns from."""
    pitch: float

    @property
    def has_ground(self) -> bool:
        """Floaters alone are fewer."""
        return bool(self.subject.mean() < _WITH_GROUND)


def rig_pieces(
    rig: AutoRig, source: Source, places: Sequence[Doubles]
) -> tuple[Pruned, Closure | None]:
    """Without the limbs that end near `places`. A capture's labels go on with its patches'."""
    patches, ties, subject = rig._patches, rig._ties, rig.subject
    if patches is None or ties is None or subject is None or not isinstance(source, Points):
        return pruned(rig, source._places, places), None
    whole = replace(rig, labels=np.concatenate([rig.labels, patches.labels]))
    kept = pruned(whole, np.concatenate([source.positions, patches.positions]), places)
    kept.labels[np.flatnonzero(~subject)] = -1
    added = None
    if len(patches.rows) and isinstance(source, Splats):
        added = patches.after(source, np.empty(0, np.intp))
    elif len(patches.rows):
        at = patches.positions + source.origin
        added = Points(at, normals=patches.normals, colors=patches.colors)
    ties = kept.rows[np.concatenate([ties, patches.ties])]
    return kept, Closure(subject, ties, added, patches.rows, patches.pitch)


def mark_name(name: str) -> str:
    """As `AutoRig.marks` has it: "hand.L" for "wrist.L"."""
    return NAMES[np.isnan(mark_rows({name: (0, 0, 0)})[:, 0]).argmin()]


def repainted_ties(ties: Indices, labels: Indices) -> Indices:
    """A block that no point is tied to is a new one, and stays joined to what its points were."""
    is_new = (labels >= 0) & ~np.isin(labels, ties)
    return np.where(is_new[:, None], ties, _as_labelled(ties, labels))


def bake_paint_aside(
    capture: Points,
    paint: Indices,
    ties: Indices | None,
    apart: Sequence[tuple[int, int]],
    left_out: int,
    blend: Blend | None,
) -> Steps[Model]:
    """`paint` has 0xRRGGBB or -1 for each point. Unlike colours, none is merged however rare.

    `left_out` is the count of the surroundings, for the report.
    """
    wanted = request(capture, hardness=paint, apart=apart, with_weights=True)
    wanted = replace(wanted, ties=ties, are_labels_colors=True)
    finish = partial(
        _model,
        wanted,
        Asked(None, None, has_softness=False, has_rig=True),
        None,
        blend,
        len(capture),
    )

    def counted(arrays: dict[str, Any]) -> Model:
        model = finish(arrays)
        counts = {**model.report.counts, **({"surroundings": left_out} if left_out else {})}
        return replace(model, report=replace(model.report, counts=counts))

    return Job(wanted.line, wanted, counted).steps()
