"""UDIM sets: an image for each unit square of the UVs, numbered 1001 + column + 10 * row."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .arrays import Bytes, Floats, numeric, read_only, whole
from .errors import InputError, LimitError, MissingFileError
from .files import as_path
from .images import MOST_PIXELS, ImageLike, is_pillow, read_image, rgba_of, stored_image
from .libraries import library

TextureLike: TypeAlias = ImageLike | Mapping[int, ImageLike]
Tiles: TypeAlias = dict[int, Bytes]

FIRST_TILE, COLUMNS, ROWS = 1001, 10, 100
_TOKEN = re.compile("<UDIM>", re.IGNORECASE)


def names_tiles(name: str) -> bool:
    return bool(_TOKEN.search(name))


def tiles_in(folder: Path, pattern: str) -> dict[int, Path]:
    """The files whose names are `pattern` with a tile's number for <UDIM>, in any letter case."""
    before, after = _TOKEN.split(pattern, maxsplit=1)
    named = re.compile(f"{re.escape(before)}([0-9]{{4}}){re.escape(after)}", re.IGNORECASE)
    try:
        paths = sorted(folder.iterdir())
    except (OSError, ValueError):
        return {}
    # Of two spellings, the pattern's own comes last and wins.
    paths.sort(key=lambda path: path.name.startswith(before) and path.name.endswith(after))
    found = {int(match[1]): path for path in paths if (match := named.fullmatch(path.name))}
    return {tile: found[tile] for tile in sorted(found) if 0 <= tile - FIRST_TILE < COLUMNS * ROWS}


def tiles_beside(path: Path) -> tuple[str, list[Path]]:
    """If the file may be a set's first tile, the name of that set, and its other files."""
    pattern = re.sub(r"(?<!\d)1001(?!.*1001)(?!\d)", "<UDIM>", path.name)
    found = tiles_in(path.parent, pattern) if pattern != path.name else {}
    return pattern, [file for tile, file in found.items() if tile != FIRST_TILE]


def tile_sources(source: Any, name: str) -> dict[int, ImageLike] | None:
    """The image of each tile, not yet read, or None if `source` is no UDIM set."""
    if isinstance(source, Mapping):
        if not source:
            raise InputError(f"{name} has no tiles")
        tiles = {
            whole(tile, f"a tile number of {name}", FIRST_TILE): source[tile] for tile in source
        }
        if max(tiles) >= FIRST_TILE + COLUMNS * ROWS:
            raise InputError(f"{name} has the tile {max(tiles)}, but UDIM tiles end at 2000")
        return dict(sorted(tiles.items()))
    if not isinstance(source, str | os.PathLike) or not names_tiles((path := as_path(source)).name):
        return None
    if found := tiles_in(path.parent, path.name):
        return dict(found)
    raise MissingFileError(f"cannot read {path}: no file has a tile's number, such as 1001, there")


def read_texture(source: TextureLike, name: str) -> Bytes | Tiles:
    tiles = tile_sources(source, name)
    if tiles is not None:
        return {tile: _pixels(image, f"tile {tile} of {name}") for tile, image in tiles.items()}
    return _pixels(source, name)


def _pixels(source: Any, name: str) -> Bytes:
    """Materials share an image that nobody can change."""
    is_frozen = (
        isinstance(source, np.ndarray) and source.flags.owndata and not source.flags.writeable
    )
    is_rgba = is_frozen and source.dtype == np.uint8 and source.shape[2:] == (4,)
    if is_rgba and source.flags.c_contiguous and 0 < source.size <= 4 * MOST_PIXELS:
        return np.asarray(source)
    return read_only(read_image(source, name))


def place_of(tile: int) -> tuple[int, int]:
    """(u, v) of its low corner."""
    row, column = divmod(tile - FIRST_TILE, COLUMNS)
    return column, row


def stitched(
    tiles: Mapping[int, ImageLike], uvs: NDArray[Any], name: str
) -> tuple[Any, Floats] | None:
    """One image of all the squares that `uvs` reach, and the (2, 3) matrix from UVs to its own.

    It is white where there is no tile. Grey tiles of one type, and indexed ones of one palette,
    keep their values, which may be labels. None if the UVs reach no tile.
    """
    corners = uvs.reshape(-1, 2)
    # UVs overshoot their tile by a rounding.
    low = np.floor(corners.min(axis=0) + 1e-3).clip(-1, (COLUMNS, ROWS)).astype(int)
    high = np.ceil(corners.max(axis=0) - 1e-3).clip(low + 1, (COLUMNS + 1, ROWS + 1)).astype(int)
    places = {tile: np.subtract(place_of(tile), low) for tile in tiles}
    columns, rows = (high - low).tolist()
    used = [tile for tile, at in places.items() if 0 <= at[0] < columns and 0 <= at[1] < rows]
    if not used:
        return None
    read = [_values(tiles[tile], f"tile {tile} of {name}") for tile in used]
    images, palette = [values for values, _ in read], read[0][1]
    if len({(values.dtype, values.ndim, colors) for values, colors in read}) > 1:
        images, palette = [read_image(tiles[tile], name) for tile in used], None
    height, width = np.max([image.shape[:2] for image in images], axis=0).tolist()
    if columns * width * rows * height > MOST_PIXELS:
        raise LimitError(
            f"the UVs span {columns} by {rows} tiles of {name}, which together have more than "
            "16,384 squared pixels; scale the tiles down"
        )
    # A list of colours has the shape of a grey image that is 3 or 4 texels wide.
    width *= 5 if columns * width < 5 else 1
    white = 65535 if max(image.max() for image in images) > 255 else 255
    atlas = np.full((rows * height, columns * width, *images[0].shape[2:]), white, images[0].dtype)
    if palette is not None:
        atlas[..., 1] = 0
    for tile, image in zip(used, images, strict=True):
        left, top = places[tile][0] * width, (rows - 1 - places[tile][1]) * height
        atlas[top : top + height, left : left + width] = _enlarged(image, height, width)
    matrix = np.column_stack([np.eye(2), -low]) / [[columns], [rows]]
    return atlas if palette is None else _indexed(atlas, palette), matrix.astype(np.float32)


def _indexed(pixels: Bytes, palette: bytes) -> Any:
    """A Pillow image of (H, W, 2) indices and alphas."""
    pillow = library("PIL.Image", "pillow", "reading images")
    image = pillow.frombytes("PA", pixels.shape[1::-1], pixels.tobytes())
    image.putpalette(palette)
    return image


def _values(source: ImageLike, name: str) -> tuple[NDArray[Any], bytes | None]:
    """(H, W) greys of 8 or 16 bits, (H, W, 2) indices and alphas with their palette, or RGBA."""
    with stored_image(source, name) as image:
        if is_pillow(image) and image.mode == "P":
            alpha = rgba_of(image, name)[..., 3]
            return np.dstack([np.asarray(image), alpha]), bytes(image.getpalette() or ())
        is_plain = not is_pillow(image) or (
            image.mode in ("L", "I", "I;16") and "transparency" not in image.info
        )
        if is_plain:
            values = numeric(np.asarray(image) if is_pillow(image) else image, name)
            is_whole = values.ndim == 2 and values.size and values.dtype.kind in "iu"
            if is_whole and values.min() >= 0 and values.max() <= 65535:
                return values.astype(np.uint8 if values.dtype.itemsize == 1 else np.uint16), None
        return rgba_of(image, name), None


def _enlarged(image: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    """By nearest neighbour, which makes no new colours."""
    for axis, size in enumerate((height, width)):
        if image.shape[axis] != size:
            image = image.take((2 * np.arange(size) + 1) * image.shape[axis] // (2 * size), axis)
    return image
