"""What differs between the kinds of item: their files, reserved slugs, and where they describe themselves."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from ravi_cli.errors import EXIT_MISUSE, CliError
from ravi_cli.library.package import invalid


class About(NamedTuple):
    name: str
    description: str


class Kind(NamedTuple):
    name: str
    main_file: str
    reserved: tuple[str, ...]
    # Reads the text of `main_file`.
    about: Callable[[str], About]
    example: str
    # Whether the Console has a `check` route for it.
    compiled: bool = False

    @property
    def plural(self) -> str:
        return f"{self.name}s"

    def reserves(self, slug: str) -> bool:
        return slug in self.reserved or (self.name == "skill" and slug.startswith("ravi-"))

    def refuse_reserved(self, slug: str) -> None:
        if self.reserves(slug):
            message, hint = f"The slug {slug} is reserved.", "Choose another with --slug."
            raise CliError("LIBRARY_SLUG_RESERVED", message, hint, exit_code=EXIT_MISUSE)


def _text_at(data: object, file: str, *keys: str) -> str:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    if data is not None and not isinstance(data, str):
        raise invalid(f"In {file}, {keys[-1]} is not text.", "Put it in quotes.")
    return " ".join((data or "").split())


def _about_skill(text: str) -> About:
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


def json_in(file: str, text: str) -> object:
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise invalid(f"{file} is not JSON: {error}.") from None


def _about_theme(text: str) -> About:
    data = json_in(file := "theme.json", text)
    return About(_text_at(data, file, "$extensions", "ravi", "name"), _text_at(data, file, "$description"))


def _about_widget(text: str) -> About:
    data = json_in(file := "widget.json", text)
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
