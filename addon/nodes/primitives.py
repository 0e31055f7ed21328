# SPDX-License-Identifier: GPL-3.0-or-later
"""What differs between rendering a bake of discs, of triangles and of Gaussians."""

from dataclasses import dataclass
from typing import Any

from bpy.types import Material, Mesh, NodeTree, Object

from ..base import points
from . import embedded, gaussians, lit_splats, material, surfels
from .builder import Socket, Tree


@dataclass(frozen=True)
class Discs:
    two_sided: bool
    noun = "discs"
    is_native = is_mesh = False
    size = 10
    """The memory that one takes in a frozen frame, relative to the other kind."""

    def material(self, name: str, source: Object) -> Material:
        return material.for_surfels(name, source)

    def for_render(self, *, by_block: bool) -> NodeTree:
        """The group that makes geometry of a mesh of surfels."""
        return (surfels.block_discs if by_block else surfels.discs)(two_sided=self.two_sided)

    def from_cloud(self, tree: Tree, cloud: Socket) -> Socket:
        """Applies `for_render` to a point cloud of soft surfels."""
        return tree.call(self.for_render(by_block=False), cloud)

    def posing(self) -> NodeTree:
        """The group that moves the hard geometry by its matrices, and adds the soft."""
        return surfels.pose()


@dataclass(frozen=True)
class Triangles(Discs):
    """Its surfels show only in Solid shading."""

    is_native = points.HAS_FREE_NORMALS
    is_mesh = True
    size = 15

    def for_render(self, *, by_block: bool) -> NodeTree:
        return embedded.nothing()


@dataclass(frozen=True)
class Gaussians:
    terms: int
    is_lit: bool
    noun = "Gaussians"
    is_native = points.HAS_NATIVE_SPLATS
    is_mesh = False

    @property
    def size(self) -> int:
        return 15 + 3 * self.terms

    def material(self, name: str, source: Object) -> Material:
        return material.for_gaussians(name)

    def for_render(self, *, by_block: bool) -> NodeTree:
        return gaussians.for_render(by_block=by_block, native=self.is_native)

    def from_cloud(self, tree: Tree, cloud: Socket) -> Socket:
        mesh = tree.geometry("PointsToVertices", {0: cloud})
        return tree.call(self.for_render(by_block=False), mesh)

    def posing(self) -> NodeTree:
        if not self.is_native:
            return gaussians.pose(terms=self.terms, lit=self.is_lit)
        return lit_splats.pose() if self.is_lit else surfels.pose()


Primitive = Discs | Gaussians


def posed(tree: Tree, bake: Any, matrices: Socket, hard: Socket, soft: Socket) -> Socket:
    """Moves the hard geometry by its matrices, and adds the soft."""
    if points.IS_LIT in bake.hard.data:
        share = tree.of_object(bake.id_data, f'["{points.RELIGHT}"]')
        matrices = tree.store(matrices, points.RELIGHT, "FLOAT", share)
    return tree.call(of(bake).posing(), matrices, hard, soft)


def of_mesh(hard: Mesh, *, is_open: bool, is_mesh: bool = False) -> Primitive:
    if terms := points.terms_of(hard):
        return Gaussians(terms, points.IS_LIT in hard)
    return (Triangles if is_mesh else Discs)(two_sided=is_open)


def of(bake: Any) -> Primitive:
    is_mesh = bake.look == "MESH" and bake.has_triangles
    return of_mesh(bake.hard.data, is_open=bake.is_open, is_mesh=is_mesh)
