"""Reads a grey image, a GeoTIFF or an Esri grid as terrain."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._base.errors import FileError, InputError
from structsurfel._base.files import decoding, open_file
from structsurfel._base.images import is_cut_to_bytes, opened_image
from structsurfel._io.reading import file_size, warn
from structsurfel._io.side_files import SideFiles
from structsurfel._sources.mesh import Mesh

from .esri_grid import is_esri_grid, read_esri_grid
from .geotiff import read_geotiff
from .grid import HeightGrid, check_grid_size, no_height_map, single_band, terrain

_LONGEST_WORLD_FILE = 4096
_STEEPEST = 100


def read_height_map(
    file: BinaryIO, files: SideFiles, pitch: float | None, height_scale: float | None
) -> Mesh:
    is_tiff = file.read(2) in (b"II", b"MM")
    file.seek(0)
    if files.model.suffix.lower() == ".asc":
        if not is_esri_grid(file):
            raise InputError(
                "it is no Esri grid, which starts with ncols; read it with ss.load_points"
            )
        grid = read_esri_grid(file)
    else:
        grid = read_geotiff(file) if is_tiff else _read_image(file, files)
    if grid.placement is None:
        grid = replace(grid, placement=_world_file(files))
    mesh = terrain(grid, pitch, height_scale)
    *sides, relief = np.ptp(mesh.vertices, axis=0).tolist()
    if pitch is None and relief > _STEEPEST * max(sides):
        warn(
            files.model,
            f"its heights span {relief:.4g} over a length of only {max(sides):.4g}, as when the "
            "ground is in degrees; give the pitch in the unit of the heights",
        )
    return mesh


def _read_image(file: BinaryIO, files: SideFiles) -> HeightGrid:
    with opened_image(file) as image:
        check_grid_size(image.width, image.height, file_size(file))
        if image.mode == "CMYK":
            raise no_height_map("an image in colour")
        is_cut = is_cut_to_bytes(image)
        clear = image.info.get("transparency")
        if image.mode in ("P", "PA") or (image.mode == "RGB" and clear is not None):
            image, clear = image.convert("RGBA"), None
        bands = np.atleast_3d(np.asarray(image))
    has_alpha = bands.shape[2] in (2, 4)
    values = single_band(bands[..., :-1] if has_alpha else bands)
    if is_cut:
        warn(files.model, "its heights are cut to 8 bits; save it as grey with no alpha for all 16")
    return HeightGrid(values, np.asarray(bands[..., -1] == 0 if has_alpha else values == clear))


def _world_file(files: SideFiles) -> Doubles | None:
    """The six numbers that GIS programs write beside an image, as a.pgw for a.png."""
    suffix = files.model.suffix
    for ending in (f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w", ".wld"):
        try:
            path = files.data(files.model.with_suffix(ending).name)
        except FileError:
            continue
        with open_file(path) as file, decoding(path.name, "world file"):
            numbers = [float(word) for word in file.read(_LONGEST_WORLD_FILE).split()]
            if len(numbers) != 6:
                raise InputError(f"a world file has six numbers, and this has {len(numbers)}")
        return np.reshape(numbers, (3, 2)).T
    return None
