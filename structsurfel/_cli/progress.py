"""Progress bars, which show only on a terminal."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from structsurfel._base.libraries import library

_Item = TypeVar("_Item")


def _bar(**options: Any) -> Any:
    return library("tqdm", "tqdm", "the command line").tqdm(disable=None, leave=False, **options)


@contextmanager
def stage_bars() -> Iterator[Callable[[str, float], None]]:
    """Gives a `progress` function for a bake."""
    with _bar(total=1.0, desc="loading", bar_format="{l_bar}{bar}| {elapsed}") as bar:

        def advance(stage: str, fraction: float) -> None:
            bar.n = fraction
            bar.set_description(stage)

        yield advance


@contextmanager
def counted(items: Iterable[_Item], total: int, label: str) -> Iterator[Iterable[_Item]]:
    with _bar(iterable=items, total=total, desc=label, unit="frame") as bar:
        yield bar
