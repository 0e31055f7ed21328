# SPDX-License-Identifier: GPL-3.0-or-later
"""What the viewport draws of each capture, read from its mesh as seldom as it can be."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Depsgraph, Object, Scene

import structsurfel as ss
from structsurfel._host import Indices, placed

from .. import viewport
from ..base import problems, registry, screens
from ..base.matrices import linear_of
from ..paint import point_labels
from ..paint.state import state_of
from ..sources import captures, closures
from ..ui.jobs import Progress

_PAUSE_SECONDS = 0.35
"""The delay before gaps are grown, which takes too long to do for each step of a drag."""
_TICK_SECONDS = 0.05
_GAP_CODE = captures.code_of("#ffffff")
_DELETED_TINT = captures.code_of("#010101")


@dataclass
class Shown:
    surfels: ss.Surfels
    drawn: viewport.Capture
    codes: Indices
    """Of the capture's points."""
    rows: Indices | None = None
    """In a pose, or if some are hidden, the point that each surfel comes from. -1 if deleted."""
    shows_surroundings: bool = False
    may_be_stale: bool = False
    stroke: Indices | None = None
    """The codes while a stroke is under way."""
    gaps: tuple[str, Indices] | None = None
    """The digest of some paint, and its codes with gaps."""
    awaited: str = ""
    growing: Progress[Indices] | None = None
    """The job that grows the gaps for the digest `awaited`. Dropping it stops the work."""
    tinted: Indices | None = None

    def tint(self, codes: Indices | None, *, has_changed: bool = False) -> None:
        if codes is not self.tinted or has_changed:
            self.tinted = codes
            tints = None if codes is None else self.spread(codes)
            if tints is not None:
                tints = np.where(tints == captures.DELETED_CODE, _DELETED_TINT, tints)
            self.drawn.tint(tints)

    def spread(self, codes: Indices) -> Indices:
        """The code of each surfel, from those of the points."""
        if self.rows is None:
            return codes
        return np.append(codes, np.int32(captures.DELETED_CODE))[self.rows]

    def points_of(self, surfels: Indices) -> Indices:
        rows = surfels if self.rows is None else self.rows[surfels]
        return rows[rows >= 0]


_shown: dict[int, Shown] = {}
"""By the mesh's `session_uid`."""


def of(thing: Object) -> Shown:
    mesh, state = thing.data, state_of(thing)
    known, shows_surroundings = (
        _shown.get(mesh.session_uid),
        bool(state and state.show_surroundings),
    )
    # A capture that was hidden as it lost points had no update.
    is_fresh = (
        known is not None and not known.may_be_stale and len(known.codes) == len(mesh.vertices)
    )
    if known is not None and is_fresh and known.shows_surroundings == shows_surroundings:
        return known
    is_left_out, rows = closures.is_left_out(mesh), None
    if is_left_out.any() and not (shows_surroundings or is_left_out.all()):
        rows = np.flatnonzero(~is_left_out).astype(np.int32)
    places, codes = captures.positions(mesh), captures.codes(mesh)
    if known is None or not np.array_equal(
        known.surfels.positions, places if rows is None else places[rows]
    ):
        surfels = captures.surfels(thing) if rows is None else captures.surfels(thing)[rows]
        known = _shown[mesh.session_uid] = Shown(surfels, viewport.Capture(surfels), codes)
    known.codes, known.rows = codes, rows
    known.may_be_stale, known.shows_surroundings = False, shows_surroundings
    return known


def _to_draw(context: Context) -> Iterator[tuple[Object, viewport.Capture]]:
    present = [thing for thing in context.scene.objects if captures.is_capture(thing)]
    for key in _shown.keys() - {
        each.data.session_uid for each in present if not each.hide_viewport
    }:
        del _shown[key]
    for thing in present:
        is_there = thing.data.vertices and not thing.data.is_editmode
        if is_there and thing.visible_get(viewport=context.space_data):
            try:
                known = of(thing)
            except ss.Error as error:
                problems.current[thing.session_uid] = problems.explain(error)
                continue
            problems.current.pop(thing.session_uid, None)
            known.tint(_paint(thing, known))
            yield thing, known.drawn


def _paint(thing: Object, known: Shown) -> Indices | None:
    state = state_of(thing)
    if known.stroke is not None or state is None or not state.show_paint:
        return known.stroke
    if not state.show_gaps:
        return known.codes
    digest = _digest(thing)
    if known.gaps is not None and known.gaps[0] == digest:
        return known.gaps[1]
    if known.awaited != digest or not bpy.app.timers.is_registered(_grow_awaited):
        known.awaited, known.growing = digest, None
        screens.restart_timer(_grow_awaited, _PAUSE_SECONDS)
    return known.codes


def _grow_awaited() -> float | None:
    is_due = False
    for thing in filter(captures.is_capture, bpy.context.scene.objects):
        known = _shown.get(thing.data.session_uid)
        if known is not None and known.awaited and not thing.data.is_editmode:
            is_due |= known.stroke is not None or _grow_a_little(thing, known)
    return _TICK_SECONDS if is_due else None


def _grow_a_little(thing: Object, known: Shown) -> bool:
    """True while there is more to do."""
    try:
        if known.growing is None:
            in_world = placed(ss.Points(captures.positions(thing.data)), linear_of(thing))
            known.awaited, known.growing = _digest(thing), point_labels.with_gaps(thing, in_world)
        next(known.growing)
        return True
    except StopIteration as finished:
        codes = captures.codes(thing.data)
        if len(codes) == len(finished.value):
            codes[codes != finished.value] = _GAP_CODE
        known.gaps = known.awaited, codes
    except (ss.Error, MemoryError):  # A bake tells of it.
        known.gaps = known.awaited, known.codes
    known.awaited, known.growing = "", None
    screens.redraw_views(bpy.context)
    return False


def _digest(thing: Object) -> str:
    return f"{point_labels.digest(thing)} {thing.structsurfel_paint.gap}"


def _after_update(_: Scene, depsgraph: Depsgraph) -> None:
    if depsgraph.mode != "VIEWPORT" or not depsgraph.id_type_updated("MESH"):
        return
    changed = [each.id.original for each in depsgraph.updates if each.is_updated_geometry]
    for thing in changed:
        if isinstance(thing, Object) and captures.is_capture(thing):
            if known := _shown.get(thing.data.session_uid):
                known.may_be_stale = True
            if thing.data.vertices and not (thing.data.is_editmode or thing.data.library):
                try:
                    captures.follow_applied_transform(thing)
                    _count_if_edited(thing)
                except ss.Error as error:
                    problems.current[thing.session_uid] = problems.explain(error)


def _count_if_edited(thing: Object) -> None:
    """Counts each block's points again if Edit Mode has deleted some."""
    if (state := state_of(thing)) and state.blocks and not thing.library:
        codes = captures.codes(thing.data)
        if np.count_nonzero(codes) != sum(max(block.size, 0) for block in state.blocks):
            point_labels.count(thing, codes)


def _mark_stale(*_: Any) -> None:
    for known in _shown.values():
        known.may_be_stale = True


def _forget(*_: Any) -> None:
    _shown.clear()


register, unregister = registry.of(
    registry.cleanup(lambda: screens.stop_timer(_grow_awaited), _forget),
    registry.appended(viewport.providers, _to_draw),
    registry.handlers(
        depsgraph_update_post=_after_update,
        undo_post=_mark_stale,
        redo_post=_mark_stale,
        load_pre=_forget,
    ),
)
