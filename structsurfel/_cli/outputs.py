"""Keeps a command from replacing what the user could not get back by running another."""

import hashlib
import os
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from structsurfel._base.errors import FileError
from structsurfel._base.files import check_writable, decoding, open_file
from structsurfel._base.suffixes import SOURCE_SUFFIXES
from structsurfel._io.signatures import is_own
from structsurfel._model.chunks import find_json

_MODEL_SUFFIXES = frozenset({*SOURCE_SUFFIXES, ".ssf"})
_SOURCE, _INPUTS = "baked_from.source", "baked_from.inputs"


def check_outputs(outputs: Iterable[Path], options: Namespace, read: Iterable[Path] = ()) -> None:
    """Raises for the first that cannot be written, or that only --force may replace.

    The inputs are the files that a flag names, and those that were `read`, such as textures.
    """
    given = [*(value for flag, value in vars(options).items() if flag != "output"), *read]
    inputs = [path for path in given if isinstance(path, Path) and path.is_file()]
    baked_from = [(path, _stored(path, _INPUTS)) for path in inputs if _suffix(path) == ".ssf"]
    for output in outputs:
        check_writable(output)
        if options.force or not output.exists():
            continue
        if any(map(output.samefile, inputs)):
            raise _refusal(output, "is an input of this command")
        for model, fingerprints in baked_from:
            if _fingerprint(output, model) in fingerprints:
                raise _refusal(output, f"is what {model} was baked from")
        target = output.resolve()
        if _suffix(target) in _MODEL_SUFFIXES - {_suffix(output)}:
            raise _refusal(output, f"is a link to {target}")
        if _suffix(output) in _MODEL_SUFFIXES and target.stat().st_size and not is_own(target):
            raise _refusal(output, "does not have structsurfel's signature")


def check_default_bake(output: Path, options: Namespace) -> None:
    """A name that the user did not type may replace only a bake of the same source."""
    if options.force or not output.exists() or not output.stat().st_size:
        return
    if _fingerprint(options.source, output) not in _stored(output, _SOURCE):
        raise _refusal(output, f"is not marked as a bake of {options.source}")


def provenance(source: Path, inputs: Iterable[Path], model: Path) -> dict[str, list[str]]:
    """The chunks by which later commands know the files that a bake has read."""
    return {
        _SOURCE: [_fingerprint(source, model)],
        _INPUTS: sorted({_fingerprint(path, model) for path in inputs}),
    }


def _fingerprint(path: Path, model: Path) -> str:
    """A hash of the way from the model to a file. It moves with a project, and shows no names."""
    path, folder = path.resolve(), model.resolve().parent
    way = Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path
    return hashlib.sha256(os.fsencode(way.as_posix())).hexdigest()[:16]


def _stored(model: Path, chunk: str) -> list[Any]:
    with open_file(model) as file, decoding(model, "model file"):
        fingerprints = find_json(file, chunk)
    return fingerprints if isinstance(fingerprints, list) else []


def _suffix(path: Path) -> str:
    return path.suffix.lower()


def _refusal(output: Path, reason: str) -> FileError:
    return FileError(f"{output} {reason}; give another name with -o, or replace it with --force")
