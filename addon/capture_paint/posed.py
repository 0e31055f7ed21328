# SPDX-License-Identifier: GPL-3.0-or-later
"""Painting on the posed model, whose surfels stand for the capture's points that they come from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Context, Object

import structsurfel as ss
from structsurfel._host import Indices, posed_surfels

from .. import viewport
from ..base import points, poses, problems, registry, screens
from ..paint.state import state_of
from ..sources import captures, point_numbers
from ..surfaces import baked, storage
from ..ui.jobs import Steps
from . import display

bakers: list[Callable[[Object, Object, str], Steps]] = []
"""The bake's steps, which the layer above enters here."""


@dataclass
class _Pose:
    key: tuple[Any, ...]
    shown: display.Shown
    sources: Indices
    """The baked surfel that each is, or grew from."""
    numbers: Indices | None = None
    """Those of the capture's points, when `shown.rows` were found."""


_last: list[_Pose] = []


def obstacle(surface: Object | None) -> str | None:
    """Why the model cannot be painted in its pose."""
    if surface is None:
        return "Bake the capture first"
    bake = surface.structsurfel_bake
    if bake.frozen:
        return baked.FROZEN
    if bake.source.structsurfel.basis != "PAINT":
        return "The blocks come from a cage; bake from paint first"
    return None if point_numbers.are_kept(bake.stored) else "Bake it again first"


def surface(context: Context) -> Object | None:
    """The model that is being painted in its pose, if any."""
    found = baked.active_surface(context)
    state = state_of(found and found.structsurfel_bake.source)
    if found is None or state is None or not state.on_pose:
        return None
    return None if found.structsurfel_bake.show_source or obstacle(found) else found


def shown(surface: Object) -> display.Shown:
    bake = surface.structsurfel_bake
    mesh = bake.source.data
    if (numbers := point_numbers.of_points(mesh)) is None:
        raise ss.InputError("the capture was edited after the bake; bake it again")
    if len(surface.data.vertices) != len(bake.blocks):
        raise ss.InputError("the model has no pose; see the Animate panel")
    codes = captures.codes(mesh)
    key = bake.stored["token"], surface.data.get(points.STAMP)
    if not _last or _last[0].key != key:
        _last.clear()
        player = storage.player_of(bake.stored)
        surfels, sources = posed_surfels(player, poses.stored(surface.data))
        # They are drawn where they are, under no block's matrix.
        surfels = replace(surfels, block=np.full(len(surfels), -1, np.int32))
        _last.append(_Pose(key, display.Shown(surfels, viewport.Capture(surfels), codes), sources))
    pose = _last[0]
    if pose.numbers is None or not np.array_equal(pose.numbers, numbers):
        pose.numbers, pose.shown.codes = numbers, codes
        pose.shown.rows = point_numbers.rows_of_surfels(bake.stored, numbers)[pose.sources]
    elif not np.array_equal(pose.shown.codes, codes):
        pose.shown.codes = codes
    return pose.shown


def _to_draw(context: Context) -> Iterator[tuple[Object, viewport.Capture]]:
    """In motion the model is drawn as usual, which is far quicker."""
    if (found := surface(context)) is None:
        _last.clear()
        return
    source = found.structsurfel_bake.source
    if screens.is_in_motion() or source.data.is_editmode:
        return
    try:
        known = shown(found)
    except ss.Error as error:
        problems.current[source.session_uid] = problems.explain(error)
        return
    problems.current.pop(source.session_uid, None)
    if known.stroke is not None or source.structsurfel_paint.show_paint:
        known.tint(known.codes if known.stroke is None else known.stroke)
        yield found, known.drawn


def _forget(*_: Any) -> None:
    _last.clear()


register, unregister = registry.of(
    registry.cleanup(_forget),
    registry.appended(viewport.providers, _to_draw),
    registry.handlers(load_pre=_forget),
)
