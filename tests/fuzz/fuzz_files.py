"""The libFuzzer targets in Python: `fuzz_files.py NAME [OPTIONS] FOLDER_OR_INPUT`.

Any exception but ss.Error is a fault, as are a crash, a hang and a large allocation.
"""

import contextlib
import gzip
import struct
import sys
import tempfile
import warnings
import zlib
from pathlib import Path

import atheris
import numpy as np
from PIL import Image

with atheris.instrument_imports(include=["structsurfel"]):
    import structsurfel as ss
    from structsurfel._io.load import load_capture

import hostile_models
import odd_sources
import seeds
from figures import model_of


def sealed(body):
    return body + struct.pack("<QI4s", len(body), zlib.crc32(body), b"END.")


def zipped(contents):
    """A fuzzer would never get past gzip's checksum."""
    return gzip.compress(contents, 1) if contents[4:5] < b"\x04" else contents


def with_images(path):
    """An input is COLMAP's points, and after a mark its images."""
    points, _, images = path.read_bytes().partition(seeds.NEXT_FILE)
    path.with_stem("images").write_bytes(images)
    path.write_bytes(points)
    ss.load_points(path)


# For each name: the file's suffix, its loader, and what makes an input into a file.
PARSERS = {
    "ssf": (".ssf", lambda path: hostile_models.load_and_use(path, draw=False), sealed),
    "obj": (".obj", ss.load_mesh, bytes),
    "obj_points": (".obj", ss.load_points, bytes),
    "ply": (".ply", ss.load_mesh, bytes),
    "stl": (".stl", ss.load_mesh, bytes),
    "gltf": (".gltf", ss.load_mesh, bytes),
    "glb": (".glb", ss.load_mesh, bytes),
    "gltf_captures": (".gltf", load_capture, bytes),
    "ply_captures": (".ply", load_capture, bytes),
    "spz": (".spz", ss.load_splats, zipped),
    "sog": (".sog", ss.load_splats, seeds.sog_with),
    "geotiff": (".tif", ss.load_mesh, bytes),
    "esri_grid": (".asc", ss.load_mesh, bytes),
    "splat": (".splat", ss.load_splats, bytes),
    "text": (".csv", ss.load_points, bytes),
    "pcd": (".pcd", ss.load_points, bytes),
    "ptx": (".ptx", ss.load_points, bytes),
    "colmap_text": (".txt", with_images, bytes),
    "colmap_binary": (".bin", with_images, bytes),
    "bvh": (".bvh", lambda path: ss.Clip(model_of("boxes"), ss.load_motion(path)), bytes),
    "cage": (".obj", lambda path: ss.load_cage(path, rounds=1), bytes),
}


def parser_target(name, scratch):
    suffix, load, as_file = PARSERS[name]
    path = scratch / f"input{suffix}"

    def run(contents):
        path.write_bytes(as_file(contents))
        with contextlib.suppress(ss.Error):
            load(path)

    return run


def mtl_target(scratch):
    """An input is the material library of a card, which is then sampled."""
    (scratch / "card.obj").write_bytes(seeds.CARD)
    for name in ("t.png", "t.1001.png"):
        Image.fromarray(np.arange(64, dtype=np.uint8).reshape(4, 4, 4) * 4).save(scratch / name)

    def run(contents):
        (scratch / "a.mtl").write_bytes(contents)
        with contextlib.suppress(ss.Error):
            ss.stages.sample(ss.load_mesh(scratch / "card.obj"), count=50)

    return run


def model_target(scratch):
    """An input is a list of faults to give the chunks of a sound model."""
    models = [hostile_models.chunks_of(kind, scratch) for kind in hostile_models.KINDS]

    def run(contents):
        source = atheris.FuzzedDataProvider(contents[:32])

        def pick(count):
            return source.ConsumeIntInRange(0, count - 1)

        chunks = models[pick(len(models))].copy()
        while source.remaining_bytes():
            name = list(chunks)[pick(len(chunks))]
            chunks[name] = hostile_models.damaged(chunks[name], pick)
        hostile_models.write(chunks, scratch / "input.ssf")
        hostile_models.load_and_use(scratch / "input.ssf", draw=False)

    return run


def source_target(name):
    """An input is the choices that make a source, and that bake and pose it."""

    def run(contents):
        source = atheris.FuzzedDataProvider(contents)
        with contextlib.suppress(ss.Error):
            getattr(odd_sources, name)(lambda count: source.ConsumeIntInRange(0, count - 1))

    return run


def target(name, scratch):
    if name == "mtl":
        return mtl_target(scratch)
    if name in PARSERS:
        return parser_target(name, scratch)
    return model_target(scratch) if name == "model" else source_target(name)


def main():
    name, inputs = sys.argv.pop(1), Path(sys.argv[-1])
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if not inputs.exists():
            inputs.mkdir(parents=True)
            for number, contents in enumerate(getattr(seeds, name)(scratch)):
                (inputs / f"seed{number}").write_bytes(contents)
        atheris.Setup(sys.argv, target(name, scratch))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
