"""Loading meshes, beside trimesh.load(process=False): time, and the growth of peak memory."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import trimesh
from scale import cost
from timing import report

import structsurfel as ss

FACES = 500_000, 5_000_000
FILES = {
    "OBJ": "plain.obj",
    "OBJ, UVs and normals": "full.obj",
    "Binary PLY": "plain.ply",
    "GLB": "plain.glb",
    "STL": "plain.stl",
}


def write(path: Path, faces: int) -> None:
    """A wavy sheet."""
    side = round((faces / 2) ** 0.5) + 1
    u, v = (each.ravel() for each in np.meshgrid(*[np.linspace(0, 1, side)] * 2))
    vertices = np.column_stack([u, v, np.sin(9 * u) / 9])
    first = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    triangles = (first + np.array([0, 1, side + 1, 0, side + 1, side])).reshape(-1, 3)
    if path.suffix != ".obj":
        trimesh.Trimesh(vertices, triangles, process=False).export(path)
        return
    tables = {"v %.6f %.6f %.6f\n": vertices}
    if path.stem == "full":
        normals = np.column_stack([-np.cos(9 * u), 0 * u, 0 * u + 1])
        tables["vt %.6f %.6f\n"] = vertices[:, :2]
        tables["vn %.4f %.4f %.4f\n"] = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        tables["f %d/%d/%d %d/%d/%d %d/%d/%d\n"] = (triangles + 1).repeat(3, axis=1)
    else:
        tables["f %d %d %d\n"] = triangles + 1
    with path.open("w") as file:
        for line, table in tables.items():
            for rows in np.array_split(table, len(table) // 50_000 + 1):
                file.write(line * len(rows) % tuple(rows.ravel().tolist()))


def ours(path: Path) -> list[np.ndarray | None]:
    mesh = ss.load_mesh(path)
    return [mesh.vertices, mesh.faces, mesh.uvs, mesh.normals]


def peer(path: Path) -> list[np.ndarray | None]:
    mesh = trimesh.load(path, process=False)
    if isinstance(mesh, trimesh.Scene):
        (mesh,) = mesh.geometry.values()
    extras = [mesh.visual.uv, mesh.vertex_normals] if path.stem == "full" else []
    return [mesh.vertices, mesh.faces, *extras]


def measure(load: Callable[[Path], list[np.ndarray | None]], path: Path) -> tuple[float, float]:
    """Milliseconds and megabytes. Every array is read, since a view of a file costs nothing."""

    def read(path: Path) -> object:
        return [np.asarray(array).max() for array in load(path) if array is not None]

    read(path.parent / "small" / path.name)
    _, _, memory = cost(lambda _: read(path), 1)
    _, ms, _ = cost(lambda _: read(path), 3 if path.suffix == ".obj" else 9)
    return ms, memory


def in_a_new_process(load: str, path: Path) -> list[float]:
    return json.loads(subprocess.check_output([sys.executable, __file__, load, path]))


def main() -> None:
    for faces in FACES:
        for kind, name in FILES.items():
            with tempfile.TemporaryDirectory() as folder:
                path, small = Path(folder, name), Path(folder, "small", name)
                small.parent.mkdir()
                write(small, 8)
                write(path, faces)
                ms, memory = in_a_new_process("ours", path)
                peer_ms, peer_memory = in_a_new_process("peer", path)
            note = f"{memory:,.0f} MB, {memory / peer_memory:.2f} of its {peer_memory:,.0f} MB"
            report(f"{kind}, {faces / 1e6:g} million faces", ms, peer_ms, note)


if __name__ == "__main__":
    print(json.dumps(measure({"ours": ours, "peer": peer}[sys.argv[1]], Path(sys.argv[2]))))
