"""Level of detail: posed Spot, 300 pixels high, beside the same picture at full detail."""

import sys
import time

import numpy as np
import scenes
from timing import median_ms, report

import structsurfel as ss
from structsurfel._detail_levels import levels_of
from structsurfel._device import renderer

COUNT = 10_000_000
HEIGHT, SIZE = 300, 360


def camera_for(frame: ss.Frame) -> ss.Camera:
    """One that shows the frame `HEIGHT` pixels high."""
    camera = ss.Camera.framing(frame)
    for _ in range(3):
        image = ss.render(frame, camera=camera, size=SIZE, detail=ss.Detail())
        height = np.count_nonzero((image[..., 3] > 127).any(axis=1))
        eye = camera.target + (camera.eye - camera.target) * height / HEIGHT
        camera = ss.Camera(eye, camera.target)
    return camera


def main(count: int = COUNT) -> None:
    model = scenes.spot(count)
    start = time.perf_counter()
    levels = levels_of(model)
    ms = 1000 * (time.perf_counter() - start)
    merged = sum(len(each.surfels) for each in levels.coarser) / len(model.surfels)
    report(f"make {len(levels) - 1} levels of {count:,}", ms, note=f"{merged:.0%} more surfels")

    player, poses, detail = ss.Player(model), scenes.spot_poses(model), ss.Detail()
    camera, images = camera_for(player.pose(poses[1])), {}

    def timed(detail: ss.Detail | None, runs: int) -> float:
        def step(run: int) -> None:
            frame = player.pose(poses[run])
            images[detail, run] = ss.render(frame, camera=camera, size=SIZE, detail=detail)

        return median_ms(step, runs)

    full_ms, ms = timed(None, 3), timed(detail, scenes.POSES)
    full, coarse = (images[each, 1] / 255 for each in (None, detail))
    covered = (full[..., 3] > 0) | (coarse[..., 3] > 0)
    for image in (full, coarse):
        image[..., :3] *= image[..., 3:]
    error = np.abs(full - coarse)[covered].mean() / full[covered].mean()
    device = renderer()
    note = (
        f"1/{len(model.surfels) / detail.drawn:.0f} of the surfels, {error:.2%} mean error over "
        f"the covered pixels, on {device.name}{'' if device.hardware else ' (software OpenGL)'}"
    )
    report(f"pose and draw {HEIGHT} pixels high", ms, full_ms, note)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
