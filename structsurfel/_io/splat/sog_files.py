"""Where the parts of a SOG are: beside its meta.json, or with it in a zip."""

import json
import posixpath
import zipfile
from typing import Any, BinaryIO

from structsurfel._base.errors import InputError, LimitError
from structsurfel._base.files import open_file
from structsurfel._io.reading import file_size
from structsurfel._io.side_files import SideFiles

META = "meta.json"
_LONGEST_META = 1 << 22
# The images are compressed already, so a zip cannot shrink them much.
_MOST_EXPANSION = 16


class Folder:
    def __init__(self, file: BinaryIO, files: SideFiles) -> None:
        self.meta, self._files = _parsed(file.read(_LONGEST_META + 1)), files

    def read(self, name: str) -> bytes:
        with open_file(self._files.image(name)) as file:
            return file.read()


class Zip:
    """Nothing is written to the disk, so a member's name leads nowhere."""

    def __init__(self, file: BinaryIO) -> None:
        try:
            self._archive = zipfile.ZipFile(file)
        except zipfile.BadZipFile:
            raise InputError("it is no zip, as a .sog is, or it is cut short") from None
        self._room = _MOST_EXPANSION * file_size(file) + _LONGEST_META
        self._members = {_plain(each.filename): each for each in self._archive.infolist()}
        metas = [name for name in self._members if posixpath.basename(name) == META]
        if META not in metas and len(metas) != 1:
            raise InputError(
                f"a SOG has one {META}, and this zip has {len(metas)}; unpack it, and open a "
                "file or folder from it"
            )
        self._folder = "" if META in metas else posixpath.dirname(metas[0])
        self.meta = _parsed(self.read(META))

    def read(self, name: str) -> bytes:
        member = self._members.get(_plain(posixpath.join(self._folder, name)))
        if member is None:
            raise InputError(f"the zip lacks {name!r:.100}")
        # Python puts no bound on what the other methods expand to at once.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("the zip is neither stored nor deflated; unpack it to a folder")
        self._room -= member.file_size
        if self._room < 0:
            raise LimitError(
                f"the zip expands to over {_MOST_EXPANSION} times its size, which is the limit"
            )
        with self._archive.open(member) as file:
            return file.read(member.file_size)


def _plain(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/")).lower()


def _parsed(contents: bytes) -> dict[str, Any]:
    if len(contents) > _LONGEST_META:
        raise InputError(f"it is too long for the {META} of a SOG")
    meta = json.loads(contents)
    if isinstance(meta, dict) and "lodLevels" in meta:
        raise InputError(f"it lists the parts of a streamed SOG; open the {META} of one of them")
    if not isinstance(meta, dict) or not isinstance(meta.get("means"), dict):
        raise InputError(f"it is not the {META} of a SOG, which has 'means'")
    return meta
