"""The hook by which IPython asks an object for its picture."""

from typing import Any


class Shown:
    """A base of what shows itself in a notebook's cell."""

    def _repr_mimebundle_(self: Any, include: Any = None, exclude: Any = None) -> dict[str, Any]:
        from structsurfel._notebook.pictures import (
            mime_bundle,  # That module imports the subclasses.
        )

        return mime_bundle(self)
