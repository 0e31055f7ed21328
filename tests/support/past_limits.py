"""Input past each stated limit. As a program, it tries all under a memory cap and prints JSON."""

import json
import resource
import struct
import sys
import time
import zlib
from pathlib import Path

import numpy as np

import structsurfel as ss

MEMORY_CAP = 2 << 30
CORNERS = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
SQUARE = ss.Mesh(CORNERS, [(0, 1, 2, 3)], uvs=CORNERS[:, :2])
TRIANGLES, POINTS = 500_000_001, 1_000_000_001


def many(row, count):
    """Takes no memory."""
    return np.broadcast_to(row, (*np.atleast_1d(count), len(row)))


def hollow_file(path, header, size):
    """Zeros follow the header, and take no room on the disk."""
    with path.open("wb") as file:
        file.write(header)
        file.truncate(len(header) + size)
    return path


def ply(folder, vertices, faces):
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {vertices}\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + f"element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    return hollow_file(folder / f"{faces}.ply", header.encode(), 12 * vertices + 13 * faces)


def png(folder, side):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT", b"IEND"]
    path = folder / "map.png"
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + b"".join(
            struct.pack(f">I{len(each)}sI", len(each) - 4, each, zlib.crc32(each))
            for each in chunks
        )
    )
    return path


def cases(folder):
    stl = hollow_file(folder / "a.stl", bytes(80) + struct.pack("<I", TRIANGLES), 50 * TRIANGLES)
    splat = hollow_file(folder / "a.splat", b"", 32 * POINTS)
    rows = np.arange(3 * 66_000)
    crumbs = ss.Mesh(
        (rows // 3 % 256)[:, None] * (2, 0, 0)
        + (rows // 768)[:, None] * (0, 2, 0)
        + CORNERS[rows % 3],
        rows.reshape(-1, 3),
    )
    cloud = ss.Points(crumbs.vertices[::3])
    block, quad = np.zeros(4, int), [(0, 1, 2, 3)]
    return {
        "surfels, by count": lambda: ss.bake(SQUARE, block, count=300_000_000),
        "surfels, by spacing": lambda: ss.bake(SQUARE, block, spacing=1e-5),
        "triangles in an array": lambda: ss.Mesh(CORNERS, many((0, 1, 2), TRIANGLES)),
        "triangles in an STL": lambda: ss.load_mesh(stl),
        "triangles in a PLY": lambda: ss.load_mesh(ply(folder, 3, TRIANGLES)),
        "points in an array": lambda: ss.Points(many((0.0, 0.0, 0.0), POINTS)),
        "points in a PLY": lambda: ss.load_points(ply(folder, POINTS, 0)),
        "Gaussians in a .splat": lambda: ss.load_splats(splat),
        "a map as an array": lambda: ss.bake(SQUARE, many((9, 9, 9), (16_385, 16_385))),
        "a map as a PNG": lambda: ss.bake(SQUARE, png(folder, 40_000)),
        "a map to paint": lambda: ss.paint.regions(SQUARE, lambda at: at[:, 0] > 0, size=40_000),
        "a picture": lambda: ss.render(cloud, size=8193),
        "blocks of a mesh": lambda: ss.bake(crumbs, rows // 3, count=100_000_000),
        "blocks of points": lambda: ss.bake(cloud, rows[: len(cloud)]),
        "joints": lambda: ss.Skeleton(many((0, 0, 0), 2**28), [], []),
        "rounds": lambda: ss.subdivide(CORNERS, quad, 13),
        "faces after the rounds": lambda: ss.subdivide(CORNERS, quad * 4, 12),
        "rounds of a cage": lambda: ss.Cage(CORNERS, quad, {"1": range(4)}, rounds=9),
    }


def outcome(case):
    start = time.perf_counter()
    try:
        case()
        kind, message = "no error", ""
    except Exception as error:
        kind, message = type(error).__name__, str(error)
    return {"kind": kind, "message": message, "seconds": time.perf_counter() - start}


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    print(json.dumps({name: outcome(case) for name, case in cases(Path(sys.argv[1])).items()}))
