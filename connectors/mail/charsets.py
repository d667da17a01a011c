"""Turns the bytes of a body or an encoded word into text, by the charset that the sender declared."""

import binascii
import codecs
import re
from functools import lru_cache

import turbohtml.detect  # noqa: F401  # Registers the "whatwg-*" codecs: each label as browsers widen it.

# Python's names for labels that the WHATWG codecs lack, or refuse to decode.
_PYTHON_CODECS = {
    "ascii": "utf-8",  # Mail that says ASCII and is not, is UTF-8.
    "utf-8": "utf-8",
    "utf-7": "utf-7",
    "utf-16": "utf-16",
    "utf-32": "utf-32",
    "utf-32-be": "utf-32-be",
    "utf-32-le": "utf-32-le",
    "hz": "hz",
    "iso2022_kr": "iso2022_kr",
    "iso2022_jp": "iso2022_jp_ext",
    "euc_kr": "cp949",
}
_NOT_CHARSETS = frozenset({"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"})
_WORD = r"=\?([^?\s]{1,60})\?([bq])\?([^?]*+)\?="
_ENCODED_WORD = re.compile(_WORD, re.IGNORECASE)
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*+{_WORD})*+", re.IGNORECASE)


def decode_original(data: bytes, charset: str) -> str:
    """Decode bytes as they were sent. An unknown charset is read as UTF-8."""
    try:
        return data.decode(_codec(charset[:60].strip().lower()), "replace")
    except (LookupError, ValueError):
        return data.decode("utf-8", "replace")


def decode_inline(data: bytes, charset: str) -> str:
    """Decode a body that Gmail has most likely converted to UTF-8, though it keeps the old label."""
    # These encodings pass as UTF-8, but their escapes and NULs do not survive a conversion.
    label = charset.lower()
    if ("2022" in label and b"\x1b" in data) or (label.startswith(("utf-16", "utf-32")) and b"\0" in data):
        return decode_original(data, charset)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return decode_original(data, charset)


def decode_words(value: str) -> str:
    """Decode any RFC 2047 words. `email.header` is quadratic, and mangles text that is already decoded."""
    return _ENCODED_WORDS.sub(_decode_run, value) if "=?" in value else value


def _decode_run(run: re.Match[str]) -> str:
    # Senders split words in the middle of a character, so neighbours in one charset are decoded together.
    pieces: list[tuple[str, bytearray]] = []
    for label, encoding, text in _ENCODED_WORD.findall(run[0]):
        try:
            data = binascii.a2b_base64(text + "==") if encoding in "bB" else binascii.a2b_qp(text, True)
        except ValueError:
            return run[0]
        charset = label.partition("*")[0].lower()
        if pieces and pieces[-1][0] == charset:
            pieces[-1][1].extend(data)
        else:
            pieces.append((charset, bytearray(data)))
    return "".join(decode_original(bytes(data), charset) for charset, data in pieces)


@lru_cache(maxsize=256)
def _codec(label: str) -> str:
    python = _known(label)
    if python in _PYTHON_CODECS:
        return _PYTHON_CODECS[python]
    for name in (f"whatwg-{label}", f"whatwg-{python}"):
        if _known(name):
            return name
    return python if python and python not in _NOT_CHARSETS else "utf-8"


def _known(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        return ""
