"""A joint of Playbot pulled to 3 times its width: only moved, only stretched, and ours."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scenes import motion
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from timing import DATA, ROOT

import structsurfel as ss

PICTURE = ROOT / "out" / "joint.jpg"
# Down is +y. The joint is the robot's waist.
TOP, WIDTH, PULL = -0.56, 0.1, 3
SIZE, VIEWS = (400, 640), 12
PIXEL = 1 / 800
MIDDLE = np.array([0, TOP + PULL * WIDTH / 2, 0])

Values = NDArray[np.floating]


def subset(splats: ss.Splats | ss.Surfels, rows: NDArray, **changes: Values) -> ss.Splats:
    arrays = {name: splats.attributes[name] for name in ("scales", "rotations", "opacity")}
    arrays |= {"positions": splats.positions, "harmonics": splats.attributes["harmonics"]}
    return ss.Splats(**{name: array[rows] for name, array in (arrays | changes).items()})


def stretched(rest: ss.Surfels, positions: Values) -> dict[str, Values]:
    """Each soft Gaussian under the linear map that best fits how its 16 neighbours moved."""
    soft = rest.block < 0
    _, near = KDTree(rest.positions).query(rest.positions[soft], 17)
    before, after = (each[near] - each[soft, None] for each in (rest.positions, positions))
    # Neighbours on a surface say nothing of its thickness, which the bound leaves as it was.
    maps = np.eye(3) + (np.linalg.pinv(before, rcond=0.1) @ (after - before)).transpose(0, 2, 1)
    scales, rotations = (rest.attributes[name].copy() for name in ("scales", "rotations"))
    axes = Rotation.from_quat(rotations[soft], scalar_first=True).as_matrix() * scales[soft, None]
    turns, scales[soft], _ = np.linalg.svd(maps @ axes)
    turns *= np.linalg.det(turns)[:, None, None]
    rotations[soft] = Rotation.from_matrix(turns).as_quat(scalar_first=True)
    return {"scales": scales, "rotations": rotations}


def three_ways() -> dict[str, ss.Splats]:
    scene = ss.load_splats(DATA / "splats" / "playbot.ply")
    x, y, _ = scene.positions.T
    is_hand = (abs(x) > 0.2) & (y > -0.66)
    robot = subset(scene, (y < -0.17) & ~is_hand)
    labels = np.array([0, -1, 1])[np.digitize(robot.positions[:, 1], (TOP, TOP + WIDTH))]
    model = ss.bake(robot, labels)
    frame = ss.Player(model).pose([np.eye(4), motion(move=(0, (PULL - 1) * WIDTH, 0))]).surfels()
    every, positions = slice(None), frame.positions[~frame.generated]
    return {
        "At rest": robot,
        "Only moved": subset(model.surfels, every, positions=positions),
        "Only stretched": subset(
            model.surfels, every, positions=positions, **stretched(model.surfels, positions)
        ),
        "Ours": subset(frame, every),
    }


def near_side(splats: ss.Splats, angle: float) -> NDArray[np.uint8]:
    """From far away, and without the joint's far wall, which would hide holes in the near one."""
    toward = np.array([np.sin(angle), 0, -np.cos(angle)])
    camera = ss.Camera(
        MIDDLE + 100 * toward, MIDDLE, (0, -1, 0), np.degrees(min(SIZE) * PIXEL / 100)
    )
    waist = splats.positions[abs(splats.positions[:, 1] - TOP + 0.02) < 0.02].mean(axis=0)
    is_near = (splats.positions - waist) @ toward > 0
    return ss.render(subset(splats, is_near), camera=camera, size=SIZE)


def in_gap(image: NDArray[np.uint8], pull: float) -> Values:
    first = round(SIZE[1] / 2 + (TOP - MIDDLE[1]) / PIXEL)
    return image[first : first + round(pull * WIDTH / PIXEL), :, 3] / 255


def main() -> None:
    ways = three_ways()
    rest, *posed = (
        [near_side(splats, 2 * np.pi * view / VIEWS) for view in range(VIEWS)]
        for splats in ways.values()
    )
    solid = [in_gap(image, 1).min(axis=0) > 0.9 for image in rest]
    for (name, splats), images in zip(list(ways.items())[1:], posed, strict=True):
        alpha = np.hstack(
            [in_gap(each, PULL)[:, at] for each, at in zip(images, solid, strict=True)]
        )
        inside = abs(splats.positions[:, 1] - MIDDLE[1]) < PULL * WIDTH / 2
        print(
            f"{name:<16} under half opaque: {np.mean(alpha < 0.5):6.2%}, under 90%: "
            f"{np.mean(alpha < 0.9):6.2%}; {inside.sum():,} Gaussians in the gap, the longest "
            f"sigma {splats.scales[inside].max():.3f}"
        )
    sheet = Image.new("RGBA", (len(ways) * SIZE[0], SIZE[1]), "magenta")
    for place, (name, images) in enumerate(zip(ways, (rest, *posed), strict=True)):
        sheet.alpha_composite(Image.fromarray(images[0]), (place * SIZE[0], 0))
        ImageDraw.Draw(sheet).text((place * SIZE[0] + 12, SIZE[1] - 32), name, font_size=20)
    PICTURE.parent.mkdir(exist_ok=True)
    sheet.convert("RGB").save(PICTURE, quality=88)
    print(f"The picture is {PICTURE}")


if __name__ == "__main__":
    main()
