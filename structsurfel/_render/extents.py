"""What a camera must know of the things that it frames."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles, Floats, numeric, spread_rows
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.up import Up
from structsurfel._model.gaussians import is_gaussian
from structsurfel._model.model import Model
from structsurfel._model.strays import is_of_capture, strays_of
from structsurfel._model.surfels import Surfels
from structsurfel._pose.frame import Frame
from structsurfel._sources.points import Points

from .draw_list import Layer, reach
from .extents_gaussians import spheres_to_frame
from .subjects import Subject, model_of, rest_surfels, unpack, up_of

_CHUNK = 1 << 16
_SAMPLE = 1 << 12
_POINTS = "the points to frame"


class _Spheres(NamedTuple):
    positions: Floats
    radii: Floats
    up: Up


Part = Layer | Frame | Model | Surfels | _Spheres | NDArray[Any]


def parts_of(subject: Any) -> Iterator[Part]:
    """Those that are not empty."""
    if isinstance(subject, Layer | Subject):
        if not len(_rest_points(subject)):
            return
        shown = subject.subject if isinstance(subject, Layer) else subject
        if not isinstance(subject, Layer) and is_gaussian(rest_surfels(subject)):
            yield _Spheres(*spheres_to_frame(subject), up_of(subject))
        elif _may_have_strays(shown) and len(strays := strays_of(rest_surfels(shown))):
            yield _without(shown, strays)
        else:
            yield rest_surfels(subject) if isinstance(subject, Points) else subject
    elif callable(getattr(subject, "transforms", None)):
        raise InputTypeError("a driver cannot be framed; give the frames that a player makes of it")
    elif _has_parts(subject):
        for part in subject:
            yield from parts_of(part)
    else:
        points = numeric(subject, _POINTS, (3,), (None, 3), (None, None, 3)).reshape(-1, 3)
        if len(points):
            yield points


def _may_have_strays(subject: Subject) -> bool:
    model = model_of(subject)
    return model is None or is_of_capture(model)


def _without(subject: Subject, strays: NDArray[np.intp]) -> _Spheres:
    """Strays are told at rest, so whatever else has moved far away is still framed."""
    surfels, model = unpack(subject)
    is_kept = np.ones(len(rest_surfels(subject)), np.bool_)
    is_kept[strays] = False
    if model is not None and isinstance(subject, Frame):
        if is_kept[model._rig.links].all():
            is_baked_kept, is_kept = is_kept, surfels.generated.copy()
            is_kept[~surfels.generated] = is_baked_kept
        else:
            is_kept = is_kept[subject._engine.sources(subject.transforms, len(surfels))]
    return _Spheres(
        surfels.positions.compress(is_kept, axis=0), surfels.radii[is_kept], up_of(subject)
    )


def up_of_part(part: Part) -> Up:
    if isinstance(part, np.ndarray):
        return "+y"
    if isinstance(part, _Spheres):
        return part.up
    return up_of(part.subject if isinstance(part, Layer) else part)


def sample_of(part: Part) -> Doubles:
    """Points that show a part's rough shape. A frame's are skinned, so that it need not be read."""
    points = _rest_points(part)
    rows = spread_rows(len(points), _SAMPLE)
    sample = _finite(points[rows].astype(np.float64))
    subject = part.subject if isinstance(part, Layer) else part
    if not isinstance(subject, Frame):
        return sample
    rig, transforms = subject.model._rig, subject.transforms[:, :3]
    matrices, is_soft = transforms[subject.model.surfels.block[rows]], rows < len(rig.weights)
    soft = rows[is_soft]
    matrices[is_soft] = np.einsum(
        "nk,nkij->nij", rig.weights[soft], transforms[rig.weight_blocks[soft]]
    )
    return np.asarray(np.einsum("nij,nj->ni", matrices[..., :3], sample) + matrices[..., 3])


def reach_of(part: Part, origin: Doubles, directions: Doubles) -> Doubles:
    """How far a part gets from `origin` along each of six unit directions."""
    if isinstance(part, Frame) and part._poser.latest.device == "gpu":
        part = Layer(part)
    if isinstance(part, Layer):
        return reach([part], origin, directions)
    if isinstance(part, np.ndarray):
        positions, radii = part, np.zeros(len(part), np.float32)
    else:
        surfels = part if isinstance(part, _Spheres) else unpack(part)[0]
        positions, radii = np.asarray(surfels.positions), np.asarray(surfels.radii)
    reaches = np.full(len(directions), -np.inf)
    for start in range(0, len(positions), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        heights = directions @ (_finite(positions[chunk]) - origin).T + _finite(radii[chunk])
        reaches = np.maximum(reaches, heights.max(axis=1))
    return reaches


def _rest_points(part: Part | Points) -> NDArray[Any]:
    if isinstance(part, Layer):
        part = part.subject
    if isinstance(part, Frame):
        part = part.model
    if isinstance(part, Model):
        part = part.surfels
    return part if isinstance(part, np.ndarray) else numeric(part.positions, "positions", (None, 3))


def _has_parts(subject: Any) -> bool:
    """Whether this is a run of things to frame. Points in a list are one array, not many parts."""
    if not isinstance(subject, list | tuple):
        return isinstance(subject, Iterator)
    if not subject or isinstance(subject[0], Layer | Subject):
        return True
    return numeric(subject[0], _POINTS).ndim > 1


def _finite(values: NDArray[Any]) -> NDArray[Any]:
    if not np.isfinite(values).all():
        raise InputError("cannot frame NaN or infinite positions and radii; leave those points out")
    return values
