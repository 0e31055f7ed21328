"""Which levels a series of pictures takes, with no picture drawn."""

from functools import cache

import numpy as np
import pytest
import shapes

import structsurfel as ss
from structsurfel._pose.levels import Chunks, levels_of
from structsurfel._pose.pose import Pose
from structsurfel._render.detail_sight import Lens, Sight

FOCAL_LENGTH, SIDE = 400, 400
PULL = np.array([np.eye(4), shapes.motion((0, 0, 0.1), (2, 0, 0))])


@cache
def strip():
    return ss.bake(shapes.sheet(12, 1), shapes.two_blocks(0.3), spacing=0.01)


def lens(eye, target):
    axes = ss.Camera(eye, target, up=(0, 1, 0.3))._axes
    rows = np.column_stack([axes, -axes @ eye])
    rows[:2] *= 2 * FOCAL_LENGTH / SIDE
    return Lens(rows, FOCAL_LENGTH, (SIDE, SIDE))


def from_above(height):
    return Sight(strip(), Pose(shapes.at_rest(strip())), lens((6, 0.5, height), (6, 0.5, 0)))


def weights(fade, depths):
    lines = fade.rise + fade.rise_slope * depths, fade.fall + fade.fall_slope * depths
    return np.minimum(*lines).clip(0, 1)


def shares(detail, height):
    """Each level's weight in the next picture from above."""
    found = np.zeros(len(levels_of(strip())))
    sight = from_above(height)
    for pick in sight.picks(detail._choose([sight])):
        found[pick.level] = weights(pick.hard_fade, height)
    assert found.sum() == pytest.approx(1)
    return found


def rows_in(runs, count):
    found = np.zeros(count, bool)
    for first, end in runs:
        found[first:end] = True
    return found


@pytest.mark.parametrize("seed", range(6))
def test_all_that_shows_is_drawn_and_none_of_it_too_coarsely(seed):
    random = np.random.default_rng(seed)
    eye, target = random.uniform((-2, -1, 0.1), (15, 2, 1.5)), (random.uniform(2, 12), 0.5, 0)
    view, tolerance = lens(eye, target), random.uniform(3, 12)
    sight = Sight(strip(), Pose(PULL), view)
    picks = {pick.level: pick for pick in sight.picks(tolerance)}
    assert sight.forecast(np.array([tolerance]))[0] == sum(pick.count for pick in picks.values())
    for level, model in enumerate([strip(), *levels_of(strip()).coarser]):
        hard = model.surfels.block >= 0
        moves = PULL[model.surfels.block]
        rigid = np.einsum("nij,nj->ni", moves[:, :3, :3], model.surfels.positions) + moves[:, :3, 3]
        soft, pick = ss.Player(model).pose(PULL).soft, picks.get(level)
        is_drawn = rows_in(pick.hard if pick else [], len(hard))[hard]
        soft_runs = pick and pick.soft_fade and sight.soft_runs(Chunks.of(soft), pick.soft_fade)
        soft_drawn = rows_in([] if soft_runs is None else soft_runs, len(soft))
        for points, drawn in ((rigid[hard], is_drawn), (soft.positions, soft_drawn)):
            x, y, depth = view.rows[:, :3] @ points.T + view.rows[:, 3:]
            pixels = model.spacing * FOCAL_LENGTH / depth[(abs(x) < depth) & (abs(y) < depth)]
            drawn = drawn[(abs(x) < depth) & (abs(y) < depth)]
            fits = (pixels < tolerance) | (level == 0)
            assert drawn[fits & (pixels > tolerance / 2.4)].all()
            if level and drawn.any():
                shows = weights(pick.hard_fade, model.spacing * FOCAL_LENGTH / pixels) > 0
                assert fits[shows].all()


def test_a_long_model_is_fine_near_the_eye_and_coarse_far_away():
    sight = Sight(strip(), Pose(PULL), lens((-0.5, 0.5, 0.4), (3, 0.5, 0)))
    picks = sight.picks(6)
    assert [pick.level for pick in picks] == [0, 1, 2, 3, 4]
    assert picks[0].soft_fade is None
    assert sum(pick.count for pick in picks) < 0.4 * len(strip().surfels)
    depths = np.linspace(0.5, 14, 500)
    assert sum(weights(pick.hard_fade, depths) for pick in picks) == pytest.approx(1)


def test_a_view_that_wavers_keeps_its_levels():
    detail = ss.Detail()
    first = shares(detail, 8.5)
    assert 0 < first[2] < 1
    for height in (8.9, 8.6, 9.3, 8.5, 9.1):
        assert shares(detail, height) == pytest.approx(first)
    assert shares(ss.Detail(), 9.1)[2] > first[2] + 0.2
    assert shares(detail, 12)[2] == 1
    assert shares(detail, 8.5) == pytest.approx(first)


@pytest.mark.parametrize("budget", [None, 12_000])
def test_a_dolly_blends_gradually_within_its_budget(budget):
    detail, heights = ss.Detail(budget=budget), np.geomspace(36, 3.5, 110)
    path, drawn = [], []
    for height in (*heights, *heights[::-1]):
        path.append(shares(detail, height))
        drawn.append(detail.drawn)
    assert np.abs(np.diff(path, axis=0)).max() < 0.3
    assert (budget or 100_000) / 6 < max(drawn) <= (budget or np.inf)


def test_a_cut_keeps_to_the_budget_at_once():
    detail = ss.Detail(budget=10_000)
    for height in (80, 4, 30, 0.5, 6):
        shares(detail, height)
        assert 0 < detail.drawn <= 10_000


@pytest.mark.parametrize("x", [1, 6], ids=["hard", "soft"])
@pytest.mark.parametrize("height", [0.002, 0.03, 0.1])
def test_a_view_along_the_surface_keeps_to_the_budget(x, height):
    view = lens((x, 0.5, height), (x + 1, 0.5, 0))
    for budget in (1500, 10_000):
        detail = ss.Detail(budget=budget)
        detail._choose([Sight(strip(), Pose(shapes.at_rest(strip())), view)])
        assert 0 < detail.drawn <= budget


def test_a_picture_that_fits_stays_fine_where_a_blend_would_not():
    model = ss.bake(shapes.sheet(), ss.paint.cloth_grid(6, 4, gap=0.75)[0], count=100_000)
    sight = Sight(model, Pose(shapes.at_rest(model)), lens((1.5, 0.5, 0.1), (1.5, 1.5, 0)))
    free = ss.Detail(0.5)
    free._choose([sight])
    assert sight.forecast(np.geomspace(0.5, 1000, 200))[0].max() > free.drawn
    detail = ss.Detail(0.5, budget=free.drawn)
    for _ in range(3):
        detail._choose([sight])
        assert detail.drawn == free.drawn


def test_a_budget_below_the_coarsest_level_draws_that():
    detail = ss.Detail(budget=1)
    assert shares(detail, 15)[-1] == 1


def play(detail, seconds_for, pictures):
    """The seconds that each picture takes on a device that is noisy, and now and then stalls."""
    random, sight, times = np.random.default_rng(0), from_above(13), []
    for picture in range(pictures):
        detail._choose([sight])
        times.append(seconds_for(detail.drawn))
        detail._took(times[-1] * random.uniform(0.9, 1.1) * (20 if picture % 17 == 0 else 1))
    return np.array(times)


@pytest.mark.parametrize("fixed", [0, 0.01])
def test_a_frame_rate_is_held_with_the_finest_level_that_allows_it(fixed):
    detail = ss.Detail(0.2, fps=25)
    counts = [len(model.surfels) for model in (strip(), *levels_of(strip()).coarser)]
    times = play(detail, lambda drawn: fixed + 0.015 * drawn / counts[1], 120)
    assert times[0] > 1 / 25 > times[60:].max()
    assert np.ptp(times[60:]) == 0
    assert detail.drawn == counts[1]
    play(detail, lambda drawn: fixed + 0.001 * drawn / counts[1], 120)
    assert detail.drawn == counts[0]


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"tolerance": 0}, "tolerance"),
        ({"tolerance": 1e9}, "tolerance"),
        ({"tolerance": "fine"}, "tolerance"),
        ({"budget": 0}, "budget"),
        ({"budget": 2.5}, "budget"),
        ({"fps": np.nan}, "fps"),
    ],
)
def test_bad_settings_are_named(options, word):
    with pytest.raises(ss.Error, match=word):
        ss.Detail(**options)
