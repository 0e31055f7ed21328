"""Proxies of analytic shapes and real sources, judged by trimesh."""

import clouds
import numpy as np
import pytest
import shapes
import trimesh
from scipy.spatial import cKDTree

import structsurfel as ss
from structsurfel._host import simplify_aside

RED, BLUE = (200, 30, 30), (30, 30, 200)


def as_mesh(shape, **more):
    return ss.Mesh(shape.vertices, shape.faces, **more)


def as_splats(places, **more):
    count = len(places)
    more = {"opacity": np.ones(count), "colors": np.full((count, 3), 0.5)} | more
    turns = np.tile((1.0, 0, 0, 0), (count, 1))
    return ss.Splats(places, scales=np.full((count, 3), 0.01), rotations=turns, **more)


def sound(proxy, faces):
    """What holds for every proxy."""
    shape = trimesh.Trimesh(proxy.vertices, proxy.faces, process=False)
    assert len(proxy.faces) <= faces
    assert len(np.unique(proxy.vertices, axis=0)) == len(proxy.vertices)
    assert shape.referenced_vertices.all()
    assert shape.unique_faces().all()
    assert shape.area_faces.min() > 0
    # No two faces run the same way along an edge, and no two borders meet at a vertex.
    assert len(np.unique(shape.edges, axis=0)) == len(shape.edges)
    border = shape.edges[trimesh.grouping.group_rows(shape.edges_sorted, require_count=1)]
    assert len(np.unique(border[:, 0])) == len(border)
    assert proxy.colors.shape == proxy.vertices.shape
    return shape


def simplified(source, faces):
    proxy = ss.simplify(source, faces)
    assert len(proxy.faces) >= faces - 1
    return sound(proxy, faces)


def least_angles(shape):
    return np.degrees(shape.face_angles.min(axis=1))


BALLS = {
    "mesh in chunks": lambda: as_mesh(trimesh.creation.icosphere(6)),
    "inside out": lambda: ss.Mesh(
        (it := trimesh.creation.icosphere(4)).vertices, it.faces[:, ::-1]
    ),
    "loose triangles": lambda: ss.Mesh(
        trimesh.creation.icosphere(4).triangles.reshape(-1, 3), np.arange(15360).reshape(-1, 3)
    ),
    "points": lambda: ss.Points(clouds.shaken(clouds.ball(20_000), 0.003)),
    "splats": lambda: as_splats(clouds.shaken(clouds.ball(20_000), 0.01)),
}


@pytest.mark.parametrize("kind", BALLS)
def test_a_ball_is_closed_round_and_outward(kind):
    shape = simplified(BALLS[kind](), 1000)
    assert shape.is_watertight
    assert shape.euler_number == 2
    assert shape.volume == pytest.approx(4 / 3 * np.pi, rel=0.03)
    assert np.abs(np.linalg.norm(shape.vertices, axis=1) - 1).max() < 0.03
    assert np.percentile(least_angles(shape), 1) > 20


def test_the_solid_closes_a_scan_with_no_underside():
    places = clouds.ball(8000)
    shape = simplified(ss.Points(places[places[:, 1] > -0.85]), 1000)
    assert shape.is_watertight
    assert shape.euler_number == 2
    radii = np.linalg.norm(shape.vertices[shape.vertices[:, 1] > 0], axis=1)
    assert np.abs(radii - 1).max() < 0.04


@pytest.mark.parametrize("kind", ["mesh", "points", "splats"])
def test_a_flat_sheet_is_one_layer_of_even_triangles(kind):
    source = shapes.sheet(cells=100)
    if kind != "mesh":
        places = clouds.shaken(clouds.scattered(source, 20_000)[0], 0.002)
        source = (ss.Points if kind == "points" else as_splats)(places, up="+z")
    shape = simplified(source, 1200)
    assert shape.euler_number == 1
    assert shape.area == pytest.approx(6, rel=1e-5 if kind == "mesh" else 0.04)
    assert shape.face_normals[:, 2].min() > 0.95
    assert np.percentile(least_angles(shape), 1) > 25
    counts = np.histogram2d(*shape.triangles_center[:, :2].T, (6, 4))[0]
    assert counts.min() > 35
    assert counts.max() < 65


def test_a_box_keeps_its_creases():
    box = trimesh.creation.box((1, 2, 3)).subdivide().subdivide().subdivide().subdivide()
    shape = simplified(as_mesh(box), 600)
    assert (shape.volume, shape.area) == pytest.approx((6, 22), rel=1e-4)


def test_slivers_become_even_triangles():
    shape = simplified(as_mesh(trimesh.creation.cylinder(1, 10, sections=1000)), 2000)
    assert shape.volume == pytest.approx(10 * np.pi, rel=0.02)
    assert np.percentile(least_angles(shape), 1) > 25


@pytest.mark.parametrize("faces", [4, 5, 12, 40, 300])
def test_a_torus_keeps_its_hole_while_the_count_allows(faces):
    shape = sound(ss.simplify(as_mesh(trimesh.creation.torus(2, 0.7)), faces), faces)
    assert faces < 40 or (shape.is_watertight and shape.euler_number == 0)


def test_tiny_handles_are_cut_and_do_not_use_up_the_faces():
    vertices, quads, _ = shapes.patch(lambda u, v: (u, v, 0.0), 60, 60)
    is_tunnel = (np.mgrid[:60, :60] % 6 == 3).all(axis=0).ravel()
    top = ss.Mesh(vertices, quads[~is_tunnel])
    plate = trimesh.Trimesh(top.vertices, top.faces, process=False)
    rim = plate.edges[trimesh.grouping.group_rows(plate.edges_sorted, require_count=1)]
    below, (a, b) = len(vertices), rim.T
    walls = np.column_stack([b, a, a + below, b, a + below, b + below]).reshape(-1, 3)
    faces = np.concatenate([top.faces, top.faces[:, ::-1] + below, walls])
    sieve = ss.Mesh(np.concatenate([vertices, vertices - (0, 0, 0.1)]), faces)
    assert trimesh.Trimesh(sieve.vertices, sieve.faces).euler_number == 2 - 2 * 100
    shape = simplified(sieve, 300)
    assert shape.is_watertight
    assert shape.volume == pytest.approx(0.1, rel=0.25)


@pytest.mark.parametrize("kind", ["mesh", "points", "splats"])
def test_floaters_go_and_real_parts_stay(kind):
    if kind == "mesh":
        sizes = {0: 1, 3: 0.5, 5: 0.01, -4: 0.02}
        parts = (
            trimesh.creation.icosphere(3, r).apply_translation((x, 0, 0)) for x, r in sizes.items()
        )
        source = as_mesh(trimesh.util.concatenate(list(parts)))
    else:
        haze = np.random.default_rng(1).uniform(-6, 6, (200, 3))
        clump, small = clouds.ball(40) / 50 - 4, clouds.ball(3000) / 2 + (3, 0, 0)
        places = np.concatenate([clouds.ball(12_000), small, haze, clump])
        source = (ss.Points if kind == "points" else as_splats)(places)
    shape = simplified(source, 1000)
    assert shape.body_count == 2
    assert shape.bounds == pytest.approx(np.array([(-1, -1, -1), (3.5, 1, 1)]), abs=0.05)


def test_a_mesh_of_countless_flakes_gets_the_solid_round_it():
    corners = clouds.shaken(clouds.ball(6000).repeat(3, axis=0), 0.03)
    shape = simplified(ss.Mesh(corners, np.arange(len(corners)).reshape(-1, 3)), 500)
    assert shape.is_watertight
    assert shape.volume == pytest.approx(4 / 3 * np.pi, rel=0.15)


def test_a_light_mesh_is_only_welded_and_coloured():
    corners = shapes.cube().vertices[shapes.cube().faces].reshape(-1, 3)
    faces = [*np.arange(36).reshape(-1, 3), (0, 1, 2), (3, 3, 4)]
    proxy = ss.simplify(ss.Mesh(corners, faces, materials=[ss.Material(RED)]))
    assert sound(proxy, 12).volume == pytest.approx(1)
    assert sorted(proxy.vertices.tolist()) == shapes.CUBE_VERTICES.tolist()
    assert (proxy.colors == RED).all()


def test_a_texture_is_averaged_in_linear_light():
    texture = np.zeros((256, 256, 3), np.uint8)
    texture[np.arange(256) % 8 < 4, :128], texture[:, 128:] = 255, BLUE
    proxy = ss.simplify(shapes.sheet(cells=30, texture=texture), 300)
    x, y, _ = proxy.vertices.T
    striped = (np.abs(x - 0.6) < 0.5) & (np.abs(y - 1) < 0.9)
    assert np.abs(proxy.colors[striped] - 188.0).max() < 8  # Half the light is 188 in sRGB.
    assert (proxy.colors[np.abs(x - 2.3) < 0.4] == BLUE).all()


def test_gaussians_colour_by_their_opacity():
    is_white = np.arange(20_000) % 2 == 0
    colors, opacity = is_white[:, None] * np.ones(3), np.where(is_white, 0.2, 0.8)
    proxy = ss.simplify(as_splats(clouds.ball(20_000), colors=colors, opacity=opacity), 200)
    assert proxy.colors.mean() == pytest.approx(124, abs=2)  # A fifth of the light.


def test_the_origin_and_up_are_the_sources():
    source = ss.Points(50 * clouds.ball(5000) + (5e5, 4e6, 100), up="+z")
    proxy = ss.simplify(source, 300)
    assert proxy.up == "+z"
    assert source.origin.any()
    assert (proxy.origin == source.origin).all()
    radii = np.linalg.norm(proxy.vertices + proxy.origin - (5e5, 4e6, 100), axis=1)
    assert radii == pytest.approx(50, rel=0.01)


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_the_unit_does_not_matter(scale):
    ball = trimesh.creation.icosphere(3)
    proxy = ss.simplify(ss.Mesh(ball.vertices * scale, ball.faces), 200)
    assert (proxy.vertices / scale == ss.simplify(as_mesh(ball), 200).vertices).all()


@pytest.mark.parametrize("seed", range(8))
def test_any_tangle_of_triangles_gives_a_sound_proxy(seed):
    random = np.random.default_rng(seed)
    source = ss.Mesh(random.integers(4, size=(24, 3)), random.integers(24, size=(150, 3)))
    faces = random.integers(4, 200)
    sound(ss.simplify(source, faces), faces)


@pytest.mark.parametrize("kind", ["mesh in chunks", "splats"])
def test_it_is_the_same_aside_and_on_any_number_of_threads(kind, configure):
    source = BALLS[kind]()
    configure(threads=1)
    first = ss.simplify(source, 500)
    configure(threads=3)
    steps = simplify_aside(source, 500)
    with pytest.raises(StopIteration) as stop:
        while True:
            next(steps)
    for name in ("vertices", "faces", "colors"):
        assert (getattr(first, name) == getattr(stop.value.value, name)).all()


@pytest.mark.parametrize("kind", ["inside out", "splats"])
def test_progress_rises_to_one_and_may_cancel(kind):
    source, fractions = BALLS[kind](), []
    ss.simplify(source, 200, progress=lambda _, fraction: fractions.append(fraction))
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    with pytest.raises(ZeroDivisionError):
        ss.simplify(source, 200, progress=lambda stage, _: 1 / (stage != "remeshing"))


@pytest.mark.parametrize("faces", [3, -1, 10.5, np.nan, "many", None])
def test_bad_faces_are_named(faces):
    with pytest.raises(ss.InputError, match="faces must be a whole number"):
        ss.simplify(shapes.cube(), faces)


def test_what_has_no_surface_is_refused():
    with pytest.raises(ss.InputError, match=r"source must be an ss\.Mesh"):
        ss.simplify("spot.obj")
    for places in (np.eye(3), np.ones((500, 3))):
        with pytest.raises(ss.InputError, match="too little surface"):
            ss.simplify(ss.Points(places))


def test_the_scanned_head(data):
    head = ss.load_mesh(data / "head" / "LeePerrySmith.glb")
    shape, whole = simplified(head, 5000), trimesh.Trimesh(head.vertices, head.faces)
    assert shape.is_watertight
    assert shape.volume == pytest.approx(whole.volume, rel=0.01)
    assert np.percentile(least_angles(shape), 1) > 15


def test_a_captured_dog(data):
    capture = ss.load_splats(data / "captures" / "dog.splat")
    dog = capture[ss.isolate(capture)]
    shape = simplified(dog, 5000)
    assert shape.is_watertight
    assert (shape.body_count, shape.euler_number) == (1, 2)
    gaps = cKDTree(dog.positions).query(shape.vertices)[0]
    assert np.percentile(gaps, 90) < 0.01 * shape.scale
