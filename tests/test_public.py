"""What is public is kept for ever, so a change to it must show in tests/public.txt.

After adding to it on purpose: python -m tests.test_public > tests/public.txt
"""

import argparse
import ast
import inspect
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import structsurfel as ss
from structsurfel._cli.arguments import full_parser

HERE = Path(__file__).parent
# Only the library makes these, so their constructors are not public.
RESULTS = ss.AutoRig, ss.Blocks, ss.Features, ss.Frame, ss.Model, ss.Report


def _signature(function: Any) -> str:
    signature = inspect.signature(function)
    plain = [
        each.replace(annotation=each.empty)
        for name, each in signature.parameters.items()
        if name != "self"
    ]
    return str(inspect.Signature(plain))


def _fields(kind: type) -> set[str]:
    """Those that the class declares, and those that its methods set on `self`."""
    definition: Any = ast.parse(inspect.getsource(kind)).body[0]
    return {each.target.id for each in definition.body if isinstance(each, ast.AnnAssign)} | {
        node.attr
        for node in ast.walk(definition)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value) == "self"
    }


def _names(owner: Any, prefix: str) -> Iterator[str]:
    names = set(vars(owner)) | (_fields(owner) if inspect.isclass(owner) else set())
    for name in sorted(name for name in names if not name.startswith("_")):
        member, title = getattr(owner, name, None), f"{prefix}.{name}"
        if inspect.ismodule(member):
            yield from _names(member, title)
        elif inspect.isclass(member) and issubclass(member, Exception):
            yield f"{title}: {', '.join(base.__name__ for base in member.__bases__)}"
        else:
            yield title + (_signature(member) if callable(member) and member not in RESULTS else "")
            if inspect.isclass(member):
                yield from _names(member, title)


def _flags(command: argparse.ArgumentParser) -> Iterator[str]:
    for action in command._actions:
        if isinstance(action.choices, dict):
            for each in action.choices.values():
                yield from _flags(each)
        elif action.dest != "help":
            choices = f" {{{','.join(action.choices)}}}" if action.choices else ""
            yield f"{command.prog} {' '.join(action.option_strings) or action.dest}{choices}"


def _blender_classes() -> Iterator[str]:
    """Operators, and the property groups that scripts set and .blend files store."""
    classes = {
        node.name: node
        for path in (HERE.parent / "addon").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ClassDef)
    }

    def properties(name: str) -> Iterator[str]:
        if node := classes.get(name.rpartition(".")[2]):
            for base in node.bases:
                yield from properties(ast.unparse(base))
            for each in node.body:
                if isinstance(each, ast.AnnAssign) and isinstance(each.annotation, ast.Call):
                    yield ast.unparse(each.target)

    for name, node in classes.items():
        listed = ", ".join(properties(name))
        if name.startswith("STRUCTSURFEL_OT_"):
            lines: Any = {ast.unparse(each).split(" = ")[0]: each for each in node.body}
            yield f"bpy.ops.{lines['bl_idname'].value.value}({listed})"
        elif "PropertyGroup" in map(ast.unparse, node.bases):
            yield f"{name}({listed})"


def public() -> list[str]:
    return [*_names(ss, "ss"), *_flags(full_parser()), *sorted(_blender_classes())]


def test_the_names_flags_operators_and_properties_are_the_listed_ones():
    assert public() == (HERE / "public.txt").read_text("utf-8").splitlines()


def test_the_modules_show_only_what_they_list():
    for module in (ss, ss.paint, ss.stages):
        assert {name for name in vars(module) if name[0] != "_"} == set(module.__all__)


def test_the_version_is_the_packages():
    project = tomllib.loads((HERE.parent / "pyproject.toml").read_text("utf-8"))["project"]
    assert ss.__version__ == project["version"]


if __name__ == "__main__":
    print(*public(), sep="\n")
