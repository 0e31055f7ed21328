"""Signs exported files, so that the command line can tell them from other programs' files."""

import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from structsurfel._base.files import open_file
from structsurfel._model.chunks import MAGIC

_SIGNATURE = b"written by structsurfel"
_PLY_COMMENT = b"comment %b %%08x\n" % _SIGNATURE
SIGNATURE_BYTES = len(_PLY_COMMENT % 0)
_SIGNED_PLY = re.compile(rb"(ply\n.*\n)comment %b ([0-9a-f]{8})\n" % _SIGNATURE)
_READ_AT_ONCE = 1 << 20
# RFC 1952: deflate, the flag for a comment, no time and no known system; then the comment.
_GZIP_START = b"\x1f\x8b\x08\x10\0\0\0\0\0\xff"
SIGNED_GZIP_HEADER = _GZIP_START + _SIGNATURE + b"\0"
# In nanoseconds: how far a signature may move a file's time, and the finest step that NTFS keeps.
_TIME_SPAN, _TIME_STEP = 10_000_000, 100


def write_signed_ply(file: BinaryIO, header: bytes, body: Iterable[memoryview]) -> None:
    """Adds a comment with the checksum of all that follows it, since editors keep comments."""
    magic, format, rest = header.split(b"\n", 2)
    start = file.write(b"%b\n%b\n" % (magic, format))
    file.write(_PLY_COMMENT % 0 + rest)
    checksum = zlib.crc32(rest)
    for rows in body:
        file.write(rows)
        checksum = zlib.crc32(rows, checksum)
    file.seek(start)
    file.write(_PLY_COMMENT % checksum)


def sign_time(path: Path) -> None:
    """For a format with no header: the last digits of its modification time become a checksum."""
    with suppress(OSError):  # Some network drives let nobody set a time.
        status = path.stat()
        os.utime(path, ns=(status.st_atime_ns, _signed_time(status)))


def is_own(path: Path) -> bool:
    """Whether structsurfel wrote this model file."""
    with open_file(path) as file:
        start = file.read(_READ_AT_ONCE)
        status = os.fstat(file.fileno())
        if signed := _SIGNED_PLY.match(start):
            checksum = zlib.crc32(start[signed.end() :])
            while rows := file.read(_READ_AT_ONCE):
                checksum = zlib.crc32(rows, checksum)
            return checksum == int(signed[2], 16)
    return (
        start.startswith(MAGIC)
        or start.startswith(_SIGNATURE, len(_GZIP_START))
        or status.st_mtime_ns == _signed_time(status)
    )


def _signed_time(status: os.stat_result) -> int:
    span = status.st_mtime_ns // _TIME_SPAN
    checksum = zlib.crc32(b"%d %d" % (span, status.st_size))
    # Never zero, which is what a coarse clock leaves.
    return span * _TIME_SPAN + (1 + checksum % (_TIME_SPAN // _TIME_STEP - 1)) * _TIME_STEP
