"""Writes images as a GIF, an MP4 or numbered PNG files."""

from __future__ import annotations

import itertools
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Bytes, positive
from structsurfel._base.errors import FileError, InputError, InputTypeError
from structsurfel._base.files import PathLike, as_path, check_writable, numbered, replacing
from structsurfel._base.images import ImageLike, read_image
from structsurfel._base.libraries import library, pillow_writer
from structsurfel._render.draw_list import Subject

from .gif import SLOWEST_FPS, write_gif

_COLORS = (
    *("-color_range", "tv", "-colorspace", "bt709", "-chroma_sample_location", "center"),
    *("-color_primaries", "bt709", "-color_trc", "iec61966-2-1"),
)
_PIPE_BYTES = 1 << 20
"""The most that Linux allows by default. Its usual 64 kB take a hundred turns for a frame."""


def save_film(images: Iterable[ImageLike], path: PathLike, fps: float = 24) -> None:
    """Writes images of one size as `path`'s suffix says: .gif, .mp4 or .png.

    "walk.png" gives walk_0000.png and so on, or the number replaces the "##" of "walk-##.png".
    GIF and MP4 show white where the images are transparent. Past 50 fps a GIF leaves out images, to
    keep time. `images` may be a generator, of which only a few are held at once.
    """
    path, fps = as_path(path), positive(fps, "fps")
    check_film(path, fps)
    if isinstance(images, str | os.PathLike) or not isinstance(images, Iterable):
        raise InputTypeError(f"images must be a list of images, not {type(images).__name__}")
    if isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] <= 4:
        raise InputError("images is a single image; put it in a list")
    _WRITERS[path.suffix.lower()](_frames(images), path, fps)


def check_film(path: Path, fps: float) -> None:
    """Finds what would stop the writing, before any frame is made."""
    suffix = path.suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"cannot write {path}: the name must end in .gif, .mp4 or .png")
    if suffix == ".gif" and fps < SLOWEST_FPS:
        raise InputError(f"a GIF's frame lasts up to {1 / SLOWEST_FPS:g} seconds, not {1 / fps:g}")
    if suffix == ".mp4":
        _ffmpeg()
    check_writable(path)


def save_png(image: Bytes, path: Path) -> None:
    with replacing(path) as scratch:
        pillow_writer().fromarray(image).save(scratch, "PNG")


def _ffmpeg() -> str:
    try:
        return str(library("imageio_ffmpeg", "imageio-ffmpeg", "writing MP4").get_ffmpeg_exe())
    except RuntimeError as error:
        raise FileError(f"cannot write MP4: {error}") from error


def _frames(images: Iterable[ImageLike]) -> Iterator[Bytes]:
    shape = None
    for number, image in enumerate(images):
        if isinstance(image, Subject):
            raise InputTypeError(f"image {number} is a {type(image).__name__}; ss.render draws one")
        frame = read_image(image, f"image {number}")
        shape = shape or frame.shape
        if frame.shape != shape:
            raise InputError(f"image {number} differs in size from the first; all must be equal")
        yield frame
    if shape is None:
        raise InputError("there are no images to save")


def _on_white(frame: Bytes) -> Bytes:
    """An opaque copy."""
    image = pillow_writer().fromarray(frame)
    white = pillow_writer().new("RGBA", image.size, "white")
    return np.asarray(pillow_writer().alpha_composite(white, image))


def _write_pngs(frames: Iterator[Bytes], path: Path, fps: float) -> None:
    for number, frame in enumerate(frames):
        save_png(frame, numbered(path, number))


def _write_gif(frames: Iterator[Bytes], path: Path, fps: float) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        write_gif(file, frames, fps, _on_white)


def _write_mp4(frames: Iterator[Bytes], path: Path, fps: float) -> None:
    first = next(frames)
    height, width, _ = first.shape
    columns, rows = width + width % 2, height + height % 2  # H.264 needs even sides.
    planes = np.empty(columns * rows * 3 // 2, np.uint8)
    with replacing(path) as scratch, tempfile.TemporaryFile() as log:
        command = [
            *(_ffmpeg(), "-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "yuv420p"),
            *("-s", f"{columns}x{rows}", "-r", str(fps), *_COLORS, "-i", "pipe:", *_COLORS),
            *("-c:v", "libx264", "-crf", "17", "-movflags", "+faststart"),
            *("-f", "mp4", f"file:{scratch}"),
        ]
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(
                command, stdin=subprocess.PIPE, stderr=log, pipesize=_PIPE_BYTES
            ) as encoder,
        ):
            assert encoder.stdin is not None
            for frame in itertools.chain([first], frames):
                _core.yuv_from_rgba(np.ascontiguousarray(frame), width, planes)
                encoder.stdin.write(planes.data)
        if encoder.wait() != 0:
            log.seek(0)
            reason = " ".join(log.read(300).decode(errors="replace").split())
            raise FileError(f"cannot write {path}: ffmpeg failed: {reason}")


_WRITERS = {".gif": _write_gif, ".mp4": _write_mp4, ".png": _write_pngs}
