"""The paper's claim: a frame costs what its soft surfels cost, and nothing for the hard ones."""

import blender
import numpy as np
import scenes
from matplotlib.figure import Figure
from poses import read
from shapes import ASKEW, motion, moved, patch
from timing import ROOT, median_ms, report

import structsurfel as ss

SHARES = (0.02, 0.1, 0.25, 0.5, 0.75)
SOFT_COUNT, HARD_COUNTS = 200_000, (100_000, 400_000, 800_000, 1_300_000, 1_800_000)
# The tube has a radius of 1, and about this many surfels for each unit of its length.
DENSITY, SPACING = 250_000, 0.00617
# In radians for each unit of the gap's length, so that every gap is strained alike.
BEND = 0.15
# With all but its very ends soft, the same kernels skin every surfel of a tube.
ALL = 0.998
# The tubes take turns, so that a machine whose speed drifts bends no curve.
TURNS, RUNS = 15, 3
PLOT = ROOT / "out" / "claim.png"


class Tube:
    """Of about `count` surfels, with two blocks and that share of it soft between them."""

    def __init__(self, count: int, share: float) -> None:
        length = count / DENSITY
        vertices, quads, uvs = patch(
            lambda u, v: (length * (u - 0.5), np.cos(2 * np.pi * v), -np.sin(2 * np.pi * v)),
            64,
            128,
        )
        askew = motion(ASKEW)
        along = np.linspace(-1, 1, 8000)[None, :, None]
        hardness = np.select([along < -share, along > share], [(1, 0, 0), (0, 0, 1)], 1.0)
        mesh = ss.Mesh(moved(askew, vertices), quads, uvs=uvs)
        model = ss.bake(mesh, hardness.repeat(4, axis=0), spacing=SPACING)
        self._player, axis = ss.Player(model, "cpu"), askew[:3, 2]
        angles = BEND * length * share * np.linspace(0.8, 1, RUNS + 1)
        self._poses = [np.stack([np.eye(4), motion(angle * axis)]) for angle in angles]
        self.soft = int(np.count_nonzero(model.surfels.block < 0))
        self.hard = len(model.surfels) - self.soft
        self._times: list[list[float]] = []

    def time(self) -> None:
        def pose(run: int) -> ss.Frame:
            return self._player.pose(self._poses[run])

        soft_ms = median_ms(lambda run: read(pose(run).soft), RUNS)
        self._times.append([soft_ms, median_ms(lambda run: read(pose(run).surfels()), RUNS)])

    @property
    def soft_ms(self) -> float:
        return float(np.median(self._times, axis=0)[0])

    @property
    def whole_ms(self) -> float:
        return float(np.median(self._times, axis=0)[1])


def plot(by_share: list[Tube], by_hard: list[Tube], skinned: list[list[float]]) -> None:
    figure = Figure(figsize=(9, 3.4), dpi=100, layout="constrained")
    left, right = figure.subplots(1, 2)
    shares = [100 * row.soft / (row.soft + row.hard) for row in by_share]
    panels = (left, by_share, shares), (right, by_hard, [row.hard / 1e6 for row in by_hard])
    for (axes, rows, x), every in zip(panels, skinned, strict=True):
        axes.plot(x, every, "--", color="0.45", label="Skinning every surfel")
        axes.plot(x, [row.whole_ms for row in rows], "s-", ms=4, label="pose(...).surfels()")
        axes.plot(x, [row.soft_ms for row in rows], "o-", ms=4, label="pose(...).soft")
        axes.set(xlim=0, ylim=0, ylabel="Frame time (ms)")
        axes.spines[["top", "right"]].set_visible(False)
    left.set(title="1 million surfels", xlabel="Soft share (%)")
    right.set(title=f"{SOFT_COUNT:,} soft surfels", xlabel="Hard surfels (millions)")
    right.legend(frameon=False)
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT)


def main() -> None:
    by_share = [Tube(scenes.COUNT, share) for share in SHARES]
    totals = [SOFT_COUNT + hard for hard in HARD_COUNTS]
    by_hard = [Tube(total, SOFT_COUNT / total) for total in totals]
    all_soft = {total: Tube(total, ALL) for total in {scenes.COUNT, *totals}}
    for tube in [*by_share, *by_hard, *all_soft.values()] * TURNS:
        tube.time()
    skinned = [
        [all_soft[total].soft_ms for total in each]
        for each in ([scenes.COUNT] * len(SHARES), totals)
    ]
    for rows, every in zip((by_share, by_hard), skinned, strict=True):
        for row, peer in zip(rows, every, strict=True):
            work = f"{row.soft:,} soft, {row.hard:,} hard"
            report(work, row.soft_ms, peer, f"skinning all; .surfels() {row.whole_ms:.2f} ms")
    if armature := blender.times().get("armature dual quaternion"):
        report("Skinning all of 1 million", skinned[0][0], armature, "dual quaternion armature")
    plot(by_share, by_hard, skinned)
    print(f"The plot is {PLOT}")


if __name__ == "__main__":
    main()
