"""Looks into a model's records."""

import dataclasses

import numpy as np


def arrays_in(value):
    """At any depth."""
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, dict) or dataclasses.is_dataclass(value):
        for each in (value if isinstance(value, dict) else vars(value)).values():
            yield from arrays_in(each)


def with_field(record, path, value):
    """A copy in which the field at a dotted path is `value`."""
    name, _, rest = path.partition(".")
    inner = with_field(getattr(record, name), rest, value) if rest else value
    return dataclasses.replace(record, **{name: inner})
