"""Rigs a raw capture, and films it beside the figure as that plays a motion, from three sides."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import structsurfel as ss

FPS, ANGLES = 15, (-20, 70, 200)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path, help="Gaussian splats of a biped")
    parser.add_argument("motion", type=Path, help="a BVH or glTF file")
    parser.add_argument("--seconds", type=float, nargs=2, default=(0, 3), metavar=("FROM", "TO"))
    parser.add_argument("--size", type=int, default=400, help="the height in pixels")
    parser.add_argument("-o", "--output", type=Path, default=Path("capture.gif"))
    options = parser.parse_args()

    capture = ss.load_splats(options.capture)
    rig = ss.auto_rig(capture)
    model = ss.bake(capture, rig)
    clip = ss.Clip(model, ss.load_motion(options.motion), in_place=True)

    assert rig.skeleton.floor is not None
    up, hips = rig.skeleton.floor[:3], rig.marks["hips"]
    left = rig.marks["thigh.L"] - rig.marks["thigh.R"]
    left = left * 2 * np.linalg.norm(rig.head - hips) / np.linalg.norm(left)

    def picture(subject: ss.Splats | ss.Frame, degrees: float) -> NDArray[np.uint8]:
        angle = np.radians(degrees)
        eye = hips + 1.55 * (np.cross(left, up) * np.cos(angle) + left * np.sin(angle)) + 0.5 * up
        size = (options.size * 5 // 8, options.size)
        camera = ss.Camera(eye, hips, up=up)
        return ss.render(subject, camera=camera, size=size, background="white")

    raw, player, pictures = picture(capture, ANGLES[0]), ss.Player(model), []
    for time in np.arange(*options.seconds, 1 / FPS):
        frame = player.pose(clip.transforms(float(time)))
        pictures.append(np.hstack([raw, *(picture(frame, angle) for angle in ANGLES)]))
    ss.save_film(pictures, options.output, fps=FPS)


if __name__ == "__main__":
    main()
