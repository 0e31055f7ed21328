"""Bakes Spot the cow, stretches her neck and legs, and shows how the gaps are filled.

The picture has three panels: the painted blocks, the blocks alone in the new pose, and the whole
frame. Spot is by Keenan Crane, and is in the public domain. Paint hardness.png over her
texture: one colour each for the body, the head and every hoof, with white between them.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

import structsurfel as ss


def move(
    pivot: ArrayLike, shift: ArrayLike, pitch: float = 0, yaw: float = 0
) -> NDArray[np.float64]:
    """Turns round `pivot`, by degrees about x and then about y, and then shifts."""
    (a, b), (c, d) = ((np.cos(angle), np.sin(angle)) for angle in np.radians([pitch, yaw]))
    rotation = np.array([[c, 0, d], [0, 1, 0], [-d, 0, c]]) @ [[1, 0, 0], [0, a, -b], [0, b, a]]
    matrix = np.eye(4)
    matrix[:3, :3] = rotation
    matrix[:3, 3] = np.add(pivot, shift) - rotation @ pivot
    return matrix


def gallop(model: ss.Model) -> NDArray[np.float64]:
    """A matrix for each block. Blocks are told apart by where they are; Spot faces -z."""
    transforms = np.tile(np.eye(4), (len(model.blocks), 1, 1))
    for block, (x, y, z) in enumerate(model.blocks.centers):
        if y > 0.4:  # The head and the ear tips.
            transforms[block] = move((0, 0.4, -0.2), (0, 0.42, -0.14), pitch=4, yaw=40)
        elif y < -0.5:  # The hooves, spread out in a gallop.
            swing = (-14 if z > 0.4 else 14) + (12 if x > 0 else -8)
            transforms[block] = move((x, -0.3, z), (0, -0.28, -swing / 200), pitch=swing)
    return transforms


def hard_part(surfels: ss.Surfels) -> ss.Surfels:
    hard = surfels.block >= 0
    names = "positions", "normals", "radii", "colors", "block", "generated"
    return ss.Surfels(**{name: getattr(surfels, name)[hard] for name in names})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="holds spot_triangulated.obj, spot_texture.png and hardness.png"
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("spot.png"))
    parser.add_argument("--count", type=int, default=200_000, help="surfels to bake")
    parser.add_argument("--size", type=int, default=600, help="the picture's height in pixels")
    arguments = parser.parse_args()
    folder = arguments.folder

    mesh = ss.load_mesh(folder / "spot_triangulated.obj")
    model = ss.bake(
        mesh, folder / "hardness.png", texture=folder / "spot_texture.png", count=arguments.count
    )
    print(model.report)
    frame = ss.Player(model).pose(gallop(model))

    size = arguments.size * 4 // 5, arguments.size
    camera = ss.Camera.framing((model, frame), direction=(1, -0.2, 0.42), aspect=4 / 5)
    panels = [
        ss.render(model, camera=camera, size=size, color_by="block"),
        ss.render(hard_part(frame.surfels()), camera=camera, size=size),
        ss.render(frame, camera=camera, size=size),
    ]
    Image.fromarray(np.hstack(panels)).save(arguments.output)


if __name__ == "__main__":
    try:
        main()
    except ss.Error as error:
        raise SystemExit(error) from None
