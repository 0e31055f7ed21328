"""The OpenGL context's life, mostly in processes of its own."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from processes import run

import structsurfel as ss


def hiding(folder, *libraries):
    """An environment in which these libraries fail to load."""
    for library in libraries:
        (folder / library).write_bytes(b"")
    return {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"}


def test_nothing_is_printed(gpu):
    assert run("print(attempt('gpu'))") == ["7"]


@pytest.mark.parametrize("hidden", [["libEGL.so.1"], ["libGL.so.1", "libOpenGL.so.0"], []])
@pytest.mark.linux
def test_without_opengl_the_cpu_works_and_the_gpu_names_the_packages(tmp_path, hidden):
    no_driver = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    auto, cpu, first, second = run(
        "for device in ('auto', 'cpu', 'gpu', 'gpu'): print(attempt(device))",
        **(hiding(tmp_path, *hidden) if hidden else no_driver),
    )
    assert (auto, cpu) == ("7", "7")
    assert first == second
    assert "libegl1 libopengl0 libegl-mesa0 libgl1-mesa-dri" in first


@pytest.mark.parametrize("hidden", ["libGL.so.1", "libOpenGL.so.0"])
@pytest.mark.linux
def test_either_opengl_library_is_enough(gpu, tmp_path, hidden):
    script = f"""
        import ctypes.util
        other = ctypes.util.find_library({"OpenGL" if hidden == "libGL.so.1" else "GL"!r})
        print(attempt("gpu") == 7, other is not None)
    """
    works, other_is_installed = run(script, **hiding(tmp_path, hidden))[0].split()
    assert works == other_is_installed


@pytest.mark.linux
def test_an_old_opengl_is_refused(gpu):
    (outcome,) = run("print(attempt('gpu'))", MESA_GL_VERSION_OVERRIDE="3.3")
    assert "OpenGL 4.3 is not available" in outcome or (gpu.hardware and outcome == "7")


def test_the_card_is_chosen_by_its_number_or_by_a_part_of_its_name(gpu):
    script = "print(ss._core.gl_device()[0], attempt('gpu'))"
    (first,) = run(script, STRUCTSURFEL_GPU="")
    for wanted in ("0", first[1:7].swapcase()):
        assert run(script, STRUCTSURFEL_GPU=wanted) == [first]


@pytest.mark.linux
def test_a_card_that_is_not_there_is_refused_with_a_list_until_another_is_named(gpu):
    *refusals, on_cpu, corrected = run("""
        ss._base.device._CARD_FILES = ["/"]
        for wanted, device in ("31", "gpu"), ("Voodoo", "auto"):
            os.environ["STRUCTSURFEL_GPU"] = wanted
            try:
                ss.render(ss.Points([[0, 0, 0], [1, 0, 0], [0, 1, 0]]), size=8, device=device)
            except ss.InputError as error:
                print(error)
        print(attempt("cpu"))
        os.environ["STRUCTSURFEL_GPU"] = "0"
        print(attempt("gpu"))
    """)
    for wanted, refusal in zip(("31", "Voodoo"), refusals, strict=True):
        assert f'STRUCTSURFEL_GPU is "{wanted}"' in refusal
        assert " are 0: " in refusal
        assert f": {gpu.name}" in refusal
    assert on_cpu == corrected == "7"


def test_many_threads_share_the_context(gpu):
    def refine(seed, device):
        points = np.random.default_rng(seed).random((4, 3))
        return ss.subdivide(points, [[0, 1, 2, 3]], 1 + seed % 4, device=device)[0]

    with ThreadPoolExecutor(8) as pool:
        for seed, result in enumerate(pool.map(refine, range(64), ["gpu"] * 64)):
            np.testing.assert_allclose(result, refine(seed, "cpu"), atol=1e-6)


@pytest.mark.linux
def test_a_fork_before_the_start_works_and_one_after_it_explains(gpu):
    early, parent, late, late_auto, parent_again = run("""
        in_child(lambda: print(attempt("gpu")))
        print(attempt("gpu"))
        in_child(lambda: print(attempt("gpu"), attempt("auto"), sep="\\n"))
        print(attempt("gpu"))
    """)
    assert [early, parent, late_auto, parent_again] == ["7"] * 4
    assert "forked" in late
    assert "spawn" in late


@pytest.mark.linux
def test_auto_does_not_start_opengl_for_arrays(gpu):
    assert run("""
        import numpy as np
        player = ss.Player(ss.bake(ss.Mesh(np.eye(3), [(0, 1, 2)]), [0, -1, 1], count=500))
        player.pose([np.eye(4)] * 2).surfels()
        print(attempt("auto"), player.device, "libEGL" in open("/proc/self/maps").read())
    """) == ["7 cpu False"]


@pytest.mark.linux
def test_forking_and_exiting_while_other_threads_use_the_gpu(gpu):
    (child,) = run("""
        def keep_busy():
            while True:
                attempt("gpu", 6)

        attempt("gpu")
        for _ in range(3):
            threading.Thread(target=keep_busy, daemon=True).start()
        attempt("gpu", 7)
        in_child(lambda: print(attempt("gpu")))
    """)
    assert "forked" in child
