"""Pictures of surfels, splatted by OpenGL."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from structsurfel import _core
from structsurfel._base.arrays import Bytes, color_bytes, whole
from structsurfel._base.errors import InputError, InputTypeError, LimitError
from structsurfel._base.libraries import library

from .camera import Camera
from .detail import Detail
from .detail_layers import chosen_layers, level_to_frame
from .discs import layers_for_core
from .draw_list import ColorBy, DrawList, Subject, draw_list
from .gaussians import draw_gaussians
from .picture import Picture

_MAX_SIDE = 8192


def render(
    subject: Subject,
    /,
    *,
    camera: Camera | None = None,
    size: int | tuple[int, int] = 512,
    color_by: ColorBy = "color",
    background: str | ArrayLike | None = None,
    detail: Detail | None = None,
) -> Bytes:
    """Draws a frame, a model, surfels or a capture as (height, width, 4) sRGB bytes.

    Alpha is straight. Discs are lit, and Gaussians are sorted and blended, with no light.
    The default `camera` frames the subject; for an animation, pass one from `Camera.framing`.
    `size` is (width, height), or one number for both, up to 8192. `color_by="block"` shows each
    block's painted colour, with soft surfels light grey; "generated" shows the frame's new surfels
    in orange, soft ones light grey and hard ones blue-grey. `background` is an RGB or RGBA colour,
    or a name such as "white" or "#202030"; by default it is transparent. Every surfel is drawn,
    unless a `detail` allows coarser levels, which Gaussians do not have.
    """
    start = time.perf_counter()
    width, height = _checked_size(size)
    backdrop = _checked_background(background)
    if not isinstance(color_by, str) or color_by not in get_args(ColorBy):
        raise InputError(f'color_by must be "color", "block" or "generated", not {color_by!r}')
    if camera is not None and not isinstance(camera, Camera):
        raise InputTypeError(f"camera must be an ss.Camera, not {type(camera).__name__}")
    drawn = draw_list(subject)
    size, image = (width, height), np.empty((height, width, 4), np.uint8)
    if detail is not None and not isinstance(detail, Detail):
        raise InputTypeError(f"detail must be an ss.Detail, not {type(detail).__name__}")
    if detail is None:
        camera = camera or _framing(drawn, size)
        if drawn.are_gaussians:
            draw_gaussians(drawn, _picture(camera, size, backdrop, image), color_by)
        else:
            draw([drawn], camera, size, color_by, backdrop, image)
        return image
    if drawn.are_gaussians:
        raise InputTypeError("Gaussians have no levels of detail; draw them without a detail")
    if drawn.model is None:
        raise InputTypeError(
            "bare surfels and points have no levels of detail; pass the frame or the model"
        )
    camera = camera or _framing(drawn.at_level(level_to_frame(drawn.model)), size)
    layers = chosen_layers(drawn, drawn.model, detail, camera, size, _focal_length(camera, size))
    draw(layers, camera, size, color_by, backdrop, image)
    detail._took(time.perf_counter() - start)
    return image


def draw(
    layers: Sequence[DrawList],
    camera: Camera,
    size: tuple[int, int],
    color_by: ColorBy = "color",
    background: tuple[int, ...] = (0, 0, 0, 0),
    image: Bytes | None = None,
) -> None:
    """Makes one picture of the layers. With no `image` to fill it stays on the device."""
    _core.render(layers_for_core(layers, color_by), _picture(camera, size, background, image))


def _picture(
    camera: Camera, size: tuple[int, int], background: tuple[int, ...], image: Bytes | None
) -> Picture:
    eye, backdrop = np.array(camera.eye, np.float64), np.array(background, np.uint8)
    return Picture(eye, camera._axes, _focal_length(camera, size), backdrop, *size, image)


def _framing(drawn: DrawList, size: tuple[int, int]) -> Camera:
    part: Any = drawn if len(drawn.source) else (0, 0, 0)
    return Camera.framing(part, aspect=size[0] / size[1])


def _focal_length(camera: Camera, size: tuple[int, int]) -> float:
    return min(size) / 2 / math.tan(math.radians(camera.fov) / 2)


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
