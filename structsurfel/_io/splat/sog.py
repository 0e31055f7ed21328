"""PlayCanvas's SOG: a meta.json, and WebP images with a pixel for each Gaussian.

A byte stands for one of 256 values. Version 1 spaces them evenly, and version 2 lists them.
"""

import io
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from structsurfel._base.arrays import Bytes, Doubles, Floats
from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.files import decoding
from structsurfel._base.images import opened_image, rgba_of
from structsurfel._base.limits import check_points
from structsurfel._io.captures import GaussianArrays
from structsurfel._io.side_files import SideFiles
from structsurfel._sources.points import Splats

from .sog_files import Folder, Zip

_FILE_COUNTS = {"means": 2, "scales": 1, "quats": 1, "sh0": 1, "shN": 2}
_COUNT_BEYOND_DOUBT = 1 << 16
_PALETTE_COLUMNS, _PALETTE_ROWS = 64, 1024
_FURTHER_TERMS = (3, 8, 15)
_FIRST_TAG = 252
"""A rotation's alpha, if w is its largest part. Those for x, y and z follow."""


def read_sog(file: BinaryIO, files: SideFiles) -> Splats:
    path = files.model
    parts = Folder(file, files) if path.suffix.lower() == ".json" else Zip(file)
    meta = parts.meta
    version = meta.get("version", 1)
    if version not in (1, 2):
        raise InputError(
            f"it is SOG version {version!r:.20}, and 1 and 2 can be read; convert it to a PLY "
            "with splat-transform"
        )
    try:
        count = meta["count"] if version == 2 else meta["means"]["shape"][0]
        return _splats(path, meta, _packed_images(parts), count)
    except KeyError as error:
        raise InputError(f"the SOG is damaged: its meta.json lacks {error}") from None


def _packed_images(parts: Folder | Zip) -> dict[str, list[tuple[str, bytes]]]:
    images = {}
    for key, count in _FILE_COUNTS.items():
        if key != "shN" or parts.meta.get(key):
            names = parts.meta[key]["files"]
            if not isinstance(names, list) or len(names) != count:
                raise InputError(f"the SOG is damaged: {key!r} must list {count} of its images")
            images[key] = [(name, parts.read(name)) for name in names]
    return images


def _splats(
    path: Path, meta: dict[str, Any], images: dict[str, list[tuple[str, bytes]]], count: Any
) -> Splats:
    _check_count(count, sum(len(contents) for each in images.values() for _, contents in each))

    def pixels(key: str, index: int = 0) -> Bytes:
        name, contents = images[key][index]
        rows = _decoded(name, contents, 4 * count + _COUNT_BEYOND_DOUBT).reshape(-1, 4)
        if len(rows) < count:
            raise InputError(f"{name} has {len(rows):,} pixels for {count:,} Gaussians")
        return rows[:count]

    low, high, scales, colors = pixels("means"), pixels("means", 1), pixels("scales"), pixels("sh0")
    palette = _palette(meta["shN"], *images["shN"][0]) if "shN" in images else np.empty((0, 0, 3))
    made = GaussianArrays(path, count, 1 + palette.shape[1])
    # What overflows is left out as the splats are made.
    with np.errstate(over="ignore", invalid="ignore"):
        for axis in range(3):
            logs = _evenly(meta["means"], axis, 1 << 16)
            steps = high[:, axis].astype(np.uint16) << 8 | low[:, axis]
            made.positions[:, axis] = np.copysign(np.expm1(np.abs(logs)), logs)[steps]
            made.scales[:, axis] = np.exp(_levels(meta["scales"], axis))[scales[:, axis]]
            made.harmonics[:, 0, axis] = _levels(meta["sh0"], axis)[colors[:, axis]]
        if "codebook" in meta["sh0"]:
            made.opacity[:] = colors[:, 3] / np.float32(255)
        else:
            made.opacity[:] = (1 / (1 + np.exp(-_levels(meta["sh0"], 3))))[colors[:, 3]]
    _unpack_rotations(pixels("quats"), made.rotations)
    if "shN" in images:
        labels = pixels("shN", 1).view("<u2")[:, 0]
        if labels.max() >= len(palette):
            raise InputError("the SOG is damaged: its labels go past its palette of harmonics")
        made.harmonics[:, 1:] = palette.take(labels, axis=0)
    if meta.get("model") == "2dgs":
        made.scales[:, 2] = 0
    splats = made.as_splats()
    splats.antialiased = meta.get("model") == "antialiased" or meta.get("antialias") is True
    return splats


def _check_count(count: Any, size: int) -> None:
    if type(count) is not int or count < 1:
        raise InputError(f"the file holds no Gaussians: its count is {count!r:.20}")
    check_points(count)
    if count > max(size, _COUNT_BEYOND_DOUBT):
        raise LimitError(
            f"the SOG is damaged: {size:,} bytes of images cannot hold the {count:,} Gaussians "
            "that it claims; the limit is one for each byte"
        )


def _decoded(name: str, contents: bytes, most_pixels: int) -> Bytes:
    with decoding(name, "image"), opened_image(io.BytesIO(contents)) as image:
        if image.width * image.height > most_pixels:
            raise LimitError(
                f"it has {image.width:,} by {image.height:,} pixels, far more than the SOG uses"
            )
        return rgba_of(image, name)


def _evenly(entry: dict[str, Any], channel: int, count: int) -> Doubles:
    """The bounds are one number, or one for each channel."""
    low, high = (np.array(entry[key], np.float64).reshape(-1) for key in ("mins", "maxs"))
    channel = channel if len(low) > 1 else 0
    return np.linspace(low[channel], high[channel], count, dtype=np.float64)


def _levels(entry: dict[str, Any], channel: int) -> Doubles:
    """What each byte stands for. NaN where the file does not say."""
    if "codebook" not in entry:
        return _evenly(entry, channel, 256)
    levels, listed = np.full(256, np.nan), entry["codebook"][:256]
    levels[: len(listed)] = np.array(listed, np.float64)
    # JSON writers turn minus infinity, the logarithm of a scale of zero, into null.
    levels[0] = levels[1] if np.isnan(levels[0]) else levels[0]
    return levels


def _palette(entry: dict[str, Any], name: str, contents: bytes) -> Floats:
    """(entries, terms, 3) the further harmonics that Gaussians share."""
    image = _decoded(name, contents, _PALETTE_COLUMNS * _PALETTE_ROWS * _FURTHER_TERMS[-1])
    terms = image.shape[1] / _PALETTE_COLUMNS
    degree = (terms + 1) ** 0.5 - 1
    if terms not in _FURTHER_TERMS or entry.get("bands", degree) != degree:
        raise InputError(f"{name} is {image.shape[1]:,} pixels wide, which fits no harmonics")
    with np.errstate(over="ignore", invalid="ignore"):
        levels = _levels(entry, 0).astype(np.float32)
    return levels[image[..., :3].reshape(-1, int(terms), 3)]


def _unpack_rotations(pixels: Bytes, rotations: Floats) -> None:
    """From the three smallest parts. One with no tag becomes zero, and is left out."""
    parts = pixels[:, :3] * np.float32(2**0.5 / 255) - np.float32(0.5**0.5)
    largest = np.sqrt(np.maximum(1 - np.einsum("ij,ij->i", parts, parts), 0))
    rotations[:] = 0
    for place in range(4):
        rows = np.flatnonzero(pixels[:, 3] == _FIRST_TAG + place)
        rotations[rows] = np.insert(parts[rows], place, largest[rows], axis=1)
