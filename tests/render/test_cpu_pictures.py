"""The CPU's pictures beside OpenGL's, and beside each other."""

import numpy as np
import pytest
from discs import ball
from drawn_frames import pulled, rippled
from gaussian_pictures import cloud, premultiplied
from processes import run

import structsurfel as ss

SIZES = [(300, 200), (1000, 600)]


def error(subject, size, camera=None):
    """The mean difference over the covered pixels, as a share of their mean value."""
    camera = camera or ss.Camera.framing(subject, aspect=size[0] / size[1])
    ours, theirs = (
        premultiplied(ss.render(subject, camera=camera, size=size, device=device))
        for device in ("cpu", "gpu")
    )
    covered = (ours[..., 3] > 0) | (theirs[..., 3] > 0)
    assert covered.mean() > 0.05
    return np.abs(ours - theirs)[covered].mean() / theirs[covered].mean()


@pytest.mark.parametrize("size", SIZES)
def test_frames_agree_with_opengl(gpu, model, cloth, size):
    assert error(ss.Player(model).pose(pulled(1, (1.3, 0.8, -1))), size) < 0.01
    assert error(ss.Player(cloth).pose(rippled(cloth)), size) < 0.01


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("eye", [(0, 0, 1.3), (0.9, 0, 0.5), (0.2, 0.1, 0)])
def test_large_discs_agree_with_opengl(gpu, size, eye):
    coarse = ball(400, np.random.default_rng(0).integers(256, size=(400, 3)))
    assert error(coarse, size, ss.Camera(eye, (0, 0.3, 0), fov=90)) < 0.01


@pytest.mark.long
@pytest.mark.parametrize("name", ["points/building.ply", "unrigged/cat-low-resolution.obj"])
def test_real_files_agree_with_opengl(gpu, data, name):
    load = ss.load_points if name.endswith("ply") else ss.load_mesh
    assert error(load(data / name), SIZES[1]) < 0.01


@pytest.mark.parametrize("size", SIZES)
def test_the_bytes_are_the_same_for_any_thread_count_and_without_simd(model, configure, size):
    scene, images = [ss.Player(model).pose(pulled(1)), cloud()], []
    camera = ss.Camera.framing(scene)
    for threads, simd in ((1, True), (2, True), (7, True), (3, False)):
        configure(threads, simd)
        images.append(ss.render(scene, camera=camera, size=size, device="cpu"))
    assert all(np.array_equal(image, images[0]) for image in images)


def test_the_order_of_bare_surfels_does_not_show(spot):
    shuffled = spot.surfels[np.random.default_rng(0).permutation(len(spot.surfels))]
    options = {"camera": ss.Camera.framing(spot), "color_by": "generated", "device": "cpu"}
    ordered, mixed = (premultiplied(ss.render(it, **options)) for it in (spot, shuffled))
    assert np.abs(ordered - mixed).mean() < 0.01


@pytest.mark.linux
def test_pictures_need_no_opengl_and_never_start_it_in_software(tmp_path):
    script = """
        import numpy as np
        from structsurfel._base import device
        device._CARD_FILES = {}
        image = ss.render(ss.Mesh(np.eye(3), [(0, 1, 2)]), size=32)
        print(image[..., 3].max(), "libEGL" in open("/proc/self/maps").read())
    """
    assert run(script.format([])) == ["255 False"]
    no_driver = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    assert run(script.format(["/"]), **no_driver)[0].startswith("255")
