from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from discs import BLUE, GREEN, RED, ball, discs, joined, sheet
from scipy.ndimage import binary_dilation, binary_erosion

import structsurfel as ss

pytestmark = pytest.mark.usefixtures("each_disc_renderer")

FRONT = ss.Camera((0, 0, 5), (0, 0, 0))
CLOSE = ss.Camera((0, 0, 2), (0, 0, 0))


def draw(surfels, camera=FRONT, size=96, **options):
    return ss.render(surfels, camera=camera, size=size, **options).astype(int)


def premultiplied(image):
    """What is seen: the colour of a transparent pixel counts for nothing."""
    return np.dstack([image[..., :3] * image[..., 3:] / 255, image[..., 3]])


def cast_rays(surfels, camera, width, height):
    """The index of the first disc that each pixel's ray hits, or -1."""
    ahead = (camera.target - camera.eye) / np.linalg.norm(camera.target - camera.eye)
    right = np.cross(ahead, camera.up) / np.linalg.norm(np.cross(ahead, camera.up))
    pitch = 2 * np.tan(np.radians(camera.fov) / 2) / min(width, height)
    row, column = np.mgrid[:height, :width, :1][:2] + 0.5
    rays = ahead + pitch * (
        (column - width / 2) * right + (height / 2 - row) * np.cross(right, ahead)
    )
    centers = surfels.positions - camera.eye
    depths = np.sum(centers * surfels.normals, axis=1) / (rays @ surfels.normals.T)
    misses = np.linalg.norm(depths[..., None] * rays[:, :, None] - centers, axis=-1)
    depths[(misses > surfels.radii) | (depths < 0)] = np.inf
    return np.where(np.isfinite(depths.min(axis=-1)), depths.argmin(axis=-1), -1)


@pytest.mark.parametrize("seed", range(8))
def test_a_disc_covers_the_rays_that_hit_it(seed):
    rng = np.random.default_rng(seed)
    camera = ss.Camera(rng.normal(size=3) * 0.2 + (0, 0, 2), (0, 0, 0), rng.normal(size=3), fov=80)
    disc = discs(rng.uniform(-0.6, 0.6, 3), rng.normal(size=3), (0.3, 1.0)[seed % 2])
    alpha = draw(disc, camera, (400, 300))[..., 3]
    hit = cast_rays(disc, camera, 400, 300) == 0
    assert hit.sum() > 100
    assert (alpha[binary_erosion(hit, iterations=2)] == 255).all()
    assert (alpha[~binary_dilation(hit, iterations=3)] == 0).all()
    outline = (hit & ~binary_erosion(hit, border_value=1)).sum()
    assert abs(alpha.sum() / 255 - hit.sum()) < 0.25 * outline


def test_the_nearest_disc_is_seen_in_any_order():
    places = [(-0.3, 0.2, 0), (0.2, 0.3, 1), (0, -0.1, -1)]
    scene = discs(places, [(0.3, 0, 1), (0, 0.3, -1), (0, 0, 1)], 0.5, [RED, GREEN, BLUE])
    image, nearest = draw(scene), cast_rays(scene, FRONT, 96, 96)
    for index in range(3):
        inside = binary_erosion(nearest == index, iterations=2)
        assert inside.any()
        assert (image[inside][:, :3].argmax(axis=1) == index).all()
    backwards = discs(places[::-1], scene.normals[::-1], 0.5, scene.colors[::-1])
    assert np.abs(draw(backwards) - image).max() <= 1


@pytest.mark.parametrize("side", [3, 12, 100, 700])
def test_a_sheet_is_one_smooth_surface_at_any_disc_size(side):
    image = draw(sheet(side, (200, 120, 40)), CLOSE if side < 700 else FRONT, 64)[12:-12, 12:-12]
    assert (image[..., 3] == 255).all()
    assert max(np.abs(np.diff(image, axis=axis)).max() for axis in (0, 1)) <= 2
    np.testing.assert_allclose(image[20, 20, :3], (200, 120, 40), rtol=0.12)


def test_a_ball_looks_the_same_coarse_and_fine():
    coarse, fine = (
        draw(ball(count, (90, 160, 220)), background="white") for count in (5000, 200_000)
    )
    assert np.abs(coarse - fine).mean() < 0.5
    assert coarse[30, 36, 2] > coarse[70, 60, 2] + 40  # Lit from the upper left.


def test_overlaps_blend_in_linear_light():
    even = draw(discs((0, 0, 0), (0, 0, 1), 1, (188, 188, 0)))
    mixed = draw(discs([(-0.3, 0, 0), (0.3, 0, 0)], (0, 0, 1), 1, [RED, GREEN]))
    assert np.abs(mixed[48, 47:49].mean(axis=0) - even[48, 48]).max() <= 2
    across = mixed[48, 25:71]
    assert (np.diff(across[:, 0]) <= 1).all()
    assert np.abs(np.diff(across[:, 0])).max() < 25


def test_both_sides_are_lit_alike():
    flipped = replace(ball(3000), normals=-ball(3000).normals)
    outward, inward = draw(ball(3000)), draw(flipped)
    inside = binary_erosion(outward[..., 3] == 255, iterations=2)
    assert np.abs(inward - outward)[inside].max() <= 1
    assert np.abs(draw(sheet(20, facing=-1)) - draw(sheet(20))).max() <= 1


@pytest.mark.parametrize("side", [20, 300])
@pytest.mark.parametrize("eye", [(0, 0, 5), (4, 1, 2), (-1, 3, -3)])
@pytest.mark.parametrize("spacings", [0, 0.05, 1])
def test_the_far_side_of_a_thin_part_stays_hidden(side, eye, spacings):
    part = joined(sheet(side, RED), sheet(side, BLUE, -spacings * 2 / side, facing=-1))
    camera, near = ss.Camera(eye, (0, 0, 0)), sheet(side, RED if eye[2] > 0 else BLUE)
    expected = draw(near, camera, 64)
    inside = binary_erosion(expected[..., 3] == 255, iterations=4)
    assert inside.sum() > 100
    assert np.abs(draw(part, camera, 64) - expected)[inside].max() <= 2


def test_a_layer_one_spacing_behind_stays_hidden():
    layers = joined(sheet(20, RED), sheet(20, BLUE, z=-0.1))
    assert np.abs(draw(layers, CLOSE) - draw(sheet(20, RED), CLOSE)).max() <= 1


@pytest.mark.parametrize("height", [-0.01, 0, 0.01, 1])
def test_a_new_disc_fades_in_from_nothing(height):
    ground = sheet(21)
    before = draw(ground)
    changes = []
    for radius in (0, 1e-4, 1e-3, 1e-2, 0.1):
        grown = joined(ground, discs((0.033, 0.021, height), (0.1, 0, 1), radius, GREEN))
        changes.append(np.abs(draw(grown) - before).max())
    assert changes == sorted(changes)
    assert changes[0] == 0
    assert changes[1] <= 1
    assert changes[-1] > 100


@pytest.mark.parametrize("step", np.eye(3))
def test_a_hundredth_of_a_spacing_does_not_flicker(step):
    stripes = np.where(ball(12_000).positions[:, :1] % 0.5 < 0.25, RED, (240, 240, 240))
    scene = joined(ball(12_000, stripes), ball(3000, BLUE, 0.5, (0.6, 0.2, 1.3)))
    moved = replace(scene, positions=scene.positions + 0.01 * scene.radii[0] * step)
    before, after = (premultiplied(draw(surfels, size=200)) for surfels in (scene, moved))
    assert (before != after).any()
    assert (np.abs(after - before).max(axis=2) > 8).sum() < 0.001 * (before[..., 3] > 0).sum()


def test_outlines_are_smooth_with_straight_alpha():
    image = draw(discs((0, 0, 0), (0, 0, 1), 1, (40, 200, 90)))
    rim = (image[..., 3] > 0) & (image[..., 3] < 255)
    assert len(np.unique(image[rim, 3])) > 20
    assert np.abs(image[rim, 1] - image[48, 48, 1]).max() < 12
    assert (image[image[..., 3] == 0] == 0).all()


@pytest.mark.parametrize(
    ("background", "corner"),
    [
        ("white", (255, 255, 255, 255)),
        ("#102030", (16, 32, 48, 255)),
        ((1, 2, 250), (1, 2, 250, 255)),
        ((1.0, 0.0, 0.0, 0.2), (255, 0, 0, 51)),
    ],
)
def test_backgrounds(background, corner):
    image = draw(sheet(9), background=background)
    assert tuple(image[0, 0]) == corner
    assert np.array_equal(image[48, 48], draw(sheet(9))[48, 48])


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e5, 0), (1e-12, 0), (1e15, 0), (1, 900)])
def test_size_and_place_do_not_matter(scale, shift):
    unit = joined(ball(2000), ball(500, BLUE, 0.5, (1, 0, 1)))
    other = replace(unit, positions=unit.positions * scale + shift, radii=unit.radii * scale)
    expected, actual = (draw(surfels, None, background="grey") for surfels in (unit, other))
    assert np.abs(actual - expected).mean() < 0.05


def test_from_inside_a_ball_every_ray_hits():
    inside = ss.Camera((0.1, 0.2, 0.3), (1, 0, 0), fov=140)
    assert (draw(ball(2000), inside)[..., 3] == 255).all()


def test_nothing_in_sight_gives_the_background():
    assert not draw(ball(100), ss.Camera((0, 0, 5), (0, 0, 9))).any()
    assert not draw(discs([], (0, 0, 1), 1), None).any()
    assert not draw(discs((0, 0, 0), (0, 0, 1), 0), None).any()


@pytest.mark.parametrize("size", [(1, 1), (7, 3), (8192, 2), (2, 8192)])
def test_odd_sizes(size):
    image = ss.render(sheet(9), camera=CLOSE, size=size)
    assert (image.shape, image.dtype) == ((size[1], size[0], 4), np.uint8)
    assert image[size[1] // 2, size[0] // 2, 3] == 255


def test_bands_of_a_large_picture_meet_unseen():
    scene = ball(300, np.random.default_rng(0).integers(256, size=(300, 3)), radius=0.7)
    banded, whole = (premultiplied(draw(scene, size=(32, height))) for height in (8192, 64))
    assert np.abs(banded[4096 - 32 : 4096 + 32] - whole).mean() < 0.05
    assert np.abs(banded[4095:4097] - whole[31:33]).max() <= 2


def test_threads_get_their_own_pictures():
    jobs = [(ball(200, color), size) for color in (RED, GREEN, BLUE) for size in (32, 32, 48)]
    with ThreadPoolExecutor(4) as pool:
        images = list(pool.map(lambda job: draw(job[0], size=job[1]), jobs))
    for (surfels, size), image in zip(jobs, images, strict=True):
        assert np.array_equal(image, draw(surfels, size=size))


def test_colouring_by_block_and_by_generated():
    places = [(x, 0, 0) for x in (-0.9, -0.3, 0.3, 0.9)]
    surfels = discs(places, (0, 0, 1), 0.25, GREEN, [1, 0, -1, -1], [False, False, False, True])
    blocks = ss.Blocks(("a", "b"), np.array([RED, BLUE], np.uint8), np.zeros((2, 3), np.float32))
    model = ss.Model(surfels, blocks, None, 0.25, np.zeros(3), None, None)
    grey, hard, orange = (214, 214, 214), (120, 140, 170), (255, 110, 20)
    for color_by, colors in [
        ("color", GREEN),
        ("block", [BLUE, RED, grey, grey]),
        ("generated", [hard, hard, grey, orange]),
    ]:
        expected = draw(discs(places, (0, 0, 1), 0.25, colors))
        assert np.array_equal(draw(model, color_by=color_by), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 0}, "size must be"),
        ({"size": (64, -1)}, "size must be"),
        ({"size": 10.5}, "size must be"),
        ({"size": (1, 2, 3)}, "size must be"),
        ({"size": "big"}, "size must be"),
        ({"size": (10**12, 1)}, "at most 8192"),
        ({"device": "cuda"}, "device must be"),
        ({"camera": (0, 0, 5)}, "ss.Camera"),
        ({"color_by": "normal"}, "color_by must be"),
        ({"color_by": "block"}, "no blocks to colour by"),
        ({"background": "whiet"}, "not a colour"),
        ({"background": (0, 0)}, "background must have the shape"),
        ({"background": (0, 0, 300)}, "background holds 300"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ss.InputError, match=message):
        ss.render(sheet(3), **options)


def test_bad_subjects():
    with pytest.raises(ss.InputError, match="or splats, not ndarray"):
        ss.render(np.eye(3))
    with pytest.raises(ss.InputError, match="nothing to draw"):
        ss.render([])
    with pytest.raises(ss.InputError, match="radii must have the shape"):
        ss.render(replace(sheet(3), radii=np.ones(2)))
    for fault in (discs((0, np.nan, 0), (0, 0, 1), 1), discs((0, 0, 0), (0, 0, 1), -1)):
        with pytest.raises(ss.InputError, match="surfel 9 cannot be drawn"):
            draw(joined(sheet(3), fault))


@pytest.mark.parametrize("side", [20, 300])
def test_a_floor_seen_at_a_glancing_angle_is_opaque(side):
    camera = ss.Camera((0, -4, 0.5), (0, 0, 0), (0, 0, 1))
    scene = joined(sheet(side, RED), ball(2000, BLUE, 0.5, (0, 1.5, -0.55)))
    floor = draw(sheet(side, RED), camera, 256)
    inside = binary_erosion(floor[..., 3] > 128, iterations=3)
    assert inside.sum() > 2000
    assert (floor[inside, 3] == 255).all()
    assert np.abs(draw(scene, camera, 256) - floor)[inside].max() <= 2


def test_a_posed_frame_is_framed_and_drawn_as_its_moved_model():
    square = ss.Mesh([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2, 3]])
    model = ss.bake(square, np.zeros(4, int), count=400)
    moved = np.eye(4)
    moved[:3, 3] = (3, -2, 1)
    frame = ss.Player(model).pose([moved])
    expected, actual = (premultiplied(draw(it, None, color_by="block")) for it in (model, frame))
    assert (expected[..., 3] == 255).mean() > 0.5
    assert np.abs(actual - expected).max() <= 2


def test_thousands_of_discs_in_one_place_do_not_overflow_the_sums():
    one = discs((0, 0, 0), (0.3, 0, 1), 0.2, (250, 120, 30))
    inside = binary_erosion(draw(one)[..., 3] == 255)
    assert inside.sum() > 50
    assert np.abs(draw(joined(*[one] * 9000)) - draw(one))[inside].max() <= 1


def test_a_disc_grows_smoothly_from_one_way_of_filling_to_the_other():
    # Its box passes 32 samples, where the rasteriser takes over.
    radii = np.linspace(0.19, 0.25, 61)
    images = [premultiplied(draw(discs((0, 0, 0), (0.2, 0.1, 1), r, GREEN))) for r in radii]
    steps = np.abs(np.diff(images, axis=0)).sum(axis=(1, 2, 3))
    assert 0.7 * np.median(steps) < steps.min() <= steps.max() < 1.3 * np.median(steps)
