"""What a player asks of a driver."""

from typing import Any, Protocol

from numpy.typing import ArrayLike

from structsurfel._base.errors import InputTypeError


class Driver(Protocol):
    """It may also have `shapes(seconds)` and `vertices(seconds)`, as `Player.pose` takes them."""

    def transforms(self, seconds: float, /) -> ArrayLike: ...


def check_driver(driver: object) -> None:
    if not callable(getattr(driver, "transforms", None)):
        raise InputTypeError(
            "driver must have transforms(seconds), as ss.Clip(model, name) and ss.MassSpring have"
        )


def channels_of(driver: object, seconds: float) -> dict[str, Any]:
    """What a driver gives beside its matrices, as arguments of `Player.pose`."""
    methods = {name: getattr(driver, name, None) for name in ("shapes", "vertices")}
    return {name: method(seconds) for name, method in methods.items() if callable(method)}
