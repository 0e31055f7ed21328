"""A model's attributes in its frames, where each surfel has those of a baked one."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

from structsurfel._base.arrays import Indices, read_only
from structsurfel._base.locks import cached_property


class CarriedAttributes(Mapping[str, NDArray[Any]]):
    """Each array is gathered when it is first read, so that posing does not pay for it."""

    def __init__(self, baked: Mapping[str, NDArray[Any]], source: Callable[[], Indices]) -> None:
        self._baked, self._find_source = baked, source
        self._arrays: dict[str, NDArray[Any]] = {}

    @cached_property
    def source(self) -> Indices:
        """(N,) the row of the model that each comes from."""
        return read_only(self._find_source())

    def _gather(self, name: str) -> NDArray[Any]:
        return self._baked[name].take(self.source, axis=0)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            self._arrays[name] = read_only(self._gather(name))
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._baked

    def __iter__(self) -> Iterator[str]:
        return iter(self._baked)

    def __len__(self) -> int:
        return len(self._baked)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
