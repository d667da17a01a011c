import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.mail.addresses import (
    Address,
    header_addresses,
    parse_address,
    parse_addresses,
)
from connectors.mail.recipient_rules import parse_recipient_rules
from connectors.mail.text import clean_line
from ravi_console.core.public_domains import is_public_domain

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
names = st.text(st.sampled_from("\"\\<>@,;:()=?.' a") | st.characters(), max_size=30).map(
    lambda name: " ".join(clean_line(name).split())
)


@pytest.mark.parametrize(
    ("text", "name", "email"),
    [
        (" Ana@X.com ", "", "Ana@x.com"),
        ("MAILTO:ana@x.test", "", "ana@x.test"),
        ("Ana Lima <ana+a@x.example>", "Ana Lima", "ana+a@x.example"),
        ('"Lima, Ana" <o\'hara@x.com>', "Lima, Ana", "o'hara@x.com"),
        ('"boss@x.com" <eve@y.com>', "boss@x.com", "eve@y.com"),
        ("ana@x.com <ana@x.com>", "", "ana@x.com"),
        ("a@faß.de", "", "a@xn--fa-hia.de"),
        ("a@аpple.com", "", "a@xn--pple-43d.com"),
    ],
)
def test_one_address(text, name, email):
    assert parse_address(text) == Address(name, email)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "none"),
        ("ana", "not an email address"),
        ("a@x", "needs a dot"),
        ("a@x.com b@x.com", "has 2"),
        ("a@x.com\nBcc: b@x.com", "line break"),
        ("a@x.com\u2028", "line break"),
        ("a\u200b@x.com", "invisible"),
        ("a@x\xad.com", "invisible"),
        ("A\u202e <a@x.com>", "invisible"),
        ("josé@x.com", "ASCII"),
        ('"a b"@x.com', "quotes"),
        ("a%y.com@x.com", "route"),
        ("y!a@x.com", "route"),
        ("=?utf-8?q?a=40y.com?=@x.com", "decode"),
        ("Team: a@x.com;", "Groups"),
        ("boss@x.com <eve@y.com>", "one address or two"),
        ("a@y.com@x.com", "not a valid"),
        ("a@[192.0.2.1]", "not a valid"),
        ("a@x.com.", "not a valid"),
        ("Ana <a@x.com", "angle bracket"),
    ],
)
def test_a_bad_address_names_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_address(text)


def test_a_typed_list():
    found = parse_addresses('a@x.com, b@x.com;c@x.com d@x.com "Lima, E" <e@x.com> Fay <f@x.com>,')
    assert [address.email[0] for address in found] == list("abcdef")


def test_a_list_is_limited():
    assert len(parse_addresses("a@x.com," * 500)) == 500
    with pytest.raises(ValueError, match="more than 500"):
        parse_addresses("a@x.com," * 501)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Nováková, Žofie <z@x.com>, b@x.com", [("Nováková, Žofie", "z@x.com"), ("", "b@x.com")]),
        ("boss@x.com <eve@y.com>", [("boss@x.com", "eve@y.com")]),
        ("Boss <boss@x.com> <eve@y.com>", [("Boss <boss@x.com>", "eve@y.com")]),
        ('"<boss@x.com>, B" <eve@y.com>', [("<boss@x.com>, B", "eve@y.com")]),
        ("=?utf-8?q?boss=40x.com=2C_B?= <eve@y.com>", [("boss@x.com, B", "eve@y.com")]),
        ("eve@y.com (boss@x.com)", [("boss@x.com", "eve@y.com")]),
        ('5" Nails\x1b[2J <n@x.com>', [('5" Nails', "n@x.com")]),
    ],
)
def test_a_received_header(value, expected):
    assert header_addresses(value) == [Address(*pair) for pair in expected]


@pytest.mark.parametrize(
    "value", ["undisclosed-recipients:;", "a@x.com, Bob", '"a@x.com"', "A <>", "A <a@x.com> b"]
)
def test_a_header_is_understood_whole_or_not_at_all(value):
    with pytest.raises(ValueError, match="email address"):
        header_addresses(value)


@pytest.mark.parametrize(
    "text",
    [
        "ana@x.com, y.com",
        "ana@x.com y.com ana@x.com",
        "\ufeffANA@X.COM;\r\n\r\n@Y.com\r\n",
        "Ana Lima <ANA@x.com>\t*@y.com",
        '"Lima, Ana" <ana@x.com>, Y.COM.',
        "Lima, Ana <ana@x.com>; y.com",
        "• Ana Lima ana@x.com\n• y.com",
        "1. mailto:ana@x.com?subject=Hi\n2. y.com",
        '"""Lima, Ana"" <ana@x.com>","y.com"',
        '"ana@x.com\ny.com"',
        "Name,Email\nAmazon.com,ana@x.com\n,y.com",
        "E-mail\tSite\nana@x.com\tz.com\ny.com",
        "Email\nAna Lima,ana@x.com\ny.com",
        "ana@x.com\tAna Lima\ny.com",
        "'ana@x.com' and y.com",
        "ana@x.com (Ana), y.com",
        "J.Smith <ana@x.com>, y.com",
        "j.smith ana@x.com, y.com",
        "Amazon.com <ana@x.com>, y.com",
        "Amazon.com Support <ana@x.com>, y.com",
        "Amazon.com, Inc. <ana@x.com>, y.com",
        '"amazon.com" ana@x.com, y.com',
        '"boss@z.com" <ana@x.com>, y.com',
    ],
)
def test_a_pasted_list(text):
    assert parse_recipient_rules(text) == ["ana@x.com", "y.com"]


def test_domains_may_come_before_addresses():
    assert parse_recipient_rules("y.com bücher.de a@x.com") == ["y.com", "xn--bcher-kva.de", "a@x.com"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("*.x.com", "subdomains"),
        ("*@*.x.com", "subdomains"),
        ("a@x.com\nBob Lee\n", "Line 2: 'Bob Lee' is not an address"),
        ("a@x.com, Bob", "'Bob' is not an address"),
        ("Name,Email\nAmazon.com,", "Line 2: .* does not fit"),
        ("J.Smith", "not an address"),
        ("Amazon.com a@b.com", "domain or part of a name"),
        ("y.com Ana <a@b.com>", "domain or part of a name"),
        ("https://x.com/", "web address"),
        ("@com", "needs a dot"),
    ],
)
def test_a_doubtful_list_gets_a_message(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_recipient_rules(text)


def test_public_domains():
    assert all(map(is_public_domain, ["Gmail.com", "yahoo.co.uk", "hotmail.fr", "proton.me"]))
    assert not any(map(is_public_domain, ["example.com", "notgmail.com", "gmail.com.example.com"]))


@seeded
@given(names)
def test_an_address_survives_being_written_and_read(name):
    address = Address(name, "Ana@x.com")
    assert parse_address(str(address)) == address
    assert parse_addresses(f"{address}, {address}") == [address, address]
    assert [found.email for found in header_addresses(str(address))] == [address.email]


@seeded
@given(st.lists(st.sampled_from([*'"\\<>@,;:() \t\n*.é\ud800', "a@x.com", "x.com", "Ana"])).map("".join))
def test_parsers_answer_or_refuse(text):
    for parse in (parse_addresses, header_addresses, parse_recipient_rules):
        with contextlib.suppress(ValueError):
            parse(text)
