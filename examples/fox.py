"""Bakes a rigged glTF character and films one turn of a clip, beside its blocks.

The picture in the manual is of Khronos's sample Fox: the model by PixelMannen (CC0), its rig and
animation by tomkranis and its conversion by AsoboStudio and scurest (CC BY 4.0).
"""

import argparse
from pathlib import Path

import numpy as np

import structsurfel as ss

FPS = 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="Fox.glb, or another rigged glTF file")
    parser.add_argument("-o", "--output", type=Path, default=Path("fox.gif"))
    parser.add_argument("--clip", default="Walk")
    parser.add_argument("--count", type=int, default=100_000, help="surfels to bake")
    parser.add_argument("--size", type=int, default=220, help="the film's height in pixels")
    arguments = parser.parse_args()

    mesh = ss.load_mesh(arguments.file)
    if mesh.skin is None:
        raise SystemExit(f"{arguments.file} has no skin and no clips")
    model = ss.bake(mesh, mesh.skin, count=arguments.count)
    print(model.report)
    clip, player = ss.Clip(model, arguments.clip), ss.Player(model)
    times = np.linspace(0, clip.duration, round(clip.duration * FPS) or 1, endpoint=False)
    frames = [player.pose(clip.transforms(seconds)) for seconds in times]

    size = arguments.size * 8 // 5, arguments.size
    camera = ss.Camera.framing(frames, direction=(-1, -0.2, -0.45), aspect=8 / 5)
    images = [
        np.hstack(
            [
                ss.render(frame, camera=camera, size=size, color_by="block"),
                ss.render(frame, camera=camera, size=size),
            ]
        )
        for frame in frames
    ]
    ss.save_film(images, arguments.output, fps=FPS)


if __name__ == "__main__":
    try:
        main()
    except ss.Error as error:
        raise SystemExit(error) from None
