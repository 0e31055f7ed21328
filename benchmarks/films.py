"""A film from the command line, beside drawing its frames and then encoding them plainly."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import scenes
from PIL import Image
from timing import median_ms, report

import structsurfel as ss
from structsurfel._base.arrays import Bytes

SIZE = (1920, 1080)
SIDES = f"{SIZE[0]}x{SIZE[1]}"
FRAMES, FPS, RUNS = 100, 25, 3


def timed_ms(work: Callable[[], object]) -> float:
    return median_ms(lambda _: work(), RUNS)


def by_pillow(images: list[Bytes], path: Path) -> None:
    first, *others = (Image.fromarray(image).convert("RGB") for image in images)
    first.save(path, save_all=True, append_images=others, duration=1000 // FPS, loop=0)


def by_ffmpeg(images: list[Bytes], path: Path) -> None:
    """With our codec and quality."""
    command = [
        *(
            imageio_ffmpeg.get_ffmpeg_exe(),
            "-v",
            "error",
            "-y",
            "-f",
            "rawvideo",
            "-pix_fmt",
            "rgb0",
        ),
        *("-s", SIDES, "-r", str(FPS), "-i", "pipe:"),
        *("-c:v", "libx264", "-crf", "17", "-pix_fmt", "yuv420p", str(path)),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin is not None
        encoder.stdin.writelines(image.data for image in images)


def main() -> None:
    model = scenes.spot()
    there_and_back = np.abs(np.arange(FRAMES) % (2 * scenes.POSES) - scenes.POSES)
    poses = np.array(scenes.spot_poses(model))[there_and_back]
    player, images = ss.Player(model), list[Bytes]()
    camera = ss.Camera.framing(
        map(player.pose, poses[: scenes.POSES + 1]), aspect=SIZE[0] / SIZE[1]
    )

    def draw(pose: np.ndarray) -> Bytes:
        return ss.render(player.pose(pose), camera=camera, size=SIZE, background="white")

    images += map(draw, poses)
    drawing = timed_ms(lambda: [draw(pose).shape for pose in poses])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "a.ssf")
        np.save(folder / "a.npy", poses)
        for suffix, encode in {"gif": by_pillow, "mp4": by_ffmpeg}.items():
            line = f"render a.ssf --transforms a.npy -o a.{suffix} --fps {FPS} --size {SIDES}"
            # With compiled modules, as an installed package has them.
            command = [
                sys.executable,
                "-E",
                "-X",
                f"pycache_prefix={folder}",
                "-m",
                "structsurfel",
                *line.split(),
            ]
            ms = timed_ms(
                partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
            )
            encoding = timed_ms(partial(encode, images, folder / f"peer.{suffix}"))
            note = f"{drawing:,.0f} ms to draw, and {encoding:,.0f} to encode"
            report(f"{FRAMES} frames at 1080p as {suffix.upper()}", ms, drawing + encoding, note)


if __name__ == "__main__":
    main()
