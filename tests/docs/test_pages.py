"""The docs agree with the code, and with each other."""

import ast
import re
import tomllib
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from ravi_console import environment
from tests.docs import commands_page, settings_page
from tests.docs.pages import ROOT, tokens_of

# Settings are read where they are needed: by these calls, and through these tables of names.
READERS = re.compile(
    r"os\.environ\.get|os\.getenv|env(\.\w+)?|_folder|_inherited"
    r"|base\.(credential|model_address)"
)
TABLES = re.compile(r"\w*_VARIABLES?|_CODING_AGENTS")
VARIABLE = re.compile(r"_?[A-Z][A-Z0-9_]*[A-Z0-9]")
READ_BY_UVICORN = {"FORWARDED_ALLOW_IPS"}


@pytest.mark.parametrize("generated", [commands_page, settings_page], ids=lambda module: module.PAGE.name)
def test_a_generated_page_is_current(generated):
    is_current = generated.PAGE.read_text(encoding="utf-8") == generated.render()
    assert is_current, f"docs/{generated.PAGE.name} is out of date. Run: make docs"


def names_read_at(node):
    match node:
        case ast.Constant(str(text)) if text.startswith("RAVI_"):
            return [node]
        case ast.Call(function, arguments) if READERS.fullmatch(dotted(function)):
            return arguments[:1] if "." in dotted(function) and "base" not in dotted(function) else arguments
        case ast.Call(ast.Name("map"), [function, ast.Tuple(names)]) if READERS.fullmatch(dotted(function)):
            return names
        case ast.Subscript(mapping, name, ast.Load()) | ast.Compare(name, _, [mapping]):
            return [name] if dotted(mapping) == "os.environ" else []
        case ast.Assign([ast.Name(table)], value) if TABLES.fullmatch(table):
            return ast.walk(value)
    return []


def dotted(node):
    return f"{dotted(node.value)}.{node.attr}" if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def texts_under(folder, pattern):
    paths = (ROOT / folder).rglob(pattern)
    return [
        path.read_text(encoding="utf-8")
        for path in paths
        if path.is_file() and "node_modules" not in path.parts
    ]


@cache
def product_sources():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    return [source for package in packages for source in texts_under(package, "*.py")]


def variables_read():
    declarations = Path(environment.__file__).read_text(encoding="utf-8")
    for source in product_sources():
        if source == declarations:  # Declaring a variable is not reading it.
            continue
        if re.search(r"environ|getenv|RAVI_|base\.(credential|model_address)", source):
            for node in ast.walk(ast.parse(source)):
                for name in names_read_at(node):
                    if isinstance(name, ast.Constant) and VARIABLE.fullmatch(str(name.value)):
                        yield name.value.removesuffix("_FILE")


def test_the_settings_page_lists_exactly_the_variables_that_are_read():
    page = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    first_cells = " ".join(re.findall(r"(?m)^\|([^|]*)\|", page))
    listed = set(re.findall(rf"`({VARIABLE.pattern})`", first_cells))
    assert listed == {*variables_read(), *READ_BY_UVICORN}


@cache
def anchors_of(page):
    """As GitHub makes them: lower case, no punctuation, and a number on a repeat."""
    tokens, anchors = tokens_of(page), set()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(part.content for part in tokens[index + 1].children)
            anchor = slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            repeat = 0
            while anchor in anchors:
                anchor = f"{slug}-{(repeat := repeat + 1)}"
            anchors.add(anchor)
    return anchors


def resolves(page, link):
    parts = urlsplit(link)
    if parts.scheme or parts.netloc:
        return True
    target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
    if parts.fragment and target.suffix == ".md":
        return target.exists() and unquote(parts.fragment) in anchors_of(target)
    return target.exists()


def test_every_relative_link_and_anchor_resolves():
    links = [
        (page, link)
        for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
        for token in tokens_of(page)
        for part in token.children or ()
        if (link := part.attrGet("href") or part.attrGet("src"))
    ]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not resolves(page, link)] == []


def test_every_page_that_the_product_names_exists():
    texts = [*product_sources(), *texts_under("templates", "*.html"), *texts_under("deploy", "*")]
    links = set(re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", "\n".join(texts)))
    assert links
    assert [link for link in links if not resolves(ROOT / "README.md", link)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[[^]]+\]\(docs/(.+?)\)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert sorted(listed) == sorted(page.name for page in (ROOT / "docs").glob("*.md"))


def test_each_of_the_nine_promises_names_tests_that_exist():
    page = (ROOT / "docs" / "security.md").read_text(encoding="utf-8")
    promises = re.findall(r"(?ms)^### \d\. .*?(?=^#)", page)
    named = [set(re.findall(r"`(test_\w+)`", promise)) for promise in promises]
    assert len(named) == 9
    assert all(named)
    defined = re.findall(r"(?m)^(?:async )?def (test_\w+)", "\n".join(texts_under("tests", "test_*.py")))
    assert set().union(*named) - set(defined) == set(), "docs/security.md names tests that do not exist."
