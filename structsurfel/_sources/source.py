"""What a bake or an auto-rig starts from."""

from structsurfel._base.errors import InputTypeError
from structsurfel._base.up import SPLAT_UP, Up
from structsurfel._model.gaussians import is_gaussian
from structsurfel._model.surfels import Surfels

from .mesh import Mesh
from .points import Points, Splats

Source = Mesh | Points


def check_source(source: Source) -> None:
    if not isinstance(source, Source):
        raise InputTypeError(
            f"source must be an ss.Mesh, ss.Points or ss.Splats, not {type(source).__name__}; "
            "files go through ss.load_mesh, ss.load_points or ss.load_splats"
        )


def are_gaussians(source: Source | Surfels) -> bool:
    return is_gaussian(source) if isinstance(source, Surfels) else isinstance(source, Splats)


def up_of(source: Source | Surfels) -> Up:
    """Its own, or else what is usual for its kind."""
    return source.up or (SPLAT_UP if are_gaussians(source) else "+y")


def is_antialiased(source: Source | Surfels) -> bool:
    return isinstance(source, Splats | Surfels) and bool(source.antialiased)
