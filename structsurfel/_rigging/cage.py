"""A low-polygon mesh whose control points move in groups, and the smooth surface that it makes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structsurfel._base.arrays import (
    Floats,
    Indices,
    color_bytes,
    doubles,
    floats,
    numeric,
    read_only,
    whole,
)
from structsurfel._base.errors import InputError
from structsurfel._base.geometry import following_corners
from structsurfel._base.images import ImageLike
from structsurfel._base.limits import check_cage_size
from structsurfel._base.locks import cached_property
from structsurfel._base.origin import origin_of, relative
from structsurfel._base.up import Up, checked_up
from structsurfel._model.carrier import Blend, Carrier, WeightTable
from structsurfel._model.model import Model
from structsurfel._model.skeleton import Skeleton
from structsurfel._sources.material import Material
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.source import Source

from . import cage_groups as grouping
from . import cage_surface as surfaces
from .binding import Binding, Rig, WeightedSurface
from .cage_fit import check_fit
from .subdivision import Scheme, Subdivision, flatten_faces

Faces = ArrayLike | Sequence[Sequence[int]]


class Cage(Rig):
    """Control points in groups that move as blocks. `bake` takes one as its hardness.

    `faces` are any polygons for "catmull-clark", and triangles for "loop". `groups` maps each name
    to the indices of its points. A point in several groups is shared evenly, and those in none stay
    still, as the group "ungrouped". `parents` maps names to their parents' names. Without it, a
    numeric name's parent is its longest prefix: 1, 11, 111. `pivots` maps names to places; by
    default a group turns about the place where it meets its parent. `up` is that of its surface.
    """

    up: Up | None = None

    def __init__(
        self,
        vertices: ArrayLike,
        faces: Faces,
        groups: Mapping[Any, ArrayLike | Iterable[int]],
        *,
        parents: Mapping[Any, str | int | None] | None = None,
        pivots: Mapping[Any, ArrayLike] | None = None,
        scheme: Scheme = "catmull-clark",
        rounds: int = 3,
        up: str | None = None,
    ) -> None:
        self.up = checked_up(up)
        points = self._points = doubles(vertices, "vertices", (None, 3))
        self.scheme, self.rounds = scheme, whole(rounds, "rounds", 1)
        faces = list(faces) if isinstance(faces, Iterator) else faces
        check_cage_size(flatten_faces(faces)[0], scheme, self.rounds)
        self._subdivision = Subdivision(len(points), faces, self.rounds, scheme)
        starts, corners = (part.view(np.int32) for part in self._subdivision._coarse_faces)
        self._starts, self._corners = read_only(starts), read_only(corners)
        self.origin = read_only(origin_of(points))
        self.vertices = read_only(relative(points, self.origin))

        given = grouping.read_groups(groups, len(points))
        names = tuple(given)
        above = grouping.read_parents(parents, names)
        members = grouping.unnested(list(given.values()), above)
        self._groups = dict(zip(names, map(read_only, members), strict=True))
        self._shares = grouping.shares(members, len(points))
        still = names.index(grouping.UNGROUPED) if grouping.UNGROUPED in names else -1
        self._pivots = grouping.usual_pivots(points, self._edges(), members, above, still)
        for group, place in grouping.read_pivots(pivots, names).items():
            self._pivots[group] = place
        self.skeleton = Skeleton(self._pivots - self.origin, above, names)
        self._warnings: tuple[str, ...] = ()
        named = [name for name in names if not name.isdecimal() and name != grouping.UNGROUPED]
        if parents is None and len(named) > 1:
            self._warnings = (
                f"the groups {named[0]!r} and {named[1]!r} have no parents, so each turns alone "
                "about its own middle; give parents, or numeric names such as 1 and 11",
            )

    @classmethod
    def of(cls, model: Model) -> Cage:
        """The cage that a model was baked with, also after saving and loading."""
        carrier = model._structure.cage.carrier if isinstance(model, Model) else None
        if carrier is None or model.skeleton is None or not len(carrier.corners):
            raise InputError("model must be one that was baked with an ss.Cage as its hardness")
        skeleton, table = model.skeleton, carrier.table
        points = np.arange(len(carrier.points)).repeat(np.diff(table.starts))
        return cls(
            carrier.points + model.origin,
            np.split(carrier.corners, carrier.face_starts[1:-1]),
            {name: points[table.blocks == group] for group, name in enumerate(skeleton.names)},
            parents=_parent_names(skeleton),
            pivots=dict(zip(skeleton.names, skeleton.joints + model.origin, strict=True)),
            scheme="loop" if carrier.scheme == "loop" else "catmull-clark",
            rounds=model._structure.cage.rounds,
            up=model.up,
        )

    @property
    def groups(self) -> Mapping[str, Indices]:
        """The control points of each group, in the skeleton's order."""
        return MappingProxyType(self._groups)

    @property
    def faces(self) -> list[list[int]]:
        """The control points of each face."""
        return [face.tolist() for face in np.split(self._corners, self._starts[1:-1])]

    def surface(
        self,
        *,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        texture: ImageLike | None = None,
        materials: Sequence[Material] = (),
        face_materials: ArrayLike | None = None,
    ) -> Mesh:
        """The smooth surface after `rounds` of subdivision, with the cage's `origin`.

        The arguments are those of a `Mesh`, but for the cage's own points, corners and faces.
        """
        refined, sides, is_loop = self._refined, np.diff(self._starts), self.scheme == "loop"

        def spread(values: NDArray[Any], name: str, *widths: int) -> Floats:
            numeric(
                values,
                name,
                *((*row, width) for row in ((None,), (None, None)) for width in widths),
            )
            rows = surfaces.at_corners(values, name, self._corners, len(self._points))
            return surfaces.spread(rows, self._starts, self.rounds, is_loop=is_loop)

        if face_materials is not None:
            counts = surfaces.triangle_counts(sides, self.rounds, is_loop=is_loop)
            face_materials = numeric(face_materials, "face_materials", sides.shape).repeat(counts)
        mesh = Mesh(
            refined,
            self._triangles,
            uvs=None if uvs is None else spread(floats(uvs, "uvs"), "uvs", 2),
            normals=surfaces.smooth_normals(refined, self._triangles),
            colors=None
            if colors is None
            else spread(color_bytes(colors, "colors"), "colors", 3, 4) / 255,
            texture=texture,
            materials=materials,
            face_materials=face_materials,
            up=self.up,
        )
        mesh.origin, mesh.vertices = self.origin, refined
        return mesh

    def with_point(
        self, face: int, position: ArrayLike | None = None, group: str | int | None = None
    ) -> Cage:
        """A copy with one more control point, which splits `face` into triangles round it.

        By default the point is in the face's middle, and in the group that has most of its corners.
        Every other point and face keeps its index, and every pivot its place.
        """
        faces, added = self.faces, len(self._points)
        if whole(face, "face", 0) >= len(faces):
            raise InputError(f"face must be from 0 to {len(faces) - 1}, not {face}")
        ring = faces[int(face)]
        middle = self._points[ring].mean(axis=0)
        place = middle if position is None else doubles(position, "position", (3,))
        fan = [[ring[k], ring[(k + 1) % len(ring)], added] for k in range(len(ring))]
        faces[int(face)] = fan[0]
        names = self.skeleton.names
        if group is None:
            owners, weights = (part[ring].ravel() for part in self._shares)
            group = names[np.bincount(owners, weights).argmax()]
        name = names[grouping.row_of(group, names, "group")]
        return Cage(
            np.vstack([self._points, place]),
            faces + fan[1:],
            {**self.groups, name: np.append(self.groups[name], added)},
            parents=_parent_names(self.skeleton),
            pivots=dict(zip(names, self._pivots, strict=True)),
            scheme=self.scheme,
            rounds=self.rounds,
            up=self.up,
        )

    def _edges(self) -> Indices:
        """Each side of each face, both ways round."""
        following = following_corners(self._starts)
        sides = np.column_stack([self._corners, self._corners[following]])
        return np.concatenate([sides, sides[:, ::-1]])

    @cached_property
    def _refined(self) -> Floats:
        return read_only(self._subdivision.refine(self._points - self.origin))

    @cached_property
    def _triangles(self) -> Indices:
        return surfaces.triangles_of(self._subdivision.faces)

    def _bind(self, source: Source, blend: Blend | None) -> Binding:
        points, skeleton = relative(self._points, source.origin), self.skeleton
        skeleton = Skeleton(self._pivots - source.origin, skeleton.parents, skeleton.names)
        faces = self._starts, self._corners, self.scheme
        carrier = Carrier(read_only(points), _table(*self._shares), blend or "linear", *faces)
        table = _table(*self._subdivision._shares(*self._shares))
        if self._is_surface(source):
            return Binding(
                skeleton,
                None,
                WeightedSurface(table, len(self.skeleton)),
                carrier,
                self.rounds,
                self._warnings,
            )
        weighted = WeightedSurface(
            table, len(self.skeleton), self._subdivision.refine(points), self._triangles
        )
        warnings = *self._warnings, *check_fit(source, weighted)
        return Binding(skeleton, None, weighted, carrier, self.rounds, warnings)

    def _is_surface(self, source: Source) -> bool:
        return (
            isinstance(source, Mesh)
            and np.array_equal(source.origin, self.origin)
            and np.array_equal(source.vertices, self._refined)
            and np.array_equal(source.faces, self._triangles)
        )

    def __repr__(self) -> str:
        return f"<Cage: {len(self.vertices):,} control points, {len(self.groups):,} groups>"


def _parent_names(skeleton: Skeleton) -> dict[str, str | None]:
    names = (*skeleton.names, None)
    return {name: names[up] for name, up in zip(skeleton.names, skeleton.parents, strict=True)}


def _table(groups: Indices, weights: Floats) -> WeightTable:
    is_used = weights > 0
    starts = np.concatenate([[0], is_used.sum(axis=1).cumsum()]).astype(np.int32)
    return WeightTable(read_only(starts), read_only(groups[is_used]), read_only(weights[is_used]))
