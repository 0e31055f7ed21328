"""Writes surfels, captures and animations as files that other programs read."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal

from structsurfel._base.arrays import whole
from structsurfel._base.errors import InputError, InputTypeError
from structsurfel._base.files import PathLike, as_path, check_writable, numbered, replacing
from structsurfel._base.up import SPLAT_UP, Up, checked_up
from structsurfel._drivers.animation import Animation
from structsurfel._pose.player import Player
from structsurfel._render.draw_list import DrawList, Subject, draw_list
from structsurfel._sources.points import Points

from .as_gaussians import Gaussians, as_gaussians, further_attributes
from .losses import LOST_ANTIALIASING, lost_in_any_format, lost_in_ply, lost_in_splat_format
from .ply.write import write_3dgs, write_plain
from .signatures import sign_time
from .splat.write import write_splat, write_spz

_FORMATS = {".ply": ("ply", "3dgs"), ".splat": ("splat",), ".spz": ("spz",)}
# Trainers write 3DGS files with these up, and say so. Such a capture keeps its coordinates.
_NOTED_UPS = ("+x", "+z")


def export(
    subject: Subject | Animation,
    path: PathLike,
    *,
    format: Literal["ply", "3dgs", "splat", "spz"] | None = None,
    frames: int | range | None = None,
    up: str | None = None,
) -> None:
    """Writes a frame, model, surfels, points, splats or animation as .ply, .splat or .spz.

    A .ply is a 3DGS file for Gaussians and plain points for the rest, unless `format` is "3dgs" or
    "ply". An animation goes into a file for each frame, whose number replaces a run of "#" in the
    name. `frames` is a range of frame numbers, or a count from frame 0. An .ssf file is written by
    `save`.

    Splat formats are turned to stand upright in their viewers. `up` is the subject's axis that
    points up, and overrules its own. A warning names whatever the format cannot hold.
    """
    path, up = as_path(path), checked_up(up)
    check_export(path, format)
    if not isinstance(subject, Subject | Animation):
        raise InputTypeError(
            "export takes a frame, a model or surfels, or points, splats or an animation, not "
            f"{type(subject).__name__}"
        )
    if frames is not None:
        frames = frames if isinstance(frames, range) else range(whole(frames, "frames", 1))
        _check_frames(subject, frames)
    if isinstance(subject, Animation):
        player = Player(subject.model)
        for frame in frames or subject.frames:
            posed = player.at(subject, frame / subject.fps)
            losses = _write(draw_list(posed), numbered(path, frame), format, up)
    else:
        losses = _write(draw_list(subject), path, format, up)
    if losses:
        warnings.warn(f"{path.name} leaves out {'; '.join(losses)}", stacklevel=2)


def check_export(path: Path, format: str | None = None) -> None:
    """Finds what would stop the writing, before any frame is made."""
    formats = _FORMATS.get(path.suffix.lower())
    if formats is None:
        raise InputError(
            f"cannot export {path}: the name must end in .ply, .splat or .spz; for an .ssf file, "
            "call the model's or the animation's save"
        )
    if format is not None and format not in formats:
        choices = " or ".join(map(repr, formats))
        raise InputError(f"cannot export {path} as {format!r}: its format can be {choices}")
    check_writable(path)


def _check_frames(subject: Any, frames: range) -> None:
    if not isinstance(subject, Animation):
        raise InputError(f"frames needs an animation, and this is a {type(subject).__name__}")
    if not frames or frames[0] not in subject.frames or frames[-1] not in subject.frames:
        asked = f"{frames[0]} to {frames[-1]}" if frames else "none"
        raise InputError(
            f"the animation has the frames {subject.frames[0]} to {subject.frames[-1]}, and those "
            f"asked for are {asked}"
        )


def _write(drawn: DrawList, path: Path, format: str | None, up: Up | None) -> list[str]:
    """Returns what is left out."""
    format = format or _FORMATS[path.suffix.lower()][-1 if drawn.are_gaussians else 0]
    with replacing(path) as scratch, scratch.open("wb") as file:
        losses = [*lost_in_any_format(drawn), *_WRITERS[format](file, drawn, up)]
    if format == "splat":
        sign_time(path)
    return losses


def _write_points(file: BinaryIO, drawn: DrawList, up: Up | None) -> list[str]:
    subject = drawn.contents()
    further = further_attributes(subject)
    losses = [*lost_in_ply(further)]
    if drawn.are_gaussians:
        further = {"opacity": subject.attributes["opacity"], **further}
        losses.append("the scales, rotations and harmonics, which a 3DGS PLY keeps")
        losses += [LOST_ANTIALIASING] if drawn.antialiased else []
    if isinstance(subject, Points) and subject.normals is None and subject.to_scanner is not None:
        losses.append("the scanner's place; export ss.stages.sample(points), whose normals face it")
    write_plain(file, subject, further, up or subject.up)
    return losses


def _write_gaussians(
    format: str,
    write: Callable[[BinaryIO, Gaussians], None],
    file: BinaryIO,
    drawn: DrawList,
    up: Up | None,
) -> list[str]:
    own = up or drawn.up
    stays = format == "3dgs" and drawn.are_gaussians and up is None and own in _NOTED_UPS
    gaussians = as_gaussians(drawn.contents(), own, own if stays else SPLAT_UP)
    losses = [*lost_in_splat_format(gaussians, format)]
    write(file, gaussians)
    return losses


_WRITERS: dict[str, Callable[[BinaryIO, DrawList, Up | None], list[str]]] = {
    "ply": _write_points,
    "3dgs": partial(_write_gaussians, "3dgs", write_3dgs),
    "splat": partial(_write_gaussians, "splat", write_splat),
    "spz": partial(_write_gaussians, "spz", write_spz),
}
"""Each takes the `up` that the user gave, and returns what its format leaves out."""
