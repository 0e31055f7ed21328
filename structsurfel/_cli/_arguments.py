"""The commands' flags and help."""

import argparse
import importlib.metadata
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from .._demos import DEMOS
from .._files import as_path
from .._libraries import library
from . import _commands

_VECTOR: dict[str, Any] = {"nargs": 3, "type": float, "metavar": ("X", "Y", "Z")}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="structsurfel",
        description="Animate a painted mesh as rigid blocks joined by a surface that never tears.",
        epilog="To see it work: structsurfel demo cloth -o cloth.gif",
    )
    parser.add_argument("--version", action="version", version=_version())
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[..., None], summary: str, *examples: str) -> argparse.ArgumentParser:
        lines = [f"  structsurfel {run.__name__} {example}" for example in examples]
        added = commands.add_parser(
            run.__name__,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog="\n".join(["examples:", *lines]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        added.set_defaults(run=run)
        return added

    _add_bake(
        command(
            _commands.bake,
            "turn a painted mesh into a model",
            "spot.obj --hardness hardness.png --texture color.png --count 200k",
        )
    )
    info = command(_commands.info, "describe a model and its blocks, or a mesh", "spot.ssf")
    info.add_argument("file", type=as_path, help="an .ssf model, or a mesh")

    render = command(
        _commands.render,
        "draw a model as a picture or an animation",
        "spot.ssf -o blocks.png --color-by block",
        "spot.ssf -o turntable.gif",
        "flag.ssf -o flag.mp4 --pin 0 18 --wind 6 0 1 --seconds 4",
    )
    _add_model(render, "a .png, .gif or .mp4; several PNG frames are numbered")
    _add_picture(render).add_argument("--view", **_VECTOR, help="the way the camera looks")
    _add_motion(render)

    export = command(
        _commands.export,
        "write a model's surfels as PLY, at rest or frame by frame",
        "spot.ssf -o spot.ply",
        "spot.ssf -o walk-###.ply --transforms walk.npy",
    )
    _add_model(export, "a .ply; several frames are numbered, in place of any run of #")
    _add_motion(export)

    demo = command(_commands.demo, "bake and draw a built-in demo", "cloth --frames 8 -o cloth.gif")
    demo.add_argument("name", choices=sorted(DEMOS), help="which demo")
    demo.add_argument(
        "-o", "--output", type=as_path, help="a .gif, .mp4 or .png (default: NAME.gif)"
    )
    _add_device(demo)
    _add_picture(demo)
    _add_time(demo, "the demo's own")
    return parser.parse_args(arguments)


def _version() -> str:
    try:
        return f"structsurfel {importlib.metadata.version('structsurfel')}"
    except importlib.metadata.PackageNotFoundError:
        return "structsurfel, not installed"


def _add_bake(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("mesh", type=as_path, help="an OBJ, glTF, GLB, PLY or STL file")
    add("-o", "--output", type=as_path, help="the model (default: the mesh's name with .ssf, here)")
    image: dict[str, Any] = {"type": as_path, "metavar": "IMAGE"}
    add("--hardness", **image, required=True, help="one flat colour for each block; white is soft")
    add("--softness", **image, help="dots on white, whose colours give their places in the cage")
    add("--texture", **image, help="the surface's colours, in place of the mesh's own")
    density = parser.add_mutually_exclusive_group()
    density.add_argument("--count", type=_count, help="about this many surfels: 6000, 200k, 1M")
    density.add_argument("--spacing", type=_positive, help="between surfels, in the mesh's units")
    add("--blocks", type=_count, metavar="N", help="merge the smallest blocks until N are left")


def _add_model(parser: argparse.ArgumentParser, output: str) -> None:
    parser.add_argument("model", type=as_path, help="an .ssf file from bake")
    parser.add_argument("-o", "--output", type=as_path, required=True, help=output)
    parser.add_argument(
        "--up", choices=("x", "y", "z"), default="y", help="the model's upward axis (default: y)"
    )
    _add_device(parser)


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        choices=("auto", "cpu", "gpu"),
        default="auto",
        help="what poses the frames (default: the CPU, or a GPU for pictures of a large model)",
    )


def _add_picture(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("picture")
    add = group.add_argument
    add(
        "--size",
        type=_size,
        default="640x480",
        help="in pixels: WxH, or one side (default: 640x480)",
    )
    add(
        "--color-by",
        choices=("color", "block", "generated"),
        default="color",
        help="the surface's colours (default), its blocks, or the surfels that fill gaps",
    )
    add("--background", type=_color, metavar="COLOR", help="a name or hex code: black, #204060")
    add(
        "--detail",
        type=_positive,
        metavar="PIXELS",
        help="a fast preview: merge surfels until they lie up to this far apart, such as 2",
    )
    add("--budget", type=_count, metavar="N", help="a fast preview: draw at most N surfels")
    return group


def _add_time(parser: argparse.ArgumentParser, seconds: str) -> None:
    add = parser.add_argument_group("time").add_argument
    add("--seconds", type=_positive, help=f"how much of the motion to cover (default: {seconds})")
    add("--frames", type=_count, metavar="N", help="spread over it (default: 25 a second)")
    add("--fps", type=_positive, help="frames a second (default: as in real time)")


def _add_motion(parser: argparse.ArgumentParser) -> None:
    _add_time(parser, "3")
    parser.add_argument_group("motion from a file").add_argument(
        "--transforms",
        type=as_path,
        metavar="NPY",
        help="a NumPy array of rest-to-posed matrices: (frames, blocks, 4, 4) or (blocks, 4, 4)",
    )
    add = parser.add_argument_group(
        "motion by mass-spring", "Any of these puts the blocks on springs."
    ).add_argument
    add("--pin", nargs="+", action="extend", metavar="BLOCK", help="names or indices, as in info")
    add("--wind", **_VECTOR, help="the air's velocity, in the model's units a second")
    add("--gravity", **_VECTOR, help="(default: 9.81 against the upward axis)")
    add("--floor", type=float, metavar="HEIGHT", help="a floor to land on")
    add("--stiffness", type=float, help="how the springs resist stretching")
    add("--bending", type=float, help="how the springs resist folding")
    add("--damping", type=float, help="the rate at which motion dies away, per second")


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def _count(text: str) -> int:
    if re.fullmatch(r"\d{1,3}(,\d{3})+", text):
        text = text.replace(",", "")
    value = round(_positive(re.sub("(?i)k$", "e3", re.sub("(?i)m$", "e6", text))), 6)
    if value < 1 or not value.is_integer():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(value)


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([1-9]\d*)(?:[xX]([1-9]\d*))?", text)
    if not found:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 512 or 1280x720")
    return int(found[1]), int(found[2] or found[1])


def _color(text: str) -> tuple[int, ...]:
    colors = library("PIL.ImageColor", "pillow", "reading colour names")
    try:
        return tuple(colors.getrgb(re.sub("^(?=[0-9a-fA-F]{6}$)", "#", text)))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a colour name or hex code") from None
