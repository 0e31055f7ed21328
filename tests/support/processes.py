"""Runs scripts and the examples in processes of their own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import structsurfel as ss

PRELUDE = """
import os, sys, threading
import structsurfel as ss

def attempt(device, rounds=1):
    try:
        return len(ss.subdivide([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]], rounds,
                                device=device)[0])
    except ss.DeviceError as error:
        return error

def in_child(work):
    sys.stdout.flush()
    if os.fork() == 0:
        work()
        sys.exit()
    assert os.wait()[1] == 0
"""


def run(script, **environment):
    """The lines that a script prints. It must end cleanly, and with nothing on stderr."""
    done = subprocess.run(
        [
            sys.executable,
            "-W",
            "ignore::DeprecationWarning",
            "-c",
            PRELUDE + textwrap.dedent(script),
        ],
        cwd=Path(ss.__file__).parents[1],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


EXAMPLES = Path(__file__).parents[2] / "examples"


def run_example(name, *arguments):
    return subprocess.run(
        [sys.executable, EXAMPLES / name, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONPATH": str(Path(ss.__file__).parents[1])},
    )
