"""Imposters: coarse levels that are posed once, and then stand in for every frame of a like pose.

They are discs and not images, so one serves from every side, with the right depth and light.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Doubles, read_only
from structsurfel._base.device import Chosen
from structsurfel._model.surfels import Surfels
from structsurfel._pose.frame import Frame
from structsurfel._pose.pose import Pose

from .backs import hides_backs
from .crowd import Crowd, Members
from .draw_list import ColorBy, DrawList, Fade, Instances, draw_list

_POSE_SHARE = 0.5
"""Of the tolerance. A change from one imposter to the next is then within the whole."""
_LARGEST = 20_000
"""In surfels. A finer level is posed for each frame, since few poses agree so closely."""
_MOST_IMPOSTERS, _MOST_SURFELS = 512, 2_000_000
"""Of one level."""
_TRIM, _TRIMMED_TOLERANCE = 0.8, 2.5
"""Flat discs stand off a curved surface, and fatten thin limbs. Up to this tolerance those of a
closed surface shrink by this factor, and their smoothed rims still meet."""
_NEWBORN_PERCENTILE = 5
"""Of the baked radii. New discs that are smaller have hardly grown, and go with the trimming."""


class _Style(NamedTuple):
    level: int
    device: Chosen
    color_by: ColorBy
    may_trim: bool


class Imposters:
    """Those of one model."""

    def __init__(self) -> None:
        self._caches: dict[_Style, _Cache] = {}

    def layers(
        self, crowd: Crowd, tolerance: float, device: Chosen, color_by: ColorBy
    ) -> Iterator[DrawList]:
        """Of the crowd's small frames. Levels that none of them is drawn at are forgotten."""
        caches, self._caches = self._caches, {}
        for members in crowd.picks(tolerance):
            may_trim = members.level > 0 and tolerance <= _TRIMMED_TOLERANCE
            style = _Style(members.level, device, color_by, may_trim)
            cache = self._caches[style] = caches.get(style) or _Cache(crowd, style)
            yield from cache.layers(crowd, members)


class _Cache:
    """The imposters of one level."""

    def __init__(self, crowd: Crowd, style: _Style) -> None:
        self._style, rest = style, draw_list(crowd.model).at_level(style.level)
        size = len(rest.rest) + rest.block_count
        capacity = min(_MOST_IMPOSTERS, _MOST_SURFELS // size) if size <= _LARGEST else 0
        self._is_closed = bool(capacity and rest.model and hides_backs(rest.model))
        self._least_radius = np.percentile(rest.rest.radii[:_LARGEST], _NEWBORN_PERCENTILE)
        self._poses = np.empty((capacity, rest.block_count, 4, 3), np.float32)
        self._imposters: list[Surfels] = []

    def layers(self, crowd: Crowd, members: Members) -> Iterator[DrawList]:
        matches = np.empty(len(members.numbers), np.int32)
        placements = np.empty((len(matches), 4, 4))
        requests = members.numbers, _POSE_SHARE * members.limits
        known = self._poses, len(self._imposters)
        _core.match_poses(crowd.transforms, *crowd.blocks, *requests, *known, matches, placements)
        order = np.argsort(matches, kind="stable")
        used, starts = np.unique(matches[order], return_index=True)
        numbers, placements, fades = members.numbers[order], placements[order], members.fades[order]
        ends = [*starts[1:].tolist(), len(order)]
        for match, first, end in zip(used.tolist(), starts.tolist(), ends, strict=True):
            if match < 0:
                for number, fade in zip(numbers[:end], fades[:end].tolist(), strict=True):
                    drawn = draw_list(crowd.frames[number]).at_level(self._style.level)
                    yield replace(drawn, device=self._style.device, fade=Fade(*fade))
                continue
            if match == len(self._imposters):
                self._imposters.append(self._made(crowd.frames[numbers[first]], placements[first]))
            yield DrawList(
                self._imposters[match],
                device=self._style.device,
                use="closed" if self._is_closed else "kept",
                instances=Instances(placements[first:end], fades[first:end]),
            )
        if used[0] < 0:
            # There was no room, so those that this picture did not use give way.
            self._imposters = [self._imposters[match] for match in used[1:]]
            self._poses[: len(self._imposters)] = self._poses[used[1:]]

    def _made(self, frame: Frame, placement: Doubles) -> Surfels:
        pose = Pose(read_only(np.linalg.inv(placement) @ frame.transforms))
        drawn = draw_list(Frame(frame._poser, pose, frame._check)).at_level(self._style.level)
        posed, palette = drawn.surfels(), drawn.palette(self._style.color_by)
        posed = replace(posed, attributes={})
        if self._is_closed and self._style.may_trim:
            posed = posed[~posed.generated | (posed.radii >= self._least_radius)]
            posed = replace(posed, radii=posed.radii * _TRIM)
        if palette is not None:
            posed = replace(posed, colors=palette[np.where(posed.generated, 0, posed.block + 2)])
        return replace(
            posed, block=np.zeros_like(posed.block), generated=np.zeros_like(posed.generated)
        )
