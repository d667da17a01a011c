import html
import json
import random
import re
from html.parser import HTMLParser

import pytest

from library.diagnostics import Findings
from library.themes import check as themes
from library.widgets import check, preview, scaffold
from ravi_console.core.errors import PayloadInvalid
from tests.chats import ChatTurn, link
from tests.journeys.conftest import ravi  # noqa: F401
from tests.library.test_themes import PLUM, theme, use
from tests.library.wire import API, body, propose, publish

THEME = themes.compiled(theme() | {"fields.json": '{"a": {"Paid": "good"}}'})
MANIFEST = json.dumps({"name": "<b>W", "description": "D", "fields": {"a": {"type": "text"}}})
SCRIPT = "\"'></div></iframe><script>go()</script><img src=x onerror=go()>{a}"


def widget(template, **more):
    return {"widget.html": template, "widget.json": MANIFEST} | {
        k.replace("_", "."): v for k, v in more.items()
    }


def codes(files):
    return [each.code for each in check.check(files)]


class Read(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))


def framed(page):
    tags = Read(page).tags
    assert {tag for tag, _ in tags} == {"html", "head", "meta", "title", "style", "body", "iframe"}
    assert tags[-1][1]["sandbox"] == "" and "default-src 'none'" in page
    return tags[-1][1]["srcdoc"]


def rendered(template, value):
    return framed(preview.page(check.compiled(widget(template), Findings()), [{"a": value}], THEME))


@pytest.mark.parametrize(
    ("template", "value", "text"),
    [
        ("{{{a}}} &lt;", SCRIPT, f"{{{SCRIPT}}} <"),
        ("{ a | truncate:4 | upper }", "abcdef", "ABC…"),
        ("{a | money:EUR} {a | number} {a | number:0}", 1234.56, "EUR 1,234.56 1,234.56 1,235"),
        ("{a | percent}", 0.25, "25%"),
        ("{a | date}", "2030-03-01T10:00:00Z", "1 Mar 2030"),
        ("{a | date | number}", "soon", "soon"),
        ("{a | default:Not set}", None, "Not set"),
        ("{a}", ["x", "y"], "x, y"),
        ('<ravi-if field="a">{a}</ravi-if><ravi-unless field="a">no</ravi-unless>', 0, "0"),
        ('<ravi-if field="a">{a}</ravi-if><ravi-unless field="a">no</ravi-unless>', False, "no"),
    ],
)
def test_what_a_template_shows(template, value, text):
    assert html.unescape(re.search('"variant">(.*?)</div>', rendered(template, value))[1]) == text


def test_a_theme_gives_a_badge_its_tone():
    badge = '<ravi-badge field="a" tone="warn">{a}</ravi-badge>'
    assert '"badge good"' in rendered(badge, "Paid") and '"badge warn"' in rendered(badge, "Late")


def test_mistakes_are_named():
    for template, code in {
        "{a | shout}": "TEMPLATE_FILTER",
        "{a | truncate}": "TEMPLATE_FILTER",
        "{a": "TEMPLATE_SYNTAX",
        " ": "TEMPLATE_SYNTAX",
        "<ravi-card>": "TEMPLATE_SYNTAX",
        "<ravi-card></ravi-row>": "TEMPLATE_SYNTAX",
        "<script>go()</script>": "TEMPLATE_UNKNOWN_ELEMENT",
        '<ravi-card onclick="go()"/>': "TEMPLATE_ATTRIBUTE",
        '<ravi-link href="javascript:go()"/>': "TEMPLATE_ATTRIBUTE",
        '<ravi-image src="{a}"/>': "A11Y_IMAGE_ALT",
        '<ravi-variant name="x"/>{a}': "TEMPLATE_VARIANT",
        "<ravi-card>" * 17 + "</ravi-card>" * 17: "TEMPLATE_TOO_DEEP",
        "{a}" * 1001: "TEMPLATE_TOO_LARGE",
    }.items():
        assert codes(widget(template)) == [code], template[:50]
    [unknown] = check.check(widget("<ravi-card>\n  {b}</ravi-card>"))
    assert (unknown.code, unknown.line, unknown.column) == ("TEMPLATE_UNKNOWN_FIELD", 2, 3)


def test_the_limits_of_the_other_files():
    assert not codes(widget("{a}", example_json=json.dumps([{"a": "x@shop.example"}] * 20)))
    assert codes(widget("{a}", example_json=json.dumps([{}] * 21))) == ["WIDGET_EXAMPLE"]
    assert codes(widget("{a}", example_json='{"a": "rita@gmail.com"}')) == ["WIDGET_EXAMPLE_PII"]
    many = json.loads(MANIFEST) | {"fields": {f"f{n}": {"type": "text"} for n in range(41)}}
    assert codes(widget("x", widget_json=json.dumps(many))) == ["WIDGET_JSON"]
    for source, expected in {
        "// import nothing\nexport function mount() { return 'import' }": [],
        "const m = 1; export { m as mount }": [],
        "import a from 'a'; export const mount = a": ["WIDGET_JS_IMPORT"],
        "function mount() {}": ["WIDGET_JS_MOUNT"],
        " " * (128 * 1024 + 1): ["WIDGET_JS_SIZE"],
    }.items():
        assert codes(widget("{a}", widget_js=source)) == expected
    with pytest.raises(PayloadInvalid):
        rendered("{a}" * 1000, "x" * 2000)


def test_no_template_crashes_the_parser_or_yields_script():
    chance, valid = random.Random(12), 0
    leaves = [
        "{a}",
        "{a|upper|date}",
        "{a|money:USD}",
        "{a|percent}",
        "&lt;script&gt;",
        "{{",
        "<!--<b>-->",
        "é",
    ]
    leaves += ['<ravi-image src="{a}" alt="{a}"/>', "&#x110000;", "&#" + "9" * 5000 + ";", "{a|default:'\"&}"]
    tags = ["card", "if field='a'", "field label='<script>{a}'", "link href='{a}'", "badge field='a'"]
    noise = [
        *"<>{}|\"'/=&\n",
        "<!--",
        "<script>",
        " onclick='go()'",
        "</ravi-card>",
        "<ravi-variant name='a'>",
    ]

    def tree(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice(leaves)
        tag = chance.choice(tags)
        return f"<ravi-{tag}>{tree(depth - 1)}{tree(depth - 1)}</ravi-{tag.split()[0]}>"

    for _ in range(500):
        template = tree(3)
        for _ in range(chance.randrange(3)):
            at = chance.randrange(len(template) + 1)
            template = template[:at] + chance.choice(noise) + template[at + chance.randrange(2) :]
        if not check.compiled(widget(template), Findings()):
            continue
        valid += 1
        value = chance.choice([SCRIPT, [SCRIPT], {SCRIPT: 1}, "javascript:go()", 10**400, 1.5, None, True])
        for tag, attributes in Read(rendered(template, value)).tags[2:]:
            assert tag in {"main", "h1", "h2", "div", "span", "small"} and set(attributes) <= {"class"}, (
                template
            )
    assert 100 < valid < 400


def test_previews_the_catalog_and_the_commands(console, ravi):
    owner = console.member("mia@acme.example", role="owner")
    machine, files = owner.machine, scaffold.files("card") | {"widget.js": "export function mount() { go() }"}

    def previewed(**more):
        return machine.post(f"{API}/widgets/preview", json=body(files=files, **more))

    publish(machine, "brand", theme(), kind="themes")
    assert PLUM not in previewed().text and PLUM in previewed(theme="org/brand").text
    use(machine, "brand")
    assert PLUM in previewed().text and PLUM not in previewed(theme="default").text
    assert "go()" not in previewed().text and previewed(theme="other").status_code == 404
    assert "Mine" in previewed(data={"title": "Mine"}).text and previewed(data=[{}] * 21).status_code == 400
    assert publish(machine, "card", files, kind="widgets").ok
    [entry] = machine.get(f"{API}/widgets/catalog").json()["widgets"]
    assert (entry["ref"], entry["variants"], entry["script"]) == ("org/card", ["default"], True)

    ravi.log_in(console.url, owner.browser)
    assert "## org/card" in ravi.ok("widgets", "catalog").out
    ravi.ok("widgets", "init", "task")
    assert not ravi.ok("widgets", "preview", "task", "--out", "task.html").err
    assert "Renew the lease" in framed((ravi.folder / "task.html").read_text())
    (ravi.folder / "task/widget.html").write_text("{titel}")
    refused = ravi("widgets", "check", "task")
    assert refused.code == 2 and "widget.html:1:1: error TEMPLATE_UNKNOWN_FIELD" in refused.err


def test_a_member_reads_and_proposes_widgets_in_their_own_chat_and_nobody_else_does(owner, ada):
    files = scaffold.files("card")
    assert publish(owner.machine, "card", files, kind="widgets").ok and publish(owner.machine).ok
    link(owner, "ct_ada", ada)

    def seen(turn):
        shown = turn.http.get(f"{API}/widgets/org/card").ok
        assert bool(turn.http.get(f"{API}/widgets/catalog").json()["widgets"]) == shown
        assert turn.http.get(f"{API}/skills/org/tone").status_code == 404
        return shown

    hers = ChatTurn(owner, contact="ct_ada")
    assert seen(hers)
    made = propose(hers.http, "card", files | {"README.md": "New"}, kind="widgets", base=1)
    assert hers.http.get(f"{API}/widgets/org/card/proposals/1").json()["base"]["number"] == 1
    assert "own turns" not in ada.browser.read(made.json()["proposal"]["reviewPath"])
    assert not seen(ChatTurn(owner, contact="ct_stranger"))
    assert not seen(ChatTurn(owner, "contact", "group", "ct_ada"))
    assert not seen(ChatTurn(owner, contact="ct_ada", sessionShared=True))
    owner.browser.submit(f"/members/{ada.membership.pk}/remove")
    assert not seen(ChatTurn(owner, contact="ct_ada"))
