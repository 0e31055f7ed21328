"""A write that is killed, or that runs out of room, leaves the old file whole."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import structsurfel as ss

OLD = b"the old file"
NAMES = ["model.ssf", "animation.ssf", "a.ply", "a.splat", "a.spz", "a.gif"]

# The system stops each write at 2,000 bytes. By default it also ends the process there and then.
WRITER = """
import os, resource, signal, sys
import numpy as np
import structsurfel as ss

random = np.random.default_rng(0)
model = ss.bake(ss.Points(random.normal(size=(2000, 3))), np.zeros(2000, int))
pictures = random.integers(0, 256, (2, 64, 64, 4), np.uint8)
writers = {
    "model.ssf": model.save,
    "animation.ssf": ss.Animation(model, np.eye(4)[None, None]).save,
    "a.gif": lambda name: ss.save_film(pictures, name),
}
for name in sys.argv[2:]:
    if os.fork():
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
        continue
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if sys.argv[1] == "killed" else signal.SIG_IGN)
    try:
        writers.get(name, lambda name: ss.export(model, name))(name)
    except ss.FileError as error:
        os._exit(7 if name in str(error) else 1)
    os._exit(0)
"""


@pytest.mark.parametrize("fate", ["killed", "full"])
@pytest.mark.linux
def test_the_old_file_stays_whole(tmp_path, fate):
    status = -signal.SIGXFSZ if fate == "killed" else 7
    for name in NAMES:
        (tmp_path / name).write_bytes(OLD)
    printed = subprocess.check_output(
        [sys.executable, "-c", WRITER, fate, *NAMES],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(ss.__file__).parents[1])},
    )
    assert list(map(int, printed.split())) == [status] * len(NAMES)
    assert all((tmp_path / name).read_bytes() == OLD for name in NAMES)
    scraps = [path.stat().st_size for path in tmp_path.iterdir() if path.name not in NAMES]
    assert scraps == ([2000] * len(NAMES) if fate == "killed" else [])
