"""Signs exported files, so that the command line can tell them from other programs' files."""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from ._chunks import MAGIC
from ._files import open_file

_SIGNATURE = b"written by structsurfel"
_PLY_COMMENT = re.compile(rb"comment %b \w{8}\n" % _SIGNATURE)
_PLY_END = b"\nend_header\n"
_LONGEST_HEADER = 1 << 20
# RFC 1952: the size of the fixed header, the place of its flags, and the flag for a comment.
_GZIP_HEADER, _GZIP_FLAGS, _GZIP_COMMENT = 10, 3, 16
# In nanoseconds: how far a signature may move a file's time, and the finest step that NTFS keeps.
_TIME_SPAN, _TIME_STEP = 10_000_000, 100


def signed_ply(header: bytes) -> bytes:
    """Adds a comment with the header's checksum, since editors keep the comments that they read."""
    magic, format, rest = header.split(b"\n", 2)
    return b"%b\n%b\ncomment %b %08x\n%b" % (magic, format, _SIGNATURE, zlib.crc32(header), rest)


def signed_gzip(start: bytes) -> bytes:
    """Adds a comment to the first bytes that a zlib compressor gives in the gzip format."""
    header = bytearray(start[:_GZIP_HEADER])
    header[_GZIP_FLAGS] |= _GZIP_COMMENT
    return bytes(header) + _SIGNATURE + b"\0" + start[_GZIP_HEADER:]


def sign_time(path: Path) -> None:
    """For a format with no header: the last digits of its modification time become a checksum."""
    with suppress(OSError):  # Some network drives let nobody set a time.
        status = path.stat()
        os.utime(path, ns=(status.st_atime_ns, _signed_time(status)))


def is_own(path: Path) -> bool:
    """Whether structsurfel wrote this model file."""
    with open_file(path) as file:
        start = file.read(_LONGEST_HEADER)
        status = os.fstat(file.fileno())
    header = start[: start.find(_PLY_END) + len(_PLY_END)]
    unsigned, comments = _PLY_COMMENT.subn(b"", header, 1)
    return (
        start.startswith(MAGIC)
        or start.startswith(_SIGNATURE, _GZIP_HEADER)
        or (comments == 1 and unsigned.count(b"\n") > 1 and signed_ply(unsigned) == header)
        or status.st_mtime_ns == _signed_time(status)
    )


def _signed_time(status: os.stat_result) -> int:
    span = status.st_mtime_ns // _TIME_SPAN
    checksum = zlib.crc32(b"%d %d" % (span, status.st_size))
    # Never zero, which is what a coarse clock leaves.
    return span * _TIME_SPAN + (1 + checksum % (_TIME_SPAN // _TIME_STEP - 1)) * _TIME_STEP
