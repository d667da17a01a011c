"""Tells search terms that could be a secret from ordinary words."""

import re
import unicodedata

_ADDRESS = re.compile(r"(?:[\w.+'-]*@)?(?:[\w-]{1,63}\.){1,6}[a-z]{2,10}|[\w.+'-]+@[\w-]*")
_SIGN_INSIDE = re.compile(r"[a-z][!#$%^*+=~?_]+[a-z]|[a-z][#$%^=~]")
_EQUAL_GROUPS = re.compile(r"[a-z]{3}(?:-[a-z]{3})+|[a-z]{4}(?:-[a-z]{4}){2,}|[a-z](?:[ -][a-z]){3,}")
# A word of the five languages in Latin letters, or a romanized name, is a row of such syllables.
_ONSET = (
    r"(?:s?[cp][lr]|s?tr|[bfgk][lr]|[dvw]r|s[cklmnptw]|s?ch[lmnrw]?|[sp]h[r]?|thr?|[wgkzr]h|[gkp]n|pf[lr]?|ps|t[sw]"
    r"|zw|dw|s?qu|[bcdfghj-nprstv-z])"
)
_CODA = (
    r"(?:[lr]?(?:ch|ck|sch|tsch|tch|sh|th|ph|tz|[bdfgkmpstvz])|[lr][cln]|n(?:ch|sch|th|gth|[cdfgkstz])|m[bnp]|mpf|pf"
    r"|ght?|thm|gn|s[kmp]|ff|pp|dd|bb|gg|[df]th|ss|tt|dt|mm|nn|w[dkln]|h[lmnr]|[chlnrwx])(?:t|s|st|ts)?"
)
_VOWELS = re.compile(r"[aeiouy]+")
_START = re.compile(rf"(?:mc)?{_ONSET}?|s?q|ng|ll|gm|dj|hr")
_MIDDLE = re.compile(rf"(?:{_CODA})?(?:{_ONSET}|q)?")
_END = re.compile(rf"(?:{_CODA})?|j")
_RARE = re.compile(
    r"q(?![ui])|[jqxz][^aeiouy]*[jqx]|[aeiouy]{5}|yy|uu|iy(?!a)|[^aeiouyn]x|[jv][^aeiouylr]|uw|iw$"
)
_ABBREVIATIONS = frozenset(
    [
        "html",
        "http",
        "https",
        "gmbh",
        "smtp",
        "xlsx",
        "docx",
        "pptx",
        "gdpr",
        "dsgvo",
        "lgpd",
        "rgpd",
        "cnpj",
        "sncf",
        "rsvp",
        "hsbc",
        "kpmg",
    ]
)


def looks_like_secret(term: str) -> bool:
    """Return whether this search term, in any letter case, could be a secret or a piece of one."""
    term = unicodedata.normalize("NFKC", term).casefold().strip()
    if any(map(str.isdigit, term)):
        return True
    if _ADDRESS.fullmatch(term):
        return False
    if _SIGN_INSIDE.search(term) or _EQUAL_GROUPS.fullmatch(term):
        return True
    # Secrets are written in ASCII, so a word with any other letter is none.
    return any(word.isascii() and not is_word(word) for word in re.findall(r"[^\W_]{4,}", term))


def is_word(word: str) -> bool:
    """Return whether these lower-case letters could be pronounced, unlike most random ones."""
    if word in _ABBREVIATIONS:
        return True
    first, *rest = _VOWELS.split(word)
    if not rest or _RARE.search(word):
        return False
    return bool(_START.fullmatch(first) and _END.fullmatch(rest[-1])) and all(
        map(_MIDDLE.fullmatch, rest[:-1])
    )
