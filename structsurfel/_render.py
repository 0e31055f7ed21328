"""Pictures of surfels, splatted by OpenGL."""

import math
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Bytes, color_bytes, indices, numeric, whole
from ._camera import Camera
from ._errors import InputError, InputTypeError, LimitError
from ._libraries import library
from ._model import Model
from ._subjects import Subject, unpack
from ._surfels import Surfels

ColorBy = Literal["color", "block", "generated"]

_MAX_SIDE = 8192
_SOFT = (214, 214, 214)
_HARD = (120, 140, 170)
_GENERATED = (255, 110, 20)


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
    surfels, model = unpack(subject)
    count = len(surfels)
    positions = _packed(surfels.positions, "positions", count, 3)
    normals = _packed(surfels.normals, "normals", count, 3)
    radii = _packed(surfels.radii, "radii", count)
    colors = _colors(surfels, model, color_by)
    if camera is None:
        camera = Camera.framing(surfels if count else (0, 0, 0), aspect=width / height)
    focal_length = min(width, height) / 2 / math.tan(math.radians(camera.fov) / 2)
    view = tuple(camera.eye), camera._axes.astype(np.float32), focal_length
    image = np.empty((height, width, 4), np.uint8)
    _core.render(positions, normals, radii, colors, *view, backdrop, (width, height), image)
    return image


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


def _packed(values: ArrayLike, name: str, *shape: int) -> NDArray[np.float32]:
    return np.require(numeric(values, name, shape), np.float32, ["C", "A"])


def _colors(surfels: Surfels, model: Model | None, color_by: ColorBy) -> Bytes:
    count = len(surfels)
    if color_by == "color":
        return color_bytes(surfels.colors, "colors", (count, 3))
    block = indices(surfels.block, "block", -1, len(model.blocks) if model else 2**31, (count,))
    if color_by == "generated":
        kinds = np.where(numeric(surfels.generated, "generated", (count,)), 2, block >= 0)
        return np.array([_SOFT, _HARD, _GENERATED], np.uint8).take(kinds, axis=0)
    if model is None:
        raise InputError(
            'color_by="block" needs the blocks\' colours, which bare surfels lack; '
            "pass the frame or the model"
        )
    return np.vstack([model.blocks.colors, _SOFT]).astype(np.uint8).take(block, axis=0)
