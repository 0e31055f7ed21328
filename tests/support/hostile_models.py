"""A small model of each kind, ways to damage its chunks, and every use that must survive that."""

import contextlib
import functools
import warnings

import cages
import gaussian_models
import numpy as np
from clouds import ball, halves
from gltf_files import arm, turn
from shapes import motion, sheet

import structsurfel as ss
from structsurfel._io.ssf import load_either
from structsurfel._model.chunks import decode, encode

KINDS = "cloth", "skin", "cage", "cloud", "gaussians"

_HUGE = 10**400
_ODD_VALUES = (
    *(None, True, "", "\ud800\0", "loop", "linear", [], {}, [[]], [None]),
    *(-1, 0, 1, 8, 2**31, 2**63, _HUGE, -_HUGE, 1e-320, 1e-29, 1e-9, 1e9, 1e29, 1e308, np.nan),
)
_ODD_FLOATS = 0, -1, 1e-44, 1e-20, 1e-6, 1e3, 1e6, -1e10, 1e19, 3e38, -3e38, 1e308, np.inf, np.nan


def baked(kind, folder):
    """The cloth has enough surfels for a second level of detail."""
    if kind == "cloth":
        return ss.bake(sheet(), *ss.paint.cloth_grid(2, 2), count=1100)
    if kind == "skin":
        file = arm()
        keys = [turn("x", 9 * key) for key in range(6)]
        file.clip("sway", (0, "rotation", "CUBICSPLINE", (0, 1), keys))
        mesh = ss.load_mesh(file.save(folder / "arm.glb"))
        return ss.bake(mesh, mesh.skin, count=400)
    if kind == "cage":
        cage = cages.elbow(rounds=1)
        return ss.bake(cage.surface(), cage, count=400)
    if kind == "cloud":
        points = ball(400)
        cloud = ss.Points(points, normals=points, attributes={"heat": points[:, 0]})
        return ss.bake(cloud, halves(points[:, 0], gap=0.6))
    splats = gaussian_models.sheet(0.1, terms=4)
    return ss.bake(splats, gaussian_models.two_blocks(splats, 0.6))


def parted(model, distance=0.2):
    blocks = range(len(model.blocks))
    return np.array([motion((0, 0, 0.1 * b), (distance * b, 0, 0)) for b in blocks])


def chunks_of(kind, folder):
    """Those of an animation file, which has all of a model's."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        model = baked(kind, folder)
    ss.Animation(model, [parted(model, 0), parted(model)]).save(folder / "sound.ssf")
    return decode((folder / "sound.ssf").read_bytes())


def damaged(value, pick):
    """A chunk's value with one fault. `pick(n)` chooses a number below n."""
    if isinstance(value, np.ndarray):
        return _damaged_array(value, pick)
    if isinstance(value, list | dict) and value and pick(4):
        keys = list(value) if isinstance(value, dict) else range(len(value))
        value, key = value.copy(), keys[pick(len(keys))]
        value[key] = damaged(value[key], pick)
        return value
    return _ODD_VALUES[pick(len(_ODD_VALUES))]


def _damaged_array(array, pick):
    if not (array.size and array.ndim and pick(8)):
        rows = np.atleast_1d(array)
        others = [rows[:0], rows[1:], rows[::-1], np.concatenate([rows, rows]), rows[None]]
        others += [np.zeros(shape, array.dtype) for shape in ((), (1, *rows.shape[1:]))]
        return others[pick(len(others))]
    flat = array.flatten()
    first = pick(flat.size)
    places = (slice(first, first + 1), slice(first, first + 12), slice(None))[pick(3)]
    with np.errstate(all="ignore"):
        if array.dtype.kind == "f":
            odd = np.float64(_ODD_FLOATS[pick(len(_ODD_FLOATS))])
            flat[places] = flat[places] * odd if pick(2) else odd
        else:
            # Most stay in range, so that they get past the checks of indices.
            top = int(flat.max())
            odd = (0, 1, top, flat[pick(flat.size)], top + 1, -1, 2**31 - 1, -(2**31))[pick(8)]
            flat[places] = np.array(odd).astype(array.dtype) if pick(4) else flat[places][::-1]
    return flat.reshape(array.shape)


def write(chunks, path):
    """With a right checksum."""
    path.write_bytes(b"".join(encode(chunks)))


def load_and_use(path, *, draw):
    """Returns whether the file loaded. Only an ss.Error is excused, in any one use."""
    try:
        loaded = load_either(path)
    except ss.Error:
        return False
    model = getattr(loaded, "model", loaded)
    pose, out = parted(model), path.with_name("out")

    @functools.cache
    def player(device):
        return ss.Player(model, device, budget=2000)

    def posed(transforms, device="cpu"):
        frame = player(device).pose(transforms)
        frame.surfels()
        return frame

    uses = [
        lambda: (repr(loaded), repr(model), repr(model.report), repr(model.clips)),
        lambda: posed(pose).velocities(parted(model, 0), 1),
        lambda: posed(ss.MassSpring(model, [0], wind=(1, 0, 0), floor=-1).transforms(0.01)),
        lambda: [posed(clip.transforms(0.7)) for clip in model.clips.values()],
        lambda: model.skeleton and posed(model.skeleton.pose(pose[:, 0, 1:])),
        lambda: loaded is model or posed(loaded.transforms(0.02)),
        lambda: ss.Cage.of(model),
        lambda: ss.export(posed(pose), out.with_suffix(".ply")),
        lambda: ss.export(model, out.with_suffix(".spz")),
    ]
    if draw:
        uses += [
            lambda: ss.export(model, out.with_suffix(".splat")),
            lambda: ss.render(posed(pose, "gpu"), size=8, color_by="block"),
            lambda: ss.render(posed(pose), size=8, detail=ss.Detail()),
        ]
    for use in uses:
        with contextlib.suppress(ss.Error), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            use()
    return True
