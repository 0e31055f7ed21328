"""What a camera must know of the things that it frames."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Floats, numeric, spread_rows
from structsurfel._base.device import repeated_if_lost
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.up import Up
from structsurfel._model.strays import is_of_capture, strays_of
from structsurfel._sources.mesh import Mesh

from .discs import reach
from .draw_list import DrawList, Subject, shown_list
from .extents_gaussians import spheres_to_frame
from .space import Space

_CHUNK = 1 << 16
_SAMPLE = 1 << 12
_POINTS = "the points to frame"


class _Spheres(NamedTuple):
    positions: NDArray[Any]
    radii: Floats
    up: Up
    space: Space | None = None
    """None for plain points, which are relative to the same as the camera."""

    def sample(self) -> Doubles:
        """Points that show the rough shape."""
        rows = spread_rows(len(self.positions), _SAMPLE)
        return _finite(self.positions[rows].astype(np.float64))

    def reach(self, origin: Doubles, directions: Doubles) -> Doubles:
        """How far they get from `origin` along each of six unit directions."""
        reaches = np.full(len(directions), -np.inf)
        for start in range(0, len(self.positions), _CHUNK):
            positions, radii = (_finite(it[start : start + _CHUNK]) for it in self[:2])
            reaches = np.maximum(reaches, (directions @ (positions - origin).T + radii).max(axis=1))
        return reaches


class _Discs(NamedTuple):
    """Answers as `_Spheres` does, by asking the core, which need not pose hard surfels."""

    drawn: DrawList
    is_about_to_be_drawn: bool
    up: Up
    space: Space

    def sample(self) -> Doubles:
        """A frame's are moved by linear blend skinning."""
        rest, frame = self.drawn.rest, self.drawn.frame
        sample = _Spheres(rest.positions, rest.radii, self.up).sample()
        if frame is None:
            return sample
        rows = spread_rows(len(rest), _SAMPLE)
        if frame._pose.vertices is not None:
            return _finite(frame.soft.positions[rows].astype(np.float64))
        blend, transforms = frame.model._structure.blend, frame.transforms[:, :3]
        matrices, is_soft = transforms[rest.block[rows]], rows < self.drawn.first_hard
        soft = rows[is_soft]
        matrices[is_soft] = np.einsum(
            "nk,nkij->nij", blend.weights[soft], transforms[blend.blocks[soft]]
        )
        return np.asarray(np.einsum("nij,nj->ni", matrices[..., :3], sample) + matrices[..., 3])

    @repeated_if_lost
    def reach(self, origin: Doubles, directions: Doubles) -> Doubles:
        drawn = self.drawn
        if not self.is_about_to_be_drawn:
            if drawn.model is None:
                return _Spheres(drawn.rest.positions, drawn.rest.radii, self.up).reach(
                    origin, directions
                )
            # A copy, so that a list of frames holds no posed surfels.
            drawn = replace(drawn, device=drawn.frame._poser.device if drawn.frame else "cpu")
        return reach(drawn, origin, directions)


Part = _Spheres | _Discs


def parts_of(subject: Any) -> Iterator[Part]:
    """Those that are not empty. A draw list is about to be drawn, so its device measures it."""
    if isinstance(subject, DrawList | Subject | Mesh):
        drawn = subject if isinstance(subject, DrawList) else shown_list(subject)
        if len(drawn.source):
            yield _part_of(drawn, drawn is subject)
    elif callable(getattr(subject, "transforms", None)):
        raise InputTypeError("a driver cannot be framed; give the frames that a player makes of it")
    elif _has_parts(subject):
        for part in subject:
            yield from parts_of(part)
    else:
        points = numeric(subject, _POINTS, (3,), (None, 3), (None, None, 3)).reshape(-1, 3)
        if len(points):
            yield _Spheres(points, np.zeros(len(points), np.float32), "+y")


def _part_of(drawn: DrawList, is_about_to_be_drawn: bool) -> Part:
    if drawn.are_gaussians:
        return _Spheres(*spheres_to_frame(drawn), drawn.up, drawn.space)
    may_have_strays = drawn.model is None or is_of_capture(drawn.model)
    if may_have_strays and len(strays := strays_of(drawn.rest)):
        return _without(drawn, strays)
    return _Discs(drawn, is_about_to_be_drawn, drawn.up, drawn.space)


def _without(drawn: DrawList, strays: NDArray[np.intp]) -> _Spheres:
    """Strays are told at rest, so whatever else has moved far away is still framed."""
    surfels, frame = drawn.surfels(), drawn.frame
    is_kept = np.ones(len(drawn.rest), np.bool_)
    is_kept[strays] = False
    if frame and (links := frame.model._structure.links):
        if is_kept[links.triangles].all():
            is_baked_kept, is_kept = is_kept, surfels.generated.copy()
            is_kept[~surfels.generated] = is_baked_kept
        else:
            is_kept = is_kept[frame._poser.engine.sources(drawn.pose, len(surfels))]
    return _Spheres(
        surfels.positions.compress(is_kept, axis=0), surfels.radii[is_kept], drawn.up, drawn.space
    )


def _has_parts(subject: Any) -> bool:
    """Whether this is a run of things to frame. Points in a list are one array, not many parts."""
    if not isinstance(subject, list | tuple):
        return isinstance(subject, Iterator)
    if not subject or isinstance(subject[0], DrawList | Subject | Mesh):
        return True
    return numeric(subject[0], _POINTS).ndim > 1


def _finite(values: NDArray[Any]) -> NDArray[Any]:
    if not np.isfinite(values).all():
        raise InputError("cannot frame NaN or infinite positions and radii; leave those points out")
    return values
