"""Gaussians that stay on the device, and pictures of them."""

import threading
import weakref

import numpy as np

from . import _core
from ._arrays import Bytes, Doubles, Floats, indices, numeric
from ._discs import packed
from ._frame import Frame
from ._gaussians import HARMONIC_COUNTS
from ._layers import ColorBy, palette_of
from ._model import Model
from ._points import Splats
from ._subjects import Subject, model_of, rest_surfels
from ._surfels import Surfels

_lock = threading.Lock()
_resident: weakref.WeakKeyDictionary[Model | Splats, object] = weakref.WeakKeyDictionary()
# Of the frame that each player has had drawn last: its matrices, and its soft Gaussians.
_shown: weakref.WeakKeyDictionary[object, tuple[Doubles, object]] = weakref.WeakKeyDictionary()


def draw_gaussians(
    subject: Subject,
    to_view: Doubles,
    focal_length: float,
    color_by: ColorBy,
    background: tuple[int, ...],
    image: Bytes,
) -> None:
    """`to_view` (3, 4) takes a point to how far it lies right of the eye, below it and ahead."""
    model, surfels = model_of(subject), rest_surfels(subject)
    palette = palette_of(model, color_by)
    transforms = np.tile(np.eye(4), (2 + (len(model.blocks) if model else 1), 1, 1))
    if isinstance(subject, Surfels):
        rest = _uploaded(surfels)
    else:
        rest = _at_rest(subject.model if isinstance(subject, Frame) else subject, surfels)
    first, soft = 0, None
    pivots = np.tile(surfels.positions[0] if len(surfels) else np.zeros(3), (len(transforms), 1))
    if isinstance(subject, Frame):
        first, soft = np.count_nonzero(surfels.block < 0), _posed(subject)
        transforms[2:] = subject.transforms
        pivots[:2] = -to_view[:, 3] @ to_view[:, :3]
    table = placements(to_view, transforms, pivots, palette)
    size = image.shape[1], image.shape[0]
    _core.render_gaussians(rest, int(first), soft, table, focal_length, background, size, image)


def placements(
    to_view: Doubles, transforms: Doubles, pivots: Doubles | Floats, palette: Bytes | None
) -> Floats:
    """(P, 8, 4) as `ss_gaussian_placement`. Pivots keep a far model's float32 motion smooth."""
    table = np.zeros((len(transforms), 8, 4), np.float32)
    moved = to_view @ transforms
    table[:, 3, :3] = pivots
    table[:, :3, :3] = moved[..., :3]
    table[:, :3, 3] = moved[..., 3] + np.einsum("pij,pj->pi", moved[..., :3], table[:, 3, :3])
    table[:, 4:7, :3] = orthogonal_parts(moved[..., :3]).transpose(0, 2, 1)
    if palette is not None:
        table[:, 7, :3], table[:, 7, 3] = palette / 255, 1
    return table


def orthogonal_parts(matrices: Doubles) -> Doubles:
    """What turns or mirrors harmonics, once the stretch is taken out."""
    left, _, right = np.linalg.svd(matrices)
    return np.asarray(left @ right)


def _at_rest(owner: Model | Splats, surfels: Surfels) -> object:
    with _lock:
        if owner not in _resident:
            _resident[owner] = _uploaded(surfels)
        return _resident[owner]


def _posed(frame: Frame) -> object:
    with _lock:
        poser = frame._poser
        if poser not in _shown or _shown[poser][0] is not frame.transforms:
            _shown.pop(poser, None)
            # A frame that is only drawn does not keep its arrays.
            soft = poser.soft(frame.transforms) if frame._soft is None else frame._soft
            _shown[poser] = frame.transforms, _uploaded(soft, is_posed=True)
        return _shown[poser][1]


def _uploaded(surfels: Surfels, *, is_posed: bool = False) -> object:
    """Posed ones borrow the model's harmonics, which would be slow to turn and to send."""
    count, attributes = len(surfels), surfels.attributes
    if is_posed:
        looks, source = attributes.turns, attributes.source  # type: ignore[attr-defined]
    else:
        shapes = ((count, terms, 3) for terms in HARMONIC_COUNTS)
        looks, source = numeric(attributes["harmonics"], "harmonics", *shapes), None
    gaussians = _core.resident_gaussians_new()
    _core.resident_gaussians_upload(
        gaussians,
        packed(surfels.positions, "positions", count, 3),
        packed(attributes["scales"], "scales", count, 3),
        packed(attributes["rotations"], "rotations", count, 4),
        packed(attributes["opacity"], "opacity", count),
        surfels.block if is_posed else indices(surfels.block, "block", -1, 2**31, (count,)),
        np.require(numeric(surfels.generated, "generated", (count,)), np.bool_, ["C"]),
        packed(looks, "harmonics", *looks.shape),
        looks.shape[1],
        source,
    )
    return gaussians
