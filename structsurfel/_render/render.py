"""Pictures of surfels, drawn by the CPU or by OpenGL."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from structsurfel._base.arrays import Bytes, color_bytes, whole
from structsurfel._base.device import Chosen, Device, drawing_device, repeated_if_lost
from structsurfel._base.errors import InputError, InputTypeError, LimitError
from structsurfel._base.libraries import library
from structsurfel._sources.mesh import Mesh

from .camera import Camera, picture_for
from .detail import Detail
from .detail_layers import chosen_layers, crowds_among, has_levels, to_frame
from .discs import draw_discs
from .draw_list import ColorBy, DrawList, Subject, shown_list
from .gaussians import draw_gaussians
from .mesh_levels import near_layers
from .picture import Picture

_MAX_SIDE = 8192


@repeated_if_lost
def render(
    subject: Subject | Mesh | Sequence[Subject | Mesh],
    /,
    *,
    camera: Camera | None = None,
    size: int | tuple[int, int] = 512,
    color_by: ColorBy = "color",
    background: str | ArrayLike | None = None,
    detail: Detail | None = None,
    device: Device = "auto",
) -> Bytes:
    """Draws a frame, a model, surfels, a capture or a mesh, or a list of them as one scene.

    The picture is (height, width, 4) sRGB bytes with straight alpha. Discs are lit, and Gaussians
    are sorted and blended, with no light. The default `camera` frames the subject; for an
    animation, pass one from `Camera.framing`. It is relative to the first subject's origin.
    `size` is (width, height), or one number for both, up to 8192. `color_by="block"` shows each
    block's painted colour, with soft surfels light grey; "generated" shows the frame's new surfels
    in orange, soft ones light grey and hard ones blue-grey. `background` is an RGB or RGBA colour,
    or a name such as "white" or "#202030"; by default it is transparent. Every surfel is drawn,
    unless a `detail` allows coarser levels, which Gaussians do not have. `device="auto"` takes a
    graphics card if there is one, and else the CPU; "gpu" takes any OpenGL, in software too.
    """
    start = time.perf_counter()
    size, backdrop = _checked_size(size), _checked_background(background)
    if not isinstance(color_by, str) or color_by not in get_args(ColorBy):
        raise InputError(f'color_by must be "color", "block" or "generated", not {color_by!r}')
    if camera is not None and not isinstance(camera, Camera):
        raise InputTypeError(f"camera must be an ss.Camera, not {type(camera).__name__}")
    if detail is not None and not isinstance(detail, Detail):
        raise InputTypeError(f"detail must be an ss.Detail, not {type(detail).__name__}")
    subjects: Sequence[Any] = subject if isinstance(subject, list | tuple) else [subject]
    if not subjects:
        raise InputError("there is nothing to draw: give at least one subject")
    crowds, others = crowds_among(subjects) if detail else ([], subjects)
    lists = list(map(shown_list, others))
    chosen = _device_for([*lists, *(shown_list(frames[0]) for frames in crowds)], device)
    lists = [replace(it, device=chosen) for it in lists]
    if color_by == "block" and not (crowds or any(it.model for it in lists)):
        raise InputError("meshes, captures and bare surfels have no blocks to colour by; bake one")
    if detail and not crowds:
        _check_levels(lists)
    if camera is None:
        whole = [replace(shown_list(it), device=chosen) for it in subjects] if detail else lists
        camera = _framing([to_frame(it, len(whole)) for it in whole] if detail else lists, size)
    image = np.empty((size[1], size[0], 4), np.uint8)
    picture = picture_for(camera, size, shown_list(subjects[0]).scene_space, backdrop, image)
    if detail:
        lists = chosen_layers(lists, crowds, detail, picture, chosen, color_by)
    draw([layer for it in lists for layer in near_layers(it, picture)], picture, color_by)
    if detail:
        detail._took(time.perf_counter() - start)
    return image


def draw(lists: Sequence[DrawList], picture: Picture, color_by: ColorBy = "color") -> None:
    """Makes one picture of lists that are for one device."""
    guessed = [it.guessed() for it in lists]
    _draw_once(guessed, picture, color_by)
    if not all(it.confirm() for it in guessed):
        del guessed  # Their room on the device is used again.
        _draw_once(lists, picture, color_by)


def _draw_once(lists: Sequence[DrawList], picture: Picture, color_by: ColorBy) -> None:
    gaussians = [it for it in lists if it.are_gaussians]
    discs = [it for it in lists if not it.are_gaussians]
    if not gaussians:
        draw_discs(discs, picture, color_by)
        return
    if discs:
        picture = picture._replace(nearness=np.zeros((picture.height, picture.width), np.float32))
        draw_discs(discs, picture._replace(background=np.zeros(4, np.uint8)), color_by)
    draw_gaussians(gaussians, picture, color_by)


def _device_for(lists: list[DrawList], device: Device) -> Chosen:
    chosen = drawing_device(device)
    if chosen == "gpu" and len({it.are_gaussians for it in lists}) > 1:
        if device == "gpu":
            raise InputError(
                "only the CPU draws discs and Gaussians together; leave the device out"
            )
        return "cpu"
    return chosen


def _check_levels(lists: list[DrawList]) -> None:
    if any(map(has_levels, lists)):
        return
    if lists[0].are_gaussians:
        raise InputTypeError("Gaussians have no levels of detail; draw them without a detail")
    raise InputTypeError(
        "bare surfels, points and meshes have no levels of detail; draw a baked model or its frame"
    )


def _framing(lists: list[DrawList], size: tuple[int, int]) -> Camera:
    parts: Any = lists if any(len(it.source) for it in lists) else (0, 0, 0)
    return Camera.framing(parts, aspect=size[0] / size[1])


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
                f'background {background!r} is not a colour; try "white" or "#202030", or give '
                "none for a transparent one"
            ) from error
    return (*color_bytes(background, "background", (3,), (4,)).tolist(), 255)[:4]
