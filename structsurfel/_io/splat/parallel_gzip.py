"""One gzip stream whose pieces are made and deflated on several threads, as pigz does it."""

import struct
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO, NamedTuple

from structsurfel import _core
from structsurfel._io.signatures import SIGNED_GZIP_HEADER

_LAST_BLOCK = b"\x03\x00"


class Piece(NamedTuple):
    make: Callable[[], bytes]
    repeats: bool = False
    """Whether a search for matches pays. On measurements it takes far longer for about 6%."""


def write_gzip(file: BinaryIO, pieces: Iterable[Piece]) -> None:
    """The bytes do not depend on the number of threads."""
    file.write(SIGNED_GZIP_HEADER)
    checksum = size = 0
    pool = ThreadPoolExecutor(_core.configuration()[0])
    try:
        for plain, deflated in pool.map(_deflated, pieces):
            checksum, size = zlib.crc32(plain, checksum), size + len(plain)
            file.write(deflated)
    finally:
        pool.shutdown(cancel_futures=True)
    file.write(_LAST_BLOCK + struct.pack("<II", checksum, size % 2**32))


def _deflated(piece: Piece) -> tuple[bytes, bytes]:
    """Blocks that end on a whole byte, so that those of the next piece can follow."""
    plain = piece.make()
    strategy = zlib.Z_DEFAULT_STRATEGY if piece.repeats else zlib.Z_RLE
    packer = zlib.compressobj(1, wbits=-zlib.MAX_WBITS, memLevel=9, strategy=strategy)
    return plain, packer.compress(plain) + packer.flush(zlib.Z_SYNC_FLUSH)
