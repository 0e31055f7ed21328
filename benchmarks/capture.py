"""From the file of a raw capture of a million Gaussians to its first walking frame."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from timing import DATA, report

import structsurfel as ss

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from puppets import skinned
from raw_captures import capture_of

RUNS = 5


def steps(path: Path) -> Iterator[str]:
    capture = ss.load_splats(path)
    yield "Load the PLY"
    rig = ss.auto_rig(capture)
    assert rig.kind == "biped"
    yield "Isolate and auto-rig"
    model = ss.bake(capture, rig)
    yield "Bake"
    walk = ss.Clip(model, "walk")
    yield "Fit the walk"
    ss.render(ss.Player(model).pose(walk.transforms(0.3)), size=(1920, 1080))
    yield "Pose, and draw at 1080p"


def main() -> None:
    figure = skinned(ss.load_mesh(DATA / "characters" / "sintel.glb")).in_stance("arms down")
    capture = capture_of(figure, count=984_000).splats
    times: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "capture.ply")
        ss.export(capture, path)
        for _ in range(RUNS):
            start = time.perf_counter()
            for step in steps(path):
                times.setdefault(step, []).append(1000 * (time.perf_counter() - start))
                start = time.perf_counter()
    for step, own in times.items():
        report(step, statistics.median(own))
    totals = map(sum, zip(*times.values(), strict=True))
    report(f"In all, for {len(capture):,}", statistics.median(totals))


if __name__ == "__main__":
    main()
