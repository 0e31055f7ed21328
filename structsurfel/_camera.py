"""A perspective camera, and how to aim one at a model."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Doubles, doubles, numeric, positive, read_only
from ._errors import InputError
from ._subjects import Subject, unpack

_FOV = 30.0
_FOV_RANGE = (0.1, 170.0)
_FILL = 0.92  # The share of the picture's width or height that a framed model takes.
_CHUNK = 1 << 16
_POINTS = "the points to frame"

_Discs = tuple[NDArray[Any], NDArray[Any]]


class Camera:
    """Looks from `eye` at `target`, both relative to the model's origin.

    `up` is +y by default, and -z for a camera that looks along y. `fov` is the angle in degrees
    across the picture's shorter side.
    """

    def __init__(
        self, eye: ArrayLike, target: ArrayLike, up: ArrayLike | None = None, fov: float = _FOV
    ) -> None:
        self._eye = read_only(doubles(eye, "eye", (3,)))
        self._target = read_only(doubles(target, "target", (3,)))
        self._fov = _checked_fov(fov)
        if (self._eye == self._target).all():
            raise InputError("eye and target are the same point; move the eye away from the target")
        ahead = _unit(self._target - self._eye, "target - eye")
        self._up = read_only(_up_for(ahead, up))
        self._axes = _axes(ahead, self._up)

    @property
    def eye(self) -> Doubles:
        return self._eye

    @property
    def target(self) -> Doubles:
        return self._target

    @property
    def up(self) -> Doubles:
        return self._up

    @property
    def fov(self) -> float:
        return self._fov

    @classmethod
    def framing(
        cls,
        subject: Subject | Iterable[Subject] | ArrayLike,
        direction: ArrayLike | None = None,
        up: ArrayLike | None = None,
        *,
        fov: float = _FOV,
        aspect: float = 1.0,
    ) -> "Camera":
        """A camera that just holds a frame, a model, surfels, (N, 3) points, or several of these.

        `direction` is the way that it looks: (0, 0, -1) shows a model from its +z side. By default
        it looks from the front, the right and above, and turns to face a flat model. `aspect` is
        the picture's width over its height. An iterator of frames is read once, one at a time.
        """
        aspect = positive(aspect, "aspect")
        slopes = math.tan(math.radians(_checked_fov(fov)) / 2) * _FILL
        tangents = slopes * np.array([max(aspect, 1), max(1 / aspect, 1)])
        parts = (part for part in _discs(subject) if len(part[0]))
        first = next(parts, None)
        if first is None:
            raise InputError("there is nothing to frame: give at least one point or surfel")
        ahead = _flattering(first[0], up) if direction is None else _unit(direction, "direction")
        axes = _axes(ahead, _up_for(ahead, up))
        anchor = first[0][0].astype(np.float64)
        eye, target = _fit(chain([first], parts), anchor, axes, tangents)
        return cls(anchor + eye @ axes, anchor + target @ axes, up, fov)

    def __repr__(self) -> str:
        eye, target, up = (tuple(v.tolist()) for v in (self.eye, self.target, self.up))
        return f"Camera(eye={eye}, target={target}, up={up}, fov={self.fov})"


def _checked_fov(fov: float) -> float:
    low, high = _FOV_RANGE
    if not low <= positive(fov, "fov") <= high:
        raise InputError(f"fov must be from {low:g} to {high:g} degrees, not {fov}")
    return float(fov)


def _unit(vector: ArrayLike, name: str) -> Doubles:
    values = doubles(vector, name, (3,))
    length = math.hypot(*values)
    if length == 0:
        raise InputError(f"{name} is a direction, and cannot be (0, 0, 0)")
    return values / length


def _up_for(ahead: Doubles, up: ArrayLike | None) -> Doubles:
    chosen = _unit((0, 1, 0) if up is None else up, "up")
    if np.linalg.norm(np.cross(ahead, chosen)) > 1e-6:
        return chosen
    if up is None:
        return np.array([0.0, 0.0, -1.0])
    raise InputError("up lies along the way that the camera looks; give an up that is across it")


def _axes(ahead: Doubles, up: Doubles) -> Doubles:
    """The rows are the picture's right, its down, and ahead."""
    right = _unit(np.cross(ahead, up), "up")
    return np.array([right, np.cross(ahead, right), ahead])


def _has_parts(subject: Any) -> bool:
    """Whether this is a run of things to frame. Points in a list are one array, not many parts."""
    if not isinstance(subject, list | tuple):
        return isinstance(subject, Iterator)
    return not subject or isinstance(subject[0], Subject) or numeric(subject[0], _POINTS).ndim > 1


def _discs(subject: Any) -> Iterator[_Discs]:
    """Positions and radii, part by part."""
    if isinstance(subject, Subject):
        surfels, _ = unpack(subject)
        yield np.asarray(surfels.positions), np.asarray(surfels.radii)
    elif _has_parts(subject):
        for part in subject:
            yield from _discs(part)
    else:
        shapes = (3,), (None, 3), (None, None, 3)
        points = numeric(subject, _POINTS, *shapes).reshape(-1, 3)
        yield points, np.zeros(len(points), np.float32)


def _flattering(points: NDArray[Any], up: ArrayLike | None) -> Doubles:
    """A three-quarter view, which turns towards a model's broad side as the model gets flat."""
    above = _unit((0, 1, 0) if up is None else up, "up")
    front = _unit(np.cross((1, 0, 0) if abs(above[0]) < 0.9 else (0, 1, 0), above), "up")
    to_eye = _unit(front + 0.65 * np.cross(above, front) + 0.4 * above, "direction")
    sample = points[:: len(points) // _CHUNK + 1].astype(np.float64)
    _require_finite(sample)
    sample -= sample.mean(axis=0)
    variances, directions = np.linalg.eigh(sample.T @ sample)
    if variances[1] <= 1e-9 * variances[2]:
        return -to_eye
    flatness = np.interp(max(variances[0] / variances[1], 0) ** 0.5, [0.1, 0.3], [1, 0])
    normal = directions[:, 0] * math.copysign(1, directions[:, 0] @ to_eye)
    return -_unit(to_eye + flatness * normal, "direction")


def _require_finite(values: NDArray[Any]) -> None:
    if not np.isfinite(values).all():
        raise InputError("cannot frame NaN or infinite positions and radii; leave those points out")


def _fit(
    parts: Iterable[_Discs], anchor: Doubles, axes: Doubles, tangents: Doubles
) -> tuple[Doubles, Doubles]:
    """The nearest eye that sees every disc, and a target among them, along `axes` from `anchor`."""
    across, down = 1 / tangents
    # The outward normals of the four sides of the view, and of a near and a far plane.
    planes = np.array(
        [[across, 0, -1], [0, down, -1], [-across, 0, -1], [0, -down, -1], [0, 0, -1], [0, 0, 1]]
    )
    lengths = np.linalg.norm(planes, axis=1)[:, None]
    reach = np.full(len(planes), -np.inf)
    for positions, radii in parts:
        for start in range(0, len(positions), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            _require_finite(positions[chunk])
            _require_finite(radii[chunk])
            heights = planes @ axes @ (positions[chunk] - anchor).T + lengths * radii[chunk]
            reach = np.maximum(reach, heights.max(axis=1))
    middle = (reach[:2] - reach[2:4]) / 2 * tangents
    near, far = -reach[4], reach[5]
    touching = -(reach[:2] + reach[2:4]).max() / 2
    # A rod seen end-on touches the sides only at the eye, and a lone point has no size at all.
    depth = min(touching, near - 0.1 * (far - touching)) if far > touching else near - 1
    return np.append(middle, depth), np.append(middle, (near + far) / 2)
