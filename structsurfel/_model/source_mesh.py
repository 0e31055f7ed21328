"""The mesh that a model was baked from, and its chunks in an .ssf file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from structsurfel._base.arrays import Indices, in_range
from structsurfel._base.errors import InputError
from structsurfel._base.records import Record
from structsurfel._sources.material import Material
from structsurfel._sources.mesh import Mesh

_PREFIX = "source."
_COLUMNS = ("vertices", "faces", "uvs", "normals", "colors", "face_materials")
_TEXTURES = ("texture", "alpha_texture", "emission_texture")


@dataclass(frozen=True, eq=False)
class SourceMesh(Record):
    mesh: Mesh
    """With no skin and no morph targets."""
    surfel_faces: Indices
    """The triangle that each surfel lies on."""

    def chunks(self) -> dict[str, Any]:
        values = {name: getattr(self.mesh, name) for name in _COLUMNS}
        names: dict[int, str] = {}

        def stored(image: Any) -> Any:
            if isinstance(image, dict):
                return {tile: stored(each) for tile, each in image.items()}
            name = names.setdefault(id(image), f"image.{len(names)}")
            values[name] = image
            return name

        values["surfel_faces"] = self.surfel_faces
        values["materials"] = [
            {
                name: stored(value) if name in _TEXTURES else np.asarray(value).tolist()
                for name, value in vars(material).items()
                if value is not None
            }
            for material in self.mesh.materials
        ]
        return {_PREFIX + name: value for name, value in values.items() if value is not None}

    @classmethod
    def of_chunks(cls, values: Mapping[str, Any], surfel_count: int) -> "SourceMesh | None":
        def array(name: str) -> Any:
            if not isinstance(found := values[_PREFIX + name], np.ndarray):
                raise TypeError(f"{name} is no array")
            return found

        def image(name: Any) -> Any:
            is_tiled = isinstance(name, dict)
            return {int(tile): array(it) for tile, it in name.items()} if is_tiled else array(name)

        if not any(name.startswith(_PREFIX) for name in values):
            return None
        try:
            if not isinstance(values[_PREFIX + "materials"], list):
                raise TypeError("materials is no list")
            materials = [
                Material(**{key: image(it) if key in _TEXTURES else it for key, it in own.items()})
                for own in values[_PREFIX + "materials"]
            ]
            columns = {name: array(name) for name in _COLUMNS if _PREFIX + name in values}
            columns |= {name: array(name) for name in ("vertices", "faces")}
            mesh, faces = Mesh(**columns, materials=materials), array("surfel_faces")
            if any(getattr(mesh, name).dtype != own.dtype for name, own in columns.items()):
                raise TypeError("an array has the wrong type")
            if faces.dtype != np.int32 or faces.shape != (surfel_count,):
                raise ValueError("surfel_faces does not have an index for each surfel")
            in_range(faces, "surfel_faces", 0, len(mesh.faces), (surfel_count,))
        except KeyError as error:
            raise InputError(f"the model is damaged: it has no {error.args[0]}") from error
        except (AttributeError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the model is damaged: in its mesh, {error}") from error
        return cls(mesh, faces)
