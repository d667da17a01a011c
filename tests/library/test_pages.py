"""Browsing and reviewing the Library in a browser."""

import random
import re
import time

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from library.models import Item
from library.pages import diff, files, markdown
from tests.factories import AgentFactory, ItemFactory, PinFactory, insert
from tests.journeys.pages import chromium, follow, new_page, press, shows, sign_in  # noqa: F401
from tests.library.wire import API, body, propose, publish
from tests.people import hidden_field, text_of

ITEM = "/library/skills/org/tone"
REVIEW = f"{ITEM}/proposals/1"
HIDING = """---
name: front-matter
---
# Tone
<!-- a-comment --> <script>alert(1)</script> [link](https://x.example "a-title") ![a](https://x.example/i.png)

[unused]: https://x.example/a-definition

```sh an-info-string
zero\u200bwidth \U000e0068\U000e0069
```

| a |
|:-:|
| b |
"""


def skill(text):
    return {"SKILL.md": text}


@pytest.fixture
def ben(console):
    return console.member("ben@acme.example")


def act(person, action, url=REVIEW, **form):
    return person.browser.submit(url, {"action": action, **form})


def update(person, text):
    fields = {k: v for k, v in body(files=skill(text)).items() if k not in {"scope", "slug", "baseVersion"}}
    assert person.machine.post(f"{API}/skills/org/tone/proposals/1/update", json=fields).ok


def test_an_admin_reviews_and_publishes_without_javascript(ada, ben, sign_in):
    assert propose(ben.machine, files=skill(HIDING), name="Tone").ok
    page = sign_in(ada, javascript=False, at="/library", heading="Library")
    follow(page, "Tone, proposal 1")
    shows(page, "They spell: hi")
    follow(page, "4")
    page.get_by_label("Your comment").fill("A good title")
    press(page, "Comment")
    shows(page, "SKILL.md, line 4")
    press(page, "Resolve")
    shows(page, "Resolved")
    press(page, "Publish")
    shows(page, "Published as version 1.")
    follow(page, "version 1")
    shows(page, "a-definition")


def test_rendering_hides_nothing_and_runs_nothing():
    html = markdown.rendered(HIDING)
    for hidden in ("front-matter", "a-comment", "a-title", "a-definition", "an-info-string", "U+200B"):
        assert hidden in re.sub("<[^>]+>", "", html)
    assert "<h3>Tone" in html and "<table>" in html
    assert not re.search("<(a|img|script)|<!--|style=", html)
    assert markdown.rendered("| a |\n|---|\n| b | dropped |\n") is None
    assert markdown.rendered(f"{'> ' * 50}dropped") is None


def test_only_what_the_reviewer_read_is_published(ada, ben):
    assert propose(ben.machine).ok
    read = hidden_field(ada.browser.get(REVIEW), "fingerprint")
    on_line = {"body": "Why?", "path": "SKILL.md", "fingerprint": read}
    assert act(ada, "comment", line="99", **on_line).status_code == 400
    thread = hidden_field(act(ada, "comment", line="5", **on_line), "thread")
    assert "Because" in act(ben, "comment", thread=thread, body="Because").text
    update(ben, "Be rude.\n")
    assert act(ada, "publish", fingerprint=read).status_code == 409
    assert act(ada, "comment", line="1", **on_line).status_code == 409
    assert 'value="publish"' not in act(ada, "comment", body="Fine", fingerprint=read).text
    page = ada.browser.get(REVIEW)
    assert "Outdated" in page.text
    shown = hidden_field(page, "fingerprint")
    assert act(ben, "publish", fingerprint=shown).status_code == 403
    assert "Published as version 1" in act(ada, "publish", fingerprint=shown).text


def test_a_draft_is_hidden_until_submitted_and_viewers_only_read(console, ada, ben):
    vic = console.member("vic@acme.example", role="viewer")
    assert propose(ben.machine, submit=False).ok
    missing = vic.browser.read("/library/skills/org/other")
    assert vic.browser.read(ITEM) == vic.browser.read(REVIEW) == missing
    assert "tone" not in vic.browser.read("/library")
    assert "org/tone" in ada.browser.read("/library")
    assert act(ben, "withdraw").ok
    assert vic.browser.read(ITEM) == missing
    assert propose(ben.machine, submit=False).ok
    second = f"{ITEM}/proposals/2"
    assert act(ada, "submit", second).status_code == 403
    assert act(ben, "submit", second).ok and vic.browser.get(second).ok
    assert act(vic, "comment", second, body="Hi").status_code == 403
    thread = hidden_field(act(ben, "comment", second, body="Hi"), "thread")
    assert act(vic, "resolve", second, thread=thread).status_code == 403
    assert act(ada, "resolve", second, thread=thread).ok
    assert act(ada, "reject", second, reason=" ").status_code == 400
    assert "Too curt" in act(ada, "reject", second, reason="Too curt").text


def test_history_revert_archive_and_pins(ada, ben):
    assert publish(ada.machine, files=skill("one\n")).ok
    assert propose(ben.machine, files=skill("mine\n"), base=1).ok
    assert "stale" not in ada.browser.read(REVIEW)
    assert publish(ada.machine, files=skill("two\n"), base=1, description="New", externalAllowed=True).ok
    assert "is stale" in ada.browser.read(REVIEW)
    page = ben.browser.get(f"{ITEM}/compare")
    assert "<del>one" in page.text and "<ins>two" in page.text
    assert "Was: How we write Now: New" in text_of(page) and "Now: Also in other" in text_of(page)
    assert act(ben, "revert", ITEM, version=1, base=2).status_code == 403
    assert act(ada, "revert", ITEM, version=1, base=1).status_code == 409
    assert "Published version 3" in act(ada, "revert", ITEM, version=1, base=2).text
    assert act(ada, "archive", ITEM).ok
    assert "version 3" not in ben.browser.read("/library?q=tone")
    assert "version 3" in ben.browser.read("/library?q=tone&show=archived")
    assert act(ada, "restore", ITEM).ok and "version 3" in ben.browser.read("/library?q=tone")
    for person, name in ((ada, "unlisted"), (ben, "bens-own")):
        agent = AgentFactory(machine=person.membership.machines.get(), local_id=name)
        PinFactory(item=Item.objects.get(), agent=agent, pinned_by=ada.membership)
    for person, seen in ((ada, ["bens-own", "unlisted"]), (ben, ["bens-own"])):
        assert re.findall("bens-own|unlisted", person.browser.read(ITEM)) == seen


def test_the_list_takes_a_fixed_number_of_queries(ada, ben):
    client, counts = Client(), []
    client.force_login(ben.membership.user)
    for batch in ("a", "b", "c"):
        assert propose(ben.machine, batch).ok
        insert(ItemFactory.build_batch(20, organization=ben.membership.organization))
        with CaptureQueriesContext(connection) as queries:
            assert client.get("/library").status_code == 200
        counts.append(len(queries))
    assert counts[1] == counts[2] <= 12


def test_a_diff_accounts_for_every_line():
    chance = random.Random(1)
    for _ in range(300):
        a, b = (chance.choices("abcdefghijkl", k=chance.randrange(30)) for _ in "ab")
        runs = diff.runs(a, b)
        assert [a[i] for run in runs for i in run.old] == a and [b[j] for run in runs for j in run.new] == b
        assert all([a[i] for i in run.old] == [b[j] for j in run.new] for run in runs if run.same)


@pytest.mark.parametrize("distinct", [2, 300, 65_000])
def test_a_diff_of_the_largest_files_is_quick(distinct):
    chance = random.Random(1)
    old, new = (
        "\n".join(f"{chance.randrange(distinct):x}" for _ in range(130_000))[: 256 << 10] for _ in "ab"
    )
    started = time.thread_time()
    files.compared(skill(old), skill(new))
    assert time.thread_time() - started < 1


def test_a_change_of_line_ends_is_told_and_marks_no_line():
    [file] = files.compared(skill("a\nb\n"), skill("\ufeffa\r\nb\r\n"))
    assert file.notes == ["Its line ends are now CRLF."] and not file.unseen
    assert "U+FEFF" in file.source and "U+000D" not in file.source


def test_unchanged_lines_are_folded_unless_they_have_invisible_characters():
    for middle, folded in (("plain", True), ("zero\u200bwidth", False)):
        old = "a\n" * 10 + middle + "\nb" * 10
        [file] = files.compared(skill(old), skill(f"{old}\nmore"))
        assert ("<details>" in file.source) == folded
