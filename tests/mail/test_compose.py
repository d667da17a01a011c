from dataclasses import replace
from email import message_from_bytes, policy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.mail.addresses import Address
from connectors.mail.compose import (
    MARKER_HEADER,
    Outgoing,
    build_raw,
    check_body,
    check_subject,
    parse_message_id,
    reply_subject,
)
from tests.mail.test_addresses import names

ANA = Address("Ana", "ana@x.com")
MAIL = Outgoing((ANA,), (), (), "Hello", "Hi")
LETTERS = st.characters(exclude_categories=["Cc", "Cs", "Zl", "Zp"])


def sent(mail):
    raw = build_raw(mail, sender=Address("", "me@x.com"), marker="m1")
    assert max(map(len, raw.split(b"\r\n"))) <= 998
    return message_from_bytes(raw, policy=policy.default)


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(names, st.text(LETTERS), st.text(LETTERS | st.sampled_from("\n\t ")), st.booleans())
def test_what_is_sent_is_what_was_given(name, subject, body, with_html):
    to = (Address(name, "a@x.com"), ANA)
    message = sent(Outgoing(to, (), (ANA,), subject, body, body if with_html else None))
    assert [(a.display_name, a.addr_spec) for a in message["To"].addresses] == [(a.name, a.email) for a in to]
    assert (message["Subject"], message["Bcc"], message[MARKER_HEADER]) == (subject, str(ANA), "m1")
    parts = [part.get_content().replace("\r\n", "\n") for part in message.walk() if not part.is_multipart()]
    assert parts == [body] * (1 + with_html)


@pytest.mark.parametrize("text", ["=?utf-8?q?a=0D=0ABcc:_e@x.com?=", "会議" * 60, "x" * 200, "🎉" * 100])
def test_long_and_encoded_looking_text_arrives_intact(text):
    message = sent(replace(MAIL, to=(Address(text, "a@x.com"),), subject=text * 6, body=text * 20))
    assert message["To"].addresses[0].display_name == text
    assert (message["Subject"], message.get_content()) == (text * 6, text * 20)


def test_a_long_message_id_stays_plain():
    parent = f"<{'a' * 300}@x.com>"
    raw = build_raw(replace(MAIL, in_reply_to=parent), sender=ANA, marker="m").decode()
    assert f"In-Reply-To: {parent}\r\nReferences: {parent}\r\n" in raw


@pytest.mark.parametrize(
    "change",
    [
        {"subject": "a\r\nBcc: e@x.com"},
        {"to": (Address("a\nBcc: e@x.com", "a@x.com"),)},
        {"cc": (Address("", "a@x.com, e@x.com"),)},
        {"in_reply_to": "<a@x.com>\nBcc: e@x.com"},
        {"references": ("<a@x.com>\n",)},
        {"bcc": (ANA,) * 500},
    ],
)
def test_no_field_adds_a_header_or_recipient(change):
    with pytest.raises(ValueError, match=r"line break|not a|limit"):
        sent(replace(MAIL, **change))


@pytest.mark.parametrize("character", "\r\n\x0b\x0c\x1c\x85\u2028\u2029\x00\x1b\ud800", ids=ascii)
def test_a_subject_is_one_line(character):
    with pytest.raises(ValueError, match="line break"):
        check_subject(f"a{character}b")


def test_bodies():
    assert check_body("a\r\nb\rc") == "a\nb\nc"
    for body in ("\0", "\udc80", "a" * 1_000_001):
        with pytest.raises(ValueError, match="The body"):
            check_body(body)


def test_reply_fields():
    assert parse_message_id(" a@x.com ") == parse_message_id("<a@x.com>") == "<a@x.com>"
    assert [reply_subject(s) for s in ("Hi\nyou", "RE: Hi", "")] == ["Re: Hi you", "RE: Hi", "Re:"]
    assert check_subject(reply_subject("a" * 5000))
