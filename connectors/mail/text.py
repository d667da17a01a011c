"""Turns what a sender wrote into text that is safe to show.

It decodes bodies and encoded words by their declared charset, and removes terminal control sequences and
characters that only a program would see.
"""

import binascii
import codecs
import re
from functools import lru_cache

import turbohtml.detect  # noqa: F401  # Registers the "whatwg-*" codecs: each label as browsers widen it.

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f"
_INVISIBLE = (
    r"\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164"
    r"\ud800-\udfff\ufeff\uffa0\ufff0-\ufffb\ufffe\uffff\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    r"\U000e0000-\U000e00ff\U000e01f0-\U000e0fff"
)
_MODIFIERS = r"\u180b-\u180d\u180f\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef"

_SUSPECT = re.compile(rf"[{_CONTROLS}{_INVISIBLE}{_MODIFIERS}\u2028\u2029\u2800]")
_ASCII_CONTROLS = bytes([*range(9), *range(11, 32), 127])
_ESCAPE_SEQUENCE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]"
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x00-\x1f\x7f-\x9f]{0,2048}+(?:\x07|\x1b\\|\x9c)"
    r"|\x1b[ -/]{0,4}[0-~]"
)
_LINE_BREAK = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_UNWANTED = re.compile(rf"[{_CONTROLS}{_INVISIBLE}]+")
_MODIFIER_RUN = re.compile(rf"[{_MODIFIERS}]+")


def clean_text(text: str) -> str:
    """Drop control sequences and invisible characters. Every kind of line break becomes a line feed."""
    if text.isascii():
        if len(text) < 200 and text.isprintable():  # For a short text, this is the quickest test.
            return text
        text = text.replace("\r\n", "\n")
        if len(text.encode().translate(None, _ASCII_CONTROLS)) == len(text):
            return text
    elif not _SUSPECT.search(text):
        return text
    text = _LINE_BREAK.sub("\n", _ESCAPE_SEQUENCE.sub("", text))
    text = _UNWANTED.sub("", text).replace("\u2800", " ")
    return _MODIFIER_RUN.sub(_needed_modifiers, text)


def clean_line(text: str) -> str:
    """Do what `clean_text` does, and join the lines into one with no space around it."""
    if text.isascii() and text.isprintable():
        return text.strip()
    lines = (line.strip() for line in clean_text(text).replace("\t", " ").split("\n"))
    return " ".join(filter(None, lines))


def quoted(value: str) -> str:
    """Quote a value for an error message, cut short and with whatever is invisible spelled out."""
    shown = repr(value if len(value) <= 80 else value[:80] + "…")
    return _SUSPECT.sub(lambda found: ascii(found[0])[1:-1], shown)


def _needed_modifiers(run: re.Match[str]) -> str:
    """Return what to keep of a run of variation selectors and joiners.

    That is at most one of each, and only where it can change how the character before it looks.
    """
    base = run.string[run.start() - 1] if run.start() else " "
    first = run[0][0]
    if base.isascii() or base.isspace():
        keycap = base in "#*0123456789" and run.string.startswith("\ufe0f\u20e3", run.start())
        return first if keycap else ""
    if first in "\u200c\u200d":
        # Latin, Greek, Cyrillic and punctuation never join.
        return first if base >= "\u0590" and not "\u1e00" <= base <= "\u206f" else ""
    if first in "\ufe0e\ufe0f":
        if base.isalpha() and base != "ℹ":
            return ""
        return run[0][:2] if run[0][1:2] == "\u200d" else first
    if first <= "\u180f":
        return first if "\u1800" <= base <= "\u18af" else ""
    return first if "\u3400" <= base <= "\u9fff" or "\U00020000" <= base <= "\U0003ffff" else ""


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
    """Decode adjacent RFC 2047 words, or return them unchanged if one is broken."""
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
    """Return the name of the Python codec that decodes this charset label as a browser would."""
    python = _known(label)
    if python in _PYTHON_CODECS:
        return _PYTHON_CODECS[python]
    for name in (f"whatwg-{label}", f"whatwg-{python}"):
        if _known(name):
            return name
    return python if python and python not in _NOT_CHARSETS else "utf-8"


def _known(name: str) -> str:
    """Return Python's own name for a codec, or "" if it has no such codec."""
    try:
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        return ""
