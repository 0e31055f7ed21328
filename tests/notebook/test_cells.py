"""What a notebook's cell shows, and the kernel's side of the live view."""

import base64
import gc
import io
import sys
import weakref
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import gaussian_models
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image
from processes import run

import structsurfel as ss
from structsurfel._notebook import cells, pictures, scene
from structsurfel._notebook.records import RECORD
from structsurfel._notebook.sliders import Sliders

CORNERS = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
MESH = ss.Mesh(CORNERS, [(0, 1, 2, 3)], uvs=CORNERS[:, :2], colors=[(255, 0, 0)] * 4)


@pytest.fixture(scope="module")
def model():
    return ss.bake(MESH, *ss.paint.cloth_grid(3, 2), count=2000)


def picture_of(subject, counts):
    shown, _ = DisplayFormatter().format(subject)
    assert shown["text/plain"] == repr(subject)
    assert f"<figcaption>{counts}" in shown["text/html"]
    assert shown["image/png"] in shown["text/html"]
    return np.array(Image.open(io.BytesIO(base64.b64decode(shown["image/png"]))))


def is_red(image):
    covered = image[image[..., 3] == 255]
    return len(covered) > 10_000 and (covered[:, 0] > 2 * covered[:, 1].astype(int)).mean() > 0.99


def test_each_kind_shows_a_picture_with_its_counts(model, monkeypatch):
    monkeypatch.setattr(pictures, "_MOST_SAMPLES", 1500)
    count = f"{len(model.surfels):,}"
    frame = ss.Player(model).pose([np.eye(4)] * 6)
    points = ss.Points(model.surfels.positions, colors=model.surfels.colors)
    assert is_red(picture_of(MESH, "Mesh: 4 vertices, 2 triangles"))
    assert is_red(picture_of(frame, f"Frame: {count} surfels, 0 of them new"))
    assert is_red(picture_of(frame.surfels(), f"Surfels: {count}"))
    assert is_red(picture_of(points, f"Points: {count}"))
    colors, blocks = np.hsplit(picture_of(model, f"Model: {count} surfels, 6 blocks"), 2)
    assert is_red(colors)
    assert not is_red(blocks)
    assert (picture_of(gaussian_models.sheet(0.1), "Splats: 200")[..., 3] > 127).sum() > 10_000


@pytest.mark.linux
def test_without_opengl_cells_and_views_have_their_pictures(tmp_path):
    script = """
        mesh = ss.Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])
        model = ss.bake(mesh, [0, -1, 1], count=500)
        print(*("image/png" in each._repr_mimebundle_() for each in (mesh, model)))
        print("anywidget" in sys.modules, "image/png" in ss.view(model)._repr_mimebundle_()[0])
    """
    lines = run(script, __EGL_VENDOR_LIBRARY_FILENAMES=str(tmp_path / "none.json"))
    assert lines == ["True True", "False True"]


def test_surfels_that_cannot_be_drawn_show_as_text(model):
    broken = replace(model.surfels, radii=np.full(len(model.surfels), np.nan))
    assert DisplayFormatter().format(broken)[0] == {"text/plain": repr(broken)}


def test_a_model_shows_its_warnings_as_text(model):
    warned = replace(model, report=replace(model.report, warnings=("<b>fused</b>",)))
    shown, _ = DisplayFormatter().format(warned)
    assert "Warning: &lt;b&gt;fused" in shown["text/html"]
    assert "Warning: <b>fused" in shown["text/plain"]


def test_a_view_leaves_a_still_picture(model):
    shown, _ = DisplayFormatter().format(ss.view(model))
    assert "application/vnd.jupyter.widget-view+json" in shown
    assert is_red(np.array(Image.open(io.BytesIO(base64.b64decode(shown["image/png"])))))


def test_running_a_cell_again_frees_the_models_of_its_views(monkeypatch):
    def run_cell(cell, request):
        header = {"metadata": {"cellId": cell}, "header": {"msg_id": request}}
        monkeypatch.setattr(cells, "get_ipython", lambda: SimpleNamespace(parent_header=header))
        model = ss.bake(MESH, [0, 0, 1, 1], count=200)
        return ss.view(model), weakref.ref(model)

    kept = [run_cell(*each) for each in ("a1", "a1", "b2", "a3", "a3")]
    gc.collect()
    assert [model() is None for _, model in kept] == [True, True, False, False, False]
    assert list(DisplayFormatter().format(kept[0][0])[0]) == ["text/plain"]


def test_a_missing_anywidget_is_named(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(ss.Error, match="needs the anywidget package"):
        ss.view(model)


def test_a_broken_anywidget_is_not_called_missing(model, monkeypatch, tmp_path):
    (tmp_path / "anywidget.py").write_text("raise ImportError('DLL load failed')")
    monkeypatch.delitem(sys.modules, "anywidget", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ss.Error, match="does not load: DLL load failed"):
        ss.view(model)


def test_bad_arguments_are_named(model):
    springs = ss.MassSpring(model)
    broken = replace(model.surfels, radii=-model.surfels.radii)
    other = ss.Animation(ss.bake(MESH, [0, 0, 1, 1], count=200), [[np.eye(4)] * 2])
    for words, call in {
        "a view shows a model.*not ndarray": lambda: ss.view(CORNERS),
        "a view shows a model.*not list": lambda: ss.view([[model, springs]]),
        "at least one subject": lambda: ss.view([]),
        "moves a model from ss.bake.*not <Mesh": lambda: ss.view(MESH, springs),
        "in a list, give the pair": lambda: ss.view([model, MESH], springs),
        "goes after its model": lambda: ss.view([model, springs]),
        "cannot be drawn": lambda: ss.view([model, broken], camera=ss.Camera.framing(model)),
        "driver must have transforms": lambda: ss.view(model, np.eye(4)),
        "the driver's transforms": lambda: ss.view(model, other),
        r"animation\.model, animation": lambda: ss.view(other),
        "give a driver": lambda: ss.view(model, seconds=2),
        "seconds": lambda: ss.view(model, springs, seconds=-1),
        "camera": lambda: ss.view(model, camera=(0, 0, 1)),
        "size": lambda: ss.view(model, size=0),
    }.items():
        with pytest.raises(ss.InputError, match=words):
            call()


def test_the_limit_on_surfels_is_for_the_whole_scene(model, monkeypatch):
    count = len(model.surfels)
    monkeypatch.setattr(scene, "_MOST_SURFELS", 2 * count)
    assert repr(ss.view([model, model])) == f"<View: 2 subjects, {2 * count:,} surfels, 12 blocks>"
    with pytest.raises(ss.LimitError, match=f"first 3 subjects have {3 * count:,} surfels"):
        ss.view([model, model.surfels, model, MESH])
    monkeypatch.setattr(scene, "_MOST_SURFELS", 100)
    with pytest.raises(ss.LimitError, match="lower count"):
        ss.view(model)


def test_frames_and_models_share_the_limit_on_new_surfels(model, monkeypatch):
    apart = np.tile(np.eye(4), (6, 1, 1))
    apart[:, :3, 3] = model.blocks.centers
    frame, driver = ss.Player(model).pose(apart), SimpleNamespace(transforms=lambda _: apart)
    new = frame.soft.generated.sum()
    monkeypatch.setattr(scene, "_MOST_NEW_SURFELS", 2 * int(new))
    with pytest.raises(ss.LimitError, match=f"frames have {3 * new:,} new surfels"):
        ss.view([frame] * 3)
    with pytest.warns(ss.BudgetWarning):
        view = ss.view([frame, (model, driver), (model, driver)])
    sent = [np.frombuffer(each["soft"], RECORD) for each in view._scene["subjects"]]
    counts = [(rows["placement"] == 0).sum() for rows in sent]
    assert counts[0] == new >= counts[1] + counts[2] > 0


def test_a_model_is_sent_once_however_many_subjects_it_is(model):
    frames = [ss.Player(model).pose([np.eye(4)] * 6) for _ in range(3)]
    points = ss.Points(model.surfels.positions)
    sent = ss.view([*frames, points, model, (model, ss.MassSpring(model)), points])._scene
    assert [each["rest"] for each in sent["subjects"]] == [0, 0, 0, 1, 0, 0, 1]
    hard = (model.surfels.block >= 0).sum()
    assert [len(each["hard"]) for each in sent["rests"]] == [32 * hard, 32 * len(points)]


def test_an_animation_plays_its_own_frames(model):
    animation = ss.Animation.record(model, ss.MassSpring(model), range(5, 16), fps=10)
    for view in (ss.view(model=model, driver=animation), ss.view((model, animation))):
        assert view._scene["span"] == [0.5, 1.5]


def test_a_scene_plays_from_its_first_start_to_its_last_end(model):
    still = [[np.eye(4)] * 6] * 11
    pairs = [(model, ss.Animation(model, still, 10, start)) for start in (20, 5)]
    assert ss.view([model, *pairs])._scene["span"] == [0.5, 3]
    assert ss.view(pairs, seconds=1)._scene["span"] == [0.5, 1.5]
    assert ss.view([*pairs, (model, ss.MassSpring(model))])._scene["span"] == [0, 10]


def test_muscles_of_one_function_share_a_slider_and_leave_the_driver_alone(model):
    def smile(seconds):
        return 0.25

    frown = partial(lambda name, seconds: 0.5, "frown")
    pulls = {1: smile, 2: smile, 3: frown, 4: 1.0, 5: 1.0}
    targets = model.blocks.centers + (0, 0, 0.2)
    muscles = [ss.Muscle(block, targets[block], pulls[block]) for block in pulls]
    springs = ss.MassSpring(model, [0], muscles=muscles, wind=(1, 0, 2))
    sliders = Sliders(model, springs)
    names = model.blocks.names
    assert sliders.pulls == [("smile", [0, 1]), ("frown", [2]), (names[4], [3]), (names[5], [4])]
    assert sliders.activations(1) == [0.25, 0.5, 1, 1]
    assert np.abs(sliders.transforms(1, {}, {0: 1}) - springs.transforms(1)).max() > 0.05
    np.testing.assert_array_equal(sliders.transforms(1, {}, {0: 0.25}), springs.transforms(1))
