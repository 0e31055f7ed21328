"""Meshes and captures that no sane program writes, each baked and posed.

`pick(n)` chooses a number below n.
They may raise ss.Error, and a model that they make must load again.
"""

import numpy as np
from hostile_models import parted

import structsurfel as ss
from structsurfel._model.checks import check_model

# Few places, so that points coincide and line up. The last are a rounding error away, or far off.
_PLACES = (0, 1, 2, 3, 0.5, 0.25, 1.5, -1, 0, 1, 2, 3, 1 + 1e-7, 1e-30, 1e-4, 50)
_SCALES = (1, 1, 1, 1, 1e-12, 1e12)


def _rows(pick, count, width, values=_PLACES):
    return np.reshape([values[pick(len(values))] for _ in range(count * width)], (count, width))


def _labels(pick, count):
    return _rows(pick, count, 1, (-1, 0, 1, -1, 2, 7))[:, 0]


def _skin(pick, count):
    skeleton = ss.Skeleton(_rows(pick, 3, 3), (-1, 0, pick(2)), ("a", "b", "c"))
    return ss.Skin(
        skeleton, _rows(pick, count, 2, range(3)), _rows(pick, count, 2, (1, 0, 1e-9, 3))
    )


def _cage(pick, scale):
    faces = _rows(pick, 1 + pick(5), 3 + pick(2), range(8))
    groups = {"1": range(4), "11": range(3 + pick(2), 8)}
    scheme = ("catmull-clark", "loop")[pick(2)]
    return ss.Cage(_rows(pick, 8, 3) * scale, faces, groups, scheme=scheme, rounds=1 + pick(2))


def _bake_and_pose(pick, scale, *arguments, **options):
    model = ss.bake(*arguments, **options)
    try:
        check_model(model)
    except ss.Error as error:
        raise AssertionError("a bake made what a file may not hold") from error
    player = ss.Player(model, "cpu", budget=500)
    springs = ss.MassSpring(model, [0], gravity=(0, -scale, 0))
    for pose in (parted(model, scale * pick(4)), springs.transforms(0.001)):
        posed = player.pose(pose).surfels()
        assert all(
            np.isfinite(each).all() for each in (posed.positions, posed.normals, posed.radii)
        )


def meshes(pick):
    kind, scale, count = pick(8), _SCALES[pick(len(_SCALES))], 3 + pick(10)
    options = {"count": 1 + pick(256)}
    faces = _rows(pick, 1 + pick(14), 3 + pick(2), range(count))
    normals = _rows(pick, count, 3) if pick(4) == 1 else None
    uvs = _rows(pick, count, 2) / 3
    vertices, materials = _rows(pick, count, 3) * scale, []
    if pick(3) == 1:
        mask = _rows(pick, 1 + pick(4), 1 + pick(4), (0, 0.4, 1))
        wrap = ("repeat", "clamp", "mirror")[pick(3)]
        materials = [ss.Material(alpha_texture=mask, wrap=wrap, single_sided=True)]
    mesh = ss.Mesh(vertices, faces, uvs=uvs, normals=normals, materials=materials)
    if kind < 2:
        maps = ss.paint.cloth_grid(2, 2, dots=(1, 4)[kind])
        _bake_and_pose(pick, scale, mesh, *maps, texture=maps[0], **options)
    elif kind < 5:
        _bake_and_pose(pick, scale, mesh, _labels(pick, count), blocks=1 + pick(4), **options)
    elif kind == 5:
        _bake_and_pose(pick, scale, mesh, _skin(pick, count), **options)
    elif kind == 6:
        cage = _cage(pick, scale)
        _bake_and_pose(pick, scale, mesh if pick(2) else cage.surface(), cage, **options)
    else:
        _bake_and_pose(pick, scale, mesh, ss.auto_rig(mesh), **options)


def captures(pick):
    kind, scale, count = pick(8), _SCALES[pick(len(_SCALES))], 1 + pick(12)
    # Each chosen point starts a row of them.
    steps = np.arange(1 + pick(24))[:, None, None] * _rows(pick, count, 3) / 8
    positions = (_rows(pick, count, 3) + steps).reshape(-1, 3) * scale

    def spread(rows):
        return np.concatenate([rows] * len(steps))

    labels = spread(_labels(pick, count))
    if pick(2):
        capture = ss.Points(positions, normals=spread(_rows(pick, count, 3)) if pick(2) else None)
    else:
        capture = ss.Splats(
            positions,
            scales=spread(np.abs(_rows(pick, count, 3))) * scale / 8,
            rotations=spread(_rows(pick, count, 4)) + (1e-9, 0, 0, 0),
            opacity=spread(_rows(pick, count, 1, (1, 0, 0.5))[:, 0]),
            colors=np.zeros_like(positions),
        )
    if kind < 4:
        _bake_and_pose(pick, scale, capture, labels, count=None if kind else 1 + pick(60))
    elif kind < 6:
        apart = [(0, 1)] * (kind - 4)
        gaps = ss.paint.gaps(capture, labels, scale * (1 + pick(8)) / 8, apart)
        _bake_and_pose(pick, scale, capture, gaps, apart=apart)
    else:
        _bake_and_pose(
            pick, scale, capture, _cage(pick, scale) if kind == 6 else ss.auto_rig(capture)
        )
