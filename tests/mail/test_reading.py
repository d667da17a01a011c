import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.mail import limits
from connectors.mail.incoming import (
    Attachment,
    headers_of,
    read_body,
    reply_references,
    reply_targets,
    snippet_of,
)


def part(kind, content=b"", *, stored=False, filename="", **headers):
    headers["content_type"] = kind
    data = content.encode() if isinstance(content, str) else content
    body = {"attachmentId": data.hex()} if stored else {"data": base64.urlsafe_b64encode(data).decode()}
    return {
        "mimeType": kind.partition(";")[0],
        "filename": filename,
        "headers": [{"name": name.replace("_", "-"), "value": value} for name, value in headers.items()],
        "body": {**body, "size": len(data)},
    }


def multi(kind, *parts):
    return {**part(f"multipart/{kind}"), "parts": list(parts)}


def mail(**headers):
    return {"payload": part("text/plain", **headers)}


def read(payload, fetch=bytes.fromhex):
    return read_body({"payload": payload}, fetch)


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("windows-874", "cp874", "สวัสดี"),
        ("Shift_JIS", "cp932", "①髙橋"),
        ("windows-31j", "cp932", "①"),
        ("x-gbk", "gbk", "陈喆"),
        ("gb2312", "gb18030", "陈😀"),
        ("big5", "big5hkscs", "香港嘅"),
        ("euc-kr", "cp949", "똠"),
        ("iso-2022-kr", "iso2022_kr", "안녕"),
        ("iso-2022-jp", "iso2022_jp", "会議"),
        ("iso-8859-8-i", "iso8859_8", "שלום"),
        ("koi8-r", "koi8_r", "Привет"),
        ("latin_1", "cp1252", "“€”"),
        ("cp850", "cp850", "été"),
        ("utf-16", "utf-16", "hello"),
        ("us-ascii", "utf-8", "été"),
        ("nonsense", "utf-8", "été"),
        ("base64", "utf-8", "été"),
        ("unicode_escape", "utf-8", r"\x41"),
    ],
)
def test_charsets(label, codec, text):
    kind = f'text/plain; charset="{label}"'
    assert read(part(kind, text)).text == text
    assert read(part(kind, text.encode(codec))).text == text
    assert read(part(kind, text.encode(codec), stored=True)).text == text


def test_html_may_declare_its_own_charset():
    assert (
        read(part("text/html", "<meta charset=koi8-r>Привет".encode("koi8_r"), stored=True)).text == "Привет"
    )


def test_only_the_body_is_fetched():
    fetched = []
    html = part("text/html", "<p>seen", stored=True)
    body = read(
        multi(
            "mixed",
            part("text/plain", "UNSEEN", stored=True, filename="a.txt"),
            multi("alternative", html, part("text/plain", "UNSEEN", stored=True)),
            {**part("message/rfc822"), "parts": [part("text/plain", "UNSEEN", stored=True)]},
            multi("related", part("text/plain", "footer"), part("text/html", "UNSEEN", stored=True)),
        ),
        lambda id: fetched.append(id) or bytes.fromhex(id),
    )
    assert (body.text, fetched) == ("seen\n\nfooter", [html["body"]["attachmentId"]])
    assert body.attachments == (
        Attachment("a.txt", "text/plain", 6),
        Attachment("message.eml", "message/rfc822", 0),
    )


def test_html_that_shows_nothing_does_not_reveal_its_plain_twin():
    assert (
        read(multi("alternative", part("text/plain", "UNSEEN"), part("text/html", "<p hidden>x"))).text == ""
    )


def test_a_failed_fetch_is_the_callers_to_handle():
    def fetch(id):
        raise ValueError("Google is away")

    with pytest.raises(ValueError, match="away"):
        read(part("text/plain", "a", stored=True), fetch)


def test_file_names_are_read_from_headers_when_gmail_gives_none():
    pdf = part(
        "application/pdf", content_disposition="attachment; filename*0*=utf-8''%C3; filename*1*=%A9%1B.pdf"
    )
    assert read(pdf).attachments[0].name.startswith("é")
    assert read(pdf).attachments[0].name.isprintable()


def test_flowed_text_without_spaces():
    assert read(part("text/plain; format=Flowed; DelSp=Yes", "会 \r\n議\r\n> a \r\nb")).text == "会議\n> a\nb"


def test_limits_are_stated():
    deep = part("text/plain", "a")
    for _ in range(2000):
        deep = multi("mixed", deep)
    assert "nest more than" in read(deep).text
    assert "more than 2,000 parts" in read(multi("mixed", *[part("text/plain", "a")] * 3000)).text
    text = read(multi("mixed", *[part("text/plain", "Z", stored=True)] * 50)).text
    assert text.count("Z") == limits.MAX_BODY_FETCHES
    assert "was not read" in text


def test_headers_and_snippets_are_safe_to_print():
    message = mail(SUBJECT="é =?utf-8?b?ww==?= =?UTF-8?Q?=A9_=1B[2Jb?=\r\n c", Subject="second")
    assert headers_of(message)["subject"] == "é é b c"
    assert snippet_of({"snippet": "It&#39;s \u034f \u200c &amp;lt;"}) == "It's &lt;"


def test_reply_targets():
    assert [a.email for a in reply_targets(mail(From="A <a@x.com>", Reply_To=" "))] == ["a@x.com"]
    assert [a.email for a in reply_targets(mail(From="a@x.com", Reply_To="b@x.com, B@x.com"))] == ["b@x.com"]
    for headers in ({}, {"From": "a@x.com", "Reply_To": "nobody"}, {"From": "boss@x.com, B <eve@y.com>"}):
        with pytest.raises(ValueError, match="header"):
            reply_targets(mail(**headers))


def test_reply_references():
    assert reply_references(mail()) == (None, ())
    assert reply_references(mail(Message_ID="b@x", In_Reply_To="<a@x>")) == ("<b@x>", ("<a@x>", "<b@x>"))
    _, references = reply_references(
        mail(Message_ID="<z@x>", References="".join(f"<{n}@x>" for n in range(999)))
    )
    assert (len(references), references[0], references[-1]) == (limits.MAX_REFERENCES, "<0@x>", "<z@x>")


KEYS = st.sampled_from(["payload", "parts", "headers", "name", "value", "body", "data", "size", "mimeType"])
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["text/html", "multipart/mixed", "A", "é", "content-type"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None, database=None)
@given(
    JSON, st.lists(st.sampled_from([*";=*'\"%0é\0", "charset", "name", "utf-8", "=?", "?b?"])).map("".join)
)
def test_a_broken_message_still_reads(payload, parameters):
    for broken in (payload, part(f"text/plain;{parameters}", b"\xff", Subject=parameters)):
        read(broken)
        headers_of({"payload": broken})
        reply_references({"payload": broken})
