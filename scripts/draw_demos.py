"""Draws the demos' pictures for the docs: cloth.gif and face.png, in the given folder."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

import structsurfel as ss
from structsurfel._demos import DEMOS
from structsurfel._demos.face import SCHEDULE

FPS = 20


def draw_cloth(path: Path) -> None:
    demo = DEMOS["cloth"]()
    player = ss.Player(demo.model)
    times = np.arange(1, 5, 1 / FPS)
    frames = [player.pose(demo.driver.transforms(seconds)) for seconds in times]
    images = (ss.render(frame, camera=demo.camera, size=320) for frame in frames)
    ss.save_film(images, path, fps=FPS)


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
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    draw_cloth(folder / "cloth.gif")
    draw_face(folder / "face.png")
