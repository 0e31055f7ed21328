import numpy as np
import pytest

import structsurfel as ss


def given():
    random = np.random.default_rng(0)
    return {
        "vertices": random.random((5, 3), np.float32),
        "faces": np.array([(0, 1, 2), (2, 3, 4)], np.int32),
        "uvs": random.random((2, 3, 2), np.float32),
        "normals": random.random((5, 3), np.float32),
        "colors": random.integers(256, size=(5, 3), dtype=np.uint8),
        "face_materials": np.array([1, 0], np.int32),
    }


@pytest.mark.parametrize("as_view", [False, True])
def test_a_mesh_is_safe_from_later_changes_to_its_arguments(as_view):
    arrays = given()
    passed = {name: np.broadcast_to(it, it.shape) if as_view else it for name, it in arrays.items()}
    mesh = ss.Mesh(**passed, materials=[ss.Material()] * 2)
    for name, before in given().items():
        arrays[name][...] = 0
        assert np.array_equal(getattr(mesh, name), before)
        assert not getattr(mesh, name).flags.writeable


def test_the_arrays_of_another_mesh_are_shared():
    first = ss.Mesh(**given(), materials=[ss.Material()] * 2)
    second = ss.Mesh(first.vertices, first.faces, uvs=first.uvs, normals=first.normals)
    for name in ("vertices", "faces", "uvs", "normals"):
        assert getattr(second, name) is getattr(first, name)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [("faces", -1, "range"), ("faces", 5, "range"), ("vertices", np.nan, "NaN")],
)
def test_read_only_arrays_are_checked_too(name, value, words):
    arrays = given()
    arrays[name][1, 1] = value
    arrays[name].flags.writeable = False
    with pytest.raises(ss.InputError, match=words):
        ss.Mesh(arrays["vertices"], arrays["faces"])


def test_quads_are_split_with_their_corners_and_materials():
    points, quads = given()["vertices"], np.array([(0, 1, 2, 3), (4, 3, 2, 1)])
    materials = {"materials": [ss.Material()] * 2, "face_materials": [1, 0]}
    mesh = ss.Mesh(points, quads, uvs=points[quads.ravel(), :2], **materials)
    assert mesh.faces.tolist() == [[0, 1, 2], [0, 2, 3], [4, 3, 2], [4, 2, 1]]
    assert np.array_equal(mesh.uvs, points[mesh.faces, :2])
    assert mesh.face_materials.tolist() == [1, 1, 0, 0]
