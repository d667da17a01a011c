"""An agent that may read the whole mailbox learns nothing of a link to its person's account."""

import base64
import html
import random
import re
import textwrap
from urllib.parse import quote

import pytest

from connectors.mail import sign_in
from organizations.sign_in import emailed_links, link_marks
from ravi_console.core.crypto import secret_hash
from tests.sign_in.steps import ask_for_reset, link_in, reset_with

OPAQUE = "https://filter.example/s/0paqueT0ken"
MASK = "[Console account link hidden]"


def mask_account_links(text):
    """As for an agent that may read other services' sign-in mail."""
    return sign_in.mask(text, only_console=True)


def wrapped(text, width, prefix=""):
    return "\n".join(prefix + line for part in text.splitlines() for line in textwrap.wrap(part, width))


def disguises(link):
    return [
        link,
        f"https://filter.example/?url={quote(link, safe='')}&data=1",
        f"https://filter.example/?url={quote(quote(link, safe=''), safe='')}",
        f"https://filter.example/v2/url?u={link.replace('-', '-2D').replace('_', '-5F').replace('/', '_')}&d=1",
        *(
            f"https://filter.example/{pad}{base64.urlsafe_b64encode(link.encode()).decode()}"
            for pad in ("", "a")
        ),
    ]


def leaks(secret, seen, size=16):
    """Whether `size` characters in a row can be read, also from base64."""
    squeezed = re.sub(r"\\n|[\s>]", "", seen)
    encoded = [base64.urlsafe_b64encode(secret[start:].encode()).decode() for start in range(3)]
    return any(
        form[at : at + size] in squeezed for form in (secret, *encoded) for at in range(len(form) - size)
    )


@pytest.fixture
def reset_mail(console, mia, outbox, settings):
    settings.GMAIL_QUOTA_PER_MINUTE = 10**9
    ask_for_reset(console, mia.email)
    return outbox[0]


def key_in(mail):
    return link_in(mail).rstrip("/").rpartition("-")[2]


def test_the_reset_mail_itself_does_not_exist(mia, agent, reset_mail):
    delivered = mia.mailbox.add_message(raw=reset_mail.message().as_bytes())
    assert (
        agent.read(delivered).code
        == agent.call("gmail.thread.read", {"id": delivered.id}).code
        == "NOT_FOUND"
    )
    for q in ("", "in:anywhere", key_in(reset_mail), f"from:{reset_mail.from_email}", "x) OR (password"):
        assert agent.subjects(q) == []


def test_no_copy_of_it_shows_the_key(console, mia, agent, reset_mail):
    body, link, key = reset_mail.body, link_in(reset_mail), key_in(reset_mail)
    copies = [{"body": text} for text in (body, wrapped(body, 30, "> > "), wrapped(link, 7), key)]
    copies += [{"body": body.replace(link, OPAQUE)}, {"subject": link, "body": "\n".join(disguises(link))}]
    copies += [{"html": f'<p>{html.escape(body)}</p><a href="{link}">Reset</a>'}]
    copies += [{"html": "<wbr>".join(f"<b>{letter}</b>" for letter in link)}]
    delivered = [mia.mailbox.add_message(**copy) for copy in copies]
    seen = [agent.search(maxResults=25), agent.read(delivered[0], format="metadata")]
    seen += [agent.read(message) for message in delivered]
    seen += [agent.call("gmail.thread.read", {"id": delivered[1].id})]
    seen += [agent.read(delivered[0], offset=offset) for offset in range(100, 330, 45)]
    assert all(answer.ok for answer in seen) and len(seen[0].result["messages"]) == len(copies)
    assert "Someone asked to reset" in str(seen) and not leaks(key, str(seen), 8) and OPAQUE not in str(seen)
    assert reset_with(console, link).ok  # It was the real link all along.


def test_searching_cannot_spell_the_key_out(mia, agent, reset_mail):
    mia.mailbox.add_message(subject="Fwd", body=reset_mail.body)
    key, before = key_in(reset_mail), link_in(reset_mail).partition("/key/")[2].partition("-")[0]
    assert agent.subjects("password") == ["Fwd"]
    for guess in (key[:14], f"{key[:14]}*", f'"{before} {key[:14]}"', key[20:30]):
        assert agent.subjects(guess) == []


@pytest.mark.parametrize("prefix", ["", "> ", ">> > ", "| "])
def test_wrapping_at_any_column_or_cutting_anywhere_shows_no_key(prefix):
    key = "".join(random.Random(1).choices(link_marks.LETTERS, k=len(emailed_links.make_key("a test"))))
    link = f"https://ravi.example.com/accounts/password/reset/key/u_{'0' * 20}-{key}/"
    for width in range(1, 180):
        for text in disguises(link)[:4]:
            assert not leaks(key, mask_account_links(wrapped(text, width, prefix)).replace("|", ""))
        assert not leaks(key, mask_account_links(link[:width]) + " and " + mask_account_links(link[width:]))
        introduced = wrapped(f"{link_marks.BEFORE_LINK}:\n{OPAQUE}", width, prefix)
        assert mask_account_links(introduced).strip(" >|") == MASK


@pytest.mark.parametrize("path", [f"accounts/invitation/inv_{'0' * 20}-", "setup/"])
def test_invitation_and_set_up_links_are_masked(path):
    secret = base64.urlsafe_b64encode(bytes.fromhex(secret_hash(path))).decode().rstrip("=")
    link = f"https://ravi.example.com/{path}{secret}"
    copies = [*disguises(link)[:3], *(wrapped(link, width, "> ") for width in range(1, 130))]
    for text in copies:
        assert not leaks(secret, mask_account_links(f"Open {text}\n\nThanks"), 8), text


def test_ordinary_text_is_left_alone():
    text = (
        "See https://x.example/setup/getting-started-with-the-new-printer-on-floor-two and /setup/ for the "
        f"accounts of Q3. {'x' * 40} zzz Krzysztof Wójcik w Szczebrzeszynie {secret_hash('a')} a b c d e f"
    )
    assert mask_account_links(text) == text
