"""A million points and Gaussians, beside Open3D's normals and beside a mesh bake of that size."""

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import open3d
import scenes
from poses import read
from timing import median_ms, report

import structsurfel as ss

ROUNDS = 3


def read_all(surfels: ss.Surfels) -> object:
    return [array[-1] for array in surfels.attributes.values()]


USES: dict[str, Callable[[ss.Frame], object]] = {
    ".soft": lambda frame: read(frame.soft),
    ".surfels()": lambda frame: read(frame.surfels()),
}
USES_WITH_HARMONICS: dict[str, Callable[[ss.Frame], object]] = {
    ".soft": lambda frame: read_all(frame.soft),
    ".surfels()": lambda frame: read_all(frame.surfels()),
}


def normals_ms(points: ss.Points) -> float:
    positions = open3d.utility.Vector3dVector(points.positions.astype(np.float64))
    return median_ms(lambda _: open3d.geometry.PointCloud(positions).estimate_normals(), ROUNDS)


def pose_ms(player: ss.Player, poses: scenes.Poses, use: Callable[[ss.Frame], object]) -> float:
    return median_ms(lambda run: use(player.pose(poses[run])), scenes.POSES)


def time_poses(name: str, model: ss.Model, mesh_bake: ss.Model, uses: dict = USES) -> None:
    """The two take turns, since the machine's speed drifts."""
    players = [ss.Player(each, "cpu") for each in (model, mesh_bake)]
    poses = scenes.spot_poses(mesh_bake)
    new = players[0].pose(poses[scenes.POSES // 2]).soft.generated.sum()
    for part, use in uses.items():
        rounds = [
            (pose_ms(players[0], poses, use), pose_ms(players[1], poses, USES[part]))
            for _ in range(3 * ROUNDS)
        ]
        ms, peer = map(statistics.median, zip(*rounds, strict=True))
        report(f"{name}: {part}", ms, peer, f"{ms / peer:.2f} times a mesh's; {new:,} new")


def main() -> None:
    mesh_bake = scenes.spot()
    captures, labels = scenes.scanned(mesh_bake)
    for name, capture in captures.items():
        load = ss.load_splats if isinstance(capture, ss.Splats) else ss.load_points
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "capture.ply")
            ss.export(capture, path)
            ms = median_ms(lambda _, load=load, path=path: ss.bake(load(path), labels), ROUNDS)
        peer = normals_ms(capture)
        report(f"{name}: load and bake", ms, peer, f"{ms / peer:.2f} times Open3D's normals")
        model = ss.bake(capture, labels)
        time_poses(name, model, mesh_bake)
        if isinstance(capture, ss.Splats):
            time_poses(f"{name}, harmonics", model, mesh_bake, USES_WITH_HARMONICS)


if __name__ == "__main__":
    main()
