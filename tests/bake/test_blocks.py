import io

import numpy as np
import pytest
import shapes
from PIL import Image
from scipy import ndimage
from shapes import BLUE, GREEN, RED

import structsurfel as ss
from structsurfel.stages import merge

AS_SAVED = [
    "bottom_up.tga",
    "indexed.png",
    "no_seam_bleed.png",
    "off_white.png",
    "quality_80.jpg",
    "resized.png",
    "soft_brush.png",
    "transparent_background.png",
]


def labels_by_place(surfels):
    return surfels.block[np.lexsort(surfels.positions.T)]


def canvas(color=shapes.WHITE):
    return np.full((200, 300, 3), color, np.uint8)


def disc(x, y, radius):
    rows, columns = np.mgrid[:200, :300]
    return np.hypot(columns - x, rows - y) <= radius


def as_jpeg(image, quality=75):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    return Image.open(file)


def blurred(image, radius):
    return (
        ndimage.gaussian_filter(image.astype(float), (radius, radius, 0)).round().astype(np.uint8)
    )


def block_colors(hardness, count=30_000, **more):
    return sorted(
        map(tuple, merge(shapes.sheet(), hardness, count=count, **more)[1].colors.tolist())
    )


@pytest.mark.parametrize("count", [8000, 200_000])
def test_every_saved_form_of_spots_map_gives_the_clean_blocks(data, count):
    mesh = ss.load_mesh(data / "spot/spot_triangulated.obj")
    clean, clean_blocks = merge(mesh, data / "spot/hardness.png", count=count)
    assert len(clean_blocks) == 8
    assert {"#e6194b", "#3cb44b"} < set(clean_blocks.names)
    for name in AS_SAVED:
        surfels, blocks = merge(mesh, data / "spot/as_saved" / name, count=count)
        assert len(blocks) == 8, name
        misses = np.abs(blocks.colors[:, None].astype(int) - clean_blocks.colors).max(axis=2)
        assert misses.min(axis=1).max() <= 6, name
        same_block = np.append(misses.argmin(axis=1), -1)
        assert (same_block[labels_by_place(surfels)] == labels_by_place(clean)).mean() >= 0.97, name


def test_white_specks_along_seams_are_merged(data):
    mesh = ss.load_mesh(data / "spot/spot_triangulated.obj")
    surfels, _ = merge(mesh, data / "spot/as_saved/no_seam_bleed.png", count=200_000)
    x, y, z = surfels.positions.T
    back = (np.abs(x) < 0.1) & (y > 0) & (z > 0.3)
    assert back.sum() > 1000
    assert (surfels.block[back] >= 0).all()


def test_a_clean_map_is_taken_texel_for_texel():
    image = canvas()
    image[disc(80, 100, 60)], image[30:170, 142:220], image[30:170, 221:280] = RED, GREEN, BLUE
    surfels, blocks = merge(shapes.sheet(), image, spacing=0.00713)
    inner = surfels.radii > 0.007
    x, y, _ = (surfels.positions[inner] * 100).T
    clear = (np.abs(x - np.rint(x)) > 1e-3) & (np.abs(y - np.rint(y)) > 1e-3)
    painted = np.vstack([blocks.colors, shapes.WHITE])[surfels.block[inner]]
    assert (painted == image[199 - y.astype(int), x.astype(int)])[clear].all()


@pytest.mark.parametrize("blur", [0.5, 2, 6, 15])
@pytest.mark.parametrize("count", [2000, 250_000])
def test_a_blurred_border_gives_exactly_two_blocks(blur, count):
    image = canvas(RED)
    image[:, 150:] = BLUE
    surfels, blocks = merge(shapes.sheet(), blurred(image, blur), count=count)
    assert blocks.colors.tolist() == [list(BLUE), list(RED)]
    x = surfels.positions[:, 0]
    assert (surfels.block >= 0).all()
    assert (surfels.block == (x < 1.5))[np.abs(x - 1.5) > 0.06].all()


@pytest.mark.parametrize("ground", [shapes.WHITE, GREEN])
@pytest.mark.parametrize("save", [np.asarray, as_jpeg])
def test_a_small_solid_eye_is_a_block(ground, save):
    image = canvas(ground)
    image[:, :100], image[disc(200, 100, 5)] = RED, BLUE
    colors = np.array(block_colors(save(image)))
    assert len(colors) == (2 if ground == shapes.WHITE else 3)
    assert np.abs(colors - BLUE).max(axis=1).min() < 25


@pytest.mark.parametrize("right", [110, 100], ids=["apart", "touching"])
def test_nearly_equal_colours_are_two_blocks(right):
    image, near = canvas(), (RED[0] + 5, *RED[1:])
    image[20:180, 20:100], image[20:180, right:200] = RED, near
    assert block_colors(image) == [RED, near]


@pytest.mark.parametrize("save", [np.asarray, as_jpeg])
def test_separate_patches_of_one_colour_are_one_block(save):
    image = canvas()
    image[disc(70, 100, 50) | disc(220, 60, 30) | disc(220, 150, 12)] = RED
    model = ss.bake(shapes.sheet(), save(image), count=30_000)
    assert len(model.blocks) == 1
    assert not model.report.warnings


@pytest.mark.parametrize(("gap", "blur"), [(12, 4), (24, 10)])
def test_a_gap_that_is_blurred_until_no_white_is_left_stays_soft(gap, blur):
    image = canvas(RED)
    image[:, 150:] = BLUE
    image[:, 150 - gap // 2 : 150 + gap // 2] = shapes.WHITE
    surfels, blocks = merge(shapes.sheet(), blurred(image, blur), count=30_000)
    assert len(blocks) == 2
    assert (surfels.block[np.abs(surfels.positions[:, 0] - 1.5) < 0.008] == -1).all()


def test_spots_map_survives_worse_treatment(data):
    mesh = ss.load_mesh(data / "spot/spot_triangulated.obj")
    clean = np.array(Image.open(data / "spot/hardness.png").convert("RGB"))
    layer = np.array(Image.open(data / "spot/as_saved/transparent_background.png"))
    for hardness in (
        as_jpeg(clean),
        as_jpeg(clean[::2, ::2]),
        blurred(clean, 6),
        blurred(layer, 3),
    ):
        assert len(merge(mesh, hardness, count=100_000)[1]) == 8


@pytest.mark.parametrize(
    ("hardness", "doubt"),
    [(canvas((0, 0, 0)), "all black"), (blurred(shapes.two_blocks(0.1, 100), 5), "hard brush")],
)
def test_doubtful_maps_give_a_warning(hardness, doubt):
    (warning,) = ss.bake(shapes.sheet(), hardness, count=5000).report.warnings
    assert doubt in warning


def test_a_thin_line_is_a_block():
    image = canvas()
    image[:, :100], image[:, 200:202] = RED, BLUE
    assert block_colors(image) == [BLUE, RED]


def test_a_speck_of_a_blocks_very_colour_belongs_to_it():
    image = canvas()
    image[:, :100], image[100:102, 200:202] = RED, RED
    surfels, _ = merge(shapes.sheet(), image, spacing=0.01)
    assert (surfels.block[surfels.positions[:, 0] > 1.5] == 0).sum() == 4


def test_one_texel_for_each_block():
    image = np.array([[RED, shapes.WHITE, (115, 30, 115), BLUE]], np.uint8)
    assert block_colors(image) == [BLUE, (115, 30, 115), RED]


def test_blocks_merges_the_smallest():
    image = canvas(RED)
    image[:, 200:], image[disc(250, 100, 20)] = BLUE, GREEN
    model = ss.bake(shapes.sheet(), image, count=10_000, blocks=2)
    assert model.blocks.names == ("#1e1ec8", "#c81e1e")
    assert (model.surfels.block[model.surfels.positions[:, 0] > 2.05] == 0).all()
    assert "1 small block" in str(model.report)
    assert "only 3" in ss.bake(shapes.sheet(), image, count=10_000, blocks=5).report.warnings[0]


def test_strays_stay_on_their_own_surface():
    vertices, quads, uvs = shapes.patch(lambda u, v: (u, v, 0.0), 1, 1)
    uvs = uvs * (0.45, 1)
    mesh = ss.Mesh(
        np.vstack([vertices, vertices + (0, 0, 0.002)]),
        np.vstack([quads, quads + 4]),
        uvs=np.vstack([uvs, uvs + (0.55, 0)]),
    )
    image = canvas(RED)
    image[:, 150:] = BLUE
    image[90:110, 50:70] = np.random.default_rng(0).integers(0, 230, (20, 20, 3))
    surfels, blocks = merge(mesh, image, count=20_000)
    assert len(blocks) == 2
    assert (surfels.block == (surfels.positions[:, 2] < 0.001)).all()


def test_mirrored_uvs_give_a_warning():
    vertices, quads, uvs = shapes.patch(lambda u, v: (4 * u, v, 0.0), 2, 1)
    uvs[:, 0] = np.abs(2 * uvs[:, 0] - 1)
    image = canvas()
    image[:, :60], image[disc(200, 100, 40)] = BLUE, RED
    (warning,) = ss.bake(ss.Mesh(vertices, quads, uvs=uvs), image, count=10_000).report.warnings
    assert "mirrored" in warning
    assert "#c81e1e" in warning
    assert "#1e1ec8" not in warning


def test_colours_and_labels_for_each_vertex():
    mesh = shapes.sheet(cells=30)
    labels = np.select([mesh.vertices[:, 0] < 1.01, mesh.vertices[:, 0] > 1.99], [7, 3], -1)
    colors = np.select([labels[:, None] == 7, labels[:, None] == 3], [RED, BLUE], shapes.WHITE)
    labelled, blocks = merge(mesh, labels, count=8000)
    assert blocks.names == ("3", "7")
    assert np.abs(blocks.centers - [(2.475, 1, 0), (0.525, 1, 0)]).max() < 0.02
    assert np.array_equal(merge(mesh, colors, count=8000)[0].block, labelled.block)
    assert np.array_equal(merge(mesh, colors / 255, count=8000)[0].block, labelled.block)


def test_a_centre_is_the_centre_of_gravity_on_slanted_surface_too():
    vertices = [(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 1, 0), (2, 0, 1), (2, 1, 1)]
    mesh = ss.Mesh(vertices, [(0, 2, 3, 1), (2, 4, 5, 3)])
    expected = np.average([(0.5, 0.5, 0), (1.5, 0.5, 0.5)], axis=0, weights=[1, 2**0.5])
    assert (
        np.abs(merge(mesh, shapes.one_block(mesh), count=30_000)[1].centers - expected).max() < 0.02
    )


@pytest.mark.parametrize(("shift", "overshoot"), [(0, 1e-6), (0, 5e-4), (1, 0), (-2, 2e-4)])
def test_uvs_at_the_edge_of_the_map_do_not_read_its_far_side(shift, overshoot):
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    uvs = (corners[:, :2] - 0.5) * (1 + 2 * overshoot) + 0.5 + shift
    hardness = np.repeat(np.array([[RED, GREEN, BLUE]], np.uint8), 100, axis=1).repeat(8, axis=0)
    model = ss.bake(ss.Mesh(corners, [(0, 1, 2, 3)], uvs=uvs), hardness, count=20_000)
    offsets = model.surfels.positions[:, 0] - model.blocks.centers[model.surfels.block, 0]
    assert np.abs(offsets).max() < 0.2
    assert len(model._structure.neighbors) == 2
