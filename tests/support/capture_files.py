"""Files of points and Gaussians, written and read by others' libraries."""

import io
import re

import gaussforge
import laspy
import numpy as np
import plyfile
from gaussian_pictures import basis
from scipy.spatial.transform import Rotation

import structsurfel as ss

SURVEY = np.array([412_000.0, 500_000.0, 80.0])
SPZ_AXES = np.array([1, -1, -1])


def write_ply(path, columns, before=(), after=(), **options):
    rows = np.rec.fromarrays(list(columns.values()), names=list(columns))
    vertex = plyfile.PlyElement.describe(rows, "vertex")
    plyfile.PlyData([*before, vertex, *after], **options).write(path)
    return path


def named(names, values):
    return dict(zip(names.split(), np.transpose(values), strict=True))


def read_ply(path, *names):
    rows = plyfile.PlyData.read(path)["vertex"]
    return np.column_stack([rows[name] for name in names])


def survey(count=500):
    """A scan 1 km across, in whole millimetres."""
    ground = np.random.default_rng(0).uniform(0, 1000, (count, 2))
    return (np.column_stack([ground, 20 * np.sin(ground[:, 0] / 200)]) + SURVEY).round(3)


def write_las(path, positions, point_format=3, **columns):
    las = laspy.create(point_format=point_format)
    las.header.scales, las.header.offsets = [0.001] * 3, SURVEY
    las.x, las.y, las.z = positions.T
    for name, values in columns.items():
        if name not in las.point_format.dimension_names:
            las.add_extra_dim(laspy.ExtraBytesParams(name, values.dtype))
        las[name] = values
    las.write(path)
    return path


def random_splats(count=600, degree=3, **changes):
    random = np.random.default_rng(1)
    given = {
        "positions": random.uniform(-2, 2, (count, 3)),
        "scales": np.exp(random.uniform(-5, -2, (count, 3))),
        "rotations": random.normal(size=(count, 4)),
        "opacity": random.uniform(0.02, 0.98, count),
        "harmonics": random.uniform(-0.9, 0.9, (count, (degree + 1) ** 2, 3)),
    }
    return ss.Splats(**given | changes)


def columns_of(splats):
    """As the original trainer writes them."""
    rest = splats.harmonics[:, 1:].swapaxes(1, 2).reshape(len(splats), -1)
    columns = named("x y z", splats.positions) | named("nx ny nz", 0 * splats.positions)
    for name, values in (
        ("f_dc", splats.harmonics[:, 0]),
        ("f_rest", rest),
        ("scale", np.log(splats.scales)),
        ("rot", 3 * splats.rotations),
    ):
        columns |= {f"{name}_{index}": column.copy() for index, column in enumerate(values.T)}
    return columns | {"opacity": np.log(splats.opacity / (1 - splats.opacity))}


def forged(ply, path, kind, **options):
    """GaussForge's conversion, which leaves the axes as they are."""
    converted = gaussforge.GaussForge().convert(ply.read_bytes(), "ply", kind, **options)
    path.write_bytes(converted["data"])
    return path


def read_with_gaussforge(path):
    converted = gaussforge.GaussForge().convert(path.read_bytes(), path.suffix[1:], "ply")["data"]
    stored = plyfile.PlyData.read(io.BytesIO(converted))["vertex"].data

    def rows(prefix):
        names = [name for name in stored.dtype.names if re.fullmatch(prefix + r"(_\d+)?", name)]
        return np.array([stored[name] for name in names], float).reshape(-1, len(stored)).T

    rest = rows("f_rest").reshape(len(stored), 3, -1).swapaxes(1, 2)
    return ss.Splats(
        rows("[xyz]"),
        scales=np.exp(rows("scale")),
        rotations=rows("rot"),
        opacity=1 / (1 + np.exp(-rows("opacity")[:, 0])),
        harmonics=np.hstack([rows("f_dc")[:, None], rest]),
    )


def turn_of(splats):
    return Rotation.from_quat(np.roll(splats.rotations, -1, axis=1))


def in_spz_axes(splats):
    """Half a turn about x, with the harmonics fitted anew to the colours so turned."""
    rays = np.random.default_rng(0).normal(size=(200, 3))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    terms = splats.harmonics.shape[1]
    mixing = np.linalg.lstsq(basis(rays * SPZ_AXES, terms), basis(rays, terms), rcond=None)[0]
    half_turn = Rotation.from_rotvec((np.pi, 0, 0))
    turned = half_turn * turn_of(splats) * half_turn
    return ss.Splats(
        splats.positions * SPZ_AXES,
        scales=splats.scales,
        rotations=np.roll(turned.as_quat(), 1, axis=1),
        opacity=splats.opacity,
        harmonics=mixing @ splats.harmonics,
    )


# The largest error of a position, log scale, angle, opacity and harmonic: about half a step.
PRECISION = {
    "ply": (0, 1e-6, 1e-6, 1e-6, 0),
    "splat": (0, 1e-6, 0.032, 0.004, 0.014),
    "spz": (2**-13, 0.0313, 0.005, 0.002, 0.0131),
}


def assert_alike(found, wanted, precision):
    terms = found.harmonics.shape[1]
    errors = (
        found.positions - wanted.positions,
        np.log(found.scales / wanted.scales),
        (turn_of(found) * turn_of(wanted).inv()).magnitude(),
        found.opacity - wanted.opacity,
        found.harmonics - wanted.harmonics[:, :terms],
    )
    largest = np.array([np.abs(error).max() for error in errors])
    assert (largest <= np.add(precision, 1e-9)).all(), largest


def rows_of(splats, rows):
    return ss.Splats(
        splats.positions[rows], **{name: values[rows] for name, values in splats.attributes.items()}
    )
