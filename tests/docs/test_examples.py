"""The commands and files that the docs name exist."""

import re

import click

from ravi_cli.main import ravi
from ravi_console.main import COMMANDS
from tests.docs import commands_page
from tests.docs.pages import ROOT, tokens_of


def code_in_the_docs():
    for page in {ROOT / "README.md", *(ROOT / "docs").glob("*.md")} - {commands_page.PAGE}:
        for token in tokens_of(page):
            if token.type == "fence":
                lines = token.content.replace("\\\n", " ").splitlines()
                yield from (line.partition(" #")[0].strip() for line in lines)
            yield from (part.content for part in token.children or () if part.type == "code_inline")


def ravi_knows(words):
    command = ravi
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        name, *words = words
        # `agents requests ID on` leaves out its verb.
        command = command.get_command(None, name) or command.get_command(None, "switch")
        if command is None:
            return False
    if isinstance(command, click.Group):
        return True
    options = {"--help", *(name for param in command.params for name in param.opts)}
    return {word for word in words if word.startswith("--")} <= options


def test_every_command_and_option_exists():
    lines = [re.sub(r"[][]", "", code).split() for code in code_in_the_docs()]
    ravis = [words for words in lines if words[:1] == ["ravi"]]
    assert ravis
    assert [" ".join(words) for words in ravis if not ravi_knows(words[1:])] == []
    assert {words[1] for words in lines if words[:1] == ["ravi-console"] and words[1:]} <= set(COMMANDS)


def test_every_make_target_exists():
    named = {found[1] for code in code_in_the_docs() if (found := re.match(r"make ([a-z-]+)", code))}
    assert named
    assert named <= set(re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text(encoding="utf-8")))


def test_every_source_file_exists():
    paths = {code for code in code_in_the_docs() if re.fullmatch(r"[\w/]+/\w+\.py", code)}
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
