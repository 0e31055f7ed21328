"""The models that the benchmarks bake, and their poses."""

import sys

import numpy as np
from numpy.typing import NDArray
from timing import DATA, ROOT

import structsurfel as ss

sys.path.append(str(ROOT / "tests/support"))
import bumpy_tubes  # noqa: F401 (for elastic.py)
from gaussian_models import on_surface
from shapes import at_rest, motion
from waves import wave_transforms

Poses = list[NDArray[np.float64]]

COUNT = 1_000_000
POSES = 15
SPOT = DATA / "spot"


def spot(count: int = COUNT) -> ss.Model:
    mesh = ss.load_mesh(SPOT / "spot_triangulated.obj")
    return ss.bake(mesh, SPOT / "hardness.png", texture=SPOT / "spot_texture.png", count=count)


def spot_poses(model: ss.Model) -> Poses:
    """The head, with the ear tips, turned 20 to 35 degrees, and each hoof 15 to 30."""
    centers = model.blocks.centers
    head = centers[model.blocks.names.index("#3cb44b")]
    poses = [at_rest(model) for _ in range(POSES + 1)]
    for run, pose in enumerate(poses):
        pose[centers[:, 1] > 0.3] = motion((0, np.radians(20 + run), 0), about=head)
        for hoof in np.flatnonzero(centers[:, 1] < -0.5):
            pose[hoof] = motion((np.radians(15 + run), 0, 0), about=centers[hoof] + (0, 0.1, 0))
    return poses


def side_view(model: ss.Model, size: tuple[int, int]) -> ss.Camera:
    """Where Spot covers the most pixels."""
    return ss.Camera.framing(model, (-1, -0.2, 0.3), aspect=size[0] / size[1])


def fox(blend: str, count: int = COUNT) -> ss.Model:
    mesh = ss.load_mesh(DATA / "rigged" / "Fox.glb")
    return ss.bake(mesh, mesh.skin, count=count, blend=blend)


def fox_poses(model: ss.Model) -> Poses:
    walk = ss.Clip(model, "Walk")
    return [walk.transforms(seconds) for seconds in np.linspace(0, walk.duration, POSES + 1)]


def sintel() -> ss.Model:
    mesh = ss.load_mesh(DATA / "characters" / "sintel.glb")
    return ss.bake(mesh, mesh.skin, count=COUNT)


def sintel_poses(model: ss.Model) -> Poses:
    """Every joint turns by up to 20 degrees about each axis."""
    assert model.skeleton
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, (len(model.blocks), 3))
    return [model.skeleton.pose(20 * np.sin(phases + run / 3)) for run in range(POSES + 1)]


def scanned(mesh_bake: ss.Model) -> tuple[dict[str, ss.Points], NDArray[np.int32]]:
    """Captures of the same surface, with noise, and their labels.

    Near points stay near in memory, as in a scan. Open3D is four times slower on shuffled ones.
    """
    random, surfels = np.random.default_rng(0), mesh_bake.surfels
    positions = surfels.positions + random.normal(0, 0.1 * mesh_bake.spacing, (len(surfels), 3))
    captures = {
        "Points": ss.Points(positions, colors=surfels.colors),
        "Gaussians": on_surface(positions, surfels.normals, mesh_bake.spacing),
    }
    return captures, surfels.block


def cloth(count: int = COUNT) -> ss.Model:
    folder = DATA / "cloth"
    maps = folder / "hardness.png", folder / "softness.png"
    return ss.bake(ss.load_mesh(folder / "sheet.obj"), *maps, count=count)


def cloth_poses(model: ss.Model) -> Poses:
    return [wave_transforms(model, 0.2 * run) for run in range(POSES + 1)]
