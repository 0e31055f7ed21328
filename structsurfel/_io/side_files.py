"""Finds the files that a model file names, and keeps it from naming any file on disk."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from structsurfel._base.errors import FileError, MissingFileError
from structsurfel._base.files import PathLike, as_path

_LONGEST_NAME = 4096
_FILE_URI = re.compile(r"(?i)file:(?://(?:localhost)?(?=/))?(?:/(?=[a-z]:))?")
# A share, a device, a drive or a URL.
_NOT_LOCAL = re.compile(r"(?i)//|/\?\?/|[a-z][a-z\d+.-]*:/")


def checked_root(root: PathLike | None) -> Path | None:
    if root is None:
        return None
    folder = as_path(root)
    if not os.path.isdir(folder):  # noqa: PTH112 (Path's version raises)
        raise MissingFileError(f"root must be a folder, and {folder} is none")
    return folder


class SideFiles:
    """They come from below the model's folder or `root`.

    With no `root`, images may also come from below that folder's parent, as in `../textures`.
    """

    def __init__(self, model: Path, root: Path | None) -> None:
        self.model, self._folder = model, _real(model.parent)
        self._folders = [model.parent.absolute(), self._folder]
        if root is not None:
            self._folders += [root.absolute(), _real(root)]
        parent = self._folder.parent
        # The parent of a folder such as /tmp is the whole disk.
        is_widened = root is None and parent != parent.parent
        self._image_folders = [*self._folders, parent] if is_widened else self._folders

    def data(self, name: str, *, is_uri: bool = False) -> Path:
        """A buffer or a material library."""
        return self._find(name, is_uri, self._folder, self._folders)

    def image(self, name: str, *, is_uri: bool = False, named_in: Path | None = None) -> Path:
        """`named_in` is the side file that names it, if the model file itself does not."""
        start = self._folder if named_in is None else named_in.parent
        return self._find(name, is_uri, start, self._image_folders)

    def _find(self, name: str, is_uri: bool, start: Path, allowed: Sequence[Path]) -> Path:
        """Exporters often write a path of their own machine, so it is also sought by its end."""
        if len(name) > _LONGEST_NAME:
            raise FileError(f"cannot read {name!r:.60}...: the name is too long")
        scheme = _FILE_URI.match(name)
        text = unquote(name[scheme.end() if scheme else 0 :]) if scheme or is_uri else name
        text = text.replace("\\", "/")
        as_named, last = _normalized(start / text), PureWindowsPath(text.rpartition("/")[2]).name
        is_elsewhere = bool(_NOT_LOCAL.match(text))
        for place in (as_named, _normalized(start / last), _normalized(self._folder / last)):
            # By its text first: on Windows, a mere look at //host/share logs in there.
            if not _is_below(place, allowed) or not _is_below(_real(place), allowed):
                is_elsewhere = True
            elif os.path.isfile(place):  # noqa: PTH113 (Path's version raises)
                return place
        if is_elsewhere:
            raise FileError(
                f"cannot read {name!r:.300}: it leads out of {allowed[-1]}, and is not beside the "
                "model; put it there, or give a folder that holds it as root="
            )
        raise MissingFileError(f"cannot read {as_named}: there is no such file")


def _normalized(path: Path) -> Path:
    """Absolute and free of "..", with no look at the disk."""
    return Path(os.path.normpath(path.absolute()))


def _real(path: Path) -> Path:
    """With its links followed."""
    try:
        return Path(os.path.realpath(path))
    except ValueError:  # No file has a NUL or a lone surrogate in its name.
        return path


def _is_below(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
