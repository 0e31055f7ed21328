"""Reading and atomic writing, with errors that name the file."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .errors import Error, FileError, InputError, InputTypeError, MissingFileError, OutOfMemoryError

PathLike: TypeAlias = str | os.PathLike[str]

_opened: ContextVar[list[Path] | None] = ContextVar("opened", default=None)


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"path must be a file name, not {type(path).__name__}")
    if "\0" in os.fsdecode(path):
        raise InputError(f"{path!r} is not a valid file name")
    return Path(os.path.expanduser(os.fsdecode(path)))  # noqa: PTH111 (Path's version raises)


@contextmanager
def noting_reads() -> Iterator[list[Path]]:
    """Gives a list that grows by each file that is opened, such as a mesh's textures."""
    paths: list[Path] = []
    token = _opened.set(paths)
    try:
        yield paths
    finally:
        _opened.reset(token)


def open_file(path: Path) -> BinaryIO:
    if (paths := _opened.get()) is not None:
        paths.append(path)
    try:
        if path.is_file():
            return path.open("rb")
        exists = path.exists()
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from error
    if exists:
        raise FileError(f"cannot read {path}: it is a folder or a device, not a file")
    raise MissingFileError(f"cannot read {path}: there is no such file")


@contextmanager
def decoding(name: object, kind: str) -> Iterator[None]:
    """Turns whatever goes wrong in a parser into an Error that starts with the file's name."""
    try:
        yield
    except Error as error:
        raise type(error)(f"{name}: {error}") from error
    except MemoryError as error:
        raise OutOfMemoryError(f"{name}: there is not enough memory to read it") from error
    except Warning:  # The caller has asked for warnings to be raised.
        raise
    except Exception as error:  # Parsers raise nearly every built-in type on damaged input.
        detail = str(error) if isinstance(error, ValueError | OSError) else repr(error)
        raise InputError(f"{name}: not a valid {kind}, or damaged ({detail:.200})") from error


def check_writable(path: Path) -> None:
    """Fails early, so that no long work is lost to a mistyped name."""
    try:
        if not path.parent.is_dir():
            raise MissingFileError(f"cannot write {path}: there is no folder {path.parent}")
        if path.exists() and not path.is_file():
            raise FileError(f"cannot write {path}: it is a folder or a device, not a file")
    except Error:
        raise
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a scratch name to write to, which replaces `path` only if the block succeeds."""
    check_writable(path)
    target = path.resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except Error:
        raise
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def number_place(path: Path) -> re.Match[str] | None:
    """The last run of "#" in the file's name, or else its last lone one that is not as in "#7"."""
    runs = [*re.finditer(r"#(?!\d)", path.stem), *re.finditer("##+", path.stem)]
    return runs[-1] if runs else None


def numbered(path: Path, number: int) -> Path:
    """The name of one frame of a sequence."""
    stem, run = path.stem, number_place(path)
    if run is None:
        return path.with_stem(f"{stem}_{number:04}")
    return path.with_stem(f"{stem[: run.start()]}{number:0{len(run[0])}}{stem[run.end() :]}")
