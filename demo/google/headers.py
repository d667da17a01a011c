"""Charsets and header values, decoded as Gmail decodes them."""

import base64
import binascii
import re
from itertools import groupby

# Mail in the wild uses more characters than these labels allow.
WIDER_CHARSETS = {
    "ascii": "utf-8",
    "us-ascii": "utf-8",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "x-gbk": "gb18030",
    "iso-8859-1": "cp1252",
    "latin1": "cp1252",
    "ks_c_5601-1987": "cp949",
    "euc-kr": "cp949",
    "shift_jis": "cp932",
    "windows-31j": "cp932",
    "windows-874": "cp874",
    "iso-8859-8-i": "iso-8859-8",
}
ADDRESS_HEADERS = {"from", "to", "cc", "bcc", "reply-to", "sender"}
WORD = r"=\?([^?\s]+)\?([bBqQ])\?([^?\s]*)\?="
ENCODED_WORD = re.compile(WORD)
ENCODED_RUN = re.compile(rf"{WORD}(?:\s*{WORD})*")
FOLD = re.compile(r"\r?\n(?=[ \t])")


def decode_text(data: bytes, charset: str | None) -> str:
    label = (charset or "utf-8").lower()
    try:
        return data.decode(WIDER_CHARSETS.get(label, label), errors="replace")
    except (LookupError, ValueError):
        return data.decode(errors="replace")


def unfold(value: str) -> str:
    """Join a folded header's lines.

    Its 8-bit bytes, which the email parser leaves as surrogates, are read as UTF-8.
    """
    if not value.isascii():
        value = value.encode(errors="surrogateescape").decode(errors="replace")
    return FOLD.sub("", value).strip()


def decode_header(name: str, value: str) -> str:
    value = unfold(value)
    if "=?" not in value:
        return value

    def decode(run: re.Match[str]) -> str:
        try:
            text = _decode_run(run[0])
        except ValueError:
            return run[0]
        if name.lower() not in ADDRESS_HEADERS:
            return text
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        if value.count('"', 0, run.start()) % 2:
            return escaped
        return f'"{escaped}"' if re.search(r'[][()<>@,;:\\"]', text) else text

    return ENCODED_RUN.sub(decode, value)


def _decode_run(run: str) -> str:
    # Bytes are joined first, because senders split one character across two words.
    text = ""
    for charset, words in groupby(ENCODED_WORD.findall(run), key=lambda word: str(word[0]).lower()):
        data = b"".join(
            base64.b64decode(encoded + "==") if kind in "bB" else binascii.a2b_qp(encoded, header=True)
            for _, kind, encoded in words
        )
        text += decode_text(data, charset.partition("*")[0])
    return text
