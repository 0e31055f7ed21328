"""Hardness maps that are grey or indexed, and whose flat values are labels.

The bake takes near colours for one paint, so each label is handed to it in a colour of its own.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Bytes, Indices, numeric
from structsurfel._base.errors import InputError
from structsurfel._base.images import ImageLike, is_cut_to_bytes, is_pillow, rgba_of, stored_image
from structsurfel._base.limits import MOST_LABELS

from .maps import palette

# As csrc/bake has them: the distances at which it may merge two colours, and at which it must.
_SAME_PAINT, _SAME_SHADE = 24, 3
_DARKEST_WHITE, _HALF_OPAQUE = 240, 128
_MOST_VALUES = 1024
# So many of the palette are far enough apart. Unlike those of a lattice, none is a blend of others.
_FEW_COLORS = 100
# A ramp of more steps is a gradient, and one of more steps that ends in white is a soft brush.
_LONGEST_RAMP, _LONGEST_RAMP_TO_WHITE = 64, 12
# A quantiser averages white with the palest of a brush's fringe. No label is given such a value.
_AVERAGED_WHITES = range(251, 255)
_RAMP_SHARE, _FLAT_SHARE = 0.9, 0.75
# A segmenter's specks are of so few values, and leave this share of the borders to the patches.
_MOST_SPECKS, _DIRECT_SHARE = 16, 0.25
# So small an image may spend a single texel on each label.
_TINY_IMAGE = 256
_CODE = (1 << 16, 1 << 8, 1)


class Legend(NamedTuple):
    """What the colours of a recoloured label image stand for."""

    codes: Indices
    """The colours as 0xRRGGBB, rising."""
    ids: Indices
    """For each, rising too: its label, or its own colour in the image."""
    has_labels: bool

    def ids_of(self, codes: Indices) -> Indices:
        """-1, for soft, stays."""
        rows = np.searchsorted(self.codes, codes).clip(max=len(self.codes) - 1)
        return np.where(codes < 0, -1, self.ids[rows]).astype(np.int32)


class _Levels(NamedTuple):
    values: NDArray[Any]
    """(H, W) whole numbers, which are negative where the image is transparent."""
    palette: Bytes | None = None
    """(256, 3) if they are indices, and not greys."""
    is_rgb: bool = False
    is_signed: bool = False
    """Whether the image itself has negative values, which no shade is."""


def read_hardness(source: ImageLike, name: str) -> tuple[Bytes, Legend | None]:
    """RGBA bytes. Those of a label image are recoloured, and have a legend."""
    with stored_image(source, name) as image:
        if is_pillow(image) and is_cut_to_bytes(image) and image.getchannel(0).getbbox() is None:
            raise InputError(
                "its labels have 16 bits beside other channels; save it as grey with no alpha"
            )
        levels = _of_pillow(image) if is_pillow(image) else _of_array(image, name)
        return (levels and _recolored(levels)) or (rgba_of(image, name), None)


def _of_pillow(image: Any) -> _Levels | None:
    if image.mode not in ("P", "PA"):
        if image.mode not in ("L", "LA", "RGB", "RGBA", "F") and not image.mode.startswith("I"):
            return None
        if image.mode.startswith("RGB") and not _is_grey(np.asarray(image.resize((64, 64), 0))):
            return None
        levels = _of_array(np.asarray(image), "the image")
        clear = image.info.get("transparency")
        if levels is None or clear is None:
            return levels
        is_clear = (levels.values[..., None] == clear).all(axis=2)
        return levels._replace(values=np.where(is_clear, np.int32(-1), levels.values))
    pixels, indices = np.asarray(image.convert("RGBA")), np.asarray(image.getchannel(0))
    colors = np.zeros((256, 3), np.uint8)
    given = np.reshape(image.getpalette() or (), (-1, 3))
    colors[: len(given)] = given
    used = colors[np.flatnonzero(image.getchannel(0).histogram())]
    # Optimisers store a grey image as an indexed one, in any order.
    if _is_grey(used) and len(np.unique(used)) == len(used):
        return _Levels(_masked(pixels[..., 0], pixels[..., 3]))
    return _Levels(_masked(indices, pixels[..., 3]), colors)


def _of_array(source: Any, name: str) -> _Levels | None:
    array = numeric(source, name)
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or not array.size or array.shape[2] > 4 or array.dtype.kind == "b":
        return None
    is_rgb = array.shape[2] > 2
    if is_rgb and not (_is_grey(array[::16, ::16]) and _is_grey(array)):
        return None
    if array.shape[2] > 1 and array.dtype != np.uint8:
        array = rgba_of(array, name)
    values = array[..., 0]
    if not np.abs([float(values.min()), float(values.max())]).max() < MOST_LABELS:
        return None
    # Floats are shades from 0 to 1, unless they are whole numbers that go further.
    if values.dtype.kind == "f" and (values.max() <= 2 or (values != np.floor(values)).any()):
        return None
    if values.dtype != np.uint8:
        values = values.astype(np.int32)
    shown = _masked(values, array[..., -1]) if array.shape[2] in (2, 4) else values
    return _Levels(shown, is_rgb=is_rgb, is_signed=bool(values.min() < 0))


def _is_grey(pixels: NDArray[Any]) -> bool:
    return all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2))


def _masked(values: NDArray[Any], alpha: Bytes) -> NDArray[Any]:
    if alpha.min() >= _HALF_OPAQUE:
        return values
    return np.where(alpha < _HALF_OPAQUE, np.int32(-1), values)


def _recolored(levels: _Levels) -> tuple[Bytes, Legend] | None:
    """None for a painting."""
    flat = levels.values.reshape(-1)
    values = np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0])).astype(np.int64)
    if len(values) > _MOST_VALUES:
        return None
    is_deep = values[-1] > 255
    if levels.palette is None:
        colors = (values >> 8 if is_deep else values).clip(0, 255)[:, None].repeat(3, axis=1)
        is_soft = (values < 0) | (values == (65535 if is_deep else 255))
    else:
        colors = levels.palette[values].astype(np.int64)
        is_soft = (values < 0) | (colors.min(axis=1) == 255)
    distances = np.abs(colors[:, None] - colors).max(axis=2)
    pairs = np.triu(np.outer(~is_soft, ~is_soft), 1)
    nearest = distances[pairs].min(initial=255)
    # Programs widen a byte by repeating it.
    is_no_shade = bool(is_deep and (values[~is_soft] % 257).any() and pairs.any())
    is_no_shade |= levels.is_signed
    if nearest > _SAME_PAINT and not is_no_shade:
        return None
    ranks = _ranks(levels.values, values)
    order = np.arange(len(values))
    is_step = (np.abs(order[:, None] - order) == 1) | (levels.palette is not None)
    lightness = colors.min(axis=1)
    is_averaged = bool(nearest > _SAME_SHADE and lightness.max() in _AVERAGED_WHITES)
    is_paper = lightness == (lightness.max() if is_averaged else 255)
    longest = 0 if is_averaged else _LONGEST_RAMP_TO_WHITE
    if not _is_flat(ranks, is_step & (distances <= _SAME_PAINT), is_paper, longest):
        return None

    has_labels = not levels.is_rgb and bool(nearest <= _SAME_SHADE or is_no_shade)
    is_white = lightness >= _DARKEST_WHITE
    if not has_labels and nearest > _SAME_SHADE:
        is_soft |= is_white
    ids = values if has_labels else colors @ _CODE
    hard = np.flatnonzero(~is_soft)
    if not len(hard):
        return None
    hard = hard[ids[hard].argsort()]
    paints = _distinct_colors(len(hard))
    table = np.full((len(values), 4), 255, np.uint8)
    table[hard, :3] = paints
    legend = Legend((paints @ _CODE).astype(np.int32), ids[hard].astype(np.int32), has_labels)
    return table.take(ranks, axis=0), legend


def _ranks(image: NDArray[Any], values: NDArray[np.int64]) -> NDArray[np.int16]:
    """The place of each texel's value among the rising `values`."""
    if image.dtype == np.uint8:
        return np.asarray(np.searchsorted(values, np.arange(256)).astype(np.int16)[image])
    return np.searchsorted(values, image).astype(np.int16)


def _distinct_colors(count: int) -> Bytes:
    """Rising, and too far from each other and from white to be merged."""
    if count <= _FEW_COLORS:
        colors = palette(count)
        return colors[(colors @ _CODE).argsort()]
    levels = np.arange(0, 256, _SAME_PAINT + 1, dtype=np.uint8)
    return np.stack(np.meshgrid(*[levels] * 3, indexing="ij"), -1).reshape(-1, 3)[:count]


def _is_flat(
    ranks: NDArray[np.int16], is_step: NDArray[Any], is_white: NDArray[Any], longest_to_white: int
) -> bool:
    """Whether the values lie in patches, and not in the fringes of a brush, a filter or JPEG.

    `is_step` says for each two values whether a gradient would put them side by side.
    """
    count = len(is_step)
    if ranks.size <= _TINY_IMAGE:
        return count <= _LONGEST_RAMP
    borders = np.zeros((count, count), np.int64)
    for first, second in ((ranks[1:], ranks[:-1]), (ranks[:, 1:], ranks[:, :-1])):
        differs = first != second
        pairs = first[differs].astype(np.int32) * count + second[differs]
        borders += np.bincount(pairs, minlength=count**2).reshape(count, count)
    borders = borders + borders.T
    # A square of 4 by 4 texels has as long a perimeter as it has area.
    is_patch = borders.sum(axis=1) <= np.bincount(ranks.reshape(-1), minlength=count)
    is_patch |= is_white
    # A fringe lies between the patches, and keeps them from meeting.
    are_direct = borders[is_patch][:, is_patch].sum() > _DIRECT_SHARE * borders.sum()
    has_specks = are_direct and np.count_nonzero(~is_patch) <= _MOST_SPECKS
    if is_patch.mean() < _FLAT_SHARE and not has_specks:
        return False
    is_ramp = borders[is_step].sum() > _RAMP_SHARE * borders.sum()
    ends_in_white = (borders * is_step)[is_white].any()
    return not is_ramp or count <= (longest_to_white if ends_in_white else _LONGEST_RAMP)
