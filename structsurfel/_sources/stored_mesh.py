"""A mesh as a model keeps it, with no skin and no morph targets."""

from typing import Any

import numpy as np

from structsurfel._base.arrays import Indices, in_range
from structsurfel._base.errors import InputError
from structsurfel._base.records import derived
from structsurfel._model.source_mesh import SourceMesh

from .material import Material
from .mesh import Mesh

_COLUMNS = ("uvs", "normals", "colors", "face_materials")
_TEXTURES = ("texture", "alpha_texture", "emission_texture")


def stored(mesh: Mesh, surfel_faces: Indices) -> SourceMesh:
    values = {name: getattr(mesh, name) for name in _COLUMNS if getattr(mesh, name) is not None}
    names: dict[int, str] = {}

    def named(image: Any) -> Any:
        if isinstance(image, dict):
            return {str(tile): named(each) for tile, each in image.items()}
        name = names.setdefault(id(image), f"image.{len(names)}")
        values[name] = image
        return name

    values["materials"] = [
        {
            name: named(value) if name in _TEXTURES else np.asarray(value).tolist()
            for name, value in vars(material).items()
            if value is not None
        }
        for material in mesh.materials
    ]
    return SourceMesh(mesh.vertices, mesh.faces, surfel_faces, values)


@derived
def restored(source: SourceMesh) -> Mesh:
    values = source.further

    def array(name: str) -> Any:
        if not isinstance(found := values[name], np.ndarray):
            raise TypeError(f"{name} is no array")
        return found

    def image(name: Any) -> Any:
        is_tiled = isinstance(name, dict)
        return {int(tile): array(it) for tile, it in name.items()} if is_tiled else array(name)

    try:
        if not isinstance(values["materials"], list):
            raise TypeError("materials is no list")
        materials = [
            Material(**{key: image(it) if key in _TEXTURES else it for key, it in own.items()})
            for own in values["materials"]
        ]
        columns = {name: array(name) for name in _COLUMNS if name in values}
        columns |= {"vertices": source.vertices, "faces": source.faces}
        mesh = Mesh(**columns, materials=materials)
        if any(getattr(mesh, name).dtype != own.dtype for name, own in columns.items()):
            raise TypeError("an array has the wrong type")
        in_range(source.surfel_faces, "surfel_faces", 0, len(mesh.faces), (None,))
    except KeyError as error:
        raise InputError(f"the model is damaged: it has no source.{error.args[0]}") from error
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the model is damaged: in its mesh, {error}") from error
    return mesh
