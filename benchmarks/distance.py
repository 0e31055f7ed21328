"""A crowd and a terrain at 1080p with a Detail, on the CPU, beside our own million discs."""

import drawing
import numpy as np
import scenes
from drawing import SIZE
from shapes import hills, motion
from timing import median_ms, report

import structsurfel as ss
from structsurfel._base.arrays import Bytes

ROWS, COLUMNS, FOX_SURFELS = 25, 40, 200_000
TERRAIN_SURFELS, TERRAIN_SIDE = 16_000_000, 1025
FPS, FRAMES = 25, 30


def compare(name: str, ms: float, million: float, ours: Bytes, full: Bytes) -> None:
    error, share = drawing.error(ours, full), np.mean(np.maximum(ours, full)[..., 3] > 0)
    errors = f"{error:.2%} off over the {share:.0%} that is covered, {error * share:.2%} over all"
    report(name, ms, note=f"{ms / million:.1f} times the million's time; {errors}")


def crowd(million: float) -> None:
    """Each Fox has its own heading and time. All are in view."""
    model = scenes.fox("linear", FOX_SURFELS)
    walk, player, random = ss.Clip(model, "Walk"), ss.Player(model, "cpu"), np.random.default_rng(0)
    pitch = 1.1 * np.ptp(model.surfels.positions, axis=0).max()
    spots = np.array([(x, 0, z) for x in range(COLUMNS) for z in range(ROWS)]) * pitch
    places = [motion((0, random.uniform(0, 2 * np.pi), 0), spot) for spot in spots]
    leads = random.uniform(0, walk.duration, len(places))
    camera = ss.Camera.framing(spots, (0, -0.6, -1), aspect=SIZE[0] / SIZE[1])

    def picture(run: int, detail: ss.Detail | None) -> Bytes:
        times = ((leads + run / FPS) % walk.duration).tolist()
        frames = [player.pose(at @ walk.transforms(t)) for at, t in zip(places, times, strict=True)]
        if detail:
            return ss.render(frames, camera=camera, size=SIZE, detail=detail, device="cpu")
        # The soft surfels of them all would take gigabytes, so columns, which lie apart, are added.
        columns = ([frames.pop() for _ in range(ROWS)] for _ in range(COLUMNS))
        image = np.zeros((SIZE[1], SIZE[0], 4), np.uint8)
        for column in columns:
            part = ss.render(column, camera=camera, size=SIZE, device="cpu")
            image = np.where(part[..., 3:] > image[..., 3:], part, image)
        return image

    detail = ss.Detail()
    ms = median_ms(lambda run: picture(run, detail), FRAMES)
    compare(f"{len(places):,} Foxes", ms, million, picture(FRAMES, detail), picture(FRAMES, None))


def terrain(million: float) -> None:
    mesh = hills(TERRAIN_SIDE)
    model = ss.bake(mesh, np.zeros(len(mesh.vertices), int), count=TERRAIN_SURFELS)

    def picture(run: int, detail: ss.Detail | None) -> Bytes:
        eye = np.array([0, 7, -45 + run / 3])
        camera = ss.Camera(eye, eye + np.array([0.1, -0.25, 1]), fov=40)
        return ss.render(model, camera=camera, size=SIZE, detail=detail, device="cpu")

    for detail in (ss.Detail(), ss.Detail(4)):
        ms = median_ms(lambda run, detail=detail: picture(run, detail), FRAMES)
        name = f"Terrain, tolerance {detail.tolerance:g}"
        compare(name, ms, million, picture(FRAMES, detail), picture(FRAMES, None))


def main() -> None:
    spot = scenes.spot()
    million = drawing.frame_ms(spot, scenes.spot_poses(spot), scenes.side_view(spot, SIZE))
    report("1 million discs", million)
    crowd(million)
    terrain(million)


if __name__ == "__main__":
    main()
