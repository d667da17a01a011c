"""Whether two domains could be mistaken for each other, in a form that can be compared as hashes."""

import unicodedata
from contextlib import suppress
from functools import cache

from publicsuffixlist import PublicSuffixList

_ALIKE = str.maketrans("аеорсухіјѕԁοανı015i", "aeopcyxljsdoavlolsl", "-")
# Shorter names are often one letter apart by chance.
_LEAST_FOR_TYPOS = 5
_suffixes = cache(PublicSuffixList)


def registered(domain: str) -> str:
    """The part of a domain that someone registered: without subdomains, but with a site's name under github.io."""
    return _suffixes().privatesuffix(domain) or domain


def is_international(domain: str) -> bool:
    return not domain.isascii() or any(label.startswith("xn--") for label in domain.split("."))


def _skeleton(name: str) -> str:
    """A name with its accents dropped, and each look-alike character replaced by the plain one."""
    if name.startswith("xn--"):
        with suppress(UnicodeError):
            name = name[4:].encode().decode("punycode")
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return bare.translate(_ALIKE)


def near(domain: str) -> set[str]:
    """Spellings of a domain's name. Two domains share one if they look the same or are one typo apart."""
    name = _skeleton(registered(domain).partition(".")[0][:63])
    shorter = (name[:i] + name[i + 1 :] for i in range(len(name)))
    merged = name.replace("rn", "m").replace("vv", "w")
    return {name, merged, *(shorter if len(name) >= _LEAST_FOR_TYPOS else ())}


def posing_as(domain: str) -> set[str]:
    """The other domains that appear inside this one: `bank.com.evil.example` poses as `bank.com`."""
    labels = domain.split(".")[:8]
    runs = {".".join(labels[i : i + size]) for size in (2, 3) for i in range(len(labels) - size)}
    return runs - {registered(domain)}
