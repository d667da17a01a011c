"""Bad values to send to the Console, and functions that put one into each part of a request."""

import re

# Values that SQLite stores but PostgreSQL refuses.
TEXTS = ["a\0b", "a\ud800b", "x" * 65, "x" * 120, "x" * 255, "x" * 5000, "İ" * 64, "9" * 30]
NUMBERS = [2**15, 2**31, 10**400, -(2**63) - 1, -1]
# Texts that break careless parsers of numbers, dates, addresses, ids and JSON.
MISREAD = [
    *("", " ", "a\r\nb: c", "\u202e💥", "%s{0}%", "../..", "c_00000000000000000000"),
    *("0", "-1", "2147483648", "9" * 5000, "²", "1e999", "NaN"),
    *("0001-01-01", "9999-12-31T23:59:59-23:59", "2027-02-30", "99999999999 days ago"),
    *("@", "a@[", "a@" + "é" * 70 + ".example", "x" * 300 + "@acme.example", "http://[", "//a.example:x"),
    *("{", "null", "[1]", '{"id": 1}', '"\\ud800"', "[" * 5000),
]
WRONG_TYPES = [None, True, 1.5, float("inf"), "a", [], [[]], [None], {}, {"a": {}}]


def spoiled(value, instead_of):
    """Yield (path, copy) for copies of a JSON value in which the part at that path is bad.

    `instead_of(part)` gives the bad values to try in a part's place. Of a list, only the first item is replaced.
    """
    yield from (((), bad) for bad in instead_of(value))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (((key, *where), value | {key: bad}) for where, bad in spoiled(inner, instead_of))
        yield ("a new key",), value | {"a\0b": "a\0b"}
    elif isinstance(value, list):
        for first in value[:1]:
            yield from (((0, *where), [bad, *value[1:]]) for where, bad in spoiled(first, instead_of))


def sample(schema, document):
    """Return a value that fits a schema of an OpenAPI document, with every optional field present.

    A few randomly generated values would leave some of those fields out.
    """
    if "$ref" in schema:
        return sample(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]], document)
    if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return sample(choices[0], document)
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    match schema.get("type"):
        case "object":
            return {name: sample(inner, document) for name, inner in schema.get("properties", {}).items()}
        case "array":
            return [sample(schema.get("items", {}), document)]
        case "integer" | "number":
            return schema.get("minimum", 1)
        case "boolean":
            return True
    return "a" * schema.get("minLength", 1)


def encoded(value):
    """Return a value's text as UTF-8, even if it holds a lone surrogate."""
    return str(value).encode(errors="surrogatepass")


def shortened(request):
    """Return a request as short ASCII text for a failure message, with long runs of one character cut."""
    return re.sub(r"(\\u0130|\\xe9|.)\1{20,}", r"\1\1\1...", ascii(request))[:500]
