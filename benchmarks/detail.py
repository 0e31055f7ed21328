"""Level of detail: posed Spot, 300 pixels high, beside the same picture at full detail.

Each time is of `pose` and `render`. The error is the mean difference over the covered pixels, as a
share of their mean value.
"""

import sys
import time

import numpy as np
import scenes
from numpy.typing import NDArray
from timing import median_ms, report

import structsurfel as ss
from structsurfel._base.device import drawing_device
from structsurfel._pose.levels import levels_of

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

    player, poses = ss.Player(model), scenes.spot_poses(model)
    camera = camera_for(player.pose(poses[1]))

    def timed(detail: ss.Detail | None, runs: int) -> tuple[float, NDArray[np.float64]]:
        """The median time, and the second pose's picture over black, with its alpha."""
        images = []

        def step(run: int) -> None:
            frame = player.pose(poses[run])
            images.append(ss.render(frame, camera=camera, size=SIZE, detail=detail))

        ms, image = median_ms(step, runs), images[1] / 255
        image[..., :3] *= image[..., 3:]
        return ms, image

    full_ms, full = timed(None, 3)
    report(
        f"{HEIGHT} pixels high, full detail",
        full_ms,
        note=f"on the {drawing_device('auto').upper()}",
    )
    for detail in (ss.Detail(), ss.Detail(4)):
        ms, image = timed(detail, scenes.POSES)
        covered = (full[..., 3] > 0) | (image[..., 3] > 0)
        error = np.abs(full - image)[covered].mean() / full[covered].mean()
        note = f"1/{len(model.surfels) / detail.drawn:.0f} of the surfels, {error:.2%} mean error"
        report(f"{HEIGHT} pixels high, tolerance {detail.tolerance:g}", ms, full_ms, note)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
