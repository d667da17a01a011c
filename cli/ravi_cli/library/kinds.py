"""The kinds of Library item (skill, agent, theme, widget): main file, reserved slugs, and how to read a
description.
"""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from ravi_cli.errors import EXIT_MISUSE, CliError
from ravi_cli.library.package import invalid


class About(NamedTuple):
    """The name and description that an item's main file gives."""

    name: str
    description: str


class Kind(NamedTuple):
    """What differs between the kinds of item."""

    name: str
    main_file: str
    reserved: tuple[str, ...]
    # Finds the name and description in the text of `main_file`.
    about: Callable[[str], About]
    example: str
    # Whether the Console has a `check` route for it.
    compiled: bool = False

    @property
    def plural(self) -> str:
        return f"{self.name}s"

    def reserves(self, slug: str) -> bool:
        """Return whether no item of this kind may have the slug, as when it is the name of an API route."""
        return slug in self.reserved or (self.name == "skill" and slug.startswith("ravi-"))

    def refuse_reserved(self, slug: str) -> None:
        if self.reserves(slug):
            message, hint = f"The slug {slug} is reserved.", "Choose another with --slug."
            raise CliError("LIBRARY_SLUG_RESERVED", message, hint, exit_code=EXIT_MISUSE)


def _text_at(data: object, file: str, *keys: str) -> str:
    """Return the text at a path of keys in parsed JSON or YAML, on one line. It is empty if a key is missing."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    if data is not None and not isinstance(data, str):
        raise invalid(f"In {file}, {keys[-1]} is not text.", "Put it in quotes.")
    return " ".join((data or "").split())


def _about_skill(text: str) -> About:
    """Read a skill's name and description from the YAML front matter of SKILL.md."""
    import yaml

    if not (found := re.match(r"(\s*---[ \t]*\n.*?)^(?:---|\.\.\.)[ \t]*$", text, re.DOTALL | re.MULTILINE)):
        hint = "Begin it with three lines: `---`, `description: When to use this skill` and `---`."
        raise invalid("SKILL.md has no front matter.", hint)
    try:
        # This loader makes only text, lists and maps, so `name: 2027` and `name: no` stay as written.
        data = yaml.load(found[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"SKILL.md, line {mark.line + 1}" if mark else "SKILL.md"
        hint = "Put a value that has a colon in quotes, and use only plain spaces: no tabs or no-break ones."
        raise invalid(f"{where}: the front matter is not YAML.", hint) from None
    return About(_text_at(data, "SKILL.md", "name"), _text_at(data, "SKILL.md", "description"))


def parse_json(file: str, text: str) -> object:
    """Parse a file's text as JSON. `file` names it in the error."""
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise invalid(f"{file} is not JSON: {error}.") from None


def _about_theme(text: str) -> About:
    data = parse_json(file := "theme.json", text)
    return About(_text_at(data, file, "$extensions", "ravi", "name"), _text_at(data, file, "$description"))


def _about_widget(text: str) -> About:
    data = parse_json(file := "widget.json", text)
    return About(_text_at(data, file, "name"), _text_at(data, file, "description"))


SKILL = Kind("skill", "SKILL.md", ("proposals",), _about_skill, "tone")
AGENT = Kind("agent", "AGENTS.md", ("proposals",), lambda _: About("", ""), "desk")
THEME = Kind(
    "theme", "theme.json", ("active", "default", "none", "check", "proposals"), _about_theme, "brand", True
)
WIDGET = Kind(
    "widget",
    "widget.json",
    ("catalog", "check", "preview", "scaffold", "proposals", "none"),
    _about_widget,
    "card",
    True,
)
