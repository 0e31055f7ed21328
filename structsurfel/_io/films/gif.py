"""Encodes a GIF from a stream of frames, of which it holds only a few at a time.

Each frame stores just the pixels that changed, so still areas never flicker. A palette is fitted to
a batch of frames, and serves for as long as it suits the next ones.
"""

import itertools
import math
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel._base.arrays import Bytes
from structsurfel._base.errors import LimitError
from structsurfel._base.libraries import pillow_writer

# Delays are 16-bit hundredths of a second, and browsers slow down any that is under two.
SLOWEST_FPS = 1 / 655
_LEAST_DELAY = 2
_FASTEST_FPS = 100 / _LEAST_DELAY
_LONGEST_SIDE = 65_535

_BATCH_FRAMES, _BATCH_PIXELS = 24, 1 << 24
_FIRST_SAMPLES = 200_000
# Later palettes are fitted to fewer pixels, so that they cost no more than the encoding does.
_PIXELS_PER_SAMPLE, _FEWEST_SAMPLES = 200, 2000
# A palette is replaced once its mean or its largest error has grown by these factors.
_WEAR = (1.1, 1.5)
_CHECKED = 8  # Pixels that measure those errors, for each that a later palette is fitted to.
_FITTED_COLORS, _BACKDROP, _TRANSPARENT = 254, 254, 255
_KEEP_FRAME = 1  # The disposal method that draws the next frame over this one.
_BAYER = np.array([(0, 8, 2, 10), (12, 4, 14, 6), (3, 11, 1, 9), (15, 7, 13, 5)])

# (H, W) opaque RGBA pixels, one word each.
Words = NDArray[np.uint32]


def is_shown(number: int, fps: float) -> bool:
    """Past 50 fps a GIF keeps time by leaving out frames."""
    return _start(number + 1, fps) > _start(number, fps)


def write_gif(
    file: BinaryIO, frames: Iterable[Bytes], fps: float, flatten: Callable[[Bytes], Bytes]
) -> None:
    """`flatten` gives an opaque copy of an RGBA frame."""
    timed = _timed(frames, fps, lambda frame: flatten(frame).view(np.uint32)[..., 0])
    head = next(timed)
    height, width = head[0].shape
    if max(width, height) > _LONGEST_SIDE:
        raise LimitError(f"a GIF is at most {_LONGEST_SIDE:,} pixels wide and high; use PNG frames")
    batch_size = min(_BATCH_FRAMES, _BATCH_PIXELS // (width * height) + 1)
    batch = [head, *itertools.islice(timed, batch_size - 1)]
    palette = global_palette = _Palette(_sample(batch, _FIRST_SAMPLES))
    fitted = max(batch_size * width * height // _PIXELS_PER_SAMPLE, _FEWEST_SAMPLES)
    # The logical screen with a table of 256 colours, and the extension that loops without end.
    file.write(b"GIF89a" + struct.pack("<HHBBB", width, height, 0xF7, _BACKDROP, 0) + palette.table)
    file.write(b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00")
    previous = None
    while batch:
        for picture, delay in batch:
            _write_frame(file, picture, previous, delay, palette, palette is not global_palette)
            previous = picture
        batch.clear()
        batch += itertools.islice(timed, batch_size)
        if batch and not palette.suits(sample := _sample(batch, _CHECKED * fitted)):
            palette = _Palette(sample, _CHECKED)
    file.write(b";")


def _start(number: int, fps: float) -> int:
    """When a frame appears, in hundredths of a second."""
    if fps <= _FASTEST_FPS:
        return round(number * 100 / fps)
    return _LEAST_DELAY * math.ceil(number * _FASTEST_FPS / fps)


def _timed(
    frames: Iterable[Bytes], fps: float, keep: Callable[[Bytes], Words]
) -> Iterator[tuple[Words, int]]:
    """The frames that are shown, with delays that add up to the film's length."""
    pictures: list[Words] = []
    starts: list[int] = []
    count = 0
    for count, frame in enumerate(frames, 1):
        if is_shown(count - 1, fps):
            pictures.append(keep(frame))
            starts.append(_start(count - 1, fps))
        if len(pictures) > 2:
            yield pictures.pop(0), starts[1] - starts.pop(0)
    end = max(round(count * 100 / fps), _LEAST_DELAY)
    if end - starts[-1] < _LEAST_DELAY:
        del pictures[-1], starts[-1]
    yield from zip(pictures, np.diff([*starts, end]).tolist(), strict=True)


def _sample(batch: list[tuple[Words, int]], count: int) -> Words:
    """A row of the backdrop, which is the colour of a corner, and then of other pixels."""
    random, backdrop = np.random.default_rng(0), batch[0][0][0, :1]
    samples = [backdrop]
    for picture, _ in batch:
        if len(shown := picture[picture != backdrop]):
            samples.append(random.choice(shown, count // len(batch) + 1))
    return np.concatenate(samples)[None]


def _channels(words: Words) -> Bytes:
    return words[..., None].view(np.uint8)


def _image(rgba: Bytes) -> Any:
    return pillow_writer().fromarray(rgba).convert("RGB")


class _Palette:
    """With an entry for the backdrop, which stays exact and gets no dither."""

    def __init__(self, sample: Words, stride: int = 1) -> None:
        colors, self._backdrop = _channels(sample)[:, ::stride], sample[0, 0]
        method = pillow_writer().Quantize.MAXCOVERAGE
        self._fitted = _image(colors).quantize(_FITTED_COLORS, method, kmeans=200)
        entries = bytes(self._fitted.getpalette()[: 3 * _FITTED_COLORS])
        self._fitted.putpalette(entries)
        self.table = entries.ljust(3 * _FITTED_COLORS, b"\0") + 2 * colors[0, 0, :3].tobytes()
        self._tolerances = self._errors(sample) * _WEAR
        # The ordered dither spans about one step between the palette's colours.
        misses = np.asarray(self._fitted.convert("RGB"), np.int16) - colors[..., :3]
        self._dither = np.rint((_BAYER - 7.5) / 4 * np.abs(misses).mean()).astype(np.int16)

    def suits(self, sample: Words) -> bool:
        return sample[0, 0] == self._backdrop and all(self._errors(sample) <= self._tolerances)

    def indices(self, picture: Words, top: int, left: int) -> Bytes:
        """Of the part of a frame that starts at this row and column."""
        height, width = picture.shape
        rows = self._dither[:, (left + np.arange(width)) % 4].repeat(4, axis=1)
        dithered = rows[(top + np.arange(height)) % 4].reshape(height, width, 4)
        dithered += _channels(picture)
        indices = np.array(self._nearest(dithered.clip(0, 255).astype(np.uint8)))
        indices[picture == self._backdrop] = _BACKDROP
        return indices

    def _nearest(self, rgba: Bytes) -> Any:
        return _image(rgba).quantize(palette=self._fitted, dither=pillow_writer().Dither.NONE)

    def _errors(self, sample: Words) -> NDArray[np.float64]:
        """The mean and the largest."""
        colors = _channels(sample)
        found = np.asarray(self._nearest(colors).convert("RGB"), np.int16)
        misses = np.abs(found - colors[..., :3])
        return np.array([misses.mean(), misses.max()])


def _write_frame(
    file: BinaryIO,
    picture: Words,
    previous: Words | None,
    delay: int,
    palette: _Palette,
    is_local: bool,
) -> None:
    changed = np.ones(picture.shape, bool) if previous is None else picture != previous
    box = rows, columns = _span(changed.any(axis=1)), _span(changed.any(axis=0))
    indices = palette.indices(picture[box], rows.start, columns.start)
    indices[~changed[box]] = _TRANSPARENT
    image = pillow_writer().fromarray(indices)
    image.putpalette(palette.table)
    pieces = pillow_writer("GifImagePlugin").getdata(
        image,
        (columns.start, rows.start),
        duration=10 * delay,
        disposal=_KEEP_FRAME,
        include_color_table=is_local,
        **({} if previous is None else {"transparency": _TRANSPARENT}),
    )
    file.writelines(pieces)
    pieces.clear()  # Pillow's list would live on until the garbage collector comes by.


def _span(flags: ArrayLike) -> slice:
    """From the first that is set to the last, and at least one long."""
    places = np.flatnonzero(flags).tolist() or [0]
    return slice(places[0], places[-1] + 1)
