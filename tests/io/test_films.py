import sys
import tracemalloc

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
    frames, delays = read_gif(tmp_path / "a.gif")
    assert delays.sum() == 250
    assert np.abs(frames - ON_WHITE)[ON_WHITE < 255].mean() < 3
    assert (frames[(ON_WHITE == 255).all(axis=3)] == 255).all()
    assert (frames[:, 57:] == frames[0, 57:]).all()


def test_gif_of_one_flat_image(tmp_path):
    ss.save_film([np.full((4, 4, 3), 77, np.uint8)], tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.convert("RGB").getcolors() == [(16, (77, 77, 77))]


def read_gif(path):
    """The frames, and their delays in milliseconds."""
    with Image.open(path) as gif:
        read = [(f.convert("RGB"), f.info["duration"]) for f in ImageSequence.Iterator(gif)]
    return np.array([frame for frame, _ in read], int), np.array([delay for _, delay in read])


@pytest.mark.parametrize("fps", [0.002, 0.7, 24, 33.3, 49.9, 50, 50.1, 60, 100, 141.2, 3000])
def test_gif_shows_each_image_on_time(tmp_path, fps):
    for count in (1, 2, 3, 7, 60, 101):
        images = (np.full((2, 2), 2 * number, np.uint8) for number in range(count))
        ss.save_film(images, tmp_path / "a.gif", fps)
        frames, delays = read_gif(tmp_path / "a.gif")
        assert delays.min() >= 20  # Browsers slow down any shorter one.
        assert abs(delays.sum() - max(1000 * count / fps, 20)) <= 5.001
        numbers, starts = frames[:, 0, 0, 0] / 2, np.cumsum(delays) - delays
        # The palette may miss a grey by 4 levels, which is 2 images.
        assert np.abs(numbers - starts / 1000 * fps).max() <= 3
        assert len(frames) == count or fps > 50


def test_gif_follows_colours_that_come_late_and_keeps_still_areas_still(tmp_path):
    ramp = np.tile(np.linspace(0, 255, 64)[:, None], (48, 1, 1))
    tints = np.repeat([(1, 0, 0), (0, 1, 0), (0.3, 0.3, 1), (1, 1, 0)], 40, axis=0)
    images = np.array([np.roll(ramp, step, 1) * tint for step, tint in enumerate(tints)], np.uint8)
    images[:, 40:] = ramp[40:] * (0.9, 0.5, 0.7)
    images[:, :4] = 255
    ss.save_film(images, tmp_path / "a.gif")
    frames, _ = read_gif(tmp_path / "a.gif")
    assert np.abs(frames - images).mean(axis=(1, 2, 3)).max() < 1.5
    assert (frames[:, 40:] == frames[0, 40:]).all()
    # ffmpeg's decoder agrees with Pillow's.
    _, *decoded = imageio_ffmpeg.read_frames(
        str(tmp_path / "a.gif"), output_params=["-fps_mode", "passthrough"]
    )
    assert b"".join(decoded) == frames.astype(np.uint8).tobytes()


def test_images_may_come_in_one_buffer(tmp_path):
    def refilled(buffer):
        for image in BALLS:
            buffer[:] = image
            yield buffer

    ss.save_film(refilled(BALLS[0].copy()), tmp_path / "a.gif")
    assert np.abs(read_gif(tmp_path / "a.gif")[0] - ON_WHITE).mean() < 2


@pytest.mark.parametrize("name", ["a.gif", "a.mp4", "a.png"])
def test_memory_does_not_grow_with_the_frames(tmp_path, name):
    def peak(count):
        tracemalloc.start()
        ss.save_film((ball(step % 9) for step in range(count)), tmp_path / name)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(400) < peak(60) + 20 * BALLS[0].nbytes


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


@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("a.png", "a_0005.png"),
        ("##-a.png", "05-a.png"),
        ("a#.png", "a5.png"),
        ("take#7 f-##.png", "take#7 f-05.png"),
        ("take#7 f-#.png", "take#7 f-5.png"),
        ("f-### take#7.png", "f-005 take#7.png"),
        ("f-### in C#.png", "f-005 in C#.png"),
        ("a##b###.png", "a##b005.png"),
        ("take#7.png", "take#7_0005.png"),
        ("v1.##.png", "v1.05.png"),
    ],
)
def test_png_frames(tmp_path, name, last):
    (tmp_path := tmp_path / "shot ##").mkdir()
    ss.save_film(np.array(BALLS), tmp_path / name)
    assert len(list(tmp_path.iterdir())) == 6
    with Image.open(tmp_path / last) as image:
        assert np.array_equal(image, BALLS[5])


@pytest.mark.parametrize(
    ("images", "name", "fps", "message"),
    [
        (BALLS, "a.avi", 24, r"\.gif, \.mp4 or \.png"),
        (BALLS, "a.gif", 0, "fps"),
        (BALLS, "a.gif", 0.001, "up to 655 seconds"),
        ([np.zeros((1, 65_536), np.uint8)], "a.gif", 24, "65,535 pixels"),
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


@pytest.mark.parametrize(
    "color", [(255, 0, 0, 255), (10, 200, 90, 255), (0, 40, 255, 128), (9, 9, 9, 0)]
)
def test_mp4_keeps_its_colours(tmp_path, color):
    ss.save_film([np.full((33, 47, 4), color, np.uint8)] * 2, tmp_path / "a.mp4")
    facts, frame, _ = imageio_ffmpeg.read_frames(str(tmp_path / "a.mp4"))
    assert facts["pix_fmt"].startswith("yuv420p(tv, bt709")
    expected = 255 - (255 - np.array(color[:3])) * color[3] / 255
    assert np.abs(np.frombuffer(frame, np.uint8).reshape(-1, 3) - expected).max() <= 3
