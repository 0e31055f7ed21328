"""The further properties of a PLY's vertices, as attributes."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structsurfel._io.captures import Columns
from structsurfel._model.surfels import free_name

from .columns import Target
from .notes import AttributeNote, attribute_notes
from .rows import Rows


class Attributes:
    """Puts back together what an export spread over properties, by the notes that it left."""

    def __init__(self, rows: Rows, comments: Iterable[str]) -> None:
        self._rows, self._notes = rows, list[AttributeNote]()
        self._parts: list[tuple[AttributeNote, NDArray[Any], NDArray[Any]]] = []
        types = {name: rows.dtype[name].name for name in rows.names}
        for note in attribute_notes(comments):
            # An editor keeps the comments, whatever it does to the properties.
            is_whole = all(types.get(name) in note.types for name in note.columns())
            if is_whole and all(
                types.get(name) == note.extra_type for name in note.extra_columns()
            ):
                self._notes.append(note)
                for name in (*note.columns(), *note.extra_columns()):
                    del types[name]
        self.unclaimed = list(types)
        """The properties that no note speaks of."""

    def targets(self, used: Collection[str]) -> list[Target]:
        """Room for all properties but the `used` ones."""
        rows, targets = self._rows, list[Target]()
        plain = (
            AttributeNote(name, name, rows.dtype[name].name, ())
            for name in self.unclaimed
            if name not in used
        )
        places = {name: place for place, name in enumerate(rows.names)}
        notes = [*plain, *self._notes]
        for note in sorted(notes, key=lambda note: places.get(next(note.columns(), ""), 0)):
            names, extras = list(note.columns()), list(note.extra_columns())
            values = np.empty((rows.count, *note.shape), note.dtype)
            extra = np.empty((rows.count, len(extras)), "<u2")
            targets += (names, values.reshape(rows.count, len(names))), (extras, extra)
            self._parts.append((note, values, extra))
        return targets

    def filled(self, reserved: Iterable[str] = ()) -> Columns:
        """Once the targets are. One whose name is `reserved` gets a prefix."""
        columns: Columns = {}
        taken = set(reserved)
        for note, values, extra in self._parts:
            if note.encoding == "+low":
                values += extra.reshape(values.shape)
            elif note.encoding == "+bits" and values.size:
                values[:] = extra.view(values.dtype.newbyteorder("<")).reshape(values.shape)
            taken.add(name := free_name(note.name, taken))
            columns[name] = values
        return columns
