"""Every shader program, joined by the code that ships, against Khronos's reference compiler.

Mesa and Chromium accept some GLSL that stricter drivers refuse. Programs are found in the source,
so a new one needs no entry here.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from structsurfel._notebook.widget import View

pytestmark = pytest.mark.linux

ROOT = Path(__file__).parents[2]
CORE, PAGE = ROOT / "csrc", ROOT / "structsurfel/_notebook/page"
SHARED = ROOT / "structsurfel/_render/glsl"
DECLARATION = re.compile(r"\bss_gl_program\s+(\w+)")

# Makes each program on a context that only notes the sources.
RECORDER = """([module, calls]) => calls.map((call) => {
  const shaders = {};
  const known = {
    VERTEX_SHADER: "vert",
    FRAGMENT_SHADER: "frag",
    createShader: (stage) => stage,
    shaderSource: (stage, source) => (shaders[stage] = source),
    getProgramParameter: (program, question) => question === "linked",
    LINK_STATUS: "linked",
  };
  const gl = new Proxy(known, { get: (own, name) => own[name] ?? (() => {}) });
  new Function("gl", `${module.replace("export default", "const widget =")}; ${call}`)(gl);
  return [call, shaders];
})"""


@pytest.fixture(scope="module")
def complaints(need, tmp_path_factory):
    """What the compiler has against a program's shaders, which are linked. Empty if nothing."""
    need(shutil.which("glslangValidator"), "install the glslang-tools package")
    folder = tmp_path_factory.mktemp("shaders")

    def validate(shaders):
        for stage, source in shaders.items():
            (folder / f"shader.{stage}").write_text(source, "utf-8")
        command = ["glslangValidator", "-l", *(f"shader.{stage}" for stage in shaders)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        return f"failed: {done.stdout}{done.stderr}" if done.returncode else ""

    return validate


@pytest.fixture(scope="module")
def core_programs(tmp_path_factory):
    """A name and the sources by stage, for each ss_gl_program that a C file declares."""
    printer, programs = tmp_path_factory.mktemp("programs") / "printer", []
    for path in sorted(CORE.rglob("*.c")):
        if not (names := DECLARATION.findall(path.read_text("utf-8"))):
            continue
        command = [
            *shlex.split(os.environ.get("CC", "cc")),
            *("-std=gnu11", "-DCGLM_ALL_UNALIGNED", "-I", CORE, "-o", printer),
            "-DPROGRAMS=" + " ".join(f"PRINT({name})" for name in names),
            # Leaves out the file's functions, and so all that they call.
            *("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"),
            *("-x", "c", "-", CORE / "gl/program.c", CORE / "base/job.c", "-lepoxy"),
        ]
        unit = f'#include "{path}"\n#include "{ROOT / "tests/support/print_programs.c"}"\n'
        subprocess.run(command, input=unit, text=True, check=True)
        for program in subprocess.check_output(printer, encoding="utf-8").split("\f")[1:]:
            name, *shaders = program.split("\v")
            programs.append((name, dict(shader.split("\n", 1) for shader in shaders)))
    return programs


@pytest.fixture(scope="module")
def view_programs(page):
    """The same for each `new Program` of the notebook's view."""
    module = str(View._esm)
    calls = re.findall(r"new Program\(.*?\)", module, re.DOTALL)
    return page.evaluate(RECORDER, [module, calls])


@pytest.mark.long
@pytest.mark.parametrize("programs", ["core_programs", "view_programs"])
def test_the_reference_compiler_takes_every_program(programs, complaints, request):
    found = request.getfixturevalue(programs)
    assert found
    assert not [f"{name} {text}" for name, shaders in found if (text := complaints(shaders))]


@pytest.mark.parametrize(
    ("programs", "folder"),
    [("core_programs", CORE), ("core_programs", SHARED), ("view_programs", PAGE)],
)
def test_every_shader_file_is_part_of_a_program_that_was_found(programs, folder, request):
    found = request.getfixturevalue(programs)
    joined = "".join(source for _, shaders in found for source in shaders.values())
    files = list(folder.rglob("*.glsl"))
    assert files
    assert [file.name for file in files if file.read_text("utf-8") not in joined] == []


def test_the_shared_glsl_has_nothing_that_blender_cannot_turn_into_metal():
    code = re.sub("//.*", "", "".join(file.read_text("utf-8") for file in SHARED.iterdir()))
    constructors = [rf"\b{name}\(" for name in re.findall(r"struct (\w+)", code)]
    keywords = r"\b(out|inout|kernel|vertex|fragment|device|constant|thread|half)\b"
    assert not re.search("|".join([keywords, r"\]\(", *constructors]), code)


def test_no_shader_reaches_a_driver_by_another_way():
    compiling = re.compile(r"glShaderSource|glCreateShaderProgram|\.shaderSource\(")
    files = [*CORE.rglob("*.[ch]"), *PAGE.glob("*.js")]
    found = [file.name for file in files for _ in compiling.findall(file.read_text("utf-8"))]
    assert found == ["program.c", "gl.js"]


@pytest.mark.long
def test_the_reference_compiler_is_stricter_than_mesa(complaints):
    source = "#version 430 core\nstruct S { float NAME; }; uniform S s; void main() { s.NAME; }"
    assert not complaints({"vert": source.replace("NAME", "size")})
    assert complaints({"vert": source.replace("NAME", "length")})
