"""New positions for Spot's control mesh at 6 Catmull-Clark rounds, beside OpenSubdiv."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scenes import SPOT
from scipy.spatial import cKDTree
from timing import median_ms, report

import structsurfel as ss

ROUNDS, RUNS = 6, 15


def control_mesh() -> tuple[NDArray[np.float64], list[list[int]]]:
    """With its polygons whole, which `ss.load_mesh` would cut into triangles."""
    rows = [line.split() for line in (SPOT / "spot_control_mesh.obj").read_text().splitlines()]
    faces = [[int(word.split("/")[0]) - 1 for word in row[1:]] for row in rows if row[:1] == ["f"]]
    return np.array([row[1:4] for row in rows if row[:1] == ["v"]], float), faces


def opensubdiv_times(
    vertices: NDArray[np.float64], faces: list[list[int]], ours: NDArray[np.float32]
) -> dict[str, float]:
    """Milliseconds by path. Each must give our points."""
    numbers = [ROUNDS, RUNS, len(vertices), len(faces), *vertices.ravel()]
    numbers += [number for face in faces for number in (len(face), *face)]
    source, tree = Path(__file__).with_name("opensubdiv.cpp").resolve(), cKDTree(ours)
    with tempfile.TemporaryDirectory() as folder:
        build = ["c++", "-std=c++17", "-O3", "-march=native", source, "-losdCPU", "-o", "peer"]
        subprocess.run(build, cwd=folder, check=True)
        text = " ".join(map(str, numbers))
        lines = subprocess.check_output("./peer", cwd=folder, input=text, text=True).splitlines()
        times = {name: float(ms) for name, ms in (line.split(": ") for line in lines)}
        for name in times:
            theirs = np.fromfile(f"{folder}/{name}.f32", np.float32).reshape(-1, 3)
            if len(theirs) != len(ours) or tree.query(theirs[::50])[0].max() > 1e-5:
                sys.exit(f"OpenSubdiv's {name} gives other points than ours")
    return times


def main() -> None:
    vertices, faces = control_mesh()
    prepared = ss.Subdivision(len(vertices), faces, ROUNDS)
    ours = prepared.refine(vertices)
    peers = opensubdiv_times(vertices, faces, ours)
    ms = median_ms(lambda run: prepared.refine(vertices + run), RUNS)
    for name in sorted(peers, key=peers.__getitem__):
        report(f"Refine to {len(ours):,} points", ms, peers[name], name)


if __name__ == "__main__":
    main()
