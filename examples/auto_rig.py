"""Auto-rigs a cat and poses it, and shows the skeletons that are found in other models.

The picture's top row is the cat: its bones and blocks, and two poses. Models stand along y.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

import structsurfel as ss

POSES: tuple[dict[str, ArrayLike], ...] = (
    {
        "neck": (-10, 0, -15),
        "head": (-10, 20, -35),
        **{f"tail.00{k}": (24, 0, 0) for k in range(2, 7)},
        "thigh.L": (55, 0, 0),
        "shin.L": (20, 0, 0),
        "foot.L": (35, 0, 0),
    },
    {
        "spine": (-10, 0, 0),
        "chest": (-20, 0, 0),
        "head": (25, 0, 0),
        **{f"upper_arm.{side}": (55, 0, 0) for side in "LR"},
        **{f"forearm.{side}": (10, 0, 0) for side in "LR"},
        **{f"tail.00{k}": (turn, 0, 0) for k, turn in enumerate((-30, -25, -15, 15, 20), 1)},
    },
)


def with_bones(rig: ss.AutoRig, model: ss.Model, camera: ss.Camera, size: int) -> Image.Image:
    blocks = ss.render(model, camera=camera, size=size, color_by="block", background="white")
    picture = Image.fromarray(blocks)
    ahead = (camera.target - camera.eye) / np.linalg.norm(camera.target - camera.eye)
    right = np.cross(ahead, camera.up) / np.linalg.norm(np.cross(ahead, camera.up))

    def pixels(places: NDArray[np.float32]) -> list[list[float]]:
        seen = (places - camera.eye) @ np.array([right, np.cross(ahead, right), ahead]).T
        flat = seen[:, :2] / seen[:, 2:] / np.tan(np.radians(camera.fov / 2))
        return list((size / 2 * (1 + flat)).tolist())

    pen, dot = ImageDraw.Draw(picture), size / 110
    for (x, y), tip in zip(pixels(rig.skeleton.joints), pixels(rig.tips), strict=True):
        pen.line((x, y, *tip), "black", round(dot))
    for x, y in pixels(rig.skeleton.joints):
        pen.ellipse((x - dot, y - dot, x + dot, y + dot), "white", "black", round(dot / 3))
    return picture


def rigged(path: Path, count: int) -> tuple[ss.AutoRig, ss.Model]:
    mesh = ss.load_mesh(path)
    rig = ss.auto_rig(mesh)
    print(f"{path.name}: {rig.kind}, {len(rig.skeleton)} joints")
    return rig, ss.bake(mesh, hardness=rig, count=count)


def cat_panels(path: Path, count: int, size: int) -> list[Image.Image]:
    rig, model = rigged(path, count)
    player = ss.Player(model)
    known = [{name: pose[name] for name in rig.skeleton.names if name in pose} for pose in POSES]
    frames = [player.pose(rig.skeleton.pose(pose)) for pose in known]
    camera = ss.Camera.framing((model, *frames), direction=(0.3, -0.15, -1))
    posed = (ss.render(frame, camera=camera, size=size, background="white") for frame in frames)
    return [with_bones(rig, model, camera, size), *map(Image.fromarray, posed)]


def skeleton_panel(path: Path, count: int, size: int) -> Image.Image:
    rig, model = rigged(path, count)
    direction = (-1, -0.15, -0.35) if rig.kind == "quadruped" else (-0.2, -0.1, -1)
    return with_bones(rig, model, ss.Camera.framing(model, direction=direction), size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cat", type=Path, help="a mesh of a quadruped")
    parser.add_argument("others", type=Path, nargs="*", help="more meshes, for the rows below")
    parser.add_argument("-o", "--output", type=Path, default=Path("auto-rig.png"))
    parser.add_argument("--count", type=int, default=200_000, help="surfels to bake")
    parser.add_argument("--size", type=int, default=500, help="a panel's side in pixels")
    arguments = parser.parse_args()
    count, size = arguments.count, 2 * arguments.size

    panels = cat_panels(arguments.cat, count, size)
    panels += [skeleton_panel(path, count, size) for path in arguments.others]
    picture = Image.new("RGB", (3 * size, (len(panels) + 2) // 3 * size), "white")
    for k, panel in enumerate(panels):
        picture.paste(panel, (k % 3 * size, k // 3 * size))
    picture.reduce(2).save(arguments.output)


if __name__ == "__main__":
    try:
        main()
    except ss.Error as error:
        raise SystemExit(error) from None
