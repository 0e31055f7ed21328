"""A cage's groups, its smooth surface, and its files."""

import pickle

import numpy as np
import pytest
import shapes
from cages import POINT, arm_cage, elbow, posed_points, posed_surfels, ring, tube
from shapes import CUBE_QUADS, CUBE_VERTICES

import structsurfel as ss
from structsurfel._base.geometry import nearest_on_mesh

SURVEY = np.array([512_345.0, 5_412_345.0, 210.0])


def parents_of(cage):
    names = (*cage.skeleton.names, None)
    return dict(zip(names, (names[up] for up in cage.skeleton.parents), strict=False))


def listed(cage):
    return {name: points.tolist() for name, points in cage.groups.items()}


def loop_tube():
    groups = {"1": ring(0, 1, 2), "11": ring(2, 3), "111": ring(4, 5)}
    return ss.Cage(*tube(triangles=True), groups, scheme="loop", rounds=2)


def mixed_faces():
    """A hexagon, quads and triangles, and a dozen groups of one point each."""
    angles = np.arange(6) * np.pi / 3
    vertices = [(np.cos(angle), np.sin(angle), z) for z in (0, 1) for angle in angles]
    faces = [[5, 4, 3, 2, 1, 0]] + [[k, (k + 1) % 6, 6 + (k + 1) % 6, 6 + k] for k in range(6)]
    cage = ss.Cage(vertices, faces, {f"point {k}": [k] for k in range(12)}, rounds=2)
    return cage.with_point(1, (1.2, 0.6, 0.5))


@pytest.mark.parametrize("make", [lambda: arm_cage(2), loop_tube, mixed_faces])
def test_posed_surfels_lie_on_the_subdivision_of_the_posed_points(make, device):
    cage = make()
    surface = cage.surface()
    model = ss.bake(surface, cage, count=6000)
    turns, moves = np.random.default_rng(3).normal(size=(2, len(cage.skeleton), 3))
    pose = cage.skeleton.pose(25 * turns, 0.1 * moves)
    refined, _ = ss.subdivide(posed_points(cage, pose), cage.faces, cage.rounds, cage.scheme, "cpu")
    corners, weights = nearest_on_mesh(model.surfels.positions, surface.vertices, surface.faces)
    expected = np.einsum("nk,nki->ni", weights, refined[corners])
    assert np.abs(expected - model.surfels.positions).max() > 5 * model.spacing
    assert np.abs(posed_surfels(model, pose, device) - expected).max() < 0.01 * model.spacing


def test_a_surface_is_hard_where_one_group_moves_all_of_it():
    cage = elbow()
    model = ss.bake(cage.surface(), cage, count=8000)
    x, block = model.surfels.positions[:, 0], model.surfels.block
    assert model.blocks.names == ("1", "11")
    assert (block[x < 2.99] == 0).all() and (block[x > 6.01] == 1).all()
    assert (block[np.abs(x - 4.5) < 1.3] == -1).all()


def test_the_shares_of_refined_vertices_are_the_subdivision_of_each_group():
    cage = arm_cage(2)
    groups, weights = cage._subdivision._shares(*cage._shares)
    for group, points in enumerate(cage.groups.values()):
        marked = np.zeros((len(cage.vertices), 3))
        marked[points] = 1
        expected = ss.subdivide(marked, cage.faces, 2, device="cpu")[0][:, 0]
        assert np.abs((weights * (groups == group)).sum(axis=1) - expected).max() < 1e-5


def test_a_numeric_name_has_its_longest_prefix_for_a_parent():
    names = ["1111", 1, "11", "12", "2", "31", "1x", "1111007"]
    cage = ss.Cage(*tube(8), {name: ring(k) for k, name in enumerate(names)})
    assert parents_of(cage) == {
        **{"1111": "11", "11": "1", "12": "1", "1111007": "1111"},
        **dict.fromkeys(["1", "2", "31", "1x"]),
    }


def test_parents_that_are_given_replace_the_numbers():
    groups = {"1": ring(0, 1), "11": ring(2, 3), "hand": ring(4, 5)}
    cage = ss.Cage(*tube(), groups, parents={"hand": 11, 11: None})
    assert parents_of(cage) == {"1": None, "11": None, "hand": "11"}


def test_a_group_turns_about_its_pivot_and_takes_its_children_along():
    groups = {1: ring(0, 1), 11: ring(2, 3), 111: ring(4, 5)}
    cage = ss.Cage(*tube(), groups, pivots={11: (2, 7, 0)})
    assert np.allclose(cage.skeleton.joints, [(0.5, 0, 0), (2, 7, 0), (3.5, 0, 0)])
    for axis in np.eye(3):
        turned = shapes.motion(np.radians(40) * axis, about=(2, 7, 0))
        assert np.allclose(cage.skeleton.pose({11: 40 * axis}), [np.eye(4), turned, turned])


def test_points_in_no_group_stay_still():
    cage = ss.Cage(*tube(8), {"tip": np.arange(32) >= 16})
    assert listed(cage) == {"tip": ring(4, 5, 6, 7), "ungrouped": ring(0, 1, 2, 3)}
    assert np.allclose(cage.skeleton.joints[0], (3.5, 0, 0))
    model = ss.bake(cage.surface(), cage, count=3000)
    rest = model.surfels.positions
    moves = posed_surfels(model, model.skeleton.pose(translations={"tip": (0, 1, 0)})) - rest
    assert np.allclose(moves[rest[:, 0] < 2], 0, atol=1e-5)
    assert np.allclose(moves[rest[:, 0] > 5], (0, 1, 0), atol=1e-5)


def test_groups_share_their_overlap_and_a_nested_group_keeps_its_points():
    shared = ss.Cage(*tube(), {1: set(ring(0, 1, 2)), 11: iter(range(8, 24))})
    assert listed(shared) == {"1": ring(0, 1, 2), "11": ring(2, 3, 4, 5)}
    assert np.allclose(shared.skeleton.joints[1], (2, 0, 0))
    nested = ss.Cage(*tube(), {1: range(24), 11: range(8, 24), 111: range(16, 24)})
    assert listed(nested) == {"1": ring(0, 1), "11": ring(2, 3), "111": ring(4, 5)}


def test_a_group_with_no_points_turns_its_children():
    cage = ss.Cage(*tube(), {1: ring(0, 1, 2), 11: [], 111: ring(3, 4, 5)})
    model = ss.bake(cage.surface(), cage, count=3000)
    pose = model.skeleton.pose({11: (0, 0, 90)})
    assert np.allclose(pose[2], shapes.motion((0, 0, np.pi / 2), about=(2.5, 0, 0)))
    assert posed_surfels(model, pose)[:, 1].max() == pytest.approx(2.5, abs=0.1)


def test_an_added_point_splits_its_face_and_changes_nothing_else():
    cage = elbow()
    more = cage.with_point(30)
    assert len(cage.vertices) == 40 and np.allclose(more.vertices[40], (7.5, 0, 1))
    assert more.faces[:30] == cage.faces[:30] and more.faces[31:36] == cage.faces[31:]
    assert [face[0] for face in [more.faces[30], *more.faces[36:]]] == cage.faces[30]
    assert listed(more)["11"] == [*listed(cage)["11"], 40]
    assert np.array_equal(more.skeleton.joints, cage.skeleton.joints)
    horned = cage.with_point(30, (7.5, 0, 4), group=1)
    assert 40 in horned.groups["1"] and horned.surface().vertices[:, 2].max() > 1.5
    assert loop_tube().with_point(0).surface().faces.shape == (42 * 16, 3)


@pytest.mark.parametrize("scheme", ["catmull-clark", "loop"])
def test_the_surface_takes_uvs_colours_and_materials(scheme):
    # Subdivision leaves a regular flat grid where it is, away from its border.
    vertices, quads, uvs = shapes.patch(lambda u, v: (u, v, 0.0), 8, 8)
    faces = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3) if scheme == "loop" else quads
    sides = vertices[faces].mean(axis=1)[:, 0] > 0.5
    mesh = ss.Cage(vertices, faces, {"all": range(81)}, scheme=scheme, rounds=2).surface(
        uvs=uvs[faces], colors=vertices, materials=[ss.Material()] * 2, face_materials=sides
    )
    corners = mesh.vertices[mesh.faces]
    inner = (np.abs(corners[..., :2] - 0.5) < 0.25).all(axis=2)
    assert np.allclose(mesh.uvs[inner], corners[inner][:, :2], atol=1e-6)
    assert np.allclose(mesh.colors[inner], 255 * corners[inner], atol=1)
    assert np.array_equal(mesh.face_materials, corners.mean(axis=1)[:, 0] > 0.5)


@pytest.mark.parametrize("make", [lambda: arm_cage(1), loop_tube, lambda: elbow(SURVEY)])
def test_a_saved_model_gives_its_cage_back(make, tmp_path):
    cage = make()
    model = ss.bake(cage.surface(), cage, count=2000)
    model.save(tmp_path / "caged.ssf")
    loaded = ss.load_model(tmp_path / "caged.ssf")
    for back in (ss.Cage.of(loaded), pickle.loads(pickle.dumps(cage))):
        assert listed(back) == listed(cage) and parents_of(back) == parents_of(cage)
        assert (back.faces, back.scheme, back.rounds) == (cage.faces, cage.scheme, cage.rounds)
        assert np.array_equal(back.vertices + back.origin, cage.vertices + cage.origin)
        assert np.array_equal(back.skeleton.joints, cage.skeleton.joints)
    pose = loaded.skeleton.pose({"11": POINT["11"]})
    assert np.array_equal(posed_surfels(loaded, pose), posed_surfels(model, pose))


def test_a_painted_model_has_no_cage():
    model = ss.bake(shapes.cube(), shapes.two_blocks(0.3), count=500)
    with pytest.raises(ss.InputError, match=r"baked with an ss\.Cage"):
        ss.Cage.of(model)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"groups": {}}, "groups is empty"),
        ({"groups": [0, 1]}, "groups must be a dict"),
        ({"groups": {"a": [8]}}, r"groups\['a'\] holds 8"),
        ({"groups": {"a": [True, False]}}, "the mask"),
        ({"groups": {1: [0], "1": [1]}}, "'1' twice"),
        ({"groups": {1.5: [0]}}, "text or whole numbers"),
        ({"groups": {name: [0] for name in "abcdefghi"}}, "in 9 groups, and the limit is 8"),
        ({"groups": {name: [] for name in range(5000)}}, "limit is 4,096"),
        ({"parents": {"a": "c"}}, "parents names 'c', which is no group; there are 'a', 'b'"),
        ({"parents": {"c": "a"}}, "parents names 'c'"),
        ({"parents": {"a": "b", "b": "a"}}, r"circle \('a', 'b'\)"),
        ({"parents": {"b": "b"}}, r"circle \('b'\)"),
        ({"pivots": {"c": (0, 0, 0)}}, "pivots names 'c'"),
        ({"pivots": {"a": (0, np.nan, 0)}}, "NaN"),
        ({"scheme": "loop"}, "triangles only"),
        ({"scheme": "butterfly"}, "scheme must be"),
        ({"rounds": 0}, "rounds must be a whole number of at least 1"),
        ({"rounds": 9}, "at most 8"),
        ({"faces": np.tile(CUBE_QUADS, (20, 1)), "rounds": 8}, "limit is 4,000,000"),
        ({"faces": [[0, 1, 9]]}, "faces holds 9"),
        ({"faces": []}, "empty"),
    ],
)
def test_a_bad_cage_is_refused(change, words):
    sound = {"vertices": CUBE_VERTICES, "faces": CUBE_QUADS, "groups": {"a": [0], "b": [1]}}
    with pytest.raises(ss.InputError, match=words):
        ss.Cage(**{**sound, **change})


def test_a_bad_point_is_refused():
    with pytest.raises(ss.InputError, match="face must be from 0 to 35"):
        elbow().with_point(36)
    with pytest.raises(ss.InputError, match="group names 'hand'"):
        elbow().with_point(0, group="hand")


@pytest.mark.parametrize("shape", [(40, 3), (41, 2), (40,)])
def test_bad_uvs_are_refused(shape):
    with pytest.raises(ss.InputError, match="uvs must have"):
        elbow().surface(uvs=np.zeros(shape))


OBJ = """v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 2 0 0\nv 3 0.5 0\nv 2 1 0\nv 4 0 0 # the tip
g 1\r\nf 1/1/1 2/1/1 3/1/1 4/1/1
g 11\nf 2//1 5//1 6//1 \\\n 7//1 3//1
g off\nf -4 -1 -3
g tip\np 8
"""


def test_an_obj_keeps_its_polygons_and_names_the_groups(tmp_path):
    (tmp_path / "cage.obj").write_text(OBJ)
    cage = ss.load_cage(tmp_path / "cage.obj", rounds=2)
    assert cage.faces == [[0, 1, 2, 3], [1, 4, 5, 6, 2], [4, 7, 5]] and cage.rounds == 2
    assert listed(cage) == {"1": [0, 1, 2, 3], "11": [1, 2, 4, 5, 6], "tip": [7]}
    assert parents_of(cage) == {"1": None, "11": "1", "tip": None}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("cage.ply", OBJ, "must be an OBJ"),
        ("cage.obj", OBJ.replace("g ", "o "), "no groups"),
        ("cage.obj", OBJ[:24], "no faces"),
        ("cage.obj", OBJ + "f 0 1 2", "counts from 1"),
        ("cage.obj", OBJ + "f 1 2 30", "line 18.*out of range"),
        ("cage.obj", OBJ + "v 1 two 3", "not a valid OBJ"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with pytest.raises(ss.InputError, match=f"{name}.*{words}"):
        ss.load_cage(tmp_path / name)


def test_a_bake_warns_of_named_groups_with_no_parents_and_of_a_cage_that_is_too_long():
    vertices = [(x, y, z) for x in range(16) for y, z in [(-1, -1), (1, -1), (1, 1), (-1, 1)]]
    faces = [[i, i + s, i + s + 4, i + 4] for i in range(60) for s in [1 if i % 4 < 3 else -3]]
    groups = {"upper": range(32), "fore": range(32, 64)}
    loose, joined = (ss.Cage(vertices, faces, groups, parents=up) for up in (None, {}))
    (warning,) = ss.bake(loose.surface(), loose, spacing=0.2).report.warnings
    assert "'upper' and 'fore' have no parents" in warning
    assert not ss.bake(joined.surface(), joined, spacing=0.2).report.warnings
    stub = ss.Cage(vertices[:20], faces[:16], {"1": range(20)}).surface()
    (warning,) = ss.bake(stub, joined, spacing=0.2).report.warnings
    assert "of the cage is far outside the model" in warning
    with pytest.raises(ss.InputError, match=r"bake cage.surface\(\)"):
        ss.bake(joined, joined)
