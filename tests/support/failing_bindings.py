"""A program that fails each of Python's allocations in turn, inside calls of the C extension.

The C tests do that for the core. This reaches the bindings, which make arrays and capsules.
It prints a digest of the results, and each binding that met a failure. With "sound", none fails.
"""

import _testcapi
import hashlib
import itertools
import sys
import tempfile
import warnings
from pathlib import Path

from figures import model_of
from hostile_models import KINDS, baked, parted

import structsurfel as ss
from structsurfel import _core

failed = set()


def failing(binding):
    def call(*arguments):
        for allocation in itertools.count():
            _testcapi.set_nomemory(allocation, allocation + 1)
            try:
                return binding(*arguments)
            except MemoryError:
                failed.add(binding.__name__)
            finally:
                _testcapi.remove_mem_hooks()

    return call


def results(kind, folder):
    model = baked(kind, folder)
    springs = ss.MassSpring(model, [0])
    yield springs.transforms(0.01)
    yield ss.paint.flood(model.surfels, 0)
    for device in ("cpu", "gpu"):
        frame = ss.Player(model, device).pose(parted(model))
        yield frame.surfels().positions
        yield ss.render(frame, size=8, detail=None if kind == "gaussians" else ss.Detail())
    if kind != "gaussians":
        far = ss.Camera(ss.Camera.framing(frame).eye * 5, (0, 0, 0))
        yield ss.render([frame, frame], camera=far, size=8, detail=ss.Detail())


def main():
    warnings.simplefilter("ignore")
    if "sound" not in sys.argv:
        for name, binding in vars(_core).items():
            if callable(binding):
                setattr(_core, name, failing(binding))
    digest = hashlib.sha256()
    with tempfile.TemporaryDirectory() as folder:
        for kind in KINDS:
            for array in results(kind, Path(folder)):
                digest.update(array.tobytes())
    digest.update(ss.Clip(model_of("boxes"), "idle").transforms(1).tobytes())
    print(digest.hexdigest(), *sorted(failed))


if __name__ == "__main__":
    main()
