"""Puts a row back on one line, where its quoted cells hold line breaks."""

import re
from typing import TextIO

_LONGEST_CELL = 1 << 16
_ODD_QUOTES = re.compile(r'(?m)^[^"\n]*+(?:"[^"\n]*+"[^"\n]*+)*+"')
# A comment; or a quote at the start of a cell, up to the one that ends the cell or the text's end.
_TOKEN = re.compile(
    r"(?m)^[ \t]*(?:#(?!N/A)|//|%).*| #.*"
    r'|(?<![^\s,;|])(?P<cell>"(?:[^"]++|"")*+)(?:"(?![^\s,;|])|(?P<open>\Z))'
)
# Decoding leaves no carriage returns, so they can mark the breaks.
_BROKEN_ROW = re.compile(r"(?m)^[^\r\n]*+\r.*")


def with_whole_rows(block: str, text: TextIO) -> str:
    """Reads on from `text` if the block ends within a cell. Empty lines keep the lines' numbers."""
    if '"' not in block or not _ODD_QUOTES.search(block):
        return block
    *_, last = None, *_TOKEN.finditer(block)
    rest = ""
    if last and last["open"] is not None:
        quotes = 1
        while quotes % 2 and len(rest) < _LONGEST_CELL and (line := text.readline()):
            rest, quotes = rest + line, quotes + line.count('"')
    return _BROKEN_ROW.sub(_unbroken, _TOKEN.sub(_marked, block + rest))


def _marked(token: re.Match[str]) -> str:
    is_closed_cell = token["cell"] and token["open"] is None and len(token[0]) < _LONGEST_CELL
    return token[0].replace("\n", "\r") if is_closed_cell else token[0]


def _unbroken(row: re.Match[str]) -> str:
    return row[0].replace("\r", " ") + "\n" * row[0].count("\r")
