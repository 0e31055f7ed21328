"""The endings of the files that hold a user's models. _io/formats.py has their readers."""

TEXT_SUFFIXES = (".xyz", ".csv", ".txt", ".pts", ".asc", ".tsv", ".xyzn", ".xyzrgb")
GLTF_SUFFIXES = (".gltf", ".glb", ".vrm")
SOURCE_SUFFIXES = (
    *(".obj", *GLTF_SUFFIXES, ".ply", ".stl"),
    *(*TEXT_SUFFIXES, ".las", ".laz", ".e57", ".ptx", ".pcd"),
    *(".splat", ".spz", ".sog"),
)
"""Without those that mostly stand for something else, such as ".png" and ".json"."""
