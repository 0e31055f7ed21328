"""What a bake takes from a cloud, and what it keeps."""

import numpy as np
import plyfile
import pytest
import shapes
from clouds import ball, grid, halves, pulled, shaken
from measures import escaped_share
from scipy.spatial import cKDTree

import structsurfel as ss

PAINT = np.array([shapes.BLUE, shapes.RED, shapes.WHITE], np.uint8)
SURVEY = np.array([596_700.0, 5_243_675.0, 76.0])


def test_every_point_keeps_its_place_colour_label_and_attributes():
    points = ball(3000).astype(np.float32)
    colors = np.random.default_rng(0).integers(0, 256, (3000, 3), np.uint8)
    labels = halves(points[:, 0], gap=0.4)
    cloud = ss.Points(points, colors=colors, attributes={"row": np.arange(3000)})
    model = ss.bake(cloud, np.array([3, 70, -1])[labels])
    surfels = model.surfels
    rows = surfels.attributes["row"]
    assert np.array_equal(np.sort(rows), np.arange(3000))
    assert np.array_equal(surfels.positions, points[rows])
    assert np.array_equal(surfels.colors, colors[rows])
    assert np.array_equal(surfels.block, labels[rows])
    assert model.blocks.names == ("3", "70")
    assert np.allclose(model.blocks.centers, [(-0.6, 0, 0), (0.6, 0, 0)], atol=0.03)


def test_one_motion_for_all_blocks_adds_nothing():
    points = shaken(ball(3000), 0.02)
    model = ss.bake(ss.Points(points), halves(points[:, 0], gap=0.4))
    motion = shapes.motion(shapes.ASKEW, move=(1, 2, 3))
    surfels = ss.Player(model).pose([motion, motion]).surfels()
    assert len(surfels) == len(points)
    assert cKDTree(surfels.positions).query(shapes.moved(motion, points))[0].max() < 1e-5


def test_colours_give_the_blocks_that_labels_do():
    cloud = ss.Points(ball(4000))
    labels = halves(cloud.positions[:, 0], gap=0.4)
    painted, labelled = ss.bake(cloud, PAINT[labels]), ss.bake(cloud, labels)
    assert painted.blocks.names == ("#1e1ec8", "#c81e1e")
    assert np.array_equal(painted.surfels.block, labelled.surfels.block)
    assert np.array_equal(painted.surfels.positions, labelled.surfels.positions)


def test_two_colours_with_a_blurred_border_are_two_blocks():
    points = ball(12_000)
    share = np.clip(points[:, :1] / 0.2 + 0.5, 0, 1)
    colors = np.round(PAINT[0] * (1 - share) + PAINT[1] * share).astype(np.uint8)
    assert ss.bake(ss.Points(points), colors).blocks.names == ("#1e1ec8", "#c81e1e")


def test_natural_colours_taken_for_paint_get_a_warning(data):
    room = ss.load_points(data / "points" / "open3d_frag_115.ply")
    robot = ss.load_splats(data / "splats" / "playbot_v3.spz")
    assert "uneven paint" in ss.bake(room, room.colors).report.warnings[0]
    assert "flat colour" in " ".join(ss.bake(robot, robot.colors).report.warnings)


def test_a_cloud_is_thinned_evenly_to_a_count_or_spacing():
    points = ball(30_000)
    cloud, labels = ss.Points(points), halves(points[:, 0], gap=0.4)
    model = ss.bake(cloud, labels, count=3000)
    assert len(model.surfels) == pytest.approx(3000, 0.05)
    assert escaped_share(pulled(model, (0.8, 0, 0)).surfels(), (0.4, 0, 0), 10_000) <= 0.005
    kept = cKDTree(ss.bake(cloud, labels, spacing=0.1).surfels.positions)
    assert kept.query(kept.data, 2)[0][:, 1].min() > 0.05
    assert kept.query(points)[0].max() < 0.1


def test_survey_coordinates_keep_their_precision_to_the_exported_frame(tmp_path):
    points = ball(3000) * 20 + SURVEY
    labels = halves(points[:, 0], SURVEY[0], 8)
    ss.bake(ss.Points(points), labels).save(tmp_path / "site.ssf")
    ss.export(pulled(ss.load_model(tmp_path / "site.ssf"), (16, 0, 0)), tmp_path / "frame.ply")
    rows = plyfile.PlyData.read(tmp_path / "frame.ply")["vertex"]
    written = cKDTree(np.column_stack([rows[axis] for axis in "xyz"]))
    expected = (points + np.outer(labels, (16, 0, 0)))[labels >= 0]
    # As float32, these coordinates would take steps of half a metre.
    assert written.query(expected)[0].max() < 1e-5


DEGENERATE = {
    "one point": np.ones((1, 3)),
    "two points": np.eye(3)[:2],
    "five points": ball(5),
    "all the same": np.ones((500, 3)),
    "a line": np.outer(np.arange(300), (1, 2, 3)),
    "a grid": grid(20, 20),
    "a solid": np.mgrid[:9, :9, :9].reshape(3, -1).T,
    "one far off": np.vstack([ball(300), [(1e12, 0, 0)]]),
}


@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_clouds_bake_and_pose(name):
    points = DEGENERATE[name]
    model = ss.bake(
        ss.Points(points), np.array([0, -1, 1])[3 * np.arange(len(points)) // len(points)]
    )
    transforms = shapes.at_rest(model)
    transforms[-1, 0, 3] = 2
    surfels = ss.Player(model).pose(transforms).surfels()
    assert (~surfels.generated).sum() == len(points)
    assert np.isfinite(surfels.positions).all()
    assert np.allclose(np.linalg.norm(surfels.normals, axis=1), 1, atol=1e-3)
    assert ((surfels.radii > 0) & np.isfinite(surfels.radii)).all()


@pytest.mark.parametrize(
    ("hardness", "options", "message"),
    [
        ([0, 1], {}, "2 labels for 100 points"),
        ([-1] * 100, {}, "block"),
        ("map.png", {}, "colour or label for each"),
        ([0, 1] * 50, {"apart": [(0, 5)]}, "5"),
        ([0, 1] * 50, {"apart": [(1, 1)]}, "with itself"),
        ([0, 1] * 50, {"apart": [0, 1]}, "pairs"),
        (PAINT[[0, 1] * 50], {"apart": [(0, 1)]}, "by colour"),
        ([0, 1] * 50, {"softness": PAINT[[2] * 100]}, "no softness"),
    ],
)
def test_mistakes_are_named(hardness, options, message):
    with pytest.raises(ss.InputError, match=message):
        ss.bake(ss.Points(ball(100)), hardness, **options)


def test_gaps_have_their_width_along_the_surface():
    points = ball(20_000)
    labels = halves(points[:, 0])
    grown = ss.paint.gaps(ss.Points(points), labels, 0.6)
    from_border = np.abs(np.arcsin(points[:, 0]))
    assert (grown[from_border < 0.25] == -1).all()
    assert np.array_equal(grown[from_border > 0.33], labels[from_border > 0.33])
    assert np.array_equal(ss.paint.gaps(ss.Points(points), labels, 0.6, [(0, 1)]), labels)
    with pytest.warns(UserWarning, match="no point soft"):
        ss.paint.gaps(ss.Points(points), labels, 1e-6)


def test_gaps_do_not_jump_to_a_surface_nearby():
    points = np.vstack([grid(40, 20), grid(40, 20, 5)])
    labels = np.where(points[:, 2] > 0, 2, halves(points[:, 0], 19.5))
    grown = ss.paint.gaps(ss.Points(points), labels, 20)
    assert np.array_equal(grown < 0, (points[:, 2] == 0) & (np.abs(points[:, 0] - 19.5) < 10))


@pytest.mark.parametrize(
    "name", ["hippo1", "building", "b9_training", "open3d_frag_115", "open3d_fragment_002"]
)
def test_real_scans_are_filled_along_their_own_surface(data, name):
    scan = ss.load_points(data / "points" / f"{name}.ply")
    extent = np.ptp(scan.positions, axis=0)
    axis, gap = extent.argmax(), extent.max() / 10
    along = scan.positions[:, axis]
    labels = halves(along, np.median(along), gap)
    model = ss.bake(scan, labels)
    assert model.surfels.radii.max() < 6 * model.spacing
    soft = pulled(model, 2 * gap * np.eye(3)[axis]).soft
    assert 0.5 < soft.generated.sum() / (labels < 0).sum() < 6
    # A pull along an axis leaves the outline that is seen along it.
    outline = cKDTree(np.delete(scan.positions, axis, axis=1))
    off = outline.query(np.delete(soft.positions, axis, axis=1))[0]
    assert np.percentile(off, 99) < 1.5 * model.spacing
