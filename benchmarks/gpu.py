"""Spot posed and drawn at 1080p with OpenGL, beside posing it on the CPU."""

import argparse
from dataclasses import replace
from functools import partial

import scenes
from gpu_counts import counted
from timing import median_ms, report

import structsurfel as ss
from structsurfel._base.device import Device, renderer
from structsurfel._model.gaussians import is_gaussian
from structsurfel._render.camera import picture_for
from structsurfel._render.draw_list import draw_list
from structsurfel._render.render import draw
from structsurfel._render.space import Space

SIZE = (1920, 1080)
COUNT = 10_000_000
TARGET_MS = 4
ON_DEVICE = "pose and draw, on the device"
# Software needs seconds for a picture, and its times only show that the benchmark runs.
SOFTWARE_COUNT, SOFTWARE_RUNS = 200_000, 1


def time_device(
    device: Device, model: ss.Model, poses: scenes.Poses, camera: ss.Camera, runs: int
) -> dict[str, tuple[float, str]]:
    """For each kind of work, its time and what a frame asks of OpenGL. Each run has a new pose."""
    player = ss.Player(model, device)
    uses = {
        ON_DEVICE: lambda frame: draw(
            [replace(draw_list(frame), device="gpu")],
            picture_for(camera, SIZE, Space(model.origin)),
        ),
        "pose and ss.render": partial(ss.render, camera=camera, size=SIZE, device="gpu"),
        "pose(...).soft": lambda frame: frame.soft,
    }
    if is_gaussian(model.surfels):
        del uses[ON_DEVICE]
    times = {}
    for work, use in uses.items():
        ms = median_ms(lambda run, use=use: use(player.pose(poses[run])), runs)
        counts = counted(lambda use=use: use(player.pose(poses[0])))._asdict()
        listed = (f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count)
        times[work] = ms, ", ".join(listed)
    return times


def compare(model: ss.Model, poses: scenes.Poses, runs: int) -> dict[str, tuple[float, str]]:
    camera = scenes.side_view(model, SIZE)
    on_cpu, on_gpu = (time_device(on, model, poses, camera, runs) for on in ("cpu", "gpu"))
    for work, (ms, traffic) in on_gpu.items():
        report(work, ms, on_cpu[work][0], traffic)
    return on_gpu


def main(count: int | None = None) -> None:
    try:
        name, is_hardware = renderer()
    except ss.DeviceError as error:
        print(f"Not run: {error}")
        return
    if not is_hardware:
        print(f"SOFTWARE RENDERER: {name} runs on the CPU. These times tell nothing about a GPU.")
    model = scenes.spot(count or (COUNT if is_hardware else SOFTWARE_COUNT))
    runs = scenes.POSES if is_hardware else SOFTWARE_RUNS
    print(f"{name}, {len(model.surfels):,} surfels. The peer poses on the CPU.", flush=True)
    times = compare(model, scenes.spot_poses(model), runs)
    tenth = scenes.spot(len(model.surfels) // 10)
    captures, labels = scenes.scanned(tenth)
    print(f"{len(labels):,} Gaussians of degree 3", flush=True)
    compare(ss.bake(captures["Gaussians"], labels), scenes.spot_poses(tenth), runs)
    if is_hardware and count in (None, COUNT):
        ms, _ = times[ON_DEVICE]
        print(f"The target of {TARGET_MS} ms is {'met' if ms <= TARGET_MS else 'missed'}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--count", type=int, help=f"surfels; {COUNT:,} on a GPU, {SOFTWARE_COUNT:,} in software"
    )
    main(parser.parse_args().count)
