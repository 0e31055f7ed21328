"""The commands' flags and help."""

import argparse
import math
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from structsurfel import __version__
from structsurfel._base.files import as_path
from structsurfel._base.libraries import library
from structsurfel._base.up import UPS
from structsurfel._demos import DEMOS
from structsurfel._render.detail import TOLERANCES

from . import commands, rigs
from .printing import say
from .rigs import VECTOR


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"{self.prog}: error: {message} (see {self.prog} --help)", stream=sys.stderr)
        self.exit(2)


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    return full_parser().parse_args(_joined(sys.argv[1:] if arguments is None else arguments))


def full_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="structsurfel",
        description="Animate a mesh, scan or splats as rigid blocks whose joints never tear.",
        epilog="To see it work: structsurfel demo cloth -o cloth.gif",
    )
    parser.add_argument("--version", action="version", version=f"structsurfel {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[..., None], summary: str, *examples: str) -> argparse.ArgumentParser:
        lines = [f"  structsurfel {run.__name__} {example}" for example in examples]
        added = subparsers.add_parser(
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
            commands.bake,
            "turn a painted or rigged mesh, point cloud or splats into a model",
            "spot.obj --hardness hardness.png --texture color.png --count 200k",
            "scan.ply --hardness label --gaps 0.05 --apart 2 3",
            "robot.spz --hardness painted.ply",
            "fox.glb --skin",
            "me.splat --auto-rig",
            "cat.obj --auto-rig --kind quadruped --mark chin 0 0.3 0.4",
            "hand.ply --cage cage.obj",
        )
    )
    info = command(
        commands.info,
        "describe a model and its blocks, or any other file",
        "spot.ssf",
        "me.ssf --motion dance.bvh",
    )
    info.add_argument(
        "file", type=as_path, help="an .ssf model or animation, a mesh, points or splats"
    )
    _add_up(info)
    _add_root(info)
    _add_height_map(info)
    _add_clip(info.add_argument_group("how a motion's joints are matched").add_argument)
    info.set_defaults(in_place=False)

    render = command(
        commands.render,
        "draw models, meshes, points or splats as a picture or a film",
        "spot.ssf -o blocks.png --color-by block",
        "spot.ssf -o turntable.gif",
        "fox.ssf -o walk.gif --clip Walk",
        "me.ssf -o walk.gif --motion walk",
        "me.ssf -o dance.mp4 --motion dance.bvh",
        "cat.ssf -o cat.png --rotate neck 0 0 30",
        "flag.ssf -o flag.mp4 --pin 0 18 --wind 6 0 1 --seconds 4",
        "fox.ssf garden.spz table.glb -o scene.gif --clip Walk",
    )
    add = render.add_argument
    add("file", type=as_path, help="an .ssf model or animation, a mesh, points or splats")
    add(
        "others",
        type=as_path,
        nargs="*",
        default=[],
        help="more such files for the same scene; the flags of motion move only the first",
    )
    _add_subject_flags(render, "a .png, .gif or .mp4; several PNG frames are numbered")
    _add_root(render)
    _add_height_map(render)
    _add_picture(render).add_argument("--direction", **VECTOR, help="the way the camera looks")
    _add_motion(render)

    export = command(
        commands.export,
        "write a model, its frames or its animation, or convert points and splats",
        "spot.ssf -o spot.ply",
        "spot.ssf -o walk-###.ply --transforms walk.npy",
        "flag.ssf -o waving.ssf --pin 0 18 --wind 6 0 1",
        "waving.ssf -o waving-###.spz --range 0 24",
        "robot.ply -o robot.spz",
    )
    export.add_argument("file", type=as_path, help="an .ssf model or animation, points or splats")
    _add_subject_flags(
        export, "a .ply, .splat, .spz or .ssf; a frame's number replaces ### in the name"
    )
    export.add_argument(
        "--format",
        choices=("ply", "3dgs"),
        help="of a .ply: plain points or Gaussians (default: Gaussians only where they are such)",
    )
    _add_motion(export)

    isolate = command(
        commands.isolate,
        "cut the subject of a capture out of its ground, backdrop and floaters",
        "garden.ply -o statue.spz --rest set.spz",
        "garden.ply -o bench.ply --at 1.2 0 0.4",
    )
    add = isolate.add_argument
    add("file", type=as_path, help="points or splats")
    _add_output(isolate, "a .ply, .splat or .spz", required=True)
    add("--at", **VECTOR, help="a place on the thing to keep (default: the one in the middle)")
    add("--rest", type=as_path, metavar="FILE", help="write all the rest too")
    _add_up(isolate)
    isolate.set_defaults(root=None, pitch=None, height_scale=None)

    demo = command(commands.demo, "bake and draw a built-in demo", "cloth --frames 8 -o cloth.gif")
    demo.add_argument("name", choices=sorted(DEMOS), help="which demo")
    _add_output(demo, "a .gif, .mp4 or .png (default: NAME.gif)")
    _add_device(demo)
    _add_picture(demo)
    _add_time(demo, "the demo's own")
    return parser


def _joined(arguments: Sequence[str]) -> list[str]:
    """argparse would take the -y of "--up -y" for a flag."""
    words: list[str] = []
    for word in arguments:
        words.append(f"{words.pop()}={word}" if words[-1:] == ["--up"] else word)
    return words


def _add_bake(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=as_path, help="a mesh, a height map, a point cloud or Gaussian splats")
    _add_output(parser, "the model (default: the source's name, here)")
    _add_up(parser)
    _add_root(parser)
    _add_height_map(parser)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument(
        "--hardness",
        metavar="MAP",
        help="one flat colour for each block, and white for soft; or labels, and -1. An image for "
        "a mesh, with <UDIM> in its name for tiles; 'colors' for the source's own; a column's "
        "name; or a painted copy of the points, as FILE or FILE:COLUMN",
    )
    rigs.add_choices(choice)
    image: dict[str, Any] = {"type": as_path, "metavar": "IMAGE"}
    add("--softness", **image, help="dots on white, whose colours give their places in a grid")
    add("--texture", **image, help="the surface's colours, in place of the mesh's own")
    density = parser.add_mutually_exclusive_group()
    density.add_argument("--count", type=_count, help="about this many surfels: 6000, 200k, 1M")
    density.add_argument("--spacing", type=_positive, help="between surfels, in the source's units")
    add("--blocks", type=_count, metavar="N", help="merge the smallest blocks until N are left")
    add = parser.add_argument_group("points and splats").add_argument
    add("--gaps", type=_positive, metavar="WIDTH", help="make a soft gap wherever two blocks meet")
    add("--apart", nargs=2, action="append", metavar="BLOCK", help="two blocks that are not joined")
    add("--points", action="store_true", help="take a mesh's vertices as a point cloud")
    rigs.add_settings(parser)


def _add_subject_flags(parser: argparse.ArgumentParser, output: str) -> None:
    _add_output(parser, output, required=True)
    _add_up(parser)
    parser.add_argument("--points", action="store_true", help="take the points in a mesh's file")
    _add_device(parser)


def _add_up(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--up",
        choices=("x", "y", "z", *UPS),
        metavar="AXIS",
        help="the input's axis that points up, such as z or -y, for cameras, gravity and upright "
        "exports (default: what the file says, or else y, and -y for Gaussians)",
    )


def _add_root(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--root",
        type=as_path,
        metavar="FOLDER",
        help="where a mesh's buffers, materials and textures may lie, besides its own folder",
    )


def _add_height_map(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("height maps").add_argument
    add("--pitch", type=_positive, help="between pixels (default: as the file says)")
    add("--height-scale", type=_positive, metavar="FACTOR", help="multiplies the heights")


def _add_output(parser: argparse.ArgumentParser, summary: str, required: bool = False) -> None:
    parser.add_argument("-o", "--output", type=as_path, required=required, help=summary)
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace even an input, another program's model file or another source's bake",
    )


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        choices=("auto", "cpu", "gpu"),
        default="auto",
        help="what poses and draws (default: the CPU, or for pictures a graphics card)",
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
        type=_pixels,
        metavar="PIXELS",
        help="a fast preview: merge surfels until they lie up to this far apart, such as 2",
    )
    add("--budget", type=_count, metavar="N", help="a fast preview: draw at most N baked surfels")
    return group


def _add_time(parser: argparse.ArgumentParser, seconds: str) -> None:
    add = parser.add_argument_group("time").add_argument
    add("--seconds", type=_positive, help=f"how much of the motion to cover (default: {seconds})")
    add("--frames", type=_count, metavar="N", help="spread over it (default: 25 a second)")
    add("--fps", type=_positive, help="frames a second (default: as in real time)")
    add("--range", nargs=2, type=int, metavar=("FIRST", "LAST"), help="make only these frames")


def _add_motion(parser: argparse.ArgumentParser) -> None:
    _add_time(parser, "3, a clip's length, or for springs what --frames takes")
    add = parser.add_argument_group("motion of a skeleton").add_argument
    _add_clip(add)
    add("--in-place", action="store_true", help="take the travel out of a --motion")
    add(
        "--rotate",
        nargs=4,
        action="append",
        metavar=("JOINT", "X", "Y", "Z"),
        help="turn a joint by degrees about its own axes; a film swings there and back",
    )
    parser.add_argument_group("shapes").add_argument(
        "--shape",
        nargs=2,
        action="append",
        metavar=("NAME", "WEIGHT"),
        help="hold a morph target at this weight, whatever a clip keys; info lists them",
    )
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
    add("--wind", **VECTOR, help="the air's velocity, in the model's units a second")
    add("--gravity", **VECTOR, help="(default: 9.81 against the upward axis)")
    add(
        "--floor", type=float, metavar="HEIGHT", help="a floor to land on, measured against gravity"
    )
    add("--stiffness", type=float, help="how the springs resist stretching")
    add("--bending", type=float, help="how the springs resist folding")
    add("--damping", type=float, help="the rate at which motion dies away, per second")


def _add_clip(add: Callable[..., Any]) -> None:
    add(
        "--motion",
        type=as_path,
        metavar="FILE",
        help="fit a BVH or glTF file to a biped or a quadruped; or walk, wave or idle",
    )
    add(
        "--clip",
        nargs="?",
        const=True,
        metavar="NAME",
        help="play a skin's clip, or this one of the --motion's file; info lists them",
    )
    add(
        "--match",
        nargs=2,
        action="append",
        metavar=("JOINT", "OTHER"),
        help="have a joint follow this one of the --motion, or 'none'; info shows the matching",
    )


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def _pixels(text: str) -> float:
    low, high = TOLERANCES
    if not low <= _positive(text) <= high:
        raise argparse.ArgumentTypeError(f"{text!r} is not from {low:g} to {high:g} pixels")
    return float(text)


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
