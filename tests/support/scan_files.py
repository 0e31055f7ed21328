"""Writes scanners' files, and casts the rays that they hold."""

import struct

import numpy as np
from scipy.spatial.transform import Rotation

PCD_ENCODINGS = ("ascii", "binary", "binary_compressed")
CAMERAS = np.array([[5.0, 0, 0], [-5, 0, 0]])
TURN = Rotation.from_euler("xyz", (0.2, -0.3, 1.1))


def rays(rows=40, columns=90):
    """A tripod's sweep, as a grid of unit vectors."""
    up, around = np.meshgrid(
        np.linspace(-1.3, 1.3, rows), np.arange(columns) * 2 * np.pi / columns, indexing="ij"
    )
    return np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)


def room(half=(3, 2, 1.5)):
    """A box, as a scanner at its centre sees it."""
    return rays() / (np.abs(rays()) / half).max(axis=-1, keepdims=True)


def write_pcd(path, fields, encoding, height=1, viewpoint="0 0 0 1 0 0 0"):
    """Compressed data is all literals. As in PCL, only plain binary has the padding's values."""
    arrays = {name: values.reshape(len(values), -1) for name, values in fields.items()}
    count = len(next(iter(arrays.values())))
    header = {
        "VERSION": ["0.7"],
        "FIELDS": arrays,
        "SIZE": [values.itemsize for values in arrays.values()],
        "TYPE": [values.dtype.kind.upper() for values in arrays.values()],
        "COUNT": [values.shape[1] for values in arrays.values()],
        "WIDTH": [count // height],
        "HEIGHT": [height],
        "VIEWPOINT": [viewpoint],
        "POINTS": [count],
        "DATA": [encoding],
    }
    head = "".join(f"{key} {' '.join(map(str, words))}\n" for key, words in header.items())
    if encoding == "binary":
        body = np.hstack([np.ascontiguousarray(each).view("u1") for each in arrays.values()])
        body = body.tobytes()
    else:
        arrays.pop("_", None)
        body = _pcd_text(arrays, count) if encoding == "ascii" else _pcd_literals(arrays)
    path.write_bytes(b"# .PCD v0.7 \xe9\xff\n" + head.encode() + body)
    return path


def _pcd_text(arrays, count):
    rows = ([str(cell) for each in arrays.values() for cell in each[row]] for row in range(count))
    return "".join(" ".join(row) + "\n" for row in rows).encode()


def _pcd_literals(arrays):
    plain = b"".join(values.tobytes() for values in arrays.values())
    runs = (plain[start : start + 32] for start in range(0, len(plain), 32))
    packed = b"".join(bytes([len(run) - 1]) + run for run in runs)
    return struct.pack("<II", len(packed), len(plain)) + packed


def ptx_scan(grid, turn=None, shift=(0, 0, 0), tail="0.5 10 20 30", place=None):
    """`grid` is (columns, rows, 3), in the scanner's frame."""
    axes = np.eye(3) if turn is None else turn.as_matrix().T
    header = [[len(grid)], [grid.shape[1]], shift if place is None else place, *axes]
    header += [*([*axis, 0] for axis in axes), [*shift, 1]]
    lines = [" ".join(map(str, numbers)) for numbers in header]
    lines += [f"{x:.6f} {y:.6f} {z:.6f} {tail}" for x, y, z in grid.reshape(-1, 3)]
    return "\n".join(lines) + "\n"


def write_e57(path, *scans):
    """Each scan has its columns by name, and may have a `pose` and `color_limits`."""
    import pye57

    lib = pye57.libe57
    with pye57.E57(str(path), "w") as file:
        image = file.image_file
        image.extensionsAdd("nor", "http://www.libe57.org/E57_NOR_surface_normals.txt")

        def structure(tree):
            node = lib.StructureNode(image)
            for name, value in tree.items():
                is_tree = isinstance(value, dict)
                node.set(name, structure(value) if is_tree else lib.FloatNode(image, float(value)))
            return node

        for scan in scans:
            columns, tree = dict(scan), {}
            if pose := columns.pop("pose", None):
                # The parts of a structure may come in any order.
                rotation = dict(zip("xyzw", pose[0].as_quat(), strict=True))
                translation = dict(zip("xyz", pose[1], strict=True))
                tree["pose"] = {"rotation": rotation, "translation": translation}
            if limits := columns.pop("color_limits", None):
                tree["colorLimits"] = {
                    f"color{channel}{end}": limit
                    for channel in ("Red", "Green", "Blue")
                    for end, limit in zip(("Minimum", "Maximum"), limits, strict=True)
                }
            node, prototype = structure(tree), lib.StructureNode(image)
            for name, values in columns.items():
                if name == "sphericalRange":
                    field = lib.ScaledIntegerNode(image, 0, 0, 10**8, 1e-6, 0.0)
                elif values.dtype.kind == "f":
                    field = lib.FloatNode(image, 0.0)
                else:
                    field = lib.IntegerNode(image, 0, 0, np.iinfo(values.dtype).max)
                prototype.set(name, field)
            points = lib.CompressedVectorNode(image, prototype, lib.VectorNode(image, True))
            node.set("points", points)
            file.data3d.append(node)
            buffers = lib.VectorSourceDestBuffer()
            arrays = {name: np.array(values, np.float64) for name, values in columns.items()}
            for name, array in arrays.items():
                buffers.append(lib.SourceDestBuffer(image, name, array, len(array), True, True))
            writer = points.writer(buffers)
            writer.write(len(array))
            writer.close()
    return path


def write_colmap(folder, suffix, positions, colors, tracks):
    """Each track lists rows of CAMERAS."""
    poses = [[*np.roll(TURN.as_quat(), 1), *-TURN.apply(place)] for place in CAMERAS]
    points = [
        (3 * row + 1, *position, *color, 0.5, [n for image in track for n in (image + 7, row)])
        for row, (position, color, track) in enumerate(zip(positions, colors, tracks, strict=True))
    ]
    if suffix == ".txt":
        head = "#   POINT3D_ID, X, Y, Z, R, G, B, ERROR, TRACK[] as (IMAGE_ID, POINT2D_IDX)\n"
        head += f"# Number of points: {len(points)}, mean track length: 2\n"
        rows = [" ".join(map(str, [*point[:8], *point[8]])) + "\n" for point in points]
        body = (head + "".join(rows)).encode()
        images = "".join(
            f"{7 + row} {' '.join(map(str, pose))} 1 my photo.jpg\n{'1.5 2.5 -1' * row}\n"
            for row, pose in enumerate(poses)
        ).encode()
    else:
        body = struct.pack("<Q", len(points)) + b"".join(
            struct.pack(f"<Q3d3BdQ{len(track)}I", *fixed, len(track) // 2, *track)
            for *fixed, track in points
        )
        images = struct.pack("<Q", len(poses)) + b"".join(
            struct.pack("<I7dI6sQ", 7 + row, *pose, 1, b"a.jpg", row) + bytes(24 * row)
            for row, pose in enumerate(poses)
        )
    (folder / f"images{suffix}").write_bytes(images)
    (path := folder / f"points3D{suffix}").write_bytes(body)
    return path
