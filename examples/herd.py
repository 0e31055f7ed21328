"""Films a flight over a herd of walking animals on a wide terrain, by level of detail."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import structsurfel as ss

FPS, PACE = 25, 0.5
Array = NDArray[np.float64]


def height(x: Array, z: Array) -> Array:
    """Lengths are those of one animal."""
    waves = ((size, x * np.cos(size) + z * np.sin(size)) for size in np.geomspace(2, 30, 12))
    return sum((size / 14 * np.sin(along / size) for size, along in waves), 0 * x)


def terrain(count: int, side: int = 500) -> ss.Model:
    x, z = np.meshgrid(*[np.linspace(-100, 100, side)] * 2)
    vertices = np.dstack([x, height(x, z), z]).reshape(-1, 3)
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (corners + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3)
    colors = np.random.default_rng(0).normal((0.4, 0.55, 0.25), 0.012, vertices.shape)
    mesh = ss.Mesh(vertices, faces, colors=(colors + vertices[:, 1:2] / 40).clip(0, 1))
    return ss.bake(mesh, np.zeros(len(vertices), int), count=count)  # All is one block.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="Fox.glb, or another glTF file with a Walk clip")
    parser.add_argument("-o", "--output", type=Path, default=Path("herd.gif"))
    parser.add_argument("--animals", type=int, default=1000)
    parser.add_argument("--count", type=int, default=200_000, help="surfels of one animal")
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--size", type=int, default=360, help="the film's height in pixels")
    arguments = parser.parse_args()

    mesh = ss.load_mesh(arguments.file)
    if mesh.skin is None:
        raise SystemExit(f"{arguments.file} has no skin and no clips")
    model, ground = ss.bake(mesh, mesh.skin, count=arguments.count), terrain(80 * arguments.count)
    clip, player = ss.Clip(model, "Walk"), ss.Player(model)
    x, z, lead = np.random.default_rng(0).uniform(-35, 35, (3, arguments.animals))
    scale = 1 / np.ptp(mesh.vertices, axis=0).max()
    places = np.tile(np.diag([scale, scale, scale, 1]), (arguments.animals, 1, 1))

    # One Detail serves the whole film: it keeps the imposters, and lets no level pop.
    images, detail, size = [], ss.Detail(), (arguments.size * 16 // 9, arguments.size)
    for seconds in np.arange(0, arguments.seconds, 1 / FPS):
        places[:, :3, 3] = np.column_stack([x, height(x, z + PACE * seconds), z + PACE * seconds])
        times = (seconds + lead) % clip.duration
        herd = [player.pose(at @ clip.transforms(t)) for at, t in zip(places, times, strict=True)]
        eye = np.array([24 - 2 * seconds, 0, 36 - 3 * seconds])
        eye[1] = height(eye[0], eye[2]) + 4
        camera = ss.Camera(eye, eye - (6, 2, 8), fov=40)
        scene = [ground, *herd]
        images.append(
            ss.render(scene, camera=camera, size=size, background="#bcd8f0", detail=detail)
        )
    ss.save_film(images, arguments.output, fps=FPS)


if __name__ == "__main__":
    try:
        main()
    except ss.Error as error:
        raise SystemExit(error) from None
