"""The hook by which IPython asks an object for its picture."""

from collections.abc import Callable
from typing import Any, ClassVar


class Shown:
    """A base of what shows itself in a notebook's cell."""

    _mime_bundle: ClassVar[Callable[[Any], dict[str, Any]]]
    """Drawing lies far above these classes, so the package sets this as it is imported."""

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, Any]:
        return self._mime_bundle()
