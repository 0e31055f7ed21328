"""Finds the files that a model file names, and keeps it from naming any file on disk."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from structsurfel._base.errors import FileError, MissingFileError
from structsurfel._base.files import PathLike, as_path
from structsurfel._base.tiles import names_tiles, tiles_in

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

    def tiles(self, name: str, *, named_in: Path | None = None) -> dict[int, Path]:
        """The images of a UDIM set, whose `name` has <UDIM> for the number of each."""
        start = self._folder if named_in is None else named_in.parent
        places, is_elsewhere = self._places(name, False, start, self._image_folders)
        for place in places:
            found = tiles_in(place.parent, place.name) if names_tiles(place.name) else {}
            if found and all(_is_file(path, self._image_folders) for path in found.values()):
                return found
        raise _not_found(name, None if is_elsewhere else places[0], self._image_folders)

    def _find(self, name: str, is_uri: bool, start: Path, allowed: Sequence[Path]) -> Path:
        places, is_elsewhere = self._places(name, is_uri, start, allowed)
        for place in places:
            if _is_file(place, allowed):
                return place
        raise _not_found(name, None if is_elsewhere else places[0], allowed)

    def _places(
        self, name: str, is_uri: bool, start: Path, allowed: Sequence[Path]
    ) -> tuple[list[Path], bool]:
        """Where the file may be, and whether the name also leads where it may not.

        Exporters often write a path of their own machine, so it is also sought by its end. Names
        from Windows and macOS may be in any letter case.
        """
        if len(name) > _LONGEST_NAME:
            raise FileError(f"cannot read {name!r:.60}...: the name is too long")
        scheme = _FILE_URI.match(name)
        text = unquote(name[scheme.end() if scheme else 0 :]) if scheme or is_uri else name
        # MeshLab writes <this> for the model's own name.
        text = text.replace("\\", "/").replace("<this>", self.model.stem)
        as_named, last = _normalized(start / text), PureWindowsPath(text.rpartition("/")[2]).name
        sought = as_named, _normalized(start / last), _normalized(self._folder / last)
        # By its text first: on Windows, a mere look at //host/share logs in there.
        places = [p for p in sought if _is_below(p, allowed) and _is_below(_real(p), allowed)]
        is_elsewhere = bool(_NOT_LOCAL.match(text)) or len(places) < len(sought)
        if not (places and os.path.isfile(places[0])):  # noqa: PTH113 (Path's version raises)
            places = [each for place in places for each in (place, _in_any_case(place, allowed))]
        return places, is_elsewhere


def _not_found(name: str, place: Path | None, allowed: Sequence[Path]) -> FileError:
    """`place` is None for a name that leads elsewhere."""
    if place is not None:
        return MissingFileError(f"cannot read {place}: there is no such file")
    return FileError(
        f"cannot read {name!r:.300}: it leads out of {allowed[-1]}, and is not beside the "
        "model; put it there, or give a folder that holds it as root="
    )


def _is_file(path: Path, allowed: Sequence[Path]) -> bool:
    return _is_below(_real(path), allowed) and os.path.isfile(path)  # noqa: PTH113


def _in_any_case(path: Path, allowed: Sequence[Path]) -> Path:
    """As the disk spells it, as far as it is there. Only allowed folders are listed."""
    found = max((each for each in allowed if path.is_relative_to(each)), key=lambda p: len(p.parts))
    for part in path.relative_to(found).parts:
        try:
            names = os.listdir(found) if _is_below(_real(found), allowed) else []  # noqa: PTH208
        except (OSError, ValueError):
            return path
        alike = sorted(name for name in names if _folded(name) == _folded(part))
        found /= part if part in alike or not alike else alike[0]
    return found


def _folded(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()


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
