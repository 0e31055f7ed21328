"""Checks that each folder of csrc includes only what its layer allows, and lists what does not."""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

CSRC = Path(__file__).resolve().parents[1] / "csrc"
# The other folders that each may include. They must stand above it, so there is no cycle.
LAYERS = {
    "base": "",
    "geometry": "base",
    "records": "base geometry",
    "formats": "base",
    "bake": "base geometry",
    "cloud": "base geometry bake",
    "paint": "base geometry bake",
    "embedding": "base geometry records",
    "isolate": "base geometry bake cloud",
    "solid": "base geometry bake cloud",
    "figure": "base geometry solid",
    "autorig": "base geometry bake cloud solid figure",
    "simplify": "base geometry bake cloud solid",
    "pick": "base geometry cloud",
    "detail": "base geometry records",
    "spring": "base geometry",
    "elastic": "base geometry records",
    "play": "base geometry records elastic",
    "kinematics": "base geometry play",
    "gaussians": "base geometry records cloud elastic play",
    "draw": "base geometry records play",
    "gl": "base geometry records play gaussians draw",
}
LAYERS["python"] = " ".join(LAYERS)
# Headers from outside, and the only folders that may include them.
RESERVED = {
    "Python.h": "python",
    "numpy/*": "python",
    "zstd*.h": "python",
    "meshoptimizer.h": "simplify",
    "epoxy/*": "gl",
    "pthread.h": "base",
    "threads.h": "base",
    "sched.h": "base",
    "process.h": "base",
    "windows.h": "base gl",  # for threads, and for an OpenGL context
}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def is_allowed(folder: str, header: str, *, is_quoted: bool) -> bool:
    for pattern, folders in RESERVED.items():
        if fnmatchcase(header, pattern):
            return folder in folders.split()
    target = header.partition("/")[0]
    if not is_quoted and target not in LAYERS:
        return True
    return ".." not in header and target in (folder, *LAYERS[folder].split())


def faults() -> Iterator[str]:
    above: set[str] = set()
    for folder, used in LAYERS.items():
        for other in sorted(set(used.split()) - above):
            yield f"LAYERS: {folder} uses {other}, which does not stand above it"
        above.add(folder)
    for path in sorted(CSRC.rglob("*")):
        if path.suffix not in (".c", ".h", ".inc"):
            continue
        name = path.relative_to(CSRC)
        folder = name.parts[0]
        if folder not in LAYERS:
            yield f"csrc/{name}: {folder} has no row in LAYERS"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            found = INCLUDE.match(line)
            if found and not is_allowed(folder, found[2], is_quoted=found[1] == '"'):
                yield f"csrc/{name}:{number}: {folder} may not include {found[2]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
