"""Reads and writes every format with what the zip holds and Blender has."""

import warnings

import numpy as np

import structsurfel as ss
from structsurfel._io.load import load_capture


def convert_all(folder):
    warnings.filterwarnings("ignore", r".*\.splat leaves out the harmonics")
    for path in sorted((folder / "in").iterdir()):
        capture = load_capture(path)
        for suffix in ("ply", "splat", "spz") if isinstance(capture, ss.Splats) else ("ply",):
            ss.export(capture, folder / f"{path.name}.{suffix}")
    animation = ss.load_animation(folder / "lift.ssf")
    np.save(folder / "between.npy", animation.transforms(0.02))
    ss.export(animation, folder / "lift-#.spz")
