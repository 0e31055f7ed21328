"""The elastic blend, beside dual quaternions and beside libigl's as-rigid-as-possible solve."""

import igl
import numpy as np
import scenes
from numpy.typing import NDArray
from timing import DATA, median_ms, report

import structsurfel as ss

tubes = scenes.bumpy_tubes
BLENDS = "elastic", "dual-quaternion"
LENGTH, SOFT, ITERATIONS = 4, 100_000, 4
POSES = {
    "arc": tubes.arc(LENGTH, 135),
    "hinge": tubes.hinge(90),
    "twist": tubes.twist(170),
    "sideways": tubes.shift(y=1),
}


def frame_ms(model: ss.Model, poses: scenes.Poses) -> float:
    player = ss.Player(model, "cpu")
    return median_ms(lambda run: player.pose(poses[run % len(poses)]).soft, 45)


def walking(model: ss.Model) -> scenes.Poses:
    if not model.skeleton:
        return scenes.spot_poses(model)
    walk = ss.Clip(model, "walk")
    return [walk.transforms(seconds) for seconds in np.linspace(0, walk.duration, scenes.POSES)]


def beside_dual_quaternions(name: str, source: ss.Mesh | ss.Points, **options: object) -> None:
    def first_frame(blend: str) -> ss.Surfels:
        return ss.Player(ss.bake(source, blend=blend, **options), "cpu").pose(poses[0]).soft

    models = [ss.bake(source, blend=blend, **options) for blend in BLENDS]
    poses = walking(models[0])
    bakes = [median_ms(lambda _, own=blend: first_frame(own), 3) for blend in BLENDS]
    # By turns, since the machine's speed drifts.
    frames = np.median([[frame_ms(model, poses) for model in models] for _ in range(7)], axis=0)
    for work, times in (("bake and first frame", bakes), (".soft", frames)):
        report(f"{name}: {work}", *times, f"{times[0] / times[1]:.2f} times as long")


def strain(mesh: ss.Mesh, faces: NDArray[np.int32], posed: NDArray[np.floating]) -> float:
    """The root mean square of the edges' changes in length, as shares of it."""
    rest, now = (
        np.linalg.norm(each[faces] - each[np.roll(faces, 1, axis=1)], axis=2)
        for each in (mesh.vertices, posed)
    )
    return float(np.sqrt(np.mean((now / rest - 1) ** 2)))


def beside_libigl() -> None:
    """It starts from the pose by dual quaternions, and its factoring is not timed."""
    mesh, labels, _ = tubes.bumpy_tube(LENGTH, 280, LENGTH / 358)
    share = ss.bake(mesh, labels, count=SOFT).report.counts["soft"] / SOFT
    ours, start = (ss.bake(mesh, labels, count=round(SOFT / share), blend=it) for it in BLENDS)
    fixed, data = np.flatnonzero(labels >= 0).astype(np.int32), igl.ARAPData()
    soft_faces = mesh.faces[(labels[mesh.faces] < 0).all(axis=1)]
    data.max_iter = ITERATIONS
    igl.arap_precomputation(
        mesh.vertices.astype(float), mesh.faces.astype(np.int64), 3, fixed, data
    )
    for name, pose in POSES.items():
        own, guess = (
            ss.Player(each).pose(pose).mesh().vertices[: len(labels)].astype(float)
            for each in (ours, start)
        )
        peer = median_ms(lambda _, guess=guess: igl.arap_solve(guess[fixed], data, guess), 3)
        theirs = igl.arap_solve(guess[fixed], data, guess)
        strains = " beside ".join(f"{strain(mesh, soft_faces, it):.3f}" for it in (own, theirs))
        cold = strain(
            mesh, soft_faces, igl.arap_solve(guess[fixed], data, mesh.vertices.astype(float))
        )
        note = f"libigl; strain {strains}, or {cold:.3f} if it starts from rest"
        report(f"Tube, {name}", frame_ms(ours, [pose]), peer, note)


def main() -> None:
    spot = ss.load_mesh(scenes.SPOT / "spot_triangulated.obj")
    beside_dual_quaternions("Spot", spot, hardness=scenes.SPOT / "hardness.png", count=scenes.COUNT)
    for name, source in {
        "A man": ss.load_mesh(DATA / "unrigged" / "human_man.obj"),
        "A cat": ss.load_mesh(DATA / "unrigged" / "cat-low-resolution.obj"),
        "A capture": ss.load_splats(DATA / "captures" / "sintel_arms_down.splat"),
    }.items():
        beside_dual_quaternions(name, source, hardness=ss.auto_rig(source))
    beside_libigl()


if __name__ == "__main__":
    main()
