"""A mesh that is far larger than what the camera looks at."""

import numpy as np
import pytest
import shapes
import trimesh

import structsurfel as ss
from structsurfel._sources.cropping import cropped

RED, BLUE = (255, 0, 0), (0, 0, 255)


def square(half, height, color):
    corners = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * half + (0, height, 0)
    return ss.Mesh(corners, [[0, 1, 2, 3]], colors=[color] * 4)


@pytest.mark.usefixtures("each_renderer")
@pytest.mark.parametrize("half", [30, 200, 5000])
def test_a_wide_floor_is_whole_and_stays_under_what_lies_on_it(half):
    camera = ss.Camera((3, 1, -2), (0, 0, 0), fov=35)
    floor, mat = square(half, 0, RED), square(0.5, 0.1, BLUE)
    image, alone = (ss.render(it, camera=camera, size=(320, 240)) for it in ([floor, mat], mat))
    assert (image[40:, :, 3] == 255).all()
    assert np.abs(image[112:116, 150:170].astype(int) - alone[112:116, 150:170]).max() <= 1


def test_a_texture_on_a_wide_floor_is_sharp_near_the_eye_and_does_not_pop():
    wide = square(256, 0, (255, 255, 255))
    uvs = wide.vertices[:, [0, 2]] / 2
    board = np.kron(np.uint8([[RED, BLUE], [BLUE, RED]]), np.ones((32, 32, 1), np.uint8))
    floor = ss.Mesh(wide.vertices, wide.faces, uvs=uvs, texture=board)
    # The board repeats every 2, and the finest boxes move in between.
    first, *later = (
        ss.render(floor, camera=ss.Camera((x, 2, 0), (x, 0, 2)), size=256).astype(int)
        for x in (0.5, 2.5, 40.5)
    )
    assert (first[..., [0, 2]].min(axis=2) < 30).mean() > 0.8
    assert all(np.abs(image - first).mean() < 3 for image in later)


@pytest.mark.parametrize("seed", range(4))
def test_cropping_leaves_the_area_that_trimesh_does_with_its_uvs(seed):
    mesh, random = shapes.capsule(), np.random.default_rng(seed)
    low, high = -random.uniform(0.2, 0.6, 3), random.uniform(0.2, 1.5, 3)
    mesh = ss.Mesh(mesh.vertices, mesh.faces, uvs=mesh.vertices[:, :2] * 2 + 1)
    part, theirs = cropped(mesh, low, high), trimesh.Trimesh(mesh.vertices, mesh.faces)
    vertices, faces = theirs.vertices, theirs.faces
    for normal, origin in [
        *zip(np.eye(3), [low] * 3, strict=True),
        *((-it, high) for it in np.eye(3)),
    ]:
        vertices, faces, _ = trimesh.intersections.slice_faces_plane(
            vertices, faces, normal, origin
        )
    ours, theirs = trimesh.Trimesh(part.vertices, part.faces), trimesh.Trimesh(vertices, faces)
    assert ours.area == pytest.approx(theirs.area, 1e-5)
    assert np.allclose(
        ours.area_faces @ ours.face_normals, theirs.area_faces @ theirs.face_normals, atol=1e-4
    )
    assert np.allclose(part.uvs.reshape(-1, 2), part.vertices[:, :2] * 2 + 1, atol=1e-5)
    assert cropped(mesh, low + 9, high + 9) is None


def test_a_mesh_keeps_its_colours_beside_blocks():
    capsule, camera = shapes.capsule(), ss.Camera((0, 9, 9), (0, 0, 0), "+y")
    model = ss.bake(capsule, shapes.two_blocks(0.2), count=3000)
    image = ss.render([model, square(9, -2, RED)], camera=camera, size=64, color_by="block")
    assert image[60, 32, 0] > 150 > 5 > image[60, 32, 2]
    assert np.array_equal(camera.up, (0, 1, 0))
