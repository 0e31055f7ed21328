import sys

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

import structsurfel as ss


def ball(step, width=97, height=65):
    """A smoothly shaded ball that crosses a transparent picture, over a still strip."""
    y, x = np.indices((height, width))
    image = np.zeros((height, width, 4), np.uint8)
    image[..., :3] = np.dstack([x * 2.5, y * 3, 250 - x - y])
    image[..., 3] = ((np.hypot(x - 30 - 6 * step, y - 28) < 24) | (y > 56)) * 255
    return image


BALLS = [ball(step) for step in range(6)]
ON_WHITE = np.array([np.where(image[..., 3:], image[..., :3], 255) for image in BALLS], int)


def test_gif_has_true_steady_colours_and_keeps_time(tmp_path):
    ss.save_film(iter(BALLS), tmp_path / "a.gif", fps=24)
    with Image.open(tmp_path / "a.gif") as gif:
        read = [(f.convert("RGB"), f.info["duration"]) for f in ImageSequence.Iterator(gif)]
    frames = np.array([frame for frame, _ in read])
    assert sum(duration for _, duration in read) == 250
    assert np.abs(frames - ON_WHITE)[ON_WHITE < 255].mean() < 3
    assert (frames[(ON_WHITE == 255).all(axis=3)] == 255).all()
    assert (frames[:, 57:] == frames[0, 57:]).all()


def test_gif_of_one_flat_image(tmp_path):
    ss.save_film([np.full((4, 4, 3), 77, np.uint8)], tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.convert("RGB").getcolors() == [(16, (77, 77, 77))]


def test_mp4_of_an_odd_size(tmp_path):
    path = tmp_path / "-a b:c%d.mp4"
    ss.save_film(BALLS, path, fps=12)
    facts, *frames = imageio_ffmpeg.read_frames(str(path))
    assert (facts["fps"], facts["size"]) == (12, (98, 66))
    decoded = np.frombuffer(b"".join(frames), np.uint8).reshape(6, 66, 98, 3)
    assert np.abs(decoded[:, :65, :97] - ON_WHITE).mean() < 4


def test_mp4_names_its_library(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(ss.Error, match="pip install imageio-ffmpeg"):
        ss.save_film(BALLS, tmp_path / "a.mp4")


@pytest.mark.parametrize(("name", "last"), [("a.png", "a_0005.png"), ("##-a.png", "05-a.png")])
def test_png_frames(tmp_path, name, last):
    ss.save_film(np.array(BALLS), tmp_path / name)
    assert len(list(tmp_path.iterdir())) == 6
    with Image.open(tmp_path / last) as image:
        assert np.array_equal(image, BALLS[5])


@pytest.mark.parametrize(
    ("images", "name", "fps", "message"),
    [
        (BALLS, "a.avi", 24, r"\.gif, \.mp4 or \.png"),
        (BALLS, "a.gif", 0, "fps"),
        (BALLS, "a.gif", 60, "use MP4"),
        (BALLS[0], "a.gif", 24, "single image"),
        ([], "a.gif", 24, "no images"),
        ([], "a.mp4", 24, "no images"),
        ([*BALLS, ball(0, 50)], "a.mp4", 24, "image 6 differs"),
    ],
)
def test_a_refusal_keeps_the_old_file(tmp_path, images, name, fps, message):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(ss.InputError, match=message):
        ss.save_film(images, tmp_path / name, fps)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
