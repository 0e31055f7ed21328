"""Closes a cell's views when the cell runs again. The kernel would keep every widget for ever."""

from typing import Any, Protocol

from IPython.core.getipython import get_ipython


class _Closable(Protocol):
    def close(self) -> None: ...


# For each cell, the request that ran it last, and the views that this made.
_made: dict[str, tuple[str, list[_Closable]]] = {}


def close_with_cell(view: _Closable) -> None:
    """Does nothing where the notebook does not say which cell is running."""
    shell: Any = get_ipython()
    request = getattr(shell, "parent_header", None) or {}
    if cell := request.get("metadata", {}).get("cellId"):
        run = request["header"]["msg_id"]
        last_run, views = _made.get(cell, (run, []))
        while views and last_run != run:
            views.pop().close()
        _made[cell] = run, [*views, view]
