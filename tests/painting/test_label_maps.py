"""Maps from labels on a mesh, and the judging and laying out of UVs."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation

import structsurfel as ss
from structsurfel._painting import label_maps, texels, uv_layouts

SIZE = 200
U, V = np.meshgrid((np.arange(SIZE) + 0.5) / SIZE, 1 - (np.arange(SIZE) + 0.5) / SIZE)


def square(cells, bend=lambda u, v: (u, v, 0 * u)):
    """The UV square, bent without stretching, so that distances along it are those in UV."""
    v, u = np.mgrid[0 : 1 : (cells + 1) * 1j, 0 : 1 : (cells + 1) * 1j].reshape(2, -1)
    low = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1)
    faces = low + (0, 1, cells + 2, cells + 1)
    return ss.Mesh(np.column_stack(bend(u, v)), faces, uvs=np.column_stack([u, v]))


def folded(u, v):
    """Shut like a book at u = 0.5."""
    return np.abs(u - 0.5) * np.cos(0.01), v, (u - 0.5) * np.sin(0.01)


def assert_gap(labels, distance, gap):
    """Paths through nodes are never too short, and a little too long."""
    assert (labels[distance < 0.93 * gap / 2] == -1).all()
    assert (labels[distance > 1.001 * gap / 2] >= 0).all()


@pytest.mark.parametrize("cells", [1, 3, 20, 150])
@pytest.mark.parametrize("gap", [0.04, 0.3])
def test_a_border_runs_where_weights_tie_with_a_gap_of_the_width_asked(cells, gap):
    mesh = square(cells)
    share = 0.5 + (mesh.uvs @ (0.8, 0.6) - 0.61) / 2
    groups = label_maps.strongest_groups([1 - share, share], len(share))
    labels = label_maps.label_map(mesh, *groups, gap=gap, size=SIZE)
    side = 0.8 * U + 0.6 * V - 0.61
    # Elsewhere the border's nearest point is off the sheet.
    inside = (np.abs(U - 0.8 * side - 0.5) < 0.5) & (np.abs(V - 0.6 * side - 0.5) < 0.5)
    assert_gap(labels[inside], np.abs(side[inside]), gap)
    assert np.array_equal(labels[labels >= 0], side[labels >= 0] > 0)


@pytest.mark.parametrize("cells", [4, 40])
def test_a_gap_follows_the_surface_round_a_fold_and_does_not_jump_it(cells):
    mesh = square(cells, folded)
    left = mesh.uvs[mesh.faces].mean(axis=1)[:, :1] < 0.25
    for gap in (0.2, 0.7):
        assert_gap(label_maps.label_map(mesh, left, gap=gap, size=SIZE), np.abs(U - 0.25), gap)


def test_a_gap_is_round_at_a_corner_and_crosses_split_and_flipped_faces():
    whole = square(4)
    faces = whole.faces.copy()
    faces[::3] = faces[::3, ::-1]
    loose = np.arange(faces.size).reshape(-1, 3)
    mesh = ss.Mesh(whole.vertices[faces.ravel()], loose, uvs=whole.uvs[faces])
    in_corner = (mesh.uvs.mean(axis=1) < 0.5).all(axis=1, keepdims=True)
    outside = np.hypot((U - 0.5).clip(0), (V - 0.5).clip(0))
    distance = np.where(outside > 0, outside, 0.5 - np.maximum(U, V))
    assert_gap(label_maps.label_map(mesh, in_corner, gap=0.4, size=SIZE), distance, 0.4)


def test_three_blocks_in_one_triangle_are_all_parted():
    mesh = square(1)
    labels = label_maps.label_map(mesh, mesh.faces, gap=0.05, size=SIZE)
    assert set(labels.ravel()) == {-1, 0, 1, 2, 3}
    for a, b in ((labels[5:], labels[:-5]), (labels[:, 5:], labels[:, :-5])):
        assert not ((a != b) & (a >= 0) & (b >= 0)).any()


@pytest.mark.parametrize("seed", range(10))
def test_each_texel_goes_to_the_heaviest_group_unless_another_block_is_near(seed):
    random, mesh = np.random.default_rng(seed), square(1)
    weights = np.zeros((4, 6), np.float32)
    for row in weights:
        row[random.choice(6, 4, replace=False)] = random.dirichlet([1] * 4) * random.uniform(0.6, 1)
    groups = label_maps.strongest_groups(weights.T, 4)
    hats = np.dstack([1 - np.maximum(U, V), (U - V).clip(0), (V - U).clip(0), np.minimum(U, V)])
    expected = (hats @ np.column_stack([1 - weights.sum(axis=1), weights])).argmax(axis=2) - 1
    assert np.mean(label_maps.label_map(mesh, *groups, size=SIZE) != expected) < 1e-4

    is_border = np.zeros(U.shape, bool)
    for a, b in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        meets = (expected[a] != expected[b]) & (np.minimum(expected[a], expected[b]) >= 0)
        is_border[a] |= meets
        is_border[b] |= meets
    distance = distance_transform_edt(~is_border)
    labels = label_maps.label_map(mesh, *groups, gap=30 / SIZE, size=SIZE)
    assert (labels[distance < 12] == -1).all()
    # A thin tip of a block lies between the texels.
    assert np.mean((labels != expected)[distance > 17]) < 0.01


def test_groups_that_share_a_row_of_vertices_meet_along_it():
    mesh = square(4)
    halves = [mesh.uvs[:, 0] <= 0.5, mesh.uvs[:, 0] >= 0.5]
    groups = label_maps.strongest_groups(np.array(halves, np.float32), 25)
    assert_gap(label_maps.label_map(mesh, *groups, gap=0.2, size=SIZE), np.abs(U - 0.5), 0.2)


def test_close_sheets_and_soft_ground_get_no_gap():
    sheet = square(2)
    mesh = ss.Mesh(
        np.vstack([sheet.vertices, sheet.vertices + (0, 0, 0.001)]),
        np.vstack([sheet.faces, sheet.faces + 9]),
        uvs=np.vstack([sheet.uvs * (0.5, 1), sheet.uvs * (0.5, 1) + (0.5, 0)]),
    )
    parts = label_maps.loose_parts(mesh)
    assert np.array_equal(label_maps.label_map(mesh, parts[:, None], gap=0.3, size=SIZE), U > 0.5)
    half = np.where(np.arange(8) < 4, 0, -1)[:, None]
    assert np.array_equal(label_maps.label_map(sheet, half, gap=0.3, size=SIZE) == 0, V < 0.5)


@pytest.mark.parametrize("seed", range(5))
def test_loose_parts_are_scipys(seed):
    random = np.random.default_rng(seed)
    faces = np.array([random.choice(300, 3, replace=False) for _ in range(60)])
    edges = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    _, parts = connected_components(coo_matrix((np.ones(180), edges), (300, 300)), directed=False)
    expected = np.unique(parts[faces[:, 0]], return_inverse=True)[1]
    assert np.array_equal(label_maps.loose_parts(ss.Mesh(random.random((300, 3)), faces)), expected)


def test_a_face_mask_fits_an_oblong_map_and_bleeds_only_into_unused_texels():
    sheet = square(2)
    mesh = ss.Mesh(sheet.vertices, sheet.faces, uvs=sheet.uvs / 2 + 0.25)
    expected = np.zeros((40, 80), bool)
    expected[20 : 30 + label_maps.BLEED, 20 - label_maps.BLEED : 40] = True
    assert np.array_equal(label_maps.face_mask(mesh, np.arange(8) < 2, 40, 80), expected)


def test_uncovered_texels_are_marked_and_endless_uvs_are_refused():
    sheet = square(1)
    small = ss.Mesh(sheet.vertices, sheet.faces, uvs=sheet.uvs / 2)
    unused = label_maps.label_map(small, 0, size=SIZE) == texels.UNUSED
    assert np.array_equal(unused, np.maximum(U, V) > 0.5)
    with pytest.raises(ss.LimitError, match="unwrap"):
        label_maps.label_map(
            ss.Mesh(sheet.vertices, sheet.faces, uvs=sheet.uvs * 1e4), 0, size=SIZE
        )


def test_blends_of_vertex_paint_go_to_the_flat_colours():
    red, blue, white = np.array([(220, 20, 20, 255), (20, 20, 220, 255), (255, 255, 255, 255)])
    shares = np.linspace(-8, 9, 4000).clip(0, 1)[:, None]
    colors = np.vstack([red + shares * (blue - red), [white] * 500, [(0, 200, 0, 0)] * 500])
    labels, found = label_maps.flat_colors(np.rint(colors).astype(np.uint8))
    assert sorted(found.tolist()) == [[20, 20, 220], [220, 20, 20]]
    assert (labels[4000:] == -1).all()
    assert np.array_equal(found[labels[:4000], 2] == 220, colors[:4000, 2] > 119.5)


def test_a_small_flat_patch_of_vertex_paint_is_a_block():
    colors = np.array([(200, 0, 0, 255)] * 5000 + [(0, 0, 200, 255)] * 3, np.uint8)
    assert label_maps.flat_colors(colors)[1].tolist() == [[200, 0, 0], [0, 0, 200]]


@pytest.mark.parametrize(
    ("layout", "is_usable"),
    [
        (lambda uvs: uvs, True),
        (lambda uvs: uvs[:, ::-1] / 3 - 0.1, True),
        (lambda uvs: np.abs(uvs - 0.5), False),
        (lambda uvs: uvs * 2, False),
        (lambda uvs: uvs * 0, False),
        (lambda uvs: uvs * (1, 0), False),
        (lambda uvs: uvs * 1e5, False),
        (lambda uvs: None, False),
    ],
)
@pytest.mark.parametrize("cells", [1, 2, 60])
def test_uvs_that_would_mix_places_up_are_found(layout, is_usable, cells):
    sheet = square(cells)
    mesh = ss.Mesh(sheet.vertices, sheet.faces, uvs=layout(sheet.uvs))
    assert uv_layouts.tells_places_apart(mesh) == is_usable


@pytest.mark.parametrize("seed", range(8))
def test_a_turned_sheet_is_laid_out_along_its_sides(seed):
    sheet = square(3)
    turned = Rotation.random(random_state=seed).apply(sheet.vertices * (1 + seed % 2, 1, 1))
    uvs = uv_layouts.sheet_uvs(ss.Mesh(turned, sheet.faces))
    assert np.abs(uvs * 3 - np.rint(uvs * 3)).max() < 0.005
    assert len(np.unique(np.rint(uvs * 3), axis=0)) == 16


def test_a_flag_is_upright_and_a_tube_is_no_sheet():
    flag = square(3, lambda u, v: (2 * u, 0 * u, v))
    assert np.allclose(uv_layouts.sheet_uvs(flag), flag.uvs, atol=1e-6)
    tube = square(12, lambda u, v: (np.cos(2 * np.pi * u), np.sin(2 * np.pi * u), v))
    assert uv_layouts.sheet_uvs(tube) is None
