"""All that the commands print goes through here, since names from files may hold any character."""

import re
import sys
from typing import TextIO

# Control characters, line separators, surrogates, and the marks that reorder what follows them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With what a terminal would obey spelled out, as in a Python string."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(*lines: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)
