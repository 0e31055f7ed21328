"""The flags of `bake` that ask for a skeleton, and the rigging that they make."""

from argparse import ArgumentParser, Namespace
from typing import Any

import structsurfel as ss
from structsurfel._base.files import as_path
from structsurfel._model.carrier import BLENDS
from structsurfel._rigging.auto_rig import KINDS
from structsurfel._rigging.skins import Rigging

from . import sources
from .printing import say
from .progress import stage_bars

_OWN_FLAGS = {
    "auto_rig": ("kind", "mark", "skeleton", "head", "add_extremity", "remove_extremity"),
    "cage": ("scheme", "rounds", "parent", "pivot"),
}
VECTOR: dict[str, Any] = {"nargs": 3, "type": float, "metavar": ("X", "Y", "Z")}


def add_choices(choice: Any) -> None:
    """Those that stand in for --hardness."""
    choice.add_argument("--skin", action="store_true", help="use a glTF file's bones and clips")
    choice.add_argument("--shapes", action="store_true", help="use only its morph targets")
    choice.add_argument("--auto-rig", action="store_true", help="find a skeleton in the shape")
    choice.add_argument(
        "--cage",
        nargs="?",
        const=True,
        type=as_path,
        metavar="OBJ",
        help="a low-polygon mesh with groups that carries the source; with no file, the source "
        "is the cage, and its smooth surface is baked",
    )


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--blend",
        choices=BLENDS,
        help="how the blocks' motions mix (default: elastic, or linear for a skin or a cage)",
    )
    add = parser.add_argument_group("skins and cages").add_argument
    add("--scheme", choices=("catmull-clark", "loop"), help="of a cage (default: catmull-clark)")
    add("--rounds", type=int, metavar="N", help="of a cage's subdivision (default: 3)")
    add(
        "--parent",
        nargs=2,
        action="append",
        metavar=("GROUP", "PARENT"),
        help="(default: by numeric names, so that 1 is the parent of 11)",
    )
    add("--pivot", nargs=4, action="append", metavar=("GROUP", "X", "Y", "Z"), help="of a group")
    add = parser.add_argument_group("auto-rig").add_argument
    add("--kind", choices=KINDS, help="(default: a guess)")
    add(
        "--mark",
        nargs=4,
        action="append",
        metavar=("NAME", "X", "Y", "Z"),
        help="a place in the file's coordinates: chin, groin, wrist.L, elbow.R, knee.L and so on",
    )
    add("--skeleton", type=as_path, metavar="GLTF", help="find only the blocks, for its bones")
    add("--head", **VECTOR, help="a place on the head (default: a guess)")
    add("--add-extremity", **VECTOR, action="append", help="a limb's end that was missed")
    add("--remove-extremity", **VECTOR, action="append", help="one that should get no bones")


def rigged_source(options: Namespace) -> tuple[ss.Mesh | ss.Points, Rigging | None]:
    """The source, and the skin or cage that it or the flags bring."""
    for mode, flags in _OWN_FLAGS.items():
        for flag in flags:
            if getattr(options, flag) is not None and not getattr(options, mode):
                raise ss.InputError(f"--{flag} needs --{mode}".replace("_", "-"))
    if options.gaps and options.hardness is None:
        raise ss.InputError("--gaps needs --hardness; a skeleton brings its own soft joints")
    if options.cage is True:
        cage = _cage(options.source, options)
        return cage.surface(), cage
    source = sources.load_source(options.source, options, options.points)
    if options.cage:
        return source, _cage(options.cage, options)
    if not options.skin:
        return source, None
    if not isinstance(source, ss.Mesh) or source.skin is None:
        raise ss.InputError(f"{options.source} has no skin; give a rigged glTF, or use --auto-rig")
    return source, source.skin


def named_vectors(given: list[list[str]], flag: str) -> dict[str, list[float]]:
    names = [name for name, *_ in given]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ss.InputError(f"{flag} names {twice[0]!r} twice; give its three numbers at once")
    try:
        return {name: [float(word) for word in words] for name, *words in given}
    except ValueError as error:
        raise ss.InputError(f"{flag} takes a name and three numbers: {error}") from None


def _cage(path: Any, options: Namespace) -> ss.Cage:
    settings = {
        "scheme": options.scheme,
        "rounds": options.rounds,
        "parents": options.parent and dict(options.parent),
        "pivots": options.pivot and named_vectors(options.pivot, "--pivot"),
    }
    given = {key: value for key, value in settings.items() if value is not None}
    return ss.load_cage(path, up=options.up, root=options.root, **given)


def auto_rig(source: ss.Mesh | ss.Points, options: Namespace) -> Rigging:
    marks = named_vectors(options.mark or [], "--mark")
    skeleton = options.skeleton and _skeleton_in(options.skeleton, options)
    with stage_bars() as progress:
        rig = ss.auto_rig(
            source,
            kind=options.kind,
            marks={name: in_source(place, source) for name, place in marks.items()},
            head=options.head,
            add=options.add_extremity or (),
            remove=options.remove_extremity or (),
            skeleton=skeleton,
            progress=progress,
        )
    if skeleton:
        return rig
    say(f"A {rig.kind} skeleton, with the head at {_words(rig.head)}, and extremities at")
    for place in rig.extremities:
        say(f"  {_words(place)}")
    return rig


def in_source(place: list[float], source: ss.Mesh | ss.Points) -> list[float]:
    """A place in the file's coordinates, less the `origin` that a far source is kept from."""
    return [value - start for value, start in zip(place, source.origin, strict=True)]


def _skeleton_in(path: Any, options: Namespace) -> ss.Skeleton:
    skin = ss.load_mesh(path, root=options.root).skin
    if skin is None:
        raise ss.InputError(f"{path} has no bones; give a rigged glTF")
    return skin.skeleton


def _words(place: Any) -> str:
    return " ".join(f"{value:.4f}" for value in place)
