"""Builds the C extension. Everything else is in pyproject.toml."""

import shutil
import tempfile
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, PlatformError

DEBIAN_PACKAGES = {
    "stdlib.h": "build-essential",
    "Python.h": "python3-dev",
    "epoxy/egl.h": "libepoxy-dev",
    "cglm/cglm.h": "libcglm-dev",
    "zstd.h": "libzstd-dev",
}


class CheckedBuild(build_ext):
    """Names the packages to install, where the compiler would only name the first header."""

    def build_extensions(self) -> None:
        has_compiler = shutil.which(self.compiler.compiler_so[0])
        missing = {
            header: package
            for header, package in DEBIAN_PACKAGES.items()
            if not (has_compiler and self.finds(header))
        }
        if missing:
            cause = f"cannot find {', '.join(missing)}" if has_compiler else "needs a C compiler"
            raise PlatformError(
                f"structsurfel's build {cause}. On Debian or Ubuntu, run:\n"
                f"    sudo apt-get install {' '.join(missing.values())}"
            )
        super().build_extensions()

    def finds(self, header: str) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text(f"#include <{header}>\n")
            try:
                self.compiler.compile([str(source)], output_dir=folder)
            except CompileError:
                return False
        return True


core = Extension(
    "structsurfel._core",
    sources=sorted(str(path) for path in Path("csrc").glob("*/*.c")),
    depends=sorted(str(path) for path in Path("csrc").rglob("*.*") if path.suffix != ".c"),
    # The assembler also looks here, for the shaders that it embeds.
    include_dirs=["csrc", numpy.get_include()],
    define_macros=[("CGLM_ALL_UNALIGNED", None)],
    # Fused multiply-adds would make the scalar and SIMD paths differ.
    extra_compile_args=[
        *("-std=gnu11", "-O3", "-Wall", "-Wextra", "-pthread"),
        *("-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"),
    ],
    extra_link_args=["-pthread"],
    libraries=["epoxy", "zstd", "dl", "m"],
    py_limited_api=True,
)

setup(
    ext_modules=[core],
    cmdclass={"build_ext": CheckedBuild},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
