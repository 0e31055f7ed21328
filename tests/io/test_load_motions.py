import json
import re

import numpy as np
import pytest
from figures import model_of
from motion_measures import carried
from scipy.spatial.transform import Rotation

import structsurfel as ss

BVH = """HIERARCHY
ROOT Hips
{
  OFFSET 0 9 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Arm
  {
    OFFSET 1.5 2 0
    CHANNELS 3 Zrotation Xrotation Yrotation
    End Site
    {
      OFFSET 0 3 1
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.5
1 2 3 10 20 30 40.5 50 60
2 2 3 20 25 30 45.5 55 65
3 2 3 30 30 30 50.5 60 70
"""
ROWS = np.loadtxt(BVH.splitlines()[-3:])


@pytest.fixture
def load(tmp_path):
    def load_text(text, **options):
        (tmp_path / "a.bvh").write_bytes(text if isinstance(text, bytes) else text.encode())
        return ss.load_motion(tmp_path / "a.bvh", **options)

    return load_text


def places_at(motion, seconds):
    return carried(motion.transforms(seconds)[None], motion.skeleton.joints)[0]


def expected(row, order="ZXY"):
    hips, arm = (Rotation.from_euler(order, row[k : k + 3], degrees=True) for k in (3, 6))
    shoulder = row[:3] + hips.apply((1.5, 2, 0))
    return [row[:3], shoulder, shoulder + (hips * arm).apply((0, 3, 1))]


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "ZXZ"])
def test_channels_apply_in_the_order_of_the_file(load, order):
    channels = " ".join(f"{axis}rotation" for axis in order)
    motion = load(BVH.replace("Zrotation Xrotation Yrotation", channels))
    assert (motion.name, motion.duration, motion.fps, motion.up) == ("a", 1, 2, None)
    assert motion.skeleton.names == ("Hips", "Arm", "Arm_end")
    for frame, row in enumerate(ROWS):
        np.testing.assert_allclose(places_at(motion, frame / 2), expected(row, order), atol=1e-5)


def with_arm_positions(values):
    text = BVH.replace("CHANNELS 3 ", "CHANNELS 6 Xposition Yposition Zposition ")
    return re.sub(r" (\d\d\.5 )", rf" {values} \1", text)


SAVED = {
    "CRLF and a BOM": "\ufeff" + BVH.replace("\n", "\r\n"),
    "CR": BVH.replace("\n", "\r"),
    "tabs": BVH.replace("  ", "\t").replace(" 3 ", "\t3\t").replace(": ", ":\t"),
    "lower case": BVH.lower(),
    "braces on the same line": re.sub(r"\n *\{", " {", BVH),
    "blank lines and no last break": BVH.replace("\n", " \n\n").rstrip(),
    "decimal commas": BVH.replace(".", ","),
    "exponents": BVH.replace("40.5", "4.05E+001"),
    "wrapped rows": BVH.replace(" 30 ", " 30\n"),
    "six channels everywhere": with_arm_positions("1.5 2 0"),
    "six channels of zeros": with_arm_positions("0 0 0"),
    "no colons": BVH.replace(":", ""),
    "Latin-1": BVH.replace("Arm", "\xe9paule").encode("latin-1"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", SAVED)
def test_a_file_is_read_however_it_was_saved(load, form):
    motion = load(SAVED[form])
    for frame, row in enumerate(ROWS):
        np.testing.assert_allclose(places_at(motion, frame / 2), expected(row), atol=1e-5)


def test_names_may_have_spaces_and_namespaces_and_repeat(load):
    motion = load(
        BVH.replace("Hips", "rig:Bip01 L Arm").replace("JOINT Arm", "JOINT rig:Bip01 L Arm")
    )
    assert motion.skeleton.names[:2] == ("rig:Bip01 L Arm", "rig:Bip01 L Arm.001")


@pytest.mark.parametrize(
    ("text", "warning", "frames"),
    [
        (BVH[:-9], "cut short: it says 3 frames and has 2", 2),
        (BVH[:-3] + "-", "cut short", 2),
        (BVH.replace("Frames: 3", "Frames: 4000000000"), "cut short", 3),
        (BVH.replace("Frames: 3", "Frames: 2"), "count is wrong: it says 2 frames and has 3", 3),
    ],
)
def test_the_frames_that_are_there_are_read(load, text, warning, frames):
    with pytest.warns(UserWarning, match=warning):
        assert load(text).duration == (frames - 1) / 2


def test_a_first_frame_in_a_t_pose_is_passed_over(load):
    motion = load(
        BVH.replace("3\nFrame Time: 0.5\n", "4\nFrame Time: 0.5\n0 9 0 180 0 180 180 0 180\n")
    )
    for seconds, row in zip((0, 0.5, 1), ROWS[[0, 0, 1]], strict=True):
        np.testing.assert_allclose(places_at(motion, seconds), expected(row), atol=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("ply\n", "does not start with HIERARCHY"),
        (BVH.encode("utf-16"), "UTF-16"),
        (BVH[:100], "no MOTION"),
        (BVH[: BVH.index("1 2 3")], "no frames"),
        (BVH.replace("0.5\n", "0\n"), "Frame Time is 0"),
        (BVH.replace("1.5 2", "1.5 two"), "OFFSET of 'Arm' is 'two'"),
        (BVH.replace("CHANNELS 3 Z", "CHANNELS 3 W"), "unknown channel 'Wrotation'"),
        (BVH.replace("CHANNELS 3", "CHANNELS 2"), "unknown word 'Yrotation'"),
        (BVH.replace("}\nMOTION", "MOTION"), "'Hips' is not closed"),
        (BVH.replace("MOTION", "}\nMOTION"), "braces do not match"),
        (BVH.replace(" 25 ", " "), "line 20 has 8 numbers, and there are 9 channels"),
        (BVH.replace(" 25 ", " nan "), "line 20 has 'nan'"),
        (BVH.replace(" 25 ", " 1e99 "), "line 20 has '1e99'"),
    ],
)
def test_a_damaged_file_gets_a_message_that_names_the_cause(load, text, message):
    with pytest.raises(ss.InputError, match=rf"a\.bvh: .*{message}"):
        load(text)


@pytest.mark.filterwarnings("ignore")
def test_a_file_that_is_cut_anywhere_gives_a_motion_or_an_error(load):
    durations = set()
    for end in range(len(BVH) + 1):
        try:
            durations.add(load(BVH[:end]).duration)
        except ss.InputError:
            durations.add(None)
    assert durations == {None, 0, 0.5, 1}


def test_a_world_with_z_up_is_known_from_the_motion(load, data):
    """The skeleton rests with y up, and its root is turned in every frame."""
    head, tail = (data / "motion" / "jumping_jacks.bvh").read_text().split("Frame Time: .03333")
    rows, turn = np.loadtxt(tail.splitlines()), Rotation.from_euler("x", 90, degrees=True)
    rows[:, :3] = turn.apply(rows[:, :3])
    root = turn * Rotation.from_euler("ZYX", rows[:, 3:6], degrees=True)
    rows[:, 3:6] = root.as_euler("ZYX", degrees=True)
    text = head + "Frame Time: .03333\n" + "\n".join(" ".join(map(str, row)) for row in rows)
    model, plain = model_of("boxes"), ss.load_motion(data / "motion" / "jumping_jacks.bvh")
    for up in (None, "z"):
        pose = ss.Clip(model, load(text, up=up)).transforms(1)
        np.testing.assert_allclose(pose, ss.Clip(model, plain).transforms(1), atol=1e-3)


def test_a_clip_of_a_gltf_file_is_the_one_that_its_own_model_plays(data):
    motion = ss.load_motion(data / "rigged" / "Fox.glb", "Run")
    own = ss.load_mesh(data / "rigged" / "Fox.glb").skin.clips["Run"]
    assert (motion.name, motion.duration, motion.fps, motion.up) == ("Run", own.duration, 24, "+y")
    np.testing.assert_allclose(motion.transforms(0.3), own.transforms(0.3), atol=1e-4)
    assert ss.load_motion(data / "rigged" / "CesiumMan.glb").duration == 2


def test_a_gltf_file_needs_no_mesh(data, tmp_path):
    contents = (data / "rigged" / "CesiumMan.glb").read_bytes()
    size = int.from_bytes(contents[12:16], "little")
    tree = json.loads(contents[20 : 20 + size])
    tree["buffers"][0]["uri"] = "a.bin"
    del tree["meshes"], tree["skins"]
    for node in tree["nodes"]:
        node.pop("mesh", None), node.pop("skin", None)
    (tmp_path / "a.bin").write_bytes(contents[28 + size :])
    (tmp_path / "a.gltf").write_text(json.dumps(tree))
    model, paths = model_of("boxes"), (tmp_path / "a.gltf", data / "rigged" / "CesiumMan.glb")
    bare, whole = (ss.Clip(model, ss.load_motion(path)).transforms(0.7) for path in paths)
    assert np.abs(carried((bare - whole)[None], model.skeleton.joints)).max() < 0.1


@pytest.mark.parametrize(
    ("file", "name", "message"),
    [
        ("motion/fox_clips.glb", None, "name a clip; .*fox_clips.glb has 'Bark', 'Bite'"),
        ("motion/zombie.bvh", "walk", "no clip named 'walk'; .* has 'zombie'"),
        ("characters/dog.glb", None, "no clips"),
        ("motion/cmu_91_50.fbx", None, "export it from Blender as BVH or glTF, or use Add Motion"),
        ("spot/spot_triangulated.obj", None, "not a known kind of motion"),
    ],
)
def test_what_holds_no_such_motion_is_refused(data, file, name, message):
    with pytest.raises(ss.InputError, match=message):
        ss.load_motion(data / file, name)
