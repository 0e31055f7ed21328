"""Shapes, examples and proxies, beside Blender's shape keys and its Surface Deform."""

import blender
import numpy as np
import scenes
from timing import DATA, median_ms, report

import structsurfel as ss


def time_proxy(name: str, source: ss.Mesh | ss.Points, **options: object) -> None:
    report(f"{name}: simplify", median_ms(lambda _: ss.simplify(source, 3000), 3))
    proxy = ss.simplify(source, 3000)
    report(f"{name}: bake", median_ms(lambda _: ss.bake(source, follow=proxy, **options), 1))
    player = ss.Player(ss.bake(source, follow=proxy, **options), "cpu")
    size = np.ptp(proxy.vertices, axis=0).max()
    waves = 0.002 * size * np.sin(6 / size * proxy.vertices[:, 1:2]) * (1, 0, 0)
    ms = median_ms(lambda run: player.pose(vertices=proxy.vertices + run * waves).soft, 15)
    report(f"{name}: .soft", ms)


def time_example() -> None:
    model = scenes.spot()
    poses = scenes.spot_poses(model)
    points = ss.Player(model).pose(poses[-1]).points()
    near = np.linalg.norm(points - points[points[:, 0].argmax()], axis=1, keepdims=True) / 0.4
    goals = points + (1 - near.clip(max=1) ** 2) ** 3 * (0.08, 0, 0)
    report("Spot: with_example", median_ms(lambda _: model.with_example(poses[-1], goals), 1))
    with_it, without = (
        median_ms(lambda run, own=own: own.pose(poses[run]).soft, scenes.POSES)
        for own in (ss.Player(it, "cpu") for it in (model.with_example(poses[-1], goals), model))
    )
    report("Spot: .soft with an example", with_it, without, "without it")


def main() -> None:
    time_example()
    time_proxy("Spot", ss.load_mesh(scenes.SPOT / "spot_triangulated.obj"), count=scenes.COUNT)
    time_proxy("A capture", ss.load_splats(DATA / "captures" / "sintel_arms_down.splat"))
    times = blender.addon_results("deforming.py")
    for work in ("shape key", "proxy") if times else ():
        report(f"Spot, add-on: {work}", times[work], times[f"{work}, peer"])


if __name__ == "__main__":
    main()
