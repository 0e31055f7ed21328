"""What a material shows: alpha masks, clear surface, inverted hulls, emission and UDIM sets."""

import pickle

import numpy as np
import pytest
from measures import as_bytes, disc_rims, uncovered_share
from PIL import Image
from shapes import (
    ASKEW,
    CUBE_QUADS,
    CUBE_VERTICES,
    at_rest,
    capsule,
    motion,
    moved,
    one_block,
    patch,
    sheet,
    two_blocks,
)

import structsurfel as ss

GREEN, RED, BLUE, BLACK = (40, 170, 60), (220, 30, 30), (30, 60, 220), (0, 0, 0)


def masked(depth, size=256):
    """Green where `depth(u, v)` is positive, with an antialiased edge, and clear black outside."""
    v, u = (np.mgrid[:size, :size] + 0.5) / size
    alpha = np.rint(255 * np.clip(0.5 + depth(u, 1 - v) * size / 2, 0, 1))
    return np.dstack([np.where(alpha[..., None] > 127, GREEN, 0), alpha]).astype(np.uint8)


def disc(u, v):
    return 0.4 - np.hypot(u - 0.5, v - 0.5)


def card(turn=(0, 0, 0), cells=1, **material):
    return sheet(1, 1, turn, cells, materials=[ss.Material(**material)])


def flat(color, size=8):
    return np.full((size, size, 3), color, np.uint8)


def colors_of(surfels):
    return set(map(tuple, np.unique(surfels.colors, axis=0).tolist()))


def ball(radius, centre=(0, 0, 0), *, inward=False, rows=16):
    def surface(u, v):
        ring, angle = radius * np.sin(np.pi * v), 2 * np.pi * u
        return ring * np.cos(angle), ring * np.sin(angle), -radius * np.cos(np.pi * v)

    vertices, quads, _ = patch(surface, 2 * rows, rows)
    return vertices + centre, quads[:, ::-1] if inward else quads


def scene(*parts):
    """Each part is a shape and its material."""
    starts = np.cumsum([0, *(len(vertices) for (vertices, _), _ in parts)])
    return ss.Mesh(
        np.vstack([vertices for (vertices, _), _ in parts]),
        np.vstack([quads + start for ((_, quads), _), start in zip(parts, starts, strict=False)]),
        materials=[material for _, material in parts],
        face_materials=np.repeat(range(len(parts)), [len(quads) for (_, quads), _ in parts]),
    )


def single(color):
    return ss.Material(color, single_sided=True)


@pytest.mark.parametrize(("turn", "cells"), [((0, 0, 0), 1), (ASKEW, 1), (ASKEW, 150)])
def test_a_cut_is_as_crisp_as_an_edge(turn, cells):
    mesh = card(turn, cells, texture=masked(disc), alpha_cutoff=0.5)
    model = ss.bake(mesh, one_block(mesh), count=8000)
    surfels, back = model.surfels, np.linalg.inv(motion(turn))
    assert len(surfels) == pytest.approx(8000, rel=0.02)
    assert colors_of(surfels) == {GREEN}
    assert disc(*moved(back, surfels.positions).T[:2]).min() > -0.1 * model.spacing
    assert disc(*moved(back, disc_rims(surfels)).T[:2]).min() > -0.45 * model.spacing
    points = np.random.default_rng(0).random((20_000, 3)) * (1, 1, 0)
    inside = moved(motion(turn), points[disc(*points.T[:2]) > 0])
    assert uncovered_share(surfels, inside, 1e-4) == 0
    assert "Left out: what an alpha texture cuts" in repr(model.report)


def test_a_cut_leaves_no_cracks_in_the_rest():
    plain = ss.stages.sample(capsule(ASKEW), spacing=0.02)
    hole = ss.Material(texture=masked(lambda u, v: 0.3 - 2 * disc(u, v) + 0.3), alpha_cutoff=0.5)
    cut = ss.stages.sample(capsule(ASKEW, materials=[hole]), spacing=0.02)
    along, _, _ = moved(np.linalg.inv(motion(ASKEW)), cut.positions).T
    assert 0.9 * len(plain) < len(cut) < len(plain)
    assert np.abs(along[cut.radii < 1.0 * 0.02 * 0.99]).max() < 0.33


def test_a_stretch_does_not_fill_a_slit():
    def comb(u, v):
        return np.maximum(np.abs(v - 0.5) - 0.02, np.abs(u - 0.5) - 0.3)

    mesh = card(texture=masked(comb), alpha_cutoff=0.5)
    model = ss.bake(mesh, two_blocks(0.7), count=6000)
    pose = at_rest(model)
    pose[1, 0, 3] = 1.5
    posed = ss.Player(model).pose(pose).surfels()
    x, y, _ = posed.positions.T
    assert posed.generated.sum() > 3000
    assert not ((np.abs(y - 0.5) < 0.018) & (np.abs(x - 1.25) < 0.8)).any()


def test_a_cut_mesh_keeps_its_skin_and_colours():
    vertices, quads, uvs = patch(lambda u, v: (u, v, 0.0), 1, 1)
    skeleton = ss.Skeleton([(0, 0, 0), (1, 0, 0)], [-1, 0], ["a", "b"])
    skin = ss.Skin(skeleton, vertices[:, :1].astype(int), np.ones((4, 1)))
    mask = ss.Material(alpha_texture=masked(disc))
    mesh = ss.Mesh(vertices, quads, uvs=uvs, colors=vertices, materials=[mask], skin=skin)
    model = ss.bake(mesh, skin, count=3000)
    pose = at_rest(model)
    pose[1, 2, 3] = 0.1
    x, _, z = ss.Player(model).pose(pose).surfels().positions.T
    assert np.allclose(z, 0.1 * x, atol=1e-3)
    linear = ((model.surfels.colors[:, :2] / 255 + 0.055) / 1.055) ** 2.4
    assert np.allclose(linear, model.surfels.positions[:, :2], atol=0.01)


@pytest.mark.parametrize("kind", ["noise", "strands", "speck"])
def test_count_is_met_on_any_mask(kind):
    alpha = {
        "noise": np.random.default_rng(0).random((512, 512)) < 0.3,
        "strands": np.tile(np.arange(512) % 16 < 2, (512, 1)),
        "speck": np.pad(np.ones((6, 6), bool), 253),
    }[kind]
    surfels = ss.stages.sample(card(ASKEW, alpha_texture=alpha), count=10_000)
    assert len(surfels) == pytest.approx(10_000, rel=0.05)


def test_a_mask_follows_its_own_transform_and_wrap():
    left = np.tile(np.arange(64) < 32, (4, 1))
    twice = [(2, 0, 0), (0, 1, 0)]
    for wrap, kept in (("repeat", [0, 2]), ("mirror", [0, 3]), ("clamp", [0])):
        mesh = card(alpha_texture=left, alpha_uv_transform=twice, wrap=wrap)
        quarters = 4 * ss.stages.sample(mesh, count=4000).positions[:, 0]
        assert np.unique(quarters[np.abs(quarters % 1 - 0.5) < 0.45].astype(int)).tolist() == kept


def test_alpha_counts_only_when_asked():
    junk, solid = masked(disc), masked(disc)
    solid[..., 3] = 255
    plain = as_bytes(ss.stages.sample(card(texture=solid), count=2000))
    assert as_bytes(ss.stages.sample(card(texture=junk), count=2000)) == plain
    assert as_bytes(ss.stages.sample(card(texture=junk, alpha_cutoff=0), count=2000)) == plain
    assert as_bytes(ss.stages.sample(card(texture=solid, alpha_cutoff=1), count=2000)) == plain


def test_another_texture_keeps_the_cut():
    mesh = card(texture=masked(disc), alpha_cutoff=0.5, emission=BLUE)
    surfels = ss.stages.sample(mesh, count=2000, texture=flat(RED))
    assert colors_of(surfels) == {RED}
    assert disc(*surfels.positions.T[:2]).min() > -0.005


def test_clear_surface_gives_no_surfels_unless_it_is_all():
    glass = ss.Material(BLUE, opacity=0.2)
    mesh = scene((ball(1), ss.Material(RED)), (ball(2), glass))
    model = ss.bake(mesh, one_block(mesh), count=3000)
    assert colors_of(model.surfels) == {RED}
    assert model.report.left_out == ("1,024 see-through triangles",)
    assert len(mesh.faces) == 2048
    far_corner = np.pad(np.ones((1, 1)), (0, 15))
    unused = card(color=BLUE, alpha_texture=far_corner, uv_transform=[(0.5, 0, 0.5), (0, 0.5, 0)])
    for mesh in (scene((ball(1), glass)), unused):
        model = ss.bake(mesh, one_block(mesh), count=3000)
        assert colors_of(model.surfels) == {BLUE}
        assert "whole mesh" in model.report.warnings[0]


@pytest.mark.parametrize(("radius", "rows"), [(1.01, 16), (1.1, 40), (1.6, 6)])
def test_an_inverted_hull_hides_nothing(radius, rows):
    mesh = scene((ball(1), single(RED)), (ball(radius, inward=True, rows=rows), single(BLACK)))
    model = ss.bake(mesh, one_block(mesh), count=5000)
    assert colors_of(model.surfels) == {RED}
    assert len(model.surfels) == pytest.approx(5000, rel=0.02)
    assert "faces inward" in model.report.left_out[0]


ROOM = (CUBE_VERTICES * 6 - 3, CUBE_QUADS[:, ::-1])
KEPT = {
    "an empty room": [(ROOM, single(BLACK))],
    "a furnished room": [(ROOM, single(BLACK)), (ball(1.5, (0, 0, -1.5)), single(RED))],
    "a sky dome": [(ball(10, inward=True), single(BLACK)), (ball(1), single(RED))],
    "an outward shell": [(ball(1.1), single(BLACK)), (ball(1), single(RED))],
    "two sides": [(ball(1.1, inward=True), ss.Material(BLACK)), (ball(1), single(RED))],
    "an eye socket": [
        (ball(1.1, inward=True), single(BLACK)),
        (ball(1), single(RED)),
        (ball(2), single(BLUE)),
    ],
}


@pytest.mark.parametrize("name", KEPT)
def test_other_single_sided_surface_stays(name):
    surfels = ss.stages.sample(scene(*KEPT[name]), count=5000)
    assert colors_of(surfels) == {tuple(material.color.tolist()) for _, material in KEPT[name]}


def test_emission_adds_in_linear_light():
    # In sRGB, 137 is a quarter of the light, and 188 is half.
    mesh = card(color=(137, 137, 0), emission=(137, 0, 255))
    assert colors_of(ss.stages.sample(mesh, count=100)) == {(188, 137, 255)}
    mesh = card(color=BLACK, emission_texture=flat((137, 0, 200)), emission_strength=2)
    assert colors_of(ss.stages.sample(mesh, count=100)) == {(188, 0, 255)}


def two_tiles(cells=2, **material):
    vertices, quads, uvs = patch(lambda u, v: (2 * u, v, 0.0), cells, 1)
    return ss.Mesh(vertices, quads, uvs=uvs * (2, 1) + (0, 1), materials=[ss.Material(**material)])


@pytest.mark.parametrize(("cells", "blur"), [(2, 1e-4), (1, 0.04)])
def test_each_udim_tile_colours_its_square(cells, blur):
    mesh = two_tiles(cells, texture={1011: flat(RED, 4), 1012: flat(BLUE, 16), 1001: flat(GREEN)})
    surfels = ss.stages.sample(pickle.loads(pickle.dumps(mesh)), count=4000)
    x = surfels.positions[:, 0]
    assert (surfels.colors[x < 1 - blur] == RED).all()
    assert (surfels.colors[x > 1 + blur] == BLUE).all()


def test_a_missing_udim_tile_is_reported():
    mesh = two_tiles(texture={1011: masked(disc)}, alpha_cutoff=0.5, color=BLUE)
    model = ss.bake(mesh, one_block(mesh), count=4000)
    assert model.report.warnings == ("the texture has no UDIM tile for 2 of the triangles",)
    assert model.report.counts["cut triangles"] == 2


def test_maps_may_be_udim_sets(tmp_path):
    hardness, softness = ss.paint.cloth_grid(4, 2)
    half = hardness.shape[1] // 2
    for name, image in (("hard", hardness), ("soft", softness)):
        Image.fromarray(image[:, :half]).save(tmp_path / f"{name}.1011.png")
        Image.fromarray(image[:, half:]).save(tmp_path / f"{name}.1012.png")
    maps = tmp_path / "hard.<UDIM>.png", str(tmp_path / "soft.<UDIM>.png")
    tiled = ss.bake(two_tiles(), *maps, count=8000)
    whole = ss.bake(sheet(2, 1), hardness, softness, count=8000)
    assert tiled.blocks.names == whole.blocks.names
    assert np.allclose(tiled.blocks.centers, whole.blocks.centers, atol=2e-3)
    assert np.allclose(tiled.features.positions, whole.features.positions, atol=2e-3)


@pytest.mark.parametrize("kind", ["u1", "u2", "indexed"])
def test_udim_tiles_of_labels_keep_their_values(kind):
    tiles = {1011: np.full((8, 8), 1, "u1"), 1012: np.full((8, 8), 2, "u1")}
    if kind == "indexed":
        tiles = {tile: Image.fromarray(labels).convert("P") for tile, labels in tiles.items()}
        for image in tiles.values():
            image.putpalette([0, 0, 0, 200, 0, 0, 201, 0, 0])
    else:
        tiles = {tile: labels.astype(kind) for tile, labels in tiles.items()}
    assert ss.bake(two_tiles(), tiles, count=2000).blocks.names == ("1", "2")


def test_a_hardness_map_is_soft_where_it_has_no_tile():
    surfels, _ = ss.stages.merge(two_tiles(), {1012: flat(RED)}, count=2000)
    x = surfels.positions[:, 0]
    assert (surfels.block[x < 0.99] == -1).all()
    assert (surfels.block[x > 1.01] == 0).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ss.Material(opacity=2), "from 0 to 1"),
        (lambda: ss.Material(alpha_cutoff=np.nan), "from 0 to 1"),
        (lambda: ss.Material(emission_strength=-1), "at least 0"),
        (lambda: ss.Material(texture={1: flat(RED)}), "at least 1001"),
        (lambda: ss.Material(texture={}), "no tiles"),
        (lambda: ss.Material(texture="none.<UDIM>.png"), "such as 1001"),
        (lambda: ss.bake(two_tiles(), {1001: flat(RED)}), "none of the tiles"),
        (lambda: scene((ball(1), ss.Material(alpha_texture=flat(RED)))), "no UVs"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ss.Error, match=message):
        make()
