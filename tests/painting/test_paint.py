import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import pdist

import structsurfel as ss
from structsurfel import paint

SHEET = ss.Mesh(
    [(0, 0, 0), (3, 0, 0), (3, 2, 0), (0, 2, 0)],
    [(0, 1, 2, 3)],
    uvs=[(0, 0), (1, 0), (1, 1), (0, 1)],
)


def patches(image):
    """The (u, v) centre and the colour of each painted patch, which must be of one colour."""
    labels, count = ndimage.label((image != 255).any(axis=2))
    found = []
    for label in range(1, count + 1):
        rows, columns = np.nonzero(labels == label)
        assert (image[rows, columns] == image[rows[0], columns[0]]).all()
        u, v = (columns.mean() + 0.5) / image.shape[1], 1 - (rows.mean() + 0.5) / image.shape[0]
        found.append(((u, v), image[rows[0], columns[0]]))
    return np.array([center for center, _ in found]), np.array([color for _, color in found])


def texel(image, uvs):
    height, width = image.shape[:2]
    columns, rows = (np.floor(np.asarray(uvs) * (width, height)).astype(int) % (width, height)).T
    return image[height - 1 - rows, columns]


def test_palette_is_distinct_not_white_and_stable():
    colors = paint.palette(500)
    assert pdist(colors.astype(float)).min() > 20
    assert colors.min(axis=1).max() < 150
    assert np.array_equal(paint.palette(7), colors[:7])


@pytest.mark.parametrize("gap", [0.01, 0.4, 0.9])
def test_cloth_grid_blocks(gap):
    hardness, softness = paint.cloth_grid(6, 4, gap=gap, dots=0)
    centers, colors = patches(hardness)
    cells = centers * (6, 4) - 0.5
    assert softness is None
    assert np.allclose(cells, np.rint(cells))
    assert len(cells) == 24
    assert np.array_equal(colors, paint.palette(24)[np.rint(cells).astype(int) @ (1, 6)])
    assert (hardness != 255).any(axis=2).mean() == pytest.approx((1 - gap) ** 2, abs=0.02)


@pytest.mark.parametrize(("dots", "across", "gap"), [(4, 2, 0.4), (4, 2, 0.9), (1, 1, 0.4)])
def test_cloth_grid_dots_code_their_places(dots, across, gap):
    hardness, softness = paint.cloth_grid(5, 3, dots=dots, gap=gap)
    centers, colors = patches(softness)
    assert len(centers) == 15 * dots
    assert (hardness[(softness != 255).any(axis=2)] != 255).any(axis=1).all()
    for axis, cells in enumerate((5, 3)):
        levels, ranks = np.unique(colors[:, axis], return_inverse=True)
        assert np.diff(levels).min() > 4
        assert np.array_equal(ranks, np.floor(centers[:, axis] * cells * across))


def test_regions_match_the_rule_at_every_texel():
    def rule(points):
        return np.where(points[:, 0] + points[:, 1] < 1.01, 0, np.where(points[:, 0] > 2, 1, -1))

    image = paint.regions(SHEET, rule, size=64, colors=[(200, 0, 0), (0, 0, 200)])
    uvs = (np.indices((64, 64)).reshape(2, -1).T + 0.5) / 64
    table = np.array([(200, 0, 0), (0, 0, 200), (255, 255, 255)])
    assert np.array_equal(texel(image, uvs), table[rule(uvs * (3, 2))])
    assert np.array_equal(image, paint.regions(SHEET, lambda p: table[rule(p)], size=64))


def test_regions_reach_across_seams_wrapped_uvs_and_tiny_triangles():
    random = np.random.default_rng(1)
    anchors = np.indices((8, 8)).reshape(2, -1).T / 8 + 0.01 + random.integers(-1, 2, (64, 2))
    sizes = np.where(np.arange(64) % 2, 0.06, 1e-4)[:, None, None]
    uvs = anchors[:, None] + sizes * np.array([(0, 0), (1, 0.2), (0.3, 1)])
    vertices = random.random((64, 3, 3)) * 0.9 + np.arange(64)[:, None, None]
    mesh = ss.Mesh(vertices.reshape(-1, 3), np.arange(192).reshape(-1, 3), uvs=uvs)
    image = paint.regions(mesh, lambda points: np.floor(points[:, 0]), size=256)
    assert np.array_equal(texel(image, uvs.reshape(-1, 2)), paint.palette(64).repeat(3, axis=0))
    assert (image == 255).all(axis=2).mean() > 0.5


def test_mirrored_uvs_warn():
    mesh = ss.Mesh(
        [(0, 0, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0)],
        [(0, 1, 2), (0, 2, 3)],
        uvs=[(0, 0), (1, 0), (0, 1), (1, 0)],
    )
    with pytest.warns(UserWarning, match="UVs overlap"):
        paint.regions(mesh, lambda points: (points[:, 0] > 0).astype(int), size=32)


def test_dots_land_under_their_positions():
    grid = np.indices((3, 2)).reshape(2, -1).T
    positions = np.column_stack([grid + 0.5, np.full(6, 0.3)])
    centers, colors = patches(paint.dots(SHEET, positions, grid, size=512))
    ranks = np.column_stack([np.unique(colors[:, c], return_inverse=True)[1] for c in (0, 1)])
    assert len(centers) == 6
    assert np.allclose(centers * (3, 2), ranks + 0.5, atol=0.006)


def test_a_dot_stays_on_its_side_of_a_thin_part():
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    mesh = ss.Mesh(
        [(x, y, z) for z in (0.001, 0) for x, y in square],
        [(0, 1, 2, 3), (7, 6, 5, 4)],
        uvs=np.vstack([square * 0.4, square * 0.4 + 0.5]),
    )
    centers, _ = patches(paint.dots(mesh, [(0.5, 0.5, 0.01)], [(0, 0)], radius=0.1, size=128))
    assert np.allclose(centers, [(0.2, 0.2)], atol=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: paint.cloth_grid(0, 2), "columns"),
        (lambda: paint.cloth_grid(2, 2, dots=3), "4, 1 or 0"),
        (lambda: paint.cloth_grid(2, 2, gap=1), "gap"),
        (lambda: paint.cloth_grid(27, 2), "at most 52 columns"),
        (lambda: paint.cloth_grid(10**6, 10**6), "blocks"),
        (lambda: paint.regions(ss.Mesh(SHEET.vertices, SHEET.faces), len), "no UVs"),
        (lambda: paint.regions(SHEET, lambda points: [0], size=8), "rule's result"),
        (lambda: paint.regions(SHEET, lambda points: points[:, 0] > 1, size=8), "np.where"),
        (lambda: paint.regions(SHEET, len, size=10**5), "size"),
        (lambda: paint.dots(SHEET, np.eye(3), [(0, 0), (1, 0), (0, 0)]), r"place \(0, 0\)"),
        (lambda: paint.dots(SHEET, np.ones((2, 3)), [(0, 0), (1, 0)], size=8), "covered"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ss.InputError, match=message):
        call()


def test_bleed_keeps_each_tip_of_an_island_that_spans_the_map():
    # A strip whose tip touches the top edge, right across from its foot on the bottom edge.
    uvs = np.array([(0.53, 0), (0.56, 0.3), (0.56, 0.7), (0.53, 1), (0.5, 0.7), (0.5, 0.3)])
    uvs = np.concatenate([uvs, [(0.4, 0), (0.7, 0), (0.53, 0.03)]])
    faces = [(0, 1, 5), (1, 2, 5), (2, 4, 5), (2, 3, 4), (6, 7, 8)]
    mesh = ss.Mesh(np.pad(uvs, ((0, 0), (0, 1))), faces, uvs=uvs)
    image = paint.regions(mesh, lambda points: (points[:, 1] > 0.5).astype(int), size=64)
    assert (texel(image, [(0.53, 0.999)]) == texel(image, [(0.53, 0.7)])).all()
