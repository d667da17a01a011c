import json
import re
from pathlib import Path

import pytest
from django.urls import get_resolver

from library.models import Item
from library.themes import check, contrast, defaults, pages
from tests.journeys.conftest import ravi  # noqa: F401
from tests.library.wire import API, body, publish
from tests.people import context_header

PLUM = "#7a1f5c"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">{}</svg>'


def theme(tokens=None):
    tree = {"$description": "Ours"}
    for path, value in (tokens or {"color.light.accent.primary": PLUM}).items():
        group = tree
        for name in path.split("."):
            group = group.setdefault(name, {})
        group["$value"] = value
    return {"theme.json": json.dumps(tree)}


def codes(files):
    return {each.code for each in check.check(files)}


def use(machine, ref, project=None, headers=None, **more):
    choice = {"scope": "project" if project else "org", "project": project, "ref": ref, **more}
    return machine.post(f"{API}/themes/active", json=choice, headers=headers)


def test_the_default_theme_passes_and_is_the_consoles_own_look():
    compiled = check.compiled(defaults.files())
    assert not compiled.diagnostics
    own = Path("static/console.css").read_text().replace("#fff;", "#ffffff;")
    for name, value in re.findall(r"(--[\w-]+): (#\w+);", compiled.css):
        assert f"{name}: {value};" in own or f"{name}: var(--accent);" in own


def test_contrast_is_checked_in_both_modes():
    assert (contrast.ratio("#000000", "#ffffff"), contrast.ratio("#777777", "#ffffff")) == (21, 4.47)
    for mode, faint in (("light", "#ccc"), ("dark", "#333")):
        compiled = check.compiled(theme({f"color.{mode}.text.primary": faint}))
        assert compiled.css is None
        assert {each.mode for each in compiled.contrast if not each.ok} == {mode}


@pytest.mark.parametrize(
    "value",
    ["#7A1F5C", "#7a1f5cff", "{brand.plum}", {"colorSpace": "srgb", "components": [0.478, 0.122, 0.361]}],
)
def test_the_ways_to_write_a_color(value):
    css = check.compiled(theme({"color.light.accent.primary": value, "brand.plum": PLUM})).css
    assert f"--accent: {PLUM};" in css and f"--link: {PLUM};" in css


@pytest.mark.parametrize("token", ["color.light.text.primary", "radius.card", "font.body"])
def test_no_value_becomes_css_of_its_own(token):
    for value in (
        *(
            "#000;}body{display:none",
            "url(/x)",
            'a"; @import "x',
            "</style><script>",
            "a\\3b ",
            "#0000",
            "1px;",
        ),
        *(None, True, 7, [], [["a"]], {"value": 10**400, "unit": "px"}, {"hex": "#000", "alpha": 0}),
        *(f"{{{token}}}", "{nowhere}"),
    ):
        assert codes(theme({token: value})) == {"THEME_TOKEN"}, value


def test_mistakes_in_the_file_are_named():
    [broken] = check.check({"theme.json": '{\n "a": 1,\n}'})
    assert (broken.code, broken.line) == ("THEME_JSON", 3)
    for text in ("", "[]", "{}", '{"a":' * 5000):
        assert codes({"theme.json": text}) == {"THEME_JSON"}
    [named] = check.check(theme({"color.light.accent.primary": "plum"}))
    assert named.message.startswith("color.light.accent.primary must be")
    [typo] = check.check(theme({"color.light.text.primry": "#000"}))
    assert typo.severity == "warning" and "color.light.text.primary?" in typo.message
    assert codes(theme() | {"fields.json": '{"status": {"Paid": "pink"}}'}) == {"THEME_FIELDS"}
    assert not codes({"theme.json": "\ufeff" + defaults.files()["theme.json"].replace("\n", "\r\n")})


def test_a_logo_only_draws():
    drawing = '<style>.a{fill:url(#g)}</style><linearGradient id="g"/><use href="#g"/><path d="M0 0h9"/>'
    assert not codes(theme() | {"logo.svg": SVG.format(drawing)})
    for inside in (
        *(
            "<script>go()</script>",
            '<g onload="go()"/>',
            '<a href="#a"/>',
            "<foreignObject/>",
            "<set/>",
            "<g>",
        ),
        *('<use href="/x.svg#a"/>', '<g fill="url(/x)"/>', "<style>@imp<!---->ort 'x';</style>", " " * 65536),
        '<script xmlns="http://www.w3.org/1999/xhtml"/>',
    ):
        assert codes(theme() | {"logo.svg": SVG.format(inside)}) == {"THEME_LOGO"}, inside[:50]
    for before in ('<!DOCTYPE svg [<!ENTITY a "b">]>', '<?xml-stylesheet href="/x"?>'):
        assert codes(theme() | {"logo.svg": before + SVG.format("")}) == {"THEME_LOGO"}


def test_every_themed_page_exists():
    assert set(get_resolver().reverse_dict) >= pages.THEMED


def test_a_theme_restyles_ordinary_pages_and_none_that_decides(mia, console):
    publish(mia.machine, "brand", theme() | {"logo.svg": SVG.format("")}, kind="themes")
    assert not use(mia.machine, "brand", dryRun=True).json()["applied"]
    assert "/theme/" not in mia.browser.get("/activity").text
    assert use(mia.machine, "org/brand").json()["applied"]
    assert use(mia.machine, "brand").json()["unchanged"]

    css, logo = map(mia.browser.get, re.findall(r'"(/theme/[^"]+)"', mia.browser.get("/activity").text))
    assert PLUM in css.text and "immutable" in css.headers["Cache-Control"]
    assert "sandbox" in logo.headers["Content-Security-Policy"]
    approval = mia.agent().send().details["approvalUrl"]
    for url in (approval, "/cli/authorize", "/connectors", "/link", "/library/themes/org/brand"):
        page = mia.browser.get(url)
        assert page.ok and "/theme/" not in page.text, url
    for url in ("/members", "/machines", "/library"):
        page = mia.browser.get(url).text
        assert "/theme/" in page and not re.search("<button[^>]*>(Approve|Allow|Publish|Continue)", page)

    outsider = console.member("olga@other.example", org="other", role="owner").browser
    assert "/theme/" not in outsider.get("/activity").text and outsider.get(css.url).status_code == 404

    publish(mia.machine, "brand", theme({"radius.card": "0px"}), kind="themes", base=1)
    css, logo = map(mia.browser.get, re.findall(r'"(/theme/[^"]+)"', mia.browser.get("/activity").text))
    assert "--radius: 0px" in css.text and logo.url.endswith("icon.svg")
    Item.objects.update(archived=True)
    assert "/theme/" not in mia.browser.get("/activity").text
    shown = mia.machine.get(f"{API}/themes/active").json()
    assert shown["effective"] is None and "archived" in shown["warnings"][0]
    assert use(mia.machine, "brand").status_code == 404


def test_who_chooses_and_whose_choice_wins(console):
    owner = console.member("mia@acme.example", role="owner")
    machine = owner.machine
    machine.post("/api/cli/projects", json={"slug": "shop"})
    publish(machine, "brand", theme(), kind="themes")
    publish(machine, "sale", theme(), kind="themes", project="shop")
    faint = theme({"color.light.text.primary": "#eee"})
    assert publish(machine, "faint", faint, kind="themes").status_code == 400
    assert not machine.post(f"{API}/themes/check", json=body(files={"a.css": ""})).json()["ok"]

    agent = {"X-Ravi-Exec-Context": context_header(speaker={"kind": "owner"}, agentId="desk")}
    assert use(machine, "brand", headers=agent).json()["error"]["code"] == "LIBRARY_AGENT_CANNOT_SET_THEME"
    assert use(console.member("ben@acme.example").machine, "brand").status_code == 403
    assert use(machine, "shop/sale").status_code == 404
    assert use(machine, "sale", "shop").ok
    assert "/theme/" not in owner.browser.get("/activity").text
    assert use(machine, "brand").ok

    def effective():
        return machine.get(f"{API}/themes/active?project=shop").json()["effective"]["ref"]

    assert effective() == "shop/sale"
    assert use(machine, None, "shop").json()["applied"]
    assert effective() == "org/brand"


def test_the_commands(console, ravi):
    owner = console.member("mia@acme.example", role="owner")
    ravi.log_in(console.url, owner.browser)
    ravi.ok("themes", "init", "brand")
    assert ravi("themes", "init", "brand", "--json").refusal == (3, "LIBRARY_FILES_EXIST")
    assert "is valid" in ravi.ok("themes", "check", "brand").out
    publish(owner.machine, "brand", theme(), kind="themes")
    assert ravi("themes", "use", "brand", "--json").refusal == (3, "WRITE_REQUIRES_EXECUTE")
    ravi.ok("themes", "use", "brand", "--execute")
    assert "org/brand, version 1" in ravi.ok("themes", "active").out
