"""Builds the C extension. Everything else is in pyproject.toml."""

import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, PlatformError

SYSTEM = sys.platform if sys.platform in ("win32", "darwin") else "linux"
EPOXY = "epoxy/egl.h" if SYSTEM == "linux" else "epoxy/gl.h"
HEADERS = "stdlib.h", "Python.h", EPOXY, "cglm/cglm.h", "zstd.h", "meshoptimizer.h"
DEBIAN_PACKAGES = (
    *("build-essential", "python3-dev", "libepoxy-dev", "libcglm-dev", "libzstd-dev"),
    "libmeshoptimizer-dev",
)
INCLUDED = *Path("csrc").rglob("*.*"), *Path("structsurfel/_render/glsl").iterdir()

LIBRARIES = {"linux": ["dl", "m"], "darwin": [], "win32": ["opengl32", "gdi32", "user32"]}
COMPILE_FLAGS = {
    "linux": ["-pthread"],
    "darwin": [],
    # GCC keeps AVX2 values on the stack as if it were aligned for them, which on Windows it is not.
    # It also checks formats against an old printf, which is not the one that is linked.
    "win32": ["-Wa,-muse-unaligned-vector-move", "-Wno-format", "-DMS_WIN64"],
}
LINK_FLAGS = {"linux": ["-pthread"], "darwin": [], "win32": ["-static-libgcc"]}


def advice(missing: list[str]) -> str:
    if SYSTEM == "win32":
        names = "gcc", "libepoxy", "cglm", "zstd", "meshoptimizer"
        packages = (f"mingw-w64-ucrt-x86_64-{name}" for name in names)
        return f"Put MSYS2's ucrt64\\bin on the PATH, and run:\n    pacman -S {' '.join(packages)}"
    if SYSTEM == "darwin":
        return (
            "Run:\n    xcode-select --install; brew install libepoxy cglm zstd meshoptimizer\n"
            '    export CPATH="$(brew --prefix)/include" LIBRARY_PATH="$(brew --prefix)/lib"'
        )
    packages = (DEBIAN_PACKAGES[HEADERS.index(header)] for header in missing)
    return f"On Debian or Ubuntu, run:\n    sudo apt-get install {' '.join(packages)}"


class CheckedBuild(build_ext):
    """Names the packages to install, where the compiler would only name the first header."""

    def finalize_options(self) -> None:
        super().finalize_options()
        if SYSTEM == "win32":
            # The core uses GCC's vectors and attributes, which Microsoft's compiler lacks.
            self.compiler = self.compiler or "mingw32"
            if self.compiler == "mingw32" and not shutil.which(os.environ.get("CC", "gcc")):
                raise PlatformError(f"structsurfel's build needs GCC. {advice([])}")

    def get_libraries(self, ext: Extension) -> list[str]:
        # setuptools would tie a MinGW build to this one version of Python.
        return [*ext.libraries, "python3"] if SYSTEM == "win32" else super().get_libraries(ext)

    def build_extensions(self) -> None:
        has_compiler = shutil.which(self.compiler.compiler_so[0])
        missing = [header for header in HEADERS if not (has_compiler and self.finds(header))]
        if missing:
            cause = f"cannot find {', '.join(missing)}" if has_compiler else "needs a C compiler"
            raise PlatformError(f"structsurfel's build {cause}. {advice(missing)}")
        self.compile_side_by_side()
        super().build_extensions()

    def compile_side_by_side(self) -> None:
        """setuptools compiles the files of one extension in turn."""
        compile_files = self.compiler.compile

        def compile_each(sources: list[str], **options: Any) -> list[str]:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                made = pool.map(lambda source: compile_files([source], **options), sources)
                return [name for names in made for name in names]

        self.compiler.compile = compile_each

    def finds(self, header: str) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text(f"#include <{header}>\n")
            try:
                self.compiler.compile(
                    [str(source)], output_dir=folder, extra_postargs=COMPILE_FLAGS[SYSTEM]
                )
            except CompileError:
                return False
        return True


core = Extension(
    "structsurfel._core",
    sources=sorted(path.as_posix() for path in Path("csrc").glob("*/*.c")),
    depends=sorted(path.as_posix() for path in INCLUDED if path.suffix != ".c"),
    # The assembler also looks here, for the shaders that it embeds.
    include_dirs=["csrc", numpy.get_include()],
    define_macros=[("CGLM_ALL_UNALIGNED", None)],
    # Fused multiply-adds would make the scalar and SIMD paths differ.
    extra_compile_args=[
        *("-std=gnu11", "-O3", "-g0", "-Wall", "-Wextra", *COMPILE_FLAGS[SYSTEM]),
        *("-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"),
    ],
    extra_link_args=LINK_FLAGS[SYSTEM],
    libraries=["epoxy", "zstd", "meshoptimizer", *LIBRARIES[SYSTEM]],
    py_limited_api=True,
)

setup(
    ext_modules=[core],
    cmdclass={"build_ext": CheckedBuild},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
