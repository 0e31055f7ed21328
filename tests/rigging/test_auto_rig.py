"""The auto-rig on generated figures, whose joints are known."""

import dataclasses

import creatures
import numpy as np
import pytest
import shapes
import trimesh
from creatures import inside, joints_of

import structsurfel as ss
from structsurfel._rigging.auto_rig import auto_rig_aside

LIMBS = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
CROWN, LEFT_HAND = (0, 1.79, 0), (0.9, 1.42, 0)


@pytest.fixture(scope="module")
def person():
    mesh, joints = creatures.person()
    return mesh, joints, ss.auto_rig(mesh)


def worst_miss(found, left_joints):
    return max(
        np.linalg.norm(found[name + side] - np.multiply(place, (flip, 1, 1)))
        for name, place in left_joints.items()
        for side, flip in ((".L", 1), (".R", -1))
    )


def surface_points(mesh, count):
    """Leaves out those that another part hides, as a scanner does."""
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces)
    points, faces = trimesh.sample.sample_surface(solid, count, seed=1)
    hidden = np.zeros(count, bool)
    for part in solid.split():
        heights = (points + 0.002 * solid.face_normals[faces]) @ part.face_normals.T
        hidden |= (heights < np.sum(part.face_normals * part.triangles_center, axis=1)).all(axis=1)
    return points[~hidden]


@pytest.mark.parametrize(("droop", "turn", "scale"), [(0, 0, 1), (50, 1, 1e-3), (-30, 2, 1e4)])
def test_a_figure_gets_its_joints_in_any_pose_and_place(droop, turn, scale):
    mesh, joints = creatures.person(droop)
    rotation = shapes.euler(70 * turn, 130 * turn, 20 * turn)
    matrix = shapes.motion(rotation, np.full(3, scale), scale=scale)
    rig = ss.auto_rig(ss.Mesh(shapes.moved(matrix, mesh.vertices), mesh.faces))
    found = joints_of(rig, matrix)
    assert rig.kind == "biped"
    assert worst_miss(found, joints) < 0.12
    assert inside(mesh, list(found.values())).all()


def test_a_biped_has_a_riggers_hierarchy_and_mirrored_axes(person):
    rig = person[2]
    names, axes = rig.skeleton.names, rig.skeleton.axes
    parents = {names[j]: names[p] for j, p in enumerate(rig.skeleton.parents) if p >= 0}
    rows = [("hips", "spine", "chest", "neck", "head")]
    for side in (".L", ".R"):
        sided = [name + side for name in LIMBS]
        rows += [("chest", *sided[:3]), ("hips", *sided[3:])]
    assert parents == {row[k + 1]: row[k] for row in rows for k in range(len(row) - 1)}
    bones = rig.tips - rig.skeleton.joints
    assert np.allclose(axes[..., 1] * np.linalg.norm(bones, axis=1)[:, None], bones, atol=1e-5)
    assert np.allclose(axes @ axes.transpose(0, 2, 1), np.eye(3), atol=1e-5)
    assert (np.linalg.det(axes) > 0).all()
    for name in LIMBS:
        left, right = (axes[names.index(name + side)] for side in (".L", ".R"))
        assert left[:, 2] * (-1, 1, 1) @ right[:, 2] > 0.9


def test_limbs_are_rigid_and_joints_are_soft(person):
    mesh, joints, rig = person
    model = ss.bake(mesh, hardness=rig, count=20_000)
    assert model.blocks.names == rig.skeleton.names
    assert min(model.report.block_sizes.values()) > 0

    def blocks_at(x):
        near = np.linalg.norm((model.surfels.positions - (x, 1.42, 0)) * (10, 1, 1), axis=1) < 0.1
        return set(model.surfels.block[near].tolist())

    # No vertex lies midway along a capsule.
    assert blocks_at(0.6) == {rig.skeleton.names.index("forearm.L")}
    assert blocks_at(joints_of(rig)["forearm.L"][0]) == {-1}
    frame = ss.Player(model, device="cpu").pose(rig.skeleton.pose({"forearm.L": (90, 0, 0)}))
    posed = frame.surfels().positions
    assert np.allclose(posed[posed[:, 2].argmax()], joints["forearm"] + (0, 0, 0.44), atol=0.1)


def test_a_dog_is_a_quadruped_with_its_spine_lifted():
    rig = ss.auto_rig(creatures.dog())
    found = joints_of(rig)
    assert rig.kind == "quadruped"
    assert all(found[f"{name}.L"][0] > 0.03 > -0.03 > found[f"{name}.R"][0] for name in LIMBS)
    assert found["head"][2] > found["hand.L"][2] > 0 > found["foot.L"][2] > found["tail.002"][2]
    assert all(0.59 < found[name][1] < 0.68 for name in ("hips", "spine", "chest"))


@pytest.mark.parametrize("damage", ["holes", "soup", "inside out", "debris"])
def test_a_broken_mesh_gets_the_same_joints(person, damage):
    mesh, joints, _ = person
    vertices, faces = trimesh.remesh.subdivide_to_size(mesh.vertices, mesh.faces, 0.06)
    random = np.random.default_rng(2)
    if damage == "holes":
        faces = faces[random.random(len(faces)) > 0.1]
    elif damage == "soup":
        vertices = vertices[faces.ravel()] + random.normal(0, 0.001, (faces.size, 3))
        faces = np.arange(faces.size).reshape(-1, 3)
    elif damage == "inside out":
        faces = faces[:, ::-1]
    else:
        specks = random.uniform(-1, 2, (20, 1, 3)) + random.normal(0, 0.01, (20, 3, 3))
        faces = np.vstack([faces, len(vertices) + np.arange(60).reshape(-1, 3)])
        vertices = np.vstack([vertices, *specks])
    rig = ss.auto_rig(ss.Mesh(vertices, faces))
    assert rig.kind == "biped"
    assert worst_miss(joints_of(rig), joints) < 0.12


@pytest.mark.parametrize("kind", ["points", "splats"])
def test_a_capture_is_rigged_and_baked(person, kind):
    mesh, joints, _ = person
    places = surface_points(mesh, 15_000)
    source = ss.Points(places)
    if kind == "splats":
        haze = np.random.default_rng(3).uniform((-1, 0, -0.3), (1, 2, 0.3), (3000, 3))
        count = len(places) + len(haze)
        source = ss.Splats(
            np.vstack([places, haze]),
            scales=np.full((count, 3), 0.008),
            rotations=np.tile([1, 0, 0, 0], (count, 1)),
            opacity=np.where(np.arange(count) < len(places), 0.9, 0.02),
            colors=np.zeros((count, 3), np.uint8),
        )
    rig = ss.auto_rig(source)
    assert worst_miss(joints_of(rig), joints) < 0.12
    assert rig.labels[places[:, 0].argmax()] == rig.skeleton.names.index("hand.L")
    assert ss.bake(source, hardness=rig).blocks.names == rig.skeleton.names


@pytest.mark.parametrize(
    ("mesh", "ends"),
    [(creatures.starfish(), 4), (creatures.snake(), 1), (creatures.dog((0.3, 0, -0.3)), 7)],
    ids=["starfish", "snake", "six legs"],
)
def test_other_shapes_get_one_plain_tree(mesh, ends):
    rig = ss.auto_rig(mesh)
    assert (rig.kind, len(rig.extremities)) == ("plain", ends)
    assert rig.skeleton.names[:2] == ("root", "bone.001")
    assert (rig.skeleton.parents < 0).sum() == 1
    assert inside(mesh, rig.skeleton.joints).all()


def test_bones_go_all_round_a_ring_and_through_a_handle():
    joints = ss.auto_rig(creatures.torus()).skeleton.joints
    assert np.hypot(np.hypot(*joints[:, :2].T) - 1, joints[:, 2]).max() < 0.17
    turns = np.sort(np.arctan2(joints[:, 1], joints[:, 0]))
    assert np.diff(turns, append=turns[0] + 2 * np.pi).max() < 1.1
    mug = creatures.mug()
    joints = ss.auto_rig(mug).skeleton.joints
    assert joints[:, 0].max() > 0.75
    assert inside(mug, joints).all()


def test_a_handle_on_its_back_leaves_a_biped_a_biped():
    turns = np.linspace(0, 2 * np.pi, 11)
    hoop = [(0.12 * np.sin(turn), 1.2, -0.3 + 0.17 * np.cos(turn)) for turn in turns]
    mesh, joints = creatures.person(more=creatures.chain(hoop, [0.025] * 10))
    rig = ss.auto_rig(mesh, head=CROWN)
    assert worst_miss(joints_of(rig), joints) < 0.12
    carriers = set(rig.labels[mesh.vertices[:, 2] < -0.25].tolist()) - {-1}
    assert carriers
    assert {rig.skeleton.names[joint] for joint in carriers} <= {"hips", "spine", "chest"}


def test_the_user_chooses_the_head_and_the_extremities(person):
    mesh, _, rig = person
    assert np.linalg.norm(rig.head - CROWN) < 0.08
    clicked = ss.auto_rig(mesh, head=(0, 1.7, 0.1))
    assert clicked.kind == "biped"
    assert np.linalg.norm(clicked.head - (0, 1.7, 0.1)) < 0.03
    fewer = ss.auto_rig(mesh, remove=[LEFT_HAND])
    assert (fewer.kind, len(fewer.extremities)) == ("plain", 3)
    assert fewer.tips[:, 0].max() < 0.3

    thumbed, _ = creatures.person(more=[((0.75, 1.42, 0), (0.75, 1.42, 0.075), 0.017)])
    more = ss.auto_rig(thumbed, add=(0.75, 1.42, 0.09))
    assert len(more.extremities) == len(ss.auto_rig(thumbed).extremities) + 1 == 5
    thumb = np.linalg.norm(more.tips - (0.75, 1.42, 0.09), axis=1).argmin()
    assert more.skeleton.names[thumb].startswith("bone.")

    assert more.skeleton.names[more.skeleton.parents[thumb]] in ("hand.L", "forearm.L")
    assert np.linalg.norm(more.tips[thumb] - (0.75, 1.42, 0.09)) < 0.03


def test_a_place_at_an_end_that_has_bones_changes_nothing_and_says_so(person):
    mesh, _, rig = person
    again = ss.auto_rig(mesh, add=rig.extremities + 0.01)
    assert not rig.warnings
    assert [warning[:6] for warning in again.warnings] == [f"add[{k}]" for k in range(4)]
    assert np.array_equal(again.skeleton.joints, rig.skeleton.joints)
    assert np.array_equal(again.extremities, rig.extremities)
    assert np.array_equal(again.labels, rig.labels)


def test_a_tail_that_is_added_is_named_and_carries_its_surface():
    mesh, tip = creatures.dog(), (0, 0.8, -0.8)
    rig = ss.auto_rig(mesh, remove=tip, add=tip)
    found = joints_of(rig)
    assert rig.kind == "quadruped"
    assert -0.4 > found["tail.001"][2] > found["tail.002"][2] > -0.8
    assert inside(mesh, rig.skeleton.joints).all()
    assert rig.labels[mesh.vertices[:, 2].argmin()] == len(rig.skeleton) - 1


def test_an_added_limb_makes_a_plain_shape_a_biped(person):
    assert ss.auto_rig(person[0], remove=LEFT_HAND, add=LEFT_HAND).kind == "biped"


def test_a_joint_is_moved_as_the_manual_says(person):
    mesh, _, rig = person
    old, pose = rig.skeleton, {"forearm.L": (180, 0, 0)}
    joints = old.joints.copy()
    joints[old.names.index("forearm.L")] += 0.05 * old.axes[old.names.index("forearm.L"), :, 1]
    moved = dataclasses.replace(rig, skeleton=ss.Skeleton(joints, old.parents, old.names, old.axes))
    hands = []
    for each in (rig, moved):
        model = ss.bake(mesh, hardness=each, count=5000)
        posed = ss.Player(model, device="cpu").pose(model.skeleton.pose(pose)).surfels()
        hands.append(posed.positions[posed.block == old.names.index("hand.L")])
    assert np.allclose(hands[1] - hands[0], (0.1, 0, 0), atol=0.02)


def test_what_cannot_be_rigged_is_told_why(person):
    mesh, _, rig = person
    vertices = np.vstack([mesh.vertices, mesh.vertices + (0, 0, 2)])
    two = ss.Mesh(vertices, np.vstack([mesh.faces, mesh.faces + len(mesh.vertices)]))
    for source, options, words in [
        (creatures.ball(), {}, "one lump"),
        (shapes.sheet(), {}, "flat sheet"),
        (two, {}, "pieces that lie far apart"),
        (ss.Points(np.eye(3)), {}, "too few"),
        (ss.Points(np.ones((500, 3))), {}, "too little surface"),
        (ss.Mesh(np.ones((3, 3)), [[0, 1, 2]]), {}, "area"),
        ("cat.obj", {}, "load_mesh"),
        (mesh, {"head": (9, 9, 9)}, "head is far"),
        (mesh, {"head": (0, np.nan, 0)}, "head"),
        (mesh, {"add": [(9, 9, 9)]}, r"add\[0\] is far"),
        (mesh, {"add": np.zeros((33, 3))}, "at most 32"),
        (mesh, {"remove": [(0, 1.1, 0.1)]}, "near no extremity"),
        (mesh, {"remove": rig.extremities}, "no extremity is left"),
    ]:
        with pytest.raises(ss.InputError, match=words):
            ss.auto_rig(source, **options)
    with pytest.raises(ss.InputError, match="another model"):
        ss.bake(two, hardness=rig)


def test_one_answer_with_any_threads_and_beside_python(person, configure):
    mesh, _, rig = person
    configure(1, simd=False)
    steps = auto_rig_aside(mesh)
    with pytest.raises(StopIteration) as finished:
        while True:
            next(steps)
    again = finished.value.value
    assert again.skeleton.joints.tobytes() == rig.skeleton.joints.tobytes()
    assert np.array_equal(again.labels, rig.labels)


def test_a_figure_with_four_arms_is_no_biped():
    more = creatures.both_sides([((0, 1.12, 0), (0.8, 0.85, 0), 0.05)])
    rig = ss.auto_rig(creatures.person(more=more)[0])
    assert (rig.kind, len(rig.extremities)) == ("plain", 6)
