"""Builds the C extension. Everything else is in pyproject.toml."""

from pathlib import Path

import numpy
from setuptools import Extension, setup

core = Extension(
    "structsurfel._core",
    sources=sorted(str(path) for path in Path("csrc").glob("*/*.c")),
    depends=sorted(str(path) for path in Path("csrc").glob("*/*") if path.suffix != ".c"),
    include_dirs=["csrc", numpy.get_include()],
    define_macros=[("CGLM_ALL_UNALIGNED", None)],
    # Fused multiply-adds would make the scalar and SIMD paths differ.
    extra_compile_args=[
        *("-std=gnu11", "-O2", "-Wall", "-Wextra", "-pthread"),
        *("-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"),
    ],
    extra_link_args=["-pthread"],
    libraries=["m"],
    py_limited_api=True,
)

setup(ext_modules=[core], options={"bdist_wheel": {"py_limited_api": "cp311"}})
