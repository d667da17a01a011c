import html
import re

import pytest
from django.core import mail
from hypothesis import given
from hypothesis import strategies as st

from organizations import pasted_addresses
from ravi_console.core.errors import Conflict
from tests.clock import later
from tests.factories import PASSWORD
from tests.people import Browser, text_of


@pytest.fixture
def olga(console):
    return console.member("olga@acme.example", role="owner")


def invite(admin, text, role="developer"):
    return admin.browser.submit("/members/invite", {"addresses": text, "role": role})


def copied_links(admin):
    shown = re.search(
        r"(?s)<textarea[^>]*>(.*?)</textarea>", admin.browser.submit("/members/invitations").text
    )
    return dict(line.split("\t") for line in html.unescape(shown[1]).splitlines()) if shown else {}


def join(console, link):
    browser = Browser(console.url)
    return browser, browser.submit(link, {"name": "New Person", "password": PASSWORD})


def test_sixty_people_come_on_from_one_paste(console, olga):
    sheet = (
        "\ufeffName\tEmail\r\n"
        + "".join(f"Person {n}\tP{n}@Acme.example\r\n" for n in range(60))
        + olga.email
    )
    page = text_of(invite(olga, sheet))
    assert "Invited 60 people. Already members: 1." in page and "No address was found in: Name Email" in page
    for address, link in copied_links(olga).items():
        assert address in text_of(join(console, link)[1])
    assert "61 in Acme" in olga.browser.read("/members")
    assert "Nobody is invited" in olga.browser.read("/members/invitations")


FORMS = [
    "{}",
    " {} ",
    "<{}>",
    "Ana Lima <{}>",
    '"Lima, Ana @ Acme" <{}>',
    "mailto:{}",
    "'{}'",
    "{}.",
    "• {}",
    "Ana ({})",
]


@given(
    st.lists(
        st.tuples(st.sampled_from(FORMS), st.sampled_from([",", ";", " ", "\t", "\r\n", " | ", "，"])),
        min_size=1,
    )
)
def test_addresses_are_found_however_they_are_separated(entries):
    addresses = [f"o'neil.{n}+x@acme.example" for n in range(len(entries))]
    text = "".join(form.format(a.upper()) + gap for a, (form, gap) in zip(addresses, entries, strict=True))
    assert pasted_addresses.parse(text) == (addresses, [])


@pytest.mark.parametrize(
    "text", ["ana@acme.example, bo@", "nobody here", " ".join(f"p{n}@a.example" for n in range(501))]
)
def test_a_bad_list_invites_nobody_and_is_kept(olga, text):
    page = invite(olga, text)
    assert page.status_code == 400 and text[:20] in page.text and not copied_links(olga)


def test_a_link_works_once_for_seven_days_unless_withdrawn_or_replaced(console, olga):
    invite(olga, "used@a.example late@a.example gone@a.example again@a.example")
    links = copied_links(olga)
    assert "You have joined Acme" in join(console, links["used@a.example"])[1].text
    invite(olga, "again@a.example", "viewer")
    page = olga.browser.get("/members/invitations").text
    olga.browser.submit(re.search(r'(?s)gone@a.example.*?action="([^"]+)"', page)[1])
    for dead in (
        links["used@a.example"],
        links["gone@a.example"],
        links["again@a.example"],
        links["late@a.example"][:-1],
    ):
        assert join(console, dead)[1].status_code == 404
    with later(days=7, seconds=1):
        assert join(console, links["late@a.example"])[1].status_code == 404
        assert "Expired" in olga.browser.read("/members/invitations")


def test_only_the_emailed_link_proves_an_address(console, olga, settings):
    settings.SENDS_EMAIL = True
    invite(olga, "mailed@a.example copied@a.example")
    console.sweep()
    console.sweep()
    emailed = {message.to[0]: re.search(r"http\S+", message.body)[0] for message in mail.outbox}
    links = copied_links(olga)
    assert len(mail.outbox) == 2 and not set(emailed.values()) & set(links.values())
    join(console, emailed["mailed@a.example"])
    join(console, links["copied@a.example"])
    assert "Unverified address" not in olga.browser.read("/members?q=mailed")
    assert "Unverified address" in olga.browser.read("/members?q=copied")
    assert console.member("mailed@a.example", org="globex")
    with pytest.raises(Conflict):
        console.member("copied@a.example", org="globex")


def test_a_mail_server_that_is_down_shows_on_the_page(console, olga, settings):
    settings.SENDS_EMAIL, settings.EMAIL_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", 1
    invite(olga, "ana@a.example")
    console.sweep()
    assert "Email failed" in olga.browser.read("/members/invitations") and copied_links(olga)


def test_a_link_never_opens_or_changes_an_existing_account(console, olga):
    zed = console.member("zed@globex.example", org="globex")
    invite(olga, zed.email)
    link = copied_links(olga)[zed.email]
    browser, page = join(console, link)
    assert page.status_code == 409 and "/accounts/login/" in browser.get("/connectors").url
    assert olga.browser.submit(link).status_code == 403
    assert "Globex" not in olga.browser.read("/members?q=zed")
    assert "You have joined Acme" in zed.browser.submit(link).text


def test_an_admin_cannot_make_an_owner_or_get_an_owners_link(console, olga):
    adam = console.member("adam@acme.example", role="admin")
    assert invite(adam, "x@a.example", "owner").status_code == 403
    invite(olga, "heir@a.example", "owner")
    assert not copied_links(adam) and invite(adam, "heir@a.example").status_code == 403


def test_a_removed_admin_cannot_come_back_through_a_link(console, olga):
    adam = console.member("adam@acme.example", role="admin")
    invite(olga, "colleague@a.example", "admin")
    invite(adam, "adam@home.example", "admin")
    held = copied_links(adam)
    olga.browser.submit(f"/members/{adam.membership.pk}/remove")
    assert {join(console, link)[1].status_code for link in held.values()} == {404}
    assert join(console, copied_links(olga)["colleague@a.example"])[1].ok


def test_inviting_is_rate_limited(olga):
    statuses = [invite(olga, f"p{n}@a.example").status_code for n in range(41)]
    assert statuses[0] == 200 and 429 in statuses


def test_a_batch_past_the_daily_limit_uses_none_of_it(olga, monkeypatch):
    monkeypatch.setattr("organizations.invitations.PER_DAY", 2)
    assert invite(olga, "a@x.example b@x.example c@x.example").status_code == 429
    assert invite(olga, "a@x.example b@x.example").ok
    assert invite(olga, "c@x.example").status_code == 429
