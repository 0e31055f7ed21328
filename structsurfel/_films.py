"""Writes images as a GIF, an MP4 or numbered PNG files."""

from __future__ import annotations

import itertools
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Bytes, positive
from ._errors import FileError, InputError, InputTypeError
from ._files import PathLike, as_path, check_writable, numbered, replacing
from ._images import ImageLike, read_image
from ._libraries import library
from ._subjects import Subject

# Browsers slow down a GIF whose frames last under two hundredths of a second.
FASTEST_GIF = 50
_PALETTE_SAMPLES = 200_000
_BAYER = np.array([(0, 8, 2, 10), (12, 4, 14, 6), (3, 11, 1, 9), (15, 7, 13, 5)])


def save_film(images: Iterable[ImageLike], path: PathLike, fps: float = 24) -> None:
    """Writes images of one size as `path`'s suffix says: .gif, .mp4 or .png.

    "walk.png" gives walk_0000.png and so on, or the number replaces a run of "#" in the name.
    GIF and MP4 show white where the images are transparent. `images` may be a generator.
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
    if suffix == ".gif" and not 0.01 <= fps <= FASTEST_GIF:
        raise InputError(f"a GIF plays at 0.01 to {FASTEST_GIF} fps, not {fps:g}; use MP4")
    if suffix == ".mp4":
        _ffmpeg()
    check_writable(path)


def save_png(image: Bytes, path: Path) -> None:
    with replacing(path) as scratch:
        _pillow().fromarray(image).save(scratch, "PNG")


def _pillow() -> Any:
    return library("PIL.Image", "pillow", "writing images")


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
    ink = (255 - frame[..., :3]) * frame[..., 3:].astype(np.uint16)
    return np.asarray(255 - (ink + 127) // 255, np.uint8)


def _write_pngs(frames: Iterator[Bytes], path: Path, fps: float) -> None:
    for number, frame in enumerate(frames):
        save_png(frame, numbered(path, number))


def _write_gif(frames: Iterator[Bytes], path: Path, fps: float) -> None:
    """One palette and an ordered dither for all frames, so that still areas do not flicker."""
    pillow, pictures = _pillow(), [_on_white(frame) for frame in frames]
    height, width, _ = pictures[0].shape
    backdrop = pictures[0][0, 0]
    random = np.random.default_rng(0)
    samples = [backdrop[None]]
    for picture in pictures:
        shown = picture[(picture != backdrop).any(axis=2)]
        if len(shown):
            samples.append(random.choice(shown, _PALETTE_SAMPLES // len(pictures) + 1))
    sample = pillow.fromarray(np.concatenate(samples)[None])
    palette = sample.quantize(255, pillow.Quantize.MAXCOVERAGE, kmeans=200)
    colors = palette.getpalette()[: 3 * 255]
    palette.putpalette(colors)
    # The dither spans about one step between the palette's colours.
    step = 4 * np.abs(np.asarray(palette.convert("RGB"), np.int16) - np.asarray(sample)).mean()
    pattern = np.rint((_BAYER - 7.5) / 16 * step).astype(np.int16)
    dither = pattern[np.arange(height) % 4][:, np.arange(width) % 4, None]

    def indexed(picture: Bytes) -> Any:
        dithered = pillow.fromarray(np.clip(picture + dither, 0, 255).astype(np.uint8))
        entries = np.array(dithered.quantize(palette=palette, dither=pillow.Dither.NONE))
        entries[(picture == backdrop).all(axis=2)] = len(colors) // 3
        image = pillow.fromarray(entries)
        image.putpalette([*colors, *backdrop.tolist()])
        return image

    first, *rest = map(indexed, pictures)
    hundredths = np.diff(np.rint(np.arange(len(pictures) + 1) * 100 / fps)).astype(int)
    durations = (10 * hundredths).tolist() if rest else 10 * int(hundredths[0])
    with replacing(path) as scratch:
        first.save(scratch, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def _write_mp4(frames: Iterator[Bytes], path: Path, fps: float) -> None:
    first = next(frames)
    height, width, _ = first.shape
    padding = ((0, height % 2), (0, width % 2), (0, 0))  # H.264 needs even sides.
    with replacing(path) as scratch, tempfile.TemporaryFile() as log:
        command = [
            *(_ffmpeg(), "-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24"),
            *("-s", f"{width + width % 2}x{height + height % 2}", "-r", str(fps), "-i", "pipe:"),
            *("-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709"),
            *("-color_primaries", "bt709", "-color_trc", "iec61966-2-1"),
            *("-c:v", "libx264", "-crf", "17", "-pix_fmt", "yuv420p", "-movflags", "+faststart"),
            *("-f", "mp4", f"file:{scratch}"),
        ]
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log) as encoder,
        ):
            assert encoder.stdin is not None
            for frame in itertools.chain([first], frames):
                encoder.stdin.write(np.pad(_on_white(frame), padding, "edge").tobytes())
        if encoder.wait() != 0:
            log.seek(0)
            reason = " ".join(log.read(300).decode(errors="replace").split())
            raise FileError(f"cannot write {path}: ffmpeg failed: {reason}")


_WRITERS = {".gif": _write_gif, ".mp4": _write_mp4, ".png": _write_pngs}
