"""Chains, sheets and solids stretch by the reference's rule, and never gain energy."""

import numpy as np
import pytest
from spring_models import assemble, ball, centers, chain, lattice, points, size_of

import structsurfel as ss

G = 9.81
TILTED = (0.008, -G, 0.006)


def settled_stretch(model, order, stiffness, **springs):
    """From end to end, with the first block of `order` pinned."""
    # Near critical damping for the slower of the swing and the bounce.
    rate = np.sqrt(G / size_of(model) * min(2.4 * stiffness / len(order), 1.4))
    driver = ss.MassSpring(
        model, order[:1], stiffness=stiffness, gravity=TILTED, damping=2 * rate, **springs
    )
    posed, rest = (
        np.linalg.norm(each[order[-1]] - each[order[0]])
        for each in (centers(model, driver.transforms(8 / rate)), model.blocks.centers)
    )
    return posed - rest


def by_the_rule(model, stiffness):
    """Each spring carries the blocks below it."""
    count, size = len(model.blocks), size_of(model)
    stretch = sum(below / count for below in range(count)) * size / stiffness
    return pytest.approx(stretch, rel=0.2, abs=0.005 * size)


def energies(model, driver, seconds):
    """Of motion and height, in weights times sizes. Springs can only hold more."""
    step, found = 1 / 120, []
    for tick in range(1, round(seconds / step), 5):
        before, now, after = (
            points(model, driver.transforms((tick + k) * step)) for k in (-1, 0, 1)
        )
        kinetic = (((after - before) / (2 * step)) ** 2).sum(axis=1).mean() / 2
        found.append(kinetic + G * (now - model.surfels.positions)[:, 1].mean())
    return np.array(found) / (G * size_of(model))


@pytest.mark.parametrize("stiffness", [10, 100, 1e4, 1e9])
@pytest.mark.parametrize(("length", "flat"), [(1, False), (1, True), (20, False)])
def test_a_rope_of_twenty_blocks_hangs_by_the_rule(length, flat, stiffness):
    model = chain(20, length, 0.01, flat)
    stretch = settled_stretch(model, list(range(20)), stiffness, bending=1e-3)
    assert stretch == by_the_rule(model, stiffness)


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.long
def test_any_chain_hangs_by_the_rule(seed):
    random = np.random.default_rng(seed)
    count = (2, 3, 7, 30, 100, 200)[seed % 6]
    length, width, stiffness, shear = 10 ** random.uniform((-2, -3, 0.5, -1), (1.5, -0.5, 6, 3))
    model = chain(count, length, width, random.random() < 0.5, seed)
    bending = (None, 0, 1e-3)[random.integers(3)]
    stretch = settled_stretch(model, list(range(count)), stiffness, shear=shear, bending=bending)
    assert stretch == by_the_rule(model, stiffness)


def from_the_top(model):
    return np.argsort(-model.blocks.centers[:, 1]).tolist()


def test_blocks_that_meet_round_the_side_of_others_do_not_stiffen_a_chain():
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0.004, 1, 0)])
    mesh = ss.Mesh(corners * (0.5, 1, 1), [(0, 1, 2, 3)], uvs=corners[:, :2].round())
    model = ss.bake(mesh, ss.paint.cloth_grid(1, 40, dots=0, gap=0.7)[0], spacing=0.003)
    assert len(model._structure.neighbors) > 39
    assert settled_stretch(model, from_the_top(model), 10) == by_the_rule(model, 10)


def scanned_chain(count, width, flat):
    around, down = np.random.default_rng(0).random((2, 40_000))
    ring = width * (around if flat else np.exp(2j * np.pi * around) / 2)
    scan = ss.Points(np.column_stack([ring.real, -down, ring.imag]))
    return ss.bake(scan, ss.paint.gaps(scan, (down * count).astype(int), 0.3 / count))


@pytest.mark.parametrize("flat", [True, False])
def test_sampling_that_scatters_the_centres_of_wide_blocks_gives_no_slack(flat):
    model = scanned_chain(100, 0.3, flat)
    order = from_the_top(model)
    rest = model.blocks.centers[order]
    assert np.linalg.norm(np.diff(rest, axis=0), axis=1).sum() > 1.02 * np.ptp(rest[:, 1])
    assert settled_stretch(model, order, 1e4, bending=1e-3) == by_the_rule(model, 1e4)


@pytest.mark.parametrize("stray", [(4, 0, 0), (0, -100, 0), (5e5, 5e6, 0)])
@pytest.mark.parametrize("gaussian", [False, True])
def test_a_stray_point_leaves_the_springs_as_they_are(stray, gaussian):
    around, down = np.random.default_rng(0).random((2, 5000))
    ring = 0.03 * np.exp(2j * np.pi * around)
    places = np.vstack([np.column_stack([ring.real, -down, ring.imag]), stray])
    ones = np.ones((len(places), 4))
    shape = {"scales": ones[:, :3] / 300, "rotations": ones, "opacity": ones[:, 0]}
    scan = ss.Splats(places, colors=ones[:, :3], **shape) if gaussian else ss.Points(places)
    model = ss.bake(scan, (np.append(down, 0.5) * 20).astype(int))
    driver = ss.MassSpring(model, ["0"], damping=8)
    drop = (model.blocks.centers - centers(model, driver.transforms(3)))[:, 1].max()
    assert drop == pytest.approx(19 / 2 / 100, rel=0.2)


@pytest.mark.parametrize(("count", "sag"), [(5, 0.01), (20, 0.01), (50, 0.02)])
def test_a_stiff_beam_holds_itself_out(count, sag):
    model = chain(count, 1, 0.1, turn=(np.pi / 2, 0, 0))
    driver = ss.MassSpring(model, [0], stiffness=1e6, shear=1e6, bending=1e6, damping=10)
    assert np.abs(centers(model, driver.transforms(2)) - model.blocks.centers).max() < sag


@pytest.mark.long
def test_a_stiff_cloth_hung_by_two_corners_keeps_its_links():
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    mesh = ss.Mesh(corners, [(0, 1, 2, 3)], uvs=corners[:, :2])
    model = ss.bake(mesh, ss.paint.cloth_grid(40, 40, dots=0)[0], count=60_000)
    grid = np.lexsort((model.blocks.centers[:, :2] * 40).astype(int).T).reshape(40, 40)
    driver = ss.MassSpring(model, grid[-1, [0, -1]], stiffness=1e4, gravity=TILTED, damping=10)
    posed, rest = centers(model, driver.transforms(0.5))[grid], model.blocks.centers[grid]
    for axis in range(2):
        now, before = (np.linalg.norm(np.diff(each, axis=axis), axis=-1) for each in (posed, rest))
        assert (now / before).max() < 1.05


def test_a_column_stands_under_more_than_its_shear_could_hold():
    places = np.random.default_rng(0).normal(np.outer(np.arange(12) / 12, (0, 1, 0)), 5e-4)
    model = assemble([ball(at, 1 / 24) for at in places], [(k, k + 1) for k in range(11)])
    driver = ss.MassSpring(model, [0], bending=30, damping=3)
    top = centers(model, driver.transforms(4))[-1]
    assert np.allclose(top, places[-1] - (0, 5.5 / 100, 0), atol=0.015)


def falling(kind, seed):
    if kind == "sheet":
        return lattice((7, 1, 5), seed, flat=True)
    if kind == "solid":
        return lattice((5, 2, 3), seed)
    return chain((100, 20, 5)[seed % 3], 1, 0.004, kind == "ribbon", seed, turn=(1.6, 0, 0))


@pytest.mark.parametrize(("seed", "stiffness"), list(enumerate([1e4, 1e12, 100, 100, 1, 1e6])))
@pytest.mark.parametrize("kind", ["rope", "ribbon", "sheet", "solid"])
@pytest.mark.long
def test_energy_never_grows(kind, seed, stiffness):
    model = falling(kind, seed)
    driver = ss.MassSpring(
        model,
        [0],
        stiffness=stiffness,
        shear=(5, 5, 0, 1e4, 5, 0.1)[seed],
        bending=(None, 0)[seed % 2],
        floor=-0.5 if seed == 2 else None,
        damping=0,
    )
    found = energies(model, driver, 9)
    assert found.max() < 1e-3
    # The springs are slack at some time in each swing, so its peak is about the whole energy.
    peaks = [part.max() for part in np.array_split(found, 3)]
    assert np.diff(peaks).max() < 1e-3
