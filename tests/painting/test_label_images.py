"""Grey and indexed hardness maps, whose values are labels."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import structsurfel as ss
from structsurfel._painting.label_images import read_hardness

CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
CARD = ss.Mesh(np.pad(CORNERS, ((0, 0), (0, 1))), [(0, 1, 2, 3)], uvs=CORNERS)


def stripes(values, dtype=np.uint8, width=8):
    return np.tile(np.repeat(np.array(values, dtype), width), (32, 1))


def found(hardness, columns):
    """The name of the block in each stripe, or None where it is soft."""
    surfels, blocks = ss.stages.merge(CARD, hardness, count=8000)
    place = surfels.positions[:, 0] * columns
    names = []
    for column in range(columns):
        (block,) = np.unique(surfels.block[np.abs(place - column - 0.5) < 0.35])
        names.append(blocks.names[block] if block >= 0 else None)
    assert len(blocks) == len(set(names) - {None})
    return names


@pytest.mark.parametrize("form", ["array", "pillow", "a.png", "a.tif"])
@pytest.mark.parametrize(
    ("values", "dtype", "soft"),
    [
        ([3, 0, 1, 255, 2, 254], np.uint8, 255),
        (range(1, 41), np.uint8, None),
        (range(248, 256), np.uint8, 255),
        ([1, 2, 255, 3], np.uint16, 255),
        ([1001, 255, 65535, 1000, 256, 65534], np.uint16, 65535),
        ([1000, 20000, 40000], np.uint16, None),
    ],
)
def test_each_value_is_a_block_of_that_name(tmp_path, form, values, dtype, soft):
    image = stripes(values, dtype)
    if form != "array":
        image = Image.fromarray(image)
    if "." in form:
        image.save(tmp_path / form)
        image = tmp_path / form
    assert found(image, len(values)) == [None if it == soft else str(it) for it in values]


@pytest.mark.parametrize("dtype", [np.int64, np.float32])
def test_an_array_may_have_negative_and_large_labels(dtype):
    assert found(stripes([70000, -1, 0], dtype), 3) == ["70000", None, "0"]


def test_a_texel_for_each_label():
    assert found(np.arange(1, 7, dtype=np.uint8)[None], 6) == list("123456")


def test_an_indexed_map_goes_by_index_if_its_colours_are_alike(tmp_path):
    image = Image.fromarray(stripes([0, 1, 2, 3, 4]))
    image.putpalette([9, 0, 0, 9, 0, 0, 255, 255, 255, 10, 0, 0, 11, 0, 0])
    image.save(tmp_path / "a.png", transparency=4)
    assert found(tmp_path / "a.png", 5) == ["0", "1", None, "3", None]
    image.putpalette([level for grey in (7, 5, 255, 6, 4) for level in [grey] * 3])
    assert found(image, 5) == ["7", "5", None, "6", "4"]


def test_greys_that_colours_can_name_keep_those_names():
    assert found(stripes([10, 20, 250, 30], width=4), 4) == ["#0a0a0a", "#141414", None, "#1e1e1e"]
    as_rgb = Image.fromarray(stripes([2, 255, 1])).convert("RGB")
    assert found(as_rgb, 3) == ["#020202", None, "#010101"]
    assert ss.bake(CARD, as_rgb, count=500).blocks.colors.tolist() == [[1, 1, 1], [2, 2, 2]]


def test_hundreds_of_labels_in_a_grid():
    labels = np.arange(300, dtype=np.uint16).reshape(15, 20).repeat(8, 0).repeat(8, 1)
    assert ss.stages.merge(CARD, labels, count=30_000)[1].names == tuple(map(str, range(300)))
    sampled = ss.stages.sample(CARD, hardness=labels, count=2000)
    x, y = (sampled.positions[:, :2] * (20, 15)).T
    inside = (np.abs(x % 1 - 0.5) < 0.49) & (np.abs(y % 1 - 0.5) < 0.49)
    assert np.array_equal(
        sampled.attributes["label"][inside], (20 * (14 - y // 1) + x // 1)[inside]
    )


@pytest.mark.parametrize("ink", [0, 128, 220])
@pytest.mark.parametrize("blur", [0, 0.6, 3, 40])
def test_a_grey_painting_stays_one(tmp_path, ink, blur):
    image = Image.new("L", (512, 512), 255)
    ImageDraw.Draw(image).ellipse((120, 120, 400, 400), ink)
    image = image.filter(ImageFilter.GaussianBlur(blur))
    image.save(tmp_path / "a.jpg", quality=80)
    deep = np.asarray(image).astype(np.uint16) * 257
    methods = Image.Quantize.MEDIANCUT, Image.Quantize.FASTOCTREE
    indexed = [image.convert("RGB").quantize(32, method) for method in methods]
    for saved in (image, tmp_path / "a.jpg", *indexed, deep):
        assert read_hardness(saved, "hardness")[1] is None


def test_the_saved_classes_on_the_command_line(data, cli, tmp_path):
    corners = "".join(f"v {u} {v} 0\nvt {u} {v}\n" for u, v in CORNERS)
    (tmp_path / "card.obj").write_text(corners + "f 1/1 2/2 3/3 4/4\n")
    cli(f"bake card.obj --hardness {data}/as_saved/maps/classes8.png --count 5000 -o a.ssf")
    assert ss.load_model(tmp_path / "a.ssf").blocks.names == tuple("12345678")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("count", [2, 4, 8])
def test_specks_and_a_thin_void_leave_the_labels_as_they_are(count, dtype):
    image = stripes(range(1, count + 1), dtype, 64).repeat(16, axis=0)
    image[5, 5:8], image[:, 64] = (20, 21, 22), 255
    assert found(image, count) == [str(label + 1) for label in range(count)]


def test_labels_that_pillow_would_cut_to_zeros_are_refused(tmp_path):
    deep = stripes([1, 2], np.uint16)[..., None].repeat(3, axis=2)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    with pytest.raises(ss.InputError, match="grey with no alpha"):
        ss.bake(CARD, tmp_path / "a.png")
