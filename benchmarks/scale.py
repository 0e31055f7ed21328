"""How time and memory grow with the work. Each case runs in a fresh process."""

import ctypes
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import scenes
from baking import decoded
from numpy.typing import NDArray
from shapes import ASKEW, at_rest, motion, moved, patch, sheet

import structsurfel as ss
from structsurfel._model.ssf import chunks_of

RUNS = 3
MEGABYTE = 1e6
T = TypeVar("T")


class Case(NamedTuple):
    bake: Callable[[], ss.Model]
    poses: Callable[[ss.Model], scenes.Poses]


def spot(count: int) -> Case:
    mesh = ss.load_mesh(scenes.SPOT / "spot_triangulated.obj")
    hardness, texture = (decoded(scenes.SPOT / f"{m}.png") for m in ("hardness", "spot_texture"))
    return Case(partial(ss.bake, mesh, hardness, texture=texture, count=count), scenes.spot_poses)


def spreading(model: ss.Model) -> scenes.Poses:
    """Every gap opens, by the same share of its width."""
    poses = [at_rest(model) for _ in range(scenes.POSES + 1)]
    for run, pose in enumerate(poses):
        pose[:, :3, 3] = (0.1 + 0.002 * run) * model.blocks.centers
    return poses


def torus(triangles: int, count: int) -> Case:
    """Bumpy and textured, with a seam each way to weld."""

    def surface(u: NDArray[np.float64], v: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
        around, tube = 2 * np.pi * u, 2 * np.pi * v
        radius = 0.5 + 0.03 * np.sin(24 * around) * np.sin(12 * tube)
        ring = 1 + radius * np.cos(tube)
        return ring * np.cos(around), ring * np.sin(around), radius * np.sin(tube)

    rows = round((triangles / 4) ** 0.5)
    vertices, quads, uvs = patch(surface, 2 * rows, rows)
    texture = decoded(scenes.SPOT / "spot_texture.png")
    mesh = ss.Mesh(moved(motion(ASKEW), vertices), quads, uvs=uvs, texture=texture)
    hardness, _ = ss.paint.cloth_grid(4, 2, dots=0, gap=0.15)
    return Case(partial(ss.bake, mesh, hardness, count=count), spreading)


def grid(columns: int, rows: int, count: int) -> Case:
    hardness, _ = ss.paint.cloth_grid(columns, rows, dots=0)
    return Case(partial(ss.bake, sheet(columns, rows, ASKEW), hardness, count=count), spreading)


def resident(field: str) -> int:
    """Bytes of this process: VmRSS now, or VmHWM at the peak."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def cost(step: Callable[[int], T], runs: int) -> tuple[T, float, float]:
    """The last result, the median milliseconds, and the megabytes that the peak added."""
    ctypes.CDLL(None).malloc_trim(0)  # Or a small case would fit in memory that was freed before.
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
    before, times = resident("VmRSS"), []
    for run in range(runs):
        result = None
        start = time.perf_counter()
        result = step(run)
        times.append(1000 * (time.perf_counter() - start))
    return result, statistics.median(times), (resident("VmHWM") - before) / MEGABYTE


def measure(make: Callable[[], Case]) -> dict[str, float]:
    case, figures = make(), {}
    model, figures["bake, ms"], figures["bake, peak MB"] = cost(lambda _: case.bake(), RUNS)
    arrays = chunks_of(model).values()
    figures["model, MB"] = sum(getattr(array, "nbytes", 0) for array in arrays) / MEGABYTE
    poses = case.poses(model)
    player, figures["Player, ms"], figures["Player, peak MB"] = cost(
        lambda _: ss.Player(model, "cpu"), RUNS
    )
    _, figures["pose(...).soft, ms"], figures["pose(...).soft, peak MB"] = cost(
        lambda run: player.pose(poses[run]).soft, len(poses)
    )
    return figures


def compare(title: str, growth: int, *cases: Callable[[], Case]) -> list[dict[str, float]]:
    """The last column is how many times as fast as the work each figure grows."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        small, large = pool.map(measure, cases)
    print(f"{title}: {growth} times the work")
    for name in small:
        ratio = large[name] / small[name] / growth
        print(f"  {name:<38}{small[name]:12.1f} {large[name]:12.1f} {ratio:7.2f}", flush=True)
    return [small, large]


def surfels() -> None:
    counts = 1_000_000, 10_000_000
    results = compare("Spot, 1M and 10M surfels", 10, *(partial(spot, count) for count in counts))
    for name in ("bake, peak MB", "model, MB"):
        each = (figures[name] * MEGABYTE / n for figures, n in zip(results, counts, strict=True))
        print(
            f"  {name.replace('MB', 'bytes a surfel'):<38}" + " ".join(f"{b:12.1f}" for b in each)
        )


def triangles() -> None:
    cases = partial(torus, 500_000, 500_000), partial(torus, 5_000_000, 5_000_000)
    compare("A torus, 0.5M and 5M triangles and surfels", 10, *cases)


def blocks() -> None:
    cases = partial(grid, 25, 20, 500_000), partial(grid, 100, 50, 5_000_000)
    compare("A sheet, 500 and 5,000 blocks, with 1,000 surfels for each", 10, *cases)


def main() -> None:
    surfels()
    triangles()
    blocks()


if __name__ == "__main__":
    main()
