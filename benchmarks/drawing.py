"""A pose and its 1080p picture on the CPU, beside Embree and beside our shaders on OpenGL."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import scenes
from timing import DATA, median_ms, report

import structsurfel as ss
from structsurfel import _core
from structsurfel._base.arrays import Bytes
from structsurfel._base.device import renderer
from structsurfel._render.camera import picture_for
from structsurfel._render.space import Space

SIZE = (1920, 1080)
PEER_RUNS = 5
CLOSE_UP_PIXELS = 10


def frame_ms(model: ss.Model, poses: scenes.Poses, camera: ss.Camera, **options: Any) -> float:
    player = ss.Player(model, "cpu")
    return median_ms(
        lambda run: ss.render(
            player.pose(poses[run]), camera=camera, size=SIZE, device="cpu", **options
        ),
        scenes.POSES,
    )


def error(image: Bytes, reference: Bytes) -> float:
    """The mean difference over the covered pixels, as a share of their mean value."""
    ours, theirs = (
        np.dstack([it[..., :3] * (it[..., 3:] / 255), it[..., 3]]) for it in (image, reference)
    )
    covered = (ours[..., 3] > 0) | (theirs[..., 3] > 0)
    return float(np.abs(ours - theirs)[covered].mean() / theirs[covered].mean())


def embree_times(frame: ss.Frame, camera: ss.Camera, folder: Path) -> dict[str, float]:
    """Milliseconds by path, for surfels that are posed already. Each must cover our pixels."""
    surfels, view = frame.surfels(), picture_for(camera, SIZE, Space(frame.model.origin))
    np.column_stack([surfels.positions, surfels.radii]).tofile(folder / "spheres.f32")
    surfels.normals.tofile(folder / "normals.f32")
    np.insert(surfels.colors, 3, 255, axis=1).tofile(folder / "colors.u32")
    numbers = [PEER_RUNS, _core.configuration()[0], len(surfels), *SIZE, view.focal_length]
    text = " ".join(map(str, [*numbers, *view.eye, *view.axes.ravel()]))
    lines = subprocess.check_output("./peer", cwd=folder, input=text, text=True).splitlines()
    times = {name: float(ms) for name, ms in (line.split(": ") for line in lines)}
    ours = ss.render(frame, camera=camera, size=SIZE, device="cpu")[..., 3].ravel() > 127
    for name in times:
        if ((np.fromfile(folder / f"{name}.u32", np.uint32) > 0) != ours).mean() > 0.002:
            sys.exit(f"Embree's {name} cover other pixels than our picture")
    return times


def beside_embree(name: str, model: ss.Model, camera: ss.Camera, folder: Path) -> float:
    poses = scenes.spot_poses(model)
    ms, frame = frame_ms(model, poses, camera), ss.Player(model).pose(poses[scenes.POSES // 2])
    images = (ss.render(frame, camera=camera, size=SIZE, device=on) for on in ("cpu", "gpu"))
    note = f"{error(*images):.2%} from OpenGL's picture"
    for path, peer in embree_times(frame, camera, folder).items():
        report(name, ms, peer, f"Embree, {path}; {note}")
    return ms


def close_up(model: ss.Model, camera: ss.Camera) -> ss.Camera:
    """From the same side, where the spacing of the surface in the middle spans that many pixels."""
    ahead = (camera.target - camera.eye) / np.linalg.norm(camera.target - camera.eye)
    offsets = model.surfels.positions - camera.eye
    is_ahead = np.linalg.norm(np.cross(offsets, ahead), axis=1) < 2 * model.spacing
    depth = (
        model.spacing
        * picture_for(camera, SIZE, Space(model.origin)).focal_length
        / CLOSE_UP_PIXELS
    )
    return ss.Camera(
        camera.eye + ahead * ((offsets[is_ahead] @ ahead).min() - depth), camera.target
    )


def discs(folder: Path) -> None:
    million, fifth = scenes.spot(), scenes.spot(200_000)
    camera = scenes.side_view(million, SIZE)
    beside_embree("200,000 discs", fifth, camera, folder)
    beside_embree("200,000 discs, close up", fifth, close_up(fifth, camera), folder)
    ms = beside_embree("1 million discs", million, camera, folder)
    large = scenes.spot(10 * scenes.COUNT)
    for name, options in {"in full": {}, "with Detail()": {"detail": ss.Detail()}}.items():
        own = frame_ms(large, scenes.spot_poses(large), camera, **options)
        report(f"10 million discs, {name}", own, note=f"{own / ms:.1f} times the million's time")


def gaussians() -> None:
    splats = ss.load_splats(DATA / "sog" / "playbot_large")
    camera, images = ss.Camera.framing(splats, aspect=SIZE[0] / SIZE[1]), {}

    def timed(device: Any, runs: int) -> float:
        def step(_: int) -> None:
            images[device] = ss.render(splats, camera=camera, size=SIZE, device=device)

        return median_ms(step, runs)

    ms, peer = timed("cpu", scenes.POSES), timed("gpu", 3)
    note = f"{renderer().name}; {error(images['cpu'], images['gpu']):.2%} from its picture"
    report(f"{len(splats):,} Gaussians", ms, peer, note)


def main() -> None:
    source = Path(__file__).with_name("embree.cpp").resolve()
    library = "-lembree4" if Path("/usr/include/embree4").is_dir() else "-lembree3"
    with tempfile.TemporaryDirectory() as folder:
        build = ["c++", "-std=c++17", "-O3", "-march=native", "-pthread", source, library]
        subprocess.run([*build, "-o", "peer"], cwd=folder, check=True)
        discs(Path(folder))
    gaussians()


if __name__ == "__main__":
    main()
