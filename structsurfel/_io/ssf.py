"""Loads models and animations from .ssf files, and checks them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from structsurfel._base.arrays import finite
from structsurfel._base.errors import InputError
from structsurfel._base.files import PathLike, as_path, decoding, open_file
from structsurfel._base.rotations import homogeneous
from structsurfel._base.up import checked_up
from structsurfel._drivers.animation import Animation
from structsurfel._model import chunks, ssf
from structsurfel._model.checks import check_model
from structsurfel._model.model import Model
from structsurfel._sources.stored_mesh import restored

from .formats import advice
from .side_files import SideFiles, checked_root


def load_model(path: PathLike, *, up: str | None = None, root: PathLike | None = None) -> Model:
    """Reads a model that `Model.save` wrote, or the model of an animation file.

    `up` overrules the file's own. `root` is as in `load_mesh`, though no .ssf names other files.
    """
    return _load_file(as_path(path), up, root)[0]


def _load_file(
    path: Path, up: str | None = None, root: PathLike | None = None
) -> tuple[Model, dict[str, Any]]:
    """The model, and all the file's chunks by name."""
    up = checked_up(up)
    checked_root(root)
    with open_file(path) as file, decoding(path, "model file"):
        # Some other large file is refused before it is read.
        is_model = file.read(len(chunks.MAGIC)) == chunks.MAGIC
        file.seek(0)
        if (
            not is_model
            and path.suffix.lower() != ".ssf"
            and (way := advice(file, SideFiles(path, None)))
        ):
            raise InputError(f"not a model; {way}, and make one with bake")
        values = chunks.decode(file.read() if is_model else b"")
        return _model(values if up is None else {**values, "up": up}), values


def load_animation(
    path: PathLike, *, up: str | None = None, root: PathLike | None = None
) -> Animation:
    """Reads an .ssf file that `Animation.save` wrote. `up` and `root` are as in `load_model`."""
    loaded = load_either(path, up=up, root=root)
    if isinstance(loaded, Model):
        raise InputError(f"{path}: it holds a model and no animation; read it with ss.load_model")
    return loaded


def load_either(
    path: PathLike, *, up: str | None = None, root: PathLike | None = None
) -> Animation | Model:
    """An .ssf file's animation, or its model if it has none."""
    path = as_path(path)
    model, values = _load_file(path, up, root)
    if "animation.tracks" not in values:
        return model
    with decoding(path, "animation file"):
        tracks = finite(values["animation.tracks"], "tracks", (None, len(model.blocks), 3, 4))
        fps, start = values["animation.fps"], values["animation.start"]
        shapes, vertices = values.get("animation.shapes"), values.get("animation.vertices")
        return Animation(model, homogeneous(tracks), fps, start, shapes=shapes, vertices=vertices)


def model_to_bytes(model: Model) -> bytes:
    return b"".join(chunks.encode(ssf.chunks_of(model)))


def model_from_bytes(contents: bytes, name: str) -> Model:
    with decoding(name, "model"):
        return _model(chunks.decode(contents))


def _model(values: dict[str, Any]) -> Model:
    fields = ssf.fields_of(values)
    try:
        model = Model(**fields)
    except InputError as error:
        raise InputError(f"the model is damaged: {error}") from error
    check_model(model)
    if model._source:
        restored(model._source)
    return model._taught()
