"""Runs the benchmarks, each of ours beside its peer. See docs/performance.md."""

import argparse
import importlib
import os
import platform
import sys

from timing import DATA

from structsurfel import _core

SUBJECTS = (
    "loading",
    "baking",
    "poses",
    "elastic",
    "warps",
    "springs",
    "scans",
    "export",
    "auto_rig",
    "capture",
    "joint",
    "subdivision",
    "kdtree",
    "claim",
    "scale",
    "limits",
    "drawing",
    "distance",
    "films",
    "detail",
    "gpu",
    "cycles",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", help=f"of {', '.join(SUBJECTS)}; by default all")
    parser.add_argument("--no-blender", action="store_true", help="leave that peer out")
    options = parser.parse_args()
    for unknown in set(options.subjects) - set(SUBJECTS):
        parser.error(f"there is no benchmark called {unknown}")
    if not DATA.is_dir():
        sys.exit("set STRUCTSURFEL_TEST_DATA to the folder of real test files")
    if options.no_blender:
        os.environ["STRUCTSURFEL_BENCH_BLENDER"] = ""
    elif not (DATA.parent / "tools" / "blender_baseline.py").is_file():
        sys.exit(f"{DATA.parent}/tools has no blender_baseline.py; add --no-blender to do without")

    threads, kernels = _core.configuration()
    print(f"CPU: {platform.machine()}, {threads} threads, {kernels}")
    print(f"{'':<40}{'ours':>12} {'peer':>12}")
    for name in options.subjects or SUBJECTS:
        subject = importlib.import_module(name)
        print(f"\n{subject.__doc__.splitlines()[0]}", flush=True)
        subject.main()


if __name__ == "__main__":
    main()
