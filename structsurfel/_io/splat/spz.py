"""Niantic's SPZ: one gzip stream up to version 3, and a zstd stream for each array in 4."""

import gzip
import io
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from structsurfel import _core
from structsurfel._base.arrays import Bytes, batches
from structsurfel._base.errors import InputError, LimitError
from structsurfel._io.captures import GaussianArrays
from structsurfel._io.reading import cut_short, warn
from structsurfel._sources.placing import harmonics_under, turned_rotations
from structsurfel._sources.points import Splats

from . import spz_layout

_NEWEST = 4
_LONG_HEADER = 32
_AXES_EXTENSION = 0xADBE0003
_AXES = (
    *("LDB", "RDB", "LUB", "RUB", "LDF", "RDF", "LUF", "RUF"),
    *("LFD", "RFD", "LFU", "RFU", "LBD", "RBD", "LBU", "RBU"),
)
"""By that extension's code, from 1 on."""
_DIRECTIONS = {
    **{"R": (1, 0, 0), "D": (0, 1, 0), "F": (0, 0, 1)},
    **{"L": (-1, 0, 0), "U": (0, -1, 0), "B": (0, 0, -1)},
}
"""In the axes of a PLY."""
_LONGEST_TRAILER = 1 << 20
_BYTES_AT_ONCE = 1 << 20
# Distinct positions alone take more than a byte each, however well they are packed.
_COUNT_BEYOND_DOUBT = 1 << 16


@dataclass(frozen=True)
class _Header:
    version: int
    count: int
    degree: int
    fractional_bits: int
    flags: int
    streams: int

    @property
    def widths(self) -> list[int]:
        """The bytes of a position, opacity, colour, scale, rotation and further harmonics."""
        position, rotation = 6 if self.version == 1 else 9, 3 if self.version < 3 else 4
        return [position, 1, 3, 3, rotation, 3 * (self.degree + 1) ** 2 - 3]


def read_spz(file: BinaryIO, path: Path) -> Splats:
    contents = file.read()
    header, streams, extensions = (_zstd if contents.startswith(spz_layout.MAGIC) else _gzip)(
        contents
    )
    axes = _axes(extensions if header.flags & spz_layout.HAS_EXTENSIONS else b"", path)
    to_ply = np.transpose([_DIRECTIONS[letter] for letter in axes]).astype(np.float64)
    only_flips = bool(to_ply.diagonal().all())
    flips = to_ply.diagonal().astype(np.float32) if only_flips else np.ones(3, np.float32)
    made = GaussianArrays(path, header.count, (header.degree + 1) ** 2)
    signs = (
        flips,
        spz_layout.rotation_signs(flips),
        spz_layout.harmonic_signs(flips)[: made.terms - 1].repeat(3),
    )
    layout = header.version, header.fractional_bits, header.widths[-1]
    _core.unpack_spz(*layout, streams, signs, made)
    if not only_flips:
        made.positions = made.positions @ to_ply.T.astype(np.float32)
        made.rotations = turned_rotations(made.rotations, to_ply)
        made.harmonics = harmonics_under(made.harmonics, to_ply)
    splats = made.as_splats()
    splats.antialiased = bool(header.flags & spz_layout.ANTIALIASED)
    return splats


def _header(start: bytes, file_size: int) -> _Header:
    if len(start) < spz_layout.HEADER.size or not start.startswith(spz_layout.MAGIC):
        raise InputError("not an SPZ file, or cut short within its header")
    header = _Header(*spz_layout.HEADER.unpack_from(start)[1:])
    if not 1 <= header.version <= _NEWEST:
        raise InputError(f"it is SPZ version {header.version}, and 1 to {_NEWEST} can be read")
    if header.degree > 4 or header.fractional_bits > 31:
        raise InputError("the header is damaged: its degree or its precision is impossible")
    if not header.count:
        raise InputError("the file holds no Gaussians")
    if header.count > max(file_size, _COUNT_BEYOND_DOUBT):
        raise LimitError(
            f"the file is damaged or cut short: {file_size:,} bytes cannot hold the "
            f"{header.count:,} Gaussians that its header claims; the limit is one for each byte"
        )
    return header


def _gzip(contents: bytes) -> tuple[_Header, list[Bytes], bytes]:
    if not contents.startswith(b"\x1f\x8b"):
        raise InputError("not an SPZ file: it starts with neither gzip's mark nor NGSP")
    with gzip.open(io.BytesIO(contents)) as file:
        try:
            header = _header(file.read(spz_layout.HEADER.size), len(contents))
            # Memory is taken only as it is written to.
            streams = [np.empty(width * header.count, np.uint8) for width in header.widths]
            for stream in streams:
                for run in batches(len(stream), _BYTES_AT_ONCE):
                    if file.readinto(stream[run].data) < run.stop - run.start:
                        raise cut_short(header.count, "Gaussians")
            # Reading to the end also checks the checksum.
            extensions = file.read(_LONGEST_TRAILER)
        except EOFError:
            raise InputError("the file is cut short") from None
    if len(extensions) == _LONGEST_TRAILER:
        raise InputError(f"the file is damaged: it goes on past its {header.count:,} Gaussians")
    return header, streams, extensions


def _zstd(contents: bytes) -> tuple[_Header, list[Bytes], bytes]:
    header = _header(contents[:_LONG_HEADER], len(contents))
    sizes = [width * header.count for width in header.widths if width]
    table = int.from_bytes(contents[spz_layout.HEADER.size : spz_layout.HEADER.size + 4], "little")
    start = table + 16 * len(sizes)
    if max(start, _LONG_HEADER) > len(contents):
        raise cut_short(header.count, "Gaussians")
    packed, unpacked = zip(*struct.iter_unpack("<QQ", contents[table:start]), strict=True)
    if header.streams != len(sizes) or list(unpacked) != sizes:
        raise InputError(f"the file is damaged: its streams are not of {header.count:,} Gaussians")
    if start + sum(packed) > len(contents):
        raise cut_short(header.count, "Gaussians")
    streams = [np.empty(width * header.count, np.uint8) for width in header.widths]
    for stream, size in zip(streams, packed, strict=False):
        _core.zstd_decompress(np.frombuffer(contents, np.uint8, size, start), stream)
        start += size
    return header, streams, contents[_LONG_HEADER:table]


def _axes(extensions: bytes, path: Path) -> str:
    """Where x, y and z point, such as "RUB" for right, up and back. An extension may say."""
    start = 0
    while start + 12 <= len(extensions):
        kind, size, code = struct.unpack_from("<III", extensions, start)
        if kind == _AXES_EXTENSION and code > len(_AXES):
            warn(path, f"its axes have the unknown code {code}, and are taken as the usual ones")
        elif kind == _AXES_EXTENSION and code:
            return _AXES[code - 1]
        start += 8 + size
    return "RUB"
