"""The add-on's programs, with the declarations that Blender adds, in Khronos's own compiler."""

import json
import shutil
import subprocess
from pathlib import Path

ADDON = Path(__file__).parents[2] / "addon"
TARGETS = {"opengl": ("330 core", []), "vulkan": ("450", ["-V", "--amb", "--aml"])}


def joined(calls, stage, target):
    def each(wanted):
        return [arguments for name, *arguments in calls if name == wanted]

    lines = [f"#version {TARGETS[target][0]}"]
    lines += [f"#define {' '.join(words)}" for words in each("define")]
    lines += [text for (text,) in each("typedef_source")]
    constants = [f"{kind.lower()} {name};" for kind, name in each("push_constant")]
    if target == "vulkan":
        lines += ["#define gl_InstanceID gl_InstanceIndex"]
        lines += ["layout(push_constant) uniform Constants {", *constants, "} pushed;"]
        # As in Blender, so that nothing else may have one of these names.
        lines += [f"#define {name} (pushed.{name})" for _, name in each("push_constant")]
    else:
        lines += [f"uniform {constant}" for constant in constants]
    lines += [
        f"layout(std140) uniform {name}_block {{ {kind} {name}; }};"
        for _, kind, name in each("uniform_buf")
    ]
    kinds = {"FLOAT_2D": "sampler2D"}
    lines += [f"uniform {kinds[kind]} {name};" for _, kind, name in each("sampler")]
    side, ends, passed = ("in", "vertex_in", "out")
    if stage == "fragment":
        side, ends, passed = ("out", "fragment_out", "in")
    lines += [
        f"layout(location = {n}) {side} {kind.lower()} {name};" for n, kind, name in each(ends)
    ]
    for (interface,) in each("vertex_out"):
        lines += [f"{mode} {passed} {kind.lower()} {name};" for mode, kind, name in interface]
    return "\n".join([*lines, each(f"{stage}_source")[0][0]])


def test_every_program_draws_with_all_its_samplers_and_passes_glslang(windowed, tmp_path, need):
    need(shutil.which("glslangValidator"), "install glslang-tools to check the shaders")
    windowed.run_in_window("shaders_window.draw_with_all", tmp_path)
    programs = json.loads((tmp_path / "programs.json").read_text())
    makers = sum(file.read_text().count("create_from_info(") for file in ADDON.rglob("*.py"))
    assert len({program["line"] for program in programs}) == makers
    for program in programs:
        for target, (_, flags) in TARGETS.items():
            for stage in ("vertex", "fragment"):
                (tmp_path / f"a.{stage[:4]}").write_text(joined(program["calls"], stage, target))
            command = ["glslangValidator", "-l", *flags, "a.vert", "a.frag"]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, (program["line"], target, done.stdout)
