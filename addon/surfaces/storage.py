# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a bake in the .blend file, as the bytes of an .ssf in a mesh's integer attributes.

Those survive saving, appending and undo. Python's own references do not, so players are found
again by a token that is stored beside the bytes.
"""

import uuid
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import bpy
import numpy as np
from bpy.types import Mesh, Object

import structsurfel as ss
from structsurfel._host import model_from_bytes, model_to_bytes

from ..base.arrays import read_array

FORMAT_VERSION = 1

# Each vertex wastes 12 bytes on its position, so it carries many words.
_ATTRIBUTES = [f"words_{number}" for number in range(32)]

_Kept = TypeVar("_Kept")

_players: dict[str, ss.Player] = {}
_kept: WeakKeyDictionary[ss.Player, Any] = WeakKeyDictionary()


def store(name: str, model: ss.Model) -> Mesh:
    player, contents = ss.Player(model), model_to_bytes(model)
    padded = contents + bytes(-len(contents) % (4 * len(_ATTRIBUTES)))
    columns = np.frombuffer(padded, "<i4").reshape(len(_ATTRIBUTES), -1)
    mesh = bpy.data.meshes.new(f".{name} bake")
    mesh.vertices.add(columns.shape[1])
    for attribute, words in zip(_ATTRIBUTES, columns, strict=True):
        mesh.attributes.new(attribute, "INT", "POINT").data.foreach_set("value", words)
    mesh["format_version"], mesh["token"] = FORMAT_VERSION, uuid.uuid4().hex
    mesh["padding"] = len(padded) - len(contents)
    _players[mesh["token"]] = player
    return mesh


def player_of(mesh: Mesh) -> ss.Player:
    if mesh.get("format_version") != FORMAT_VERSION:
        raise ss.InputError("this bake is from another version of the add-on; bake again")
    if mesh["token"] not in _players:
        padded = b"".join(
            read_array(mesh.attributes[attribute].data, "value", 1, np.int32).tobytes()
            for attribute in _ATTRIBUTES
        )
        contents = padded[: len(padded) - mesh["padding"]]
        _players[mesh["token"]] = ss.Player(model_from_bytes(contents, "the stored bake"))
    return _players[mesh["token"]]


def kept_for(mesh: Mesh, make: Callable[[], _Kept]) -> _Kept:
    """Calls `make` once for as long as the bake has its player."""
    player = player_of(mesh)
    if player not in _kept:
        _kept[player] = make()
    kept: _Kept = _kept[player]
    return kept


def drop_unused_players() -> None:
    in_use = {mesh.get("token") for mesh in bpy.data.meshes if mesh.name.startswith(".")}
    for token in _players.keys() - in_use:
        del _players[token]


def drop_players() -> None:
    _players.clear()


def model_of(surface: Object) -> ss.Model:
    return player_of(surface.structsurfel_bake.stored).model
