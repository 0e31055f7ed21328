"""What the usual names of joints say: those of motion capture, game engines and Blender's rigs."""

import re
from functools import lru_cache
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SIDES = {"l": 1, "left": 1, "r": -1, "right": -1}
_JOINED_SIDE = re.compile(
    r"(left|right|l|r)((?:upper|lower|fore)?(?:arm|leg)|hand|foot|toes?|thigh|shin|femur|tibia"
    r"|humerus|radius|wrist|elbow|knee|ankle|hip|shoulder|clavicle)"
)
_FILLERS = {"bone", "joint", "node", "bip", "def", "mixamorig", "skeleton", "jnt", "b", "j"}
# Each is searched for in a name's words, joined.
_MEANINGS = {
    "upper": "up(per)?(arm|leg)|(arm|leg)upper|humerus|shldr|thigh|femur",
    "lower": "forearm|lo(wer)?(arm|leg)|(arm|leg)lower|elbow|radius|shin|calf|knee|tibia",
    "end": "hand|wrist|foot|ankle|hock",
    "twist": "twist|roll",
    "arm": "arm(?!ature|or)|hand|elbow|wrist|humerus|clavicle|shoulder|front|foreleg",
    "leg": "thigh|shin|calf|knee|femur|hind|rear|back|(?<!front)(?<!fore)leg",
    "head": "head$|skull",
    "tail": "(?<!pony)tail",
    "other": "^ear|wing|hair|horn|antler|skirt|cape|cloth|finger|thumb|index|tail|whisker",
}


class JointName(NamedTuple):
    key: str
    """Its words in lower case, without a namespace, a side, numbers or words such as "bone"."""
    side: int
    """1 for left, -1 for right, and 0 if it does not say."""
    meanings: frozenset[str]
    """Keys of `_MEANINGS`."""


def without_namespace(name: str) -> str:
    return re.split("[:|]", name)[-1]


@lru_cache(4096)
def parsed(name: str) -> JointName:
    words: list[str] = []
    for word in map(str.lower, _WORD.findall(without_namespace(name))):
        joined = _JOINED_SIDE.fullmatch(word)
        words += joined.groups() if joined else [word]
    side = next((_SIDES[word] for word in words if word in _SIDES), 0)
    key = "".join(word for word in words if word not in _SIDES and word not in _FILLERS)
    meanings = (meaning for meaning, pattern in _MEANINGS.items() if re.search(pattern, key))
    return JointName(key, side, frozenset(meanings))
