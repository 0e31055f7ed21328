"""A perspective camera, and how to aim one at a model."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Bytes, Doubles, doubles, positive, read_only
from structsurfel._base.errors import InputError
from structsurfel._base.records import Record
from structsurfel._base.up import checked_up, up_vector
from structsurfel._sources.mesh import Mesh

from .draw_list import Subject
from .extents import Part, parts_of
from .picture import Picture
from .space import Space

_FOV = 30.0
_FOV_RANGE = (0.1, 170.0)
_STEEPEST = 1e-6  # The sine of the least angle between up and the way that a camera looks.
_FILL = 0.92  # The share of the picture's width or height that a framed model takes.


class Camera(Record):
    """Looks from `eye` at `target`, both relative to the model's origin.

    `up` is a vector or an axis such as "+z": +y by default, and -z for a camera that looks along y.
    `fov` is the angle in degrees across the picture's shorter side, from 0.1 to 170.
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
        subject: Subject | Mesh | Iterable[Subject | Mesh] | ArrayLike,
        direction: ArrayLike | None = None,
        up: ArrayLike | None = None,
        *,
        fov: float = _FOV,
        aspect: float = 1.0,
    ) -> Camera:
        """A camera that just holds a frame, a model, surfels, a source, (N, 3) points, or several.

        It passes over a capture's stray points and floaters, but holds all of an array.
        `direction` is the way that it looks: (0, 0, -1) shows a model from its +z side. By default
        it looks from the front, the right and above, and turns to face a flat model. `aspect` is
        the picture's width over its height. An iterator of frames is read once, one at a time.
        `up` is by default the subject's own, or else +y, and -y for Gaussians.
        """
        aspect = positive(aspect, "aspect")
        slopes = math.tan(math.radians(_checked_fov(fov)) / 2) * _FILL
        tangents = slopes * np.array([max(aspect, 1), max(1 / aspect, 1)])
        parts = parts_of(subject)
        first = next(parts, None)
        if first is None:
            raise InputError("there is nothing to frame: give at least one point or surfel")
        sample = first.sample()
        ahead = None if direction is None else _unit(direction, "direction")
        above = up_vector(first.up)
        if up is None and (ahead is None or np.linalg.norm(np.cross(ahead, above)) > _STEEPEST):
            up = above
        ahead = _flattering(sample, up) if ahead is None else ahead
        axes = _axes(ahead, _up_for(ahead, up))
        anchor = sample[0]
        scene = first.space and first.space._replace(up=first.up)
        eye, target = _fit(chain([first], parts), scene, anchor, axes, tangents)
        return cls(anchor + eye @ axes, anchor + target @ axes, up, fov)

    def __repr__(self) -> str:
        eye, target, up = (tuple(v.tolist()) for v in (self.eye, self.target, self.up))
        return f"Camera(eye={eye}, target={target}, up={up}, fov={self.fov})"


def picture_for(
    camera: Camera,
    size: tuple[int, int],
    space: Space,
    background: tuple[int, ...] = (0, 0, 0, 0),
    image: Bytes | None = None,
) -> Picture:
    eye, backdrop = np.array(camera.eye, np.float64), np.array(background, np.uint8)
    focal_length = min(size) / 2 / math.tan(math.radians(camera.fov) / 2)
    return Picture(eye, camera._axes, focal_length, backdrop, *size, image, None, space)


def _checked_fov(fov: float) -> float:
    low, high = _FOV_RANGE
    if not low <= positive(fov, "fov") <= high:
        raise InputError(f"fov must be from {low:g} to {high:g} degrees, not {fov}")
    return float(fov)


def _unit(vector: ArrayLike, name: str) -> Doubles:
    axis = checked_up(vector) if name == "up" and isinstance(vector, str) else None
    values = up_vector(axis) if axis else doubles(vector, name, (3,))
    length = math.hypot(*values)
    if length == 0:
        raise InputError(f"{name} is a direction, and cannot be (0, 0, 0)")
    return values / length


def _up_for(ahead: Doubles, up: ArrayLike | None) -> Doubles:
    chosen = _unit((0, 1, 0) if up is None else up, "up")
    if np.linalg.norm(np.cross(ahead, chosen)) > _STEEPEST:
        return chosen
    if up is None:
        return np.array([0.0, 0.0, -1.0])
    raise InputError("up lies along the way that the camera looks; give an up that is across it")


def _axes(ahead: Doubles, up: Doubles) -> Doubles:
    """The rows are the picture's right, its down, and ahead."""
    right = _unit(np.cross(ahead, up), "up")
    return np.array([right, np.cross(ahead, right), ahead])


def _flattering(points: Doubles, up: ArrayLike | None) -> Doubles:
    """A three-quarter view, which turns towards a model's broad side as the model gets flat."""
    above = _unit((0, 1, 0) if up is None else up, "up")
    front = _unit(np.cross((1, 0, 0) if abs(above[0]) < 0.9 else (0, 1, 0), above), "up")
    to_eye = _unit(front + 0.65 * np.cross(above, front) + 0.4 * above, "direction")
    sample = points - points.mean(axis=0)
    variances, directions = np.linalg.eigh(sample.T @ sample)
    if variances[1] <= 1e-9 * variances[2]:
        return -to_eye
    flatness = np.interp(max(variances[0] / variances[1], 0) ** 0.5, [0.1, 0.3], [1, 0])
    normal = directions[:, 0] * math.copysign(1, directions[:, 0] @ to_eye)
    return -_unit(to_eye + flatness * normal, "direction")


def _fit(
    parts: Iterable[Part], scene: Space | None, anchor: Doubles, axes: Doubles, tangents: Doubles
) -> tuple[Doubles, Doubles]:
    """The nearest eye that sees every disc, and a target among them, along `axes` from `anchor`."""
    across, down = 1 / tangents
    # The outward normals of the four sides of the view, and of a near and a far plane.
    planes = np.array(
        [[across, 0, -1], [0, down, -1], [-across, 0, -1], [0, -down, -1], [0, 0, -1], [0, 0, 1]]
    )
    lengths = np.linalg.norm(planes, axis=1)
    directions = planes @ axes / lengths[:, None]
    reaches = []
    for part in parts:
        turn, shift = part.space.to(scene) if scene and part.space else (np.eye(3), np.zeros(3))
        reaches.append(part.reach((anchor - shift) @ turn, directions @ turn))
    reach = lengths * np.max(reaches, axis=0)
    middle = (reach[:2] - reach[2:4]) / 2 * tangents
    near, far = -reach[4], reach[5]
    touching = -(reach[:2] + reach[2:4]).max() / 2
    # A rod seen end-on touches the sides only at the eye, and a lone point has no size at all.
    depth = min(touching, near - 0.1 * (far - touching)) if far > touching else near - 1
    return np.append(middle, depth), np.append(middle, (near + far) / 2)
