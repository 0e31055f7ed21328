"""A light, coloured mesh of any source, to deform in its place."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Floats, read_only, whole
from structsurfel._base.colors import srgb_bytes
from structsurfel._base.jobs import Job, Progress, Steps
from structsurfel._base.up import up_vector
from structsurfel._sources.isolating import haze_of
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Splats
from structsurfel._sources.source import Source, check_source, up_of

from .materials import CoreMaterial, prepare

# As csrc/simplify/simplify.h has them. The most is more than any source has.
_FEWEST_FACES, _MOST_FACES = 4, 2**31 - 1
_DEFAULT_FACES = 5000


class _Request(NamedTuple):
    """As csrc/python/simplify.c reads it."""

    source: Source
    faces: int
    is_mesh: bool = False
    materials: tuple[CoreMaterial, ...] = ()
    opacity: Floats | None = None
    is_left_out: NDArray[np.bool_] | None = None
    up: Floats | None = None


def simplify(
    source: Source, faces: int = _DEFAULT_FACES, *, progress: Progress | None = None
) -> Mesh:
    """A proxy: a welded, manifold mesh of at most `faces` well-shaped triangles, near the source.

    It has the source's average look as vertex colours, and its `origin` and `up`. A closed shape
    gives a closed proxy, and an open sheet one layer. Floaters are left out, but a capture's ground
    and backdrop are not: crop it first, as with `isolate`. A mesh that has no more than `faces` is
    only welded and coloured. `progress(stage, fraction)` is called as the work goes on, and may
    raise to cancel it.
    """
    return _job(source, faces).run(progress)


def simplify_aside(source: Source, faces: int = _DEFAULT_FACES) -> Steps[Mesh]:
    return _job(source, faces).steps()


def _job(source: Source, faces: int) -> Job[Mesh]:
    check_source(source)
    faces = min(whole(faces, "faces", _FEWEST_FACES), _MOST_FACES)
    if isinstance(source, Mesh):
        prepared = prepare(source, None)
        request = _Request(prepared.source, faces, is_mesh=True, materials=prepared.materials)
    else:
        opacity = source.opacity if isinstance(source, Splats) else None
        is_oriented = source._surface_normals is not None or source.to_scanner is not None
        up = None if is_oriented else up_vector(up_of(source)).astype(np.float32)
        request = _Request(source, faces, opacity=opacity, is_left_out=haze_of(source), up=up)
    return Job("simplify", request, partial(_proxy, source))


def _proxy(source: Source, found: dict[str, Any]) -> Mesh:
    proxy = Mesh(
        found["vertices"], found["faces"], colors=srgb_bytes(found["colors"]), up=source.up
    )
    # The constructor may have chosen an origin of its own.
    proxy.vertices, proxy.origin = read_only(found["vertices"]), source.origin
    return proxy
