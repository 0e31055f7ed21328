"""Bends an arm with three fingers, which is a cage of boxes whose groups are named by numbers.

A group's parent is the group whose name starts its own: the upper arm is 1, the forearm 11, the
hand 111, and the fingers are 1111, 1112 and 1113. Their tips are 11111, 11121 and 11131. The
picture shows the arm at rest and in two poses, in a colour for each level of the groups.
"""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

import structsurfel as ss

# Each ring of control points: its x, half its width and half its height, and its group.
ARM = [
    (0.0, 0.45, 0.45, "1"),
    (0.3, 0.55, 0.55, "1"),
    (1.3, 0.58, 0.58, "1"),
    (2.1, 0.45, 0.45, "1"),
    (2.7, 0.42, 0.42, "11"),
    (3.3, 0.48, 0.46, "11"),
    (4.1, 0.36, 0.3, "11"),
    (4.5, 0.32, 0.24, "11"),
    (4.8, 0.48, 0.22, "111"),
    (5.2, 0.6, 0.22, "111"),
    (5.5, 0.6, 0.18, "111"),
]
# A finger's rings: their x, and what is added to the finger's name.
FINGER = [(5.7, ""), (5.9, ""), (6.05, ""), (6.25, "1"), (6.45, "1"), (6.7, "1")]

SHADES = [(226, 96, 110), (242, 178, 92), (112, 186, 150), (92, 150, 220), (170, 128, 214)]

WAVE = {"1": (0, 0, 10), "11": (-25, 0, 75), "111": (0, 0, 15), "1111": (0, 0, -25)}
WAVE |= {"1113": (0, 0, 25)}
POINT = {"11": (40, 0, 40), "111": (0, -20, 0), "1111": (0, -65, 0), "1112": (0, -65, 0)}
POINT |= {"11111": (0, -70, 0), "11121": (0, -70, 0)}


def arm_cage(rounds: int = 3) -> ss.Cage:
    """Along x, with the fingers side by side along y."""
    vertices: list[tuple[float, float, float]] = []
    faces: list[list[int]] = []
    groups = defaultdict(list)

    def ring(x: float, outline: list[tuple[float, float]], group: str) -> list[int]:
        added = list(range(len(vertices), len(vertices) + len(outline)))
        vertices.extend((x, y, z) for y, z in outline)
        groups[group] += added
        return added

    def join(back: list[int], front: list[int]) -> None:
        faces.extend([back[k - 1], back[k], front[k], front[k - 1]] for k in range(len(back)))

    rings = []
    for x, width, height, group in ARM:
        # The arm is round, and the hand square.
        corner = 1 if group == "111" else 0.45
        lower = [(-1, -corner), (-1 / 3, -1), (1 / 3, -1), (1, -corner)]
        outline = [(side * y * width, side * z * height) for side in (1, -1) for y, z in lower]
        rings.append(ring(x, outline, group))
    faces.append(rings[0][::-1])
    for back, front in pairwise(rings):
        join(back, front)
    for finger in range(3):
        back = [rings[-1][k] for k in (finger, finger + 1, 6 - finger, 7 - finger)]
        y = 0.42 * (finger - 1)
        square = [(y - 0.18, -0.18), (y + 0.18, -0.18), (y + 0.18, 0.18), (y - 0.18, 0.18)]
        for x, suffix in FINGER:
            front = ring(x, square, f"111{finger + 1}{suffix}")
            join(back, front)
            back = front
        faces.append(back)
    # The other groups turn about the place where they meet their parents.
    return ss.Cage(vertices, faces, groups, pivots={"1": (0.3, 0, 0)}, rounds=rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("arm.png"))
    parser.add_argument("--count", type=int, default=200_000, help="surfels to bake")
    parser.add_argument("--size", type=int, default=400, help="the picture's height in pixels")
    arguments = parser.parse_args()

    cage = arm_cage(rounds=4)
    colors = np.empty((len(cage.vertices), 3), np.uint8)
    for name, points in cage.groups.items():
        colors[points] = SHADES[len(name) - 1]
    model = ss.bake(cage.surface(colors=colors), hardness=cage, count=arguments.count)
    print(model.report)
    player = ss.Player(model)
    frames = [player.pose(cage.skeleton.pose(turns)) for turns in ({}, WAVE, POINT)]

    size = arguments.size * 5 // 4, arguments.size
    camera = ss.Camera.framing(frames, direction=(0, 0.15, -1), aspect=5 / 4)
    panels = [ss.render(frame, camera=camera, size=size) for frame in frames]
    Image.fromarray(np.hstack(panels)).save(arguments.output)


if __name__ == "__main__":
    try:
        main()
    except ss.Error as error:
        raise SystemExit(error) from None
