"""The manual's links and paths lead somewhere, and its code uses names that exist."""

import ast
import inspect
import re
import shlex
from functools import reduce
from pathlib import Path

import pytest

import structsurfel as ss
from structsurfel._cli.arguments import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS = r"\.ci|\.github|addon|benchmarks|csrc|docs|examples|scripts|structsurfel|tests"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def _prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def _code(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def _anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", _prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def _links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", _prose(page)):
        name, _, anchor = link.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def _named(dotted):
    return reduce(getattr, dotted.split(".")[1:], ss)


@each_page
def test_links_and_anchors_resolve(page):
    for target, anchor in _links(page):
        assert target.exists()
        assert not anchor or anchor in _anchors(target)


@each_page
def test_paths_in_the_repository_exist(page: Path) -> None:
    quoted = " ".join(re.findall(r"`([^`]+)`", _prose(page)))
    paths = re.findall(rf"(?<!\S)(?:{FOLDERS})/[\w./*-]*", quoted)
    assert [path for path in paths if not any(ROOT.glob(path))] == []


def test_every_page_and_picture_is_linked():
    linked = {target for page in PAGES for target, _ in _links(page)}
    assert {path.resolve() for path in (ROOT / "docs").rglob("*.*")} <= linked


def test_the_manual_has_each_public_name_and_no_other():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    mentioned = set(re.findall(r"\bss(?:\.\w+)+", text))
    assert all(map(_named, mentioned))
    assert {dotted.split(".")[1] for dotted in mentioned} == set(ss.__all__)


@each_page
def test_calls_fit_their_signatures(page):
    for node in ast.walk(ast.parse("\n".join(_code(page, "python")))):
        if isinstance(node, ast.Call) and re.fullmatch(r"ss(\.\w+)+", ast.unparse(node.func)):
            keywords = {each.arg: None for each in node.keywords}
            inspect.signature(_named(ast.unparse(node.func))).bind(*node.args, **keywords)


@each_page
def test_commands_parse(page):
    for command in re.findall(r"(?m)(?:^|&& )structsurfel ([^&\n]*)", "".join(_code(page, "sh"))):
        assert parse(shlex.split(command.partition(" #")[0])).run
