import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

import structsurfel as ss
from structsurfel._base.images import read_image

RGB = np.array([[(230, 25, 75), (255, 255, 255)], [(0, 0, 0), (60, 180, 75)]], np.uint8)
GREY = np.array([[0, 100], [200, 255]], np.uint8)


def opaque(pixels):
    colors = pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
    return np.dstack([colors, np.full((2, 2), 255)])


def png(width, height, depth, rows):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)))
        + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("rgb.png", Image.fromarray(RGB), RGB),
        ("rgb.tga", Image.fromarray(RGB), RGB),
        ("rgb.bmp", Image.fromarray(RGB), RGB),
        ("cmyk.tif", Image.fromarray(RGB).convert("CMYK"), RGB),
        ("indexed.png", Image.fromarray(RGB).quantize(4), RGB),
        ("grey.png", Image.fromarray(GREY), GREY),
        ("grey16.png", Image.fromarray(GREY.astype(np.uint16) * 257), GREY),
        ("dark16.png", Image.fromarray(GREY.astype(np.uint16)), GREY * 0),
        ("float.tif", Image.fromarray(GREY.astype(np.float32) / 255), GREY),
        ("bits.png", Image.fromarray(GREY > 128), (GREY > 128) * 255),
    ],
)
def test_modes_and_formats(tmp_path, name, image, expected):
    image.save(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name, "map"), opaque(expected))
    assert np.array_equal(read_image(image, "map"), opaque(expected))


def test_sixteen_bit_colour(tmp_path):
    (tmp_path / "a.png").write_bytes(png(2, 2, 16, (RGB.astype(int) * 257).astype(">u2")))
    assert np.array_equal(read_image(tmp_path / "a.png", "map"), opaque(RGB))


def test_transparent_palette_entry(tmp_path):
    image = Image.fromarray(RGB).quantize(4)
    image.save(tmp_path / "a.png", transparency=image.getpixel((1, 0)))
    assert read_image(tmp_path / "a.png", "map")[..., 3].tolist() == [[255, 0], [255, 255]]


@pytest.mark.parametrize("pixels", [RGB, GREY])
def test_arrays_of_any_type_and_layout(pixels):
    for array in (pixels, pixels / 255, pixels.tolist(), np.asfortranarray(pixels, np.int64)):
        assert np.array_equal(read_image(array, "map"), opaque(pixels))


def test_arrays_need_no_pillow_and_files_name_it():
    script = f"""
import sys; sys.modules["PIL"] = None
import structsurfel as ss
print(ss.Material(texture=[[0, 255]]).texture.shape)
try: ss.Material(texture={__file__!r})
except ss.Error as error: print(error)"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "(1, 2, 4)" in output
    assert "pip install pillow" in output


@pytest.mark.parametrize(
    ("contents", "error", "message"),
    [
        (None, FileNotFoundError, "no such file"),
        (b"", ValueError, "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", ValueError, "not an image"),
        (png(2, 2, 8, RGB)[:-25], ValueError, "damaged"),
        (png(50_000, 50_000, 8, RGB), ss.LimitError, "scale it down"),
    ],
)
def test_bad_files(tmp_path, contents, error, message):
    if contents is not None:
        (tmp_path / "map.png").write_bytes(contents)
    with pytest.raises(error, match=rf"map\.png.*{message}") as caught:
        read_image(tmp_path / "map.png", "hardness")
    assert isinstance(caught.value, ss.Error)


@pytest.mark.parametrize("array", [np.zeros((0, 4, 3)), np.zeros((2, 2, 5)), [1, 2], None])
def test_bad_arrays(array):
    with pytest.raises(ss.InputError, match="hardness"):
        read_image(array, "hardness")
