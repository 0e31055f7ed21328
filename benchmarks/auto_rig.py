"""The auto-rig, at the paper's two sizes. Its times, from 2007, stand as the peer's."""

import numpy as np
from timing import DATA, median_ms, report

import structsurfel as ss


def time_of(source: ss.Mesh | ss.Points, runs: int) -> float:
    assert ss.auto_rig(source).kind != "plain"
    return median_ms(lambda _: ss.auto_rig(source), runs)


def main() -> None:
    man, neutral, cat = (
        ss.load_mesh(DATA / "unrigged" / f"{name}.obj")
        for name in ("human_man", "human_neutral", "cat-low-resolution")
    )
    report(f"Man, {len(man.faces):,} faces", time_of(man, 15), 800, "the paper, 14,000 faces")
    report(f"Cat, {len(cat.faces):,} faces", time_of(cat, 15))
    dense = ss.Mesh(*ss.subdivide(neutral.vertices, neutral.faces, 2, scheme="loop", device="cpu"))
    report(f"Human, {len(dense.faces):,} faces", time_of(dense, 5), 36_000, "the paper, 296,000")

    random = np.random.default_rng(0)
    corners = man.vertices[man.faces]
    areas = np.linalg.norm(np.cross(*np.diff(corners, axis=1).swapaxes(0, 1)), axis=1)
    faces = random.choice(len(corners), 1_000_000, p=areas / areas.sum())
    points = np.einsum("nk,nkd->nd", random.dirichlet((1, 1, 1), len(faces)), corners[faces])
    report("Man, 1 million points with no normals", time_of(ss.Points(points), 3))


if __name__ == "__main__":
    main()
