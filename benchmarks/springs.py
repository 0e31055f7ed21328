"""The mass-spring: a cloth hung by two corners in wind, beside the clock at 24 frames a second."""

import numpy as np
from timing import median_ms, report

import structsurfel as ss

FPS = 24


def hang(side: int) -> None:
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    mesh = ss.Mesh(corners, [(0, 1, 2, 3)], uvs=corners[:, :2])
    model = ss.bake(mesh, ss.paint.cloth_grid(side, side, dots=0)[0], count=100 * side**2)
    rest = model.blocks.centers
    grid = np.lexsort((rest[:, :2] * side).astype(int).T).reshape(side, side)
    for stiffness in (100, 10_000):
        driver = ss.MassSpring(
            model, grid[-1, [0, -1]], stiffness=stiffness, damping=3, wind=(3, 0, 2)
        )
        ms = median_ms(lambda frame, driver=driver: driver.transforms(frame / FPS), 2 * FPS)
        matrices = driver.transforms(2)
        posed = (np.einsum("bij,bj->bi", matrices[:, :3, :3], rest) + matrices[:, :3, 3])[grid]
        longest = max(np.linalg.norm(np.diff(posed, axis=k), axis=-1).max() for k in range(2))
        work = f"{side} x {side}, stiffness {stiffness:,}"
        report(work, ms, 1000 / FPS, f"stretch {longest * side:.2f}")


def main() -> None:
    for side in (10, 20, 40):
        hang(side)


if __name__ == "__main__":
    main()
