"""What all benchmarks share: the clock, and the table that they print."""

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("STRUCTSURFEL_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()


def median_ms(step: Callable[[int], object], runs: int) -> float:
    """Of `runs` calls, after one to warm up. Each is told its number."""
    times = []
    for run in range(runs + 1):
        start = time.perf_counter()
        step(run)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def report(work: str, ms: float, peer: float | None = None, note: str = "") -> None:
    """One row: our time, the peer's, and how many times as fast we are."""
    ratio = f"{peer:9.1f} ms {peer / ms:6.1f}x" if peer else ""
    print(f"{work:<40}{ms:9.2f} ms {ratio:<21} {note}", flush=True)
