"""Pictures of surfels, splatted by OpenGL."""

import math
from collections.abc import Sequence
from typing import Any, cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Bytes, color_bytes, whole
from ._camera import Camera
from ._errors import InputError, InputTypeError, LimitError
from ._layers import ColorBy, Layer
from ._libraries import library
from ._subjects import Subject, model_of
from ._surfels import Surfels

_MAX_SIDE = 8192


def render(
    subject: Subject,
    /,
    *,
    camera: Camera | None = None,
    size: int | tuple[int, int] = 512,
    color_by: ColorBy = "color",
    background: str | ArrayLike | None = None,
) -> Bytes:
    """Draws a frame, a model or surfels as (height, width, 4) sRGB bytes with straight alpha.

    The default `camera` frames the subject; for an animation, pass one from `Camera.framing`.
    `size` is (width, height), or one number for both, up to 8192. `color_by="block"` shows each
    block's painted colour, with soft surfels light grey; "generated" shows the frame's new surfels
    in orange, soft ones light grey and hard ones blue-grey. `background` is an RGB or RGBA colour,
    or a name such as "white" or "#202030"; by default it is transparent.
    """
    width, height = _checked_size(size)
    backdrop = _checked_background(background)
    if not isinstance(color_by, str) or color_by not in get_args(ColorBy):
        raise InputError(f'color_by must be "color", "block" or "generated", not {color_by!r}')
    if camera is not None and not isinstance(camera, Camera):
        raise InputTypeError(f"camera must be an ss.Camera, not {type(camera).__name__}")
    model_of(subject)
    layer = Layer(subject)
    if camera is None:
        is_empty = isinstance(subject, Surfels) and not len(subject)
        camera = Camera.framing(cast(Any, (0, 0, 0) if is_empty else layer), aspect=width / height)
    image = np.empty((height, width, 4), np.uint8)
    draw([layer], camera, (width, height), color_by, backdrop, image)
    return image


def draw(
    layers: Sequence[Layer],
    camera: Camera,
    size: tuple[int, int],
    color_by: ColorBy = "color",
    background: tuple[int, ...] = (0, 0, 0, 0),
    image: Bytes | None = None,
) -> None:
    """Makes one picture of the layers. With no `image` to fill it stays on the device."""
    focal_length = min(size) / 2 / math.tan(math.radians(camera.fov) / 2)
    packed = tuple(layer.packed(color_by) for layer in layers)
    _core.render(packed, tuple(camera.eye), camera._axes, focal_length, background, size, image)


def _checked_size(size: Any) -> tuple[int, int]:
    sides = list(size) if isinstance(size, tuple | list) or np.ndim(size) else [size, size]
    if len(sides) != 2:
        raise InputError(f"size must be one number or (width, height), not {size!r}")
    width, height = (whole(side, "size", 1) for side in sides)
    if max(width, height) > _MAX_SIDE:
        raise LimitError(f"size must be at most {_MAX_SIDE} each way, not {width} x {height}")
    return width, height


def _checked_background(background: str | ArrayLike | None) -> tuple[int, ...]:
    if background is None:
        return (0, 0, 0, 0)
    if isinstance(background, str):
        names = library("PIL.ImageColor", "pillow", "a named background")
        try:
            background = np.array(names.getcolor(background, "RGBA"))
        except ValueError as error:
            raise InputError(
                f'background {background!r} is not a colour; try "white" or "#202030"'
            ) from error
    return (*color_bytes(background, "background", (3,), (4,)).tolist(), 255)[:4]
