"""What a mesh's faces show: their colour, their emission, and where they are see-through."""

from __future__ import annotations

import math
from typing import Any, Literal, get_args

from numpy.typing import ArrayLike

from structsurfel._base.arrays import Bytes, Floats, color_bytes, floats, numeric, read_only
from structsurfel._base.errors import InputError
from structsurfel._base.records import Record
from structsurfel._base.tiles import TextureLike, Tiles, read_texture

Wrap = Literal["repeat", "clamp", "mirror"]
WRAPS: tuple[Wrap, ...] = get_args(Wrap)


class Material(Record):
    """A surface colour: `color` times `texture`, times the mesh's own colours if it has them.

    `emission` times `emission_texture` times `emission_strength` is added to it, in linear light.
    A texture is an image or a UDIM set: a mapping from tile number to image, or a path with <UDIM>.

    Surface gives no surfels where its alpha is below `alpha_cutoff`, by default 0.5. Its alpha is
    `opacity` times `alpha_texture`, which is read by its alpha channel, or by its brightness if it
    is opaque all over. The alpha of `texture` stands in for that only if `alpha_cutoff` is given.
    A `single_sided` shell that faces inward, close round other surface, gives none either.

    `wrap` is one mode, or one for u and one for v. `uv_transform` is a (2, 3) matrix that takes
    the mesh's (u, v, 1) to the texture's (u, v), with v upward in both. It holds for the other two
    textures too, unless they have their own.
    """

    opacity: float = 1.0
    alpha_cutoff: float | None = None
    alpha_texture: Bytes | Tiles | None = None
    alpha_uv_transform: Floats | None = None
    emission: Bytes | None = None
    emission_strength: float = 1.0
    emission_texture: Bytes | Tiles | None = None
    emission_uv_transform: Floats | None = None
    single_sided: bool = False

    def __init__(
        self,
        color: ArrayLike = (255, 255, 255),
        texture: TextureLike | None = None,
        *,
        wrap: Wrap | tuple[Wrap, Wrap] = "repeat",
        uv_transform: ArrayLike = ((1, 0, 0), (0, 1, 0)),
        opacity: float = 1.0,
        alpha_cutoff: float | None = None,
        alpha_texture: TextureLike | None = None,
        alpha_uv_transform: ArrayLike | None = None,
        emission: ArrayLike | None = None,
        emission_strength: float = 1.0,
        emission_texture: TextureLike | None = None,
        emission_uv_transform: ArrayLike | None = None,
        single_sided: bool = False,
    ) -> None:
        self.color = _color(color, "color")
        self.texture = _texture(texture, "texture")
        self.wrap = tuple(wrap) if isinstance(wrap, tuple | list) else (wrap, wrap)
        if len(self.wrap) != 2 or any(mode not in WRAPS for mode in self.wrap):
            raise InputError(f"wrap must be one or two of {WRAPS}, not {wrap!r}")
        self.uv_transform = _transform(uv_transform, "uv_transform")

        self.opacity = _amount(opacity, "opacity", 1)
        if alpha_cutoff is not None:
            self.alpha_cutoff = _amount(alpha_cutoff, "alpha_cutoff", 1)
        self.alpha_texture = _texture(alpha_texture, "alpha_texture")
        if alpha_uv_transform is not None:
            self.alpha_uv_transform = _transform(alpha_uv_transform, "alpha_uv_transform")

        if emission is not None or emission_texture is not None:
            self.emission = _color((255, 255, 255) if emission is None else emission, "emission")
        self.emission_strength = _amount(emission_strength, "emission_strength", math.inf)
        self.emission_texture = _texture(emission_texture, "emission_texture")
        if emission_uv_transform is not None:
            self.emission_uv_transform = _transform(emission_uv_transform, "emission_uv_transform")
        self.single_sided = bool(single_sided)

    @property
    def _needs_uvs(self) -> bool:
        textures = self.texture, self.alpha_texture, self.emission_texture
        return any(texture is not None for texture in textures)


def _color(values: ArrayLike, name: str) -> Bytes:
    return read_only(color_bytes(values, name, (3,), (4,))[:3])


def _texture(source: TextureLike | None, name: str) -> Bytes | Tiles | None:
    return None if source is None else read_texture(source, name)


def _transform(values: ArrayLike, name: str) -> Floats:
    return read_only(floats(values, name, (2, 3)))


def _amount(value: Any, name: str, most: float) -> float:
    amount = float(numeric(value, name, ()))
    if not (0 <= amount <= most and math.isfinite(amount)):
        allowed = f"from 0 to {most}" if math.isfinite(most) else "finite, and at least 0"
        raise InputError(f"{name} must be {allowed}, not {value}")
    return amount
