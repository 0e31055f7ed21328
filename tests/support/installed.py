"""A program that checks the installed package with nothing but what it depends on.

With --draw it also runs the cloth demo.
"""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import structsurfel as ss
from structsurfel._demos import DEMOS


def poses_and_saves(folder):
    demo = DEMOS["cloth"]()
    demo.model.save(folder / "clöth.ssf")
    transforms = demo.driver.transforms(1.0)
    made, loaded = (
        ss.Player(model, device="cpu").pose(transforms).surfels().positions
        for model in (demo.model, ss.load_model(folder / "clöth.ssf"))
    )
    assert len(made) >= len(demo.model.surfels)
    assert np.array_equal(made, loaded)
    assert np.ptp(made, axis=0).min() > 0
    return demo.model


def draws(model):
    assert ss.render(model, size=64)[..., 3].any()


def names_a_missing_extra(folder):
    (folder / "scan.las").write_bytes(b"LASF")
    try:
        ss.load_points(folder / "scan.las")
    except ss.Error as error:
        assert "pip install 'structsurfel[las]'" in str(error)
    else:
        raise AssertionError("four bytes were read as a scan")


def runs_the_demo(folder):
    command = Path(sysconfig.get_path("scripts"), "structsurfel")
    subprocess.run([command, "demo", "cloth", "--size", "160", "-o", folder / "a.gif"], check=True)
    with Image.open(folder / "a.gif") as film:
        first = np.array(film.convert("RGB"))
        film.seek(film.n_frames // 3)
        assert (np.array(film.convert("RGB")) != first).mean() > 0.02


if __name__ == "__main__":
    package = Path(ss.__file__).parent
    assert package.is_relative_to(sysconfig.get_path("platlib")), package
    assert (package / "py.typed").exists()
    assert (package / "_core.pyi").exists()
    with tempfile.TemporaryDirectory() as scratch:
        draws(poses_and_saves(Path(scratch)))
        names_a_missing_extra(Path(scratch))
        if "--draw" in sys.argv:
            runs_the_demo(Path(scratch))
    print(f"Works on Python {sys.version.split()[0]} with NumPy {np.__version__}")
