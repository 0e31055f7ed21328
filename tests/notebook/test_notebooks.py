"""Runs the example notebooks in a real kernel, and the Dask example."""

import os
import pickle
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from processes import EXAMPLES, run_example

import structsurfel as ss

WIDGET = "application/vnd.jupyter.widget-view+json"
PICTURES_AND_VIEWS = {"assembling": (7, 0), "cloth": (3, 1), "face": (3, 1), "scan": (3, 1)}


def test_every_notebook_is_run_and_stored_without_outputs():
    assert {file.stem for file in EXAMPLES.glob("*.ipynb")} == set(PICTURES_AND_VIEWS)
    for file in EXAMPLES.glob("*.ipynb"):
        notebook = nbformat.read(file, 4)
        nbformat.validate(notebook)
        assert not any(cell.get("outputs") for cell in notebook.cells)
        assert "widgets" not in notebook.metadata


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    """Each notebook's, after it has run. They share a kernel, which is slow to start."""
    cells = {
        name: nbformat.read(EXAMPLES / f"{name}.ipynb", 4).cells for name in PICTURES_AND_VIEWS
    }
    joined = nbformat.v4.new_notebook()
    for own in cells.values():
        joined.cells += [nbformat.v4.new_code_cell("%reset -f"), *own]
    folder = tmp_path_factory.mktemp("kernel")
    places = {"PYTHONPATH": str(Path(ss.__file__).parents[1]), "IPYTHONDIR": str(folder)}
    NotebookClient(joined, timeout=300).execute(cwd=folder, env={**os.environ, **places})
    return cells


@pytest.mark.parametrize("name", PICTURES_AND_VIEWS)
def test_a_notebook_shows_its_pictures_and_no_warning(name, cells):
    outputs = [output for cell in cells[name] for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert (kinds.count("image/png"), kinds.count(WIDGET)) == PICTURES_AND_VIEWS[name]


def test_dask_workers_write_the_bytes_that_one_process_does(tmp_path):
    written = []
    for workers in (0, 2):
        folder = tmp_path / str(workers)
        options = "--count", 5000, "--frames", 14, "--workers", workers
        result = run_example("dask_frames.py", "-o", folder, *options)
        assert result.returncode == 0, result.stderr
        written.append({file.name: file.read_bytes() for file in folder.iterdir()})
    assert written[0] == written[1]
    assert len(set(written[0].values())) == 14


def test_what_is_unpickled_at_odd_addresses_still_works(data):
    def sent(value):
        buffers = []
        message = pickle.dumps(value, 5, buffer_callback=buffers.append)
        return pickle.loads(message, buffers=[memoryview(b"." + each)[1:] for each in buffers])

    def frames(send):
        mesh = send(ss.load_mesh(data / "rigged/Fox.glb"))
        model = send(ss.bake(mesh, mesh.skin, count=2000))
        muscle = ss.Muscle(5, (0, 50, 0))
        drivers = send([ss.Clip(model, "Run"), ss.MassSpring(model, [2], muscles=[muscle])])
        poses = [model.skeleton.pose(), *(driver.transforms(0.1) for driver in drivers)]
        made = [send(ss.Player(model).pose(pose)).surfels() for pose in poses]
        return np.vstack([surfels.positions for surfels in made])

    np.testing.assert_array_equal(frames(sent), frames(lambda value: value))
