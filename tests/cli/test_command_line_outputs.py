"""What the commands may replace, and what they print."""

import dataclasses
import gzip
import io
import os
import shutil
import sys
from pathlib import Path

import clouds
import numpy as np
import plyfile
import pytest
import trimesh
from PIL import Image

import structsurfel as ss
from structsurfel._cli import main

SHEET = "v 0 0 0\nv 3 0 0\nv 3 2 0\nv 0 2 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
FLAGS = "--hardness hardness.png --count 500"
FORMATS = ["ply", "spz", "splat"]


@pytest.fixture
def run(cli):
    """Runs commands in a folder with a textured sheet, its bake, an animation and a mesh's PLY."""
    Path("sheet.obj").write_text(f"mtllib sheet.mtl\nusemtl cloth\n{SHEET}")
    Path("sheet.mtl").write_text("newmtl cloth\nmap_Kd sheet.png\n")
    Image.new("RGB", (4, 4), "red").save("sheet.png")
    Image.fromarray(ss.paint.cloth_grid(3, 2)[0]).save("hardness.png")
    trimesh.creation.box().export("box.ply")
    cli(f"bake sheet.obj {FLAGS}")
    cli("export sheet.ssf -o wave.ssf --pin 0 --frames 6")
    return cli


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def refused(run, monkeypatch):
    """Checks that a command stops before any work and changes nothing, and that --force goes on."""

    def check(line, reason):
        before = contents()
        with monkeypatch.context() as patch:
            for work in ("bake", "export", "render"):
                patch.setattr(ss, work, lambda *_, **__: pytest.fail("it set to work"))
            (error,) = run(line, 1).splitlines()
        assert reason in error
        assert "--force" in error
        assert contents() == before
        run(f"{line} --force")
        assert contents() != before

    return check


@pytest.mark.parametrize("spelling", ["wave.ssf", "./sub/../wave.ssf", "{}/wave.ssf", "~/wave.ssf"])
def test_an_input_stays_under_any_spelling(refused, spelling, monkeypatch):
    Path("sub").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path.cwd()))
    refused(f"export wave.ssf -o {spelling.format(Path.cwd())} --range 0 4", "is an input")


@pytest.mark.linux
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("b.ssf", "export wave.ssf -o b.ssf --range 0 4"),
        ("f-04.ply", "export wave.ssf -o f-##.ply"),
        ("f_0005.spz", "export wave.ssf -o f.spz"),
        ("b.gif", "render wave.ssf -o b.gif --size 16"),
        ("f-3.png", "render wave.ssf -o f-#.png --size 16"),
    ],
)
def test_an_input_stays_under_a_link(refused, link, name, line):
    link("wave.ssf", name)
    refused(line, "is an input")


def test_matrices_are_an_input_too(refused):
    with Path("f-1.ply").open("wb") as file:
        np.save(file, np.tile(np.eye(4), (2, 6, 1, 1)))
    refused("export sheet.ssf -o f-#.ply --transforms f-1.ply", "is an input")


@pytest.mark.parametrize("name", ["hardness.png", "sheet.png"])
def test_what_a_bake_has_read_stays(refused, name):
    refused(f"render sheet.ssf -o {name} --size 16", "what sheet.ssf was baked from")


@pytest.mark.parametrize(
    ("files", "name", "reason"),
    [
        ("sheet.obj", "sheet.png", "is an input"),
        ("box.ply sheet.ssf", "hardness.png", "what sheet.ssf was baked from"),
        ("wave.ssf sheet.obj", "f-3.png", "is an input"),
    ],
)
def test_what_any_file_of_a_scene_needs_stays(refused, files, name, reason, monkeypatch):
    monkeypatch.setattr("structsurfel._render.draw_list._MESH_SURFELS", 500)
    if name == "f-3.png":
        Path("sheet.png").rename(name)
        Path("sheet.mtl").write_text(f"newmtl cloth\nmap_Kd {name}\n")
    refused(f"render {files} -o {name.replace('3', '#')} --size 16", reason)


def test_a_source_stays_even_if_it_is_our_own_export(run, refused):
    run("export sheet.ssf -o scan.ply")
    run("bake scan.ply --hardness block")
    refused("export scan.ssf -o scan.ply", "baked from")


@pytest.mark.parametrize("suffix", FORMATS)
def test_another_programs_file_stays_even_as_a_late_frame(run, refused, suffix):
    run(f"export sheet.ssf -o ours.{suffix}")
    ours = Path(f"ours.{suffix}").read_bytes()
    theirs = {
        "ply": lambda: Path("box.ply").read_bytes(),
        "spz": lambda: gzip.compress(gzip.decompress(ours)),
        "splat": lambda: ours[:64],
    }[suffix]()
    for name in ("a", "f-05"):
        Path(f"{name}.{suffix}").write_bytes(theirs)
    run(f"export wave.ssf -o f-##.{suffix} --range 0 4")
    Path(f"f-00.{suffix}").unlink()
    refused(f"export wave.ssf -o f-##.{suffix}", f"f-05.{suffix} does not have")
    refused(f"export sheet.ssf -o a.{suffix}", "signature")


@pytest.mark.parametrize("rows", [100, None])
def test_an_export_that_another_program_has_edited_stays(run, refused, rows):
    run("export sheet.ssf -o a.ply")
    edited = plyfile.PlyData.read("a.ply", mmap=False)
    edited["vertex"].data = edited["vertex"].data[:rows]
    edited["vertex"]["block"][-1] += 1
    edited.write("a.ply")
    assert b"structsurfel" in Path("a.ply").read_bytes()
    refused("export sheet.ssf -o a.ply", "signature")


@pytest.mark.parametrize("line", [f"bake sheet.obj {FLAGS}", "export wave.ssf"])
def test_another_programs_ssf_stays(refused, line):
    Path("notes.ssf").write_text("some other format")
    refused(f"{line} -o notes.ssf", "signature")


@pytest.mark.linux
@pytest.mark.parametrize("line", ["render sheet.ssf -o a.gif", "demo cloth"])
def test_a_film_does_not_replace_a_model_behind_a_link(refused, line):
    Path("a.gif").symlink_to("box.ply")
    Path("cloth.gif").symlink_to("wave.ssf")
    refused(f"{line} --frames 1 --size 16", "is a link to")


def test_a_folder_in_a_frames_way_is_found_first(run):
    Path("f-4.ply").mkdir()
    before = contents()
    assert "folder" in run("export wave.ssf -o f-#.ply --force", 1)
    assert contents() == before


def test_the_default_name_keeps_a_bake_of_another_source(run, refused):
    Path("other").mkdir()
    Path("other/sheet.obj").write_text(SHEET.replace("v 3", "v 4"))
    refused(f"bake other/sheet.obj {FLAGS}", "not marked as a bake of other")
    run(f"bake other/../other/sheet.obj {FLAGS}")
    run(f"bake sheet.obj {FLAGS} -o sheet.ssf")
    run(f"bake sheet.obj {FLAGS}")
    shutil.copy("wave.ssf", "sheet.ssf")
    refused(f"bake sheet.obj {FLAGS}", "not marked")


def test_a_damaged_bake_is_of_no_known_source(refused):
    Path("sheet.ssf").write_bytes(Path("sheet.ssf").read_bytes()[:999])
    refused(f"bake sheet.obj {FLAGS}", "not marked")


def test_an_edited_source_bakes_again_in_a_copy_of_the_project(run, tmp_path_factory, monkeypatch):
    for suffix in ("ply", "spz"):
        run(f"export sheet.ssf -o a.{suffix}")
    copy = tmp_path_factory.mktemp("copy")
    shutil.copytree(".", copy, copy_function=shutil.copy, dirs_exist_ok=True)
    monkeypatch.chdir(copy)
    Path("sheet.obj").write_text(SHEET.replace("v 3", "v 4"))
    run(f"bake sheet.obj {FLAGS}")
    assert ss.load_model("sheet.ssf").surfels.positions.max() > 3.9
    for suffix in ("ply", "spz"):
        run(f"export sheet.ssf -o a.{suffix}")


@pytest.mark.parametrize("suffix", [*FORMATS, "ssf"])
def test_our_own_exports_are_replaced(run, suffix):
    Path(f"a.{suffix}").touch()
    for line in ("sheet.ssf -o a.{}", "wave.ssf -o f.{}", "sheet.ssf -o f.{} --pin 1 --frames 6"):
        run(f"export {line.format(suffix)}")
        first = contents()
        run(f"export {line.format(suffix)}")
        assert contents() == first
    # Its frames have other names, so this one is not in the way.
    run("export wave.ssf -o box.ply")


def test_only_the_frames_run_of_marks_becomes_a_number(run, capsys):
    Path("shot#2").mkdir()
    assert main(["export", "wave.ssf", "-o", "shot#2/take#7 f-##.ply", "--range", "0", "1"]) == 0
    run("export sheet.ssf -o shot#2/take#7.ply --pin 0 --frames 1")
    names = sorted(path.name for path in Path("shot#2").iterdir())
    assert names == ["take#7 f-00.ply", "take#7 f-01.ply", "take#7.ply"]


@pytest.mark.parametrize(
    ("flags", "seconds"),
    [
        ("wave.ssf --frames 100", 0.24),
        ("wave.ssf --fps 60", 14 / 60),
        ("sheet.ssf --seconds 1 --frames 141", 1),
        ("sheet.ssf --seconds 1 --frames 200 --range 50 149", 0.5),
        ("sheet.ssf --transforms still.npy --seconds 2 --fps 4", 2),
    ],
)
def test_a_gif_lasts_as_long_as_its_motion(run, flags, seconds):
    np.save("still.npy", np.tile(np.eye(4), (30, 6, 1, 1)))
    run(f"render {flags} -o a.gif --size 16")
    with Image.open("a.gif") as gif:
        delays = [gif.seek(number) or gif.info["duration"] for number in range(gif.n_frames)]
    assert min(delays) >= 20
    assert sum(delays) == pytest.approx(1000 * seconds, abs=5)


NASTY = "a\x1b]0;title\x07\x9b2J\r\n\u202eö"
SPELLED = r"a\x1b]0;title\x07\x9b2J\r\n\u202eö"


def is_plain(text):
    return text.replace("\n", "").isprintable()


@pytest.mark.linux
def test_names_never_reach_the_terminal_as_escapes(run, capsys):
    ring = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    points = [(x, y, z) for x in range(6) for y, z in ring]
    faces = [[i, i + s, i + s + 4, i + 4] for i in range(20) for s in [1 if i % 4 < 3 else -3]]
    cage = ss.Cage(points, faces, {NASTY: range(12), "b": range(12, 24)}, parents={"b": NASTY})
    model = ss.bake(cage.surface(), cage, count=500)
    report = dataclasses.replace(model.report, warnings=(NASTY,))
    dataclasses.replace(model, report=report).save("arm.ssf")
    described = run("info arm.ssf")
    assert described.count(SPELLED) == 3
    assert is_plain(described)

    Path("cage.obj").write_text(SHEET.replace("f 1", "g a\x1b[2J\nf 1"))
    np.savetxt("a.csv", clouds.grid(2, 2)[:, [0, 1, 2, 0]], "%g", ",", header="x,y,z,a\x1b[2J")
    for line in (
        ["bake", "cage.obj", "--cage", "--count", "300", "-o", f"{NASTY}.ssf"],
        ["info", "a.csv"],
        ["bake", "a.csv", "--hardness", "b"],
        ["export", "arm.ssf", "-o", f"{NASTY}\udcff.ply"],
        ["export", "arm.ssf", "-o", "a.ply", "--rotate", "c", "0", "0", "0"],
        ["info", f"{NASTY}.obj"],
    ):
        main(line)
        printed = "".join(capsys.readouterr())
        assert r"a\x1b" in printed
        assert is_plain(printed)
    assert is_plain(run("info arm.ssf \x1b[2J", 2))


def test_a_name_that_the_terminal_cannot_show_is_spelled_out(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["export", "sheet.ssf", "-o", "hö.ply"]) == 0
    assert sys.stdout.buffer.getvalue().strip() == rb"Wrote h\xf6.ply"
