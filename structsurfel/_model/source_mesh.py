"""The mesh that a model was baked from, as it is stored. `_sources/stored_mesh.py` reads it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from structsurfel._base.arrays import Floats, Indices
from structsurfel._base.errors import InputError
from structsurfel._base.records import Record

_PREFIX = "source."


@dataclass(frozen=True, eq=False)
class SourceMesh(Record):
    vertices: Floats
    faces: Indices
    surfel_faces: Indices
    """The triangle that each surfel lies on."""
    further: dict[str, Any]
    """Its other arrays, and its materials."""

    def chunks(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("vertices", "faces", "surfel_faces")}
        return {_PREFIX + name: value for name, value in (own | self.further).items()}

    @classmethod
    def of_chunks(cls, values: Mapping[str, Any], surfel_count: int) -> "SourceMesh | None":
        own = {key[len(_PREFIX) :]: it for key, it in values.items() if key.startswith(_PREFIX)}
        if not own:
            return None
        names = "vertices", "faces", "surfel_faces"
        for name in names:
            if not isinstance(own.get(name), np.ndarray):
                raise InputError(f"the model is damaged: it has no {_PREFIX}{name}")
        vertices, faces, under = map(own.pop, names)
        if under.dtype != np.int32 or under.shape != (surfel_count,):
            raise InputError("the model is damaged: not each surfel has a triangle")
        return cls(vertices, faces, under, own)
