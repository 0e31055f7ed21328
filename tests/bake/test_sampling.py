import numpy as np
import pytest
import shapes
import trimesh
from measures import points_on, uncovered_share
from scipy.ndimage import map_coordinates
from scipy.spatial import cKDTree
from shapes import ASKEW, BLUE, GREEN, QUAD_UVS, RED

import structsurfel as ss
from structsurfel.stages import sample


def brute_force_hits(mesh, spacing):
    """Every ray against every triangle."""
    triangles = mesh.vertices.astype(float)[mesh.faces]
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    hits = []
    for across in ([1, 2], [2, 0], [0, 1]):
        lines = (np.arange(low[axis] + spacing / 2, high[axis], spacing) for axis in across)
        rays = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)
        for a, b, c in triangles:
            u, v = np.linalg.solve(np.stack([b - a, c - a])[:, across].T, (rays - a[across]).T)
            inside = (u >= 0) & (v >= 0) & (u + v <= 1)
            hits.append(a + np.outer(u[inside], b - a) + np.outer(v[inside], c - a))
    return np.concatenate(hits)


def blob():
    sphere = trimesh.creation.icosphere(2)
    bumps = 1 + 0.03 * np.random.default_rng(0).normal(size=(len(sphere.vertices), 1))
    return ss.Mesh(shapes.moved(shapes.motion(ASKEW), sphere.vertices * bumps), sphere.faces)


def test_every_hit_of_the_three_ray_grids_is_kept():
    expected = brute_force_hits(blob(), 0.07)
    surfels = sample(blob(), spacing=0.07)
    assert len(surfels) == len(expected)
    assert cKDTree(surfels.positions).query(expected)[0].max() < 1e-5


def test_discs_of_one_spacing_cover_a_smooth_surface():
    surfels, points = sample(blob(), spacing=0.03), points_on(blob(), 50_000)
    assert cKDTree(surfels.positions).query(points)[0].max() < 0.85 * 0.03
    assert uncovered_share(surfels, points, 0.3 * 0.03) == 0
    assert np.allclose(np.linalg.norm(surfels.normals, axis=1), 1)
    assert (np.einsum("ij,ij->i", surfels.normals, surfels.positions) > 0.7).all()


@pytest.mark.parametrize("make", [blob, shapes.sheet, shapes.cube, shapes.capsule])
@pytest.mark.parametrize("count", [3000, 6000, 50_000])
def test_count_is_met(make, count):
    assert abs(len(sample(make(), count=count)) / count - 1) <= 0.05


def test_rays_through_shared_edges_and_vertices_hit_once():
    # Rays run through the middles of the cells, which here are the mesh's own vertices.
    surfels = sample(shapes.sheet(2, 2, cells=16), spacing=0.25)
    inner = surfels.positions[surfels.radii > 0.5 * 0.25]
    assert len(inner) == len(np.unique(inner, axis=0)) == 64
    assert (surfels.positions[:, 2] == 0).all()


@pytest.mark.parametrize("seed", range(12))
def test_triangle_soup_on_the_grid_bakes_and_poses(seed):
    """Degenerate, repeated, non-manifold and intersecting triangles, with every tie there is."""
    random = np.random.default_rng(seed)
    vertices = random.integers(0, 9, (30, 3)) / 8
    mesh = ss.Mesh(vertices, random.integers(0, 30 if seed % 2 else 9, (60, 3)))
    spacing = (0.25, 1 / 12, 0.04)[seed % 3]
    model = ss.bake(mesh, random.integers(-1, 3, 30), spacing=spacing)
    assert cKDTree(model.surfels.positions).query(points_on(mesh, 2000))[0].max() < spacing
    pose = [shapes.motion(*random.normal(0, 0.3, (2, 3))) for _ in model.blocks.names]
    surfels = ss.Player(model, "cpu").pose(pose).surfels()
    assert np.isfinite(surfels.positions).all()
    assert np.allclose(np.linalg.norm(surfels.normals, axis=1), 1, atol=1e-4)
    assert (surfels.radii > 0).all()


def test_seams_flipped_faces_and_two_sided_copies_change_nothing():
    clean = blob()
    faces = np.arange(clean.faces.size).reshape(-1, 3)
    faces[::3] = faces[::3, ::-1]
    messy = ss.Mesh(clean.vertices[clean.faces.ravel()], np.vstack([faces, faces[:40, ::-1]]))
    expected, surfels = sample(clean, spacing=0.05), sample(messy, spacing=0.05)
    distances, twins = cKDTree(expected.positions).query(surfels.positions)
    assert len(surfels) == len(expected)
    assert distances.max() < 1e-5
    assert np.abs(surfels.normals - expected.normals[twins]).max() < 1e-3


@pytest.mark.parametrize("cells", [1, 7, 150])
def test_discs_shrink_to_their_distance_from_the_border(cells):
    surfels = sample(shapes.sheet(1, 1, cells=cells, turn=ASKEW), spacing=0.02)
    flat = shapes.moved(shapes.motion(ASKEW).T, surfels.positions)[:, :2]
    inside = np.minimum(flat, 1 - flat).min(axis=1) / 0.02
    assert np.abs(surfels.radii / 0.02 - np.minimum(inside + 0.33, 1)).max() < 0.1


def test_pinholes_shrink_no_discs():
    vertices, quads, _ = shapes.patch(lambda u, v: (u, v, 0.3 * u * v), 200, 200)
    mesh = ss.Mesh(vertices, quads[np.random.default_rng(0).random(len(quads)) > 0.01])
    assert uncovered_share(sample(mesh, spacing=0.02), points_on(mesh, 30_000), 0.002) <= 0.0005


def test_every_part_gets_a_surfel():
    crumb = shapes.CUBE_VERTICES * 0.004 + (2, 2, 2)
    faces = np.vstack([shapes.CUBE_QUADS, shapes.CUBE_QUADS + 8])
    surfels = sample(ss.Mesh(np.vstack([shapes.CUBE_VERTICES, crumb]), faces), spacing=0.1)
    assert (surfels.positions[:, 0] > 1.5).sum() == 1


def test_a_wire_thinner_than_the_spacing_has_no_gaps():
    def wire(u, v):
        return 0.9 + 2 * u, 0.5 + 0.004 * np.cos(2 * np.pi * v), 0.5 + 0.004 * np.sin(2 * np.pi * v)

    vertices, quads, _ = shapes.patch(wire, 7, 16)
    mesh = ss.Mesh(
        np.vstack([shapes.CUBE_VERTICES, vertices]), np.vstack([shapes.CUBE_QUADS, quads + 8])
    )
    along = np.linspace((1, 0.5, 0.5), (2.9, 0.5, 0.5), 200)
    assert cKDTree(sample(mesh, spacing=0.05).positions).query(along)[0].max() < 0.05


@pytest.mark.parametrize(("size", "place"), [(1e-4, 0), (1e5, 0), (1, 300), (10, 6e6)])
def test_size_and_place_do_not_matter(size, place):
    unit, frames, counts = shapes.capsule(ASKEW), [], []
    for scale, offset in ((1, 0), (size, place)):
        mesh = ss.Mesh(unit.vertices.astype(float) * scale + offset, unit.faces, uvs=unit.uvs)
        model = ss.bake(mesh, shapes.two_blocks(0.2), count=10_000)
        pull = shapes.motion((0, 0, 0.5), (scale, 0, 0), about=offset - model.origin)
        surfels = ss.Player(model, "cpu").pose([np.eye(4), pull]).surfels()
        frames.append((surfels.positions[~surfels.generated] + model.origin - offset) / scale)
        counts.append(len(surfels))
    assert abs(counts[1] / counts[0] - 1) < 0.01
    assert np.quantile(cKDTree(frames[0]).query(frames[1])[0], 0.99) < 1e-3


def test_given_normals_say_which_side_is_out():
    surfels = sample(shapes.sheet(normals=np.tile((0, 0.6, -0.8), (4, 1))), count=500)
    assert np.allclose(surfels.normals, (0, 0.6, -0.8))


def test_collapsed_uvs_and_zero_normals():
    texture = np.array([[RED, GREEN], [BLUE, BLUE]], np.uint8)
    flat = shapes.sheet()
    mesh = ss.Mesh(
        flat.vertices,
        flat.faces,
        uvs=np.full((4, 2), 0.6),
        normals=np.zeros((4, 3)),
        texture=texture,
    )
    surfels = sample(mesh, count=500)
    assert (surfels.normals == (0, 0, 1)).all()
    assert (surfels.colors == GREEN).all()


def test_fine_texture_is_filtered_in_linear_light():
    y, x = np.mgrid[:512, :512]
    surfels = sample(shapes.sheet(1, 1, texture=(x + y) % 2 * 255), count=1500)
    assert np.abs(surfels.colors.astype(int) - 188).max() <= 2


@pytest.mark.parametrize("shift", [0, -2], ids=["in the image", "repeated"])
def test_a_coarse_texture_is_blended_as_scipy_does(shift):
    texture = np.random.default_rng(0).integers(0, 2, (24, 32, 3)) * 255
    texture[4:12, 4:20] = 255, 0, 0
    material = ss.Material(texture=texture, uv_transform=[(1, 0, shift), (0, 1, 0)])
    surfels = sample(shapes.sheet(1, 1, materials=[material]), count=20_000)
    x, y, _ = surfels.positions.T
    at, mode = [24 * (1 - y) - 0.5, 32 * x - 0.5], "grid-wrap" if shift else "nearest"
    expected = [map_coordinates(texture[..., c] / 255, at, order=1, mode=mode) for c in range(3)]
    srgb = surfels.colors.T / 255
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    assert np.abs(linear - expected).max() < 0.006


def test_labels_are_the_nearest_texels_unmerged():
    paints = np.array([RED, (255, 255, 255), (244, 250, 241), (1, 2, 3)], np.uint8)
    chosen = np.random.default_rng(0).integers(0, 4, (23, 31))
    surfels = sample(shapes.sheet(1, 1), hardness=paints[chosen], count=9000)
    places = (surfels.positions[:, 1::-1] * (-1, 1) + (1, 0)) * chosen.shape
    clear = (np.abs(places - np.rint(places)) > 1e-3).all(axis=1)
    codes = np.array([int.from_bytes(bytes(RED), "big"), -1, -1, 0x010203])
    expected = codes[chosen[tuple(places[clear].astype(int).T)]]
    assert clear.mean() > 0.8
    assert (surfels.attributes["label"][clear] == expected).all()
    assert (surfels.block == -1).all()


def test_labels_of_vertices_are_kept_as_given():
    mesh = shapes.sheet(1, 1)
    given = np.array([7, -1, 2_000_000_000, 0])
    surfels = sample(mesh, hardness=given, count=2000)
    corners = cKDTree(surfels.positions).query(mesh.vertices)[1]
    assert (surfels.attributes["label"][corners] == given).all()
    assert not sample(mesh, count=2000).attributes


def test_the_first_stage_gives_the_surfels_of_the_bake():
    mesh, hardness = shapes.sheet(turn=ASKEW, texture=np.eye(9)), shapes.two_blocks(0.2)
    alone = sample(mesh, hardness=hardness, count=5000)
    baked = ss.bake(mesh, hardness, count=5000).surfels
    rows = [np.c_[s.positions, s.normals, s.radii, s.colors].tolist() for s in (alone, baked)]
    assert sorted(rows[0]) == sorted(rows[1])


def test_fine_vertex_colours_are_filtered():
    stripes = np.arange(202**2)[:, None] % 2 * (255, 255, 255)
    surfels = sample(shapes.sheet(1, 1, cells=201, colors=stripes), count=500)
    # A whole disc gathers about ten stripes, so one more or less shows.
    whole = surfels.radii == surfels.radii.max()
    assert np.abs(surfels.colors[whole].astype(int) - 188).max() <= 10


@pytest.mark.parametrize("count", [200, 5000, 100_000])
def test_the_background_between_islands_never_shows(count):
    texture = np.full((128, 128, 3), (0, 255, 0), np.uint8)
    texture[32:96, 8:56], texture[32:96, 72:120] = (255, 0, 0), (0, 0, 255)
    vertices, quads, _ = shapes.patch(lambda u, v: (2 * u, v, 0.0), 2, 1)
    island = np.array(QUAD_UVS) * (48, 64) / 128
    uvs = np.stack([island + (8 / 128, 0.25), island + (72 / 128, 0.25)])
    surfels = sample(ss.Mesh(vertices, quads, uvs=uvs, texture=texture), count=count)
    assert surfels.colors[:, 1].max() <= 1
    assert (surfels.colors[surfels.positions[:, 0] < 0.9, 0] > 240).all()


@pytest.mark.parametrize(
    ("wrap", "stripes"),
    [("repeat", "RBRBRB"), ("clamp", "RRRBBB"), ("mirror", "BRRBBR")],
)
def test_wrap_modes_and_uv_transform(wrap, stripes):
    texture = np.repeat(np.array([[RED, BLUE]], np.uint8), 32, axis=1)
    material = ss.Material(texture=texture, wrap=wrap, uv_transform=[(3, 0, -1), (0, 1, 0)])
    surfels = sample(shapes.sheet(6, 1, materials=[material]), count=5000)
    middles = cKDTree(surfels.positions).query([(x + 0.5, 0.5, 0) for x in range(6)])[1]
    assert surfels.colors[middles].tolist() == [list(RED if s == "R" else BLUE) for s in stripes]


def test_materials_multiply_with_vertex_colours():
    vertices, quads, _ = shapes.patch(lambda u, v: (2 * u, v, 0.0), 2, 1)
    materials = [ss.Material((255, 255, 0)), ss.Material((0, 128, 255))]
    colors = np.tile((200, 255, 90), (6, 1))
    mesh = ss.Mesh(vertices, quads, colors=colors, materials=materials, face_materials=[0, 1])
    surfels = sample(mesh, count=1000)
    assert (surfels.colors[surfels.positions[:, 0] < 0.99] == (200, 255, 0)).all()
    assert (surfels.colors[surfels.positions[:, 0] > 1.01] == (0, 128, 90)).all()


@pytest.mark.parametrize(
    "name",
    [
        "bob/bob_tri.obj",
        "gltf/CesiumMilkTruck.glb",
        "face/canonical_face_model.obj",
        "rigged/Fox.glb",
        "unrigged/human_neutral.obj",
        "points/open3d_frag_115.ply",
    ],
)
def test_real_meshes_are_covered(data, name):
    mesh = ss.load_mesh(data / name)
    left = mesh.vertices[:, 0] < np.quantile(mesh.vertices[:, 0], 0.3)
    right = mesh.vertices[:, 0] > np.quantile(mesh.vertices[:, 0], 0.7)
    model = ss.bake(mesh, left + 2 * right - 1, count=40_000)
    assert abs(len(model.surfels) / 40_000 - 1) <= 0.05
    assert uncovered_share(model.surfels, points_on(mesh, 30_000), 0.5 * model.spacing) <= 0.0005
