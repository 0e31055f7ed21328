"""Heights in a TIFF, with the tags of GeoTIFF (OGC 19-008r4) and of GDAL."""

import logging
import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import InputError
from structsurfel._base.libraries import library
from structsurfel._io.reading import file_size

from .grid import HeightGrid, check_grid_size, no_height_map, single_band

_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _GEO_KEYS = 33550, 33922, 34264, 34735
_GEO_TEXT, _GDAL_METADATA, _GDAL_NODATA = 34737, 42112, 42113
_LERC = 34887
# Keys, and the values of the first two that need more than the usual.
_MODEL_TYPE, _RASTER_TYPE, _LINEAR_UNIT, _VERTICAL_CRS, _VERTICAL_UNIT = (
    1024,
    1025,
    3076,
    4096,
    4099,
)
_GEOGRAPHIC, _PIXEL_IS_POINT = 2, 2
_METRES = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}
"""In a metre, a foot and a US survey foot, by their EPSG codes."""
# Of WGS 84.
_EQUATOR_RADIUS, _ECCENTRICITY_SQUARED = 6378137, 6.69437999014e-3
_PALETTE, _MOST_BANDS, _LARGEST_SPARE_TILE = 3, 4, 2048**2
_ITEM = re.compile(r"<Item ([^<>]{0,200})>([^<]{1,100})<")


def read_geotiff(file: BinaryIO) -> HeightGrid:
    tifffile = library("tifffile", "tifffile", "reading TIFF height maps")
    size = file_size(file)
    with _refusing_damage(), tifffile.TiffFile(file) as tiff:
        if not tiff.pages:
            raise InputError("the file is cut short: it lacks the list of its tags")
        page = tiff.pages[0]
        if page.photometric == _PALETTE:
            raise no_height_map("an image with a palette")
        tags = {tag.code: tag.value for tag in page.tags.values() if tag.code >= _PIXEL_SCALE}
        bands = _pixels(page, size)
        has_alpha = any(page.extrasamples[-1:])
        values = single_band(bands[..., :-1] if has_alpha else bands)
        is_hole = _marked(values, tags.get(_GDAL_NODATA))
        is_hole |= _unwritten(page)
        if page.compression == _LERC:
            is_hole |= _masked_by_lerc(page, file)
        if has_alpha:
            is_hole |= bands[..., -1] == 0
        # GDAL puts a mask right after its image.
        for mask in tiff.pages[1:2]:
            if mask.is_mask and mask.shape == values.shape:
                is_hole |= _pixels(mask, size)[..., 0] == 0
    return _placed(HeightGrid(values, is_hole), tags)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """tifffile logs a tag that it cannot read and goes on, which could lose the pitch or holes."""
    thread, faults = threading.get_ident(), []

    def is_shown(record: logging.LogRecord) -> bool:
        # The specification has readers skip a tag of an unknown type.
        is_fault = record.levelno >= logging.ERROR and "data type" not in record.getMessage()
        if record.thread == thread and is_fault:
            faults.append(record.getMessage())
        return record.thread != thread

    logger = logging.getLogger("tifffile")
    logger.addFilter(is_shown)
    try:
        yield
    finally:
        logger.removeFilter(is_shown)
    if faults:
        raise InputError(f"the file is damaged or cut short ({faults[0]:.200})")


def _pixels(page: Any, size: int) -> NDArray[Any]:
    """(H, W, C)"""
    width, height, bands = page.imagewidth, page.imagelength, page.samplesperpixel
    check_grid_size(width, height, size)
    if bands > _MOST_BANDS or page.imagedepth > 1:
        raise no_height_map(f"an image of {bands * page.imagedepth} bands")
    if page.dtype is None or page.dtype.kind not in "biuf":
        raise InputError("its pixels are not real numbers")
    if math.prod(page.chunks) > bands * max(4 * width * height, _LARGEST_SPARE_TILE):
        raise InputError("the file is damaged: its tiles are far larger than its image")
    ends = [sum(each) for each in zip(page.dataoffsets, page.databytecounts, strict=True)]
    if len(ends) < math.prod(page.chunked) or max(ends) > size:
        raise InputError("the file is cut short: it lacks some of its rows or tiles")
    # None, deflate under its two codes, and PackBits; no predictor, or the one for integers.
    is_plain = page.compression in (1, 8, 32946, 32773) and page.predictor <= 2
    if not is_plain or page.bitspersample not in (1, 8, 16, 32, 64):
        _codecs()
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return np.reshape(np.moveaxis(planes, 0, 2), (height, width, bands))


def _codecs() -> Any:
    return library("imagecodecs", "imagecodecs", "reading a TIFF that is packed in this way")


def _masked_by_lerc(page: Any, file: BinaryIO) -> NDArray[np.bool_]:
    """LERC keeps NaN as a mask, which tifffile drops."""
    height, width = page.tilelength or page.rowsperstrip, page.tilewidth or page.imagewidth
    rows, columns = -(-page.imagelength // height), -(-page.imagewidth // width)
    is_hole = np.zeros((rows, height, columns, width), np.bool_)
    places = np.ndindex(rows, columns)
    for (row, column), start, size in zip(
        places, page.dataoffsets, page.databytecounts, strict=False
    ):
        file.seek(start)
        if size and (mask := _codecs().lerc_decode(file.read(size), masks=True)[1]) is not None:
            is_hole[row, : len(mask), column] = mask == 0
    return is_hole.reshape(rows * height, -1)[: page.imagelength, : page.imagewidth]


def _unwritten(page: Any) -> NDArray[np.bool_]:
    """The pixels of the strips or tiles that a sparse file leaves out, as they hold no data."""
    height, width = page.imagelength, page.imagewidth
    if _GDAL_NODATA not in page.tags or all(page.databytecounts):
        return np.zeros((1, 1), np.bool_)
    rows = np.arange(height) // (page.tilelength or page.rowsperstrip)
    columns = np.arange(width) // (page.tilewidth or width)
    is_empty = np.equal(page.databytecounts, 0)
    return np.asarray(is_empty[rows[:, None] * (columns[-1] + 1) + columns])


def _marked(values: NDArray[Any], no_data: str | None) -> NDArray[np.bool_]:
    if no_data is None or not no_data.strip():
        return np.zeros(values.shape, np.bool_)
    mark = np.float64(no_data.replace(",", "."))
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(
            values == (mark.astype(values.dtype) if values.dtype.kind == "f" else mark)
        )


def _placed(grid: HeightGrid, tags: dict[int, Any]) -> HeightGrid:
    directory = np.reshape(tags.get(_GEO_KEYS, ()), -1)
    entries = directory[: len(directory) // 4 * 4].reshape(-1, 4)[1:]
    keys = {int(key): int(value) for key, tag, _, value in entries if not tag}
    placement = _raster_to_model(tags)
    scale, offset = _scale_and_offset(tags, has_vertical_crs=_VERTICAL_CRS in keys)
    if placement is None:
        return replace(grid, scale=scale, offset=offset)
    if keys.get(_RASTER_TYPE) != _PIXEL_IS_POINT:
        placement[:, 2] += placement[:, :2].sum(axis=1) / 2
    named = _named_units(tags.get(_GEO_TEXT, "")) if _VERTICAL_CRS in keys else [0, 0]
    ground_unit = _METRES.get(keys.get(_LINEAR_UNIT, named[0]))
    if keys.get(_MODEL_TYPE) == _GEOGRAPHIC:
        placement, ground_unit = _in_metres(placement, grid.values.shape), 1
    height_unit = _METRES.get(keys.get(_VERTICAL_UNIT, named[1]))
    factor = height_unit / ground_unit if height_unit and ground_unit else 1
    return replace(grid, placement=placement, scale=scale * factor, offset=offset * factor)


def _named_units(citation: str) -> list[int]:
    """Of the ground and of heights, for which GDAL writes no keys. EPSG's names tell of feet."""
    names = citation.partition("|")[0].split(" + ")
    codes = [9003 if "ftUS" in name else 9002 if "(ft)" in name else 9001 for name in names]
    return codes if len(codes) == 2 else [0, 0]


def _raster_to_model(tags: dict[int, Any]) -> Doubles | None:
    """(2, 3) for raster space, in which pixels are the squares between whole numbers."""
    ties = np.array(tags.get(_TIE_POINTS, ()), np.float64).reshape(-1, 6)
    if _PIXEL_SCALE in tags:
        steps = np.diag(np.multiply(tags[_PIXEL_SCALE][:2], (1.0, -1.0)))
        start = ties[0, 3:5] - steps @ ties[0, :2] if len(ties) else np.zeros(2)
        return np.column_stack([steps, start])
    if _TRANSFORMATION in tags:
        return np.array(tags[_TRANSFORMATION], np.float64).reshape(4, 4)[:2, [0, 1, 3]]
    if len(ties) >= 3 and np.isfinite(ties).all():
        pixels = np.column_stack([ties[:, :2], np.ones(len(ties))])
        return np.asarray(np.linalg.lstsq(pixels, ties[:, 3:5], rcond=None)[0].T, np.float64)
    return None


def _scale_and_offset(tags: dict[int, Any], *, has_vertical_crs: bool) -> tuple[float, float]:
    """As GDAL reads them: from its own tag, or else from GeoTIFF's if heights have a system."""
    noted = {
        role: float(text)
        for attributes, text in _ITEM.findall(tags.get(_GDAL_METADATA, ""))
        for role in ("scale", "offset")
        if f'role="{role}"' in attributes and 'sample="0"' in attributes
    }
    steps, ties = tags.get(_PIXEL_SCALE, ()), np.reshape(tags.get(_TIE_POINTS, ()), -1)
    if not noted and has_vertical_crs and any(steps[2:]) and len(ties):
        return steps[2], ties[5] - ties[2] * steps[2]
    return noted.get("scale", 1), noted.get("offset", 0)


def _in_metres(placement: Doubles, shape: tuple[int, ...]) -> Doubles:
    """From degrees to metres east and north of the grid's middle, at that latitude's scale."""
    middle = placement @ ((shape[1] - 1) / 2, (shape[0] - 1) / 2, 1)
    if not abs(middle[1]) < 90:
        raise InputError(f"the file is damaged: it lies at the latitude {middle[1]:g}")
    latitude = math.radians(middle[1])
    squash = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    radii = math.cos(latitude) / squash**0.5, (1 - _ECCENTRICITY_SQUARED) / squash**1.5
    centred = np.column_stack([placement[:, :2], placement[:, 2] - middle])
    return np.asarray(np.radians(centred) * _EQUATOR_RADIUS * np.array(radii)[:, None])
