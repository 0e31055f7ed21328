"""What reading and writing Niantic's SPZ share."""

import struct

import numpy as np

from structsurfel._base.arrays import Floats

MAGIC = b"NGSP"
HEADER = struct.Struct("<4sIIBBBB")
"""Magic, version, count, degree, fractional bits, flags, and the streams of version 4."""
ANTIALIASED, HAS_EXTENSIONS = 1, 2
"""The bits of the flags."""
COLOR_SCALE = 0.15
RIGHT_UP_BACK = np.array([1, -1, -1], np.float32)
"""What takes a position between SPZ's axes and a PLY's, which are right, down and forward."""


def rotation_signs(flips: Floats) -> Floats:
    """What mirroring the axes by `flips` does to a quaternion's w, x, y and z."""
    x, y, z = flips
    return np.array([1, y * z, x * z, x * y], np.float32)


def harmonic_signs(flips: Floats) -> Floats:
    """The same for the 15 harmonics after the constant one: each is odd or even in an axis."""
    x, y, z = flips
    signs = [y, z, x, x * y, y * z, 1, x * z, 1, y, x * y * z, y, z, x, z, x]
    return np.array(signs, np.float32)
