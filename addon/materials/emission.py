# SPDX-License-Identifier: GPL-3.0-or-later
"""The surfels' one material takes over an emission that all of a mesh's materials share.

Any other is added to the surfels' colours.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Material, Mesh

from .base_colors import BaseColor, base_color
from .shader_graphs import Shader, Value, shaders_of
from .textures import color_texture, missing_images


class Glow(NamedTuple):
    """An emission. Files store its `repr`, so the class and its fields must keep their names."""

    color: tuple[float, ...] | None
    """None means each surfel's own colour."""
    strength: float
    is_unlit: bool = False
    """Whether the surface only emits, and reflects no light."""


class _Emission(NamedTuple):
    color: Value
    strength: float | None
    """None, here and in `weight`, if the value varies over the surface."""
    weight: float | None


def glows(material: Material | None) -> bool:
    return any(map(_emission, shaders_of(material)))


def shared_glow(materials: list[Material | None]) -> Glow | None:
    shared = set.intersection(*map(_descriptions, materials))
    if not shared:
        return None
    glow = min(shared, key=lambda each: each.color is not None)
    return glow._replace(is_unlit=all(_is_unlit(each) for m in materials for each in shaders_of(m)))


def shown_colors(
    materials: list[Material | None], mesh: Mesh, uv_map: str | None
) -> list[BaseColor]:
    """Each one's base colour, with its emission unless that is shared."""
    is_shared = shared_glow(materials) is not None
    colors = (base_color(material, mesh, uv_map) for material in materials)
    return [
        color if is_shared else _with_emission(color, material, mesh, uv_map)
        for color, material in zip(colors, materials, strict=True)
    ]


def adds_glow(material: Material | None) -> bool:
    """Whether it has an emission besides its base colour, and all the images for it."""
    return bool(material and _added_emissions(material) and not missing_images(material))


def _added_emissions(material: Material | None) -> list[_Emission]:
    found = ((shader, _emission(shader)) for shader in shaders_of(material))
    return [
        emission
        for shader, emission in found
        if emission and (shader.is_added_glow or not _is_unlit(shader))
    ]


def _with_emission(
    color: BaseColor, material: Material | None, mesh: Mesh, uv_map: str | None
) -> BaseColor:
    if not adds_glow(material):
        return color
    emission, *more = _added_emissions(material)
    if not more and emission.strength is not None and emission.weight is not None:
        texture = color_texture(emission.color, mesh, uv_map)
        if tint := (1, 1, 1) if texture else emission.color.constant:
            linear = np.multiply(tint, emission.strength * emission.weight).clip(0)
            return replace(color, emission=linear, emission_texture=texture)
    return replace(color, is_procedural=True)


def _emission(shader: Shader) -> _Emission | None:
    if shader.kind == "COLOR":
        return _Emission(shader.output, 1, shader.weight)
    if shader.kind not in ("EMISSION", "BSDF_PRINCIPLED"):
        return None
    prefix = "" if shader.is_emission else "Emission "
    color, strength = shader.input(f"{prefix}Color"), shader.input(f"{prefix}Strength").number
    # Black is one of an unlit model's colours.
    is_dark = strength == 0 or (color.number == 0 and not shader.is_emission)
    return None if is_dark else _Emission(color, strength, shader.weight)


def _is_unlit(shader: Shader) -> bool:
    emission = _emission(shader)
    is_black = shader.kind == "BSDF_PRINCIPLED" and shader.input("Base Color").number == 0
    return shader.is_emission or bool(is_black and emission and emission.color == shader.color)


def _descriptions(material: Material | None) -> set[Glow]:
    """Each way in which the surfels' material could emit as this one does."""
    shaders, found = shaders_of(material), set()
    emissions = list(filter(None, map(_emission, shaders)))
    strengths = [each.strength for each in emissions if each.strength is not None]
    if material is None or not emissions or len(strengths) < len(emissions):
        return set()
    own = [each for each in shaders if not each.is_added_glow]
    are_own_colors = [(each.color, each.weight) for each in own] == [
        (each.color, each.weight) for each in emissions
    ]
    if are_own_colors and len(set(strengths)) == 1:
        found.add(Glow(None, strengths[0]))
    colors = {_key(each.color) for each in emissions}
    if len(colors) == 1 and all(each.weight for each in emissions):
        strength = sum((each.strength or 0) * (each.weight or 0) for each in emissions)
        if color := emissions[0].color.constant:
            found.add(Glow(color, strength))
        if colors == {_key(each.color) for each in own}:
            found.add(Glow(None, strength))
    # The stand-in for a missing image is nearly white.
    return {each for each in found if each.color or not missing_images(material)}


def _key(color: Value | None) -> object:
    return color and (color.constant or color)
