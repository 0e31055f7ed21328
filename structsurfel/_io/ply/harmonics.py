"""How PLY files name the harmonics of Gaussians."""

from collections.abc import Sequence

from structsurfel._base.errors import InputError


def rest_names(names: Sequence[str]) -> list[str]:
    """The f_rest columns, term by term. The file numbers them channel by channel."""
    found = {name for name in names if name.startswith("f_rest_")}
    terms = len(found) // 3
    ordered = [f"f_rest_{channel * terms + term}" for term in range(terms) for channel in range(3)]
    if terms not in (0, 3, 8, 15, 24) or found != set(ordered):
        raise InputError(
            f"its {len(found)} f_rest columns are no whole degree of harmonics, as 9, 24 or 45 are"
        )
    return ordered
