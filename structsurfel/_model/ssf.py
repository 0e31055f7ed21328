"""Saves and loads models, as one chunk for each field of their dataclasses."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from structsurfel._base.errors import InputError
from structsurfel._base.files import PathLike, as_path, decoding, open_file, replacing
from structsurfel._base.suffixes import right_loaders
from structsurfel._base.up import Up, checked_up
from structsurfel._io.side_files import checked_root

from . import chunks
from .checks import check_model
from .model import Model

# Working these out takes longer than reading a small model does.
_type_hints = functools.cache(get_type_hints)


def load_model(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Model:
    """Reads a model that `Model.save` wrote, or the model of an animation file.

    `up` overrules the file's own. `root` is as in `load_mesh`, though no .ssf names other files.
    """
    return load_file(as_path(path), up, root)[0]


def load_file(
    path: Path, up: str | None = None, root: PathLike | None = None
) -> tuple[Model, dict[str, Any]]:
    """The model, and all the file's chunks by name."""
    up = checked_up(up)
    checked_root(root)
    with open_file(path) as file, decoding(path, "model file"):
        # Some other large file is refused before it is read.
        is_model = file.read(len(chunks.MAGIC)) == chunks.MAGIC
        if not is_model and path.suffix.lower() != ".ssf" and (loaders := right_loaders(path)):
            raise InputError(f"not a model; read it with {loaders}, and make one with bake")
        file.seek(0)
        values = chunks.decode(file.read() if is_model else b"")
        return _model(values if up is None else {**values, "up": up}), values


def save_model(model: Model, path: PathLike, further: Mapping[str, Any] | None = None) -> None:
    path = as_path(path)
    if path.suffix.lower() != ".ssf" and right_loaders(path):
        raise InputError(f"cannot save {path}: save writes .ssf files, and ss.export other formats")
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(chunks.encode({**dict(_flatten(model, "")), **(further or {})}))


def model_to_bytes(model: Model) -> bytes:
    return b"".join(chunks.encode(dict(_flatten(model, ""))))


def model_from_bytes(contents: bytes, name: str) -> Model:
    with decoding(name, "model"):
        return _model(chunks.decode(contents))


def _model(values: dict[str, Any]) -> Model:
    model: Model = _assemble(Model, values, "")
    check_model(model)
    return model


def _fields(kind: Any, prefix: str) -> Iterator[tuple[dataclasses.Field[Any], str, Any]]:
    """Each stored field, with its chunk's name and its type."""
    hints = _type_hints(kind)
    for field in dataclasses.fields(kind):
        if field.init and field.metadata.get("stored", True):
            yield field, prefix + field.name.lstrip("_"), hints[field.name]


def _flatten(owner: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for field, name, hint in _fields(type(owner), prefix):
        value = getattr(owner, field.name)
        is_optional = isinstance(value, Mapping) or field.default == ()
        if value is None or (is_optional and not value):
            continue
        if dataclasses.is_dataclass(value):
            yield from _flatten(value, f"{name}.")
        elif get_origin(hint) is Mapping:
            yield from ((f"{name}.{key}", array) for key, array in value.items())
        else:
            yield name, value


def _assemble(kind: Any, values: dict[str, Any], prefix: str) -> Any:
    arguments = {}
    for field, name, hint in _fields(kind, prefix):
        if dataclasses.is_dataclass(hint):
            arguments[field.name] = _assemble(hint, values, f"{name}.")
        elif hint == Up | None:
            arguments[field.name] = values.get(name)
        elif get_origin(hint) is UnionType:  # A dataclass or None.
            if any(key.startswith(f"{name}.") for key in values):
                arguments[field.name] = _assemble(get_args(hint)[0], values, f"{name}.")
        elif get_origin(hint) is Mapping:
            arguments[field.name] = {
                key.removeprefix(f"{name}."): value
                for key, value in values.items()
                if key.startswith(f"{name}.") and isinstance(value, np.ndarray)
            }
        elif name in values:
            arguments[field.name] = _typed(values[name], hint, name)
        elif field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"the model is damaged: it has no {name}")
    try:
        return kind(**arguments)
    except InputError as error:
        where = f"in {prefix[:-1]}, " if prefix else ""
        raise type(error)(f"the model is damaged: {where}{error}") from error


def _typed(value: Any, hint: Any, name: str) -> Any:
    """`value` as the type that its field declares."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is tuple and isinstance(value, list):
        return tuple(_typed(item, arguments[0], name) for item in value)
    if origin is dict and isinstance(value, dict):
        return {key: _typed(item, arguments[1], name) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        # NDArray[T] is ndarray[shape, dtype[T]], or an alias that takes T alone.
        element = arguments and (get_args(arguments[-1]) or arguments)[-1]
        if value.dtype.type is element and (value.dtype.kind != "f" or np.isfinite(value).all()):
            return value
    elif hint is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    elif hint is not float and type(value) is hint and (hint is not int or abs(value) < 2**63):
        return value
    raise InputError(f"the model is damaged: {name} has the wrong type, or is not finite")
