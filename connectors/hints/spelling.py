"""Whether two domains could be mistaken for each other, in a form that can be compared as hashes."""

import unicodedata
from contextlib import suppress

_SECOND_LEVELS = {"ac", "co", "com", "edu", "gov", "net", "org"}
_ALIKE = str.maketrans("аеорсухіјѕԁοανı015i", "aeopcyxljsdoavlolsl", "-")
# Shorter names are often one letter apart by chance.
_LEAST_FOR_TYPOS = 5


def registered(domain: str) -> str:
    """Without subdomains. A guess, as there is no list of public suffixes here."""
    labels = domain.split(".")
    longer = len(labels) > 2 and labels[-2] in _SECOND_LEVELS and len(labels[-1]) == 2
    return ".".join(labels[-3 if longer else -2 :])


def is_international(domain: str) -> bool:
    return not domain.isascii() or any(label.startswith("xn--") for label in domain.split("."))


def _skeleton(name: str) -> str:
    if name.startswith("xn--"):
        with suppress(UnicodeError):
            name = name[4:].encode().decode("punycode")
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return bare.translate(_ALIKE)


def near(domain: str) -> set[str]:
    """Two domains share one of these if their names look the same, or are a slip of the finger apart."""
    name = _skeleton(registered(domain).partition(".")[0][:63])
    shorter = (name[:i] + name[i + 1 :] for i in range(len(name)))
    merged = name.replace("rn", "m").replace("vv", "w")
    return {name, merged, *(shorter if len(name) >= _LEAST_FOR_TYPOS else ())}


def posing_as(domain: str) -> set[str]:
    """What it begins like: `bank.com.evil.example` poses as `bank.com`."""
    labels = domain.split(".")[:8]
    runs = {".".join(labels[i : i + size]) for size in (2, 3) for i in range(len(labels) - size)}
    return runs - {registered(domain)}
