import io

import numpy as np
import pytest
import shapes
from PIL import Image, ImageFilter
from scipy.spatial import cKDTree
from shapes import motion

import structsurfel as ss
from structsurfel.stages import feature_points


def dotted(places, radius=4, size=(200, 300)):
    """`places` maps (u, v) to a colour; dots wrap round the image."""
    image = np.full((*size, 3), 255, np.uint8)
    rows, columns = np.mgrid[: size[0], : size[1]] + 0.5
    for (u, v), color in places.items():
        dy = (rows - (1 - v) * size[0] + size[0] / 2) % size[0] - size[0] / 2
        image[np.hypot(columns - u * size[1], dy) <= radius] = color
    return image


def grid(columns, rows, blue=0):
    return {
        (u, v): (20 * i, 20 * j, blue) for i, u in enumerate(columns) for j, v in enumerate(rows)
    }


def jpeg(image):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90)
    return Image.open(file)


@pytest.mark.parametrize(
    "save", [Image.Image.copy, jpeg, lambda image: image.filter(ImageFilter.GaussianBlur(2))]
)
def test_the_cloths_dots(data, save):
    softness = save(Image.open(data / "cloth/softness.png").convert("RGB"))
    mesh = ss.load_mesh(data / "cloth/sheet.obj")
    model = ss.bake(mesh, data / "cloth/hardness.png", softness, count=6000)
    centres = np.array([(0.25 + 0.5 * i, 0.25 + 0.5 * j, 0) for i in range(6) for j in range(4)])
    corners = np.array([(x, y, 0) for x in (-0.1133, 0.1133) for y in (-0.1133, 0.1133)])
    features = model.features
    assert (len(model.blocks), len(features), model.report.counts["cage faces"]) == (24, 96, 77)
    assert cKDTree(model.blocks.centers).query(centres)[0].max() < model.spacing
    assert (
        cKDTree(features.positions).query(centres[:, None] + corners)[0].max() < 0.2 * model.spacing
    )
    assert np.abs(features.positions - model.blocks.centers[features.block]).max() < 0.15
    assert np.array_equal(features.grid[:, 0], features.positions[:, 0] // 0.25)
    assert np.array_equal(features.grid[:, 1], 7 - features.positions[:, 1] // 0.25)
    assert not model.report.warnings


def test_a_dot_of_one_texel_counts_at_a_coarse_spacing():
    image = np.full((200, 300, 3), 255, np.uint8)
    image[50, 70] = (10, 20, 30)
    features = feature_points(shapes.sheet(), image, spacing=0.2)
    assert np.allclose(features.positions, [(0.705, 1.495, 0)], atol=1e-5)
    assert features.block.tolist() == [-1]


def test_a_dot_across_a_seam_counts_once_and_lies_on_the_surface():
    features = feature_points(shapes.capsule(), dotted({(0.5, 0): (0, 0, 0)}, 9), count=20_000)
    assert np.allclose(features.positions, [(0, 0.5, 0)], atol=2e-3)


def test_near_values_are_equal_and_blue_parts_grids():
    places = {**grid([0.1, 0.3], [0.2, 0.8]), **grid([0.5, 0.7, 0.9], [0.2, 0.8], blue=90)}
    places[0.1, 0.8] = (4, 17, 3)
    del places[0.9, 0.8]
    model = ss.bake(shapes.sheet(), shapes.two_blocks(0), dotted(places), count=5000)
    square = [[0, 0], [1, 0], [0, 1], [1, 1]]
    expected = [[*place, 0] for place in square] + [[*place, 1] for place in [*square, [2, 0]]]
    assert sorted(model.features.grid.tolist()) == sorted(expected)
    assert model.report.counts["cage faces"] == 2


@pytest.mark.parametrize(("turn", "faces"), [(1, 12), (0.97, 10)], ids=["tube", "slit"])
def test_a_grid_closes_where_the_surface_does(turn, faces):
    def surface(u, v):
        return np.cos(2 * np.pi * turn * u), np.sin(2 * np.pi * turn * u), 3 * v

    vertices, quads, uvs = shapes.patch(surface, 48, 1)
    softness = dotted(grid((np.arange(6) + 0.5) / 6, [0.2, 0.5, 0.8]))
    mesh = ss.Mesh(vertices, quads, uvs=uvs)
    model = ss.bake(mesh, shapes.one_block(mesh), softness, count=8000)
    assert model.report.counts["cage faces"] == faces


def test_two_dots_with_one_place_are_an_error():
    softness = dotted({(0.2, 0.5): (40, 40, 0), (0.3, 0.5): (43, 40, 0)})
    with pytest.raises(ss.InputError, match="one place"):
        feature_points(shapes.sheet(), softness, count=2000)


def test_a_dot_on_soft_ground_joins_the_nearest_block():
    softness = dotted(grid([0.1, 0.55], [0.2, 0.8]))
    model = ss.bake(shapes.sheet(), shapes.two_blocks(0.3), softness, count=5000)
    assert model.features.block.tolist() == [0, 1, 0, 1]
    assert model.report.warnings == ("2 dots on soft surface joined the nearest block",)


def test_dots_as_vertex_colours():
    mesh = shapes.sheet(cells=10)
    colors = np.full((121, 3), 255)
    colors[[24, 30, 90, 96]] = [(0, 0, 0), (50, 0, 0), (0, 50, 0), (50, 50, 0)]
    features = feature_points(mesh, colors, count=3000)
    assert np.allclose(features.positions, mesh.vertices[[24, 30, 90, 96]], atol=1e-5)


def test_a_cage_leaves_a_nearby_surface_alone():
    """A second sheet just above the caged one has its own two blocks, which stay still."""
    vertices, quads, uvs = shapes.patch(lambda u, v: (3 * u, 2 * v, 0.0), 30, 1)
    labels = np.select([vertices[:, 0] < 0.8, vertices[:, 0] > 2.2], [0, 1], -1)
    mesh = ss.Mesh(
        np.vstack([vertices, vertices + (0, 0, 0.01)]),
        np.vstack([quads, quads + len(vertices)]),
        uvs=np.vstack([uvs, 0 * uvs]),
    )
    hardness = np.concatenate([labels, np.where(labels < 0, -1, labels + 2)])
    model = ss.bake(mesh, hardness, dotted(grid([0.1, 0.2, 0.8, 0.9], [0.2, 0.8])), count=10_000)
    soft = ss.Player(model, "cpu").pose([np.eye(4), motion(move=(0, 0, -1)), *2 * [np.eye(4)]]).soft
    rest = model.surfels.positions[model.surfels.block < 0]
    shifts = np.abs(soft.positions[: len(rest)] - rest).max(axis=1)
    assert model.report.counts["cage faces"] == 3
    assert shifts[rest[:, 2] > 0.005].max() < 1e-5
    assert shifts.max() > 0.9
