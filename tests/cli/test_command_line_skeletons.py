from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shapes import moved

import structsurfel as ss

# A square tube along x, in three groups.
RINGS = "".join(f"v {x} {y} {z}\n" for x in range(7) for y, z in ((0, 0), (1, 0), (1, 1), (0, 1)))
TUBE = RINGS + "".join(
    f"g {name}\n"
    + "".join(
        f"f {4 * x + k + 1} {4 * x + (k + 1) % 4 + 1} {4 * x + (k + 1) % 4 + 5} {4 * x + k + 5}\n"
        for x in range(first, first + 2)
        for k in range(4)
    )
    for name, first in (("1", 0), ("11", 2), ("111", 4))
)


def test_a_skin_is_baked_and_its_clip_played(cli, data):
    assert "Clip Walk: 0.708 seconds" in cli(f"info {data}/rigged/Fox.glb")
    cli(f"bake {data}/rigged/Fox.glb --skin --count 3k --blend dual-quaternion")
    assert "Clip Run" in cli("info Fox.ssf")
    cli("export Fox.ssf -o walk.ssf --clip Walk --frames 4")
    animation = ss.load_animation("walk.ssf")
    clip = ss.Clip(animation.model, "Walk")
    half = clip.duration / 2
    np.testing.assert_allclose(animation.transforms(half), clip.transforms(half), atol=1e-4)
    assert "'Survey', 'Walk', 'Run'" in cli("export Fox.ssf -o walk.ssf --clip walk", 1)


def test_an_auto_rig_names_its_findings_and_is_posed(cli, data):
    printed = cli(f"bake {data}/unrigged/human_man.obj --auto-rig --count 5k")
    assert "A biped skeleton" in printed and "forearm.L" in cli("info human_man.ssf")
    cli("export human_man.ssf -o posed.ply --rotate upper_arm.L 0 0 60")
    model = ss.load_model("human_man.ssf")
    expected = ss.Player(model).pose(model.skeleton.pose({"upper_arm.L": (0, 0, 60)})).surfels()
    assert (ss.load_points("posed.ply").positions == expected.positions).all()
    foot = printed.splitlines()[1]
    fewer = cli(
        f"bake {data}/unrigged/human_man.obj --auto-rig --count 5k --remove-extremity {foot}"
    )
    assert foot not in fewer.splitlines()


def test_a_cage_stands_alone_or_carries_a_model(cli):
    Path("tube.obj").write_text(TUBE)
    cli("bake tube.obj --cage --rounds 2 --pivot 111 4 0.5 0.5 --count 3k")
    model = ss.load_model("tube.ssf")
    assert model.skeleton.names == ("1", "11", "111")
    assert model.skeleton.parents.tolist() == [-1, 0, 1]
    assert model.skeleton.joints[2].tolist() == [4, 0.5, 0.5]
    cli("export tube.ssf -o rest.ply")
    cli("bake rest.ply --cage tube.obj --parent 111 1 -o carried.ssf")
    carried = ss.load_model("carried.ssf")
    assert carried.skeleton.parents[2] == 0
    cli("export carried.ssf -o turned.ply --rotate 111 0 0 90")
    tip = carried.surfels.positions[carried.surfels.block == 2]
    turned = moved(carried.skeleton.pose({"111": (0, 0, 90)})[2], tip)
    np.testing.assert_allclose(
        ss.load_points("turned.ply").positions[-len(tip) :], turned, atol=1e-5
    )
    cli("render tube.ssf -o swing.gif --rotate 11 0 0 80 --frames 5 --size 48")
    assert Image.open("swing.gif").n_frames == 5


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("bake tube.obj", 2, "--hardness --skin --shapes --auto-rig --cage is required"),
        ("bake tube.obj --skin", 1, "tube.obj has no skin"),
        ("bake tube.obj --skin --head 0 0 0", 1, "--head needs --auto-rig"),
        ("bake plain.obj --cage", 1, "no groups"),
        ("bake tube.obj --cage --pivot 1 0 0 x", 1, "a name and three numbers"),
        ("export plain.ssf -o a.ply --rotate 1 0 0 9", 1, "has no skeleton"),
        ("bake tube.obj --cage --pivot 1 0 0 0 --pivot 1 0 0 1", 1, "names '1' twice"),
        ("export plain.ssf -o a.ply --clip", 1, "has no clips"),
        ("export plain.ssf -o a.ply --clip Walk --pin 0", 1, "--clip or --pin, not both"),
    ],
)
def test_mistakes_are_named(cli, line, status, message):
    Path("tube.obj").write_text(TUBE)
    Path("plain.obj").write_text(TUBE.replace("g ", "# "))
    ss.bake(ss.load_mesh("plain.obj"), np.zeros(28, int), count=100).save("plain.ssf")
    assert message in cli(line, status)


def test_a_raw_capture_is_isolated_rigged_and_filmed(cli, data):
    path = data / "captures" / "sintel_arms_down.splat"
    capture = ss.load_splats(path)
    subject = ss.isolate(capture)
    for _ in range(2):
        assert f"{subject.sum():,} of" in cli(f"isolate {path} -o me.ply --rest set.ply")
    np.testing.assert_array_equal(ss.load_splats("me.ply").positions, capture.positions[subject])
    assert len(ss.load_splats("set.ply")) == (~subject).sum()
    assert "another name" in cli(f"isolate {path} -o me.ply --rest me.ply", 1)
    assert "is an input" in cli("isolate me.ply -o other.ply --rest me.ply", 1)

    wrist = ss.auto_rig(capture).marks["hand.L"] + (0, 0.02, 0)
    mark = " ".join(f"{value:.4f}" for value in wrist)
    assert "A biped" in cli(f"bake {path} --auto-rig --kind biped --mark wrist.L {mark} -o me.ssf")
    skeleton = ss.load_model("me.ssf").skeleton
    assert np.allclose(skeleton.joints[skeleton.names.index("hand.L")], wrist, atol=0.015)
    cli(f"render me.ssf --motion {data}/motion/wave_hello.bvh --frames 4 --size 64 -o me.gif")
    assert Image.open("me.gif").n_frames == 4


def test_blocks_are_found_for_another_files_bones(cli, data):
    fox = data / "rigged" / "Fox.glb"
    cli(f"bake {fox} --auto-rig --skeleton {fox} --count 5k")
    assert ss.load_model("Fox.ssf").skeleton.names == ss.load_mesh(fox).skin.skeleton.names
