"""Skins as rigs: on the mesh itself, or on a coarse one that is subdivided after each pose."""

import numpy as np

from structsurfel._base.arrays import Doubles, Indices, read_only
from structsurfel._base.errors import InputError
from structsurfel._base.origin import relative
from structsurfel._model.carrier import Blend, Carrier
from structsurfel._sources.points import Points
from structsurfel._sources.skin import Skin
from structsurfel._sources.source import Source

from .binding import Binding, Rig, WeightedSurface
from .cage import _table
from .cage_surface import triangles_of
from .subdivision import Subdivision

# As csrc/geometry/sparse_weights.h has it.
_MOST_SHARES = 8


Rigging = Rig | Skin
"""All that a bake takes as a rig. A skin is a part of its mesh, and knows nothing of baking."""


def bind(rigging: Rigging, source: Source, blend: Blend | None) -> Binding:
    if isinstance(rigging, Rig):
        return rigging._bind(source, blend)
    if isinstance(source, Points):
        raise InputError("a skin is for a mesh; rig points with ss.auto_rig or an ss.Cage")
    if len(rigging.weights) != len(source.vertices):
        raise InputError(
            f"the skin has weights for {len(rigging.weights):,} vertices, and the mesh has "
            f"{len(source.vertices):,}"
        )
    skeleton, table = rigging.skeleton, rigging._table()
    weighted = WeightedSurface(table, len(skeleton))
    carrier = Carrier(source.vertices, table, blend or "linear")
    return Binding(skeleton, weighted=weighted, carrier=carrier, clips=rigging.clips)


class SmoothedSkin(Rig):
    """`skin` is of the coarse `vertices`, whose Catmull-Clark surface carries the source."""

    def __init__(self, skin: Skin, vertices: Doubles, faces: list[Indices], rounds: int) -> None:
        self.skeleton, self._skin = skin.skeleton, skin
        self._vertices, self._rounds = vertices, rounds
        self._subdivision = Subdivision(len(vertices), faces, rounds)

    def _bind(self, source: Source, blend: Blend | None) -> Binding:
        points, subdivision = read_only(relative(self._vertices, source.origin)), self._subdivision
        starts, corners = (read_only(part.view(np.int32)) for part in subdivision._coarse_faces)
        strongest = np.argsort(-self._skin.weights, axis=1, kind="stable")[:, :_MOST_SHARES]
        joints, weights = (
            np.pad(
                np.take_along_axis(each, strongest, 1),
                ((0, 0), (0, _MOST_SHARES - strongest.shape[1])),
            )
            for each in (self._skin.joint_indices, self._skin.weights)
        )
        table = _table(*subdivision._shares(joints, weights))
        weighted = WeightedSurface(
            table, len(self.skeleton), subdivision.refine(points), triangles_of(subdivision.faces)
        )
        carrier = Carrier(points, self._skin._table(), blend or "linear", starts, corners)
        return Binding(self.skeleton, weighted=weighted, carrier=carrier, rounds=self._rounds)
