"""Binary PLY: plain points, and the layout of 3D Gaussian Splatting."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._arrays import Doubles, batches
from .._points import Points
from .._surfels import Surfels
from ._as_gaussians import Gaussians

_TYPES = {
    **{"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort"},
    **{"i4": "int", "u4": "uint", "f4": "float", "f8": "double"},
}
_WIDEST_ATTRIBUTE = 4
# Opacities of 0 and 1 have no finite logit. These come back as the same bytes, and floats nearly.
_LEAST_OPACITY, _MOST_OPACITY = np.float32(2**-30), np.float32(1 - 2**-24)


def write_plain(file: BinaryIO, subject: Surfels | Points, origin: Doubles, gaussian: bool) -> None:
    columns: dict[str, NDArray[Any]] = {}
    for names, values in (
        (("x", "y", "z"), subject.positions),
        (("nx", "ny", "nz"), subject.normals),
        (("red", "green", "blue"), subject.colors),
    ):
        if values is not None:
            columns.update(zip(names, values.T, strict=True))
    if isinstance(subject, Surfels):
        columns.update(radius=subject.radii, block=subject.block, generated=subject.generated)
    left_out = ("scales", "rotations", "harmonics") if gaussian else ()
    for name, values in _simple(subject.attributes, left_out):
        columns.setdefault(name, values)

    types = {name: _stored_type(values) for name, values in columns.items()}
    shifts = dict(zip("xyz", origin, strict=True)) if origin.any() else {}
    types.update(dict.fromkeys(shifts, "f8"))
    _write_header(file, len(subject), types)
    row = np.dtype([(name, f"<{kind}") for name, kind in types.items()])
    for run in batches(len(subject)):
        rows = np.empty(run.stop - run.start, row)
        for name, values in columns.items():
            rows[name] = values[run]
        for name, shift in shifts.items():
            rows[name] += shift
        file.write(rows.data)


def write_3dgs(file: BinaryIO, gaussians: Gaussians) -> None:
    """In the order of the original's files, with their unused normals: some readers expect it."""
    rest = 3 * (gaussians.harmonics.shape[1] - 1)
    names = ["x", "y", "z", "nx", "ny", "nz", *_counted("f_dc", 3), *_counted("f_rest", rest)]
    names += ["opacity", *_counted("scale", 3), *_counted("rot", 4)]
    origin = gaussians.origin
    comments = (
        [f"structsurfel origin {' '.join(map(repr, origin.tolist()))}"] if origin.any() else []
    )
    _write_header(file, len(gaussians), dict.fromkeys(names, "f4"), comments)
    for run in batches(len(gaussians), 1 << 11):
        harmonics = gaussians.harmonics[run]
        opacity = gaussians.opacity[run].clip(_LEAST_OPACITY, _MOST_OPACITY)
        rows = np.zeros((len(opacity), len(names)), "<f4")
        rows[:, :3] = gaussians.positions[run]
        rows[:, 6:9] = harmonics[:, 0]
        for channel in range(3):
            start = 9 + channel * rest // 3
            rows[:, start : start + rest // 3] = harmonics[:, 1:, channel]
        rows[:, -8] = np.log(opacity / (1 - opacity))
        rows[:, -7:-4] = np.log(gaussians.scales[run])
        rows[:, -4:] = gaussians.rotations[run]
        file.write(rows.data)


def _counted(name: str, count: int) -> list[str]:
    return [f"{name}_{index}" for index in range(count)]


def _write_header(
    file: BinaryIO, count: int, types: Mapping[str, str], comments: Iterable[str] = ()
) -> None:
    lines = ["ply", "format binary_little_endian 1.0", *(f"comment {text}" for text in comments)]
    lines += [f"element vertex {count}"]
    lines += [f"property {_TYPES[kind]} {name}" for name, kind in types.items()]
    file.write("\n".join([*lines, "end_header\n"]).encode())


def _simple(
    attributes: Mapping[str, NDArray[Any]], left_out: tuple[str, ...]
) -> Iterator[tuple[str, NDArray[Any]]]:
    """A column for each number or short vector, under a name that is one word of ASCII."""
    for name in attributes:
        if name in left_out:
            continue
        values, word = attributes[name], re.sub("[^!-~]", "_", name) or "_"
        if values.ndim == 1:
            yield word, values
        elif values.ndim == 2 and values.shape[1] <= _WIDEST_ATTRIBUTE:
            yield from zip(_counted(word, values.shape[1]), values.T, strict=True)


def _stored_type(values: NDArray[Any]) -> str:
    kind = values.dtype.str[1:]
    if kind in ("i8", "u8"):
        fits = int(values.min(initial=0)) >= -(2**31) and int(values.max(initial=0)) < 2**31
        return "i4" if fits else "f8"
    return kind if kind in _TYPES else {"b1": "u1", "f2": "f4"}.get(kind, "f8")
