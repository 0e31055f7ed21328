"""Which loader reads which files."""

from pathlib import Path

TEXT_SUFFIXES = (".xyz", ".csv", ".txt", ".pts", ".asc", ".tsv", ".xyzn", ".xyzrgb")
GLTF_SUFFIXES = (".gltf", ".glb", ".vrm")
SUFFIXES = {
    "load_mesh": (".obj", *GLTF_SUFFIXES, ".ply", ".stl"),
    "load_points": (".ply", ".obj", *TEXT_SUFFIXES, ".las", ".laz", ".e57", ".ptx", ".pcd", ".bin"),
    "load_splats": (".ply", ".splat", ".spz", ".sog"),
    "load_model": (".ssf",),
}

# Most files with these endings are something else, so no message sends the user to their loaders.
HEIGHT_MAP_SUFFIXES = (".png", ".tif", ".tiff", ".pgm")
SOG_SUFFIXES = (".json", ".zip")


def right_loaders(path: Path) -> str:
    """Such as "ss.load_points", going by the suffix; empty if none reads it."""
    suffix = ".sog" if path.name == "meta.json" else path.suffix.lower()
    return " or ".join(f"ss.{name}" for name, known in SUFFIXES.items() if suffix in known)
