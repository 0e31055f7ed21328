"""A file with a wrong warp or wrong examples is refused, or else poses without harm."""

import warnings
from contextlib import suppress

import bumpy_tubes as tubes
import numpy as np
import pytest
from gltf_files import arm
from warps import bump

import structsurfel as ss
from structsurfel._model import chunks

TUBE = tubes.bumpy_tube(2, around=10, step=1 / 3)
OURS = "warp.", "examples.", "given.", "rig.freed", "clips.shapes."


def shaped(folder):
    file = arm()
    lift = file.accessor(np.tile((0, 1, 0), (16, 1)))
    file.tree["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": lift}]
    file.clip("smile", (2, "weights", "LINEAR", (0, 1), (0, 1)))
    mesh = ss.load_mesh(file.save(folder / "arm.gltf"))
    return ss.bake(mesh, mesh.skin, count=500), lambda it: it.at(ss.Clip(it.model, "smile"), 0.5)


def riding(_):
    model = ss.bake(ss.Points(TUBE.mesh.vertices), follow=ss.simplify(TUBE.mesh, 20))
    return model, lambda it: it.pose(vertices=2 * model._structure.warp.followed)


def taught(_):
    places, pose = TUBE.mesh.vertices, tubes.hinge(60)
    model = ss.bake(ss.Points(places), (places[:, 0] > 0).astype(int))
    goals = ss.Player(model).pose(pose).points() + bump(places, (1, 0.5, 0), 1) * (0, 0.4, 0)
    return model.with_example(pose, goals), lambda it: it.pose(pose)


def wrong_values(value):
    if not isinstance(value, np.ndarray):
        return [None, [1.5], ["a", "a"], -1, 0, 3, 2**40]
    wrong = [None, value[1:], value[..., None], value[::-1], np.zeros_like(value)]
    if value.dtype.kind == "f":
        return [*wrong, value * np.nan, np.full_like(value, np.finfo(value.dtype).max)]
    return [*wrong, *(np.full_like(value, each) for each in (-1, -2, 2**30))]


@pytest.mark.parametrize("make", [shaped, riding, taught])
def test_only_input_errors_come_of_it(make, tmp_path):
    (model, pose), path = make(tmp_path), tmp_path / "a.ssf"
    model.save(path)
    values, refused = chunks.decode(path.read_bytes()), set()
    names = {name for name in values if name.startswith(OURS)}
    for name in names:
        for wrong in wrong_values(values[name]):
            changed = {key: it for key, it in (values | {name: wrong}).items() if it is not None}
            path.write_bytes(b"".join(chunks.encode(changed)))
            try:
                loaded = ss.load_model(path)
            except ss.InputError:
                refused.add(name)
                continue
            with suppress(ss.InputError), warnings.catch_warnings(action="ignore"):
                frame = pose(ss.Player(loaded, "cpu", budget=1000))
                assert np.isfinite(frame.surfels().positions).all(), name
                frame.mesh()
    assert refused == names
