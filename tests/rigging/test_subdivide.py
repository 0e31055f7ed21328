import pickle
from collections import defaultdict

import numpy as np
import pytest
from scipy.spatial import cKDTree

import structsurfel as ss

CUBE = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
CUBE_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
TETRAHEDRON = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]
SCHEMES = ["catmull-clark", "loop"]


def read_obj(path):
    rows = [line.split() for line in path.read_text().splitlines() if line.strip()]
    vertices = np.array([row[1:4] for row in rows if row[0] == "v"], float)
    faces = [[int(word.split("/")[0]) - 1 for word in row[1:]] for row in rows if row[0] == "f"]
    return vertices, faces


def assert_same_points(actual, expected):
    assert len(actual) == len(expected)
    tolerance = 1e-5 * np.ptp(expected, axis=0).max()
    assert cKDTree(expected).query(actual)[0].max() < tolerance
    assert cKDTree(actual).query(expected)[0].max() < tolerance


def cloud(count):
    return np.random.default_rng(count).normal(size=(count, 3))


def double_cone(valence):
    angles = np.arange(valence) * 2 * np.pi / valence
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(valence)])
    here, ahead = np.arange(valence), np.roll(np.arange(valence), -1)
    top = np.column_stack([here, ahead, np.full(valence, valence)])
    bottom = np.column_stack([ahead, here, np.full(valence, valence + 1)])
    return np.vstack([ring, [[0, 0, 1], [0, 0, -1]]]), np.vstack([top, bottom])


@pytest.mark.parametrize(
    ("mesh", "name", "scheme", "rounds"),
    [
        ("spot/spot_control_mesh.obj", "spot_control", "catmull-clark", 3),
        ("spot/spot_triangulated.obj", "spot_triangulated", "loop", 1),
        ("face/canonical_face_model.obj", "face", "catmull-clark", 2),
        ("face/canonical_face_model.obj", "face", "loop", 2),
    ],
)
def test_matches_opensubdiv(data, device, mesh, name, scheme, rounds):
    vertices, _ = ss.subdivide(*read_obj(data / mesh), rounds, scheme, device)
    assert_same_points(vertices, np.load(data / "subdivided" / f"{name}_{scheme}_{rounds}.npy"))


def test_spots_control_mesh_gives_its_authors_quads(data, device):
    vertices, faces = ss.subdivide(*read_obj(data / "spot/spot_control_mesh.obj"), 2, device=device)
    expected, expected_faces = read_obj(data / "spot/spot_quadrangulated.obj")
    assert_same_points(vertices, expected)

    def from_lowest(quads):
        return {tuple(np.roll(quad, -np.argmin(quad))) for quad in quads}

    assert from_lowest(cKDTree(expected).query(vertices)[1][faces]) == from_lowest(expected_faces)


def test_a_cubes_corners_move_to_five_ninths(device):
    vertices, faces = ss.subdivide(CUBE, CUBE_FACES, 1, device=device)
    assert (vertices.dtype, faces.dtype, faces.shape) == (np.float32, np.int32, (24, 4))
    np.testing.assert_allclose(vertices[:8], CUBE * 5 / 9, atol=1e-6)
    assert faces[:, 0].tolist() == np.ravel(CUBE_FACES).tolist()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_closed_mesh_stays_closed_and_keeps_its_winding(scheme):
    vertices, faces = ss.subdivide(*double_cone(7), 3, scheme)
    sides = set(zip(faces.ravel(), np.roll(faces, -1, axis=1).ravel(), strict=True))
    assert len(sides) == faces.size
    assert all((end, start) in sides for start, end in sides)
    a, b, c = (vertices[faces[:, corner]] for corner in range(3))
    assert (np.sum(np.cross(b - a, c - a) * a, axis=1) > 0).all()


@pytest.mark.parametrize("valence", [3, 5, 300, 20_000])
def test_high_poles(device, valence):
    mesh = double_cone(valence)
    loop = ss.subdivide(*mesh, 1, "loop", device)[0][valence]
    height = 3 / 8 + (3 / 8 + np.cos(2 * np.pi / valence) / 4) ** 2
    np.testing.assert_allclose(loop, [0, 0, height], atol=1e-5)
    catmull_clark = ss.subdivide(*mesh, 1, "catmull-clark", device)[0][valence]
    np.testing.assert_allclose(catmull_clark, [0, 0, (valence - 2 + 1 / 3) / valence], atol=1e-5)


def test_a_pole_past_software_opengls_loop_limit_is_never_silently_wrong(gpu):
    mesh = double_cone(70_000)
    if gpu.hardware:
        assert_same_points(*(ss.subdivide(*mesh, 1, "loop", on)[0] for on in ("cpu", "gpu")))
    else:
        with pytest.raises(ss.LimitError, match="too many neighbours"):
            ss.subdivide(*mesh, 1, "loop", "gpu")


def test_a_lone_polygon_keeps_its_corners(device):
    points = cloud(100)
    vertices, faces = ss.subdivide(points, [range(100)], 1, device=device)
    middles = (points + np.roll(points, -1, axis=0)) / 2
    assert_same_points(vertices, np.vstack([points, middles, points.mean(axis=0)]))
    assert faces.shape == (100, 4)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_unused_and_pinched_vertices_stay(device, scheme):
    points = cloud(9)
    other = np.array([0, 4, 5, 6])[TETRAHEDRON].tolist()
    vertices, _ = ss.subdivide(points, TETRAHEDRON + other, 3, scheme, device)
    stayed = np.abs(vertices[:9] - points).max(axis=1) < 1e-6
    assert np.flatnonzero(stayed).tolist() == [0, 7, 8]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_non_manifold_seam_is_a_spline_of_its_own_vertices(device, scheme):
    points = cloud(6)
    fins = [face for tip in (3, 4, 5) for face in ([0, 1, tip], [1, 2, tip])]
    vertices, _ = ss.subdivide(points, fins, 1, scheme, device)
    a, b, c = points[:3]
    np.testing.assert_allclose(vertices[:3], [a, (a + 6 * b + c) / 8, c], atol=1e-6)
    assert cKDTree(vertices).query([(a + b) / 2, (b + c) / 2])[0].max() < 1e-6


def test_a_flipped_face_makes_no_crease():
    flipped = [CUBE_FACES[0][::-1], *CUBE_FACES[1:]]
    assert_same_points(ss.subdivide(CUBE, flipped, 3)[0], ss.subdivide(CUBE, CUBE_FACES, 3)[0])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("scheme", SCHEMES)
def test_any_soup_of_faces_stays_within_its_control_points(scheme, seed):
    rng = np.random.default_rng(seed)
    faces = [rng.integers(12, size=3 if scheme == "loop" else rng.integers(3, 8)) for _ in range(9)]
    points = np.column_stack([rng.random((12, 2)), np.arange(12) % 2 * 1e-9 + 5])
    vertices, children = ss.subdivide(points, faces, 2, scheme)
    assert (vertices >= points.min(axis=0) - 1e-6).all()
    assert (vertices <= points.max(axis=0) + 1e-6).all()
    uses = defaultdict(int, zip(*np.unique(children, return_counts=True), strict=True))
    assert all(uses[vertex] for vertex in range(12, len(vertices)))


def test_threads_and_simd_give_the_same_bytes(configure):
    results = set()
    for threads, simd in [(1, False), (1, True), (2, True), (7, False)]:
        configure(threads, simd)
        results.add(ss.subdivide(cloud(8), CUBE_FACES, 6, device="cpu")[0].tobytes())
    assert len(results) == 1


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e5, 0), (1, 50)])
def test_size_and_place_do_not_matter(device, scale, shift):
    moved, _ = ss.subdivide(CUBE * scale + shift, CUBE_FACES, 3, device=device)
    assert_same_points((moved - shift) / scale, ss.subdivide(CUBE, CUBE_FACES, 3)[0])


def test_zero_rounds_change_nothing(device):
    points = cloud(8).astype(np.float32)
    vertices, faces = ss.subdivide(points, CUBE_FACES, 0, device=device)
    assert np.array_equal(vertices, points)
    assert faces.tolist() == CUBE_FACES


def test_faces_come_in_any_container():
    expected = ss.subdivide(CUBE, CUBE_FACES, 1)[1]
    ragged = np.empty(6, object)
    ragged[:] = CUBE_FACES
    fortran = np.asfortranarray(CUBE_FACES, np.uint8)
    for faces in (ragged, fortran, np.array(CUBE_FACES, float), tuple(map(tuple, CUBE_FACES))):
        assert np.array_equal(ss.subdivide(CUBE.tolist(), faces, 1)[1], expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vertices": CUBE[:, :2]}, "vertices must have the shape"),
        ({"vertices": CUBE * np.nan}, r"vertices\[0\]\[0\] is NaN"),
        ({"faces": []}, "empty"),
        ({"faces": [0, 1, 2]}, "faces must be"),
        ({"faces": None}, "faces must be"),
        ({"faces": [[0, 1, 2], [0, 1]]}, r"faces\[1\] has fewer than 3"),
        ({"faces": [[0, 1, 8]]}, "faces holds 8"),
        ({"faces": [[0, 1, -1]]}, "faces holds -1"),
        ({"faces": [[0, 1, 2], [0, 1, 3, 4]], "rounds": 0}, "mixed sizes"),
        ({"rounds": -1}, "rounds"),
        ({"rounds": 1.5}, "rounds"),
        ({"scheme": "loop"}, "triangles only"),
        ({"scheme": "butterfly"}, "scheme must be"),
        ({"device": "cuda"}, "device must be"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ss.InputError, match=message):
        ss.subdivide(**{"vertices": CUBE, "faces": CUBE_FACES, "rounds": 1, **change})


@pytest.mark.parametrize(
    ("faces", "rounds", "message"),
    [
        (CUBE_FACES, 12, "100663296 faces"),
        (CUBE_FACES, 10**30, "at most 12"),
        ([np.arange(100_000) % 8], 1, "too many corners"),
    ],
)
def test_limits(faces, rounds, message):
    with pytest.raises(ss.LimitError, match=message):
        ss.subdivide(CUBE, faces, rounds)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("rounds", [0, 1, 3])
def test_a_prepared_mesh_takes_new_positions(scheme, rounds):
    vertices, faces = double_cone(5)
    prepared = ss.Subdivision(len(vertices), faces, rounds, scheme)
    first, other = prepared.refine(vertices), cloud(len(vertices))
    # Subdivision is linear in the positions.
    mixed = prepared.refine(2 * vertices - other + 7)
    np.testing.assert_allclose(mixed, 2 * first - prepared.refine(other) + 7, atol=1e-5)
    expected, expected_faces = ss.subdivide(vertices, faces, rounds, scheme)
    assert np.array_equal(first, expected)
    assert np.array_equal(prepared.faces, expected_faces)
    assert np.array_equal(pickle.loads(pickle.dumps(prepared)).refine(vertices), first)


def test_a_prepared_mesh_refuses_another_number_of_vertices():
    with pytest.raises(ss.InputError, match=r"vertices must have the shape \(8, 3\)"):
        ss.Subdivision(8, CUBE_FACES, 1).refine(CUBE[:7])
    with pytest.raises(ss.LimitError, match="at most"):
        ss.Subdivision(10**30, CUBE_FACES, 1)
