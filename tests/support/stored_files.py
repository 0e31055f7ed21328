"""Tiny files of each format version, in stored/. As a program, it writes the present version's."""

import sys
import tempfile
from pathlib import Path

import cages
import gltf_files
import numpy as np
import shapes
from capture_files import random_splats

import structsurfel as ss
from structsurfel._model.chunks import VERSION

STORED = Path(__file__).parents[1] / "stored"


def posed(subject):
    """Where the baked surfels go, under all that the file holds to move them by."""
    model = getattr(subject, "model", subject)
    if isinstance(subject, ss.Animation):
        transforms = subject.transforms(0.3)
    elif model.clips:
        transforms = ss.Clip(model).transforms(0.7)
    elif model.skeleton:
        transforms = model.skeleton.pose(np.full((len(model.skeleton), 3), 20))
    else:
        transforms = [shapes.motion((0.1, 0.2, 0), 0.1 * at, at) for at in model.blocks.centers]
    surfels = ss.Player(model, "cpu").pose(transforms).surfels()
    return surfels.positions[~surfels.generated]


def _subjects():
    cloth = ss.bake(shapes.sheet(), *ss.paint.cloth_grid(2, 2), count=150)
    with tempfile.TemporaryDirectory() as folder:
        gltf_files.arm().save(Path(folder, "arm.glb"))
        arm = ss.load_mesh(Path(folder, "arm.glb"))
    cage, places = cages.elbow(rounds=1), shapes.patch(lambda u, v: (3 * u, v, 0.0), 11, 4)[0]
    labels = np.select([places[:, 0] < 1, places[:, 0] > 2], [0, 7], -1)
    survey = ss.Points(places + 5e6, attributes={"intensity": np.arange(len(places))})
    return {
        "painted": cloth,
        "animation": ss.Animation.record(cloth, ss.MassSpring(cloth, [0]), 4, fps=8),
        "skin": ss.bake(arm, arm.skin, count=150),
        "cage": ss.bake(cage.surface(), cage, count=150),
        "points": ss.bake(survey, labels),
        "splats": ss.bake(random_splats(len(places), 1, positions=places), labels),
    }


if __name__ == "__main__":
    folder = STORED / f"ssf-{VERSION}"
    if folder.exists():
        sys.exit(f"{folder} stands for what users have stored, and is never written again")
    subjects = _subjects()
    folder.mkdir()
    for name, subject in subjects.items():
        subject.save(folder / f"{name}.ssf")
    np.savez_compressed(folder / "posed.npz", **{key: posed(it) for key, it in subjects.items()})
