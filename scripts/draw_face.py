"""Draws the README's picture of the face demo."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

import structsurfel as ss
from structsurfel._demos import DEMOS
from structsurfel._demos.face import SCHEDULE


def draw_face(path: Path) -> None:
    demo = DEMOS["face"]()
    player = ss.Player(demo.model)
    camera = ss.Camera(demo.camera.eye, demo.camera.target, fov=demo.camera.fov * 0.8)
    panels = [ss.render(demo.model, camera=camera, size=(256, 320), color_by="block")]
    for start, end in SCHEDULE.values():
        frame = player.pose(demo.driver.transforms((start + end) / 2))
        panels.append(ss.render(frame, camera=camera, size=(256, 320)))
    Image.fromarray(np.hstack(panels)).save(path, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="such as docs/images/face.png")
    draw_face(parser.parse_args().output)
