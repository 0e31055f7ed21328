"""Times the bake and the pose beside Blender, in one run. See docs/performance.md."""

import argparse
import os
import platform
import re
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import structsurfel as ss
from structsurfel import _core, _device

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]
import build_addon  # noqa: E402
from shapes import at_rest, motion  # noqa: E402
from waves import wave_transforms  # noqa: E402

DATA = Path(os.environ.get("STRUCTSURFEL_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
TOOLS = DATA.parent / "tools"
POSES = 15


def median_ms(step: Callable[[int], object], runs: int) -> float:
    """Of `runs` calls, after one to warm up."""
    times = []
    for run in range(runs + 1):
        start = time.perf_counter()
        step(run)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def blender_times() -> tuple[str, dict[str, float]]:
    """Blender's version, and by name the milliseconds of its own tools and of our add-on."""
    default = (
        "blender" if shutil.which("blender") else f"{shlex.quote(str(TOOLS))}/debian-blender sid"
    )
    command = shlex.split(os.environ.get("STRUCTSURFEL_BENCH_BLENDER", default))
    with tempfile.TemporaryDirectory() as home:

        def blender(*arguments: object) -> str:
            return subprocess.run(
                [*command, *map(str, arguments)],
                cwd=home,
                env=os.environ | {"BLENDER_USER_RESOURCES": home, "PYTHONPATH": ""},
                check=True,
                stdout=subprocess.PIPE,
                text=True,
            ).stdout

        # Copies, since a Blender in a sandbox may see nothing but this folder.
        spot = shutil.copytree(DATA / "spot", f"{home}/spot", copy_function=shutil.copyfile)
        ours = shutil.copy(Path(__file__).with_name("frame_change.py"), home)
        peer = shutil.copy(TOOLS / "blender_baseline.py", home)
        archive = build_addon.build(Path(home))
        blender("--command", "extension", "install-file", "-r", "user_default", "-e", archive)
        run = ("--background", "--python-exit-code", 1)
        output = blender(*run, "--factory-startup", "--python", peer, "--", spot)
        output += blender(*run, "--python", ours, "--", spot, 1_000_000)
    times = {name: float(ms) for name, ms in re.findall(r"RESULT (.*): ([\d.]+) ms", output)}
    return re.findall(r"Blender [\d.]+", output)[0], times


def spot_baker(count: int) -> Callable[[int], ss.Model]:
    """The bake reads its two images; as for Blender, the mesh is loaded already."""
    folder = DATA / "spot"
    mesh = ss.load_mesh(folder / "spot_triangulated.obj")
    maps = {"hardness": folder / "hardness.png", "texture": folder / "spot_texture.png"}
    return lambda _: ss.bake(mesh, **maps, count=count)


def peak_megabytes(count: int) -> float:
    """Of a whole process that does nothing else."""
    spot_baker(count)(0)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def spot_pose(model: ss.Model, run: int) -> NDArray[np.float64]:
    """The head, with the ear tips, turned 20 to 35 degrees, and each hoof 15 to 30."""
    centers, pose = model.blocks.centers, at_rest(model)
    head = centers[model.blocks.names.index("#3cb44b")]
    pose[centers[:, 1] > 0.3] = motion((0, np.radians(20 + run), 0), about=head)
    for hoof in np.flatnonzero(centers[:, 1] < -0.5):
        pose[hoof] = motion((np.radians(15 + run), 0, 0), about=centers[hoof] + (0, 0.1, 0))
    return pose


def report(work: str, ms: float, peer: float | None = None, note: str = "") -> None:
    ratio = f"{peer:9.1f} ms {peer / ms:6.1f}x" if peer else ""
    print(f"{work:<34}{ms:9.2f} ms {ratio:<21} {note}", flush=True)


def time_poses(
    name: str, model: ss.Model, poses: list[NDArray[np.float64]], device: str, peer: float | None
) -> None:
    player = ss.Player(model, device)

    def read(surfels: ss.Surfels) -> object:
        return surfels.positions[-1], surfels.normals[-1], surfels.radii[-1], surfels.colors[-1]

    soft = player.pose(poses[POSES // 2]).soft
    new = int(soft.generated.sum())
    ms = median_ms(lambda run: read(player.pose(poses[run]).soft), POSES)
    report(f"{name}, {device}: .soft", ms, peer, f"{len(soft) - new:,} soft + {new:,} new")
    ms = median_ms(lambda run: read(player.pose(poses[run]).surfels()), POSES)
    report(f"{name}, {device}: .surfels()", ms, peer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1_000_000, help="surfels in each model")
    parser.add_argument("--no-blender", action="store_true", help="leave the peer out")
    options = parser.parse_args()
    if not DATA.is_dir():
        sys.exit("set STRUCTSURFEL_TEST_DATA to the folder of real test files")
    if not options.no_blender and not (TOOLS / "blender_baseline.py").is_file():
        sys.exit(f"blender_baseline.py is not in {TOOLS}; add --no-blender to do without it")
    if options.count != 1_000_000 and not options.no_blender:
        sys.exit("Blender's baseline has a million points; add --no-blender for another count")

    threads, kernels = _core.configuration()
    print(f"CPU: {platform.machine()}, {threads} threads, {kernels}")
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        peak = process.submit(peak_megabytes, options.count).result()
    devices = ["cpu"]
    try:
        name, hardware = _device.renderer()
        print(f"GPU: {name}" + ("" if hardware else " (software: says nothing of a GPU's speed)"))
        devices.append("gpu")
    except ss.DeviceError as error:
        print(f"GPU: none ({error})")
    version, blender = ("", {}) if options.no_blender else blender_times()
    print(f"\n{'':<34}{'ours':>12} {version:>12}")

    bake = spot_baker(options.count)
    spot = bake(0)
    note = f"{len(spot.surfels):,} surfels, peak {peak:.0f} MB"
    report("Spot: bake", median_ms(bake, 3), blender.get("scatter POISSON"), note)
    folder = DATA / "cloth"
    maps = folder / "hardness.png", folder / "softness.png"
    cloth = ss.bake(ss.load_mesh(folder / "sheet.obj"), *maps, count=options.count)
    spot_poses = [spot_pose(spot, run) for run in range(POSES + 1)]
    cloth_poses = [wave_transforms(cloth, 0.2 * run) for run in range(POSES + 1)]
    for device in devices:
        time_poses("Spot", spot, spot_poses, device, blender.get("armature dual quaternion"))
        time_poses("Cloth", cloth, cloth_poses, device, blender.get("armature dual quaternion"))
    for skinning in ("dual quaternion", "linear") if blender else ():
        peer = blender[f"armature {skinning}"]
        report("Spot, add-on: frame change", blender["frame change"], peer, f"{skinning} armature")
    if "gpu" in devices:
        frame = ss.Player(spot).pose(spot_poses[0])
        camera = ss.Camera.framing(frame)
        ms = median_ms(lambda _: ss.render(frame, camera=camera, size=(1920, 1080)), 3)
        report("Spot, gpu: render at 1080p", ms)


if __name__ == "__main__":
    main()
