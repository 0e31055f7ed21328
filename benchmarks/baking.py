"""Sampling and the whole bake of a million surfels, beside Blender's scattering."""

from pathlib import Path

import blender
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scenes import COUNT, SPOT
from timing import DATA, median_ms, report

import structsurfel as ss


def decoded(path: Path) -> NDArray[np.uint8]:
    return np.array(Image.open(path).convert("RGBA"))


def spot_cage() -> ss.Cage:
    """Her own control mesh, with a group for the head."""
    rows = [
        line.split() or [""] for line in (SPOT / "spot_control_mesh.obj").read_text().split("\n")
    ]
    vertices = np.array([row[1:4] for row in rows if row[0] == "v"], float)
    faces = [[int(word.split("/")[0]) - 1 for word in row[1:]] for row in rows if row[0] == "f"]
    is_head = (vertices[:, 1] > 0.35) & (vertices[:, 2] < 0)
    return ss.Cage(vertices, faces, {"1": ~is_head, "11": is_head})


def main() -> None:
    """As for Blender, the mesh is loaded and the images are decoded already."""
    peer = blender.times()
    spot = ss.load_mesh(SPOT / "spot_triangulated.obj")
    maps = {
        "hardness": decoded(SPOT / "hardness.png"),
        "texture": decoded(SPOT / "spot_texture.png"),
    }
    sampling = median_ms(lambda _: ss.stages.sample(spot, **maps, count=COUNT), 15)
    report("Spot: sample, colour and label", sampling, peer.get("scatter RANDOM"), "random scatter")
    baking = median_ms(lambda _: ss.bake(spot, **maps, count=COUNT), 5)
    report("Spot: the whole bake", baking, peer.get("scatter POISSON"), "Poisson scatter")

    cage = spot_cage()
    baking = median_ms(lambda _: ss.bake(spot, cage, texture=maps["texture"], count=COUNT), 3)
    report(
        "Spot: carried by a grouped cage", baking, peer.get("scatter POISSON"), "Poisson scatter"
    )

    sheet = ss.load_mesh(DATA / "cloth" / "sheet.obj")
    hardness, softness = (decoded(DATA / "cloth" / f"{m}ness.png") for m in ("hard", "soft"))
    baking = median_ms(lambda _: ss.bake(sheet, hardness, softness, count=COUNT), 3)
    report("Cloth: the whole bake", baking, note="two thirds soft, with a cage")


if __name__ == "__main__":
    main()
