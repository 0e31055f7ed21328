"""Paints a scanned head by rules on position, and shows it neutral, smiling and frowning.

The rules fit "Infinite, 3D Head Scan" by Lee Perry-Smith (CC BY 3.0), as three.js has it. Its
colour map there must be flipped top to bottom to fit the UVs.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import structsurfel as ss

MIDDLE = -0.09  # The x of the nose.
# The centre and radius of a small block on each side. The skin between the blocks is soft.
PATCHES = {
    "mouth corner": ((0.46, 0.39, 2.05), 0.08),
    "cheek": ((0.78, 1.02, 1.85), 0.1),
    "inner brow": ((0.33, 2.07, 2.1), 0.09),
    "outer brow": ((0.88, 2.07, 1.88), 0.09),
}
# Each patch's shift on the head's left side, and its roll in degrees. The right side mirrors them.
EXPRESSIONS = {
    "neutral": {},
    "smile": {
        "mouth corner": ((0.15, 0.19, -0.1), 24),
        "cheek": ((0.06, 0.15, 0.12), 0),
        "inner brow": ((0, 0.07, 0), 0),
        "outer brow": ((0, 0.06, 0), 0),
    },
    "frown": {
        "mouth corner": ((0.02, -0.12, -0.02), -18),
        "cheek": ((-0.02, -0.04, 0), 0),
        "inner brow": ((-0.07, -0.1, 0.07), 10),
        "outer brow": ((-0.04, 0.04, 0.03), 8),
    },
}
LABELS = {
    (patch, side): 1 + 2 * index + (side < 0)
    for index, patch in enumerate(PATCHES)
    for side in (1, -1)
}
COLORS = ss.paint.palette(1 + len(LABELS))


def rule(points: NDArray[np.float64]) -> NDArray[np.int64]:
    """Label 0 is all that stays still, and -1 is soft."""
    centered = points - (MIDDLE, 0, 0)
    x, y, z = centered.T
    face = (z > 0.7) & (np.hypot(x / 1.6, (y - 1.25) / 1.75) < 1)
    nose = np.hypot(x / 0.14, (y - 1.3) / 0.35) < 1
    eyes = np.hypot((np.abs(x) - 0.6) / 0.24, (y - 1.66) / 0.09) < 1
    mid_lips = np.hypot(x / 0.07, (y - 0.44) / 0.14) < 1
    labels = np.where(face & ~nose & ~eyes & ~mid_lips, -1, 0)
    for (patch, side), label in LABELS.items():
        center, radius = PATCHES[patch]
        offsets = (centered - np.multiply(center, (side, 1, 1))) * (1, 1, 0.4)
        labels[np.linalg.norm(offsets, axis=1) < radius] = label
    return labels


def block_name(label: int) -> str:
    return "#" + bytes(COLORS[label]).hex()


def pose(model: ss.Model, expression: str) -> NDArray[np.float32]:
    """Lets the expression's muscles pull against the skin until it has settled."""
    muscles = []
    for patch, (shift, roll) in EXPRESSIONS[expression].items():
        for side in (1, -1):
            block = model.blocks.names.index(block_name(LABELS[patch, side]))
            center, angle = model.blocks.centers[block], np.radians(side * roll)
            target = np.eye(4)
            target[:2, :2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
            target[:3, 3] = center + np.multiply(shift, (side, 1, 1)) - target[:3, :3] @ center
            muscles.append(ss.Muscle(block, target))
    springs = ss.MassSpring(
        model,
        pinned=[block_name(0)],
        stiffness=0.1,
        shear=0.1,
        bending=0,
        anchor=50,
        gravity=(0, 0, 0),
        muscles=muscles,
    )
    return springs.transforms(1.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="LeePerrySmith.glb, or the folder that holds it")
    parser.add_argument("--texture", type=Path, help="by default color.jpg beside the mesh")
    parser.add_argument("-o", "--output", type=Path, default=Path("head.png"))
    parser.add_argument("--count", type=int, default=400_000, help="surfels to bake")
    parser.add_argument("--size", type=int, default=600, help="the picture's height in pixels")
    arguments = parser.parse_args()
    path = arguments.path / "LeePerrySmith.glb" if arguments.path.is_dir() else arguments.path

    mesh = ss.load_mesh(path)
    hardness = ss.paint.regions(mesh, rule, colors=COLORS)
    texture = arguments.texture or path.with_name("color.jpg")
    model = ss.bake(mesh, hardness, texture=texture, count=arguments.count)
    print(model.report)

    player = ss.Player(model)
    size = arguments.size * 3 // 4, arguments.size
    camera = ss.Camera((3, 1.8, 17), (MIDDLE, 1.35, 0.6), fov=14.5)
    panels = [
        ss.render(player.pose(pose(model, expression)), camera=camera, size=size)
        for expression in EXPRESSIONS
    ]
    Image.fromarray(np.hstack(panels)).save(arguments.output)


if __name__ == "__main__":
    try:
        main()
    except ss.Error as error:
        raise SystemExit(error) from None
