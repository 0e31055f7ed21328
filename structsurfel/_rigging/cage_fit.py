"""Says when a model lies too far from the cage that is to carry it."""

import numpy as np

from structsurfel._base.errors import InputError
from structsurfel._base.geometry import nearest_on_mesh
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.source import Source

from .binding import WeightedSurface

_SAMPLES = 2000
# In diagonals of the cage's bounding box.
_FAR, _LOST = 0.1, 0.5
_FAR_SHARE, _SMALLEST = 0.05, 0.2
_ADVICE = "give the cage the model's coordinates, axes and units"


def check_fit(source: Source, weighted: WeightedSurface) -> tuple[str, ...]:
    """Refuses a model that is nowhere near, and otherwise returns any warnings."""
    assert weighted.vertices is not None and weighted.triangles is not None
    random = np.random.default_rng(0)
    if isinstance(source, Mesh):
        faces = source.faces[random.integers(len(source.faces), size=_SAMPLES)]
        points = source.vertices[faces].mean(axis=1)
        spread = source.vertices[faces].reshape(-1, 3)
    else:
        points = spread = source.positions[random.integers(len(source), size=_SAMPLES)]
    low, high = spread.min(axis=0).astype(np.float64), spread.max(axis=0).astype(np.float64)
    used = weighted.vertices[weighted.triangles[:, 0]].astype(np.float64)
    size = np.linalg.norm(np.ptp(used, axis=0))
    advice = _ADVICE + (", with the model's origin added" if source.origin.any() else "")
    # Far from the origin float32 may leave a cage no area to measure against.
    distances = np.linalg.norm(points - points.clip(used.min(axis=0), used.max(axis=0)), axis=1)
    if not distances.min() > _LOST * size:
        try:
            corners, weights = nearest_on_mesh(points, weighted.vertices, weighted.triangles)
        except InputError:
            raise InputError("the cage has no face with any area") from None
        seats = np.einsum("nk,nki->ni", weights, weighted.vertices[corners])
        distances = np.linalg.norm(points - seats.astype(np.float64), axis=1)
    if distances.min() > _LOST * size:
        raise InputError(
            f"the model is about {distances.min():.3g} away from the cage, which is only "
            f"{size:.3g} across; {advice}"
        )
    if (across := np.linalg.norm(high - low)) < _SMALLEST * size:
        return (f"the model is {across:.3g} across, and the cage {size:.3g}; {advice}",)
    if (share := np.mean(distances > _FAR * size)) > _FAR_SHARE:
        return (
            f"{share:.0%} of the model is more than {_FAR * size:.3g} from the cage's surface, and "
            f"follows it only roughly; fit the cage more closely, or {advice}",
        )
    if (share := np.mean(np.linalg.norm(used - used.clip(low, high), axis=1) > _FAR * size)) > 0.5:
        return (f"{share:.0%} of the cage is far outside the model; {advice}",)
    return ()
