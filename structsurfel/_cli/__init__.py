"""The `structsurfel` command."""

import os
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

from structsurfel._base.errors import Error

from .arguments import parse
from .printing import say

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # What a shell reports for those signals.


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    try:
        options = parse(arguments)
        with warnings.catch_warnings():
            warnings.showwarning = partial(_show_warning, set())
            options.run(options)
        sys.stdout.flush()
    except Error as error:
        _complain("error", error)
        return 1
    except MemoryError:
        _complain("error", "out of memory; use fewer surfels, fewer frames or a smaller size")
        return 1
    except KeyboardInterrupt:
        say("structsurfel: interrupted", stream=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        # Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return 0


def _complain(kind: str, message: object) -> None:
    text = " ".join(str(message).splitlines()).replace(" as root=", " as --root")
    say(f"structsurfel: {kind}: {text}", stream=sys.stderr)


def _show_warning(shown: set[str], message: Warning | str, *_: Any, **__: Any) -> None:
    if str(message) not in shown:
        shown.add(str(message))
        _complain("warning", message)
