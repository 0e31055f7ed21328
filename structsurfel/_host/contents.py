"""What sources and models hold beyond their public attributes."""

from collections.abc import Iterable, Iterator

from structsurfel._bake.assembly import assemble
from structsurfel._base.arrays import Floats, Indices
from structsurfel._base.images import ImageLike
from structsurfel._kinematics.keyframes import INTERPOLATIONS
from structsurfel._model.blocks import Features
from structsurfel._model.model import Model
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points


def clip_keys(model: Model, name: str) -> Iterator[tuple[Floats, bool]]:
    """The key times of each channel of a clip, and whether it steps from key to key."""
    clips = model.clips
    channels = clips._channels_of(list(clips).index(name))
    for _, _, interpolation, count, first, _ in channels:
        yield clips._times[first : first + count], INTERPOLATIONS[interpolation] == "STEP"


def dot_cage(mesh: Mesh, softness: ImageLike, count: int) -> tuple[Features, Indices]:
    """The feature points that a bake of `count` surfels would find, and (Q, 4) their quads."""
    made = assemble(mesh, softness=softness, count=count)
    return made.features, made.structure.cage.faces


def unread_of(capture: Points) -> tuple[str, ...]:
    """What else its file held, which an export names as left out."""
    return capture._unread


def set_unread(capture: Points, unread: Iterable[str]) -> None:
    capture._unread = tuple(unread)
