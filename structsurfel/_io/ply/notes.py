"""What reading and writing PLY share: the comments that say what its properties cannot."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

import numpy as np

from structsurfel._base.up import SPLAT_UP, Up, checked_up

LONGEST_HEADER = 1 << 20
_ORIGIN = "structsurfel origin"
FLAT = "structsurfel flat"
"""The third scale of each Gaussian stands for zero, which has no logarithm."""
ANTIALIASED = "SplatRenderMode: mip"
"""As Brush writes it. PlayCanvas reads it too."""
PACKED_COLORS = "rgb", "rgba"
"""The properties in which PCL keeps all of a colour."""
LOW_BITS = 2**11 - 1
"""Those of a 64-bit integer that a double has no room for."""

STORED_TYPES = {
    **{name: (name,) for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32")},
    **{"bool": ("uint8",), "int64": ("int32", "float64"), "uint64": ("int32", "float64")},
    **{"float16": ("float32",), "float32": ("float32",), "float64": ("float64",)},
}
"""For each type of attribute, those that its properties may have. PLY has only these eight."""

_ENCODED_TYPES = {
    "+low": ("int64", "uint64"),
    "+bits": ("int32", "uint32", "int64", "uint64", "float64"),
}
_ATTRIBUTE = re.compile(
    r"structsurfel attribute (\S+) (\w+)\[([\d,]{0,200})\](\+low|\+float|\+bits)?(?: (\S+))?",
    re.ASCII,
)
_UP = re.compile(r"(?i)vertical axis:\s*([-+]?[xyz])")
_UP_VECTOR = re.compile(
    r"(?i)vertical axis:" + r"[\s,\[]+(-?\d+(?:\.\d*)?(?:e[-+]?\d+)?)" * 3 + r"\]?"
)
_TRAINING_MODE = re.compile(r"(?i)(?:splatrendermode\s*:|postshot\.anti_aliasing\s*=)\s*(\w+)")
# RPly, which Open3D reads with, takes lines of up to 1,024 bytes.
_NAME_IN_A_LINE = 512


@dataclass(frozen=True)
class AttributeNote:
    """How an attribute is spread over properties, whose names start with `word`."""

    name: str
    word: str
    dtype: str
    shape: tuple[int, ...]
    """Of one row."""
    encoding: str = ""
    """Empty for the `STORED_TYPES`. "+low" adds a property with the `LOW_BITS` of each value. The
    other two use floats alone: "+float" where they are exact, and "+bits" with further ones that
    hold each value's bits, 16 at a time."""

    @property
    def types(self) -> tuple[str, ...]:
        """Those that `columns` may have."""
        return ("float32",) if self.encoding in ("+float", "+bits") else STORED_TYPES[self.dtype]

    @property
    def extra_type(self) -> str:
        return "uint16" if self.encoding == "+low" else "float32"

    def columns(self) -> Iterator[str]:
        if not self.shape:
            return iter([self.word])
        return (f"{self.word}_{index}" for index in range(math.prod(self.shape)))

    def extra_columns(self) -> Iterator[str]:
        """Those that make `columns` exact."""
        pieces = range(np.dtype(self.dtype).itemsize // 2)
        endings = {"+low": ["low"], "+bits": [f"bits{piece}" for piece in pieces]}
        return (
            f"{name}_{end}" for name in self.columns() for end in endings.get(self.encoding, ())
        )

    def comments(self) -> Iterator[str]:
        """A long name goes on over several."""
        kind = f"{self.dtype}[{','.join(map(str, self.shape))}]{self.encoding}"
        name = quote(self.name, errors="surrogatepass")
        for start in range(0, len(name) or 1, _NAME_IN_A_LINE):
            piece = name[start : start + _NAME_IN_A_LINE]
            yield f"structsurfel attribute {self.word} {kind} {piece}".rstrip()


def attribute_notes(comments: Iterable[str]) -> list[AttributeNote]:
    notes: dict[str, tuple[AttributeNote, list[str]]] = {}
    for match in filter(None, map(_ATTRIBUTE.fullmatch, comments)):
        word, dtype, sizes, encoding, piece = match.groups("")
        shape = tuple(map(int, re.findall(r"\d+", sizes)))
        if dtype in _ENCODED_TYPES.get(encoding, STORED_TYPES):
            note = AttributeNote("", word, dtype, shape, encoding)
            notes.setdefault(word, (note, []))[1].append(piece)
    named = {unquote("".join(each), errors="surrogatepass"): note for note, each in notes.values()}
    return [replace(note, name=name) for name, note in named.items()]


def up_comment(up: Up) -> str:
    """As nerfstudio writes it, but with a sign for y."""
    return f"Vertical Axis: {up if up == '+y' else up.removeprefix('+')}"


def noted_up(comments: Iterable[str], *, gaussian: bool) -> Up | None:
    axes = list(filter(None, map(_named_axis, comments)))
    # Brush writes a bare y for the usual axes of splats, and reads it so.
    if gaussian and axes[-1:] in ([], ["y"]):
        return SPLAT_UP
    return checked_up(axes[-1]) if axes else None


def _named_axis(comment: str) -> str | None:
    """By its letter, or the one nearest to the vector that Brush writes."""
    if match := _UP_VECTOR.fullmatch(comment):
        vector = [float(number) for number in match.groups()]
        axis = int(np.abs(vector).argmax())
        return f"{'+' if vector[axis] > 0 else '-'}{'xyz'[axis]}" if vector[axis] else None
    return match[1].lower() if (match := _UP.fullmatch(comment)) else None


def noted_antialiasing(comments: Iterable[str]) -> bool:
    """Brush and Postshot each have a comment for it."""
    modes = [match[1].lower() for match in map(_TRAINING_MODE.match, comments) if match]
    return bool(modes) and modes[-1] in ("mip", "1", "true")


def origin_comment(origin: Iterable[float]) -> str:
    return f"{_ORIGIN} {' '.join(repr(float(value)) for value in origin)}"


def noted_origin(comments: Iterable[str]) -> list[float] | None:
    """What the positions of a 3DGS file are relative to, since viewers take no survey's numbers."""
    for comment in comments:
        if comment.startswith(f"{_ORIGIN} "):
            origin = [float(word) for word in comment.removeprefix(_ORIGIN).split()]
            if len(origin) == 3 and np.isfinite(origin).all():
                return origin
    return None
