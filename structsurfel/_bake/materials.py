"""Makes a mesh's materials ready for the core: drops clear faces, and resolves UDIM sets."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from structsurfel._base.arrays import Bytes, Floats
from structsurfel._base.colors import linear_from_srgb
from structsurfel._base.tiles import COLUMNS, FIRST_TILE, ROWS, Tiles, place_of, stitched
from structsurfel._model.report import ALL_CLEAR
from structsurfel._sources.material import WRAPS, Material
from structsurfel._sources.mesh import Mesh

_DEFAULT_CUTOFF = 0.5
_CLAMP = np.full(2, WRAPS.index("clamp"), np.uint8)
# In place of a tile's number: a face that is in no tile, and one that is in several.
_NO_TILE, _ACROSS = 0, -1
_MAPS = ("texture", "emission_texture", "alpha")


class TextureMap(NamedTuple):
    pixels: Any
    """RGBA bytes, or until they are resolved a UDIM set."""
    wrap: Bytes
    uv_transform: Floats


class CoreMaterial(NamedTuple):
    """As `ss_material` of csrc/bake/source.h."""

    color: Bytes
    texture: TextureMap | None
    emission: Floats
    emission_texture: TextureMap | None
    alpha: TextureMap | None
    cutoff: float
    single_sided: bool


class Prepared(NamedTuple):
    source: Mesh
    """Its `face_materials` index the `materials` here."""
    materials: tuple[CoreMaterial, ...]
    given: Mesh
    """With all its faces, and the colours that are baked."""
    shown_faces: NDArray[np.intp] | None
    """Those of `given` that `source` has, if any are clear."""
    warnings: tuple[str, ...] = ()


def prepare(mesh: Mesh, paint: Material | None) -> Prepared:
    """`paint` replaces the colours and the emission, and leaves what is cut away as it is."""
    given, shown = copy.copy(mesh), None
    given.skin, given.morph_targets = None, ()
    mesh, materials = copy.copy(mesh), [_converted(each) for each in mesh.materials]
    is_clear = np.array([each.cutoff > 255 for each in materials], np.bool_)
    warnings = []
    if is_clear.any():
        is_shown = ~is_clear[_face_materials(mesh)]
        if is_shown.any():
            _keep_faces(mesh, is_shown)
            shown = np.flatnonzero(is_shown)
        else:
            warnings.append(ALL_CLEAR)
    if paint is not None:
        materials = _repainted(mesh, materials, _converted(paint))
        given.colors, given.face_materials, given.materials = None, None, (paint,)
    if mesh.uvs is not None and any(map(_tiled_maps, materials)):
        materials = _untiled(mesh, materials, warnings)
    return Prepared(mesh, tuple(materials), given, shown, tuple(warnings))


def _converted(material: Material) -> CoreMaterial:
    """A cut-off past 255 marks one that is clear all over."""
    wrap = np.array([WRAPS.index(mode) for mode in material.wrap], np.uint8)

    def mapped(pixels: Bytes | Tiles | None, own: Floats | None = None) -> TextureMap | None:
        transform = material.uv_transform if own is None else own
        return None if pixels is None else TextureMap(pixels, wrap, transform)

    emission = np.zeros(3, np.float32)
    if material.emission is not None:
        strength = min(material.emission_strength, float(np.finfo(np.float32).max))
        emission[:] = linear_from_srgb(material.emission / 255) * strength
    cutoff, alpha = material.alpha_cutoff, None
    if material.alpha_texture is not None:
        alpha = mapped(_as_alpha(material.alpha_texture), material.alpha_uv_transform)
    elif cutoff is not None:
        alpha = mapped(material.texture)
    # The margin keeps an alpha that equals the cut-off, whatever the rounding.
    level = 255 * (_DEFAULT_CUTOFF if cutoff is None else cutoff) / (material.opacity + 1e-9) - 1e-3
    if alpha is not None:
        images = _images(alpha.pixels)
        if all(image[..., 3].max() < level for image in images):
            alpha, level = None, np.inf
        elif all(image[..., 3].min() >= level for image in images):
            alpha = None
    return CoreMaterial(
        material.color,
        mapped(material.texture),
        emission,
        mapped(material.emission_texture, material.emission_uv_transform)
        if emission.any()
        else None,
        alpha,
        min(level, 256),
        material.single_sided,
    )


def _images(texture: Bytes | Tiles) -> Sequence[Bytes]:
    return list(texture.values()) if isinstance(texture, dict) else [texture]


def _as_alpha(texture: Bytes | Tiles) -> Bytes | Tiles:
    """With the mask in the fourth channel."""
    if any(image[..., 3].min() < 255 for image in _images(texture)):
        return texture

    def brightness(image: Bytes) -> Bytes:
        grey = (image[..., 0] + image[..., 1].astype(np.uint16) + image[..., 2]) // 3
        return grey.astype(np.uint8)[..., None].repeat(4, axis=2)

    if isinstance(texture, dict):
        return {tile: brightness(image) for tile, image in texture.items()}
    return brightness(texture)


def _face_materials(mesh: Mesh) -> NDArray[Any]:
    given = mesh.face_materials
    return np.zeros(len(mesh.faces), np.int32) if given is None else given


def _keep_faces(mesh: Mesh, is_kept: NDArray[np.bool_]) -> None:
    """The vertices stay, since paint and skins have a row for each."""
    mesh.face_materials, mesh.faces = _face_materials(mesh)[is_kept], mesh.faces[is_kept]
    for name in ("uvs", "normals", "colors"):
        values = getattr(mesh, name)
        if values is not None and values.ndim == 3:
            setattr(mesh, name, values[is_kept])


def _repainted(
    mesh: Mesh, materials: list[CoreMaterial], paint: CoreMaterial
) -> list[CoreMaterial]:
    mesh.colors = None
    if any(each.alpha for each in materials) or len({each.single_sided for each in materials}) > 1:
        kept = ("alpha", "cutoff", "single_sided")
        return [paint._replace(**{key: getattr(each, key) for key in kept}) for each in materials]
    mesh.face_materials = None
    return [paint._replace(single_sided=any(each.single_sided for each in materials))]


def _tiled_maps(material: CoreMaterial) -> dict[str, TextureMap]:
    maps = {name: getattr(material, name) for name in _MAPS}
    return {name: each for name, each in maps.items() if each and isinstance(each.pixels, dict)}


def _untiled(mesh: Mesh, materials: list[CoreMaterial], warnings: list[str]) -> list[CoreMaterial]:
    """A material for each tile, so that no tile's colour bleeds into the next."""
    assert mesh.uvs is not None
    given = _face_materials(mesh)
    chosen, resolved, missing = np.empty_like(given), list[CoreMaterial](), 0
    order = np.argsort(given, kind="stable")
    starts = np.searchsorted(given[order], np.arange(1, len(materials)))
    for material, faces in zip(materials, np.split(order, starts), strict=True):
        chosen[faces] = len(resolved)
        maps = _tiled_maps(material)
        if not maps:
            resolved.append(material)
            continue
        uvs = mesh.uvs[faces] if mesh.uvs.ndim == 3 else mesh.uvs[mesh.faces[faces]]
        for rows, own in _tile_groups(uvs, maps):
            chosen[faces[rows]] = len(resolved)
            is_dark = own.get("emission_texture", True) is None
            resolved.append(material._replace(emission=material.emission * (not is_dark), **own))
        if texture := maps.get("texture"):
            missing += _lacking_tiles(texture, uvs)
    if missing:
        warnings.append(f"the texture has no UDIM tile for {missing:,} of the triangles")
    mesh.face_materials = chosen
    return resolved


def _lacking_tiles(tiled: TextureMap, uvs: NDArray[Any]) -> int:
    """How many triangles have their middle, or the inside of a corner, where there is no tile."""
    placed = uvs @ tiled.uv_transform[:, :2].T + tiled.uv_transform[:, 2]
    middles = placed.mean(axis=1, keepdims=True)
    tiles = _tiles_of(placed)
    is_across = tiles == _ACROSS
    probes = np.hstack([0.9 * placed[is_across] + 0.1 * middles[is_across], middles[is_across]])
    touched = _tiles_of(probes.reshape(-1, 1, 2)).reshape(-1, 4)
    known = list(tiled.pixels)
    whole, partly = ~np.isin(tiles[~is_across], known), ~np.isin(touched, known).all(axis=1)
    return int(whole.sum() + partly.sum())


def _tile_groups(
    uvs: NDArray[Any], maps: dict[str, TextureMap]
) -> Iterator[tuple[NDArray[np.intp], dict[str, Any]]]:
    """The rows of (F, 3, 2) `uvs` that share their tiles, and a plain map for each of `maps`."""
    placed = [uvs @ each.uv_transform[:, :2].T + each.uv_transform[:, 2] for each in maps.values()]
    tiles = np.column_stack([_tiles_of(each) for each in placed])
    keys = tiles @ (4096 ** np.arange(len(maps), dtype=np.int64))
    for key in np.unique(keys):
        rows = np.flatnonzero(keys == key)
        found = zip(maps.items(), tiles[rows[0]].tolist(), placed, strict=True)
        yield rows, {name: _tile_map(each, tile, at[rows]) for (name, each), tile, at in found}


def _tiles_of(uvs: NDArray[Any]) -> NDArray[np.int64]:
    square = np.floor(uvs.mean(axis=1))
    is_inside = (np.abs(uvs - square[:, None] - 0.5) <= 0.501).all(axis=(1, 2))
    is_tile = ((square >= 0) & (square < (COLUMNS, ROWS))).all(axis=1)
    tiles = np.where(is_tile, FIRST_TILE + square @ (1, COLUMNS), _NO_TILE)
    return np.where(is_inside, tiles, _ACROSS).astype(np.int64)


def _tile_map(tiled: TextureMap, tile: int, uvs: NDArray[Any]) -> TextureMap | None:
    if tile in tiled.pixels:
        pixels, matrix = (
            tiled.pixels[tile],
            np.column_stack([np.eye(2), np.negative(place_of(tile))]),
        )
    elif tile == _ACROSS and (found := stitched(tiled.pixels, uvs, "a texture")):
        pixels, matrix = found
    else:
        return None
    transform = matrix @ np.vstack([tiled.uv_transform, (0, 0, 1)])
    return TextureMap(pixels, _CLAMP, transform.astype(np.float32))
