"""Bad input, and how to put it in each part of a request."""

import re

# What SQLite stores and PostgreSQL refuses.
TEXTS = ["a\0b", "a\ud800b", "x" * 65, "x" * 120, "x" * 255, "x" * 5000, "İ" * 64, "9" * 30]
NUMBERS = [2**15, 2**31, 10**400, -(2**63) - 1, -1]
# What trips whatever reads a number, a date, an address, an id or JSON.
MISREAD = [
    *("", " ", "a\r\nb: c", "\u202e💥", "%s{0}%", "../..", "c_00000000000000000000"),
    *("0", "-1", "2147483648", "9" * 5000, "²", "1e999", "NaN"),
    *("0001-01-01", "9999-12-31T23:59:59-23:59", "2027-02-30", "99999999999 days ago"),
    *("@", "a@[", "a@" + "é" * 70 + ".example", "x" * 300 + "@acme.example", "http://[", "//a.example:x"),
    *("{", "null", "[1]", '{"id": 1}', '"\\ud800"', "[" * 5000),
]
WRONG_TYPES = [None, True, 1.5, float("inf"), "a", [], [[]], [None], {}, {"a": {}}]


def spoiled(value, instead_of):
    """Copies of a JSON value, each with one bad part, and where that part is."""
    yield from (((), bad) for bad in instead_of(value))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (((key, *where), value | {key: bad}) for where, bad in spoiled(inner, instead_of))
        yield ("a new key",), value | {"a\0b": "a\0b"}
    elif isinstance(value, list):
        for first in value[:1]:
            yield from (((0, *where), [bad, *value[1:]]) for where, bad in spoiled(first, instead_of))


def sample(shape, document):
    """A value with every optional part, which a few generated ones would miss."""
    if "$ref" in shape:
        return sample(document["components"]["schemas"][shape["$ref"].rpartition("/")[2]], document)
    if choices := shape.get("anyOf") or shape.get("oneOf") or shape.get("allOf"):
        return sample(choices[0], document)
    if "enum" in shape or "const" in shape:
        return shape.get("enum", [shape.get("const")])[0]
    match shape.get("type"):
        case "object":
            return {name: sample(inner, document) for name, inner in shape.get("properties", {}).items()}
        case "array":
            return [sample(shape.get("items", {}), document)]
        case "integer" | "number":
            return shape.get("minimum", 1)
        case "boolean":
            return True
    return "a" * shape.get("minLength", 1)


def encoded(value):
    return str(value).encode(errors="surrogatepass")


def shortened(request):
    return re.sub(r"(\\u0130|\\xe9|.)\1{20,}", r"\1\1\1...", ascii(request))[:500]
