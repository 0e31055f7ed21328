"""Shares a range of frames out over Dask workers, which each write PLY files of a waving flag.

A frame depends on the model and its matrices alone, so the files have the same bytes however the
range is split. `--workers 0` makes them in this process, and any more need `dask[distributed]`.
"""

import argparse
from pathlib import Path

import numpy as np

import structsurfel as ss

FRAMES_PER_TASK = 4


def flag(count: int, frames: int) -> ss.Animation:
    """The simulation runs once, here. Its matrices are small, and posing is the work to share."""
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    mesh = ss.Mesh(corners * (3, 2, 1), [(0, 1, 2, 3)], uvs=corners[:, :2])
    model = ss.bake(mesh, *ss.paint.cloth_grid(6, 4, dots=1, gap=0.75), count=count)
    left_edge = np.flatnonzero(model.blocks.centers[:, 0] < 0.5)
    return ss.Animation.record(model, ss.MassSpring(model, left_edge, wind=(9, 0, 2)), frames)


def write_frames(animation: ss.Animation, numbers: range, folder: Path) -> None:
    player = ss.Player(animation.model, device="cpu")
    for number in numbers:
        frame = player.pose(animation.transforms(number / animation.fps))
        ss.export(frame, folder / f"flag.{number:04}.ply")


def share_out(animation: ss.Animation, folder: Path, workers: int) -> None:
    from dask.distributed import Client

    # For a cluster, give its scheduler's address instead, and a folder that all its machines see.
    with Client(n_workers=workers, threads_per_worker=1, dashboard_address=None) as client:
        shared = client.scatter(animation, broadcast=True)  # Once to each worker.
        starts = range(0, len(animation.frames), FRAMES_PER_TASK)
        runs = [animation.frames[start : start + FRAMES_PER_TASK] for start in starts]
        client.gather([client.submit(write_frames, shared, run, folder) for run in runs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("out/flag"), help="a folder")
    parser.add_argument("--count", type=int, default=200_000, help="surfels")
    parser.add_argument("--frames", type=int, default=48)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()

    animation, folder = flag(options.count, options.frames), options.output.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if options.workers:
        share_out(animation, folder, options.workers)
    else:
        write_frames(animation, animation.frames, folder)
    print(f"{len(animation.frames)} frames are in {folder}")


if __name__ == "__main__":
    main()
